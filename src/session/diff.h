/* session/diff.h: a run of `diff`: the shares of several recordings, side by side. */
#pragma once

#include "session/view.h"
#include "text/comparison.h"

struct view diff_defaults(bool as_perf);
/* The first path is that of the baseline. */
MUST_USE struct error *diff_run(struct view *view, const struct strings *paths,
				const struct comparison_style *style);
