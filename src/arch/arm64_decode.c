/* arm64's branches, and the instructions that the kernel's user probes refuse. See
 * arch/arm64/kernel/probes/decode-insn.c in Linux. */
#include "arch/code.h"
#include "arch/tables.h"

enum { SP = 31, NOP = 0xd503201f };

static void set_branch(uint64_t address, uint32_t field, unsigned bits, struct instruction *out)
{
	out->flow = FLOW_JUMP;
	out->is_conditional = bits < 26;
	out->target =
		(struct jump_target){ TARGET_ADDRESS, displaced(address, field * 4ULL, bits + 2) };
}

/* br, blr and ret; and their forms that check a signature, which the kernel cannot emulate. */
static void describe_indirect(uint32_t word, struct instruction *out)
{
	unsigned operation = word >> 21 & 7, reg = word >> 5 & 31;
	bool is_signed = word >> 11 & 1;
	out->probing = is_signed ? PROBING_REFUSED : PROBING_STEPPED;
	out->target = (struct jump_target){ TARGET_REGISTER, reg };
	if (operation > 2)
		out->flow = FLOW_TRAP;
	else if (operation == 1)
		out->flow = FLOW_CALL;
	else
		out->flow = operation == 2 ? FLOW_RETURN : FLOW_JUMP;
}

/* Of the hints, only nop, bti and those that sign or strip an address are stepped. */
static bool is_refused_hint(uint32_t word)
{
	static const uint8_t stepped[] = { 0, 7, 8, 10, 24, 25, 26, 27, 32, 34, 36, 38 };
	return (word & 0xfffff01f) == NOP && !memchr(stepped, word >> 5 & 127, sizeof stepped);
}

static void describe_data(uint32_t word, uint64_t address, struct instruction *out)
{
	if ((word & 0xff8003ff) == 0x910003ff) { /* add sp, sp, N */
		out->effects = (struct effects){ .sp_change = (int32_t)low_bits(word >> 10, 12)
							      << (word >> 22 & 1 ? 12 : 0) };
	} else if ((word & 0xffc003e0) == 0xa8c003e0) { /* ldp xA, xB, [sp], N */
		out->effects = (struct effects){
			.writes = UINT64_C(1) << (word & 31) | UINT64_C(1) << (word >> 10 & 31),
			.sp_change = (int32_t)sign_extend(word >> 15, 7) * 8,
		};
	} else if ((word & 0xffe00fe0) == 0xf84007e0) { /* ldr xA, [sp], N */
		out->effects = (struct effects){ .writes = UINT64_C(1) << (word & 31),
						 .sp_change = (int32_t)sign_extend(word >> 12, 9) };
	} else if (word >> 24 == 0x8b && (word & 31) != SP) { /* add xD, xA, xB */
		out->effects = (struct effects){ .writes = UINT64_C(1) << (word & 31) };
		out->adds_registers = true;
	} else if ((word & 0x3b000000) == 0x18000000) { /* ldr from a literal */
		out->operand_address = displaced(address, (word >> 5) * 4ULL, 21);
		out->reads_operand = true;
	}
	out->releases_frame = out->effects.sp_change > 0;
	out->is_padding = word == NOP;
	bool is_exclusive = (word & 0x3f800000) == 0x08000000;
	bool is_msr = (word & 0xfff00000) == 0xd5100000, is_system_call = word >> 24 == 0xd4;
	if (is_exclusive || is_msr || is_system_call || is_refused_hint(word))
		out->probing = PROBING_REFUSED;
}

void arm64_decode(struct bytes code, uint64_t address, struct instruction *out)
{
	struct cursor c = little_endian_code(code);
	uint32_t word = cursor_u32(&c);
	*out = (struct instruction){ .size = c.failed ? 0 : 4, .effects = UNKNOWN_EFFECTS };
	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		set_branch(address, word, 26, out);
		out->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
	} else if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) { /* b.cond; cbz */
		set_branch(address, word >> 5, 19, out);
	} else if ((word & 0x7e000000) == 0x36000000) { /* tbz */
		set_branch(address, word >> 5, 14, out);
	} else if ((word & 0xfe1f0000) == 0xd61f0000) {
		describe_indirect(word, out);
	} else if (word >> 16 == 0 || (word & 0xffe0001f) == 0xd4200000) { /* udf; brk */
		out->flow = FLOW_TRAP;
		out->probing = PROBING_REFUSED;
	} else {
		describe_data(word, address, out);
	}
}
