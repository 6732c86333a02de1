/* cmd/session_flags.h: the flags that the commands which watch live events share. */
#pragma once

#include "cmd/command.h"
#include "session/session.h"

/* clang-format off */
#define SESSION_TARGET_FLAGS \
	{ 'a', "all-cpus", NULL, "watch all processes" }, \
	{ 'C', "cpu", "LIST", "watch these CPUs, such as 0,2-3" }, \
	{ 'p', "pid", "PID|NAME,...", "watch these processes" }, \
	{ FLAG_DESCENDANTS, "descendants", NULL, "with -p, also those that they have started already" }, \
	{ 't', "tid", "TID,...", "watch these threads" }

#define SESSION_WAIT_FLAG \
	{ FLAG_WAIT, "wait", NULL, "wait for the process that -p names, and follow it through restarts" }

#define SESSION_EVENT_FLAGS \
	{ 'e', "event", "EVENT,...", "the events; 'sonde list' shows them" }, \
	{ FLAG_FILTER, "filter", "CONDITION", "keep only such hits of the -e before it" }, \
	{ 'G', "cgroup", "NAME,...", "watch only this cgroup, for the events before it" }, \
	{ FLAG_ALL_USER, "all-user", NULL, "watch only user space" }, \
	{ FLAG_ALL_KERNEL, "all-kernel", NULL, "watch only the kernel" }

#define SESSION_SAMPLING_FLAGS \
	{ 'u', "uid", "USER", "watch this user's processes" }, \
	{ 'F', "freq", "HZ|max", "take this many samples a second (default 4000)" }, \
	{ 'c', "count", "N", "take a sample every N events" }, \
	{ 'm', "mmap-pages", "PAGES|SIZE", "the size of each ring buffer" }

#define SESSION_STACK_FLAGS \
	{ 'g', NULL, NULL, "take the true call stack of each sample" }, \
	{ FLAG_CALL_GRAPH, "call-graph", "MODE", "take stacks as perf does: fp, or dwarf[,SIZE]" }, \
	{ FLAG_MAX_STACK, "max-stack", "N", "keep the innermost N frames; alone, implies -g" }
/* clang-format on */

MUST_USE struct error *session_flag(struct session *session, const struct given_flag *given);
/* Gives `err`, which may be NULL, perf's exit status for a session that could not be run. */
MUST_USE struct error *session_failure(struct invocation *call, struct error *err);
