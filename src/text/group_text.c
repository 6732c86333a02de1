#include "text/group_text.h"

#include <inttypes.h>

#include "text/json.h"
#include "text/trace_json.h"
#include "text/trace_text.h"

#define BAR_WIDTH 40
#define NUMBER_WIDTH 11
#define SPARK_WIDTH 16

static const unsigned percents[] = { 50, 90, 99 };

static void add_amount(struct text *out, amount number)
{
	const uint64_t split = UINT64_C(10000000000000000000);
	__uint128_t size = (__uint128_t)(number < 0 ? -number : number);
	if (number < 0)
		text_add_char(out, '-');
	if (size >= split)
		text_add_decimal(out, (uint64_t)(size / split), 0, ' ');
	text_add_decimal(out, (uint64_t)(size % split), size >= split ? 19 : 0, '0');
}

static void add_cell(struct text *out, amount number, bool is_time, int width)
{
	AUTO(text) cell = { 0 };
	if (is_time)
		trace_add_duration(&cell, (uint64_t)MIN(number, UINT64_MAX));
	else
		add_amount(&cell, number);
	text_printf(out, " %*s", width - 1, text_string(&cell));
}

void histogram_add_text(const struct histogram *histogram, bool is_time, struct text *out)
{
	AUTO(histogram_bars) bars = histogram_bars_of(histogram);
	uint64_t highest = 1;
	vec_each (bar, &bars)
		highest = MAX(highest, bar->count);
	vec_each (bar, &bars) {
		text_add(out, "  ");
		add_cell(out, bar->from, is_time, 10);
		text_add(out, " ..");
		add_cell(out, bar->below, is_time, 10);
		text_printf(out, " %10" PRIu64 "%s", bar->count, bar->count ? " " : "");
		text_add_repeated(out, '#', (bar->count * BAR_WIDTH + highest - 1) / highest);
		text_add_char(out, '\n');
	}
}

static void add_member(struct text *out, const char *key, const char *suffix, amount number)
{
	text_printf(out, "\"%s%s\":", key, suffix);
	add_amount(out, number);
	text_add_char(out, ',');
}

void histogram_add_json(const struct histogram *histogram, const char *suffix, struct text *out)
{
	AUTO(histogram_bars) bars = histogram_bars_of(histogram);
	text_add(out, "\"histogram\":[");
	vec_each (bar, &bars) {
		text_add(out, bar == bars.at ? "{" : ",{");
		add_member(out, "from", suffix, bar->from);
		add_member(out, "below", suffix, bar->below);
		text_printf(out, "\"count\":%" PRIu64 "}", bar->count);
	}
	text_add_char(out, ']');
}

static void add_measure_json(const struct group *group, struct text *out)
{
	const struct histogram *measured = &group->measured;
	text_add_char(out, ',');
	if (measured->count < group->count)
		add_member(out, "unmeasured", "", group->count - measured->count);
	add_member(out, "sum", "", measured->sum);
	if (!measured->count) {
		text_add(out, "\"min\":null,\"max\":null,");
	} else {
		add_member(out, "min", "", measured->least);
		add_member(out, "max", "", measured->most);
	}
	for (size_t i = 0; measured->count && i < COUNT(percents); i++) {
		text_printf(out, "\"p%u\":", percents[i]);
		add_amount(out, histogram_percentile(measured, percents[i]));
		text_add_char(out, ',');
	}
	histogram_add_json(measured, "", out);
}

static void add_json(const struct group_table *table, const struct group *group,
		     const struct group_style *style, struct text *out)
{
	AUTO(arena) scratch = { 0 };
	struct value key = group_key(group, &scratch);
	text_add(out, "{\"kind\":\"group\",");
	json_add_member(out, "event", table->event);
	if (style->interval)
		text_printf(out, ",\"interval\":%" PRIu64, style->interval);
	text_add(out, ",\"key\":");
	value_add_json(out, &key);
	trace_add_json_remarks(&(struct hit){ .arguments = key.items, .argument_count = key.count },
			       out);
	if (group->is_rest)
		text_add(out, ",\"rest\":true");
	text_printf(out, ",\"count\":%" PRIu64, group->count);
	if (question_find(table->question, FOR_MEASURE))
		add_measure_json(group, out);
	trace_add_json_stack(group->stack, style->frames, out);
	text_add(out, "}\n");
}

