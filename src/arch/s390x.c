#include <elf.h>

#include "arch/code.h"
#include "arch/tables.h"

#define R(n) [n] = { "r" #n, "r" #n, n, (n) >= 6 && (n) <= 13 }
/* Leaf functions park general registers in these, so unwinding needs them. */
#define F(n)                                     \
	{                                        \
		"f" #n, NULL, 16 + (n), (n) >= 8 \
	}

static const struct reg regs[] = {
	R(0),  R(1),  R(2),  R(3),  R(4),  R(5),  R(6), R(7),  R(8),  R(9),  R(10),
	R(11), R(12), R(13), R(14), R(15), F(0),  F(2), F(4),  F(6),  F(1),  F(3),
	F(5),  F(7),  F(8),  F(10), F(12), F(14), F(9), F(11), F(13), F(15),
};

static const char *const perf_reg_names[] = {
	"R0",  "R1",  "R2",   "R3",   "R4",   "R5",   "R6",   "R7",   "R8",   "R9",  "R10", "R11",
	"R12", "R13", "R14",  "R15",  "FP0",  "FP1",  "FP2",  "FP3",  "FP4",  "FP5", "FP6", "FP7",
	"FP8", "FP9", "FP10", "FP11", "FP12", "FP13", "FP14", "FP15", "MASK", "PC"
};

/* svc 119 and svc 173: sigreturn, and rt_sigreturn with its siginfo_t and ucontext_t. */
static const struct signal_return signal_returns[] = {
	{ .code_size = 2,
	  .code = { 0x0a, 119 },
	  .pc_offset = 184,
	  .regs_offset = 192,
	  .reg_count = 16 },
	{ .code_size = 2,
	  .code = { 0x0a, 173 },
	  .pc_offset = 344,
	  .regs_offset = 352,
	  .reg_count = 16 },
};

/* larl %r1,SLOT, and then a load and a branch */
static bool decode_plt_stub(struct bytes code, uint64_t address, uint64_t got UNUSED,
			    struct plt_stub *out)
{
	struct cursor c = big_endian_code(code);
	if (!code_skip(&c, "\xc0\x10"))
		return false;
	*out = (struct plt_stub){ displaced(address, (uint64_t)cursor_u32(&c) * 2, 33), 32 };
	return !c.failed;
}

/* larl %rN,TARGET */
static void mentioned_addresses(const struct function_code *code, struct numbers *out)
{
	for (struct cursor c = big_endian_code(code->bytes); c.left && !c.failed;) {
		uint64_t address = code->address + code->bytes.size - c.left;
		struct instruction instruction;
		s390x_decode((struct bytes){ c.at, c.left }, address, &instruction);
		struct cursor one = cursor_part(&c, instruction.size ?: c.left + 1);
		if ((cursor_u16(&one) & 0xff0f) == 0xc000)
			vec_push(out, displaced(address, (uint64_t)cursor_u32(&one) * 2, 33));
	}
}

const struct arch arch_s390x = {
	.name = "s390x",
	.elf_machine = EM_S390,
	.word_size = 8,
	.big_endian = true,
	.regs = regs,
	.reg_count = COUNT(regs),
	.sp = 15,
	.fp = 11,
	.link = 14,
	.pc_perf_bit = 33,
	.dump = { .word_count = 18, .pc_slot = 1, .first_slot = 2 },
	.perf_reg_names = perf_reg_names,
	.perf_reg_count = COUNT(perf_reg_names),
	.stale_perf_bits = UINT64_C(0xffff) << 16,
	.entry_cfa_offset = 160,
	.code_address_mask = UINT64_MAX,
	.signal_returns = signal_returns,
	.signal_return_count = COUNT(signal_returns),
	.convention = {
		.argument_count = 5,
		.arguments = { 2, 3, 4, 5, 6 },
		.result_count = 1,
		.results = { 2 },
		.first_stack_argument = 160,
		.float_argument_count = 4,
		.most_floats_in_struct = 1,
		.floats_in_structs_only = true,
		.structs = STRUCTS_LIKE_INTEGERS,
	},
	.go = {
		.goroutine = 13,
		.may_lack_registers = true,
		.result_count = 8,
		.results = { 2, 3, 4, 5, 6, 7, 8, 9 },
		.first_stack_argument = 8,
	},
	.plt = { .alignment = 32, .resolver_relocation = R_390_IRELATIVE, .decode = decode_plt_stub },
	.tls = { TLS_BELOW, .vector_offset = 8, .offset_relocation = R_390_TLS_TPOFF, .module_relocation = R_390_TLS_DTPMOD },
	.mentioned_addresses = mentioned_addresses,
	.instruction_alignment = 2,
	.instruction_sizes_vary = true,
	.refused_instructions = "it takes no trap, and no instruction that executes another",
	.decode = s390x_decode,
};
