/* process/python_file.h: a program or library that holds the CPython interpreter. It is known by
 * the symbols that it exports, so it may be stripped. */
#pragma once

#include "binary/binary.h"
#include "ebpf/python_layout.h"

#define PYTHON_KNOWN_VERSIONS "3.11 to 3.14"

enum python_support { PYTHON_NONE, PYTHON_UNKNOWN, PYTHON_KNOWN };

struct python_file {
	enum python_support support;
	/* The rest is set only for a known one. Addresses are the file's own. */
	struct python_layout layout;
	uint64_t runtime, code_type;
	uint64_t code_address, code_offset; /* of one place in its code */
	uint64_t loop_address, loop_size; /* of the function that runs Python's */
};

struct python_file python_file_examine(struct binary *bin);
/* False unless that mapping of the file is the one with its code. */
bool python_file_bias(const struct python_file *file, uint64_t start, uint64_t size,
		      uint64_t offset, uint64_t *out);

/* python_layouts.c. NULL if sonde does not know Python 3.`minor`. */
const struct python_layout *python_layout_of(unsigned minor);
