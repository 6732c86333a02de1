/* session/wall_clock.h: --wall: the stage that accounts for all of each thread's time.
 *
 * Each thread has a clock (kernel/thread_clock.h), and a ledger makes samples of its readings
 * (process/wall_ledger.h). BPF programs keep the clocks where the user may load them; else they are
 * kept here, from records of context switches. A thread that sleeps on makes no event, so its stack
 * is read from outside, once for each such wait. */
#pragma once

#include "session/session.h"

/* Adds the events, opens the session, and wraps its source. The time of a wait that goes on is
 * given out about every `interval_ns`. */
MUST_USE struct error *wall_clock_open(struct session *session, uint64_t interval_ns);
