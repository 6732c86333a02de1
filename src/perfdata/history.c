#include "perfdata/history.h"

#include "perfdata/format.h"

#define BLOCK_SIZE ((size_t)1 << 20)

/* Bytes that a stretch covers never change. */
struct history_block {
	size_t references;
	uint8_t bytes[BLOCK_SIZE];
};

static void release(struct history_block *block)
{
	if (!--block->references)
		free(block);
}

static void release_all(struct record_runs *stretches)
{
	vec_each (stretch, stretches)
		release(stretch->block);
	record_runs_drop(stretches);
}

static struct bytes bytes_of(const struct record_run *stretch)
{
	return (struct bytes){ stretch->block->bytes + stretch->start,
			       stretch->end - stretch->start };
}

static struct bytes oldest(const struct history *history)
{
	struct bytes all = bytes_of(history->stretches.at);
	return (struct bytes){ all.at, stored_header(all, false).size };
}

static void forget_oldest(struct history *history)
{
	struct bytes bytes = oldest(history);
	struct record record;
	if (stored_header(bytes, false).type != PERF_RECORD_SAMPLE &&
	    error_tolerate(record_decode(history->recording, bytes, &history->scratch, &record)))
		preamble_apply(history->preamble, &record);
	uint64_t time = record_time(history->recording, bytes);
	history->forgotten_time = MAX(history->forgotten_time, time);
	history->size -= bytes.size;
	struct record_run *first = history->stretches.at;
	first->start += bytes.size;
	if (first->start < first->end)
		return;
	release(first->block);
	memmove(first, first + 1, --history->stretches.count * sizeof *first);
}

void history_add(struct history *history, struct bytes record)
{
	struct record_runs *stretches = &history->stretches;
	while (history->size && history->size + record.size > history->most_bytes) {
		forget_oldest(history);
		history->crowded_out_time = history->forgotten_time;
	}
	if (!stretches->count || vec_last(stretches)->end + record.size > BLOCK_SIZE) {
		struct history_block *block = memory_resize(NULL, 1, sizeof *block);
		block->references = 1;
		vec_push(stretches, (struct record_run){ block });
	}
	struct record_run *last = vec_last(stretches);
	memcpy(last->block->bytes + last->end, record.at, record.size);
	last->end += record.size;
	history->size += record.size;
}

void history_forget_before(struct history *history, uint64_t time)
{
	while (history->size && record_time(history->recording, oldest(history)) < time)
		forget_oldest(history);
}

void history_drop(struct history *history)
{
	release_all(&history->stretches);
	numbers_drop(&history->scratch);
}

void history_excerpt(struct history *history, struct excerpt *out)
{
	preamble_encode(history->preamble, history->recording->events.at[0],
			history->forgotten_time, &out->preamble);
	vec_each (stretch, &history->stretches) {
		stretch->block->references++;
		vec_push(&out->stretches, *stretch);
	}
}

struct error *excerpt_write(const struct excerpt *excerpt, struct writer *writer)
{
	TRY(writer_add_encoded(writer, text_bytes(&excerpt->preamble)));
	vec_each (stretch, &excerpt->stretches)
		TRY(writer_add_encoded(writer, bytes_of(stretch)));
	return NULL;
}

void excerpt_drop(struct excerpt *excerpt)
{
	text_drop(&excerpt->preamble);
	release_all(&excerpt->stretches);
}
