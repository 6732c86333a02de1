/* 32-bit x86 programs, as a 64-bit kernel runs them. */
#include <elf.h>

#include "arch/code.h"
#include "arch/tables.h"
#include "arch/x86_code.h"

static const struct reg regs[] = {
	{ "eax", "ax", 0, false }, { "ecx", "cx", 2, false }, { "edx", "dx", 3, false },
	{ "ebx", "bx", 1, true },  { "esp", "sp", 7, false }, { "ebp", "bp", 6, true },
	{ "esi", "si", 4, true },  { "edi", "di", 5, true },
};

static bool decode_plt_stub(struct bytes code, uint64_t address UNUSED, uint64_t got,
			    struct plt_stub *out)
{
	struct cursor c = little_endian_code(code);
	code_skip(&c, "\xf3\x0f\x1e\xfb"); /* endbr32 */
	bool from_got = code_skip(&c, "\xff\xa3"); /* jmp *SLOT(%ebx) */
	if (!from_got && !code_skip(&c, "\xff\x25")) /* jmp *SLOT */
		return false;
	out->slot = (uint32_t)((from_got ? got : 0) + cursor_u32(&c));
	out->size = x86_plt_stub_size(code, code.size - c.left);
	return !c.failed;
}

const struct arch arch_i386 = {
	.name = "i686",
	.other_name = "i386",
	.elf_machine = EM_386,
	.word_size = 4,
	.has_signed_char = true,
	.regs = regs,
	.reg_count = COUNT(regs),
	.sp = 4,
	.fp = 5,
	.link = ARCH_NO_REG,
	.pc_perf_bit = 8,
	.dump = {
		.word_count = 17,
		.pc_slot = 12,
		.slots = (const uint8_t[]){ 6, 1, 2, 0, 15, 5, 3, 4 },
		.syscall_slot = 11,
		.syscall_argument_slots = { 0, 1, 2, 3, 4, 5 },
	},
	.pc_fetch_name = "ip",
	.tls = { TLS_BELOW }, /* only a program's own are found */
	.perf_reg_names = x86_perf_reg_names,
	.perf_reg_count = COUNT(x86_perf_reg_names),
	.entry_cfa_offset = 4,
	.code_address_mask = UINT32_MAX,
	.frame_record = { .usable = true, .return_offset = 4, .ends_frame = true },
	.frame_state = x86_frame_state,
	.ends_in_call = x86_ends_in_call,
	.convention = { .result_count = 2, .results = { 0, 2 }, .first_stack_argument = 4 },
	.go = { .goroutine = ARCH_NO_REG, .may_lack_registers = true, .first_stack_argument = 4 },
	.plt = { .alignment = 8, .relative_relocation = R_386_RELATIVE, .decode = decode_plt_stub },
	.instruction_alignment = 1,
	.instruction_sizes_vary = true,
	.refused_instructions = X86_REFUSED_INSTRUCTIONS,
	.decode = x86_decode_32,
};
