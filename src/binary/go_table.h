/* binary/go_table.h: the table of functions that a Go program keeps for its own tracebacks.
 * It outlasts stripping. The forms of Go 1.18 and later are read. */
#pragma once

#include "binary/binary.h"

struct go_table {
	size_t count; /* of functions; 0 if the file has no table that can be read */
	uint64_t text_start;
	struct bytes names, programs, functions;
	uint8_t instruction_unit, flags_offset;
	bool swap;
};

struct go_function {
	uint64_t address, size;
	const char *name;
	bool is_root, switches_stacks, is_assembler;
	uint32_t arguments_size; /* of its part of the caller's frame, results included */
	uint32_t frame_sizes; /* where its program starts, in the table's `programs` */
};

/* Borrows from `bin`. */
struct go_table go_table_of(struct binary *bin);

/* These fail where the table is damaged. */
bool go_function_by_index(const struct go_table *table, size_t index, struct go_function *out);
bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *out);
/* How far the stack pointer at `address` lies below its value at the function's entry. */
bool go_frame_size(const struct go_table *table, const struct go_function *function,
		   uint64_t address, int32_t *out);
