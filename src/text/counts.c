#include "text/counts.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/table.h"

#define UNIT_WIDTH 4
#define EVENT_WIDTH 32
#define CGROUP_WIDTH 16
#define METRIC_WIDTH 38

static void mean_add(struct mean *mean, double value)
{
	double step = value - mean->value;
	mean->count++;
	mean->value += step / mean->count;
	mean->squares += step * (value - mean->value);
}

/* The standard error of the mean. */
static double mean_error(const struct mean *mean)
{
	return mean->count < 2 ? 0 : sqrt(mean->squares / (mean->count - 1) / mean->count);
}

static double noise_percent(const struct mean *mean)
{
	return mean->value > 0 ? 100 * mean_error(mean) / mean->value : 0;
}

void count_table_add(struct count_table *table, const struct counts *counts, uint64_t elapsed_ns)
{
	vec_grow_to(&table->rows, counts->count);
	for (size_t i = 0; i < counts->count; i++) {
		table->rows.at[i].count = counts->at[i];
		mean_add(&table->rows.at[i].value, counts->at[i].value);
	}
	mean_add(&table->elapsed_ns, (double)elapsed_ns);
}

void count_table_drop(struct count_table *table)
{
	mean_counts_drop(&table->rows);
}

/* What a count comes to beside another: the comment at the end of its line. */
struct metric {
	double value;
	const char *unit; /* NULL if there is none */
	enum { METRIC_PLAIN, METRIC_RATIO, METRIC_PERCENT } kind;
};

static const struct {
	uint64_t part, whole;
	struct metric metric;
} hardware_ratios[] = {
	{ PERF_COUNT_HW_INSTRUCTIONS,
	  PERF_COUNT_HW_CPU_CYCLES,
	  { 1, "insn per cycle", METRIC_RATIO } },
	{ PERF_COUNT_HW_BRANCH_MISSES,
	  PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	  { 100, "of all branches", METRIC_PERCENT } },
	{ PERF_COUNT_HW_CACHE_MISSES,
	  PERF_COUNT_HW_CACHE_REFERENCES,
	  { 100, "of all cache refs", METRIC_PERCENT } },
};

/* The rows of one CPU or thread that metrics divide by. */
struct bases {
	double seconds; /* of CPU time */
	const struct mean_count *hardware[PERF_COUNT_HW_MAX];
};

DEFINE_NUMBER_TABLE(bases_by_split, struct bases)

static void find_bases(const struct count_table *table, struct bases_by_split *out)
{
	vec_each (row, &table->rows) {
		const struct perf_event_attr *attr = &row->count.request->attr;
		struct bases *bases =
			&bases_by_split_insert(out, (uint64_t)row->count.cpu_or_tid, NULL)->value;
		if (event_is_clock(attr))
			bases->seconds = row->value.value / 1000;
		else if (attr->type == PERF_TYPE_HARDWARE && attr->config < PERF_COUNT_HW_MAX)
			bases->hardware[attr->config] = row;
	}
}

static struct metric rate_metric(double rate)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t unit = 0;
	for (; rate > 1000 && unit + 1 < COUNT(units); unit++)
		rate /= 1000;
	return (struct metric){ rate, units[unit], METRIC_PLAIN };
}

