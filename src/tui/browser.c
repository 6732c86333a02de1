#include "tui/browser.h"

#include "profile/live_profile.h"
#include "tui/outline.h"
#include "tui/screen.h"

#define WIDEST_KEY 24

enum page_kind { PAGE_OUTLINE, PAGE_SOURCE, PAGE_HELP, PAGE_KINDS };

static const char *const key_hints[PAGE_KINDS] = {
	[PAGE_OUTLINE] = "Enter unfold  / search  t thread  d library  a annotate  ? help  q quit",
	[PAGE_SOURCE] = "Enter follow a call or jump  s source only  H hottest line  Esc or q back",
	[PAGE_HELP] = "Esc or q back",
};

static const char *const help[] = {
	"Up Down j k       move; PgUp PgDn Home End move further, and < > sideways",
	"Enter + e         unfold or fold the callees and callers of this line",
	"Right Left        unfold; fold, go to the line above it, or undo a zoom",
	"E C               unfold or fold everything",
	"/                 search: show only the functions whose names hold this text",
	"t                 zoom to this line's thread, or back out",
	"d                 zoom to this line's program or library, or back out",
	"o                 order the rows by Self, or by Children again",
	"Esc               undo the search, and then the zooms",
	"a                 annotate this function: its instructions and source, with their shares",
	"s                 the same, with the source alone",
	"  then Enter      go into the function that a line calls, or to a jump's target",
	"Tab               go to the next event",
	"f                 in top: pause or resume",
	"q                 quit",
};

struct browser {
	const struct profile *profile;
	struct profile *shown; /* keys act on what is on the screen, while a live profile fades */
	struct browser_options options;
	struct screen *screen;
	struct ranking *ranking; /* NULL while there are no samples */
	size_t group; /* which of the event groups */
	struct folds folds;

	enum page_kind page_kind;
	struct page pages[PAGE_KINDS];
	struct viewport viewports[PAGE_KINDS];
	struct browsed_listing listing;
	bool only_lists; /* leaving the listing quits */

	const char *zoomed_comm;
	struct text search, note, message;
	bool typing, paused, quit;
};

static const struct page_line *selected_line(const struct browser *browser)
{
	const struct page_lines *lines = &browser->pages[PAGE_OUTLINE].lines;
	size_t cursor = browser->viewports[PAGE_OUTLINE].cursor;
	return cursor < lines->count ? &lines->at[cursor] : NULL;
}

static void rank(struct browser *browser)
{
	AUTO(arena) scratch = { 0 };
	AUTO(event_groups) groups = { 0 };
	const struct profile *profile = browser->shown ? browser->shown : browser->profile;
	event_groups_find(&scratch, profile, browser->options.grouping, &groups);
	struct ranking_options *options = &browser->options.ranking;
	options->filter.symbol_part = browser->search.count ? text_string(&browser->search) : NULL;
	ranking_free(TAKE(browser->ranking));
	if (groups.count)
		browser->ranking =
			ranking_new(profile, groups.at[browser->group % groups.count], options);
}

static void complete_heading(const struct browser *browser, struct page *page)
{
	const struct row_filter *filter = &browser->options.ranking.filter;
	AUTO(text) heading = { 0 };
	if (filter->one_thread) {
		text_add(&heading, "Thread: ");
		text_add_name(&heading, browser->zoomed_comm);
		text_printf(&heading, " (%d), ", (int32_t)filter->tid);
	}
	if (filter->object) {
		text_add(&heading, "DSO: ");
		text_add_name(&heading, filter->object->short_name);
		text_add(&heading, ", ");
	}
	if (filter->symbol_part) {
		text_add(&heading, "Search: ");
		text_add_name(&heading, filter->symbol_part);
		text_add(&heading, ", ");
	}
	text_add(&heading, browser->options.ranking.by_self ? "By Self, " : "");
	text_add(&heading, page->heading ? page->heading : "No samples yet");
	text_add_bytes(&heading, browser->note.at, browser->note.count);
	page->heading = page_keep(page, &heading);
}

