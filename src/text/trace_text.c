#include "text/trace_text.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/words.h"
#include "syscall/errors.h"

#define TIME_WIDTH 6 /* before the point, as in perf */
#define MAX_INDENT 100 /* levels of a tree */
#define CALL_WIDTH 70 /* from a call's name to its result */

#define PLAIN "\033[m"
#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define RED "\033[31m"
#define YELLOW "\033[33m"
#define CYAN "\033[36m"

static void paint(const struct trace_style *style, const char *colour, struct text *out)
{
	if (style->colour)
		text_add(out, colour);
}

static void add_ms(struct text *out, uint64_t ns, size_t width)
{
	uint64_t us = (ns + NS_PER_US / 2) / NS_PER_US;
	text_add_decimal(out, us / 1000, width, ' ');
	text_add_char(out, '.');
	text_add_decimal(out, us % 1000, 3, '0');
}

void trace_add_duration(struct text *out, uint64_t ns)
{
	static const char *const units[] = { " ns", " us", " ms", " s" };
	size_t unit = 0;
	uint64_t scale = 1;
	for (; unit + 1 < COUNT(units) && ns / scale >= 1000; unit++)
		scale *= 1000;
	text_add_decimal(out, ns / scale, 0, ' ');
	if (unit) {
		text_add_char(out, '.');
		text_add_decimal(out, ns % scale / (scale / 100), 2, '0');
	}
	text_add(out, units[unit]);
}

static void add_time(const struct trace_style *style, const struct trace_item *item,
		     struct text *out)
{
	add_ms(out, item->time - MIN(style->origin, item->time), TIME_WIDTH);
	text_add_char(out, ' ');
}

static void add_thread(const struct trace_item *item, struct text *out)
{
	text_add_name(out, item->comm);
	text_add_char(out, '/');
	text_add_decimal(out, item->tid, 0, ' ');
	text_add_char(out, ' ');
}

static void add_values(const struct trace_style *style, const struct hit *hit, struct text *out)
{
	for (size_t i = 0; i < hit->argument_count; i++) {
		text_add_char(out, ' ');
		paint(style, CYAN, out);
		text_add_name(out, hit->arguments[i].name);
		paint(style, PLAIN, out);
		text_add_char(out, '=');
		value_add_text(out, &hit->arguments[i]);
		if (hit->arguments[i].is_from_entry)
			text_add(out, " (at entry)");
	}
}

static void add_probe(const struct trace_style *style, const struct trace_item *item,
		      struct text *out)
{
	const struct hit *hit = item->hit;
	add_time(style, item, out);
	add_thread(item, out);
	text_add_repeated(out, ' ',
			  item->is_in_tree ? 2 * (size_t)MIN(item->depth, MAX_INDENT) : 0);
	paint(style, BOLD, out);
	text_add_name(out, hit->event);
	paint(style, PLAIN FAINT, out);
	if (hit->is_access) {
		text_add(out, " by ");
		if (hit->function)
			text_add_name(out, hit->function);
		else
			text_printf(out, "%#" PRIx64, hit->address);
	}
	if (hit->file && hit->line) {
		text_add(out, " (");
		text_add_name(out, path_base(hit->file));
		text_add_char(out, ':');
		text_add_decimal(out, hit->line, 0, ' ');
		text_add_char(out, ')');
	}
	paint(style, PLAIN, out);
	add_values(style, hit, out);
	if (hit->result) {
		text_add(out, " -> ");
		value_add_text(out, hit->result);
	}
	if (hit->end) {
		text_add(out, " until ");
		text_add_name(out, hit->end->event);
		add_values(style, hit->end, out);
	}
	if (item->part == PART_ONLY_ENTRY)
		text_add(out, " (not seen to return)");
	if (hit->is_call) {
		text_add(out, item->is_pending ? " pending for " : " in ");
		paint(style, YELLOW, out);
		trace_add_duration(out, hit->duration_ns);
		paint(style, PLAIN, out);
	}
	if (hit->is_doubtful || (item->is_pending && item->is_doubtful))
		text_add(out, " (doubtful: an end may have gone unseen)");
}

static void add_duration_column(const struct trace_style *style, const struct hit *hit,
				struct text *out)
{
	if (!hit->is_call) {
		text_add(out, "(         ): ");
		return;
	}
	text_add_char(out, '(');
	if (hit->duration_ns >= 10 * NS_PER_US)
		paint(style, hit->duration_ns >= NS_PER_MS ? RED : YELLOW, out);
	add_ms(out, hit->duration_ns, 2);
	text_add(out, " ms");
	paint(style, PLAIN, out);
	text_add(out, "): ");
}

/* What it points at, or else itself. NULL if it is left out: a call that is continued has only
 * what is new. */
static const struct value *shown_argument(const struct trace_item *item, size_t i)
{
	const struct pointee *pointee = item->pointees ? &item->pointees[i] : NULL;
	bool is_known = pointee && pointee->state != POINTEE_UNKNOWN &&
			pointee->value.kind != VALUE_UNAVAILABLE;
	if (item->part == PART_RETURN)
		return is_known && pointee->state == POINTEE_RETURNED ? &pointee->value : NULL;
	if (item->kind == ITEM_SYSCALL && item->plain_zeros >> i & 1)
		return NULL;
	return is_known ? &pointee->value : &item->hit->arguments[i];
}

static void add_arguments(const struct trace_item *item, struct text *out)
{
	const char *separator = "";
	for (size_t i = 0; i < item->hit->argument_count; i++) {
		const struct value *argument = shown_argument(item, i);
		if (!argument)
			continue;
		text_add(out, separator);
		text_add_name(out, argument->name);
		text_add(out, ": ");
		value_add_text(out, argument);
		if (item->files && item->files[i]) {
			text_add_char(out, '<');
			text_add_name(out, item->files[i]);
			text_add_char(out, '>');
		}
		separator = ", ";
	}
}

/* `width` is that of the call before it. */
static void add_result(const struct trace_item *item, size_t width, struct text *out)
{
	size_t column = item->part == PART_ENTRY ? CALL_WIDTH - strlen("...") : CALL_WIDTH;
	text_add_repeated(out, ' ', width < column ? column - width : 1);
	if (item->part == PART_ENTRY) {
		text_add(out, "...");
	} else if (!item->hit->result) {
		text_add(out, "= ?");
	} else if (item->error) {
		text_printf(out, "= -1 %s (%s)", errno_name(item->error),
			    errno_description(item->error));
	} else {
		text_add(out, "= ");
		value_add_text(out, item->hit->result);
	}
}

static void add_as_perf(const struct trace_style *style, const struct trace_item *item,
			struct text *out)
{
	if (item->part == PART_ONLY_RETURN)
		text_add(out, "         ? ");
	else
		add_time(style, item, out);
	if (style->has_durations)
		add_duration_column(style, item->hit, out);
	add_thread(item, out);
	size_t start = out->count;
	bool is_continued = item->part == PART_RETURN || item->part == PART_ONLY_RETURN;
	if (is_continued)
		text_add(out, " ... [continued]: ");
	text_add_name(out, item->hit->event);
	text_add_char(out, '(');
	add_arguments(item, out);
	text_add(out, is_continued ? "))" : ")");
	if (item->kind == ITEM_SYSCALL)
		add_result(item, out->count - start, out);
}

void trace_add_text(const struct trace_style *style, const struct trace_item *item,
		    struct text *out)
{
	if (item->kind == ITEM_PROBE)
		add_probe(style, item, out);
	else
		add_as_perf(style, item, out);
	text_add_char(out, '\n');
}
