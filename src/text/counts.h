/* text/counts.h: counts in the three layouts of `perf stat`. */
#pragma once

#include "base/text.h"
#include "kernel/counting.h"

/* The mean of a series, and how sure it is. A zeroed one is empty. */
struct mean {
	double count, value, squares;
};

struct mean_count {
	struct count count;
	struct mean value;
};

DEFINE_VEC(mean_counts, struct mean_count)

/* The counts of one interval, or of one or more runs. A zeroed one is empty. */
struct count_table {
	struct mean_counts rows;
	struct mean elapsed_ns;
};

/* Each run must have the same rows. */
void count_table_add(struct count_table *table, const struct counts *counts, uint64_t elapsed_ns);
void count_table_drop(struct count_table *table);

struct count_style {
	const char *separator; /* for values separated by it; or NULL */
	bool json;
	enum count_split split;
	bool shows_noise; /* there are several runs */
};

static inline bool count_style_is_prose(const struct count_style *style)
{
	return !style->separator && !style->json;
}

/* `interval_end_ns` is 0 unless the table is that of an interval. */
void count_table_print(const struct count_table *table, const struct count_style *style,
		       uint64_t interval_end_ns, struct text *out);

/* These add nothing unless the style is prose. */
void counts_print_interval_heading(const struct count_style *style, struct text *out);
void counts_print_title(const struct count_table *table, const struct count_style *style,
			const struct target *target, struct text *out);
/* `times` is NULL unless the command's user and system time are to be shown. */
void counts_print_times(const struct count_table *table, const struct count_style *style,
			const struct counting_result *times, struct text *out);
