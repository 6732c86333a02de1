/* process/machine.h: threads and address spaces as they change, and a sample's named frames.
 * Work is done once for each distinct address. A machine serves one thread at a time, and all
 * that it hands out lives as long as it does, unless a comment says otherwise. */
#pragma once

#include "binary/binary.h"
#include "ebpf/capture.h"
#include "perfdata/source.h"
#include "perfdata/tracepoint.h"
#include "unwind/unwind.h"

enum object_kind {
	OBJECT_USER,
	OBJECT_JIT,
	OBJECT_KERNEL,
	OBJECT_MODULE,
	OBJECT_UNKNOWN,
	OBJECT_SOURCE /* a file that an interpreter runs */
};

/* Something that code is mapped from. */
struct object {
	size_t index; /* dense, from 0: sinks keep arrays by it */
	enum object_kind kind;
	const char *path; /* as `perf script` prints it: /usr/bin/ping, [kernel.kallsyms] */
	const char *short_name; /* as `perf report` does: ping */
	struct build_id build_id;
};

static inline bool object_in_kernel(const struct object *object)
{
	return object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE;
}

/* One address in one object. */
struct place {
	size_t index; /* dense, from 0 */
	const struct object *object;
	uint64_t file_offset; /* the run-time address itself where no file is mapped */
	uint64_t address; /* the file's own, or `file_offset` if the file is not at hand */
	const char *symbol; /* demangled, and one pointer for each symbol; NULL if unknown */
	uint64_t symbol_offset;
};

struct frame {
	uint64_t address; /* as perf prints it */
	/* For a caller, the place of the call: one byte before the return address. */
	const struct place *place;
	uint32_t place_index; /* a copy, which saves a visit to the place */
	uint8_t offset_bias; /* added to the place's offsets, this matches `address`: 0 or 1 */
	bool in_kernel; /* of the address space, whatever is mapped there */
};

/* Dense: frames with the same number read the same, but for their addresses. */
static inline size_t frame_number(const struct frame *frame)
{
	return (size_t)frame->place_index * 2 + frame->offset_bias;
}

struct stack {
	const struct frame *at; /* physical and interpreted frames, innermost first */
	size_t count;
	bool cut; /* known to end before its root, other than by a limit that the user set */
};

struct machine_options {
	struct search search;
	bool live; /* the processes are running here: their files can be reached through /proc */
	bool no_demangle;
	bool force; /* read a JIT's map though it belongs to another user */
	bool shows_interpreter; /* stacks keep the native frames that only run interpreted ones */
	const struct capture_guide *guide; /* of a live one, which keeps it informed; or NULL */
};

struct machine;

/* Borrows `recording`. */
struct machine *machine_new(const struct recording *recording,
			    const struct machine_options *options);
/* One for another thread, which must be given the same records. It shares the objects and places
 * of `first`, which must outlive it. */
struct machine *machine_new_beside(const struct machine *first);
void machine_free(struct machine *machine); /* accepts NULL */
DEFINE_DROP(machine)

/* Give it every record, in order; it takes what concerns it. */
void machine_apply(struct machine *machine, const struct record *record);

/* Of a live machine: opens mapped files early, which matters for short-lived containers. */
struct mapping_listener *machine_listener(struct machine *machine);

/* The thread's name now, as one pointer for each distinct name; ":TID" if unknown. */
const char *machine_comm(struct machine *machine, uint32_t tid);
/* The pointer that machine_comm gives for that name. */
const char *machine_own_comm(struct machine *machine, const char *name);

/* Where the sample's own `ip` is. */
struct frame machine_frame(struct machine *machine, const struct record *sample);
/* The same, unless that frame is hidden: then the interpreted one that it runs. */
struct frame machine_leaf(struct machine *machine, const struct record *sample);
/* Up to `limit` physical frames from the sample's chain, with its stack copy unwound if it has one.
 * Empty if it has neither. Valid until the next call. */
struct stack machine_stack(struct machine *machine, const struct record *sample, size_t limit);
/* The same, with no frame hidden. */
struct stack machine_full_stack(struct machine *machine, const struct record *sample);
/* Between these two calls, places in the kernel and its modules have no symbol yet, so that the
 * caller need not wait while kallsyms is read. The second fills them in. */
void machine_postpone_kernel_names(struct machine *machine);
void machine_name_kernel(struct machine *machine);
/* Names kernel addresses for a tracepoint printer. */
struct kernel_namer *machine_kernel_namer(struct machine *machine);
/* For a place without a symbol: its function's name as binary/nameless.h makes it, one pointer for
 * each function. NULL unless the call frame information tells where that starts. */
const char *machine_made_up_name(struct machine *machine, const struct place *place,
				 uint64_t *start);
/* NULL if no file with the object's build id can be had. */
struct binary *machine_binary(struct machine *machine, const struct object *object);

/* Of a live machine that shares its objects with no other thread. If this process has more than
 * `budget` bytes in memory, lets go of what can be loaded again, which ends the life of each
 * machine_binary. Cheap enough to call for every record. */
void machine_shed(struct machine *machine, size_t budget);

/* Says once which interpreters were met without their frames, and why; and how to get names for
 * generated code that has none. */
void machine_tell_of_runtimes(struct machine *machine);

/* Knows return addresses that return probes have replaced. Its owner embeds this. */
struct shadow_stack {
	/* 0 if unknown. */
	uint64_t (*return_address)(struct shadow_stack *shadow, uint32_t tid, uint64_t cfa);
};

/* Borrows `shadow`, and asks it when unwinding meets a return probe. */
void machine_use_shadow_stack(struct machine *machine, struct shadow_stack *shadow);