static struct metric metric_of(const struct mean_count *row, const struct bases *bases,
			       double elapsed_ns)
{
	const struct perf_event_attr *attr = &row->count.request->attr;
	double value = row->value.value;
	if (!row->count.running_ns)
		return (struct metric){ 0 };
	if (event_is_clock(attr))
		return (struct metric){ value * NS_PER_MS / elapsed_ns, "CPUs utilized",
					METRIC_PLAIN };
	for (size_t i = 0; i < COUNT(hardware_ratios); i++) {
		const struct mean_count *whole = bases->hardware[hardware_ratios[i].whole];
		if (!event_is(attr, PERF_TYPE_HARDWARE, hardware_ratios[i].part) || !whole ||
		    whole->value.value <= 0 ||
		    whole->count.request->attr.exclude_kernel != attr->exclude_kernel ||
		    whole->count.request->attr.exclude_user != attr->exclude_user)
			continue;
		struct metric metric = hardware_ratios[i].metric;
		metric.value *= value / whole->value.value;
		return metric;
	}
	if (bases->seconds <= 0)
		return (struct metric){ 0 };
	if (event_is(attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		return (struct metric){ value / bases->seconds / 1e9, "GHz", METRIC_PLAIN };
	return rate_metric(value / bases->seconds);
}

/* One row, ready to be laid out. */
struct line {
	const struct count *count;
	const char *missing; /* in place of the value; or NULL */
	const char *unit;
	double value, noise_percent, running_percent;
	int decimals;
	struct metric metric;
	uint64_t seconds, nanoseconds; /* the end of its interval */
	bool in_interval;
};

static struct line line_of(const struct mean_count *row)
{
	const struct count *count = &row->count;
	const struct event_request *request = count->request;
	return (struct line){
		.count = count,
		.missing = !count->supported	? "<not supported>"
			   : !count->running_ns ? "<not counted>"
						: NULL,
		.unit = request->unit ? request->unit : "",
		.value = row->value.value,
		.noise_percent = noise_percent(&row->value),
		.running_percent =
			count->running_ns == count->enabled_ns
				? 100
				: 100.0 * (double)count->running_ns / (double)count->enabled_ns,
		.decimals = request->unit && floor(request->scale) != request->scale ? 2 : 0,
	};
}

static void print_prose(const struct line *line, const struct count_style *style, int unit_width,
			struct text *out)
{
	const struct count *count = line->count;
	if (line->in_interval)
		text_printf(out, "%6" PRIu64 ".%09" PRIu64 " ", line->seconds, line->nanoseconds);
	if (style->split == SPLIT_BY_CPU)
		text_printf(out, "CPU%-7d ", count->cpu_or_tid);
	if (style->split == SPLIT_BY_THREAD) {
		text_pad_to(out, out->count + 16 - MIN(16, strlen(count->thread_name)));
		text_add_name(out, count->thread_name);
		text_printf(out, "-%-7d ", count->cpu_or_tid);
	}
	if (line->missing)
		text_printf(out, "%18s", line->missing);
	else
		text_printf(out, "%'18.*f", line->decimals, line->value);
	text_printf(out, " %-*s %-*s", unit_width, line->unit, EVENT_WIDTH, count->request->name);

	if (count->request->cgroup)
		text_printf(out, " %-*s", CGROUP_WIDTH, count->request->cgroup);

	size_t metric_end = out->count + METRIC_WIDTH;
	const struct metric *metric = &line->metric;
	if (metric->unit && metric->kind == METRIC_PLAIN)
		text_printf(out, " # %8.3f %s", metric->value, metric->unit);
	else if (metric->unit)
		text_printf(out, " # %7.2f%c %s", metric->value,
			    metric->kind == METRIC_PERCENT ? '%' : ' ', metric->unit);
	text_pad_to(out, metric_end);
	if (line->noise_percent > 0)
		text_printf(out, "  ( +-%6.2f%% )", line->noise_percent);
	if (count->running_ns != count->enabled_ns)
		text_printf(out, "  (%.2f%%)", line->running_percent);
	text_add_char(out, '\n');
}

static void print_separated(const struct line *line, const struct count_style *style,
			    struct text *out)
{
	const struct count *count = line->count;
	const char *gap = style->separator;
	if (line->in_interval)
		text_printf(out, "%" PRIu64 ".%09" PRIu64 "%s", line->seconds, line->nanoseconds,
			    gap);
	if (style->split == SPLIT_BY_CPU)
		text_printf(out, "CPU%d%s", count->cpu_or_tid, gap);
	if (style->split == SPLIT_BY_THREAD) {
		text_add_name(out, count->thread_name);
		text_printf(out, "-%d%s", count->cpu_or_tid, gap);
	}
	if (line->missing)
		text_add(out, line->missing);
	else
		text_printf(out, "%.*f", line->decimals, line->value);
	text_printf(out, "%s%s%s%s%s", gap, line->unit, gap, count->request->name, gap);
	if (count->request->cgroup)
		text_printf(out, "%s%s", count->request->cgroup, gap);
	if (style->shows_noise)
		text_printf(out, "%.2f%%%s", line->noise_percent, gap);
	text_printf(out, "%" PRIu64 "%s%.2f%s", count->running_ns, gap, line->running_percent, gap);
	const struct metric *metric = &line->metric;
	if (metric->unit)
		text_printf(out, "%.*f", metric->kind == METRIC_PLAIN ? 3 : 2, metric->value);
	text_printf(out, "%s%s\n", gap, metric->unit ? metric->unit : "");
}

static void add_json_field(const char *key, const char *value, struct text *out)
{
	text_printf(out, "\"%s\" : ", key);
	text_add_json(out, value, strlen(value));
	text_add(out, ", ");
}

static void print_json(const struct line *line, const struct count_style *style, struct text *out)
{
	const struct count *count = line->count;
	AUTO(arena) scratch = { 0 };
	text_add_char(out, '{');
	if (line->in_interval)
		text_printf(out, "\"interval\" : %" PRIu64 ".%09" PRIu64 ", ", line->seconds,
			    line->nanoseconds);
	if (style->split == SPLIT_BY_CPU)
		text_printf(out, "\"cpu\" : \"%d\", ", count->cpu_or_tid);
	if (style->split == SPLIT_BY_THREAD)
		add_json_field(
			"thread",
			arena_printf(&scratch, "%s-%d", count->thread_name, count->cpu_or_tid),
			out);
	add_json_field("counter-value",
		       line->missing ? line->missing : arena_printf(&scratch, "%f", line->value),
		       out);
	add_json_field("unit", line->unit, out);
	add_json_field("event", count->request->name, out);
	if (count->request->cgroup)
		add_json_field("cgroup", count->request->cgroup, out);
	if (style->shows_noise)
		text_printf(out, "\"variance\" : %.2f, ", line->noise_percent);
	text_printf(out,
		    "\"event-runtime\" : %" PRIu64 ", \"pcnt-running\" : %.2f, "
		    "\"metric-value\" : \"%f\", \"metric-unit\" : \"%s\"}\n",
		    count->running_ns, line->running_percent, line->metric.value,
		    line->metric.unit ? line->metric.unit : "");
}

void count_table_print(const struct count_table *table, const struct count_style *style,
		       uint64_t interval_end_ns, struct text *out)
{
	AUTO(bases_by_split) bases = { 0 };
	find_bases(table, &bases);
	size_t unit_width = UNIT_WIDTH;
	vec_each (row, &table->rows)
		unit_width = MAX(unit_width, strlen(line_of(row).unit));
	vec_each (row, &table->rows) {
		struct line line = line_of(row);
		line.metric =
			metric_of(row, bases_by_split_find(&bases, (uint64_t)row->count.cpu_or_tid),
				  table->elapsed_ns.value);
		line.in_interval = interval_end_ns > 0;
		line.seconds = interval_end_ns / NS_PER_S;
		line.nanoseconds = interval_end_ns % NS_PER_S;
		if (style->json)
			print_json(&line, style, out);
		else if (style->separator)
			print_separated(&line, style, out);
		else
			print_prose(&line, style, (int)unit_width, out);
	}
}

void counts_print_interval_heading(const struct count_style *style, struct text *out)
{
	static const char *const places[] = { [SPLIT_NONE] = "",
					      [SPLIT_BY_CPU] = " CPU    ",
					      [SPLIT_BY_THREAD] = "             comm-pid    " };
	if (count_style_is_prose(style))
		text_printf(out, "#           time%s             counts unit events\n",
			    places[style->split]);
}

static void add_list(const char *label, const struct numbers *numbers, struct text *out)
{
	text_add(out, label);
	vec_each (number, numbers)
		text_printf(out, "%s%" PRIu64, number == numbers->at ? "" : ",", *number);
}

void counts_print_title(const struct count_table *table, const struct count_style *style,
			const struct target *target, struct text *out)
{
	if (!count_style_is_prose(style))
		return;
	text_add(out, "\n Performance counter stats for ");
	if (target->pids.count) {
		add_list("process id '", &target->pids, out);
	} else if (target->tids.count) {
		add_list("thread id '", &target->tids, out);
	} else if (target->system_wide) {
		text_add(out, "'system wide");
	} else if (target->cpus.count) {
		add_list("'CPU(s) ", &target->cpus, out);
	} else {
		for (char *const *word = target->command; *word; word++) {
			text_add_char(out, word == target->command ? '\'' : ' ');
			text_add_name(out, *word);
		}
	}
	text_add_char(out, '\'');
	if (style->shows_noise)
		text_printf(out, " (%.0f runs)", table->elapsed_ns.count);
	text_add(out, ":\n\n");
}

void counts_print_times(const struct count_table *table, const struct count_style *style,
			const struct counting_result *times, struct text *out)
{
	if (!count_style_is_prose(style))
		return;
	double elapsed = table->elapsed_ns.value / NS_PER_S;
	double error = mean_error(&table->elapsed_ns) / NS_PER_S;
	if (table->rows.count)
		text_add_char(out, '\n');
	if (style->shows_noise) {
		/* Enough decimals for three digits of the error. */
		int decimals = 2 + (error > 0 && error < 1 ? (int)ceil(-log10(error)) : 0);
		text_printf(out, " %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )", decimals,
			    elapsed, decimals, error, noise_percent(&table->elapsed_ns));
	} else {
		text_printf(out, " %17.9f seconds time elapsed", elapsed);
		if (times)
			text_printf(out, "\n\n %17.9f seconds user\n %17.9f seconds sys\n",
				    (double)times->user_ns / NS_PER_S,
				    (double)times->system_ns / NS_PER_S);
	}
	text_add(out, "\n\n");
}
