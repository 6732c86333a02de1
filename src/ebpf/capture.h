/* ebpf/capture.h: BPF code that copies all the memory that the current thread's stack is made from:
 * the part of the native stack that is in use, and an interpreter's frames with their names. It
 * only copies. Unwinding, and every check of what was read, are left to user space.
 *
 * A capture is a series of chunks. It can outgrow any one record, so it is made in pieces. */
#pragma once

#include "base/text.h"
#include "ebpf/current_task.h"
#include "ebpf/python_layout.h"

#define CAPTURE_MOST_STACK (UINT32_C(4) << 20)
#define CAPTURE_SHALLOW_STACK (UINT32_C(64) << 10) /* where the top is unknown, or too far off */
#define CAPTURE_PIECE_SIZE (UINT32_C(60) << 10) /* at most */
#define CAPTURE_ROOM (CAPTURE_PIECE_SIZE + PYTHON_LONGEST_LINE_TABLE + 256) /* for the verifier */

/* Its bytes follow, padded to eight. */
struct capture_chunk {
	uint64_t address;
	uint32_t size, kind;
};

enum {
	CHUNK_START, /* the first; it has no bytes */
	CHUNK_STACK, /* in rising order */
	CHUNK_PYTHON_RUNTIME, /* without bytes: that of the interpreter whose frames are sought */
	CHUNK_PYTHON_THREAD, /* a PyThreadState of this thread */
	CHUNK_OBJECT,
	/* Without bytes: a probed instruction that is being stepped over, and its copy. */
	CHUNK_STEPPED,
	CHUNK_STEPPED_COPY,
	CHUNK_BREAKPOINT, /* without bytes: x86's, just before the program counter */
};

/* Appends a piece; or starts anew with it, and gives true, if it is a capture's first. */
bool capture_add_piece(struct text *capture, struct bytes piece);

/* The inside of a large frame, which unwinding has no use for. It is passed over for as long as the
 * word at `slot` is the address that returns into that frame's function. */
struct stack_gap {
	uint64_t from, to, slot, return_address;
};

#define MOST_STACK_GAPS 8

/* In rising order; the rest are zero. */
struct stack_gaps {
	struct stack_gap at[MOST_STACK_GAPS];
};

/* What is noted of a thread. Threads share these, so all in them is checked before use. */
struct capture_notes {
	struct stack_gaps gaps;
	uint64_t tid, python_thread;
};

struct python_process {
	uint64_t runtime; /* the address of _PyRuntime */
	struct python_layout layout;
};

/* The maps by which user space guides a session's captures. A zeroed one is closed, and telling it
 * anything does nothing. Once it is open, any thread may do that. */
enum { CAPTURE_NOTES, CAPTURE_PYTHONS, CAPTURE_MAPS };

struct capture_guide {
	bool is_open;
	int maps[CAPTURE_MAPS];
};

MUST_USE struct error *capture_guide_open(struct capture_guide *guide); /* unless it is open */
void capture_guide_drop(struct capture_guide *guide);
void capture_guide_set_gaps(const struct capture_guide *guide, uint32_t tid,
			    const struct stack_gaps *gaps);
void capture_guide_set_python(const struct capture_guide *guide, uint32_t pid,
			      const struct python_process *python);
void capture_guide_fork(const struct capture_guide *guide, uint32_t pid, uint32_t parent_pid);

#define CAPTURE_SEEN_COUNT 64

enum capture_phase {
	CAPTURE_BEGINS,
	CAPTURE_AT_STACK,
	CAPTURE_AT_INTERPRETER,
	CAPTURE_AT_THREAD,
	CAPTURE_AT_FRAME,
	CAPTURE_IS_DONE,
};

/* A program has one in its workspace. For a capture it sets the first four, with the phase at
 * CAPTURE_BEGINS, and calls the routine. Each call leaves a piece from `start` up to `end`, which
 * are offsets in the workspace, until the phase is CAPTURE_IS_DONE. */
struct capture_state {
	uint64_t phase;
	uint64_t at; /* the stack pointer */
	uint64_t most_stack; /* bytes */
	uint64_t start; /* CAPTURE_ROOM bytes must follow it */
	uint64_t end;

	uint64_t pid, tid, thread_pointer, spare;
	uint64_t top, is_shallow, next_gap;
	uint64_t last_run; /* the offset of the chunk that ends at `at`; or 0 */
	struct python_process python;
	uint64_t interpreter, thread, frame; /* the next of each */
	uint64_t first_thread; /* while `thread` is only the noted one */
	uint64_t has_one_interpreter, threads_left, frames_left;
	uint64_t names[3];
	uint64_t seen[CAPTURE_SEEN_COUNT]; /* objects that the capture has already */
};

enum { CAPTURE_ROUTINE, CAPTURE_STEP, CAPTURE_FUNCTIONS };

/* How the code fits into a program. */
struct capture_setup {
	const struct kernel_facts *kernel;
	uint32_t workspace_size;
	int state_offset; /* in the workspace */
	unsigned first_function, first_map; /* the numbers of CAPTURE_ROUTINE and CAPTURE_NOTES */
};

/* Writes its own among the program's `functions`. The routine takes the workspace. */
void emit_capture(const struct capture_setup *setup, struct code *functions);
