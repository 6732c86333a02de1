#include "session/export.h"

#include "base/words.h"
#include "export/firefox.h"
#include "export/folded.h"
#include "export/pprof.h"
#include "export/timeline.h"
#include "profile/change.h"
#include "session/replay.h"

static bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;
	return first && second && !stat(first, &a) && !stat(second, &b) && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static struct error *check_events(const struct view *view, const struct replay *replay)
{
	vec_each (pattern, &view->events) {
		bool found = false;
		vec_each (event, &replay->source->recording->events)
			found |= event_matches(*event, *pattern);
		if (!found)
			return error_hint(error_new(ERR_NOT_FOUND, "%s has no event '%s'",
						    replay->path, *pattern),
					  "'sonde evlist' lists its events");
	}
	return NULL;
}

/* Keeps each sample's time in `samples`, if given. */
static struct error *load(const struct view *view, struct replay *replay,
			  struct timed_samples *samples)
{
	TRY(check_events(view, replay));
	if (!samples)
		TRY(replay_finish(view, replay));
	while (samples) {
		const struct record *sample;
		TRY(replay_next(view, replay, &sample));
		if (!sample)
			break;
		uint32_t tally = profile_latest_tally(replay->profile);
		if (tally == PROFILE_NO_TALLY)
			continue;
		struct wall_sample wall = { .end = sample->time };
		wall_sample_decode(replay->source->recording, sample, &wall);
		vec_push(samples, (struct timed_sample){ wall.end, sample->sample.period,
							 sample->tid, tally });
	}
	replay_report_losses(replay);
	TRY(replay_need_samples(replay));
	if (!replay->profile->tallies.count)
		return error_new(ERR_NOT_FOUND, "no sample in %s passes the filters", replay->path);
	return NULL;
}

static bool has_waits(const struct profile *profile)
{
	vec_each (tally, &profile->tallies) {
		if (event_counts_waiting_time(profile->recording->events.at[tally->key.event]))
			return true;
	}
	return false;
}

static bool has_wall_clock(const struct profile *profile)
{
	vec_each (tally, &profile->tallies) {
		if (tally->key.syscall)
			return true;
	}
	return false;
}

static bool has_only_times(const struct profile *profile)
{
	vec_each (tally, &profile->tallies) {
		if (!event_counts_time(profile->recording->events.at[tally->key.event]))
			return false;
	}
	return true;
}

static struct error *export_tree(struct view *view, const struct export_options *options,
				 struct replay *replay, struct output *output)
{
	AUTO(replay) old = { 0 };
	TRY(load(view, replay, NULL));
	if (options->old) {
		TRY(replay_open(view, options->old, &old));
		TRY(load(view, &old, NULL));
		profiles_match_inlined((struct profile *[]){ old.profile, replay->profile }, 2);
	}
	AUTO(call_tree) tree = { .from_leaves = options->inverted,
				 .by_name_alone =
					 options->format == FORMAT_FOLDED || options->old };
	if (old.profile && options->format == FORMAT_SVG) {
		tree.same_comms[SIDE_NEW] = profile_unmatched_comm(replay->profile, old.profile);
		tree.same_comms[SIDE_OLD] = profile_unmatched_comm(old.profile, replay->profile);
	}
	bool mixed = profile_mixes_events(replay->profile) ||
		     (old.profile && profile_mixes_events(old.profile));
	call_tree_add(&tree, replay->profile, SIDE_NEW, mixed);
	if (old.profile)
		call_tree_add(&tree, old.profile, SIDE_OLD, mixed);

	TRY(output_open(options->output, output));
	if (options->format == FORMAT_FOLDED)
		return folded_write(&tree,
				    options->flame.periods || view->weight ||
					    has_wall_clock(replay->profile),
				    output);
	struct flame_style style = options->flame;
	style.periods |=
		view->weight || has_waits(replay->profile); /* how long matters, not how often */
	const struct profile *profile = replay->profile;
	style.periods_are_time =
		view->weight ? string_equal(view->weight->name, DURATION) : has_only_times(profile);
	style.marks_noise = !view->weight && !has_waits(profile);
	if (!style.title)
		style.title =
			mixed ? "Flame graph"
			      : profile->recording->events.at[profile->tallies.at->key.event]->name;
	return flame_write(&tree, &style, output);
}

static struct error *export_pprof(struct view *view, const struct export_options *options,
				  struct replay *replay, struct output *output)
{
	if (view->profile.inlining != INLINE_NEVER)
		view->profile.inlining = INLINE_ALWAYS;
	view->profile.by_address = true;
	TRY(load(view, replay, NULL));
	TRY(output_open(options->output, output));
	if (output->is_terminal)
		return error_hint(error_new(ERR_USAGE, "pprof is binary, and this is a terminal"),
				  "name a file: -o profile.pb.gz");
	return pprof_write(replay->profile, output);
}

static struct error *export_firefox(struct view *view, const struct export_options *options,
				    struct replay *replay, struct output *output)
{
	AUTO(columns) columns = { 0 };
	TRY(columns_parse(&columns, replay->source->recording, "pid,trace"));
	columns_configure(&columns, 0, &view->profile);
	view->profile.by_address = true;
	AUTO(timed_samples) samples = { 0 };
	TRY(load(view, replay, &samples));
	TRY(output_open(options->output, output));
	return firefox_write(replay->profile, &samples, output);
}

static struct error *export_timeline(const struct view *view, const struct export_options *options,
				     struct replay *replay, struct output *output)
{
	AUTO(timeline) timeline = { 0 };
	const struct record *sample;
	TRY(check_events(view, replay));
	TRY(replay_next(view, replay, &sample));
	TRY(replay_need_samples(replay));
	TRY(output_open(options->output, output));
	while (sample) {
		if (view->profile.narrowing.effects &&
		    profile_latest_tally(replay->profile) == PROFILE_NO_TALLY) {
			TRY(replay_next(view, replay, &sample));
			continue;
		}
		struct trace_item item = replay_item(replay, sample);
		struct wall_sample wall;
		struct hit span;
		if (wall_sample_decode(replay->source->recording, sample, &wall)) {
			span = (struct hit){ .event = run_state_name(wall.state),
					     .is_call = true,
					     .duration_ns = sample->sample.period };
			item.hit = &span;
			item.time = wall.end;
		}
		timeline_add(&timeline, &item, &output->text);
		TRY(output_drain(output));
		TRY(replay_next(view, replay, &sample));
	}
	timeline_finish(&timeline, &output->text);
	replay_report_losses(replay);
	return NULL;
}

struct error *export_run(struct view *view, const struct export_options *options)
{
	view->profile.leaf_as_stack = true;
	view->profile.max_stack = MAX(view->profile.max_stack, 1);

	AUTO(replay) replay = { 0 };
	TRY(replay_open(view, view->reader.path, &replay));
	if (is_same_file(options->output, replay.path) ||
	    is_same_file(options->output, options->old))
		return error_new(ERR_USAGE, "%s is the recording: give -o another name",
				 options->output);
	/* Each format opens it only once all is read, so that a failure spoils no earlier file. */
	AUTO(output) output = { .fd = -1 };
	if (options->format == FORMAT_PPROF)
		TRY(export_pprof(view, options, &replay, &output));
	else if (options->format == FORMAT_TIMELINE)
		TRY(export_timeline(view, options, &replay, &output));
	else if (options->format == FORMAT_FIREFOX)
		TRY(export_firefox(view, options, &replay, &output));
	else
		TRY(export_tree(view, options, &replay, &output));
	narrowing_warn_of_misses(&view->profile.narrowing);
	return output_flush(&output);
}
