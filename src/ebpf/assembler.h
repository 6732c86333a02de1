/* ebpf/assembler.h: writes the instructions of one BPF function.
 * Jumps only go forward. What no path reaches is left out, since the verifier refuses it.
 * Maps and other functions go by numbers, which ebpf/loader.h resolves. */
#pragma once

#include <linux/bpf.h>

#include "base/vec.h"

/* A call takes its arguments in R1 to R5, leaves its result in R0, and keeps R6 to R9. */
enum bpf_register { R0, R1, R2, R3, R4, R5, R6, R7, R8, R9, FRAME };

DEFINE_VEC(bpf_instructions, struct bpf_insn)

/* A zeroed one is empty. */
struct code {
	struct bpf_instructions instructions;
	struct numbers waiting; /* for each jump, the label's `latest_jump` before it */
	bool is_callback; /* of asm_loop; any other function takes just the workspace */
	bool is_unreachable; /* at its end */
	bool is_too_large; /* and so of no use */
};

void code_drop(struct code *code);

/* A zeroed one is new. It must be placed once, after the jumps to it. */
struct label {
	size_t latest_jump; /* counted from 1 */
};

/* A number of 1, 2, 4 or 8 bytes in memory. */
struct cell {
	enum bpf_register base;
	int16_t offset;
	uint8_t size;
};

#define CELL(base, type, member) \
	((struct cell){ base, offsetof(type, member), sizeof(((type *)NULL)->member) })

static inline struct cell word_at(enum bpf_register base, int offset)
{
	return (struct cell){ base, (int16_t)offset, sizeof(uint64_t) };
}

/* `op` is BPF_ADD or the like, on 64 bits. A constant of over 32 bits passes through R5. */
void asm_op(struct code *code, uint8_t op, enum bpf_register to, enum bpf_register from);
void asm_op_constant(struct code *code, uint8_t op, enum bpf_register to, uint64_t constant);
void asm_move(struct code *code, enum bpf_register to, enum bpf_register from);
void asm_set(struct code *code, enum bpf_register to, uint64_t constant);
void asm_negate(struct code *code, enum bpf_register reg);
/* `to` becomes `base` plus `offset`. */
void asm_point(struct code *code, enum bpf_register to, enum bpf_register base, int64_t offset);

void asm_load(struct code *code, enum bpf_register to, struct cell from);
void asm_store(struct code *code, struct cell to, enum bpf_register from);
void asm_store_constant(struct code *code, struct cell to, int32_t constant);
/* These two pass through R5. */
void asm_copy(struct code *code, struct cell to, struct cell from);
void asm_update(struct code *code, uint8_t op, struct cell cell, int32_t constant);
/* `op` is BPF_ADD, with or without BPF_FETCH; BPF_XCHG; or BPF_CMPXCHG, which goes by R0. */
void asm_atomic(struct code *code, int op, struct cell cell, enum bpf_register reg);

/* `test` is BPF_JEQ or the like. */
void asm_if(struct code *code, enum bpf_register a, uint8_t test, enum bpf_register b,
	    struct label *then);
void asm_if_constant(struct code *code, enum bpf_register a, uint8_t test, uint64_t constant,
		     struct label *then);
/* Passes through R4. */
void asm_if_cell(struct code *code, struct cell a, uint8_t test, uint64_t constant,
		 struct label *then);
void asm_goto(struct code *code, struct label *label);
void asm_place(struct code *code, struct label *label);
/* Lowers `reg` to `most`, if it is above. */
void asm_limit(struct code *code, enum bpf_register reg, enum bpf_register most);

void asm_helper(struct code *code, enum bpf_func_id helper);
void asm_call(struct code *code, unsigned function);
enum { LOOP_GOES_ON, LOOP_STOPS };
/* Calls the callback until it stops, at most R1 times. Its R2 points at FRAME + `offset`. */
void asm_loop(struct code *code, unsigned callback, int offset);
void asm_return(struct code *code, int32_t result);

void asm_map(struct code *code, enum bpf_register to, unsigned map);
/* A pointer to the value of an array that has just one. */
void asm_map_value(struct code *code, enum bpf_register to, unsigned map);
/* R0 points at the value whose key is at `key`. */
void asm_lookup(struct code *code, unsigned map, struct cell key, struct label *absent);
/* R0 points at the value that a map of task storage has for the task in `task`. */
void asm_task_lookup(struct code *code, unsigned map, enum bpf_register task, bool creates,
		     struct label *absent);
