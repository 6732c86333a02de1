#include <elf.h>

#include "arch/code.h"
#include "arch/tables.h"
#include "arch/x86_code.h"

static const struct reg regs[] = {
	{ "rax", "ax", 0, false },  { "rdx", "dx", 3, false },	 { "rcx", "cx", 2, false },
	{ "rbx", "bx", 1, true },   { "rsi", "si", 4, false },	 { "rdi", "di", 5, false },
	{ "rbp", "bp", 6, true },   { "rsp", "sp", 7, false },	 { "r8", "r8", 16, false },
	{ "r9", "r9", 17, false },  { "r10", "r10", 18, false }, { "r11", "r11", 19, false },
	{ "r12", "r12", 20, true }, { "r13", "r13", 21, true },	 { "r14", "r14", 22, true },
	{ "r15", "r15", 23, true },
};

/* mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi */
static const uint8_t fiber_end[] = { 0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24, 0x48, 0x85, 0xff };

/* mov $15, %rax; syscall. A ucontext_t is on top of the stack. */
static const struct signal_return signal_return = {
	.code_size = 9,
	.code = { 0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05 },
	.pc_offset = 168,
	.regs_offset = 40,
	.reg_count = 16,
	.slots = (const uint8_t[]){ 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7 },
};

static bool decode_plt_stub(struct bytes code, uint64_t address, uint64_t got UNUSED,
			    struct plt_stub *out)
{
	struct cursor c = little_endian_code(code);
	code_skip(&c, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (code_skip(&c, "\x41\xbb")) /* mov $INDEX,%r11d, from mold */
		cursor_u32(&c);
	code_skip(&c, "\xf2"); /* bnd */
	if (!code_skip(&c, "\xff\x25")) /* jmp *SLOT(%rip) */
		return false;
	uint32_t displacement = cursor_u32(&c);
	out->slot = displaced(address + code.size - c.left, displacement, 32);
	out->size = x86_plt_stub_size(code, code.size - c.left);
	return !c.failed;
}

static void mentioned_addresses(const struct function_code *code, struct numbers *out)
{
	const uint8_t *at = code->bytes.at;
	for (size_t i = 0; i + 5 <= code->bytes.size; i++) {
		bool is_lea = i >= 2 && (at[i - 2] & 0xfb) == 0x48 && at[i - 1] == 0x8d &&
			      (at[i] & 0xc7) == 5;
		bool is_move = (at[i] & 0xf8) == 0xb8 ||
			       (i && at[i - 1] == 0xc7 && (at[i] & 0xf8) == 0xc0);
		struct cursor c = little_endian_code((struct bytes){ at + i + 1, 4 });
		uint32_t operand = cursor_u32(&c);
		if (is_lea) /* lea OPERAND(%rip), REGISTER */
			vec_push(out, code->address + i + 5 + (uint64_t)(int32_t)operand);
		else if (is_move && code->is_fixed) /* mov $OPERAND, REGISTER */
			vec_push(out, operand);
	}
}

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.other_name = "amd64",
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.has_signed_char = true,
	.compat = &arch_i386,
	.regs = regs,
	.reg_count = COUNT(regs),
	.sp = 7,
	.fp = 6,
	.link = ARCH_NO_REG,
	.pc_perf_bit = 8,
	.dump = {
		.word_count = 27,
		.pc_slot = 16,
		.slots = (const uint8_t[]){ 10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0 },
		.syscall_slot = 15,
		.syscall_argument_slots = { 14, 13, 12, 7, 9, 8 },
	},
	.pc_fetch_name = "ip",
	.perf_reg_names = x86_perf_reg_names,
	.perf_reg_count = COUNT(x86_perf_reg_names),
	.entry_cfa_offset = 8,
	.code_address_mask = UINT64_MAX,
	.frame_record = { .usable = true, .return_offset = 8, .ends_frame = true },
	.signal_returns = &signal_return,
	.signal_return_count = 1,
	.fiber_end = { fiber_end, sizeof fiber_end },
	.frame_state = x86_frame_state,
	.ends_in_call = x86_ends_in_call,
	.convention = {
		.argument_count = 6,
		.arguments = { 5, 4, 1, 2, 8, 9 },
		.result_count = 2,
		.results = { 0, 1 },
		.first_stack_argument = 8,
		.largest_struct_result = 16,
		.float_argument_count = 8,
		.structs = STRUCTS_BY_EIGHTBYTE,
	},
	.go = {
		.goroutine = 14,
		.result_count = 9,
		.results = { 0, 3, 2, 5, 4, 8, 9, 10, 11 },
		.first_stack_argument = 8,
	},
	.plt = { .alignment = 8, .relative_relocation = R_X86_64_RELATIVE, .resolver_relocation = R_X86_64_IRELATIVE, .decode = decode_plt_stub },
	.instruction_alignment = 1,
	.instruction_sizes_vary = true,
	.refused_instructions = X86_REFUSED_INSTRUCTIONS,
	.decode = x86_decode_64,
	.tls = { TLS_BELOW, .vector_offset = 8, .offset_relocation = R_X86_64_TPOFF64, .module_relocation = R_X86_64_DTPMOD64, .descriptor_relocation = R_X86_64_TLSDESC },
	.mentioned_addresses = mentioned_addresses,
};
