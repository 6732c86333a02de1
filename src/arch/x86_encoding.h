/* arch/x86_encoding.h: an x86 instruction, split into its fields.
 * Its length follows from the opcode's map and a few classes of opcodes, so the instructions of
 * later extensions to those maps are split rightly without being known. */
#pragma once

#include "arch/instruction.h"

enum x86_prefix {
	X86_OPERAND_SIZE = 1, /* 66 */
	X86_ADDRESS_SIZE = 2, /* 67 */
	X86_REPNE = 4, /* f2 */
	X86_REP = 8, /* f3 */
	X86_LOCK = 16,
	X86_FLAT_SEGMENT = 32, /* es, cs, ss or ds; also branch hints and notrack */
	X86_THREAD_SEGMENT = 64, /* fs or gs */
};

enum x86_map { X86_MAP_BASE, X86_MAP_0F, X86_MAP_0F38, X86_MAP_0F3A, X86_MAP_HALF_FLOATS = 5 };
enum { X86_REX_B = 1, X86_REX_X = 2, X86_REX_R = 4, X86_REX_W = 8 };

/* Registers go by their numbers in instructions here. These two stand for a base that is none. */
enum { X86_AX, X86_CX, X86_DX, X86_BX, X86_SP, X86_BP, X86_NO_BASE = 16, X86_IP };

struct x86_encoding {
	bool is_64_bit;
	uint8_t size;
	uint8_t prefixes, rex;
	bool is_vector; /* VEX, EVEX or XOP, whose extensions of register numbers are not read */
	uint8_t map, opcode;
	uint8_t group; /* the ModRM byte's middle bits */
	uint8_t reg, rm; /* `rm` is a register only without `has_memory` */
	bool has_memory, has_index;
	uint8_t base;
	int64_t displacement, immediate;
};

/* False if `code` starts with no instruction. */
bool x86_split(struct bytes code, bool is_64_bit, struct x86_encoding *out);
/* With registers by their DWARF numbers. */
struct effects x86_effects(const struct x86_encoding *encoding);
uint8_t x86_dwarf_number(const struct x86_encoding *encoding, uint8_t reg);
