#include "text/comparison.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/words.h"
#include "profile/change.h"
#include "text/cells.h"

#define WIDE 14

static const struct {
	const char *name, *title;
	size_t width;
} computations[] = {
	[COMPUTE_DELTA_ABS] = { "delta-abs", "Delta Abs", 7 },
	[COMPUTE_DELTA] = { "delta", "Delta", 7 },
	[COMPUTE_RATIO] = { "ratio", "Ratio", WIDE },
	[COMPUTE_WEIGHTED] = { "wdiff", "Weighted diff", WIDE },
};

struct error *comparison_parse(struct comparison_style *style, const char *text)
{
	AUTO(arena) scratch = { 0 };
	AUTO(strings) words = { 0 };
	string_split(&scratch, text, ":,", &words);
	for (enum computation i = 0; words.count && i < COUNT(computations); i++) {
		if (strcmp(words.at[0], computations[i].name) != 0)
			continue;
		style->computation = i;
		if (i != COMPUTE_WEIGHTED
			    ? words.count == 1
			    : words.count == 3 &&
				      string_to_signed(words.at[1], &style->baseline_weight) &&
				      string_to_signed(words.at[2], &style->other_weight))
			return NULL;
	}
	return error_new(ERR_USAGE, "-c takes delta, delta-abs, ratio or wdiff:W1,W2, not '%s'",
			 text);
}

/* One key in every file. */
struct match {
	const char **keys;
	struct weight *weights; /* by file */
	double rank, baseline_share;
};

enum field_kind {
	FIELD_BASELINE,
	FIELD_CHANGE,
	FIELD_GROWTH,
	FIELD_NOISE,
	FIELD_PERIOD,
	FIELD_KEY
};

struct field {
	enum field_kind kind;
	size_t index; /* of the file or the key */
	const char *title;
	size_t width;
};

DEFINE_VEC(matches, struct match)
DEFINE_VEC(fields, struct field)

struct comparison {
	const struct compared *files;
	size_t count;
	const struct comparison_style *style;
	struct arena arena;
	struct interner keys;
	struct matches matches;
	struct fields fields;
};

static void comparison_drop(struct comparison *comparison)
{
	arena_drop(&comparison->arena);
	interner_drop(&comparison->keys);
	matches_drop(&comparison->matches);
	fields_drop(&comparison->fields);
}

static void match_rows(struct comparison *comparison, size_t file)
{
	const struct ranking *ranking = comparison->files[file].ranking;
	size_t column_count = ranking->options.columns->list.count;
	AUTO(text) key = { 0 };
	AUTO(strings) cells = { 0 };
	vec_each (row, &ranking->rows) {
		key.count = cells.count = 0;
		for (size_t i = 0; i < column_count; i++) {
			if (!row->cells[i])
				continue;
			text_add_bytes(&key, row->cells[i], strlen(row->cells[i]) + 1);
			vec_push(&cells, row->cells[i]);
		}
		size_t id = interner_add_text(&comparison->keys, &key);
		if (id == comparison->matches.count) {
			/* Another file's event may lack a field of the baseline's. */
			while (cells.count <
			       comparison->files->ranking->options.columns->list.count)
				vec_push(&cells, "");
			struct arena *arena = &comparison->arena;
			vec_push(&comparison->matches,
				 (struct match){
					 .keys = ARENA_COPY(arena, cells.at, cells.count),
					 .weights = ARENA_ARRAY(arena, struct weight,
								comparison->count),
				 });
		}
		weight_add(&comparison->matches.at[id].weights[file], row->figures->self);
	}
}

static double share_in(const struct comparison *comparison, const struct match *match, size_t file)
{
	const struct ranking *ranking = comparison->files[file].ranking;
	return ranking ? percent_of(match->weights[file].period, ranking->totals->period) : 0;
}

/* NAN where there is none. What is gone from a file has lost its whole share. */
static double change_in(const struct comparison *comparison, const struct match *match, size_t file)
{
	const struct comparison_style *style = comparison->style;
	double old = (double)match->weights[0].period, new = (double)match->weights[file].period;
	if (!comparison->files[file].ranking ||
	    (!match->weights[0].samples && !match->weights[file].samples))
		return NAN;
	if (style->computation == COMPUTE_RATIO)
		return old > 0 ? new / old : NAN;
	if (style->computation == COMPUTE_WEIGHTED)
		return new *(double)style->other_weight - old *(double)style->baseline_weight;
	if (style->absolute)
		return new - old;
	return share_in(comparison, match, file) - share_in(comparison, match, 0);
}

