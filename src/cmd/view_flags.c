#include "cmd/view_flags.h"

#include "base/words.h"

#define WIDEST_COLUMN 4096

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

static struct error *take_source_map(struct view *view, const char *text)
{
	size_t size = strcspn(text, "=");
	if (!size || !text[size] || !text[size + 1])
		return error_new(ERR_USAGE, "--source-map takes two folders, as OLD=NEW, not '%s'",
				 text);
	vec_push_in(
		&view->arena, &view->display.listing.annotator.source_map,
		(struct moved_source){ arena_strndup(&view->arena, text, size), text + size + 1 });
	return NULL;
}

static struct error *table_flag(struct view *view, const struct given_flag *given)
{
	struct table_style *table = &view->display.table;
	const char *value = given->value;
	switch (given->id) {
	case FLAG_WEIGHT:
		return error_wrap(expr_parse(&view->arena, given->value, &view->weight),
				  "--weight");
	case FLAG_SORT:
		view->sort = value;
		break;
	case FLAG_COLUMNS:
		view->fields = value;
		break;
	case FLAG_COLUMN_WIDTHS:
		return take_widths(view, given);
	case FLAG_CHILDREN:
	case FLAG_NO_CHILDREN:
		view->children = given->id == FLAG_CHILDREN;
		break;
	case FLAG_STDIO:
	case FLAG_TUI:
		view->as_text = given->id == FLAG_STDIO;
		break;
	case FLAG_PERCENT_LIMIT:
		if (!string_to_percent(value, &table->percent_limit))
			return error_new(ERR_USAGE, "--percent-limit takes 0 to 100, not '%s'",
					 value);
		table->graph.threshold = table->percent_limit;
		break;
	case FLAG_PERCENTAGE:
		view->display.ranking.relative = strcmp(value, "relative") == 0;
		if (!view->display.ranking.relative && strcmp(value, "absolute") != 0)
			return error_new(ERR_USAGE,
					 "--percentage takes absolute or relative, not '%s'",
					 value);
		break;
	case FLAG_SEPARATOR:
		table->separator = value;
		if (!value[0] || strchr(value, '.'))
			return error_new(ERR_USAGE,
					 "a field separator cannot be empty or hold a dot");
		break;
	default:
		table->quiet |= given->id == FLAG_QUIET;
		table->with_samples |= given->id == FLAG_SHOW_SAMPLES;
		table->with_period |= given->id == FLAG_SHOW_PERIOD;
	}
	return NULL;
}

struct error *view_flag(struct view *view, const struct given_flag *given)
{
	struct row_filter *filter = &view->display.ranking.filter;
	uint64_t frames;
	switch (given->id) {
	case FLAG_ONLY_COMMS:
		return filter_add_comms(&view->threads, given->value);
	case FLAG_ONLY_PIDS:
		return filter_add_pids(&view->threads, given->value);
	case FLAG_ONLY_TIDS:
		return filter_add_tids(&view->threads, given->value);
	case FLAG_ONLY_CPUS:
		return filter_add_cpus(&view->window, given->value);
	case FLAG_ONLY_STATES:
		return filter_add_states(&view->window, given->value);
	case FLAG_ONLY_DSOS:
		return filter_add_names(&view->arena, given->value, &filter->dsos);
	case FLAG_ONLY_SYMBOLS:
		return filter_add_names(&view->arena, given->value, &filter->symbols);
	case FLAG_ONLY_SYMBOLS_WITH:
		filter->symbol_part = given->value;
		return NULL;
	case FLAG_ONLY_TIMES:
		view->time = given->value;
		return NULL;
	case FLAG_ONLY_FRAMES:
		TRY(flag_number(given, 0, INT32_MAX, &frames));
		view->profile.max_stack = MIN(frames, PROFILE_MAX_DEPTH);
		return NULL;
	case FLAG_FOCUS:
		return narrowing_add(&view->profile.narrowing, NARROW_FOCUS, given->value);
	case FLAG_IGNORE:
		return narrowing_add(&view->profile.narrowing, NARROW_IGNORE, given->value);
	case FLAG_FOLD:
		return narrowing_add(&view->profile.narrowing, NARROW_FOLD, given->value);
	case FLAG_SHORT_NAMES:
		view->display.listing.style.short_names = true;
		view->profile.short_names = true;
		return NULL;
	case FLAG_INLINE_SELF:
		view->profile.inlined_leaves = true;
		view->profile.inlining = INLINE_ALWAYS;
		return NULL;
	case FLAG_INTERPRETER_FRAMES:
		view->machine.shows_interpreter = true;
		return NULL;
	case FLAG_INLINE:
	case FLAG_NO_INLINE:
		view->profile.inlining =
			given->id == FLAG_INLINE ? view->usual_inlining : INLINE_NEVER;
		return NULL;
	case FLAG_INPUT:
		view->reader.path = given->value;
		return NULL;
	case FLAG_FORCE:
		view->reader.force = view->machine.force = true;
		return NULL;
	case FLAG_SOURCE_MAP:
		return take_source_map(view, given->value);
	case FLAG_SYMFS:
		view->machine.search.symfs = given->value;
		return NULL;
	case FLAG_DEBUG_DIR:
		return flag_folder(given, &view->arena, &view->machine.search.debug_folders);
	case FLAG_VMLINUX:
		view->machine.search.vmlinux = given->value;
		return NULL;
	case FLAG_KALLSYMS:
		view->machine.search.kallsyms = given->value;
		return NULL;
	case FLAG_DEMANGLE:
	case FLAG_NO_DEMANGLE:
		view->machine.no_demangle = given->id == FLAG_NO_DEMANGLE;
		view->display.listing.annotator.no_demangle = view->machine.no_demangle;
		return NULL;
	default:
		return table_flag(view, given);
	}
}
