#include "text/graph_text.h"

#include <math.h>

#include "base/words.h"
#include "text/cells.h"

#define MARGIN "            "
#define LEVEL_WIDTH 11

bool string_to_percent(const char *string, double *out)
{
	char *end;
	*out = strtod(string, &end);
	return end != string && !end[strspn(end, "% ")] && *out >= 0 && *out <= 100;
}

/* Which of the `names` starts with `word`; or -1. */
static int find_word(const char *word, const char *const *names)
{
	for (int i = 0; names[i]; i++) {
		if (starts_with(names[i], word))
			return i;
	}
	return -1;
}

#define FIND_WORD(word, ...) find_word(word, (const char *const[]){ __VA_ARGS__, NULL })

static bool apply_word(struct graph_style *style, const char *word)
{
	int layout = FIND_WORD(word, "graph", "fractal", "flat", "folded", "none");
	int order = FIND_WORD(word, "caller", "callee");
	int key = FIND_WORD(word, "function", "srcline", "address");
	int value = FIND_WORD(word, "percent", "period", "count");
	if (layout >= 0)
		style->layout = (enum graph_layout)layout;
	else if (order >= 0)
		style->order = order ? ORDER_CALLEE : ORDER_CALLER;
	else if (key >= 0)
		style->key = (enum graph_key)key;
	else if (value >= 0)
		style->value = (enum graph_value)value;
	return layout >= 0 || order >= 0 || key >= 0 || value >= 0;
}

struct error *graph_style_parse(struct graph_style *style, const char *text)
{
	AUTO(arena) scratch = { 0 };
	AUTO(strings) words = { 0 };
	string_split(&scratch, text, ",", &words);
	bool has_threshold = false;
	vec_each (word, &words) {
		if (apply_word(style, *word))
			continue;
		if (has_threshold ? !string_to_unsigned(*word, &style->branch_limit)
				  : !string_to_percent(*word, &style->threshold))
			return error_hint(
				error_new(ERR_USAGE, "Invalid callchain option: %s", *word),
				"-g takes graph|fractal|flat|folded|none, a threshold, a limit, caller|callee, function|srcline|address and percent|period|count");
		has_threshold = true;
	}
	return NULL;
}

/* One whole chain of the flat and folded layouts. */
struct whole_chain {
	struct weight weight;
	const char *frames;
};

DEFINE_VEC(whole_chains, struct whole_chain)

struct drawing {
	struct call_graph *graph;
	const struct graph_style *style;
	uint64_t total, least; /* the period that shares are of, and that a branch must reach */
	struct text prefix; /* the margin and the bars of the levels above; or the chain so far */
	struct branches branches; /* a stack: each level's lie above its parent's */
	struct whole_chains chains;
	struct arena arena;
	struct text *out;
};

static void drawing_drop(struct drawing *drawing)
{
	text_drop(&drawing->prefix);
	branches_drop(&drawing->branches);
	whole_chains_drop(&drawing->chains);
	arena_drop(&drawing->arena);
}

static uint64_t threshold_of(const struct graph_style *style, uint64_t whole)
{
	return (uint64_t)fmin((double)whole * (style->threshold / 100), 0x1p63);
}

static void add_value(const struct drawing *drawing, struct weight weight, uint64_t whole)
{
	enum graph_value value = drawing->style->value;
	if (value == VALUE_PERCENT)
		text_printf(drawing->out, "%.2f%%", percent_of(weight.period, whole));
	else
		text_add_decimal(drawing->out,
				 value == VALUE_PERIOD ? weight.period : weight.samples, 0, ' ');
}

static void add_prefix(const struct drawing *drawing, const char *then)
{
	text_add_bytes(drawing->out, drawing->prefix.at, drawing->prefix.count);
	text_add(drawing->out, then);
}

static void add_name_line(const struct drawing *drawing, const struct profile_frame *frame)
{
	call_graph_add_name(drawing->graph, frame, drawing->out);
	text_add_char(drawing->out, '\n');
}

/* The frames after the branch's own, as far as all of its stacks stay together. */
static void draw_run(struct drawing *drawing, struct branch *branch)
{
	while (call_graph_follow(drawing->graph, branch)) {
		add_prefix(drawing, "");
		add_name_line(drawing, branch->frame);
	}
}

static void draw_fork(struct drawing *drawing, struct branch parent, bool is_trunk);

static void draw_branch(struct drawing *drawing, struct branch branch, uint64_t whole, bool is_last)
{
	add_prefix(drawing, "|          \n");
	add_prefix(drawing, is_last ? " --" : "|--");
	add_value(drawing, branch.weight, whole);
	text_add(drawing->out, "--");
	add_name_line(drawing, branch.frame);
	text_add(&drawing->prefix, is_last ? "           " : "|          ");
	draw_run(drawing, &branch);
	draw_fork(drawing, branch, false);
	drawing->prefix.count -= LEVEL_WIDTH;
}

