#include "session/replay.h"

#include <inttypes.h>

#include "base/log.h"
#include "profile/item_values.h"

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

struct error *replay_next(const struct view *view, struct replay *replay,
			  const struct record **sample)
{
	struct source *source = replay->source;
	if (!replay->profile) {
		struct profile_options options = view->profile;
		options.may_lag = true;
		replay->profile = profile_new(source->recording, replay->machine, &options);
	}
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

struct error *replay_finish(const struct view *view, struct replay *replay)
{
	const struct record *sample;
	do
		TRY(replay_next(view, replay, &sample));
	while (sample);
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
