/* export/flame.h: a flame graph as one SVG file that needs nothing else.
 * It is a whole picture without its script, which adds zoom and search. Frames too narrow to see
 * are not drawn, but are in the file, and appear on zooming in. */
#pragma once

#include "base/file.h"
#include "profile/call_tree.h"

struct flame_style {
	const char *title;
	bool periods; /* widths are periods, not samples */
	bool periods_are_time; /* in nanoseconds */
	bool absolute; /* change is that of periods, not of shares; needs `periods` */
	bool marks_noise;
	bool icicle; /* the root is at the top */
};

/* A tree of two profiles has the widths of the new one, and is coloured by change. */
MUST_USE struct error *flame_write(const struct call_tree *tree, const struct flame_style *style,
				   struct output *output);
