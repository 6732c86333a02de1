/* tui/listing.h: the browser's annotation of a function, and the way back from its callees. */
#pragma once

#include "annotation/annotator.h"
#include "text/annotation_text.h"
#include "tui/screen.h"

struct listing_options {
	struct annotator_options annotator;
	struct annotation_style style;
};

struct listed_function {
	const struct profile_function *function;
	bool source_only;
	struct viewport viewport; /* as it was left for a callee */
};

DEFINE_VEC(listing_trail, struct listed_function)

/* Set the first three members, and zero the rest. */
struct browsed_listing {
	struct listing_options options;
	struct page *page;
	struct viewport *viewport;
	struct annotator *annotator;
	struct listing_trail trail; /* the last is shown; empty while none is */
	struct annotation_text text; /* which the page borrows */
};

void browsed_listing_drop(struct browsed_listing *listing);

/* In these, `ranking` is as for annotator_use, or NULL if there are no samples. */
/* Shows the function at its hottest line. A failure leaves the listing as it was. */
MUST_USE struct error *listing_enter(struct browsed_listing *listing, const struct ranking *ranking,
				     const struct profile_function *function, bool source_only);
/* Shows the figures anew. A failure closes the listing. */
MUST_USE struct error *listing_refresh(struct browsed_listing *listing,
				       const struct ranking *ranking);
MUST_USE struct error *listing_act(struct browsed_listing *listing, const struct ranking *ranking,
				   int key);
