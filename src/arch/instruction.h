/* arch/instruction.h: what one instruction does to the flow of control, to registers and to memory,
 * and what the kernel's user probes make of it. Each architecture's table has a decoder. */
#pragma once

#include "base/macros.h"

enum flow_kind {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_RETURN,
	FLOW_TRAP, /* it never goes on */
};

enum jump_target_kind {
	TARGET_UNKNOWN,
	TARGET_ADDRESS,
	TARGET_SLOT, /* what the word at a fixed address holds */
	TARGET_REGISTER,
};

/* Where a call or a jump goes. */
struct jump_target {
	enum jump_target_kind kind;
	uint64_t number; /* an address, or a register's number */
};

enum test_operand_kind { OPERAND_CONSTANT, OPERAND_REGISTER, OPERAND_NAMED };

/* `width` bits, from bit `shift` up, of a register; or a constant. */
struct test_operand {
	enum test_operand_kind kind;
	uint8_t shift, width;
	int64_t number;
	const char *name; /* of a register that has no DWARF number here */
};

/* The outcomes of a comparison. */
enum { IF_GREATER = 2, IF_LESS = 4, IF_EQUAL = 8 };

/* When a conditional return is taken. */
struct branch_test {
	enum {
		TEST_UNKNOWN,
		TEST_VALUE, /* `mask` has a bit for each value of `left` */
		TEST_SIGNED, /* `mask` has the outcomes of comparing `left` with `right` */
		TEST_UNSIGNED,
	} kind;
	uint8_t mask;
	struct test_operand left, right;
};

/* How the kernel carries out an instruction that a user probe has replaced. */
enum probing {
	PROBING_STEPPED, /* out of line, at the cost of a second trap */
	PROBING_EMULATED, /* by every kernel that sonde supports */
	PROBING_REFUSED, /* the probe is dropped without a word, or the instruction is misread */
};

#define ALL_REGISTERS UINT64_MAX

/* Decoders know the common instructions, and assume the worst of the rest. */
struct effects {
	uint64_t writes; /* general registers, a bit for each DWARF number */
	int32_t sp_change; /* a known change of the stack pointer, which `writes` then leaves out */
	bool stores;
	bool may_fault; /* other than by running out of stack */
	/* The memory that it uses, if that is at a known offset from the earlier stack pointer. */
	struct {
		int32_t offset;
		uint8_t size; /* 0 if not */
	} stack;
};

#define UNKNOWN_EFFECTS \
	((struct effects){ .writes = ALL_REGISTERS, .stores = true, .may_fault = true })

struct instruction {
	uint8_t size; /* 0 if it cannot be decoded */
	/* Not 0 if it starts an idiom of so many bytes, such as a retpoline, which `flow`
	 * describes. */
	uint8_t idiom_size;
	enum flow_kind flow;
	bool is_conditional;
	struct jump_target target;
	struct branch_test test;
	enum probing probing;
	struct effects effects;
	bool is_padding; /* linkers and assemblers fill gaps with it */
	bool is_unusual; /* no compiler emits it, so it is probably data */
	bool adds_registers; /* as is done to an offset from a switch's table */
	bool releases_frame; /* as an epilogue does */
	uint64_t operand_address; /* of data or code that it names, other than its target; or 0 */
	bool reads_operand; /* so that address holds data */
};

static inline bool instruction_may_go_on(const struct instruction *instruction)
{
	return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_CALL ||
	       instruction->is_conditional;
}
