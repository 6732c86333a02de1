/* profile/profile_frames.h: the frames of a profile, numbered, with inlined calls as frames of
 * their own. Each place is expanded once. Nothing that is handed out moves. */
#pragma once

#include "process/logical_frames.h"
#include "profile/interner.h"

/* What makes one function, where code has no symbol. */
enum nameless_unit {
	NAMELESS_BY_ADDRESS, /* as in perf */
	NAMELESS_BY_FUNCTION, /* if call frame information gives its extent; see binary/nameless.h
			       */
	NAMELESS_BY_OBJECT,
};

/* A symbol, an inlined function, or code that has no name. */
struct profile_function {
	uint32_t id; /* dense, from 0 */
	const char *name; /* printable; NULL if unknown */
	const struct object *object;
	uint64_t address; /* to show in place of a name; its start if the name is made up */
	bool inlined, has_made_up_name;
	bool stands_for_symbol; /* inlined, but compared with a build in which it is not */
};

/* One frame: a function and, where addresses are told apart, one place in it. */
struct profile_frame {
	const struct profile_function *function;
	const struct place *place;
	uint32_t level; /* among the place's logical frames; 0 if they were not expanded */
	uint8_t offset_bias; /* as in struct frame */
};

DEFINE_VEC(profile_functions, const struct profile_function *)
DEFINE_VEC(owned_functions, struct profile_function *)
DEFINE_VEC(profile_frame_list, const struct profile_frame *)

/* Set the first four members, and zero the rest. */
struct profile_frames {
	struct machine *machine;
	bool by_address; /* else a function has one frame, with the first place seen in it */
	bool short_names; /* functions have them, and those that share one are one */
	enum nameless_unit nameless;
	struct profile_frame_list all; /* by id */
	struct owned_functions functions;
	struct arena arena;
	struct interner function_keys;
	struct interner expansions;
	struct ids
		place_expansions; /* plus one; by place, offset bias and whether it is expanded */
};

void profile_frames_drop(struct profile_frames *frames);

uint32_t profile_frames_add_expansion(struct profile_frames *frames, const struct frame *physical,
				      bool expand, size_t slot);

/* An expansion numbers the frames that a physical frame stands for: its symbol alone or, with
 * `expand`, the calls inlined there, innermost first, and then the symbol. Many places share one.
 */
static inline uint32_t profile_frames_expand(struct profile_frames *frames,
					     const struct frame *physical, bool expand)
{
	size_t slot = frame_number(physical) * 2 + expand;
	if (slot < frames->place_expansions.count && frames->place_expansions.at[slot])
		return frames->place_expansions.at[slot] - 1;
	return profile_frames_add_expansion(frames, physical, expand, slot);
}

static inline struct id_list frames_of_expansion(const struct profile_frames *frames,
						 uint32_t expansion)
{
	return interner_list(&frames->expansions, expansion);
}

/* The function's name; for one without, its object's in brackets, so that such frames merge. */
void frame_add_name(const struct profile_function *function, struct text *out);
/* The same, as binary/short_name.h has it. */
void frame_add_short_name(const struct profile_function *function, struct text *out);

/* From the start of the frame's function, which must have a name. */
static inline uint64_t profile_frame_offset(const struct profile_frame *frame)
{
	const struct place *place = frame->place;
	return frame->offset_bias + (frame->function->has_made_up_name
					     ? place->address - frame->function->address
					     : place->symbol_offset);
}

/* All the logical frames at the frame's place, with their lines. */
struct logical_frames profile_frame_lines(const struct profile_frames *frames,
					  const struct profile_frame *frame);

/* The innermost line that the frame stands for. */
static inline struct logical_frame profile_frame_source(const struct profile_frames *frames,
							const struct profile_frame *frame)
{
	return profile_frame_lines(frames, frame).at[frame->level];
}

/* The line in the frame's own function, also where the calls inlined there were not expanded. */
static inline struct logical_frame profile_frame_call(const struct profile_frames *frames,
						      const struct profile_frame *frame)
{
	struct logical_frames lines = profile_frame_lines(frames, frame);
	return lines.at[frame->function->inlined ? frame->level : lines.count - 1];
}

/* FILE:LINE without the folder, or SYMBOL+OFFSET where the line is unknown. */
void profile_frame_add_line(const struct profile_frames *frames, const struct profile_frame *frame,
			    struct text *out);
