#include "cmd/viewing.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/words.h"

#define DEFAULT_TIME_STEP (100 * NS_PER_MS)
#define WIDEST_COLUMN 4096

struct viewing viewing_defaults(const struct invocation *call)
{
	enum inlining inlining = call->as_perf ? INLINE_IN_STACK_COPIES : INLINE_ALWAYS;
	return (struct viewing){
		.profile = { .max_stack = PROFILE_MAX_DEPTH, .inlining = inlining },
		.usual_inlining = inlining,
		.time_step = DEFAULT_TIME_STEP,
		.view.table.graph.threshold = GRAPH_DEFAULT_THRESHOLD,
		.children = true,
	};
}

void viewing_drop(struct viewing *viewing)
{
	arena_drop(&viewing->arena);
	filter_drop(&viewing->window);
	filter_drop(&viewing->threads);
	strings_drop(&viewing->events);
	strings_drop(&viewing->view.ranking.focus.dsos);
	strings_drop(&viewing->view.ranking.focus.symbols);
	numbers_drop(&viewing->view.table.widths);
}

static bool is_named(const struct given_flag *given, const char *name)
{
	return strcmp(given->flag->name, name) == 0;
}

static void take_switch(struct viewing *viewing, const struct given_flag *given)
{
	struct table_style *table = &viewing->view.table;
	const struct {
		const char *on, *off;
		bool *value;
	} switches[] = {
		{ "force", "", &viewing->reader.force },
		{ "force", "", &viewing->machine.force },
		{ "no-demangle", "demangle", &viewing->machine.no_demangle },
		{ "children", "no-children", &viewing->children },
		{ "stdio", "tui", &viewing->as_text },
		{ "quiet", "", &table->quiet },
		{ "show-nr-samples", "", &table->with_samples },
		{ "show-total-period", "", &table->with_period },
	};
	for (size_t i = 0; i < COUNT(switches); i++) {
		if (is_named(given, switches[i].on) || is_named(given, switches[i].off))
			*switches[i].value = is_named(given, switches[i].on);
	}
	if (is_named(given, "no-inline"))
		viewing->profile.inlining = INLINE_NEVER;
	else if (is_named(given, "inline"))
		viewing->profile.inlining = viewing->usual_inlining;
}

static void take_word(struct viewing *viewing, const struct given_flag *given)
{
	const struct {
		const char *name, **value;
	} words[] = {
		{ "input", &viewing->reader.path },
		{ "symfs", &viewing->machine.search.symfs },
		{ "vmlinux", &viewing->machine.search.vmlinux },
		{ "kallsyms", &viewing->machine.search.kallsyms },
		{ "sort", &viewing->sort },
		{ "fields", &viewing->fields },
		{ "time", &viewing->time },
		{ "symbol-filter", &viewing->view.ranking.focus.symbol_part },
	};
	for (size_t i = 0; i < COUNT(words); i++) {
		if (is_named(given, words[i].name))
			*words[i].value = given->value;
	}
}

static struct error *take_widths(struct viewing *viewing, const struct given_flag *given)
{
	AUTO(strings) words = { 0 };
	string_split(&viewing->arena, given->value, ",", &words);
	vec_each (word, &words) {
		uint64_t width;
		TRY(flag_number(&(struct given_flag){ given->id, given->flag, *word }, 0,
				WIDEST_COLUMN, &width));
		vec_push(&viewing->view.table.widths, width);
	}
	return NULL;
}

