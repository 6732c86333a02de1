/* process/python_frames.h: a thread's Python frames, each in its place among the native ones.
 *
 * Each call of the interpreter's loop keeps an object on the native stack, which the frames that it
 * runs lead to. They belong to the native frame that holds this object. Those for which there is no
 * such frame, as in a stack that is cut, are left out. */
#pragma once

#include "perfdata/interpreted.h"
#include "process/python_file.h"
#include "process/sample_calls.h"

/* An interpreter as one process has it loaded. */
struct loaded_python {
	const struct python_file *file;
	struct binary *bin;
	uint64_t bias;
};

/* Adds to `found`, which was unwound from `memory`, and to `lines`. */
void python_frames_find(const struct loaded_python *python, struct thread_memory *memory,
			struct interpreted_lines *lines, struct sample_calls *found);

/* The line of the code unit at `index`, by a code object's co_linetable; 0 if it has none. */
uint32_t python_line_at(struct bytes table, int64_t first_line, uint64_t index);

/* Whether a native function of the interpreter only passes a call on. `name` is its symbol. */
bool python_only_calls(const char *name);
