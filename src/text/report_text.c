#include "text/report_text.h"

#include <inttypes.h>

#include "base/listing.h"

#define PERCENT_WIDTH 8
#define COUNT_WIDTH 12
#define ROW_NS 1000
#define VISIT_NS 50 /* of a stack, in a row's call graph */

static void show_figure(struct table_layout *layout, enum column_kind kind)
{
	vec_each (shown, &layout->columns) {
		if (shown->column.kind == kind)
			return;
	}
	const struct ranking *ranking = layout->ranking;
	struct shown_column shown = { .column = column_of_kind(kind) };
	if (kind == COLUMN_SELF && ranking->options.children)
		shown.column.title = "Self";
	shown.width = ranking->group.count * (kind < COLUMN_SAMPLES ? PERCENT_WIDTH : COUNT_WIDTH);
	vec_push(&layout->columns, shown);
}

static void show_key(struct table_layout *layout, const struct column *column, size_t cell)
{
	const struct ranking *ranking = layout->ranking;
	size_t width = cell_width(column->title);
	const struct counted_field *fields = ranking->options.columns->fields.at;
	const struct tracepoint_field *field =
		column->kind == COLUMN_FIELD ? fields[column->field].field : NULL;
	if (field && !field->is_string) /* as in perf: room for it in hexadecimal */
		width = MAX(width, strlen("0x") + 2 * MIN(field->size, sizeof(uint64_t)));
	vec_each (row, &ranking->rows) {
		if (strlen(row->cells[cell]) > width)
			width = MAX(width, cell_width(row->cells[cell]));
	}
	vec_push(&layout->columns, (struct shown_column){ *column, cell, width });
}

static void show_usual_figures(struct table_layout *layout)
{
	const struct table_style *style = layout->style;
	if (layout->ranking->options.children)
		show_figure(layout, COLUMN_CHILDREN);
	show_figure(layout, COLUMN_SELF);
	if (style->with_cpu_modes) {
		show_figure(layout, COLUMN_SYSTEM);
		show_figure(layout, COLUMN_USER);
	}
	if (style->with_samples)
		show_figure(layout, COLUMN_SAMPLES);
	if (style->with_period)
		show_figure(layout, COLUMN_PERIOD);
}

struct table_layout table_layout_of(const struct ranking *ranking, const struct table_style *style)
{
	struct table_layout layout = { .ranking = ranking, .style = style };
	if (!style->only_named)
		show_usual_figures(&layout);
	const struct column_list *columns = &ranking->options.columns->list;
	for (size_t i = 0; i < columns->count; i++) {
		const struct column *column = &columns->at[i];
		if (!column_is_key(column))
			show_figure(&layout, column->kind);
		else if (ranking_has_column(ranking, column) &&
			 !(style->hidden >> column->kind & 1))
			show_key(&layout, column, i);
	}
	for (size_t i = 0; i < layout.columns.count; i++) {
		struct shown_column *shown = &layout.columns.at[i];
		size_t fixed = i < style->widths.count ? style->widths.at[i] : 0;
		if (!fixed && style->widest_key && column_is_key(&shown->column) &&
		    i + 1 < layout.columns.count)
			fixed = MIN(shown->width, style->widest_key);
		shown->cuts = fixed && fixed < shown->width;
		shown->width = fixed ? fixed : shown->width;
	}
	return layout;
}

void table_layout_drop(struct table_layout *layout)
{
	shown_columns_drop(&layout->columns);
	text_drop(&layout->scratch);
}

static void add_gap(const struct table_layout *layout, const struct shown_column *shown,
		    struct text *out)
{
	if (shown != layout->columns.at)
		text_add(out, layout->style->separator ? layout->style->separator : "  ");
}

static void add_text(struct table_layout *layout, const struct shown_column *shown,
		     const char *text, enum alignment alignment, struct text *out)
{
	if (shown->cuts) {
		layout->scratch.count = 0;
		text_add_bytes(&layout->scratch, text, cell_prefix_size(text, shown->width));
		text = text_string(&layout->scratch);
	}
	cell_add(text, shown->width, alignment, layout->style->separator, out);
}

static bool is_right_aligned(const struct column *column)
{
	return !column_is_key(column) || column->kind == COLUMN_FIELD;
}

void table_add_titles(struct table_layout *layout, struct text *out)
{
	vec_each (shown, &layout->columns) {
		AUTO(text) title = { 0 };
		text_add_name(&title, shown->column.title);
		add_gap(layout, shown, out);
		add_text(layout, shown, text_string(&title),
			 is_right_aligned(&shown->column) ? ALIGN_RIGHT : ALIGN_LEFT, out);
	}
}

static void add_figures(const struct table_layout *layout, const struct shown_column *shown,
			const struct row *row, struct text *out)
{
	const struct ranking *ranking = layout->ranking;
	enum column_kind kind = shown->column.kind;
	size_t start = out->count;
	int width = layout->style->separator ? 0 : (int)(shown->width / ranking->group.count);
	for (size_t i = 0; i < ranking->group.count; i++) {
		uint64_t figure = figure_of(&row->figures[i], kind);
		if (kind < COLUMN_SAMPLES)
			text_printf(out, " %*.2f%%", MAX(width - 2, 0),
				    percent_of(figure, ranking->totals[i].period));
		else
			text_printf(out, " %*" PRIu64, MAX(width - 1, 0), figure);
	}
	text_pad_to(out, start + shown->width);
}