static struct error *take_table_value(struct viewing *viewing, const struct given_flag *given)
{
	struct table_style *table = &viewing->view.table;
	const char *value = given->value;
	if (is_named(given, "column-widths"))
		return take_widths(viewing, given);
	if (is_named(given, "percent-limit")) {
		if (!string_to_percent(value, &table->percent_limit))
			return error_new(ERR_USAGE, "--percent-limit takes 0 to 100, not '%s'",
					 value);
		table->graph.threshold = table->percent_limit;
	} else if (is_named(given, "percentage")) {
		viewing->view.ranking.relative = strcmp(value, "relative") == 0;
		if (!viewing->view.ranking.relative && strcmp(value, "absolute") != 0)
			return error_new(ERR_USAGE,
					 "--percentage takes absolute or relative, not '%s'",
					 value);
	} else if (is_named(given, "field-separator")) {
		table->separator = value;
		if (!value[0] || strchr(value, '.'))
			return error_new(ERR_USAGE,
					 "a field separator cannot be empty or hold a dot");
	}
	return NULL;
}

struct error *viewing_flag(struct viewing *viewing, const struct given_flag *given)
{
	if (!given->flag->name)
		return NULL;
	if (!given->value) {
		take_switch(viewing, given);
		return NULL;
	}
	struct focus *focus = &viewing->view.ranking.focus;
	take_word(viewing, given);
	if (is_named(given, "comms"))
		return filter_add_comms(&viewing->threads, given->value);
	if (is_named(given, "pid"))
		return filter_add_pids(&viewing->threads, given->value);
	if (is_named(given, "tid"))
		return filter_add_tids(&viewing->threads, given->value);
	if (is_named(given, "cpu"))
		return filter_add_cpus(&viewing->window, given->value);
	if (is_named(given, "dsos"))
		return filter_add_names(&viewing->arena, given->value, &focus->dsos);
	if (is_named(given, "symbols"))
		return filter_add_names(&viewing->arena, given->value, &focus->symbols);
	if (is_named(given, "max-stack")) {
		uint64_t frames;
		TRY(flag_number(given, 0, INT32_MAX, &frames));
		viewing->profile.max_stack = MIN(frames, PROFILE_MAX_DEPTH);
	}
	return take_table_value(viewing, given);
}

