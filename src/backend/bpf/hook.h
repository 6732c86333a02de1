/* backend/bpf/hook.h: a tracefs event without arguments, and the programs that run at its sites.
 *
 * The session's own perf events on it put the breakpoints in the processes that are watched, and
 * in no others. The programs hang on further perf events, which are never started. Those are not
 * inherited, since the end of an heir would detach the program. */
#pragma once

#include "backend/bpf/programs.h"
#include "ebpf/kernel_objects.h"
#include "kernel/target.h"

/* Set the first three, and zero the rest. */
struct hook {
	enum site_class class;
	size_t batch;
	struct placed_sites sites;
	struct event_request request;
	struct descriptors events;
	uint64_t active_events; /* as for struct dispatch_options */
};

enum site_class site_class_of(const struct breakpoint *breakpoint);

/* Gives the kernel the event, and sets `request`. Sites that it may refuse and does are dropped. */
MUST_USE struct error *hook_define(struct hook *hook, struct arena *arena, struct tracefs *tracefs,
				   const char *name);
/* Opens its first perf event, on one of those threads or else CPUs. ERR_NOT_FOUND: all have ended.
 */
MUST_USE struct error *hook_open(struct hook *hook, const struct coverage *coverage);
MUST_USE struct error *hook_attach(struct hook *hook, const struct coverage *coverage,
				   struct kernel_reader *reader, const struct program_setup *setup);
/* Takes the kernel some 50 ms. It can be repeated. */
void hook_drop(struct hook *hook);
