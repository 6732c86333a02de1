/* plan/open_calls.h: the calls that have begun, and have not been seen to end. A call is known by
 * its frame and not by its thread, which holds under recursion, longjmp, fibers and goroutines. */
#pragma once

#include "base/table.h"
#include "base/text.h"
#include "plan/plan.h"

struct call_key {
	uint64_t process; /* or its thread, for the kernel's return probe: see call_process */
	uint64_t owner, frame;
};

struct open_call {
	struct open_call *below; /* an earlier one with this key */
	const struct call_plan *plan;
	uint64_t id;
	uint32_t tid;
	uint64_t time;
	uint64_t epoch; /* it changes whenever hits may have been lost */
	struct outcome return_address;
	bool is_wanted, is_looping;
	bool is_inherited; /* from the parent of a fork */
	bool ends_with_below; /* that one made the tail call that began it */
	const struct action *hand_over; /* the latest; or NULL */
	bool is_unfollowed; /* no breakpoint is sure to see where that ends */

	/* Copies of what the entry had. */
	struct snapshot snapshot;
	struct outcomes values;
	struct chunks chunks;
	struct text bytes;
	struct numbers chain;
};

static inline uint64_t call_key_hash(struct call_key key)
{
	return hash_pair(key.owner, key.frame);
}

static inline bool call_key_equal(struct call_key a, struct call_key b)
{
	return a.owner == b.owner && a.frame == b.frame;
}

DEFINE_TABLE(calls_by_frame, struct call_key, struct open_call *, call_key_hash, call_key_equal)
DEFINE_NUMBER_TABLE(calls_by_process, struct calls_by_frame)

/* A zeroed one is empty. */
struct open_calls {
	struct calls_by_process processes;
	struct open_call *spare; /* for reuse */
};

void open_calls_drop(struct open_calls *calls);

static inline uint64_t call_process(uint32_t pid, uint32_t tid, bool by_thread)
{
	return by_thread ? UINT64_C(1) << 32 | tid : pid;
}

/* The latest with that key, and of that plan unless it is NULL; or NULL. */
struct open_call *open_calls_find(const struct open_calls *calls, struct call_key key,
				  const struct call_plan *plan);
/* The caller fills it in. */
struct open_call *open_calls_add(struct open_calls *calls, struct call_key key,
				 const struct call_plan *plan);
void open_call_keep(struct open_call *call, const struct snapshot *snapshot);
/* It can still be read until the next one is added. */
void open_calls_remove(struct open_calls *calls, struct call_key key, struct open_call *call);

/* Forgets the calls of a process: all, or those that one thread began. */
void open_calls_forget(struct open_calls *calls, uint64_t process, uint32_t tid);
/* A child goes on with the calls of the thread that forked. */
void open_calls_inherit(struct open_calls *calls, uint32_t parent, uint32_t parent_tid,
			uint32_t child);
