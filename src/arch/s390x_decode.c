/* s390x's branches, and the instructions that the kernel's user probes refuse. See
 * probe_is_prohibited_opcode in Linux's arch/s390. */
#include "arch/code.h"
#include "arch/tables.h"

enum { LINK = 14, SP = 15, ALWAYS = 15, CONDITION_CODE_SHIFT = 44 };

/* An instruction, with its first bit as bit 47. */
struct word {
	uint64_t bits, address;
};

/* Bits count from the instruction's first, as in the manual. */
static unsigned field(struct word word, unsigned first, unsigned width)
{
	return (unsigned)low_bits(word.bits >> (48 - first - width), width);
}

static void set_relative(struct word word, unsigned width, enum flow_kind flow,
			 struct instruction *out)
{
	out->flow = flow;
	out->target = (struct jump_target){
		TARGET_ADDRESS, displaced(word.address, field(word, 16, width) * 2ULL, width + 1)
	};
}

/* The mask's first bit stands for condition code 0. */
static void set_mask(unsigned mask, struct instruction *out)
{
	out->is_padding = !mask;
	if (!mask)
		out->flow = FLOW_NEXT;
	out->is_conditional = mask && mask != ALWAYS;
	out->test = (struct branch_test){
		.kind = TEST_VALUE,
		.mask = (uint8_t)(mask >> 3 | (mask >> 1 & 2) | (mask << 1 & 4) | (mask << 3 & 8)),
		.left = { OPERAND_NAMED, CONDITION_CODE_SHIFT, 2, .name = "%pswm" },
	};
}

/* Compare and branch to an address in a register: crb, cgib, clgrb and the like. */
static void describe_compare(struct word word, struct instruction *out)
{
	unsigned opcode = field(word, 40, 8);
	bool is_unsigned = opcode & 1, has_constant = opcode & 8;
	uint8_t width = opcode & 2 ? 32 : 64;
	unsigned constant = field(word, 32, 8);
	out->flow = field(word, 16, 16) == LINK << 12 ? FLOW_RETURN : FLOW_JUMP;
	out->is_conditional = true;
	out->test = (struct branch_test){
		.kind = is_unsigned ? TEST_UNSIGNED : TEST_SIGNED,
		.mask = (uint8_t)field(word, has_constant ? 12 : 32, 4),
		.left = { OPERAND_REGISTER, 0, width, field(word, 8, 4) },
		.right = { OPERAND_REGISTER, 0, width, field(word, 12, 4) },
	};
	if (has_constant)
		out->test.right =
			(struct test_operand){ OPERAND_CONSTANT,
					       .number = is_unsigned ? constant
								     : sign_extend(constant, 8) };
}

static void describe_ec(struct word word, struct instruction *out)
{
	unsigned opcode = field(word, 40, 8);
	if (opcode && strchr("\x44\x45\x64\x65\x76\x77\x7c\x7d\x7e\x7f", (int)opcode)) {
		set_relative(word, 16, FLOW_JUMP, out); /* on an index, or after comparing */
		out->is_conditional = true;
	} else if (opcode && strchr("\xe4\xe5\xf6\xf7\xfc\xfd\xfe\xff", (int)opcode)) {
		describe_compare(word, out);
	}
}

/* brc, bras, brct and brctg; and brcl and brasl, with a `width` of 32. */
static void describe_relative(struct word word, unsigned width, struct instruction *out)
{
	unsigned operand = field(word, 8, 4), operation = field(word, 12, 4);
	if (operation < 4 || operation > (width == 16 ? 7 : 5))
		return;
	/* A short call that links in another register steps over a pool of literals. */
	bool is_call = operation == 5 && (operand == LINK || width == 32);
	set_relative(word, width, is_call ? FLOW_CALL : FLOW_JUMP, out);
	out->is_conditional = operation > 5;
	if (operation == 4)
		set_mask(operand, out);
	/* A jump into its own second half is how compilers trap. */
	if (out->flow == FLOW_JUMP && out->target.number == word.address + 2)
		out->flow = out->is_conditional ? FLOW_NEXT : FLOW_TRAP;
}

static void describe(struct word word, struct instruction *out)
{
	unsigned first = field(word, 8, 4), second = field(word, 12, 4);
	switch (field(word, 0, 8)) {
	case 0x00:
		out->flow = FLOW_TRAP;
		out->probing = PROBING_REFUSED;
		break;
	case 0x07: /* bcr, which never branches to r0 */
		out->flow = second == LINK ? FLOW_RETURN : FLOW_JUMP;
		out->target = (struct jump_target){ TARGET_REGISTER, second };
		set_mask(second ? first : 0, out);
		break;
	case 0x0d: /* basr */
		out->flow = second ? FLOW_CALL : FLOW_NEXT;
		break;
	case 0x47: /* bc */
		out->flow = FLOW_JUMP;
		set_mask(first, out);
		break;
	case 0x4d: /* bas */
		out->flow = FLOW_CALL;
		break;
	case 0x44: /* ex */
		out->probing = PROBING_REFUSED;
		break;
	case 0xc6: /* exrl */
		out->probing = second ? PROBING_STEPPED : PROBING_REFUSED;
		break;
	case 0x84: /* brxh */
	case 0x85: /* brxle */
		set_relative(word, 16, FLOW_JUMP, out);
		out->is_conditional = true;
		break;
	case 0xa7:
		describe_relative(word, 16, out);
		break;
	case 0xc0:
		describe_relative(word, 32, out);
		break;
	case 0xcc: /* brcth */
		out->is_conditional = second == 6;
		if (out->is_conditional)
			set_relative(word, 32, FLOW_JUMP, out);
		break;
	case 0xe3: /* bic */
		if (field(word, 40, 8) == 0x47) {
			out->flow = FLOW_JUMP;
			set_mask(first, out);
		}
		break;
	case 0xeb: /* lmg, up to the stack pointer */
		out->releases_frame = field(word, 40, 8) == 0x04 && second == SP;
		break;
	case 0xec:
		describe_ec(word, out);
		break;
	default:
		break;
	}
}

void s390x_decode(struct bytes code, uint64_t address, struct instruction *out)
{
	static const uint8_t sizes[] = { 2, 4, 4, 6 }; /* by the first two bits */
	*out = (struct instruction){ .effects = UNKNOWN_EFFECTS };
	if (!code.size || code.size < sizes[code.at[0] >> 6])
		return;
	out->size = sizes[code.at[0] >> 6];
	struct word word = { .address = address };
	for (unsigned i = 0; i < out->size; i++)
		word.bits |= (uint64_t)code.at[i] << (40 - 8 * i);
	describe(word, out);
}
