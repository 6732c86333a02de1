/* backend/backend.h: a way to carry out a plan in the kernel. Each has a folder here, and a line in
 * backend/backends.c. A session goes through these steps:
 *
 *	backend->prepare(plan, setup, &attachment);	adds event requests
 *	live_open(requests, ...);
 *	attachment->attach(attachment, live);
 *	live_start(live);
 *	attachment->take(attachment, record, &hit);	for each record, in time order
 *	source_free(live);
 *	attachment->release(attachment); */
#pragma once

#include "kernel/live.h"
#include "plan/hits.h"
#include "value/snapshot.h"

struct backend_setup {
	struct arena *arena; /* it outlives the attachment, as does the rest */
	struct live_options *options; /* the target, the stack mode; a back end may pick a clock */
	struct tracefs *tracefs;
	/* The back end appends its own, which no later stage sees. Hits are samples of these
	 * events, with the usual thread, time, CPU and ip, and with the stack of `options` if an
	 * action asks for it. The first must be an event that hits can come as. */
	struct event_requests *requests;
};

struct attachment {
	MUST_USE struct error *(*attach)(struct attachment *attachment, struct source *live);
	/* False unless the record is a hit, which then lasts while the record does. The records
	 * have passed the unwinding stage, whose events have the indexes of the requests. */
	bool (*take)(struct attachment *attachment, const struct record *record,
		     struct raw_hit *out);
	/* Adds a breakpoint while the session runs, for that process at least. Its actions have
	 * no stack, and it may share its address with an earlier one. */
	MUST_USE struct error *(*extend)(struct attachment *attachment,
					 const struct breakpoint *breakpoint, uint32_t pid);
	/* NULL unless some probe `is_counted_in_kernel`. Gives what was counted since the last
	 * call, for the hits that `take` has given since then; the rest comes with a later call. */
	void (*collect)(struct attachment *attachment, struct kernel_counts *out);
	/* After live_remove has closed the session's events for a batch: gives up what else keeps
	 * its breakpoints in place. NULL if nothing does. */
	void (*remove)(struct attachment *attachment, size_t batch);
	void (*release)(struct attachment *attachment);
	/* Kept up by `take`: hits from the time of the latest record until this one may be missing,
	 * so no call that was under way meanwhile can be trusted. It stays 0 for a back end that
	 * never yields the end of a call whose entry it lost. */
	uint64_t gap_end;
};

/* Roughly what a hit costs besides its trap: each action, and each thing that one takes. */
struct hit_work {
	uint32_t action_ns, read_ns, text_ns, stack_ns;
};

struct backend {
	const char *name; /* for --engine */
	struct hit_work work;
	/* What this machine or user lacks for that plan, in a sentence that names the kernel's
	 * feature; NULL if nothing. Without a plan, for probes in user space. */
	const char *(*obstacle)(struct arena *arena, const struct plan *plan);
	/* It sets `is_counted_in_kernel` in the probes whose groups it takes on. `*out` is to be
	 * released even after an error. */
	MUST_USE struct error *(*prepare)(const struct plan *plan,
					  const struct backend_setup *setup,
					  struct attachment **out);
};

/* The one of that name, or under "auto" the first that has no obstacle. `plan` may be NULL.
 * `*why` is the obstacle of one that was passed over; or NULL. */
MUST_USE struct error *backend_choose(struct arena *arena, const char *name,
				      const struct plan *plan, const struct backend **out,
				      const char **why);
