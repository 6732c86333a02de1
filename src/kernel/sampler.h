/* kernel/sampler.h: all that a live session holds in the kernel: its events and their rings.
 * Mappings and threads are reported by an event and rings of their own, so that a flood of
 * samples cannot crowd them out, and so that they are known before sampling starts. */
#pragma once

#include <pthread.h>

#include "kernel/late_cpus.h"
#include "kernel/live.h"
#include "kernel/overlap.h"
#include "kernel/ring.h"

/* A zeroed one is closed. */
struct sampler {
	struct coverage coverage;
	struct rings tracking_rings, sample_rings;
	struct counter tracker, anchor;
	struct perf_event_attr tracker_attr;
	struct numbers tracker_ids;
	struct counters counters; /* one for each request */
	const struct capturer *capturer; /* NULL unless a request is captured */
	struct counter pieces; /* what it sends through */
	size_t first_captured; /* of the requests */
	struct overlap overlap; /* for the thread that reads the records */
	pthread_mutex_t lock; /* of the next three, and of `counters` once the session runs */
	struct counters added;
	bool is_stopped, is_enabled;
	struct late_cpus late_cpus;
	/* Set by sampler_stop, and earlier for what is removed: the records that found no room, of
	 * each counter and of the tracker.
	 */
	struct numbers lost;
	uint64_t lost_tracking;
};

/* Opens the events stopped, or set to start when the command does, and adds them to `recording`.
 * The requests are updated to what was settled on. */
MUST_USE struct error *sampler_open(struct event_requests *requests,
				    const struct live_options *options, int command_pid,
				    struct recording *recording, struct sampler *out);
/* Opens the watchpoint of the request at `index`, in place of any that it had. */
MUST_USE struct error *sampler_open_watchpoint(struct sampler *sampler, size_t index,
					       struct event_request *request,
					       const struct target *target);
/* Opens one more event, started at once, on the threads of a process that may have ended. Another
 * thread may stop and close the sampler meanwhile. */
MUST_USE struct error *sampler_add(struct sampler *sampler, struct event_request *request,
				   uint32_t pid);
/* Closes the events of these tracepoints, unless the sampler has been stopped. */
void sampler_remove(struct sampler *sampler, const struct numbers *tracepoints);
void sampler_enable(struct sampler *sampler, bool enabled);
/* Stops all events for good. What is in the rings can still be read. */
void sampler_stop(struct sampler *sampler);
/* Gives up the events and rings, which takes the kernel some 50 ms for each tracepoint. */
void sampler_close(struct sampler *sampler);
void sampler_drop(struct sampler *sampler);
