/* tui/browser.h: a profile on a terminal: unfold, search, zoom, and see the source. */
#pragma once

#include "text/report_text.h"

struct browser_options {
	struct ranking_options ranking;
	struct table_style table;
	enum grouping grouping;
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
/* Acts on keys: until the user quits or, if live, until none is waiting. False once they quit. */
bool browser_interact(struct browser *browser);
