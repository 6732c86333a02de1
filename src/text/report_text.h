/* text/report_text.h: a ranking as the table of `perf report --stdio`. */
#pragma once

#include "base/file.h"
#include "text/cells.h"
#include "text/graph_text.h"

struct table_style {
	bool with_samples, with_period, with_cpu_modes;
	bool only_named; /* no figures but those among the columns, in the order given */
	uint32_t hidden; /* a bit for each kind of column that a filter has made constant */
	const char *separator; /* NULL: two spaces */
	struct numbers widths; /* borrowed; by column shown, and 0 fits the content */
	size_t widest_key; /* for a screen: what any column but the last is cut to; or 0 */
	double percent_limit;
	size_t row_limit; /* 0: none */
	bool quiet; /* rows only */
	struct graph_style graph;
};

struct shown_column {
	struct column column;
	size_t cell; /* of a key: its index in a row's cells */
	size_t width;
	bool cuts; /* some text may be wider */
};

DEFINE_VEC(shown_columns, struct shown_column)

/* The columns of one ranking, measured. It borrows the ranking and the style. */
struct table_layout {
	const struct ranking *ranking;
	const struct table_style *style;
	struct shown_columns columns;
	struct text scratch;
};

struct table_layout table_layout_of(const struct ranking *ranking, const struct table_style *style);
void table_layout_drop(struct table_layout *layout);

/* These add one line, without a newline; rows are indented by the caller. */
void table_add_titles(struct table_layout *layout, struct text *out);
void table_add_row(struct table_layout *layout, const struct row *row, struct text *out);
/* "Samples: 4K of event 'cpu-clock'". Returns the sum of the periods. */
uint64_t table_add_summary(const struct ranking *ranking, struct text *out);
/* That and the sum, as lines of comment. */
void table_add_totals(const struct ranking *ranking, const char *note, struct text *out);

/* The summary, the titles, and each row with its call graph. `note` follows the event's name. */
MUST_USE struct error *report_write(const struct ranking *ranking, const struct table_style *style,
				    const char *note, struct output *output);
