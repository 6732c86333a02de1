#include "process/fan_out.h"

#include "perfdata/format.h"
#include "perfdata/stored_records.h"

#define MAX_BATCH_BYTES ((size_t)512 << 10)
#define LOOK_AHEAD 2 /* records */
#define PREFETCHED_BYTES 1024

struct batched_record {
	struct bytes stored;
	bool is_sample;
	bool is_damaged; /* as the helper that owns the batch has found */
};

DEFINE_VEC(batched_records, struct batched_record)

struct batch {
	struct batched_records records;
	struct arena copies;
	bool has_only_samples, has_damage;
};

/* One helper's way through a batch. */
struct sample_batch {
	const struct recording *recording;
	struct machine *machine;
	struct batched_record *next, *end;
	bool is_own, has_damage;
	struct numbers scratch;
	struct record record;
};

struct fan_out {
	struct source source;
	struct source *file;
	struct machine *machine;
	struct sample_job *job;
	struct crew_job crew_job;
	struct crew *crew;
	bool has_read_all;
	bool samples_are_done; /* among those to give */
	const struct batched_record *next, *end; /* to give */
	struct batch batches[MAX_SLOTS];
	struct sample_batch *walks[MAX_HELPERS];
};

/* Its fields, its chain, and the top of any stack copy. */
static void prefetch_record(struct bytes stored)
{
	for (size_t at = 0; at < MIN(stored.size, PREFETCHED_BYTES); at += CACHE_LINE)
		__builtin_prefetch(stored.at + at);
}

const struct record *sample_batch_next(struct sample_batch *batch)
{
	while (batch->next < batch->end) {
		struct batched_record *batched = batch->next++;
		if (batch->is_own && batch->end - batched > LOOK_AHEAD)
			prefetch_record(batched[LOOK_AHEAD].stored);
		if (batched->is_sample && !batch->is_own)
			continue;
		if (!error_tolerate(record_decode(batch->recording, batched->stored,
						  &batch->scratch, &batch->record))) {
			if (batched->is_sample)
				batch->has_damage = batched->is_damaged = true;
			continue;
		}
		if (batched->is_sample)
			return &batch->record;
		machine_apply(batch->machine, &batch->record);
	}
	return NULL;
}

static void visit(struct crew_job *crew_job, size_t helper, size_t slot, bool is_own)
{
	struct fan_out *stage = CONTAINER_OF(crew_job, struct fan_out, crew_job);
	struct batch *batch = &stage->batches[slot];
	if (!is_own && batch->has_only_samples)
		return;
	if (!stage->walks[helper]) {
		stage->walks[helper] = NEW(struct sample_batch);
		stage->walks[helper]->recording = stage->source.recording;
		stage->walks[helper]->machine = machine_new_beside(stage->machine);
	}
	struct sample_batch *walk = stage->walks[helper];
	walk->next = batch->records.at;
	walk->end = walk->next + batch->records.count;
	walk->is_own = is_own;
	if (!is_own) {
		sample_batch_next(walk);
		return;
	}
	walk->has_damage = false;
	stage->job->work(stage->job, helper, slot, walk->machine, walk);
	batch->has_damage = walk->has_damage;
}

static void fill(struct fan_out *stage, struct batch *batch)
{
	batch->records.count = 0;
	batch->has_only_samples = true;
	arena_clear(&batch->copies);
	for (size_t size = 0;
	     size < MAX_BATCH_BYTES && batch->records.count < stage->job->batch_size;) {
		bool is_lasting;
		struct bytes stored = stored_records_next(stage->file, &is_lasting);
		stage->has_read_all = !stored.size;
		if (stage->has_read_all)
			return;
		if (!is_lasting)
			stored.at = ARENA_COPY(&batch->copies, stored.at, stored.size);
		bool is_sample = stored_header(stored, stage->source.recording->swap).type ==
				 PERF_RECORD_SAMPLE;
		vec_push(&batch->records, (struct batched_record){ stored, is_sample });
		batch->has_only_samples &= is_sample;
		size += stored.size;
	}
}

static struct error *fan_out_next(struct source *source, const struct record **out)
{
	struct fan_out *stage = CONTAINER_OF(source, struct fan_out, source);
	for (size_t slot, helper;;) {
		while (stage->next < stage->end) {
			const struct batched_record *batched = stage->next++;
			if (stage->samples_are_done && batched->is_sample && !batched->is_damaged)
				continue;
			if (stage->end - batched > LOOK_AHEAD)
				prefetch_record(batched[LOOK_AHEAD].stored);
			if ((*out = stored_records_decode(stage->file, batched->stored)))
				return NULL;
		}
		while (!stage->has_read_all && crew_vacancy(stage->crew, &slot)) {
			fill(stage, &stage->batches[slot]);
			crew_post(stage->crew);
		}
		if (!crew_take(stage->crew, &slot, &helper))
			return stage->file->next(stage->file, out);
		const struct batch *batch = &stage->batches[slot];
		stage->samples_are_done = helper != NO_HELPER;
		if (stage->samples_are_done)
			TRY(stage->job->merge(stage->job, helper, slot));
		if (stage->samples_are_done && batch->has_only_samples && !batch->has_damage)
			continue;
		stage->next = batch->records.at;
		stage->end = stage->next + batch->records.count;
	}
}

static void fan_out_release(struct source *source)
{
	struct fan_out *stage = CONTAINER_OF(source, struct fan_out, source);
	crew_free(stage->crew);
	for (size_t i = 0; i < MAX_SLOTS; i++) {
		batched_records_drop(&stage->batches[i].records);
		arena_drop(&stage->batches[i].copies);
	}
	for (size_t i = 0; i < MAX_HELPERS; i++) {
		if (!stage->walks[i])
			continue;
		machine_free(stage->walks[i]->machine);
		numbers_drop(&stage->walks[i]->scratch);
		free(stage->walks[i]);
	}
	free(stage);
}

struct source *fan_out_wrap(struct source *file, struct machine *machine, struct sample_job *job)
{
	if (!crew_size() || !stored_records_stand_alone(file))
		return NULL;
	struct fan_out *stage = NEW(struct fan_out);
	*stage = (struct fan_out){
		{ file->recording, fan_out_next, fan_out_release }, file, machine, job, { visit }
	};
	stage->crew = crew_new(&stage->crew_job);
	return &stage->source;
}
