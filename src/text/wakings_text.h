/* text/wakings_text.h: what `report --wakers` prints: each wait's stack, and then its waker's. */
#pragma once

#include "profile/wakings.h"
#include "text/report_text.h"

/* Shows the waits whose stacks have a function that passes the filter. Of the style, it heeds
 * `quiet`, the call graphs' threshold, and their layout if that is none. */
MUST_USE struct error *wakings_write(const struct wakings *wakings, const struct row_filter *filter,
				     const struct table_style *style, struct output *output);
