#include <elf.h>

#include "arch/code.h"
#include "arch/tables.h"

#define X(n) [n] = { "x" #n, "x" #n, n, (n) >= 19 && (n) <= 29 }

static const struct reg regs[] = {
	X(0),  X(1),  X(2),  X(3),  X(4),  X(5),  X(6),	 X(7),
	X(8),  X(9),  X(10), X(11), X(12), X(13), X(14), X(15),
	X(16), X(17), X(18), X(19), X(20), X(21), X(22), X(23),
	X(24), X(25), X(26), X(27), X(28), X(29), X(30), [31] = { "sp", "sp", 31, false },
};

static const char *const perf_reg_names[] = { "x0",  "x1",  "x2",  "x3",  "x4",	 "x5",	"x6",
					      "x7",  "x8",  "x9",  "x10", "x11", "x12", "x13",
					      "x14", "x15", "x16", "x17", "x18", "x19", "x20",
					      "x21", "x22", "x23", "x24", "x25", "x26", "x27",
					      "x28", "x29", "lr",  "sp",  "pc" };

/* mov x8, #139; svc #0. A siginfo_t is on top of the stack, then a ucontext_t. */
static const struct signal_return signal_return = {
	.code_size = 8,
	.code = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 },
	.pc_offset = 568,
	.regs_offset = 312,
	.reg_count = 32,
};

/* What an adr at `address` gives, or an adrp, which counts in pages. */
static uint64_t adr_target(uint32_t word, uint64_t address)
{
	unsigned shift = word >> 31 ? 12 : 0;
	uint64_t distance = low_bits(word >> 5, 19) << 2 | low_bits(word >> 29, 2);
	return displaced(address >> shift << shift, distance << shift, 21 + shift);
}

/* [bti c;] adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; [autia1716;] br x17 */
static bool decode_plt_stub(struct bytes code, uint64_t address, uint64_t got UNUSED,
			    struct plt_stub *out)
{
	struct cursor c = little_endian_code(code);
	if (code_skip(&c, "\x5f\x24\x03\xd5"))
		address += 4;
	uint32_t adrp = cursor_u32(&c), ldr = cursor_u32(&c);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return false;
	out->slot = adr_target(adrp, address) + 8 * low_bits(ldr >> 10, 12);
	cursor_u32(&c);
	code_skip(&c, "\x9f\x21\x03\xd5");
	cursor_u32(&c);
	out->size = code.size - c.left;
	return !c.failed;
}

/* adr xD, TARGET; or adrp xN, PAGE and later add xD, xN, OFFSET */
static void mentioned_addresses(const struct function_code *code, struct numbers *out)
{
	uint64_t pages[32];
	memset(pages, 0xff, sizeof pages); /* no page ends in these bits */
	struct cursor c = little_endian_code(code->bytes);
	for (uint64_t address = code->address; c.left >= 4; address += 4) {
		uint32_t word = cursor_u32(&c), to = word & 31, from = word >> 5 & 31;
		if ((word & 0x9f000000) == 0x90000000)
			pages[to] = adr_target(word, address);
		else if ((word & 0x9f000000) == 0x10000000)
			vec_push(out, adr_target(word, address));
		else if ((word & 0xffc00000) == 0x91000000 && pages[from] != UINT64_MAX)
			vec_push(out, pages[from] + low_bits(word >> 10, 12));
	}
}

static bool is_call_or_link(uint32_t word)
{
	return word >> 26 == 0x25 ||
	       (word & 0xfeff0000) == 0xd63f0000 || /* bl; blr, signed or not */
	       (word & 0xff8003ff) == 0x910003fd; /* add x29, sp, N */
}

static bool moves_stack_pointer(uint32_t word)
{
	return (word & 0xdf00001f) == 0xd100001f ||
	       (word & 0xffe0001f) == 0xcb20001f || /* sub sp */
	       (word & 0x3bc003e0) == 0x298003e0 ||
	       (word & 0x3b600fe0) == 0x38000fe0; /* stp, str! */
}

/* A leaf makes no record, even among frame pointers. Nor has a function that has just begun. */
static enum frame_state frame_state(struct bytes prologue, struct bytes rest)
{
	struct cursor next = little_endian_code(rest);
	if ((cursor_u32(&next) & 0xfffff000) == 0xd65f0000) /* ret */
		return FRAME_ABSENT;
	enum frame_state state = prologue.size ? FRAME_ABSENT : FRAME_LINKED;
	bool has_branched = false;
	for (struct cursor c = little_endian_code(prologue); c.left >= 4;) {
		if (c.at == rest.at && !has_branched)
			break;
		uint32_t word = cursor_u32(&c);
		if (is_call_or_link(word))
			return FRAME_LINKED;
		has_branched |= (word >> 26 & 7) == 5 && word >> 24 != 0xd5; /* but not a hint */
		state = moves_stack_pointer(word) ? FRAME_PUSHED : state;
	}
	return state;
}

const struct arch arch_arm64 = {
	.name = "aarch64",
	.other_name = "arm64",
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.regs = regs,
	.reg_count = COUNT(regs),
	.sp = 31,
	.fp = 29,
	.link = 30,
	.pc_perf_bit = 32,
	.dump = { .word_count = 34, .pc_slot = 32 },
	.pc_fetch_name = "pc",
	.copies_whole_words = true,
	.perf_reg_names = perf_reg_names,
	.perf_reg_count = COUNT(perf_reg_names),
	.vector_length = { "vg", 46 },
	/* A program gets addresses above 48 bits only by asking for them. */
	.code_address_mask = (UINT64_C(1) << 48) - 1,
	.frame_record = { .usable = true, .return_offset = 8 },
	.frame_state = frame_state,
	.signal_returns = &signal_return,
	.signal_return_count = 1,
	.convention = {
		.argument_count = 8,
		.arguments = { 0, 1, 2, 3, 4, 5, 6, 7 },
		.result_count = 2,
		.results = { 0, 1 },
		.largest_struct_result = 16,
		.float_argument_count = 8,
		.most_floats_in_struct = 4,
		.result_address = 8,
		.structs = STRUCTS_UP_TO_TWO_WORDS,
	},
	.go = {
		.goroutine = 28,
		.result_count = 16,
		.results = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
		.first_stack_argument = 8,
	},
	.plt = { .alignment = 4, .resolver_relocation = R_AARCH64_IRELATIVE, .decode = decode_plt_stub },
	.tls = { TLS_ABOVE, .header_size = 16, .offset_relocation = R_AARCH64_TLS_TPREL, .module_relocation = R_AARCH64_TLS_DTPMOD, .descriptor_relocation = R_AARCH64_TLSDESC },
	.mentioned_addresses = mentioned_addresses,
	.watchpoints_trap_early = true,
	.instruction_alignment = 4,
	.refused_instructions = "it takes no trap, system call, exclusive access or check of a signature",
	.decode = arm64_decode,
	.mapping_symbol_prefix = "$",
};