/* In a fractal, shares are of the row at first, and then of what goes on from the parent. */
static void draw_fork(struct drawing *drawing, struct branch parent, bool is_trunk)
{
	struct branches *branches = &drawing->branches;
	size_t first = branches->count;
	call_graph_open(drawing->graph, &parent, drawing->least, branches);
	bool fractal = drawing->style->layout == LAYOUT_FRACTAL;
	struct weight rest = is_trunk ? parent.weight : (struct weight){ 0 };
	for (size_t i = first; !is_trunk && i < branches->count; i++)
		weight_add(&rest, branches->at[i].weight);
	uint64_t whole = fractal ? rest.period : drawing->total;

	size_t end = first;
	uint64_t limit = drawing->style->branch_limit;
	while (end < branches->count && (!limit || end - first < limit) &&
	       branches->at[end].weight.period >= threshold_of(drawing->style, whole))
		weight_remove(&rest, branches->at[end++].weight);
	bool has_rest = fractal && rest.period && end > first;
	for (size_t i = first; i < end; i++)
		draw_branch(drawing, branches->at[i], whole, i + 1 == end && !has_rest);
	if (has_rest) {
		add_prefix(drawing, " --");
		add_value(drawing, rest, whole);
		text_add(drawing->out, "--[...]\n");
	}
	branches->count = first;
}

static void draw_tree(struct drawing *drawing, struct branch root,
		      const struct profile_function *above)
{
	size_t start = drawing->out->count;
	text_add(&drawing->prefix, MARGIN);
	bool has_trunk = call_graph_follow(drawing->graph, &root);
	if (has_trunk && root.frame->function == above)
		has_trunk = call_graph_follow(drawing->graph, &root);
	if (has_trunk) {
		text_add(drawing->out, MARGIN "|\n" MARGIN "---");
		add_name_line(drawing, root.frame);
		text_add(&drawing->prefix, "   ");
		draw_run(drawing, &root);
	}
	draw_fork(drawing, root, true);
	if (drawing->out->count > start)
		text_add_char(drawing->out, '\n');
}

static void add_to_chain(struct drawing *drawing, const struct profile_frame *frame)
{
	struct text *chain = &drawing->prefix;
	if (drawing->style->layout == LAYOUT_FLAT) {
		text_add(chain, MARGIN "    ");
		call_graph_add_name(drawing->graph, frame, chain);
		text_add_char(chain, '\n');
		return;
	}
	text_add_char(chain, chain->count ? ';' : ' ');
	size_t start = chain->count;
	call_graph_add_name(drawing->graph, frame, chain);
	text_replace(chain, start, ';', ':');
}

static void find_chains(struct drawing *drawing, struct branch branch)
{
	struct branches *branches = &drawing->branches;
	size_t first = branches->count, chain_size = drawing->prefix.count;
	if (branch.frame)
		add_to_chain(drawing, branch.frame);
	call_graph_open(drawing->graph, &branch, drawing->least, branches);
	struct weight own = branch.weight;
	for (size_t i = first, end = branches->count; i < end; i++) {
		weight_remove(&own, branches->at[i].weight);
		if (branches->at[i].weight.period >= drawing->least)
			find_chains(drawing, branches->at[i]);
	}
	if (branch.frame && own.samples && own.period >= drawing->least)
		vec_push(&drawing->chains,
			 (struct whole_chain){ own, arena_strdup(&drawing->arena,
								 text_string(&drawing->prefix)) });
	branches->count = first;
	drawing->prefix.count = chain_size;
}

static int compare_chains(const struct whole_chain *a, const struct whole_chain *b)
{
	return COMPARE(b->weight.period, a->weight.period);
}

DEFINE_SORT(sort_chains, struct whole_chain, compare_chains)

static void draw_chains(struct drawing *drawing, struct branch root)
{
	find_chains(drawing, root);
	struct whole_chains *chains = &drawing->chains;
	sort_chains(chains->at, chains->count);
	if (drawing->style->branch_limit)
		chains->count = MIN(chains->count, drawing->style->branch_limit);
	bool flat = drawing->style->layout == LAYOUT_FLAT;
	vec_each (chain, chains) {
		text_add_repeated(drawing->out, ' ', flat ? LEVEL_WIDTH : 0);
		add_value(drawing, chain->weight, drawing->total);
		text_printf(drawing->out, "%s%s\n", flat ? "\n" : "", chain->frames);
	}
}

void graph_text_add(struct call_graph *graph, const struct row *row,
		    const struct graph_style *style, bool name_is_above, struct text *out)
{
	const struct ranking *ranking = row->ranking;
	AUTO(drawing) drawing = {
		.graph = graph, .style = style, .total = ranking->totals->period, .out = out
	};
	if (style->layout != LAYOUT_FRACTAL)
		drawing.least = threshold_of(style, drawing.total);
	if (row->figures->children.period < drawing.least)
		return;
	struct branch root = call_graph_root(graph, row,
					     ranking->options.from_callers ? GRAPH_FROM_CALLERS
									   : GRAPH_FROM_CALLEES);
	if (style->layout == LAYOUT_GRAPH || style->layout == LAYOUT_FRACTAL)
		draw_tree(&drawing, root, name_is_above ? row->frame->function : NULL);
	else
		draw_chains(&drawing, root);
}
