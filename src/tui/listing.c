#include "tui/listing.h"

/* Lines kept in view above one that the cursor is moved to. */
#define LINES_ABOVE 10

void browsed_listing_drop(struct browsed_listing *listing)
{
	annotation_text_drop(&listing->text);
	listing_trail_drop(&listing->trail);
	annotator_free(listing->annotator);
}

static void add_rows(const struct annotation_rows *rows, struct page *page)
{
	vec_each (row, rows)
		vec_push(&page->lines,
			 (struct page_line){ .text = row->text, .share = row->share });
}

static struct error *show(struct browsed_listing *listing, const struct ranking *ranking,
			  const struct listed_function *listed)
{
	if (!ranking)
		return error_new(ERR_NOT_FOUND, "there are no samples");
	if (!listing->annotator)
		listing->annotator = annotator_new(&listing->options.annotator);
	annotator_use(listing->annotator, ranking);
	AUTO(annotation) annotation = { 0 };
	TRY(error_wrap(annotator_make(listing->annotator, listed->function, &annotation),
		       "cannot annotate %.60s", listed->function->name ?: "this address"));
	struct annotation_style style = listing->options.style;
	style.source_only = listed->source_only;
	annotation_text_drop(&listing->text);
	annotation_text_make(&annotation, &style, &listing->text);

	struct page *page = listing->page;
	page_drop(page);
	page->heading = listing->text.heading;
	page->titles = listing->text.titles;
	add_rows(&listing->text.preface, page);
	add_rows(&listing->text.rows, page);
	return NULL;
}

static void go_to(struct browsed_listing *listing, const struct annotation_row *row)
{
	size_t line = listing->text.preface.count + (size_t)(row - listing->text.rows.at);
	*listing->viewport = (struct viewport){ line, line - MIN(line, LINES_ABOVE) };
}

static void go_to_hottest(struct browsed_listing *listing)
{
	const struct annotation_row *hottest = listing->text.rows.at;
	vec_each (row, &listing->text.rows)
		hottest = row->share > hottest->share ? row : hottest;
	if (hottest)
		go_to(listing, hottest);
}

struct error *listing_enter(struct browsed_listing *listing, const struct ranking *ranking,
			    const struct profile_function *function, bool source_only)
{
	struct listed_function listed = { .function = function, .source_only = source_only };
	TRY(show(listing, ranking, &listed));
	if (listing->trail.count)
		vec_last(&listing->trail)->viewport = *listing->viewport;
	vec_push(&listing->trail, listed);
	go_to_hottest(listing);
	return NULL;
}

struct error *listing_refresh(struct browsed_listing *listing, const struct ranking *ranking)
{
	struct error *err = show(listing, ranking, vec_last(&listing->trail));
	if (err)
		listing->trail.count = 0;
	return err;
}

static struct error *follow(struct browsed_listing *listing, const struct ranking *ranking)
{
	const struct annotation_rows *rows = &listing->text.rows;
	size_t index = listing->viewport->cursor - listing->text.preface.count;
	struct annotation_row from =
		index < rows->count ? rows->at[index] : (struct annotation_row){ 0 };
	vec_each (row, rows) {
		if (from.jumps_to && row->label == from.jumps_to) {
			go_to(listing, row);
			return NULL;
		}
	}
	if (!from.callee)
		return error_new(ERR_NOT_FOUND, "this line calls nothing that has samples");
	return listing_enter(listing, ranking, from.callee, vec_last(&listing->trail)->source_only);
}

static struct error *go_back(struct browsed_listing *listing, const struct ranking *ranking)
{
	if (!--listing->trail.count)
		return NULL;
	*listing->viewport = vec_last(&listing->trail)->viewport;
	return listing_refresh(listing, ranking);
}

struct error *listing_act(struct browsed_listing *listing, const struct ranking *ranking, int key)
{
	struct listed_function *listed = vec_last(&listing->trail);
	switch (key) {
	case 'q':
	case PRESS_ESCAPE:
	case PRESS_LEFT:
		return go_back(listing, ranking);
	case PRESS_ENTER:
	case PRESS_RIGHT:
		return follow(listing, ranking);
	case 'a':
	case 's':
		listed->source_only = key == 's' && !listed->source_only;
		TRY(listing_refresh(listing, ranking));
		FALLTHROUGH;
	case 'H':
		go_to_hottest(listing);
		return NULL;
	default:
		return NULL;
	}
}
