#include "cmd/view_flags.h"

#include "base/words.h"

#define WIDEST_COLUMN 4096

static bool is_named(const struct given_flag *given, const char *name)
{
	return strcmp(given->flag->name, name) == 0;
}

static void take_switch(struct view *view, const struct given_flag *given)
{
	struct table_style *table = &view->display.table;
	const struct {
		const char *on, *off;
		bool *value;
	} switches[] = {
		{ "force", "", &view->reader.force },
		{ "force", "", &view->machine.force },
		{ "no-demangle", "demangle", &view->machine.no_demangle },
		{ "children", "no-children", &view->children },
		{ "stdio", "tui", &view->as_text },
		{ "quiet", "", &table->quiet },
		{ "show-nr-samples", "", &table->with_samples },
		{ "show-total-period", "", &table->with_period },
	};
	for (size_t i = 0; i < COUNT(switches); i++) {
		if (is_named(given, switches[i].on) || is_named(given, switches[i].off))
			*switches[i].value = is_named(given, switches[i].on);
	}
	if (is_named(given, "no-inline"))
		view->profile.inlining = INLINE_NEVER;
	else if (is_named(given, "inline"))
		view->profile.inlining = view->usual_inlining;
}

static void take_word(struct view *view, const struct given_flag *given)
{
	const struct {
		const char *name, **value;
	} words[] = {
		{ "input", &view->reader.path },
		{ "symfs", &view->machine.search.symfs },
		{ "vmlinux", &view->machine.search.vmlinux },
		{ "kallsyms", &view->machine.search.kallsyms },
		{ "sort", &view->sort },
		{ "fields", &view->fields },
		{ "time", &view->time },
		{ "symbol-filter", &view->display.ranking.focus.symbol_part },
	};
	for (size_t i = 0; i < COUNT(words); i++) {
		if (is_named(given, words[i].name))
			*words[i].value = given->value;
	}
}

static struct error *take_widths(struct view *view, const struct given_flag *given)
{
	AUTO(strings) words = { 0 };
	string_split(&view->arena, given->value, ",", &words);
	vec_each (word, &words) {
		uint64_t width;
		TRY(flag_number(&(struct given_flag){ given->id, given->flag, *word }, 0,
				WIDEST_COLUMN, &width));
		vec_push(&view->display.table.widths, width);
	}
	return NULL;
}

static struct error *take_table_value(struct view *view, const struct given_flag *given)
{
	struct table_style *table = &view->display.table;
	const char *value = given->value;
	if (is_named(given, "column-widths"))
		return take_widths(view, given);
	if (is_named(given, "percent-limit")) {
		if (!string_to_percent(value, &table->percent_limit))
			return error_new(ERR_USAGE, "--percent-limit takes 0 to 100, not '%s'",
					 value);
		table->graph.threshold = table->percent_limit;
	} else if (is_named(given, "percentage")) {
		view->display.ranking.relative = strcmp(value, "relative") == 0;
		if (!view->display.ranking.relative && strcmp(value, "absolute") != 0)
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

struct error *view_flag(struct view *view, const struct given_flag *given)
{
	if (!given->flag->name)
		return NULL;
	if (!given->value) {
		take_switch(view, given);
		return NULL;
	}
	struct focus *focus = &view->display.ranking.focus;
	take_word(view, given);
	if (is_named(given, "comms"))
		return filter_add_comms(&view->threads, given->value);
	if (is_named(given, "pid"))
		return filter_add_pids(&view->threads, given->value);
	if (is_named(given, "tid"))
		return filter_add_tids(&view->threads, given->value);
	if (is_named(given, "cpu"))
		return filter_add_cpus(&view->window, given->value);
	if (is_named(given, "dsos"))
		return filter_add_names(&view->arena, given->value, &focus->dsos);
	if (is_named(given, "symbols"))
		return filter_add_names(&view->arena, given->value, &focus->symbols);
	if (is_named(given, "max-stack")) {
		uint64_t frames;
		TRY(flag_number(given, 0, INT32_MAX, &frames));
		view->profile.max_stack = MIN(frames, PROFILE_MAX_DEPTH);
	}
	return take_table_value(view, given);
}
