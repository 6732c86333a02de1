#include "session/view.h"

#include <unistd.h>

#include "base/clock.h"

#define DEFAULT_TIME_STEP (100 * NS_PER_MS)

struct view view_defaults(bool as_perf)
{
	enum inlining inlining = as_perf ? INLINE_IN_STACK_COPIES : INLINE_ALWAYS;
	return (struct view){
		.profile = { .max_stack = PROFILE_MAX_DEPTH,
			     .inlining = inlining,
			     .nameless = as_perf ? NAMELESS_BY_ADDRESS : NAMELESS_BY_FUNCTION },
		.usual_inlining = inlining,
		.time_step = DEFAULT_TIME_STEP,
		.display.table.graph.threshold = GRAPH_DEFAULT_THRESHOLD,
		.children = true,
	};
}

void view_drop(struct view *view)
{
	arena_drop(&view->arena);
	narrowing_drop(&view->profile.narrowing);
	filter_drop(&view->window);
	filter_drop(&view->threads);
	strings_drop(&view->events);
	strings_drop(&view->display.ranking.filter.dsos);
	strings_drop(&view->display.ranking.filter.symbols);
	numbers_drop(&view->display.table.widths);
}

bool view_uses_terminal(const struct view *view)
{
	return !view->as_text && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

static const char *default_sort(const struct recording *recording)
{
	if (recording_has_wall_clock(recording))
		return "comm,state,syscall,dso,symbol";
	vec_each (event, &recording->events) {
		if (!(*event)->tracepoint)
			return "comm,dso,symbol";
	}
	return "trace";
}

static bool has_stacks(const struct recording *recording)
{
	vec_each (event, &recording->events) {
		if (event_has_stacks(*event))
			return true;
	}
	return false;
}

/* A column that a filter leaves one value in says nothing, unless no other key is left. */
static uint32_t constant_columns(const struct view *view, const struct columns *columns)
{
	const struct row_filter *filter = &view->display.ranking.filter;
	uint32_t constant = (uint32_t)(view->threads.comms.count == 1) << COLUMN_COMM |
			    (uint32_t)(filter->dsos.count == 1) << COLUMN_DSO |
			    (uint32_t)(filter->symbols.count == 1) << COLUMN_SYMBOL;
	uint32_t keys = 0;
	vec_each (column, &columns->list)
		keys |= (uint32_t)column_is_key(column) << column->kind;
	return keys & ~constant ? keys & constant : 0;
}

struct error *view_choose_columns(struct view *view, const struct recording *recording,
				  struct columns *out)
{
	struct ranking_options *ranking = &view->display.ranking;
	struct table_style *table = &view->display.table;
	const char *sort = view->sort, *fields = view->fields;
	table->only_named = fields && fields[0] != '+';
	if (table->only_named)
		TRY(columns_parse(out, recording, fields));
	if (sort ? sort[0] == '+' : !table->only_named)
		TRY(columns_parse(out, recording, default_sort(recording)));
	if (sort)
		TRY(columns_parse(out, recording, sort + (sort[0] == '+')));
	if (fields && !table->only_named)
		TRY(columns_parse(out, recording, fields + 1));
	columns_configure(out, view->time_step, &view->profile);
	table->hidden = constant_columns(view, out);

	bool browsing = view_uses_terminal(view);
	ranking->columns = out;
	ranking->children = view->children && has_stacks(recording) &&
			    (!table->only_named || columns_have(out, COLUMN_CHILDREN));
	ranking->by_columns =
		table->only_named || (!ranking->children && columns_have(out, COLUMN_SELF));
	ranking->with_visits = table->graph.layout != LAYOUT_NONE;
	ranking->from_callers = table->graph.order == ORDER_DEFAULT
					? ranking->children
					: table->graph.order == ORDER_CALLER;
	view->profile.by_address |= browsing || table->graph.key != GRAPH_BY_FUNCTION;
	view->profile.by_thread |= browsing;
	if (!has_stacks(recording) || (!ranking->children && !ranking->with_visits && !browsing &&
				       !view->profile.narrowing.effects))
		view->profile.max_stack = 0;
	return NULL;
}

void view_prepare_stacks(const struct view *view, struct machine *machine)
{
	if (view->profile.max_stack && filter_is_empty(&view->window) &&
	    filter_is_empty(&view->threads))
		logical_frames_prepare(machine, view->profile.inlining);
}

static bool wants_event(const struct view *view, const struct event *event)
{
	vec_each (pattern, &view->events) {
		if (event_matches(event, *pattern))
			return true;
	}
	return !view->events.count && !event_is_waker(event);
}

bool view_add_sample(const struct view *view, struct profile *profile, const struct record *sample)
{
	if (view->with_wakers && event_is_waker(sample->event)) {
		profile_add(profile, sample);
		return true;
	}
	if (!filter_accepts(&view->window, sample, NULL) || !wants_event(view, sample->event))
		return false;
	const char *comm = view->threads.comms.count
				   ? machine_comm(profile->frames.machine, sample->tid)
				   : NULL;
	struct record clipped;
	if (view->window.times.count && !view->weight) {
		clipped = *sample;
		clipped.sample.period = filter_clip_period(&view->window, sample);
		sample = &clipped;
	}
	if (!filter_accepts(&view->threads, sample, comm)) {
		profile_pass_over(profile, sample);
		return false;
	}
	profile_add(profile, sample);
	return true;
}