/* A histogram in one cell, over the range of all the table's groups. */
static void add_spark(const struct histogram *own, const struct histogram *all, struct text *out)
{
	static const char levels[] = " .:-=+*#";
	uint64_t counts[SPARK_WIDTH] = { 0 }, highest = 1;
	size_t width = MIN(all->buckets.count, SPARK_WIDTH);
	for (size_t i = 0; i < own->buckets.count; i++) {
		size_t place = (i + (size_t)(own->first_bucket - all->first_bucket)) * width /
			       all->buckets.count;
		counts[place] += own->buckets.at[i];
		highest = MAX(highest, counts[place]);
	}
	text_add(out, "  |");
	for (size_t i = 0; i < SPARK_WIDTH; i++)
		text_add_char(out,
			      levels[(counts[i] * (sizeof levels - 2) + highest - 1) / highest]);
	text_add_char(out, '|');
}

static void add_measure_cells(const struct histogram *measured, bool is_time, struct text *out)
{
	if (!measured->count) {
		text_printf(out, "%*s", (int)(3 + COUNT(percents)) * NUMBER_WIDTH, "unavailable");
		return;
	}
	add_cell(out, measured->sum, is_time, NUMBER_WIDTH);
	if (is_time)
		add_cell(out, measured->sum / measured->count, is_time, NUMBER_WIDTH);
	else
		text_printf(out, " %*.1f", NUMBER_WIDTH - 1,
			    (double)measured->sum / (double)measured->count);
	for (size_t i = 0; i < COUNT(percents); i++)
		add_cell(out, histogram_percentile(measured, percents[i]), is_time, NUMBER_WIDTH);
	add_cell(out, measured->most, is_time, NUMBER_WIDTH);
}

static void add_row(const struct group_table *table, const struct group *group,
		    const struct histogram *all, struct text *out)
{
	double share = all->sum > 0 && all->least >= 0
			       ? (double)group->measured.sum / (double)all->sum
			       : (double)group->count / (double)table->count;
	text_printf(out, " %*" PRIu64 " %6.1f%%", NUMBER_WIDTH - 1, group->count, 100 * share);
	if (question_find(table->question, FOR_MEASURE)) {
		add_measure_cells(&group->measured, table->measures_time, out);
		add_spark(&group->measured, all, out);
	}
	AUTO(arena) scratch = { 0 };
	struct value key = group_key(group, &scratch);
	for (size_t i = 0; i < key.count; i++) {
		text_add(out, "  ");
		value_add_text(out, &key.items[i]);
	}
	if (group->is_rest)
		text_printf(out, "  (all keys past the first %d)", MAX_GROUPS);
	text_add_char(out, '\n');
}

static void add_heading(const struct group_table *table, struct text *out)
{
	const struct asked *measure = question_find(table->question, FOR_MEASURE);
	text_add(out, "\n ");
	text_add_name(out, table->event);
	text_printf(out, ": %" PRIu64 " hit%s", table->count, table->count == 1 ? "" : "s");
	if (table->groups.count > 1)
		text_printf(out, " in %zu groups", table->groups.count);
	if (measure) {
		text_add(out, ", measuring ");
		text_add_name(out, measure->name);
	}
	text_printf(out, "\n\n%*s   share", NUMBER_WIDTH, "count");
	static const char *const columns[] = { "sum", "mean", "p50", "p90", "p99", "max" };
	for (size_t i = 0; measure && i < COUNT(columns); i++)
		text_printf(out, "%*s", NUMBER_WIDTH, columns[i]);
	if (measure)
		text_printf(out, "  %-*s", SPARK_WIDTH + 2, "histogram");
	vec_each (asked, &table->question->asked) {
		text_add(out, asked->purpose == FOR_GROUP ? "  " : "");
		text_add_name(out, asked->purpose == FOR_GROUP ? asked->name : "");
	}
	text_add_char(out, '\n');
}

static void add_table(const struct group_table *table, size_t shown,
		      const struct group_style *style, struct text *out)
{
	AUTO(histogram) all = { 0 };
	vec_each (group, &table->groups)
		histogram_merge(&all, &(*group)->measured);
	add_heading(table, out);
	for (size_t i = 0; i < shown; i++) {
		add_row(table, table->groups.at[i], &all, out);
		if (table->groups.at[i]->stack)
			frame_print_stack(style->frames, *table->groups.at[i]->stack, out);
	}
	if (shown < table->groups.count)
		text_printf(out, "%*s and %zu more\n", NUMBER_WIDTH, "...",
			    table->groups.count - shown);
	if (all.count) {
		text_add_char(out, '\n');
		histogram_add_text(&all, table->measures_time, out);
	}
}

void groups_add_text(const struct groups *groups, const struct group_style *style, struct text *out)
{
	vec_each (each, &groups->tables) {
		const struct group_table *table = *each;
		size_t shown = MIN(style->top ?: SIZE_MAX, table->groups.count);
		if (!style->json)
			add_table(table, shown, style, out);
		for (size_t i = 0; style->json && i < shown; i++)
			add_json(table, table->groups.at[i], style, out);
	}
}
