/* The memory of a CPython process. It repeats through all addresses, so any pointer leads on. */
#include "process/python_frames.h"
#include "sections.h"

#define OLDEST_MINOR 11
#define NATIVE_FRAME 4096

struct repeated_memory {
	struct thread_memory memory;
	struct bytes bytes;
};

static struct bytes repeated_at(struct thread_memory *memory, uint64_t address)
{
	struct bytes all = CONTAINER_OF(memory, struct repeated_memory, memory)->bytes;
	size_t offset = address % all.size;
	/* The upper half of the addresses is not mapped. */
	return address >> 63 ? (struct bytes){ 0 }
			     : (struct bytes){ all.at + offset, all.size - offset };
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct binary *bin;
	bin = bin ?: binary_of_sections(NULL, 0);
	const struct python_layout *layout =
		size > 256 ? python_layout_of(OLDEST_MINOR + data[0] % 8) : NULL;
	if (!layout)
		return 0;
	const struct python_file file = { PYTHON_KNOWN, *layout };
	uint64_t thread = data[1];
	struct repeated_memory memory = { { repeated_at }, { data, size } };
	const struct numbers threads = { &thread, 1 };
	if (data[0] & 8)
		memory.memory.python_threads = &threads;
	AUTO(sample_calls) found = { 0 };
	for (uint64_t sp = 0; sp < size; sp += NATIVE_FRAME)
		vec_push(&found.calls, (struct call){ .frame_size = NATIVE_FRAME, .sp = sp });
	struct interpreted_lines *lines = interpreted_lines_new();
	python_frames_find(&(struct loaded_python){ &file, bin }, &memory.memory, lines, &found);
	vec_each (call, &found.interpreted) {
		if (call->host >= found.calls.count ||
		    !interpreted_line_at(lines, call->line, &(struct interpreted_line){ 0 }))
			abort();
	}
	interpreted_lines_free(lines);
	return 0;
}
