/* POWER's branches, and the instructions that the kernel's user probes refuse. See can_single_step
 * in Linux's arch/powerpc. */
#include "arch/code.h"
#include "arch/tables.h"

enum {
	OP_ILLEGAL = 0,
	OP_PREFIX = 1, /* POWER10's, which a second word follows */
	OP_TRAP_DOUBLE_IF = 2,
	OP_TRAP_IF = 3,
	OP_BRANCH_IF = 16,
	OP_SYSTEM_CALL = 17,
	OP_BRANCH = 18,
	OP_BRANCH_TO_REGISTER = 19,
	OP_EXTENDED = 31,
};

enum { TO_LINK = 16, TO_COUNT = 528, TO_TARGET = 560 };
enum { NOP = 0x60000000, TRAP = 0x7fe00008 };

/* The bits of a branch's BO field. */
enum { IF_COUNT_IS_ZERO = 2, IGNORES_COUNT = 4, IF_BIT_IS_SET = 8, IGNORES_BIT = 16 };

static void set_condition(uint32_t word, struct instruction *out)
{
	unsigned options = word >> 21 & 31, ignored = options & (IGNORES_COUNT | IGNORES_BIT);
	out->is_conditional = ignored != (IGNORES_COUNT | IGNORES_BIT);
	if (ignored == IGNORES_COUNT)
		out->test = (struct branch_test){
			.kind = TEST_VALUE,
			.mask = options & IF_BIT_IS_SET ? 2 : 1,
			.left = { OPERAND_NAMED, 31 - (word >> 16 & 31), 1, .name = "%ccr" },
		};
	else if (ignored == IGNORES_BIT) /* the count is tested once it has gone down */
		out->test = (struct branch_test){
			.kind = TEST_UNSIGNED,
			.mask = options & IF_COUNT_IS_ZERO ? IF_EQUAL : IF_LESS | IF_GREATER,
			.left = { OPERAND_NAMED, 0, 64, .name = "%ctr" },
			.right = { OPERAND_CONSTANT, .number = 1 },
		};
}

static void set_branch(uint32_t word, uint64_t address, unsigned bits, struct instruction *out)
{
	bool is_absolute = word & 2;
	out->flow = word & 1 ? FLOW_CALL : FLOW_JUMP;
	out->target = (struct jump_target){ TARGET_ADDRESS, displaced(is_absolute ? 0 : address,
								      word & ~3U, bits) };
}

/* Traps, and the loads and stores that make a reservation or use one. */
static bool is_refused(unsigned extended)
{
	static const uint16_t refused[] = { 4, 68, 20, 52, 84, 116, 276, 150, 182, 214, 694, 726 };
	for (size_t i = 0; i < COUNT(refused); i++) {
		if (refused[i] == extended)
			return true;
	}
	return false;
}

void ppc64le_decode(struct bytes code, uint64_t address, struct instruction *out)
{
	struct cursor c = little_endian_code(code);
	uint32_t word = cursor_u32(&c), extended = word >> 1 & 1023;
	*out = (struct instruction){ .size = 4, .effects = UNKNOWN_EFFECTS };
	switch (word >> 26) {
	case OP_PREFIX:
		cursor_u32(&c);
		out->size = 8;
		break;
	case OP_ILLEGAL: /* also the start of the table that follows a function */
		out->flow = FLOW_TRAP;
		FALLTHROUGH;
	case OP_TRAP_DOUBLE_IF:
	case OP_TRAP_IF:
	case OP_SYSTEM_CALL:
		out->probing = PROBING_REFUSED;
		break;
	case OP_BRANCH:
		set_branch(word, address, 26, out);
		break;
	case OP_BRANCH_IF:
		set_branch(word, address, 16, out);
		set_condition(word, out);
		break;
	case OP_BRANCH_TO_REGISTER:
		if (extended != TO_LINK && extended != TO_COUNT && extended != TO_TARGET)
			break;
		out->flow = word & 1 ? FLOW_CALL : extended == TO_LINK ? FLOW_RETURN : FLOW_JUMP;
		set_condition(word, out);
		break;
	case OP_EXTENDED:
		out->flow = word == TRAP ? FLOW_TRAP : FLOW_NEXT;
		out->probing = is_refused(extended) ? PROBING_REFUSED : PROBING_STEPPED;
		break;
	default:
		out->is_padding = word == NOP;
		/* addi r1,rN,SIZE */
		out->releases_frame = word >> 21 == 0x1c1 && !(word & 0x8000);
	}
	if (c.failed)
		out->size = 0;
}
