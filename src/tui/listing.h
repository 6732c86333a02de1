/* tui/listing.h: a function's source as a page, with each line's share of its samples. */
#pragma once

#include "profile/ranking.h"
#include "tui/page.h"

/* Takes the samples of the ranking's first event and thread; the profile must be by address.
 * A line's total has the calls made from it. Lines of code that was inlined there follow.
 * ERR_NOT_FOUND if no sample in the function has a line. */
MUST_USE struct error *listing_make(const struct ranking *ranking,
				    const struct profile_function *function, struct page *out);
