/* syscall/events.h: the events that show system calls, and what their samples hold.
 *
 * Entries and returns come from raw_syscalls. Path names come from a kprobe on the function that
 * copies them in. Newer kernels also put the start of each string in the call's own tracepoint.
 * (An event probe could read them too, but perf_event_open gets none of its hits.) */
#pragma once

#include "kernel/request.h"
#include "perfdata/record.h"
#include "syscall/table.h"

enum syscall_role { SYSCALL_NONE, SYSCALL_ENTRY, SYSCALL_EXIT, SYSCALL_COPY, SYSCALL_OWN_ENTRY };

struct syscall_event {
	enum syscall_role role;
	/* Their meaning depends on the role. They are from a copy of the event's format. */
	const struct tracepoint *tracepoint;
	const struct tracepoint_field *fields[SYSCALL_MAX_ARGUMENTS];
};

DEFINE_VEC(syscall_event_list, struct syscall_event)

/* Initialise `table`, and zero the rest. */
struct syscall_events {
	struct syscall_table table;
	struct syscall_event_list by_index; /* of the requests */
	bool has_probe;
};

/* Removes its probe, so its events must be closed first, and `table.tracefs` still open. */
void syscall_events_drop(struct syscall_events *events);

struct syscall_options {
	bool strings;
	bool kernel_stacks; /* the way out of the kernel is the same for every call */
};

/* Appends the requests for the chosen calls. Only returns take the session's stacks. */
MUST_USE struct error *syscall_events_request(struct syscall_events *events,
					      struct syscall_options options, struct arena *arena,
					      struct event_requests *requests);

enum syscall_role syscall_events_role(const struct syscall_events *events,
				      const struct event *event);

/* These give the call's number, or -1 if the thread is in none. */
int64_t syscall_events_read_entry(const struct syscall_events *events, const struct record *sample,
				  uint64_t registers[SYSCALL_MAX_ARGUMENTS]);
int64_t syscall_events_read_exit(const struct syscall_events *events, const struct record *sample,
				 uint64_t *returned);

struct syscall_string {
	uint64_t address; /* of a copy */
	struct bytes text;
	bool is_cut;
};

/* These are false if the sample has none, or the kernel could not read it. */
bool syscall_events_read_copy(const struct syscall_events *events, const struct record *sample,
			      struct syscall_string *out);
bool syscall_events_read_string(const struct syscall_events *events, const struct record *sample,
				size_t argument, struct syscall_string *out);