static const struct event *event_of(const struct comparison *comparison)
{
	return comparison->files->ranking->group.at[0];
}

static bool compares_shares(const struct comparison_style *style)
{
	return !style->absolute && style->computation <= COMPUTE_DELTA;
}

static bool is_noise(const struct comparison *comparison, struct weight old, struct weight new,
		     size_t file, bool absolute)
{
	const struct ranking *ranking = comparison->files[file].ranking;
	return ranking && event_has_sampling_noise(event_of(comparison)) &&
	       change_is_noise((struct portion){ old, *comparison->files->ranking->totals },
			       (struct portion){ new, *ranking->totals }, absolute);
}

static int compare_matches(const struct match *a, const struct match *b)
{
	int order = COMPARE(b->rank, a->rank);
	return order ? order : COMPARE(b->baseline_share, a->baseline_share);
}

DEFINE_SORT(sort_matches, struct match, compare_matches)

static void rank_matches(struct comparison *comparison)
{
	const struct comparison_style *style = comparison->style;
	vec_each (match, &comparison->matches) {
		match->baseline_share = share_in(comparison, match, 0);
		double change = style->order ? change_in(comparison, match, style->order) : 0;
		if (isnan(change))
			match->rank = -INFINITY;
		else
			match->rank =
				style->computation == COMPUTE_DELTA_ABS ? fabs(change) : change;
	}
	sort_matches(comparison->matches.at, comparison->matches.count);
}

static void choose_figure(struct comparison *comparison, enum field_kind kind, size_t file,
			  const char *title, size_t width)
{
	if (comparison->count > 2)
		title = arena_printf(&comparison->arena, "%s/%zu", title, file);
	vec_push(&comparison->fields,
		 (struct field){ kind, file, title, MAX(width, strlen(title)) });
}

static void choose_fields(struct comparison *comparison)
{
	const struct comparison_style *style = comparison->style;
	for (size_t file = 0; file < comparison->count; file++) {
		size_t least = style->absolute ? WIDE : 0;
		if (file)
			choose_figure(comparison, FIELD_CHANGE, file,
				      computations[style->computation].title,
				      MAX(computations[style->computation].width, least));
		else
			choose_figure(comparison, FIELD_BASELINE, file, "Baseline", least);
		if (file && style->absolute)
			choose_figure(comparison, FIELD_GROWTH, file, "Change",
				      strlen("+1000.00%"));
		if (file && style->marks_noise)
			choose_figure(comparison, FIELD_NOISE, file, "Noise", 0);
		if (style->with_period)
			choose_figure(comparison, FIELD_PERIOD, file,
				      file ? "Period" : "Base period", WIDE);
	}
	const struct ranking *baseline = comparison->files->ranking;
	size_t key = 0;
	vec_each (column, &baseline->options.columns->list) {
		if (!column_is_key(column) || !ranking_has_column(baseline, column))
			continue;
		AUTO(text) title = { 0 };
		text_add_name(&title, column->title);
		struct field field = { FIELD_KEY, key++,
				       arena_strdup(&comparison->arena, text_string(&title)),
				       cell_width(column->title) };
		vec_each (match, &comparison->matches) {
			size_t width = cell_width(match->keys[field.index]);
			field.width = MAX(field.width, width);
		}
		vec_push(&comparison->fields, field);
	}
}

static void add_amount(const struct comparison *comparison, double period, bool with_sign,
		       struct text *out)
{
	text_add(out, with_sign && period >= 0 ? "+" : "");
	if (event_counts_time(event_of(comparison)))
		text_printf(out, "%.3f ms", period / NS_PER_MS);
	else
		text_printf(out, "%.0f", period);
}

static void add_growth(struct weight old, struct weight new, struct text *out)
{
	if (old.period)
		text_printf(out, "%+.2f%%", percent_of(new.period, old.period) - 100);
	else if (new.period)
		text_add(out, "new");
}

static void add_change(const struct comparison *comparison, double change, struct text *out)
{
	enum computation computation = comparison->style->computation;
	if (isnan(change))
		return;
	if (computation == COMPUTE_RATIO)
		text_printf(out, "%.6f", change);
	else if (computation == COMPUTE_WEIGHTED)
		text_printf(out, "%.0f", change);
	else if (comparison->style->absolute)
		add_amount(comparison, change, true, out);
	else
		text_printf(out, "%+.2f%%", change);
}

