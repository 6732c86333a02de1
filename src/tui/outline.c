#include "tui/outline.h"

#include <inttypes.h>

#define INDENT 2
#define DEEPEST_INDENT 60

void folds_reset(struct folds *folds, bool all_open)
{
	fold_choices_drop(&folds->chosen);
	folds->all_open = all_open;
}

void folds_set(struct folds *folds, uint64_t key, bool open)
{
	fold_choices_insert(&folds->chosen, key, NULL)->value = open;
}

struct outliner {
	const struct table_style *style;
	const struct folds *folds;
	uint64_t total;
	struct call_graph graph;
	struct branches branches; /* a stack: each level's lie above its parent's */
	struct text text;
	struct page *page;
};

static void outliner_drop(struct outliner *outliner)
{
	call_graph_drop(&outliner->graph);
	branches_drop(&outliner->branches);
	text_drop(&outliner->text);
}

/* Settles whether the line is open, and starts its text with the sign of that. */
static void start_line(struct outliner *outliner, struct page_line *line, bool has_more,
		       bool open_by_default)
{
	const struct folds *folds = outliner->folds;
	const bool *chosen = fold_choices_find(&folds->chosen, line->key);
	bool open = open_by_default ||
		    (folds->all_open && line->share >= outliner->style->graph.threshold);
	line->fold = !has_more ? FOLD_NONE : (chosen ? *chosen : open) ? FOLD_OPEN : FOLD_CLOSED;
	text_add_repeated(&outliner->text, ' ', INDENT * MIN(line->depth, DEEPEST_INDENT));
	text_add(&outliner->text, line->fold == FOLD_NONE   ? "  "
				  : line->fold == FOLD_OPEN ? "- "
							    : "+ ");
}

static void end_line(struct outliner *outliner, struct page_line line)
{
	line.text = page_keep(outliner->page, &outliner->text);
	vec_push(&outliner->page->lines, line);
}

/* An only branch is open from the start: there is nothing to choose. */
static void add_branches(struct outliner *outliner, struct branch parent, struct page_line above)
{
	struct branches *branches = &outliner->branches;
	size_t first = branches->count;
	call_graph_open(&outliner->graph, &parent, 0, branches);
	for (size_t i = first, end = branches->count; i < end; i++) {
		struct branch branch = branches->at[i];
		struct page_line line = above;
		line.function = branch.frame->function;
		line.key = hash_pair(above.key, line.function->id);
		line.share = percent_of(branch.weight.period, outliner->total);
		line.depth++;
		start_line(outliner, &line, branch.cursor_count, end == first + 1);
		text_printf(&outliner->text, "%.2f%%  ", line.share);
		call_graph_add_name(&outliner->graph, branch.frame, &outliner->text);
		end_line(outliner, line);
		if (line.fold == FOLD_OPEN)
			add_branches(outliner, branch, line);
	}
	branches->count = first;
}

static void add_graph(struct outliner *outliner, const struct row *row, struct page_line line,
		      enum graph_shape shape)
{
	struct branch root = call_graph_root(&outliner->graph, row, shape);
	if (!root.cursor_count)
		return;
	line.key = hash_pair(line.key, shape);
	line.depth++;
	start_line(outliner, &line, true, true);
	text_add(&outliner->text, shape == GRAPH_CALLEES_OF_ROW ? "callees" : "callers");
	end_line(outliner, line);
	if (line.fold == FOLD_OPEN)
		add_branches(outliner, root, line);
}

static uint64_t key_of(const struct row *row)
{
	const struct columns *columns = row->ranking->options.columns;
	uint64_t key = columns_have(columns, COLUMN_SYMBOL) ? row->frame->function->id : 0;
	for (size_t i = 0; i < columns->list.count; i++)
		key = row->cells[i] ? hash_pair(key, hash_string(row->cells[i])) : key;
	return key;
}

void outline_make(const struct ranking *ranking, const struct table_style *style,
		  const struct folds *folds, struct page *out)
{
	AUTO(table_layout) layout = table_layout_of(ranking, style);
	AUTO(outliner) outliner = {
		.style = style,
		.folds = folds,
		.total = ranking->totals->period,
		.graph = { .profile = ranking->profile },
		.page = out,
	};
	uint64_t period = table_add_summary(ranking, &outliner.text);
	text_printf(&outliner.text, ", Event count (approx.): %" PRIu64, period);
	out->heading = page_keep(out, &outliner.text);
	text_add(&outliner.text, "  ");
	table_add_titles(&layout, &outliner.text);
	out->titles = page_keep(out, &outliner.text);

	size_t shown = 0;
	vec_each (row, &ranking->rows) {
		struct page_line line = {
			.share = row_share(row),
			.key = key_of(row),
			.function = row->frame->function,
			.comm = row->tally->key.comm,
			.tid = row->tally->key.tid,
		};
		if (line.share < style->percent_limit)
			continue;
		start_line(&outliner, &line, row->visits.count, false);
		table_add_row(&layout, row, &outliner.text);
		end_line(&outliner, line);
		if (line.fold == FOLD_OPEN) {
			add_graph(&outliner, row, line, GRAPH_CALLEES_OF_ROW);
			add_graph(&outliner, row, line, GRAPH_CALLERS_OF_ROW);
		}
		if (++shown == style->row_limit)
			break;
	}
}
