#include "session/replay.h"

#include <inttypes.h>

#include "base/log.h"
#include "process/fan_out.h"
#include "profile/item_values.h"
#include "profile/profile_parts.h"

#define BATCH_SIZE 1024

void replay_drop(struct replay *replay)
{
	record_counts_drop(&replay->record_counts);
	profile_free(replay->profile);
	machine_free(replay->machine);
	error_free(replay->misfit);
	event_fields_drop(&replay->fields);
	source_free(replay->source);
}

struct error *replay_open(struct view *view, const char *path, struct replay *out)
{
	struct reader_options options = view->reader;
	options.path = path;
	out->path = path ? path : "perf.data";
	TRY(reader_open(&options, &out->source));
	const struct recording *recording = out->source->recording;
	/* Shares of one recording's time are not those of the one read before. */
	view->window.times.count = view->window.time_shares.count = 0;
	if (view->time)
		TRY(filter_add_times(&view->window, view->time));
	TRY(filter_prepare(&view->window, recording));
	out->machine = machine_new(recording, &view->machine);
	return NULL;
}

struct trace_item replay_item(struct replay *replay, const struct record *sample)
{
	return trace_item_of(ITEM_EVENT, event_fields_hit(&replay->fields, sample), sample,
			     replay->machine);
}

/* `*sample` becomes NULL if it has no such number, or a negative one. */
static void weigh(const struct expr *weight, struct replay *replay, const struct record **sample)
{
	struct trace_item item = replay_item(replay, *sample);
	struct value value = { 0 };
	AUTO(error) *err =
		item_try_evaluate(&item, replay->machine, weight, &replay->fields.scratch, &value);
	bool has_weight = !err && value_is_integer(&value) && value_integer(&value) >= 0;
	if (err && !replay->misfit)
		replay->misfit = error_wrap(TAKE(err), "--weight at %s", (*sample)->event->name);
	replay->unweighed += !has_weight;
	replay->weighed = **sample;
	replay->weighed.sample.period = value.number;
	*sample = has_weight ? &replay->weighed : NULL;
}

static struct error *check_weights(struct replay *replay)
{
	if (!replay->unweighed ||
	    replay->unweighed < replay->record_counts.by_type[PERF_RECORD_SAMPLE])
		return NULL;
	return TAKE(replay->misfit)
		       ?: error_new(ERR_INVALID,
				    "--weight is not a number from 0 up in any sample of %s",
				    replay->path);
}

static void start_profile(const struct view *view, struct replay *replay)
{
	if (replay->profile)
		return;
	struct profile_options options = view->profile;
	options.may_lag = true;
	replay->profile = profile_new(replay->source->recording, replay->machine, &options);
	view_prepare_stacks(view, replay->machine);
}

static struct error *next_sample(const struct view *view, struct replay *replay,
				 struct source *source, const struct record **sample)
{
	for (;;) {
		TRY(source->next(source, sample));
		const struct record *record = *sample;
		if (!record) {
			profile_catch_up(replay->profile);
			return check_weights(replay);
		}
		if (record->type == RECORD_IDLE)
			continue;
		record_counts_add(&replay->record_counts, record);
		machine_apply(replay->machine, record);
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		if (view->weight)
			weigh(view->weight, replay, sample);
		if (*sample && view_add_sample(view, replay->profile, *sample))
			return NULL;
	}
}

struct error *replay_next(const struct view *view, struct replay *replay,
			  const struct record **sample)
{
	start_profile(view, replay);
	return next_sample(view, replay, replay->source, sample);
}

struct profile_share {
	struct profile *part;
	struct record_counts record_counts;
};

/* The profiling that helper threads do. */
struct profiling {
	struct sample_job job;
	const struct view *view;
	struct profile *whole;
	struct profile_share shares[MAX_HELPERS];
	struct profile_news *news[MAX_SLOTS];
};

static void profiling_drop(struct profiling *profiling)
{
	for (size_t i = 0; i < MAX_HELPERS; i++) {
		profile_free(profiling->shares[i].part);
		record_counts_drop(&profiling->shares[i].record_counts);
	}
	for (size_t i = 0; i < MAX_SLOTS; i++)
		profile_news_free(profiling->news[i]);
}

static void profile_batch(struct sample_job *job, size_t helper, size_t slot,
			  struct machine *machine, struct sample_batch *batch)
{
	struct profiling *profiling = CONTAINER_OF(job, struct profiling, job);
	struct profile_share *share = &profiling->shares[helper];
	if (!share->part)
		share->part = profile_new_part(profiling->whole, machine);
	for (const struct record *sample; (sample = sample_batch_next(batch));) {
		record_counts_add(&share->record_counts, sample);
		view_add_sample(profiling->view, share->part, sample);
	}
	profile_give_news(share->part, &profiling->news[slot]);
}

static struct error *merge_batch(struct sample_job *job, size_t helper, size_t slot)
{
	struct profiling *profiling = CONTAINER_OF(job, struct profiling, job);
	profile_take_news(profiling->whole, profiling->shares[helper].part, profiling->news[slot]);
	return NULL;
}

struct error *replay_finish(const struct view *view, struct replay *replay)
{
	start_profile(view, replay);
	AUTO(profiling) profiling = { { BATCH_SIZE, profile_batch, merge_batch },
				      view,
				      replay->profile };
	AUTO(source) *spread =
		view->weight || view->profile.fields.count
			? NULL
			: fan_out_wrap(replay->source, replay->machine, &profiling.job);
	const struct record *sample;
	do
		TRY(next_sample(view, replay, spread ?: replay->source, &sample));
	while (sample);
	for (size_t i = 0; i < MAX_HELPERS; i++) {
		if (profiling.shares[i].part)
			profile_absorb(replay->profile, profiling.shares[i].part);
		record_counts_add_samples(&replay->record_counts,
					  &profiling.shares[i].record_counts);
	}
	return NULL;
}

void replay_report_losses(const struct replay *replay)
{
	uint64_t lost = record_counts_lost(&replay->record_counts),
		 cut = replay->profile->cut_stacks;
	uint64_t samples = replay->record_counts.by_type[PERF_RECORD_SAMPLE];
	if (lost)
		log_warning("%s lost %" PRIu64 " samples while recording, and holds %" PRIu64,
			    replay->path, lost, samples);
	if (replay->unweighed)
		log_warning(
			"%" PRIu64 " of %" PRIu64
			" samples were left out, since their --weight was negative or not known",
			replay->unweighed, samples);
	if (cut)
		log_warning("%s has %" PRIu64 " of %" PRIu64
			    " stacks cut short, so the shares of outer callers are too low",
			    replay->path, cut, samples);
}

struct error *replay_need_samples(const struct replay *replay)
{
	if (replay->record_counts.by_type[PERF_RECORD_SAMPLE])
		return NULL;
	return error_new(ERR_NOT_FOUND, "The %s data has no samples!", replay->path);
}
