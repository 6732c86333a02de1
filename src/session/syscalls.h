/* session/syscalls.h: asks the kernel for the events that show the chosen system calls. */
#pragma once

#include "session/session.h"
#include "syscall/events.h"

struct syscall_options {
	bool strings; /* read path names and the like, which may take a kprobe */
	bool kernel_stacks; /* the way out of the kernel is the same for every call */
};

/* Adds the events to `session`, and their roles to `events`. Only returns take stacks. */
MUST_USE struct error *session_add_syscalls(struct session *session, struct syscall_events *events,
					    struct syscall_options options);
