/* profile/profile_frames.h: the frames of a profile, numbered, with inlined calls as frames of
 * their own. Each place is expanded once. Nothing that is handed out moves. */
#pragma once

#include "process/machine.h"
#include "profile/interner.h"

/* A symbol, an inlined function, or an address that has no name. */
struct function {
	uint32_t id; /* dense, from 0 */
	const char *name; /* printable; NULL if unknown */
	const struct object *object;
	uint64_t address; /* to show in place of a name */
	bool inlined;
};

/* One frame: a function and, where addresses are told apart, one place in it. */
struct spot {
	const struct function *function;
	const struct place *place;
	uint32_t level; /* among the place's source frames; 0 if they were not expanded */
	uint8_t offset_bias; /* as in struct frame */
};

DEFINE_VEC(function_list, const struct function *)
DEFINE_VEC(spot_list, const struct spot *)

/* Set the first three members, and zero the rest. */
struct spots {
	struct machine *machine;
	bool by_address; /* else a function has one spot, with the first place seen in it */
	bool merge_nameless; /* all of an object's addresses that have no name are one function */
	struct spot_list all; /* by id */
	struct function_list functions;
	struct arena arena;
	struct interner function_keys;
	struct interner shapes;
	struct ids place_shapes; /* plus one; by place, offset bias and whether it is expanded */
};

void spots_drop(struct spots *spots);

uint32_t spots_add_shape(struct spots *spots, const struct frame *frame, bool expand, size_t slot);

/* A shape numbers the spots that a physical frame stands for: its symbol alone or, with `expand`,
 * the calls inlined there, innermost first, and then the symbol. Many places share one. */
static inline uint32_t spots_shape(struct spots *spots, const struct frame *frame, bool expand)
{
	size_t slot = frame_number(frame) * 2 + expand;
	if (slot < spots->place_shapes.count && spots->place_shapes.at[slot])
		return spots->place_shapes.at[slot] - 1;
	return spots_add_shape(spots, frame, expand, slot);
}

static inline struct id_list spots_of_shape(const struct spots *spots, uint32_t shape)
{
	return interner_list(&spots->shapes, shape);
}

/* The innermost line that the spot stands for. */
struct source_frame spot_source(const struct spots *spots, const struct spot *spot);
/* FILE:LINE without the folder, or SYMBOL+OFFSET where the line is unknown. */
void spot_add_line(const struct spots *spots, const struct spot *spot, struct text *out);
