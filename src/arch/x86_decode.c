/* What an x86 instruction does to the flow of control, and what the kernel's user probes make of
 * it. See arch/x86/kernel/uprobes.c in Linux. */
#include "arch/code.h"
#include "arch/x86_code.h"
#include "arch/x86_encoding.h"

enum {
	ADD = 0x01,
	ADD_REVERSED = 0x03,
	PUSH = 0x50,
	POP = 0x58,
	JUMP_IF = 0x70,
	LEA = 0x8d,
	MOVE_TO_SEGMENT = 0x8e,
	NOP = 0x90,
	RETURN_AND_POP = 0xc2,
	RETURN = 0xc3,
	TRANSACTION = 0xc7, /* xbegin, in group 7 */
	LEAVE = 0xc9,
	BREAKPOINT = 0xcc,
	INTERRUPT = 0xcd,
	LOOP = 0xe0,
	CALL = 0xe8,
	JUMP = 0xe9,
	JUMP_SHORT = 0xeb,
	HALT = 0xf4,
	INDIRECT = 0xff,
};

/* After 0f. */
enum { UD2 = 0x0b, NOP_LONG = 0x1f, JUMP_IF_LONG = 0x80, UD1 = 0xb9, UD0 = 0xff };

enum { GROUP_CALL = 2, GROUP_FAR_CALL, GROUP_JUMP, GROUP_FAR_JUMP, GROUP_LAST = 7 };

/* Ports, segments, far transfers and the interrupt flag. */
static const char system_opcodes[] = "\x07\x17\x1f\x6c\x6d\x6e\x6f\x9a\xca\xcb\xce\xcf\xe4\xe5\xe6"
				     "\xe7\xea\xec\xed\xee\xef\xf1\xfa\xfb";

static uint64_t wrapped(const struct x86_encoding *encoding, uint64_t address)
{
	return low_bits(address, encoding->is_64_bit ? 64 : 32);
}

static void set_branch(const struct x86_encoding *encoding, uint64_t end, enum flow_kind flow,
		       struct instruction *out)
{
	out->flow = flow;
	out->target =
		(struct jump_target){ TARGET_ADDRESS,
				      wrapped(encoding, end + (uint64_t)encoding->immediate) };
	out->probing = encoding->prefixes & X86_OPERAND_SIZE ? PROBING_REFUSED : PROBING_EMULATED;
}

static void set_indirect(const struct x86_encoding *encoding, struct instruction *out)
{
	uint8_t group = encoding->group;
	out->is_unusual = group == GROUP_FAR_CALL || group == GROUP_FAR_JUMP || group == GROUP_LAST;
	if (group < GROUP_CALL || group > GROUP_FAR_JUMP)
		return;
	out->flow = group < GROUP_JUMP ? FLOW_CALL : FLOW_JUMP;
	if (!encoding->has_memory)
		out->target = (struct jump_target){ TARGET_REGISTER,
						    x86_dwarf_number(encoding, encoding->rm) };
	else if (out->operand_address && !encoding->has_index)
		out->target = (struct jump_target){ TARGET_SLOT, out->operand_address };
}

static void describe_base(const struct x86_encoding *encoding, uint64_t end,
			  struct instruction *out)
{
	switch (encoding->opcode) {
	case 0: /* with a second zero, as in most data */
		out->is_unusual = encoding->size == 2 && encoding->has_memory && !encoding->reg &&
				  !encoding->rm;
		break;
	case ADD:
	case ADD_REVERSED:
		out->adds_registers = !out->effects.stores;
		break;
	case PUSH ... PUSH + 7:
		if (encoding->size == 1 || (encoding->size == 2 && encoding->rex == 0x41))
			out->probing = PROBING_EMULATED;
		break;
	case POP ... POP + 7:
	case LEAVE:
		out->releases_frame = true;
		break;
	case JUMP_IF ... JUMP_IF + 15:
		out->is_conditional = true;
		FALLTHROUGH;
	case JUMP:
	case JUMP_SHORT:
		set_branch(encoding, end, FLOW_JUMP, out);
		break;
	case TRANSACTION:
		if (encoding->group != GROUP_LAST)
			break;
		FALLTHROUGH;
	case LOOP ... LOOP + 3:
		out->is_conditional = true;
		set_branch(encoding, end, FLOW_JUMP, out);
		out->probing = encoding->opcode == TRANSACTION ? PROBING_REFUSED : PROBING_STEPPED;
		break;
	case CALL:
		set_branch(encoding, end, FLOW_CALL, out);
		break;
	case NOP: /* many kernels refuse 66 90, and take the exchange with r8 for a nop */
		out->is_padding = !encoding->rex;
		out->probing = encoding->size == 1 ? PROBING_EMULATED : PROBING_REFUSED;
		break;
	case RETURN:
	case RETURN_AND_POP:
		out->flow = FLOW_RETURN;
		break;
	case BREAKPOINT: /* a debugger or a handler may go on after it */
		out->is_padding = true;
		FALLTHROUGH;
	case INTERRUPT:
	case MOVE_TO_SEGMENT:
		out->probing = PROBING_REFUSED;
		break;
	case HALT:
		out->flow = FLOW_TRAP;
		out->probing = PROBING_REFUSED;
		break;
	case INDIRECT:
		set_indirect(encoding, out);
		break;
	default:
		out->is_unusual = strchr(system_opcodes, encoding->opcode);
	}
}

