#include "kernel/captured_memory.h"

#include "ebpf/capture.h"

static struct bytes bytes_from(const struct captured_run *run, uint64_t address)
{
	uint64_t offset = address - run->address;
	return offset < run->bytes.size
		       ? (struct bytes){ run->bytes.at + offset, run->bytes.size - offset }
		       : (struct bytes){ 0 };
}

static struct bytes stack_at(struct captured_memory *captured, uint64_t address)
{
	const struct captured_runs *runs = &captured->stack;
	if (!runs->count)
		return (struct bytes){ 0 };
	struct bytes found = bytes_from(&runs->at[captured->latest_run], address);
	if (found.size)
		return found;
	captured->latest_run =
		PARTITION_POINT(i, runs->count - 1, runs->at[i + 1].address <= address);
	return bytes_from(&runs->at[captured->latest_run], address);
}

/* That of the object, or else a free one. */
static uint64_t *slot_for(const struct captured_memory *captured, uint64_t address)
{
	for (uint64_t hash = hash_number(address);; hash++) {
		uint64_t *slot = &captured->index.at[hash & (captured->index.count - 1)];
		if (!*slot || captured->objects.at[*slot - 1].address == address)
			return slot;
	}
}

/* An object is found only by its start. */
static struct bytes bytes_at(struct thread_memory *memory, uint64_t address)
{
	struct captured_memory *captured = CONTAINER_OF(memory, struct captured_memory, memory);
	uint64_t number = captured->objects.count ? *slot_for(captured, address) : 0;
	return number ? captured->objects.at[number - 1].bytes : stack_at(captured, address);
}

static void index_objects(struct captured_memory *captured)
{
	size_t size = 1;
	while (size < 2 * captured->objects.count)
		size *= 2;
	captured->index.count = 0;
	vec_grow_to(&captured->index, size);
	for (size_t i = 0; i < captured->objects.count; i++)
		*slot_for(captured, captured->objects.at[i].address) = i + 1;
}

static void take_chunks(struct captured_memory *captured, struct bytes capture)
{
	captured->stack.count = captured->objects.count = captured->python_threads.count = 0;
	captured->latest_run = 0;
	uint64_t copy = 0;
	for (struct cursor c = cursor_over(capture, false); c.left;) {
		struct captured_run run = { cursor_u64(&c) };
		uint32_t size = cursor_u32(&c), kind = cursor_u32(&c);
		run.bytes = (struct bytes){ cursor_take(&c, ROUND_UP((uint64_t)size, 8), 1), size };
		if (c.failed)
			break;
		if (kind == CHUNK_PYTHON_THREAD)
			vec_push(&captured->python_threads, run.address);
		struct captured_runs *runs =
			kind == CHUNK_STACK ? &captured->stack : &captured->objects;
		if (kind == CHUNK_STEPPED)
			captured->memory.stepped =
				(struct stepped_instruction){ run.address, copy };
		else if (kind == CHUNK_STEPPED_COPY)
			copy = run.address;
		else if (kind == CHUNK_BREAKPOINT)
			captured->memory.breakpoint = run.address;
		else if (kind == CHUNK_PYTHON_RUNTIME)
			captured->memory.python_runtime = run.address;
		else if (kind != CHUNK_START)
			vec_push(runs, run);
	}
}

void captured_memory_open(struct captured_memory *captured, struct sample *sample)
{
	const struct arch *arch = arch_host();
	uint64_t sp;
	if (!sample->capture.size ||
	    !sample_register(&sample->user_regs, arch->regs[arch->sp].perf_bit, &sp))
		return;
	captured->memory = (struct thread_memory){ .bytes_at = bytes_at,
						   .python_threads = &captured->python_threads };
	take_chunks(captured, sample->capture);
	index_objects(captured);
	sample->user_stack = stack_at(captured, sp);
	sample->memory = &captured->memory;
}

void captured_memory_drop(struct captured_memory *captured)
{
	captured_runs_drop(&captured->stack);
	captured_runs_drop(&captured->objects);
	numbers_drop(&captured->index);
	numbers_drop(&captured->python_threads);
}
