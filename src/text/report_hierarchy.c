#include "text/report_hierarchy.h"

#define INDENT 3

DEFINE_VEC(row_pointers, const struct row *)

/* The rows that have the same keys down to one level. */
struct subtotal {
	struct row_pointers rows;
	struct figures *figures; /* by member of the group */
};

DEFINE_VEC(subtotals, struct subtotal)
DEFINE_NUMBER_TABLE(subtotal_indexes, size_t)

struct hierarchy {
	struct table_layout figures;
	struct shown_columns levels;
	struct call_graph graph;
	struct output *output;
};

static void hierarchy_drop(struct hierarchy *hierarchy)
{
	table_layout_drop(&hierarchy->figures);
	shown_columns_drop(&hierarchy->levels);
	call_graph_drop(&hierarchy->graph);
}

static int compare_subtotals(const struct subtotal *a, const struct subtotal *b)
{
	return COMPARE(b->figures->self.period, a->figures->self.period);
}

DEFINE_SORT(sort_subtotals, struct subtotal, compare_subtotals)

/* Equal cells are one pointer. At the last level each row stands alone, as namesakes do. */
static struct subtotals split(struct arena *arena, const struct row_pointers *rows, size_t cell,
			      bool is_last)
{
	struct subtotals parts = { 0 };
	AUTO(subtotal_indexes) indexes = { 0 };
	vec_each (at, rows) {
		const struct row *row = *at;
		size_t members = row->ranking->group.count;
		bool added;
		struct subtotal_indexes_entry *index = subtotal_indexes_insert(
			&indexes, is_last ? (uintptr_t)row : (uintptr_t)row->cells[cell], &added);
		if (added) {
			index->value = parts.count;
			vec_push(&parts,
				 (struct subtotal){
					 .figures = ARENA_ARRAY(arena, struct figures, members) });
		}
		struct subtotal *part = &parts.at[index->value];
		vec_push_in(arena, &part->rows, row);
		for (size_t i = 0; i < members; i++) {
			weight_add(&part->figures[i].self, row->figures[i].self);
			weight_add(&part->figures[i].children, row->figures[i].children);
			part->figures[i].in_kernel += row->figures[i].in_kernel;
		}
	}
	sort_subtotals(parts.at, parts.count);
	return parts;
}

static struct error *write_level(struct hierarchy *hierarchy, const struct row_pointers *rows,
				 size_t level)
{
	const struct table_style *style = hierarchy->figures.style;
	const struct shown_column *key = &hierarchy->levels.at[level];
	struct text *out = &hierarchy->output->text;
	bool is_last = level + 1 == hierarchy->levels.count;
	AUTO(arena) scratch = { 0 };
	AUTO(subtotals) parts = split(&scratch, rows, key->cell, is_last);
	vec_each (part, &parts) {
		struct row sum = *part->rows.at[0];
		sum.figures = part->figures;
		if (row_share(&sum) < style->percent_limit)
			continue;
		text_add_repeated(out, ' ', strlen("# ") + INDENT * level);
		table_add_row(&hierarchy->figures, &sum, out);
		text_printf(out, "  %s\n", sum.cells[key->cell]);
		if (!is_last)
			TRY(write_level(hierarchy, &part->rows, level + 1));
		else if (sum.visits.count && style->graph.layout != LAYOUT_NONE)
			graph_text_add(&hierarchy->graph, &sum, &style->graph, false, out);
		TRY(output_drain(hierarchy->output));
	}
	return NULL;
}

static void add_heading(struct hierarchy *hierarchy, const char *note, struct text *out)
{
	table_add_totals(hierarchy->figures.ranking, note, out);
	text_add(out, "# ");
	table_add_titles(&hierarchy->figures, out);
	vec_each (level, &hierarchy->levels) {
		const char *title = level->column.title;
		text_add(out, level == hierarchy->levels.at ? "  " : " / ");
		text_add_name(out, title + strspn(title, " "));
	}
	text_add(out, "\n#\n");
}

struct error *report_write_hierarchy(const struct ranking *ranking, const struct table_style *style,
				     const char *note, struct output *output)
{
	AUTO(hierarchy) hierarchy = { .figures = table_layout_of(ranking, style),
				      .graph = { ranking->profile, style->graph.key },
				      .output = output };
	AUTO(shown_columns) columns = hierarchy.figures.columns;
	hierarchy.figures.columns = (struct shown_columns){ 0 };
	vec_each (shown, &columns) {
		struct shown_columns *list = column_is_key(&shown->column)
						     ? &hierarchy.levels
						     : &hierarchy.figures.columns;
		vec_push(list, *shown);
	}
	if (!hierarchy.levels.count)
		return report_write(ranking, style, note, output);
	if (!style->quiet)
		add_heading(&hierarchy, note, &output->text);
	AUTO(row_pointers) rows = { 0 };
	vec_each (row, &ranking->rows)
		vec_push(&rows, row);
	TRY(write_level(&hierarchy, &rows, 0));
	text_add(&output->text, "\n\n");
	return NULL;
}