void table_add_row(struct table_layout *layout, const struct row *row, struct text *out)
{
	vec_each (shown, &layout->columns) {
		enum column_kind kind = shown->column.kind;
		add_gap(layout, shown, out);
		if (!column_is_key(&shown->column)) {
			add_figures(layout, shown, row, out);
			continue;
		}
		enum alignment alignment = kind == COLUMN_FIELD ? ALIGN_RIGHT : ALIGN_LEFT;
		if (shown == vec_last(&layout->columns) &&
		    (kind > COLUMN_DSO || kind == COLUMN_TRACE))
			alignment = ALIGN_RAGGED;
		add_text(layout, shown, row->cells[shown->cell], alignment, out);
	}
}

uint64_t table_add_summary(const struct ranking *ranking, struct text *out)
{
	struct weight all = { 0 };
	for (size_t i = 0; i < ranking->group.count; i++)
		weight_add(&all, ranking->totals[i]);
	const char *unit = " KMG";
	for (; all.samples > 1000 && unit[1]; unit++)
		all.samples /= 1000;
	text_printf(out, "Samples: %" PRIu64 "%c of event%s '", all.samples, *unit,
		    ranking->group.count > 1 ? "s" : "");

	const struct event *leader = ranking->group.at[0];
	bool was_group = ranking->group.count > 1 && ranking->group.at[1]->leader == leader;
	if (was_group) {
		bool named = leader->group_name && strcmp(leader->group_name, "{anon_group}") != 0;
		text_add_name(out, named ? leader->group_name : "anon group");
		text_add(out, " { ");
	}
	vec_each (event, &ranking->group) {
		text_add(out, *event == leader ? "" : ", ");
		text_add_name(out, (*event)->name);
	}
	text_add(out, was_group ? " }'" : "'");
	return all.period;
}

void table_add_totals(const struct ranking *ranking, const char *note, struct text *out)
{
	text_add(out, "# ");
	uint64_t period = table_add_summary(ranking, out);
	text_add_name(out, note);
	text_printf(out, "\n# Event count (approx.): %" PRIu64 "\n#\n", period);
}

static void add_heading(struct table_layout *layout, const char *note, struct text *out)
{
	table_add_totals(layout->ranking, note, out);
	text_add(out, "# ");
	table_add_titles(layout, out);
	text_add_char(out, '\n');
	if (layout->style->separator)
		return;
	text_add(out, "# ");
	vec_each (shown, &layout->columns) {
		add_gap(layout, shown, out);
		text_add_repeated(out, '.', shown->width);
	}
	text_add(out, "\n#\n");
}

struct row_printer {
	struct table_layout layout;
	struct call_graph graph;
};

struct table_printing {
	struct listing listing;
	const struct ranking *ranking;
	const struct table_style *style;
	struct row_printer printers[LISTING_THREADS];
};

static void table_printing_drop(struct table_printing *printing)
{
	for (size_t i = 0; i < COUNT(printing->printers); i++) {
		text_drop(&printing->printers[i].layout.scratch);
		call_graph_drop(&printing->printers[i].graph);
	}
}

static size_t cost_of_row(const struct listing *listing, size_t index)
{
	const struct ranking *ranking =
		CONTAINER_OF(listing, struct table_printing, listing)->ranking;
	return ROW_NS + VISIT_NS * ranking->rows.at[index].visits.count;
}

static void print_rows(struct listing *listing, size_t thread, size_t first, size_t end,
		       struct text *out)
{
	struct table_printing *printing = CONTAINER_OF(listing, struct table_printing, listing);
	const struct table_style *style = printing->style;
	const struct column_list *columns = &printing->ranking->options.columns->list;
	bool name_is_above = columns->count && columns->at->kind == COLUMN_SYMBOL &&
			     style->graph.key == GRAPH_BY_FUNCTION;
	/* A copy shares no cache line with other threads. */
	struct row_printer printer = printing->printers[thread];
	for (size_t i = first; i < end; i++) {
		const struct row *row = &printing->ranking->rows.at[i];
		if (row_share(row) < style->percent_limit)
			continue;
		text_add(out, style->separator ? "" : "  ");
		table_add_row(&printer.layout, row, out);
		text_add_char(out, '\n');
		if (row->visits.count && style->graph.layout != LAYOUT_NONE)
			graph_text_add(&printer.graph, row, &style->graph, name_is_above, out);
	}
	printing->printers[thread] = printer;
}

/* The rows up to the last that is shown. */
static size_t count_rows(const struct ranking *ranking, const struct table_style *style)
{
	size_t count = 0;
	for (size_t shown = 0;
	     count < ranking->rows.count && (!style->row_limit || shown < style->row_limit);
	     count++)
		shown += row_share(&ranking->rows.at[count]) >= style->percent_limit;
	return count;
}

struct error *report_write(const struct ranking *ranking, const struct table_style *style,
			   const char *note, struct output *output)
{
	AUTO(table_layout) layout = table_layout_of(ranking, style);
	if (!style->quiet)
		add_heading(&layout, note, &output->text);
	text_drop(&layout.scratch);
	AUTO(table_printing) printing = { { count_rows(ranking, style), cost_of_row, print_rows },
					  ranking,
					  style };
	for (size_t i = 0; i < COUNT(printing.printers); i++)
		printing.printers[i] =
			(struct row_printer){ layout, { ranking->profile, style->graph.key } };
	TRY(listing_write(&printing.listing, output));
	text_add(&output->text, "\n\n");
	return NULL;
}
