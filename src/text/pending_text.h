/* text/pending_text.h: the calls and spans that have not ended, oldest first. */
#pragma once

#include "profile/kept_items.h"
#include "text/frames.h"
#include "text/trace_text.h"

/* Sorts `pending`. Ages count until `now`. `style` is NULL for JSON, which has an object for each;
 * text gathers them by event and stack. */
void pending_add_text(struct pending_items *pending, uint64_t now, const struct trace_style *style,
		      struct frame_printer *frames, struct text *out);