bool viewing_uses_terminal(const struct viewing *viewing)
{
	return !viewing->as_text && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

static const char *default_sort(const struct recording *recording)
{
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
static uint32_t constant_columns(const struct viewing *viewing, const struct columns *columns)
{
	const struct focus *focus = &viewing->view.ranking.focus;
	uint32_t constant = (uint32_t)(viewing->threads.comms.count == 1) << COLUMN_COMM |
			    (uint32_t)(focus->dsos.count == 1) << COLUMN_DSO |
			    (uint32_t)(focus->symbols.count == 1) << COLUMN_SYMBOL;
	uint32_t keys = 0;
	vec_each (column, &columns->list)
		keys |= (uint32_t)column_is_key(column) << column->kind;
	return keys & ~constant ? keys & constant : 0;
}

struct error *viewing_choose_columns(struct viewing *viewing, const struct recording *recording,
				     struct columns *out)
{
	struct ranking_options *ranking = &viewing->view.ranking;
	struct table_style *table = &viewing->view.table;
	const char *sort = viewing->sort, *fields = viewing->fields;
	table->only_named = fields && fields[0] != '+';
	if (table->only_named)
		TRY(columns_parse(out, recording, fields));
	if (sort ? sort[0] == '+' : !table->only_named)
		TRY(columns_parse(out, recording, default_sort(recording)));
	if (sort)
		TRY(columns_parse(out, recording, sort + (sort[0] == '+')));
	if (fields && !table->only_named)
		TRY(columns_parse(out, recording, fields + 1));
	columns_configure(out, viewing->time_step, &viewing->profile);
	table->hidden = constant_columns(viewing, out);

	bool browsing = viewing_uses_terminal(viewing);
	ranking->columns = out;
	ranking->children = viewing->children && has_stacks(recording) &&
			    (!table->only_named || columns_have(out, COLUMN_CHILDREN));
	ranking->by_columns =
		table->only_named || (!ranking->children && columns_have(out, COLUMN_SELF));
	ranking->with_visits = table->graph.layout != LAYOUT_NONE;
	ranking->from_callers = table->graph.order == ORDER_DEFAULT
					? ranking->children
					: table->graph.order == ORDER_CALLER;
	viewing->profile.by_address |= browsing || table->graph.key != GRAPH_BY_FUNCTION;
	viewing->profile.by_thread |= browsing;
	if (!ranking->children && !ranking->with_visits && !browsing)
		viewing->profile.max_stack = 0;
	return NULL;
}

void reading_drop(struct reading *reading)
{
	record_counts_drop(&reading->record_counts);
	profile_free(reading->profile);
	machine_free(reading->machine);
	source_free(reading->source);
}

struct error *reading_open(struct viewing *viewing, const char *path, struct reading *out)
{
	struct reader_options options = viewing->reader;
	options.path = path;
	out->path = path ? path : "perf.data";
	TRY(reader_open(&options, &out->source));
	const struct recording *recording = out->source->recording;
	/* Shares of one recording's time are not those of the one read before. */
	viewing->window.times.count = viewing->window.time_shares.count = 0;
	if (viewing->time)
		TRY(filter_add_times(&viewing->window, viewing->time));
	TRY(filter_prepare(&viewing->window, recording));
	TRY(filter_prepare(&viewing->threads, recording));
	out->machine = machine_new(recording, &viewing->machine);
	return NULL;
}

static bool wants_event(const struct viewing *viewing, const struct event *event)
{
	vec_each (pattern, &viewing->events) {
		if (event_matches(event, *pattern))
			return true;
	}
	return !viewing->events.count;
}

bool viewing_add_sample(const struct viewing *viewing, struct profile *profile,
			const struct record *sample)
{
	if (!filter_accepts(&viewing->window, sample, NULL) || !wants_event(viewing, sample->event))
		return false;
	const char *comm = viewing->threads.comms.count
				   ? machine_comm(profile->spots.machine, sample->tid)
				   : NULL;
	if (!filter_accepts(&viewing->threads, sample, comm)) {
		profile_pass_over(profile, sample);
		return false;
	}
	profile_add(profile, sample);
	return true;
}

struct error *reading_next(const struct viewing *viewing, struct reading *reading,
			   const struct record **sample)
{
	struct source *source = reading->source;
	if (!reading->profile) {
		struct profile_options options = viewing->profile;
		options.may_lag = true;
		reading->profile = profile_new(source->recording, reading->machine, &options);
	}
	for (;;) {
		TRY(source->next(source, sample));
		const struct record *record = *sample;
		if (!record) {
			profile_catch_up(reading->profile);
			return NULL;
		}
		if (record->type == RECORD_IDLE)
			continue;
		record_counts_add(&reading->record_counts, record);
		machine_apply(reading->machine, record);
		if (record->type == PERF_RECORD_SAMPLE &&
		    viewing_add_sample(viewing, reading->profile, record))
			return NULL;
	}
}

struct error *reading_finish(const struct viewing *viewing, struct reading *reading)
{
	const struct record *sample;
	do
		TRY(reading_next(viewing, reading, &sample));
	while (sample);
	return NULL;
}

void reading_report_losses(const struct reading *reading)
{
	uint64_t lost = record_counts_lost(&reading->record_counts),
		 cut = reading->profile->cut_stacks;
	uint64_t samples = reading->record_counts.by_type[PERF_RECORD_SAMPLE];
	if (lost)
		log_warning("%s lost %" PRIu64 " samples while recording, and holds %" PRIu64,
			    reading->path, lost, samples);
	if (cut)
		log_warning("%s has %" PRIu64 " of %" PRIu64
			    " stacks cut short, so the shares of outer callers are too low",
			    reading->path, cut, samples);
}

struct error *reading_need_samples(const struct reading *reading)
{
	if (reading->record_counts.by_type[PERF_RECORD_SAMPLE])
		return NULL;
	return error_new(ERR_NOT_FOUND, "The %s data has no samples!", reading->path);
}
