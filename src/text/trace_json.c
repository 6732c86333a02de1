#include "text/trace_json.h"

#include "base/clock.h"
#include "probe/spec.h"
#include "syscall/errors.h"
#include "text/json.h"

/* The way from a hit to one of its values, from the end: req, .peer, [2]. */
struct trail {
	const struct trail *before;
	const char *name; /* NULL for an element */
	size_t index;
};

/* A list of the values that are unavailable, or of those that are cut. */
struct gap_list {
	bool of_cuts;
	size_t count;
	struct text *out;
};

static void add_path(const struct trail *trail, struct text *out)
{
	if (trail->before)
		add_path(trail->before, out);
	if (trail->name)
		text_printf(out, "%s%s", trail->before ? "." : "", trail->name);
	else
		text_printf(out, "[%zu]", trail->index);
}

static void find_gaps(struct gap_list *list, const struct value *value, const struct trail *trail)
{
	if (list->of_cuts ? value->is_cut : value->kind == VALUE_UNAVAILABLE) {
		AUTO(text) path = { 0 };
		add_path(trail, &path);
		text_add(list->out, list->count++   ? ","
				    : list->of_cuts ? ",\"cut\":["
						    : ",\"unavailable\":{");
		text_add_json(list->out, path.at, path.count);
		if (!list->of_cuts) {
			text_add_char(list->out, ':');
			text_add_json(list->out, (const char *)value->text.at, value->text.size);
		}
	}
	for (size_t i = 0; i < value->count; i++) {
		const char *name = value->kind == VALUE_LIST ? NULL : value->items[i].name;
		find_gaps(list, &value->items[i], &(struct trail){ trail, name, i });
	}
}

static void add_gaps(const struct hit *hit, bool of_cuts, struct text *out)
{
	struct gap_list list = { of_cuts, .out = out };
	for (size_t i = 0; i < hit->argument_count; i++)
		find_gaps(&list, &hit->arguments[i],
			  &(struct trail){ .name = hit->arguments[i].name });
	if (hit->result)
		find_gaps(&list, hit->result, &(struct trail){ .name = RETVAL });
	if (list.count)
		text_add_char(out, of_cuts ? ']' : '}');
}

static void add_number(struct text *out, const char *key, uint64_t number)
{
	text_add(out, ",\"");
	text_add(out, key);
	text_add(out, "\":");
	text_add_decimal(out, number, 0, ' ');
}

static void add_string(struct text *out, const char *key, const char *string)
{
	text_add_char(out, ',');
	json_add_member(out, key, string);
}

static void add_source(const struct hit *hit, struct text *out)
{
	add_string(out, "function", hit->function);
	add_string(out, "file", hit->file);
	if (hit->file && hit->line)
		add_number(out, "line", hit->line);
	else
		text_add(out, ",\"line\":null");
}

static void add_values(const struct hit *hit, struct text *out)
{
	text_add(out, ",\"args\":{");
	for (size_t i = 0; i < hit->argument_count; i++) {
		const struct value *argument = &hit->arguments[i];
		if (i)
			text_add_char(out, ',');
		text_add_json(out, argument->name, strlen(argument->name));
		text_add_char(out, ':');
		value_add_json(out, argument);
	}
	text_add_char(out, '}');
	if (hit->result) {
		text_add(out, ",\"result\":");
		value_add_json(out, hit->result);
	}
	add_gaps(hit, false, out);
	add_gaps(hit, true, out);
}

void trace_add_json(const struct trace_item *item, const struct stack *stack,
		    struct frame_printer *frames, struct text *out)
{
	static const char *const kinds[] = {
		[ITEM_PROBE] = "probe", [ITEM_SYSCALL] = "syscall", [ITEM_EVENT] = "event"
	};
	const struct hit *hit = item->hit;
	text_add(out, "{\"time\":");
	text_add_decimal(out, item->time / NS_PER_S, 0, ' ');
	text_add_char(out, '.');
	text_add_decimal(out, item->time % NS_PER_S, 9, '0');
	add_number(out, "pid", item->pid);
	add_number(out, "tid", item->tid);
	add_string(out, "comm", item->comm);
	add_number(out, "cpu", item->cpu);
	add_string(out, "kind", kinds[item->kind]);
	add_string(out, "event", hit->event);
	if (item->kind == ITEM_PROBE)
		add_source(hit, out);
	add_values(hit, out);
	if (item->error)
		add_string(out, "error", errno_name(item->error));
	if (hit->is_call)
		add_number(out, "duration_ns", hit->duration_ns);
	if (stack) {
		text_add(out, ",\"stack\":[");
		frame_print_stack(frames, *stack, out);
		text_add(out, stack->cut ? "],\"stack_cut\":true" : "]");
	}
	text_add(out, "}\n");
}
