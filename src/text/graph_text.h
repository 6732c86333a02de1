/* text/graph_text.h: a row's call graph in the layouts of `perf report --stdio`. */
#pragma once

#include "profile/call_graph.h"

enum graph_layout { LAYOUT_GRAPH, LAYOUT_FRACTAL, LAYOUT_FLAT, LAYOUT_FOLDED, LAYOUT_NONE };
enum graph_order { ORDER_DEFAULT, ORDER_CALLER, ORDER_CALLEE };
enum graph_value { VALUE_PERCENT, VALUE_PERIOD, VALUE_COUNT };

struct graph_style {
	enum graph_layout layout;
	enum graph_order order;
	enum graph_key key;
	enum graph_value value;
	double threshold; /* in percent */
	uint64_t branch_limit; /* under one frame; 0 is none */
};

#define GRAPH_DEFAULT_THRESHOLD 0.5

/* Applies the words of -g, such as "folded,0.1,callee". */
MUST_USE struct error *graph_style_parse(struct graph_style *style, const char *text);
/* A number from 0 to 100, with or without its sign. */
MUST_USE bool string_to_percent(const char *string, double *out);

/* Adds nothing if no branch reaches the threshold. With `name_is_above`, a first frame that is
 * the row's own function is left out. */
void graph_text_add(struct call_graph *graph, const struct row *row,
		    const struct graph_style *style, bool name_is_above, struct text *out);
