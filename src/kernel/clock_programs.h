/* kernel/clock_programs.h: BPF programs that keep the clocks of some threads in the kernel.
 *
 * They report through ordinary samples of a bpf-output event, each taken in the thread that it is
 * about. Its raw data is a `struct thread_clock`, or a `struct waker_note`.
 * A wait's stack is taken as the thread resumes, and only if a tick fell into it. Before Linux 6.16
 * there is no hook for that, so one is taken each time that a thread leaves its CPU. */
#pragma once

#include "kernel/capturer.h"
#include "kernel/thread_clock.h"

/* The sample's thread has just woken the one with this key. */
struct waker_note {
	uint32_t key;
};

struct clock_programs;

/* Loads and attaches them. They follow no thread yet. With `capturer`, which must be open, their
 * samples have captures. */
MUST_USE struct error *clock_programs_open(uint64_t period, struct capturer *capturer,
					   struct clock_programs **out);
void clock_programs_free(struct clock_programs *programs); /* accepts NULL */
DEFINE_DROP(clock_programs)

/* For a CPU clock on every CPU. It reports the threads that run, and drops the event's samples. */
const int *clock_programs_for_timer(const struct clock_programs *programs);
const int *
clock_programs_output(const struct clock_programs *programs); /* a request's output map */
/* Whether the threads and processes that a followed thread starts are followed too. */
MUST_USE struct error *clock_programs_set_inherit(struct clock_programs *programs, bool inherit);
void clock_programs_set_period(struct clock_programs *programs, uint64_t period);

enum clock_visit { VISIT_READS, VISIT_STARTS, VISIT_STARTS_AT_EXEC };

/* Gives a thread's clock. False if it has none or has ended, and for a thread of the kernel. */
bool clock_programs_visit(struct clock_programs *programs, uint32_t tid, enum clock_visit visit,
			  struct thread_clock *out);
