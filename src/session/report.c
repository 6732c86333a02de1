#include "session/report.h"

#include <inttypes.h>

#include "base/log.h"
#include "session/replay.h"
#include "text/header.h"
#include "text/record_stats.h"
#include "text/report_hierarchy.h"
#include "text/report_json.h"
#include "text/wakings_text.h"

static struct error *write_stats(struct source *source, struct output *output)
{
	AUTO(record_counts) record_counts = { 0 };
	for (;;) {
		const struct record *record;
		TRY(source->next(source, &record));
		if (!record)
			break;
		if (record->type != RECORD_IDLE)
			record_counts_add(&record_counts, record);
	}
	record_counts_print(&record_counts, source->recording, &output->text);
	return NULL;
}

static void add_hidden_column(const struct view *view, enum column_kind kind, const char *title,
			      const struct strings *values, struct text *out)
{
	if (!(view->display.table.hidden >> kind & 1))
		return;
	text_printf(out, "# %s: ", title);
	text_add_name(out, values->at[0]);
	text_add_char(out, '\n');
}

static struct error *write_tables(const struct view *view, const struct replay *replay,
				  bool as_hierarchy, struct output *output)
{
	const struct browser_options *display = &view->display;
	struct text *out = &output->text;
	if (!display->table.quiet) {
		add_hidden_column(view, COLUMN_DSO, "dso", &display->ranking.filter.dsos, out);
		add_hidden_column(view, COLUMN_COMM, "comm", &view->threads.comms, out);
		add_hidden_column(view, COLUMN_SYMBOL, "symbol", &display->ranking.filter.symbols,
				  out);
		text_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
			    record_counts_lost(&replay->record_counts));
	}
	AUTO(arena) scratch = { 0 };
	const char *note =
		view->time ? arena_printf(&scratch, " (time slices: %s)", view->time) : "";
	AUTO(event_groups) groups = { 0 };
	event_groups_find(&scratch, replay->profile, display->grouping, &groups);
	vec_each (group, &groups) {
		AUTO(ranking) *ranking = ranking_new(replay->profile, *group, &display->ranking);
		TRY((as_hierarchy ? report_write_hierarchy : report_write)(ranking, &display->table,
									   note, output));
	}
	return NULL;
}

static struct error *write_json(const struct view *view, const struct replay *replay,
				struct output *output)
{
	text_printf(&output->text,
		    "{\"lost_samples\":%" PRIu64 ",\"cut_stacks\":%" PRIu64 ",\"events\":[",
		    record_counts_lost(&replay->record_counts), replay->profile->cut_stacks);
	AUTO(arena) scratch = { 0 };
	AUTO(event_groups) groups = { 0 };
	event_groups_find(&scratch, replay->profile, GROUP_NONE, &groups);
	vec_each (group, &groups) {
		AUTO(ranking) *ranking =
			ranking_new(replay->profile, *group, &view->display.ranking);
		text_add(&output->text, group == groups.at ? "\n" : ",\n");
		TRY(report_write_json(ranking, &view->display.table, output));
	}
	text_add(&output->text, "]}\n");
	return NULL;
}

/* False if the terminal cannot show it. */
static bool browse(const struct view *view, const struct replay *replay)
{
	AUTO(browser) *browser = NULL;
	if (!error_warn(browser_open(replay->profile, &view->display, &browser)))
		return false;
	uint64_t lost = record_counts_lost(&replay->record_counts);
	AUTO_FREE char *note = memory_printf(", lost: %" PRIu64, lost);
	browser_update(browser, lost ? note : "");
	browser_interact(browser);
	return true;
}

static struct error *write_wakers(struct view *view, struct replay *replay, struct output *output)
{
	if (view->sort || view->fields || view->weight)
		return error_new(ERR_USAGE,
				 "--wakers cannot be used with --sort, --fields or --weight");
	if (!recording_has_wall_clock(replay->source->recording))
		return error_new(ERR_USAGE, "--wakers needs a recording that was made with --wall");
	view->profile.by_thread = true;
	AUTO(wakings) wakings = { 0 };
	for (;;) {
		const struct record *sample;
		TRY(replay_next(view, replay, &sample));
		wakings.profile = replay->profile;
		if (!sample)
			break;
		wakings_add(&wakings, sample, filter_clip_period(&view->window, sample));
	}
	wakings_finish(&wakings);
	replay_report_losses(replay);
	narrowing_warn_of_misses(&view->profile.narrowing);
	return wakings_write(&wakings, &view->display.ranking.filter, &view->display.table, output);
}

static struct error *report(struct view *view, const struct report_options *options,
			    struct output *output)
{
	AUTO(columns) columns = { 0 };
	AUTO(replay) replay = { 0 };
	TRY(replay_open(view, view->reader.path, &replay));
	if (options->header || options->header_only)
		header_print(replay.source->recording, &output->text);
	if (options->header_only)
		return NULL;
	if (options->stats)
		return write_stats(replay.source, output);
	if (view->with_wakers)
		return write_wakers(view, &replay, output);

	TRY(view_choose_columns(view, replay.source->recording, &columns));
	TRY(replay_finish(view, &replay));
	replay_report_losses(&replay);
	narrowing_warn_of_misses(&view->profile.narrowing);
	if (options->json)
		return write_json(view, &replay, output);
	AUTO(error) *empty = replay_need_samples(&replay);
	if (!empty && view_uses_terminal(view) && browse(view, &replay))
		return NULL;
	if (!options->header && !view->display.table.quiet)
		text_add(
			&output->text,
			"# To display the perf.data header info, please use --header/--header-only options.\n#\n");
	if (!empty)
		return write_tables(view, &replay, options->hierarchy, output);
	log_error("%s", empty->text); /* perf still succeeds */
	return NULL;
}

struct error *report_run(struct view *view, const struct report_options *options)
{
	view->as_text |= options->header || options->hierarchy || options->json;
	view->children &= !options->hierarchy; /* those shares do not add up */
	if (options->json)
		view->display.table.graph.layout = LAYOUT_NONE;
	AUTO(output) output = { .fd = -1 };
	TRY(output_open(NULL, &output));
	TRY(report(view, options, &output));
	return output_flush(&output);
}
