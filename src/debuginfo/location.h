/* debuginfo/location.h: where the bytes of a variable are at one address. */
#pragma once

#include "arch/arch.h"
#include "base/vec.h"
#include "debuginfo/term.h"

#define OPTIMISED_OUT "optimised out"
#define RETURNED_IN_DOUBT "returned in a way that its type does not settle"
#define IN_FLOAT_REGISTER "in a float or vector register, out of a probe's reach"

enum piece_kind {
	PIECE_VALUE, /* `term` is the content: a register, a computed value, or unknown */
	PIECE_MEMORY, /* `term` is the address */
	PIECE_BYTES, /* a constant */
	PIECE_POINTER, /* a pointer that is gone, to something that is still there */
};

struct piece {
	enum piece_kind kind;
	uint64_t bits;
	const struct term *term;
	struct bytes bytes;
	const struct location *pointee;
	int64_t pointee_offset;
};

/* Pieces in the order of the variable's bytes. One of memory may stand alone, with any size. */
struct location {
	struct piece *at;
	size_t count, capacity;
};

#define PIECE_ENDLESS (UINT64_C(1) << 62)

const struct location *location_of_piece(struct arena *arena, struct piece piece);
/* A value wider than 64 bits has only its low ones. */
const struct location *location_of_value(struct arena *arena, const struct term *value,
					 uint64_t bits);
const struct location *location_in_memory(struct arena *arena, const struct term *address);
const struct location *location_unknown(struct arena *arena, const char *reason);

/* NULL if any part is known. */
const char *location_missing_reason(const struct location *location);
/* Whether it is the same all through the run of the program, or of a thread. */
bool location_is_static(const struct location *location);
/* A copy with each of its terms rewritten. */
const struct location *location_rewrite(struct term_rewriter *rewriter,
					const struct location *location);
/* The piece that holds bit `*offset`, which becomes relative to it; or NULL. */
const struct piece *location_piece(const struct location *location, uint64_t *offset);
/* The address of `bits` from `offset` on; NULL unless they are in memory, in one piece. */
const struct term *location_address(struct arena *arena, const struct location *location,
				    uint64_t offset, uint64_t bits);
/* Up to 64 bits, as an unsigned number. Bits count in the order of memory: on a big-endian
 * machine from the most significant one. */
const struct term *location_read(struct arena *arena, const struct arch *arch,
				 const struct location *location, uint64_t offset, unsigned bits);
