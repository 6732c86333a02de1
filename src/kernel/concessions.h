/* kernel/concessions.h: finds the most that this kernel, CPU and user allow of an event. The kernel
 * does not say which part of an event it refuses, so that is found by trying. */
#pragma once

#include "kernel/request.h"

/* Where the kernel is to open one descriptor. */
struct open_arguments {
	int who; /* a thread, -1, or the descriptor of a cgroup */
	int cpu, leader;
	unsigned flags;
};

/* A descriptor, or -errno. On success the request is changed to what was opened, with a name from
 * `arena`. Nothing is given up that could have been had. */
int open_with_concessions(struct event_request *request, const struct open_arguments *where,
			  struct arena *arena);
