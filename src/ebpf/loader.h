/* ebpf/loader.h: joins functions into a program, and hands it and its maps to the kernel. */
#pragma once

#include "base/error.h"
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
};

/* What the verifier has against it is only logged, under -v. */
MUST_USE struct error *loader_load(const struct program_parts *parts, int *out);

struct map_shape {
	const char *name;
	enum bpf_map_type type;
	uint32_t key_size, value_size, count;
};

MUST_USE struct error *loader_make_map(struct map_shape shape, int *out);
