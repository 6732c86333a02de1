#include <elf.h>

#include "arch/code.h"
#include "arch/tables.h"

#define R(n) [n] = { "r" #n, "gpr" #n, n, (n) >= 14 }
#define LINK_REGISTER 65

static const struct reg regs[] = {
	R(0),  R(1),  R(2),
	R(3),  R(4),  R(5),
	R(6),  R(7),  R(8),
	R(9),  R(10), R(11),
	R(12), R(13), R(14),
	R(15), R(16), R(17),
	R(18), R(19), R(20),
	R(21), R(22), R(23),
	R(24), R(25), R(26),
	R(27), R(28), R(29),
	R(30), R(31), [LINK_REGISTER] = { "lr", "link", 36, false },
};

static const char *const perf_reg_names[] = {
	"r0",	"r1",  "r2",  "r3",    "r4",   "r5",  "r6",    "r7",	  "r8",
	"r9",	"r10", "r11", "r12",   "r13",  "r14", "r15",   "r16",	  "r17",
	"r18",	"r19", "r20", "r21",   "r22",  "r23", "r24",   "r25",	  "r26",
	"r27",	"r28", "r29", "r30",   "r31",  "nip", "msr",   "orig_r3", "ctr",
	"link", "xer", "ccr", "softe", "trap", "dar", "dsisr", "sier",	  "mmcra"
};

/* A leaf may make a frame, and yet leave its return address in the link register. */
static enum frame_state frame_state(struct bytes prologue, struct bytes rest)
{
	struct cursor next = little_endian_code(rest);
	if (cursor_u32(&next) == 0x4e800020) /* blr */
		return FRAME_ABSENT;
	if (!prologue.size)
		return FRAME_LINKED;
	bool has_frame = false, saved_link = false;
	for (struct cursor c = little_endian_code(prologue); c.left >= 4 && c.at < rest.at;) {
		uint32_t word = cursor_u32(&c);
		/* stdu r1,N(r1), or stdux; and std r0,16(r1) */
		has_frame |= (word & 0xffff0003) == 0xf8210001 || (word & 0xffff07ff) == 0x7c21016a;
		saved_link |= word == 0xf8010010;
	}
	return !has_frame ? FRAME_ABSENT : saved_link ? FRAME_LINKED : FRAME_PUSHED;
}

static unsigned local_entry_offset(uint8_t symbol_other)
{
	return (unsigned)PPC64_LOCAL_ENTRY_OFFSET(symbol_other);
}

/* [std r2,24(r1);] [addis r12,r2,HIGH;] ld r12,LOW(r12 or r2); mtctr r12; bctr */
static bool decode_plt_stub(struct bytes code, uint64_t address UNUSED, uint64_t got,
			    struct plt_stub *out)
{
	struct cursor c = little_endian_code(code);
	uint64_t base = got + 0x8000; /* what r2 holds */
	uint32_t word = cursor_u32(&c), load = 0xe982;
	if (word == 0xf8410018)
		word = cursor_u32(&c);
	if (word >> 16 == 0x3d82) {
		base = displaced(base, word << 16, 32);
		word = cursor_u32(&c);
		load = 0xe98c;
	}
	if (word >> 16 != load || cursor_u32(&c) != 0x7d8903a6 || cursor_u32(&c) != 0x4e800420)
		return false;
	*out = (struct plt_stub){ displaced(base, word, 16), code.size - c.left };
	return true;
}

enum { OP_ADDI = 14, OP_ADDIS = 15, TOC_REGISTER = 2, ENTRY_REGISTER = 12 };

/* [addis rN,r2,HIGH;] addi rD,rN,LOW, with r2 made in the same way from the entry's address in
 * r12; or POWER10's pla rD,TARGET */
static void mentioned_addresses(const struct function_code *code, struct numbers *out)
{
	uint64_t bases[32] = { [ENTRY_REGISTER] = code->address };
	struct cursor c = little_endian_code(code->bytes);
	uint32_t prefix = 0;
	for (uint64_t address = code->address; c.left >= 4; address += 4) {
		uint32_t word = cursor_u32(&c), to = word >> 21 & 31, from = word >> 16 & 31;
		if (word >> 26 == OP_ADDIS && to)
			bases[to] = displaced(bases[from], word << 16, 32);
		else if (word >> 26 == OP_ADDI && prefix >> 20 == 0x061)
			vec_push(out,
				 displaced(address - 4,
					   low_bits(prefix, 18) << 16 | low_bits(word, 16), 34));
		else if (word >> 26 == OP_ADDI && to == TOC_REGISTER)
			bases[to] = displaced(bases[from], word, 16);
		else if (word >> 26 == OP_ADDI && bases[from])
			vec_push(out, displaced(bases[from], word, 16));
		prefix = word;
	}
}

const struct arch arch_ppc64le = {
	.name = "ppc64le",
	.other_name = "ppc64el",
	.elf_machine = EM_PPC64,
	.word_size = 8,
	.regs = regs,
	.reg_count = COUNT(regs),
	.sp = 1,
	.fp = 1,
	.link = LINK_REGISTER,
	.pc_perf_bit = 32,
	.dump = { .word_count = 44, .pc_slot = 32 },
	.pc_fetch_name = "nip",
	.thread_pointer_fetch_name = "gpr13",
	.perf_reg_names = perf_reg_names,
	.perf_reg_count = COUNT(perf_reg_names),
	.saves_below_stack_pointer = true,
	.code_address_mask = UINT64_MAX,
	.frame_record = { .usable = true, .return_offset = 16, .return_in_caller = true },
	.frame_state = frame_state,
	.convention = {
		.argument_count = 8,
		.arguments = { 3, 4, 5, 6, 7, 8, 9, 10 },
		.result_count = 2,
		.results = { 3, 4 },
		.first_stack_argument = 96,
		.largest_struct_result = 16,
		.float_argument_count = 13,
		.most_floats_in_struct = 8,
		.retval_may_be_negated = true,
		.structs = STRUCTS_WORD_BY_WORD,
	},
	.go = {
		.goroutine = 30,
		.result_count = 12,
		.results = { 3, 4, 5, 6, 7, 8, 9, 10, 14, 15, 16, 17 },
		.first_stack_argument = 32,
	},
	.plt = { .alignment = 4, .among_code = true, .decode = decode_plt_stub },
	.numbers_name_registers = true,
	.tls = { TLS_ABOVE, .pointer_bias = 0x7000, .offset_bias = 0x8000, .vector_offset = -0x7008, .offset_relocation = R_PPC64_TPREL64, .module_relocation = R_PPC64_DTPMOD64 },
	.mentioned_addresses = mentioned_addresses,
	.instruction_alignment = 4,
	.instruction_sizes_vary = true,
	.refused_instructions = "it takes no trap, system call or access with a reservation",
	.decode = ppc64le_decode,
	.local_entry_offset = local_entry_offset,
};
