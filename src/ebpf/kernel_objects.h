/* ebpf/kernel_objects.h: the addresses of the kernel's own objects behind sonde's
 * descriptors, which the emitted programs go by. A small BPF program reads them. */
#pragma once

#include "base/vec.h"
#include "ebpf/kernel_types.h"

/* Failure sticks. */
struct kernel_reader {
	struct kernel_types *types;
	int program;
	uint64_t task; /* the thread that opened it */
	bool failed;
};

/* Borrows `types`. */
MUST_USE struct error *kernel_reader_open(struct kernel_types *types, struct kernel_reader *out);
void kernel_reader_drop(struct kernel_reader *reader);
MUST_USE struct error *kernel_reader_check(const struct kernel_reader *reader);

uint64_t kernel_pid_namespace(struct kernel_reader *reader, uint32_t *level);
/* The per-CPU pointer to the first value of a per-CPU array. */
uint64_t kernel_per_cpu_value(struct kernel_reader *reader, int map);

/* These take a perf event on a probe event. */

/* The per-CPU pointer to the list of that probe event's perf events that are counting there now. */
uint64_t kernel_active_events(struct kernel_reader *reader, int event);
/* Appends, in the order in which they were added, the address of each site's trace_uprobe; or
 * for a kernel probe that of the probed instruction. It stops after `most`. */
void kernel_probe_sites(struct kernel_reader *reader, int event, bool in_kernel, size_t most,
			struct numbers *out);

/* Code for other programs. Each leaves its result in R0, and uses the word at FRAME - 8. */

/* The number at R0 + `offset` in the kernel's memory; 0 if it cannot be read. */
void emit_kernel_number(struct code *code, int32_t offset, uint8_t size);
/* The same, for that member of the struct at R0, or an array's first word. `path` is as for
 * kernel_offset. */
void emit_kernel_member(struct code *code, struct kernel_types *types, const char *path);
/* What turns a per-CPU pointer into an address on the current CPU. `map` is a per-CPU array of one
 * word, and `per_cpu_value` what kernel_per_cpu_value gives for it. */
void emit_cpu_offset(struct code *code, unsigned map, uint64_t per_cpu_value,
		     struct label *unknown);
