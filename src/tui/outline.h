/* tui/outline.h: a ranking as a page whose rows unfold into their callees and callers. */
#pragma once

#include "text/report_text.h"
#include "tui/page.h"

DEFINE_NUMBER_TABLE(fold_choices, bool)

/* Which lines are open. Zeroed: no row, and within a row its two headings. */
struct folds {
	struct fold_choices chosen; /* by the line's key */
	bool all_open; /* but for branches below the style's threshold */
};

void folds_reset(struct folds *folds, bool all_open);
void folds_set(struct folds *folds, uint64_t key, bool open);

/* The ranking must have visits. */
void outline_make(const struct ranking *ranking, const struct table_style *style,
		  const struct folds *folds, struct page *out);
