/* process/off_cpu.h: where threads wait, and for how long.
 * A thread's stack is sampled as it leaves the CPU. If it blocked, the sample is given when the
 * thread next runs, as perf's `offcpu-time` event, with the wait in nanoseconds as its period.
 * It is the wall clock's ledger, with a tick so short that no wait is passed over. */
#pragma once

#include "kernel/live.h"

/* Appends the event, and sets the options that it needs. Gives its index. */
size_t off_cpu_request(struct event_requests *requests, struct live_options *options);

/* Wraps and owns `inner`, in which event `index` has plain call chains. Shares its recording, and
 * changes that event in it. `live` is a stage within `inner`. */
struct source *off_cpu_wrap(struct source *inner, const struct source *live, size_t index,
			    bool keeps_switch_records);
