/* session/syscalls.h: asks the kernel for the events that show the chosen system calls. */
#pragma once

#include "session/session.h"
#include "syscall/copier.h"

struct syscall_options {
	bool follows_pointers; /* within the limits that the events have */
	const char *engine; /* as --engine; NULL is "auto" */
	bool kernel_stacks; /* the way out of the kernel is the same for every call */
};

/* Adds the events to `session`, and their roles to `events`. Only returns take stacks.
 * `*copier` may be set, and must outlive the session's events. */
MUST_USE struct error *session_add_syscalls(struct session *session, struct syscall_events *events,
					    struct syscall_options options,
					    struct syscall_copier **copier);
/* At the end, warns of what the kernel dropped without telling. `copier` may be NULL. */
void session_report_syscalls(const struct syscall_copier *copier);
