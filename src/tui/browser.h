/* tui/browser.h: a profile on a terminal: unfold, search, zoom, and annotate. */
#pragma once

#include "text/report_text.h"
#include "tui/listing.h"

struct browser_options {
	struct ranking_options ranking;
	struct table_style table;
	struct listing_options listing;
	enum grouping grouping;
	size_t first_group; /* of events, to show at the start */
	bool live; /* the profile changes between calls */
};

struct browser;

/* Takes over the terminal. Borrows `profile`, which must be by address and by thread. */
MUST_USE struct error *browser_open(const struct profile *profile,
				    const struct browser_options *options, struct browser **out);
void browser_free(struct browser *browser); /* accepts NULL; gives the terminal back */
DEFINE_DROP(browser)

/* Shows the profile as it is now, unless the user has paused. `note` is copied into the heading. */
void browser_update(struct browser *browser, const char *note);
/* Opens a function's annotation. With `only_that`, leaving it quits, and a failure is returned
 * instead of being shown. */
MUST_USE struct error *browser_annotate(struct browser *browser,
					const struct profile_function *function, bool only_that);
/* Acts on keys: until the user quits or, if live, until none is waiting. False once they quit. */
bool browser_interact(struct browser *browser);
