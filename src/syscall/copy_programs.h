/* syscall/copy_programs.h: the BPF programs that copy what the arguments of the chosen system calls
 * point at, by the rules of syscall/pointers.h, and send it as syscall/copies.h says. */
#pragma once

#include "ebpf/kernel_types.h"
#include "ebpf/loader.h"
#include "syscall/pointers.h"
#include "syscall/table.h"

enum copy_site {
	COPY_AT_ENTRY,
	COPY_AT_RETURN,
	COPY_AT_EXEC, /* the last chance to read the old program's memory */
	COPY_SITES,
};

enum copy_map {
	COPY_MAP_OUTPUT, /* a perf event for each CPU */
	COPY_MAP_WORKSPACES, /* an array with a value for each CPU */
	COPY_MAP_CALLS, /* a struct call_under_way for each thread */
	COPY_MAP_PER_CPU, /* see emit_cpu_offset */
	COPY_MAPS,
};

struct call_under_way {
	uint64_t key; /* from its number and word size; 0 if there is none */
	uint64_t registers[SYSCALL_MAX_ARGUMENTS];
	uint64_t missed_in; /* the mm_struct in which something could not be read; or 0 */
};

struct copy_setup {
	const struct syscall_table *table;
	struct copy_limits limits;
	struct kernel_types *types;
	int maps[COPY_MAPS];
	uint64_t per_cpu_value;
	/* A thread is watched while this per-CPU list has a perf event with `mark` as its config2.
	 */
	uint64_t active_events, mark;
	/* Offsets in the records of raw_syscalls. */
	int number_offset, registers_offset, result_offset;
};

uint32_t copy_workspace_size(struct copy_limits limits);
MUST_USE struct error *copy_program_load(const struct copy_setup *setup, enum copy_site site,
					 int *out);