static void add_value(const struct comparison *comparison, const struct field *field,
		      const struct match *match, struct text *out)
{
	const struct comparison_style *style = comparison->style;
	if (field->kind == FIELD_KEY) {
		text_add(out, match->keys[field->index]);
		return;
	}
	size_t file = field->index;
	struct weight old = match->weights[0], own = match->weights[file];
	if (field->kind == FIELD_CHANGE)
		add_change(comparison, change_in(comparison, match, file), out);
	else if (field->kind == FIELD_GROWTH && comparison->files[file].ranking)
		add_growth(old, own, out);
	else if (field->kind == FIELD_NOISE)
		text_add(out,
			 is_noise(comparison, old, own, file, !compares_shares(style)) ? "~" : "");
	else if (!own.samples)
		return;
	else if (field->kind == FIELD_PERIOD)
		text_printf(out, "%" PRIu64, own.period);
	else if (style->absolute)
		add_amount(comparison, (double)own.period, false, out);
	else
		text_printf(out, "%.2f%s", match->baseline_share, style->separator ? "" : "%");
}

/* Without a match, the titles. */
static void add_line(const struct comparison *comparison, const struct match *match,
		     struct text *out)
{
	const char *separator = comparison->style->separator;
	AUTO(text) value = { 0 };
	text_add(out, !match ? "# " : separator ? "" : "  ");
	vec_each (field, &comparison->fields) {
		if (field != comparison->fields.at)
			text_add(out, separator ? separator : "  ");
		value.count = 0;
		if (match)
			add_value(comparison, field, match, &value);
		enum alignment alignment = ALIGN_LEFT;
		if (field->kind != FIELD_KEY && !(separator && match))
			alignment = ALIGN_RIGHT;
		else if (field == vec_last(&comparison->fields))
			alignment = ALIGN_RAGGED;
		cell_add(match ? text_string(&value) : field->title, field->width, alignment,
			 field->kind == FIELD_KEY ? separator : NULL, out);
	}
	text_add_char(out, '\n');
}

static void add_totals(const struct comparison *comparison, struct text *out)
{
	struct weight old = *comparison->files->ranking->totals;
	for (size_t file = 0; file < comparison->count; file++) {
		if (!comparison->files[file].ranking)
			continue;
		struct weight total = *comparison->files[file].ranking->totals;
		text_add(out, "# Total of ");
		text_add_name(out, comparison->files[file].path);
		text_add(out, ": ");
		add_amount(comparison, (double)total.period, false, out);
		text_printf(out, " in %" PRIu64 " samples", total.samples);
		if (file) {
			text_add(out, ", ");
			add_growth(old, total, out);
			text_add(out, is_noise(comparison, old, total, file, true)
					      ? ", within noise"
					      : "");
		}
		text_add_char(out, '\n');
	}
	text_add(
		out,
		event_has_sampling_noise(event_of(comparison))
			? "# ~ marks a change that is within sampling noise\n#\n"
			: "# Waits are measured, not sampled, so no change is marked as noise\n#\n");
}

static void add_heading(const struct comparison *comparison, struct text *out)
{
	text_add(out, "# Event '");
	text_add_name(out, event_of(comparison)->name);
	text_add(out, "'\n#\n");
	if (comparison->style->marks_noise)
		add_totals(comparison, out);
	if (comparison->count > 2) {
		text_add(out, "# Data files:\n");
		for (size_t file = 0; file < comparison->count; file++) {
			text_printf(out, "#  [%zu] ", file);
			text_add_name(out, comparison->files[file].path);
			text_add(out, file ? "\n" : " (Baseline)\n");
		}
		text_add(out, "#\n");
	}
	add_line(comparison, NULL, out);
	if (comparison->style->separator)
		return;
	vec_each (field, &comparison->fields) {
		text_add(out, field == comparison->fields.at ? "# " : "  ");
		text_add_repeated(out, '.', field->width);
	}
	text_add(out, "\n#\n");
}

struct error *comparison_write(const struct compared *files, size_t count,
			       const struct comparison_style *style, struct output *output)
{
	AUTO(comparison) comparison = { .files = files, .count = count, .style = style };
	for (size_t file = 0; file < count; file++) {
		if (files[file].ranking)
			match_rows(&comparison, file);
	}
	rank_matches(&comparison);
	choose_fields(&comparison);
	if (!style->quiet)
		add_heading(&comparison, &output->text);
	vec_each (match, &comparison.matches) {
		if (match->weights[0].samples || !style->baseline_only)
			add_line(&comparison, match, &output->text);
		TRY(output_drain(output));
	}
	return NULL;
}
