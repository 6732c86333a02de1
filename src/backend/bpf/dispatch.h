/* backend/bpf/dispatch.h: the part of a program that is the same for all sites. It finds out
 * whether the thread is watched and which breakpoint was hit, calls the functions of that one's
 * actions in turn, and sends their records. */
#pragma once

#include "backend/bpf/emitter.h"
#include "kernel/request.h"

/* The sites of one event are of one kind. */
enum site_class {
	WATCHED_SITES,
	USER_SITES,
	USER_RETURN_SITES,
	KERNEL_SITES,
	KERNEL_RETURN_SITES,
	SITE_CLASSES
};

struct dispatch_options {
	/* The per-CPU list that holds the session's perf event whenever that would count. Heeding
	 * it gives a program all of perf's ways to say whom to watch, and when. */
	uint64_t active_events;
	uint32_t ring_size;
	struct stack_request stack;
	bool has_trampolines; /* on user stacks, which only the kernel's own chain sees through */
};

/* The most that a stack adds to a record. */
uint32_t dispatch_stack_room(const struct dispatch_options *options);
/* Writes the first three of `functions` and those that capture a stack, once all the others have
 * been. */
void emit_dispatch(struct emitter *emitter, const struct dispatch_options *options,
		   enum site_class class, uint32_t workspace_count, struct codes *functions);
/* Appends the keys of MAP_SITES for a site, from what kernel_probe_sites gives. */
void dispatch_site_keys(enum site_class class, uint64_t site, struct numbers *out);
