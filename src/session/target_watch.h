/* session/target_watch.h: the stage that warns when something in the target defeats the events,
 * where there would otherwise just be no samples, or a program that died:
 *  - it runs a program that gains privileges, and so the kernel takes its events away;
 *  - it does not run the file that is probed, or not the same copy of it;
 *  - it moves probed code to anonymous memory. A probe there is never hit, and a breakpoint that
 *    was copied along with the code kills the process. */
#pragma once

#include "base/table.h"
#include "kernel/live.h"

struct probed_file {
	const char *path; /* as the probes have it */
	const char *name; /* as a process's mappings have it, without "(deleted)" */
	uint64_t inode;
	bool is_elsewhere; /* `path` is a link in /proc, and `name` may lead to another file */
	struct numbers offsets;
	bool was_warned_of;
};

struct attached_process {
	uint64_t pid;
	int pidfd;
};

DEFINE_VEC(probed_files, struct probed_file)
DEFINE_VEC(attached_processes, struct attached_process)
DEFINE_NUMBER_TABLE(programs_by_thread, char *)

/* A zeroed one knows of no probe. */
struct target_watch {
	struct source source;
	struct source *live;
	const struct target *target;
	struct arena arena;
	struct probed_files files;
	struct attached_processes attached;
	struct programs_by_thread starting; /* from an exec until its first mapping */
	struct strings privileged; /* the programs that were warned of */
	uint64_t next_look_ns;
	bool is_outdated; /* a target that waits has loaded a new build of a probed file */
};

/* Tells it of a user probe. Call it before target_watch_wrap. */
void target_watch_add_probe(struct target_watch *watch, const char *path, uint64_t file_offset);
/* Looks at the processes that already run, then wraps and owns `live`, a result of live_open.
 * `watch` and `target` must outlive the result. */
struct source *target_watch_wrap(struct target_watch *watch, struct source *live,
				 const struct target *target);
void target_watch_drop(struct target_watch *watch);
