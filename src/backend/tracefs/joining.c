#include "backend/tracefs/joining.h"

#define MAX_RECORD_SIZE 2048

struct run {
	uint64_t start_time;
	size_t count;
	bool is_reversed;
	struct part_data parts[MAX_PARTS];
	uint8_t bytes[MAX_PARTS][MAX_RECORD_SIZE];
};

/* A kernel probe stays on its CPU, and the idle threads of all CPUs have one id. */
static struct run_key key_of(const struct fetches *fetches, const struct record *sample)
{
	bool is_user = fetches->breakpoint->probed->kind == PROBED_USER;
	return (struct run_key){ fetches, is_user ? sample->tid : sample->cpu };
}

const struct part_data *joining_add(struct joining *joining, const struct tracefs_event *event,
				    const struct part *part, const struct record *sample,
				    uint64_t gap_end)
{
	struct run_key key = key_of(part->fetches, sample);
	struct run **known = &runs_insert(&joining->runs, key, NULL)->value;
	if (!*known)
		*known = TAKE(joining->finished) ?: NEW(struct run);
	struct run *run = *known;
	size_t last = part->fetches->parts.count - 1;
	if (!run->count || part->index != (run->is_reversed ? last - run->count : run->count)) {
		run->count = 0;
		if (part->index && part->index != last)
			return NULL;
		run->is_reversed = part->index == last;
		run->start_time = sample->time;
	}
	size_t size = MIN(sample->sample.raw.size, MAX_RECORD_SIZE);
	memcpy(run->bytes[part->index], sample->sample.raw.at, size);
	run->parts[part->index] = (struct part_data){ event, { run->bytes[part->index], size } };
	if (run->count++ < last)
		return NULL;
	for (size_t i = 1; i <= last && run->start_time <= gap_end; i++)
		run->parts[i].raw = (struct bytes){ 0 };
	run->count = 0;
	runs_remove(&joining->runs, key);
	free(joining->finished);
	joining->finished = run;
	return run->parts;
}

void joining_drop(struct joining *joining)
{
	table_each (entry, &joining->runs)
		free(entry->value);
	runs_drop(&joining->runs);
	free(TAKE(joining->finished));
}