static void describe_0f(const struct x86_encoding *encoding, uint64_t end, struct instruction *out)
{
	switch (encoding->opcode) {
	case JUMP_IF_LONG ... JUMP_IF_LONG + 15:
		out->is_conditional = true;
		set_branch(encoding, end, FLOW_JUMP, out);
		break;
	case UD0:
	case UD1:
	case UD2:
		out->flow = FLOW_TRAP;
		break;
	case NOP_LONG:
		out->is_padding = true;
		break;
	default:
		break;
	}
}

/* A thunk against speculation calls past a loop that never runs, and then drops the address that it
 * pushed, to return; or replaces it with a register, to jump. */
static void find_thunk(struct bytes code, bool is_64_bit, struct instruction *out)
{
	struct cursor c = cursor_from(code, out->size, false);
	if (!code_skip(&c, "\xf3\x90\x0f\xae\xe8\xeb\xf9")) /* pause; lfence; jmp back */
		return;
	c = cursor_from(code, out->size + (uint64_t)code.at[1], false);
	struct x86_encoding next;
	if (c.failed || !x86_split((struct bytes){ c.at, c.left }, is_64_bit, &next) ||
	    !next.has_memory || next.base != X86_SP || !cursor_take(&c, next.size, 1) ||
	    cursor_u8(&c) != RETURN)
		return;
	out->idiom_size = (uint8_t)(code.size - c.left);
	out->flow = next.opcode == LEA ? FLOW_RETURN : FLOW_JUMP;
	out->target = (struct jump_target){ TARGET_REGISTER, x86_dwarf_number(&next, next.reg) };
}

static void decode(struct bytes code, uint64_t address, bool is_64_bit, struct instruction *out)
{
	struct x86_encoding encoding;
	*out = (struct instruction){ 0 };
	if (!x86_split(code, is_64_bit, &encoding))
		return;
	uint64_t end = address + encoding.size;
	out->size = encoding.size;
	out->effects = x86_effects(&encoding);
	if (encoding.has_memory && encoding.base >= X86_NO_BASE &&
	    !(encoding.prefixes & X86_THREAD_SEGMENT)) {
		out->operand_address = wrapped(&encoding, (encoding.base == X86_IP ? end : 0) +
								  (uint64_t)encoding.displacement);
		out->reads_operand = encoding.map != X86_MAP_BASE || encoding.opcode != LEA;
	}
	if (encoding.map == X86_MAP_BASE)
		describe_base(&encoding, end, out);
	else if (encoding.map == X86_MAP_0F && !encoding.is_vector)
		describe_0f(&encoding, end, out);
	if (code.at[0] == CALL && encoding.immediate > 0 && encoding.immediate < INT8_MAX)
		find_thunk(code, is_64_bit, out);
	/* The kernel takes a vector instruction's opcode for the old opcode of that value. */
	if (encoding.is_vector || encoding.prefixes & (X86_LOCK | X86_FLAT_SEGMENT) ||
	    (out->is_unusual && encoding.opcode))
		out->probing = PROBING_REFUSED;
}

void x86_decode_32(struct bytes code, uint64_t address, struct instruction *out)
{
	decode(code, address, false, out);
}

void x86_decode_64(struct bytes code, uint64_t address, struct instruction *out)
{
	decode(code, address, true, out);
}
