/* ebpf/loader.h: joins functions into a program, and hands it and its maps to the kernel. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "ebpf/assembler.h"

DEFINE_VEC(codes, struct code)

struct program_parts {
	enum bpf_prog_type type;
	bool is_sleepable;
	/* By number. The first is the program's own; those that it never reaches are left out. */
	const struct code *functions;
	size_t function_count;
	const int *maps; /* descriptors, by number */
	uint32_t workspace_size; /* of what a function's argument points at */
	/* Of BPF_PROG_TYPE_TRACING: where it will be attached. */
	enum bpf_attach_type attach_type;
	uint32_t attach_id;
};

/* What the verifier has against it is only logged, under -v with SONDE_VERIFIER_LOG set. */
MUST_USE struct error *loader_load(const struct program_parts *parts, int *out);

struct map_shape {
	const char *name;
	enum bpf_map_type type;
	uint32_t key_size, value_size, count;
	uint32_t flags; /* BPF_F_* */
};

MUST_USE struct error *loader_make_map(struct map_shape shape, int *out);
/* A map with a value for each thread that a program gives one, for as long as the thread lives. */
MUST_USE struct error *loader_make_task_storage(const char *name, uint32_t value_size, int *out);
MUST_USE struct error *loader_set(int map, uint32_t key, const void *value);
void loader_remove(int map, uint32_t key);

/* How often the kernel did not run it, since other BPF work was under way on the CPU. */
uint64_t loader_misses(int program);

/* Attaches a program that was loaded for a tracepoint, until `*out` is closed. */
MUST_USE struct error *loader_attach(int program, int *out);

/* With both 0, all threads in sonde's pid namespace. Either needs Linux 6.1. */
struct task_choice {
	uint32_t pid, tid;
};

/* Runs a program that was loaded as an iterator of tasks, and appends what it writes. */
MUST_USE struct error *loader_visit_tasks(int program, struct task_choice choice, struct text *out);
/* For such a program: writes `size` bytes from FRAME + `offset`. */
void loader_emit_visit_output(struct code *code, enum bpf_register context, int offset,
			      size_t size);
