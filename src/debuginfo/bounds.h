/* debuginfo/bounds.h: where the elements of a dynamic array are. Its bounds and strides may stand
 * in a descriptor, in other variables, or in the record that holds it. */
#pragma once

#include "debuginfo/scope.h"

/* Bits of a location, from `offset` on. */
struct bit_place {
	const struct location *location;
	uint64_t offset;
};

/* What bounds can refer to besides the array itself. Those that need what is missing are unknown.
 */
struct surroundings {
	struct program *program;
	const struct scope *scope;
	const char *name; /* of the variable */
	struct bit_place record; /* that has the array as a member */
};

struct dimension {
	const struct term *lower;
	const struct term *length; /* NULL if nothing tells */
	const struct term *stride; /* in bytes; it may be negative */
	const struct dimension *inner; /* of its elements, if they belong to the same array */
};

struct array_layout {
	const struct term *first; /* an address; NULL if the elements are the object itself */
	const struct dimension *outermost;
};

/* `array` must be dynamic. `around` may be NULL. */
struct array_layout array_layout_of(struct arena *arena, struct type *array,
				    struct bit_place object, const struct surroundings *around);
