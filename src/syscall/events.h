/* syscall/events.h: the events that show system calls, and what their samples hold.
 *
 * Entries and returns come from raw_syscalls, and what their arguments point at from BPF programs.
 * Without those, path names come from a kprobe on the function that copies them in, and newer
 * kernels also put the start of each string in the call's own tracepoint.
 * (An event probe could read them too, but perf_event_open gets none of its hits.) */
#pragma once

#include "perfdata/record.h"
#include "syscall/layouts.h"
#include "syscall/table.h"

enum syscall_role {
	SYSCALL_NONE,
	SYSCALL_ENTRY,
	SYSCALL_EXIT,
	SYSCALL_PATH_PROBE,
	SYSCALL_OWN_ENTRY,
	SYSCALL_COPIES
};

/* The fields of SYSCALL_ENTRY and SYSCALL_EXIT. */
enum { FIELD_NUMBER, FIELD_REGISTERS, FIELD_RETURNED = FIELD_REGISTERS };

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
	struct syscall_event_list by_index; /* of the recording's events */
	bool has_copies; /* of memory, within these limits */
	struct copy_limits limits;
};

void syscall_events_drop(struct syscall_events *events);

/* Says what the event with that index is for: an entry, an exit or the kprobe. */
MUST_USE struct error *syscall_events_add(struct syscall_events *events, size_t index,
					  enum syscall_role role,
					  const struct tracepoint *tracepoint);
/* The same for a described call's own tracepoint. False, and no change, if it has no strings. */
bool syscall_events_add_own_entry(struct syscall_events *events, size_t index,
				  const struct syscall *call);
/* The same for the event whose samples are those of syscall/copies.h. */
void syscall_events_add_copies(struct syscall_events *events, size_t index);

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
bool syscall_events_read_path(const struct syscall_events *events, const struct record *sample,
			      struct syscall_string *out);
bool syscall_events_read_string(const struct syscall_events *events, const struct record *sample,
				size_t argument, struct syscall_string *out);
