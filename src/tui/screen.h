/* tui/screen.h: the terminal, showing one page with a cursor and a status line.
 * It is the only user of ncurses, and there is one at a time. */
#pragma once

#include "base/error.h"
#include "tui/page.h"

/* A key is a byte, or one of these. */
enum screen_key {
	PRESS_NOTHING = 0x100,
	PRESS_REDRAW, /* the terminal changed size, say */
	PRESS_HANG_UP,
	PRESS_UP,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_ENTER,
	PRESS_ERASE,
	PRESS_ESCAPE,
};

/* Where the reader is in a page. */
struct viewport {
	size_t cursor, top; /* lines */
	size_t left; /* characters scrolled out of view */
};

struct screen;

/* Fails on a terminal that cannot move its cursor. */
MUST_USE struct error *screen_open(struct screen **out);
void screen_free(struct screen *screen); /* accepts NULL; restores the terminal */
/* Restores the terminal, if a screen is open, for a process that is about to exit. */
void screen_abandon(void);

/* Scrolls `viewport` to keep its cursor in view. */
void screen_draw(struct screen *screen, const struct page *page, struct viewport *viewport,
		 const char *status);
/* Makes the next draw start from a blank terminal, which others may have written to. */
void screen_forget(struct screen *screen);
int screen_read_key(struct screen *screen, bool wait);
/* Moves by a key that scrolls; false for any other. */
bool screen_scroll(const struct screen *screen, const struct page *page, int key,
		   struct viewport *viewport);
