/* tui/page.h: what the browser scrolls through: printable lines, and what each stands for.
 * A page outlasts changes to the profile that it was made from. A zeroed one is empty. */
#pragma once

#include "profile/profile_frames.h"

enum fold { FOLD_NONE, FOLD_CLOSED, FOLD_OPEN };

struct page_line {
	const char *text;
	double share; /* in percent, for its colour */
	uint64_t key; /* the same in the next page of its kind */
	unsigned depth;
	enum fold fold;
	const struct profile_function *function; /* or NULL */
	const char *comm; /* with `tid`, a thread that it was seen in; or NULL */
	uint32_t tid;
};

DEFINE_VEC(page_lines, struct page_line)

struct page {
	struct arena arena;
	const char *heading, *titles; /* stay in view above the lines; may be NULL */
	struct page_lines lines;
};

static inline void page_drop(struct page *page)
{
	arena_drop(&page->arena);
	page_lines_drop(&page->lines);
	page->heading = page->titles = NULL;
}

/* Moves `text` into the page, and leaves it empty. */
static inline const char *page_keep(struct page *page, struct text *text)
{
	const char *kept = arena_strdup(&page->arena, text_string(text));
	text->count = 0;
	return kept;
}
