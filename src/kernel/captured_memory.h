/* kernel/captured_memory.h: a capture (see ebpf/capture.h), as the memory of a sample's thread. */
#pragma once

#include "perfdata/record.h"
#include "unwind/sampled_state.h"

struct captured_run {
	uint64_t address;
	struct bytes bytes;
};

DEFINE_VEC(captured_runs, struct captured_run)

/* Zeroed at first, and reused for each sample. */
struct captured_memory {
	struct thread_memory memory;
	struct captured_runs stack, objects;
	size_t latest_run; /* of `stack`, where the next read is likely to be */
	struct numbers index; /* open addressing, by address: an object's number, plus one */
	struct numbers python_threads;
};

/* If the sample has a capture and registers, puts that in place of its stack copy. */
void captured_memory_open(struct captured_memory *captured, struct sample *sample);
void captured_memory_drop(struct captured_memory *captured);
