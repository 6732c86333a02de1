/* process/logical_frames.h: the calls that one physical frame stands for, as the source has them.
 * Every sink gets them here. They are made once for each place, and live as long as the machine. */
#pragma once

#include "process/machine.h"

struct logical_frame {
	const char *function; /* NULL if unknown */
	const char *file; /* as a full path where known; NULL if unknown or not asked for */
	unsigned line;
	bool is_inlined;
};

/* Innermost first, and never empty. The last is the function that holds the code. */
struct logical_frames {
	const struct logical_frame *at;
	size_t count;
};

/* Either one loads debug info, and lines cost the most. */
struct frame_detail {
	bool inlined; /* without it there is one frame: the symbol, with the innermost line */
	bool lines;
};

struct logical_frames logical_frames_at(struct machine *machine, const struct place *place,
					struct frame_detail detail);

/* Which stacks show inlined calls. perf shows them only where it unwinds a copy of the stack. */
enum inlining { INLINE_NEVER, INLINE_IN_STACK_COPIES, INLINE_ALWAYS };

static inline bool inlining_applies(enum inlining inlining, const struct event *event)
{
	return inlining == INLINE_ALWAYS || (inlining == INLINE_IN_STACK_COPIES &&
					     (event->attr.sample_type & PERF_SAMPLE_STACK_USER));
}

/* For a run that will expand all of a recording's stacks: starts to load, side by side, the debug
 * info of the files that the recording says its samples fall in. The list may have others too,
 * so it does nothing if that could start a download. */
void logical_frames_prepare(struct machine *machine, enum inlining inlining);
