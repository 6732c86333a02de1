/* syscall/table.h: the system calls of this machine, and which of them are to be traced.
 * Their numbers come from the headers that sonde was built with, their arguments from tracefs. */
#pragma once

#include "base/table.h"
#include "base/words.h"
#include "kernel/tracefs.h"
#include "perfdata/tracepoint.h"
#include "process/thread_states.h"

struct syscall {
	size_t index; /* dense, from 0 */
	const char *name;
	int64_t number;
	bool is_32_bit; /* as a 32-bit program makes it on a 64-bit kernel */
	bool is_chosen;

	/* Set by syscall_describe. Without `entry`, there are six nameless arguments. */
	const struct tracepoint *entry;
	const struct tracepoint_field *arguments;
	size_t argument_count;
};

static inline bool syscall_is_exec(const struct syscall *call)
{
	return starts_with(call->name, "execve");
}

DEFINE_VEC(syscalls, struct syscall *)
DEFINE_NUMBER_TABLE(syscalls_by_number, struct syscall *)

struct syscall_table {
	struct recording *store; /* its arena holds the calls and their formats */
	struct tracefs *tracefs; /* borrowed; must be set before a call is described */
	struct syscalls all;
	struct syscalls_by_number by_number;
	bool has_choice, unknown_are_chosen;
};

/* At first, all are chosen. */
void syscall_table_init(struct syscall_table *table);
void syscall_table_drop(struct syscall_table *table);

#define SYSCALL_GROUPS "%file, %net and %process"

/* Chooses the calls of a glob or a group, or with `leave_out` all but those. Later choices refine
 * earlier ones. False, and no change, if none matches. */
bool syscall_table_choose(struct syscall_table *table, const char *pattern, bool leave_out);
/* For raw_syscalls: passes at least the chosen calls. NULL if it would pass all. */
const char *syscall_table_filter(const struct syscall_table *table, struct arena *arena);

/* A number that the headers did not have gives a call named syscall_NUMBER. */
struct syscall *syscall_by_number(struct syscall_table *table, int64_t number, bool is_32_bit);
/* The same call's name, without a table; NULL if the headers did not have it. */
const char *syscall_name(int64_t number, bool is_32_bit);
/* Reads its arguments' names and types, once. */
void syscall_describe(struct syscall_table *table, struct syscall *call);
/* The field of `call->entry` in which newer kernels put the start of a string argument; or NULL. */
const struct tracepoint_field *syscall_string_field(const struct syscall *call, size_t argument);
