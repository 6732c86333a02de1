/* kernel/sampling.h: what the kernel is asked for, given a session's options and its events. */
#pragma once

#include "kernel/live.h"

/* Combines the request's stack with the session's; its mode is then not STACK_DEFAULT. */
void sampling_settle_stack(const struct live_options *options, struct event_request *request);
/* The bytes that each of `cpu_count` rings should have, for requests with settled stacks. */
size_t sampling_ring_size(const struct event_requests *requests, size_t cpu_count);
/* Completes the attributes of requests with settled stacks, for rings of `ring_size` bytes. */
MUST_USE struct error *sampling_configure(const struct live_options *options, size_t ring_size,
					  struct event_requests *requests, struct arena *arena);

/* The event that reports mappings and threads. Its records pass for those of the first request. */
struct event_request sampling_tracker(const struct live_options *options,
				      const struct event_requests *requests);
/* Makes `attr` say that it reports what `tracker` does. */
void sampling_adopt_tracking(const struct perf_event_attr *tracker, struct perf_event_attr *attr);

uint64_t sampling_max_frequency(void);
