/* text/comparison.h: rankings of several recordings side by side, as `perf diff` prints them. */
#pragma once

#include "base/file.h"
#include "profile/ranking.h"

enum computation { COMPUTE_DELTA_ABS, COMPUTE_DELTA, COMPUTE_RATIO, COMPUTE_WEIGHTED };

struct comparison_style {
	enum computation computation;
	int64_t baseline_weight, other_weight; /* of COMPUTE_WEIGHTED */
	size_t order; /* the ranking whose column sorts the rows; 0 is the baseline */
	bool absolute; /* periods are compared, where shares would be */
	bool marks_noise;
	bool baseline_only, with_period, quiet;
	const char *separator; /* NULL: two spaces */
};

/* Applies the value of -c: delta, delta-abs, ratio or wdiff:W1,W2. */
MUST_USE struct error *comparison_parse(struct comparison_style *style, const char *text);

struct compared {
	const char *path;
	struct ranking *ranking; /* NULL if the recording lacks the event */
};

/* The first is the baseline. Rows are matched by the text of their keys. */
MUST_USE struct error *comparison_write(const struct compared *files, size_t count,
					const struct comparison_style *style,
					struct output *output);
