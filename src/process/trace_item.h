/* process/trace_item.h: one thing that `trace` shows: a hit of a probe, a system call or a sample
 * of any other event. All three come as hits, so that each form of output is written once. */
#pragma once

#include "process/machine.h"
#include "value/hit.h"

enum item_kind { ITEM_PROBE, ITEM_SYSCALL, ITEM_EVENT };

/* How much of a system call an item tells. */
enum call_part {
	PART_WHOLE,
	PART_ENTRY, /* it has not returned yet */
	PART_RETURN, /* of a call whose entry was shown before */
	PART_ONLY_ENTRY, /* it did not return while sonde watched */
	PART_ONLY_RETURN, /* it began before sonde watched */
};

/* What an argument of a system call points at. */
struct pointee {
	enum {
		POINTEE_UNKNOWN, /* it is no pointer, or sonde does not follow it */
		POINTEE_EMPTY, /* as for a null pointer, or the buffer of a read that failed */
		POINTEE_GIVEN,
		POINTEE_RETURNED,
	} state;
	struct value value; /* with the argument's name; it may be unavailable */
};

struct trace_item {
	enum item_kind kind;
	const struct hit *hit;
	uint64_t time; /* of a system call's entry, but of a probed call's return */
	uint32_t pid, tid, cpu;
	const char *comm;
	const struct record *sample; /* that has its stack; or NULL */
	const struct stack *stack; /* in place of that; or NULL */

	/* Of a probe. In a tree, `time` is that of a call's entry, and it may have PART_ONLY_ENTRY.
	 */
	bool is_in_tree;
	unsigned depth;
	bool is_pending; /* it has not ended, and its duration is its age */
	bool is_doubtful; /* it may have ended unseen */

	/* Of a system call. */
	enum call_part part;
	int error; /* an errno, or 0 */
	uint32_t plain_zeros; /* a bit for each argument that perf's layout leaves out */
	const char *const *files; /* for each argument, the file that it stands for, or NULL */
	const struct pointee *pointees; /* one for each argument; or NULL */
};

static inline struct trace_item trace_item_of(enum item_kind kind, const struct hit *hit,
					      const struct record *sample, struct machine *machine)
{
	return (struct trace_item){ kind,
				    hit,
				    sample->time,
				    sample->pid,
				    sample->tid,
				    sample->cpu,
				    machine_comm(machine, sample->tid),
				    sample };
}

static inline bool trace_item_has_chain(const struct trace_item *item)
{
	return item->sample && item->sample->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
}

/* Takes the items of a stage that makes them. Its owner embeds this. */
struct item_listener {
	void (*take)(struct item_listener *listener, const struct trace_item *item);
};
