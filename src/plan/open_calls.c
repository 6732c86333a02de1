#include "plan/open_calls.h"

DEFINE_VEC(open_call_list, struct open_call *)
DEFINE_VEC(call_keys, struct call_key)

static void free_calls(struct open_call *call)
{
	for (struct open_call *below; call; call = below) {
		below = call->below;
		outcomes_drop(&call->values);
		chunks_drop(&call->chunks);
		text_drop(&call->bytes);
		numbers_drop(&call->chain);
		free(call);
	}
}

void open_calls_drop(struct open_calls *calls)
{
	table_each (process, &calls->processes) {
		table_each (frame, &process->value)
			free_calls(frame->value);
		calls_by_frame_drop(&process->value);
	}
	calls_by_process_drop(&calls->processes);
	free_calls(TAKE(calls->spare));
}

struct open_call *open_calls_find(const struct open_calls *calls, struct call_key key,
				  const struct call_plan *plan)
{
	const struct calls_by_frame *frames = calls_by_process_find(&calls->processes, key.process);
	struct open_call **latest = frames ? calls_by_frame_find(frames, key) : NULL,
			 *call = latest ? *latest : NULL;
	while (call && plan && call->plan != plan)
		call = call->below;
	return call;
}

struct open_call *open_calls_add(struct open_calls *calls, struct call_key key,
				 const struct call_plan *plan)
{
	struct calls_by_frame *frames =
		&calls_by_process_insert(&calls->processes, key.process, NULL)->value;
	struct open_call **latest = &calls_by_frame_insert(frames, key, NULL)->value;
	struct open_call *call = calls->spare ?: NEW(struct open_call);
	calls->spare = call->below;
	*call = (struct open_call){ *latest,
				    plan,
				    .values = call->values,
				    .chunks = call->chunks,
				    .bytes = call->bytes,
				    .chain = call->chain };
	call->values.count = call->chunks.count = call->bytes.count = call->chain.count = 0;
	return *latest = call;
}

static const uint8_t *keep_bytes(struct open_call *call, const uint8_t *bytes, size_t size)
{
	text_add_bytes(&call->bytes, bytes, size);
	return (const uint8_t *)call->bytes.at + call->bytes.count - size;
}

void open_call_keep(struct open_call *call, const struct snapshot *snapshot)
{
	size_t size = snapshot->comm.size;
	for (size_t i = 0; i < snapshot->chunk_count; i++)
		size += snapshot->chunks[i].bytes ? snapshot->chunks[i].size : 0;
	vec_reserve(&call->bytes, size); /* so that it does not move */
	for (size_t i = 0; i < snapshot->inputs->count; i++)
		vec_push(&call->values, snapshot->values[i]);
	for (size_t i = 0; i < snapshot->chunk_count; i++) {
		struct chunk chunk = snapshot->chunks[i];
		chunk.bytes = chunk.bytes ? keep_bytes(call, chunk.bytes, chunk.size) : NULL;
		vec_push(&call->chunks, chunk);
	}
	call->snapshot = *snapshot;
	call->snapshot.comm.at = keep_bytes(call, snapshot->comm.at, snapshot->comm.size);
	call->snapshot.values = call->values.at;
	call->snapshot.chunks = call->chunks.at;
}

void open_calls_remove(struct open_calls *calls, struct call_key key, struct open_call *call)
{
	struct calls_by_frame *frames = calls_by_process_find(&calls->processes, key.process);
	struct open_call **latest = calls_by_frame_find(frames, key), **link = latest;
	while (*link != call)
		link = &(*link)->below;
	*link = call->below;
	if (!*latest)
		calls_by_frame_remove(frames, key);
	call->below = calls->spare;
	calls->spare = call;
}

/* The latest of each key comes first. A `tid` of 0 stands for any. */
static void list_calls(const struct open_calls *calls, uint64_t process, uint32_t tid,
		       struct call_keys *keys, struct open_call_list *out)
{
	struct calls_by_frame *frames = calls_by_process_find(&calls->processes, process);
	if (!frames)
		return;
	table_each (frame, frames) {
		for (struct open_call *call = frame->value; call; call = call->below) {
			if (tid && call->tid != tid)
				continue;
			vec_push(keys, frame->key);
			vec_push(out, call);
		}
	}
}

void open_calls_forget(struct open_calls *calls, uint64_t process, uint32_t tid)
{
	AUTO(call_keys) keys = { 0 };
	AUTO(open_call_list) listed = { 0 };
	list_calls(calls, process, tid, &keys, &listed);
	for (size_t i = 0; i < listed.count; i++)
		open_calls_remove(calls, keys.at[i], listed.at[i]);
	struct calls_by_frame *frames = calls_by_process_find(&calls->processes, process);
	if (frames && !frames->count) {
		calls_by_frame_drop(frames);
		calls_by_process_remove(&calls->processes, process);
	}
}

void open_calls_inherit(struct open_calls *calls, uint32_t parent, uint32_t parent_tid,
			uint32_t child)
{
	AUTO(call_keys) keys = { 0 };
	AUTO(open_call_list) listed = { 0 };
	list_calls(calls, parent, parent_tid, &keys, &listed);
	for (size_t i = listed.count; i--;) {
		const struct open_call *original = listed.at[i];
		keys.at[i].process = child;
		struct open_call *copy = open_calls_add(calls, keys.at[i], original->plan),
				 blank = *copy;
		*copy = *original;
		copy->below = blank.below;
		copy->values = blank.values;
		copy->chunks = blank.chunks;
		copy->bytes = blank.bytes;
		copy->chain = blank.chain;
		copy->tid = child;
		copy->is_inherited = true;
		vec_each (address, &original->chain)
			vec_push(&copy->chain, *address);
		if (original->is_wanted)
			open_call_keep(copy, &original->snapshot);
	}
}