/* The cursor stays with its line, except at the very top of a view that reorders itself. */
static void make_outline(struct browser *browser)
{
	struct page *page = &browser->pages[PAGE_OUTLINE];
	struct viewport *viewport = &browser->viewports[PAGE_OUTLINE];
	const struct page_line *selected = selected_line(browser);
	bool follow = selected && (viewport->cursor || browser->folds.chosen.count);
	uint64_t key = follow ? selected->key : 0;
	page_drop(page);
	if (browser->ranking)
		outline_make(browser->ranking, &browser->options.table, &browser->folds, page);
	complete_heading(browser, page);
	viewport->cursor = 0;
	for (size_t i = 0; follow && i < page->lines.count; i++) {
		if (page->lines.at[i].key == key)
			viewport->cursor = i;
	}
}

static void rank_anew(struct browser *browser)
{
	rank(browser);
	make_outline(browser);
}

/* After anything that may have opened or closed the listing. Frees `err`. */
static void settle_listing(struct browser *browser, struct error *err)
{
	browser->page_kind = browser->listing.trail.count ? PAGE_SOURCE : PAGE_OUTLINE;
	browser->quit |= browser->only_lists && !browser->listing.trail.count;
	if (err) {
		browser->message.count = 0;
		text_add_name(&browser->message, err->text);
	}
	error_free(err);
}

static void annotate(struct browser *browser, const struct profile_function *function,
		     bool source_only)
{
	settle_listing(browser,
		       listing_enter(&browser->listing, browser->ranking, function, source_only));
}

static void draw(struct browser *browser)
{
	AUTO(text) status = { 0 };
	if (browser->typing) {
		text_add(&status, "Search: ");
		text_add_printable(&status, browser->search.at, browser->search.count);
		text_add_char(&status, '_');
	} else if (browser->message.count) {
		text_add(&status, text_string(&browser->message));
	} else {
		text_add(&status, browser->paused ? "Paused: f resumes  " : "");
		text_add(&status, key_hints[browser->page_kind]);
	}
	screen_draw(browser->screen, &browser->pages[browser->page_kind],
		    &browser->viewports[browser->page_kind], text_string(&status));
}

static void type_search(struct browser *browser, int key)
{
	struct text *search = &browser->search;
	if (key == PRESS_ENTER || key == PRESS_ESCAPE) {
		browser->typing = false;
		search->count = key == PRESS_ENTER ? search->count : 0;
	} else if (key == PRESS_ERASE && search->count) {
		const char *typed = text_string(search);
		search->count = cell_prefix_size(typed, cell_width(typed) - 1);
	} else if (key >= ' ' && key < PRESS_NOTHING) {
		text_add_char(search, (char)key);
	}
	browser->viewports[PAGE_OUTLINE] = (struct viewport){ 0 };
	rank_anew(browser);
}

static void zoom_out(struct browser *browser)
{
	struct row_filter *filter = &browser->options.ranking.filter;
	if (browser->search.count)
		browser->search.count = 0;
	else if (filter->object)
		filter->object = NULL;
	else
		filter->one_thread = false;
	rank_anew(browser);
}

static void set_open(struct browser *browser, const struct page_line *line, bool open)
{
	if (line->fold == FOLD_NONE)
		return;
	folds_set(&browser->folds, line->key, open);
	make_outline(browser);
}

static void step_back(struct browser *browser, const struct page_line *line)
{
	if (line->fold == FOLD_OPEN) {
		set_open(browser, line, false);
	} else if (line->depth) {
		for (unsigned depth = line->depth; line->depth >= depth; line--)
			browser->viewports[PAGE_OUTLINE].cursor--;
	} else {
		zoom_out(browser);
	}
}

static void act_on_line(struct browser *browser, const struct page_line *line, int key)
{
	struct row_filter *filter = &browser->options.ranking.filter;
	switch (key) {
	case PRESS_ENTER:
	case '+':
	case ' ':
	case 'e':
		if (line->fold == FOLD_NONE && key == PRESS_ENTER)
			annotate(browser, line->function, false);
		else
			set_open(browser, line, line->fold == FOLD_CLOSED);
		break;
	case PRESS_RIGHT:
		set_open(browser, line, true);
		break;
	case PRESS_LEFT:
	case '-':
		step_back(browser, line);
		break;
	case 't':
		filter->one_thread = !filter->one_thread;
		filter->tid = line->tid;
		browser->zoomed_comm = line->comm;
		rank_anew(browser);
		break;
	case 'd':
		filter->object = filter->object ? NULL : line->function->object;
		rank_anew(browser);
		break;
	case 'a':
	case 's':
		annotate(browser, line->function, key == 's');
		break;
	default:
		break;
	}
}

