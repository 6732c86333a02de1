#include "text/report_json.h"

#include <inttypes.h>

#include "text/json.h"

static void add_weight(struct weight weight, struct text *out)
{
	text_printf(out, "\"samples\":%" PRIu64 ",\"period\":%" PRIu64, weight.samples,
		    weight.period);
}

static void add_figures(const char *key, const struct row *row, struct weight weight,
			struct text *out)
{
	text_printf(out, "\"%s\":{", key);
	add_weight(weight, out);
	text_printf(out, ",\"percent\":%.4f}",
		    percent_of(weight.period, row->ranking->totals->period));
}

static void add_function(const struct row *row, struct text *out)
{
	const struct profile_function *function = row->frame->function;
	json_add_member(out, "symbol", function->name);
	if (!function->name)
		text_printf(out, ",\"address\":\"0x%" PRIx64 "\"", function->address);
	text_printf(out, ",\"inlined\":%s,\"kernel\":%s", function->inlined ? "true" : "false",
		    column_frame_in_kernel(row->ranking->profile, row->tally, row->frame)
			    ? "true"
			    : "false");
}

static void add_key(const struct row *row, const struct column *column, const char *cell,
		    struct text *out)
{
	const struct columns *columns = row->ranking->options.columns;
	const struct tally_key *key = &row->tally->key;
	const struct profile_function *function = row->frame->function;
	text_add_char(out, ',');
	switch (column->kind) {
	case COLUMN_PID:
		text_printf(out, "\"pid\":%d,\"tid\":%d", (int32_t)key->pid, (int32_t)key->tid);
		if (!columns_have(columns, COLUMN_COMM)) {
			text_add_char(out, ',');
			json_add_member(out, "comm", key->comm);
		}
		break;
	case COLUMN_COMM:
		json_add_member(out, "comm", key->comm);
		break;
	case COLUMN_CPU:
		text_printf(out, "\"cpu\":%d", (int32_t)key->cpu);
		break;
	case COLUMN_TIME:
		text_printf(out, "\"time_ns\":%" PRIu64, key->time);
		break;
	case COLUMN_SYMBOL:
		add_function(row, out);
		break;
	case COLUMN_SYMBOL_OFFSET:
		if (function->name && !function->inlined)
			text_printf(out, "\"offset\":%" PRIu64, profile_frame_offset(row->frame));
		else
			json_add_member(out, "offset", NULL);
		if (!columns_have(columns, COLUMN_SYMBOL)) {
			text_add_char(out, ',');
			add_function(row, out);
		}
		break;
	default:
		json_add_member(out, column_name(column->kind), cell);
	}
}

static void add_row(const struct row *row, struct text *out)
{
	const struct ranking_options *options = &row->ranking->options;
	const struct column_list *columns = &options->columns->list;
	text_add_char(out, '{');
	add_figures("self", row, row->figures->self, out);
	if (options->children) {
		text_add_char(out, ',');
		add_figures("children", row, row->figures->children, out);
	}
	for (size_t i = 0; i < columns->count; i++) {
		if (row->cells[i] && columns->at[i].kind != COLUMN_FIELD)
			add_key(row, &columns->at[i], row->cells[i], out);
	}
	bool has_fields = false;
	for (size_t i = 0; i < columns->count; i++) {
		if (!row->cells[i] || columns->at[i].kind != COLUMN_FIELD)
			continue;
		text_add(out, has_fields ? "," : ",\"fields\":{");
		has_fields = true;
		text_add_json(out, columns->at[i].title, strlen(columns->at[i].title));
		text_add_char(out, ':');
		text_add_json(out, row->cells[i], strlen(row->cells[i]));
	}
	text_add(out, has_fields ? "}}" : "}");
}

struct error *report_write_json(const struct ranking *ranking, const struct table_style *style,
				struct output *output)
{
	struct text *out = &output->text;
	text_add_char(out, '{');
	json_add_member(out, "event", ranking->group.at[0]->name);
	text_add_char(out, ',');
	add_weight(*ranking->totals, out);
	text_add(out, ",\"rows\":[");
	const char *separator = "\n";
	vec_each (row, &ranking->rows) {
		if (row_share(row) < style->percent_limit)
			continue;
		text_add(out, separator);
		separator = ",\n";
		add_row(row, out);
		TRY(output_drain(output));
	}
	text_add(out, "]}");
	return NULL;
}
