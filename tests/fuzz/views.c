/* A recording, as `report` and `export` show it. */
#include "export/firefox.h"
#include "export/flame.h"
#include "export/folded.h"
#include "export/pprof.h"
#include "profile/record_counts.h"
#include "recordings.h"
#include "text/record_stats.h"
#include "text/report_text.h"

static struct profile *add_up(struct source *source, struct machine *machine,
			      struct profile_options options, struct timed_samples *samples)
{
	options.max_stack = PROFILE_MAX_DEPTH;
	options.may_lag = true;
	struct profile *profile = profile_new(source->recording, machine, &options);
	AUTO(record_counts) record_counts = { 0 };
	for (const struct record *record;
	     error_tolerate(source->next(source, &record)) && record;) {
		if (record->type == RECORD_IDLE)
			continue;
		record_counts_add(&record_counts, record);
		machine_apply(machine, record);
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		profile_add(profile, record);
		if (samples)
			vec_push(samples, (struct timed_sample){ record->time,
								 record->sample.period, record->tid,
								 profile_latest_tally(profile) });
	}
	profile_catch_up(profile);
	AUTO(text) text = { 0 };
	record_counts_print(&record_counts, source->recording, &text);
	return profile;
}

static void report(struct source *source, struct machine *machine, struct output *output)
{
	AUTO(columns) columns = { 0 };
	struct profile_options options = { .inlining = INLINE_ALWAYS };
	if (!error_tolerate(columns_parse(&columns, source->recording, "pid,dso,symbol,time")))
		abort();
	columns_configure(&columns, 1000000000, &options);
	AUTO(profile) *profile = add_up(source, machine, options, NULL);
	AUTO(arena) arena = { 0 };
	AUTO(event_groups) groups = { 0 };
	event_groups_find(&arena, profile, GROUP_AS_RECORDED, &groups);
	const struct ranking_options ranked = {
		.columns = &columns, .children = true, .with_visits = true, .from_callers = true
	};
	const struct table_style style = { .with_samples = true, .with_cpu_modes = true };
	vec_each (group, &groups) {
		AUTO(ranking) *ranking = ranking_new(profile, *group, &ranked);
		error_free(report_write(ranking, &style, "", output));
	}
}

static void export_trees(struct source *source, struct machine *machine, struct output *output)
{
	AUTO(profile) *profile =
		add_up(source, machine, (struct profile_options){ .leaf_as_stack = true }, NULL);
	if (!profile->tallies.count)
		return;
	AUTO(call_tree) tree = { 0 };
	call_tree_add(&tree, profile, SIDE_NEW, profile_mixes_events(profile));
	error_free(folded_write(&tree, true, output));
	error_free(flame_write(&tree, &(struct flame_style){ "title", .periods = true }, output));
}

static void export_pprof(struct source *source, struct machine *machine, struct output *output)
{
	const struct profile_options options = { .inlining = INLINE_ALWAYS,
						 .leaf_as_stack = true,
						 .by_address = true };
	AUTO(profile) *profile = add_up(source, machine, options, NULL);
	if (profile->tallies.count)
		error_free(pprof_write(profile, output));
}

static void export_firefox(struct source *source, struct machine *machine, struct output *output)
{
	AUTO(columns) columns = { 0 };
	struct profile_options options = { .leaf_as_stack = true, .by_address = true };
	if (!error_tolerate(columns_parse(&columns, source->recording, "pid,trace")))
		return;
	columns_configure(&columns, 0, &options);
	AUTO(timed_samples) samples = { 0 };
	AUTO(profile) *profile = add_up(source, machine, options, &samples);
	if (profile->tallies.count)
		error_free(firefox_write(profile, &samples, output));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static sink *const views[] = { report, export_trees, export_pprof, export_firefox };
	const char *path = input_file(data, size);
	for (size_t i = 0; i < COUNT(views); i++)
		read_with(path, views[i]);
	return 0;
}