static void act_on_outline(struct browser *browser, int key)
{
	switch (key) {
	case 'q':
		browser->quit = true;
		break;
	case '/':
		browser->typing = true;
		browser->search.count = 0;
		break;
	case PRESS_ESCAPE:
		zoom_out(browser);
		break;
	case 'E':
	case 'C':
		folds_reset(&browser->folds, key == 'E');
		make_outline(browser);
		break;
	case 'o':
		browser->options.ranking.by_self ^= true;
		browser->viewports[PAGE_OUTLINE] = (struct viewport){ 0 };
		rank_anew(browser);
		break;
	case '\t':
		browser->group++;
		rank_anew(browser);
		break;
	case 'f':
		browser->paused = browser->options.live && !browser->paused;
		break;
	default:
		if (selected_line(browser))
			act_on_line(browser, selected_line(browser), key);
	}
}

static void act(struct browser *browser, int key)
{
	enum page_kind page_kind = browser->page_kind;
	browser->message.count = 0;
	if (key == PRESS_HANG_UP)
		browser->quit = true;
	else if (browser->typing)
		type_search(browser, key);
	else if (screen_scroll(browser->screen, &browser->pages[page_kind], key,
			       &browser->viewports[page_kind]))
		return;
	else if (key == '?' || key == 'h')
		browser->page_kind = PAGE_HELP;
	else if (page_kind == PAGE_OUTLINE)
		act_on_outline(browser, key);
	else if (page_kind == PAGE_SOURCE)
		settle_listing(browser, listing_act(&browser->listing, browser->ranking, key));
	else if (key == 'q' || key == PRESS_ESCAPE || key == PRESS_LEFT)
		settle_listing(browser, NULL);
}

bool browser_interact(struct browser *browser)
{
	while (!browser->quit) {
		int key = screen_read_key(browser->screen, !browser->options.live);
		if (key == PRESS_NOTHING && browser->options.live)
			return true;
		if (key != PRESS_NOTHING && key != PRESS_REDRAW)
			act(browser, key);
		draw(browser);
	}
	return false;
}

void browser_update(struct browser *browser, const char *note)
{
	if (browser->paused)
		return;
	browser->note.count = 0;
	text_add_name(&browser->note, note);
	AUTO(profile) *shown_before UNUSED = browser->shown;
	browser->shown = browser->options.live ? profile_copy(browser->profile) : NULL;
	rank_anew(browser);
	if (browser->page_kind == PAGE_SOURCE)
		settle_listing(browser, listing_refresh(&browser->listing, browser->ranking));
	screen_forget(browser->screen);
	draw(browser);
}

struct error *browser_annotate(struct browser *browser, const struct profile_function *function,
			       bool only_that)
{
	struct error *err = listing_enter(&browser->listing, browser->ranking, function,
					  browser->options.listing.style.source_only);
	if (err && only_that)
		return err;
	browser->only_lists = only_that;
	settle_listing(browser, err);
	draw(browser);
	return NULL;
}

struct error *browser_open(const struct profile *profile, const struct browser_options *options,
			   struct browser **out)
{
	struct screen *screen;
	TRY(screen_open(&screen));
	struct browser *browser = *out = NEW(struct browser);
	*browser = (struct browser){ .profile = profile, .options = *options, .screen = screen };
	browser->group = options->first_group;
	browser->listing = (struct browsed_listing){ options->listing, &browser->pages[PAGE_SOURCE],
						     &browser->viewports[PAGE_SOURCE] };
	browser->options.ranking.with_visits = true;
	browser->options.table.separator = NULL;
	browser->options.table.widest_key = WIDEST_KEY;
	if (options->ranking.filter.symbol_part)
		text_add(&browser->search, options->ranking.filter.symbol_part);
	browser->pages[PAGE_HELP].heading = "Keys";
	for (size_t i = 0; i < COUNT(help); i++)
		vec_push(&browser->pages[PAGE_HELP].lines, (struct page_line){ .text = help[i] });
	return NULL;
}

void browser_free(struct browser *browser)
{
	if (!browser)
		return;
	screen_free(browser->screen);
	browsed_listing_drop(&browser->listing);
	ranking_free(browser->ranking);
	profile_free(browser->shown);
	folds_reset(&browser->folds, false);
	for (enum page_kind page_kind = 0; page_kind < PAGE_KINDS; page_kind++)
		page_drop(&browser->pages[page_kind]);
	text_drop(&browser->search);
	text_drop(&browser->note);
	text_drop(&browser->message);
	free(browser);
}
