#include "tui/screen.h"

#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <wchar.h>

#include "text/cells.h"

#define ESCAPE '\033'
#define ESCAPE_DELAY_MS 25
#define CONTROL(letter) ((letter)&0x1f)
#define SIDE_STEP 16
/* Above a page's lines are its heading and titles, and below them is the status. */
#define ROWS_ABOVE 2
#define ROWS_BELOW 1
/* Shares, in percent, from which a line is coloured. */
#define HOT 5.0
#define WARM 0.5

enum { PAIR_HOT = 1, PAIR_WARM };

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };

struct screen {
	SCREEN *terminal;
	WINDOW *window;
	struct sigaction actions_before[COUNT(ending_signals)];
};

/* ncurses's own handler also calls endwin, but then exits with 1, and a shell's loop goes on. */
static void leave_and_die(int number)
{
	endwin();
	raise(number);
}

static void catch_signals(struct screen *screen)
{
	const struct sigaction action = { .sa_handler = leave_and_die,
					  .sa_flags = (int)SA_RESETHAND };
	for (size_t i = 0; i < COUNT(ending_signals); i++) {
		struct sigaction *before = &screen->actions_before[i];
		if (sigaction(ending_signals[i], NULL, before) == 0 &&
		    before->sa_handler == SIG_DFL)
			sigaction(ending_signals[i], &action, NULL);
	}
}

struct error *screen_open(struct screen **out)
{
	setlocale(LC_CTYPE, "");
	struct screen *screen = NEW(struct screen);
	catch_signals(screen);
	screen->terminal = newterm(NULL, stdout, stdin);
	if (!screen->terminal || !tigetstr("cup")) {
		screen_free(screen);
		return error_new(ERR_UNSUPPORTED, "TERM names no terminal that can show a browser");
	}
	screen->window = stdscr;
	*out = screen;
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	if (start_color() == OK && use_default_colors() == OK) {
		init_pair(PAIR_HOT, COLOR_RED, -1);
		init_pair(PAIR_WARM, COLOR_GREEN, -1);
	}
	return NULL;
}

void screen_free(struct screen *screen)
{
	if (!screen)
		return;
	if (screen->terminal)
		endwin();
	for (size_t i = 0; i < COUNT(ending_signals); i++)
		sigaction(ending_signals[i], &screen->actions_before[i], NULL);
	if (screen->terminal)
		delscreen(screen->terminal);
	free(screen);
}

void screen_abandon(void)
{
	endwin();
}

static size_t rows_of(const struct screen *screen)
{
	return (size_t)MAX(getmaxy(screen->window) - ROWS_ABOVE - ROWS_BELOW, 1);
}

/* Fills the row. What the locale cannot show becomes a question mark. */
static void draw_row(WINDOW *window, int row, const char *text, size_t left, chtype look)
{
	wattrset(window, (int)look);
	mvwhline(window, row, 0, ' ' | look, getmaxx(window));
	text += cell_prefix_size(text, left);
	for (int column = 0; *text;) {
		size_t size = cell_prefix_size(text, 1);
		wchar_t character;
		int width = mbrtowc(&character, text, size, &(mbstate_t){ 0 }) == size
				    ? wcwidth(character)
				    : -1;
		if (column + abs(width) > getmaxx(window))
			return;
		mvwaddnstr(window, row, column, width < 0 ? "?" : text, width < 0 ? 1 : (int)size);
		column += abs(width);
		text += size;
	}
}

static chtype look_of(const struct page_line *line)
{
	return (chtype)COLOR_PAIR(line->share >= HOT	? PAIR_HOT
				  : line->share >= WARM ? PAIR_WARM
							: 0);
}

void screen_draw(struct screen *screen, const struct page *page, struct viewport *viewport,
		 const char *status)
{
	WINDOW *window = screen->window;
	size_t rows = rows_of(screen), count = page->lines.count;
	viewport->cursor = MIN(viewport->cursor, count ? count - 1 : 0);
	viewport->top = MIN(MIN(viewport->top, viewport->cursor), count - MIN(count, rows));
	if (viewport->cursor >= viewport->top + rows)
		viewport->top = viewport->cursor - rows + 1;

	werase(window);
	draw_row(window, 0, page->heading ? page->heading : "", 0, A_REVERSE);
	draw_row(window, 1, page->titles ? page->titles : "", viewport->left, A_BOLD);
	for (size_t i = viewport->top; i < MIN(count, viewport->top + rows); i++) {
		const struct page_line *line = &page->lines.at[i];
		draw_row(window, ROWS_ABOVE + (int)(i - viewport->top), line->text, viewport->left,
			 i == viewport->cursor ? A_REVERSE : look_of(line));
	}
	draw_row(window, getmaxy(window) - 1, status, 0, A_REVERSE);
	wrefresh(window);
}

void screen_forget(struct screen *screen)
{
	clearok(screen->window, true);
}

int screen_read_key(struct screen *screen, bool wait)
{
	static const struct {
		int code;
		enum screen_key key;
	} keys[] = {
		{ KEY_UP, PRESS_UP },		{ KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },	{ KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP },	{ KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },	{ KEY_END, PRESS_END },
		{ KEY_ENTER, PRESS_ENTER },	{ '\n', PRESS_ENTER },
		{ KEY_BACKSPACE, PRESS_ERASE }, { CONTROL('H'), PRESS_ERASE },
		{ '\177', PRESS_ERASE },	{ ESCAPE, PRESS_ESCAPE },
	};
	nodelay(screen->window, !wait);
	errno = 0;
	int code = wgetch(screen->window);
	if (code == ERR)
		return wait && errno != EINTR ? PRESS_HANG_UP : PRESS_NOTHING;
	if (code == CONTROL('L') || code == KEY_RESIZE) {
		screen_forget(screen);
		return PRESS_REDRAW;
	}
	for (size_t i = 0; i < COUNT(keys); i++) {
		if (keys[i].code == code)
			return (int)keys[i].key;
	}
	return code <= UINT8_MAX ? code : PRESS_REDRAW;
}

bool screen_scroll(const struct screen *screen, const struct page *page, int key,
		   struct viewport *viewport)
{
	size_t step = key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN ? rows_of(screen) : 1;
	switch (key) {
	case PRESS_PAGE_UP:
		viewport->top -= MIN(viewport->top, step);
		FALLTHROUGH;
	case PRESS_UP:
	case 'k':
		viewport->cursor -= MIN(viewport->cursor, step);
		return true;
	case PRESS_PAGE_DOWN:
		viewport->top += step;
		FALLTHROUGH;
	case PRESS_DOWN:
	case 'j':
		viewport->cursor += step;
		return true;
	case PRESS_HOME:
	case 'g':
		viewport->cursor = 0;
		return true;
	case PRESS_END:
	case 'G':
		viewport->cursor = page->lines.count;
		return true;
	case '<':
		viewport->left -= MIN(viewport->left, SIDE_STEP);
		return true;
	case '>':
		viewport->left += SIDE_STEP;
		return true;
	default:
		return false;
	}
}
