#include "text/trace_json.h"

#include "base/clock.h"
#include "probe/spec.h"
#include "profile/interner.h"
#include "syscall/errors.h"
#include "text/json.h"

/* The way from a hit to one of its values, from the end: req, .peer, [2]. */
struct trail {
	const struct trail *before;
	const struct value *siblings;
	size_t count, index;
	bool is_element;
};

/* What is said of values outside `args`, by their paths. */
static const struct remark {
	const char *opening;
	enum { OF_UNAVAILABLE, OF_CUT, OF_FUNCTION } subject;
} remarks[] = {
	{ ",\"unavailable\":{", OF_UNAVAILABLE },
	{ ",\"cut\":[", OF_CUT },
	{ ",\"functions\":{", OF_FUNCTION },
};

struct remark_list {
	const struct remark *remark;
	struct text *out;
	struct interner paths; /* s.a may be asked for by itself, and be a part of s too */
};

static void add_path(const struct trail *trail, struct text *out)
{
	if (trail->before)
		add_path(trail->before, out);
	AUTO(text) scratch = { 0 };
	if (!trail->is_element && trail->siblings[trail->index].name)
		text_printf(out, "%s%s", trail->before ? "." : "",
			    value_key(trail->siblings, trail->count, trail->index, &scratch));
	else
		text_printf(out, "[%zu]", trail->index);
}

static void add_remark(struct remark_list *list, const struct value *value,
		       const struct trail *trail)
{
	AUTO(text) path = { 0 };
	add_path(trail, &path);
	bool is_new;
	bool is_first = interner_add(&list->paths, path.at, path.count, &is_new) == 0;
	if (!is_new)
		return;
	text_add(list->out, !is_first ? "," : list->remark->opening);
	text_add_json(list->out, path.at, path.count);
	if (list->remark->subject != OF_CUT) {
		text_add_char(list->out, ':');
		text_add_json(list->out, (const char *)value->text.at, value->text.size);
	}
}

static void find_remarks(struct remark_list *list, const struct trail *trail)
{
	const struct value *value = &trail->siblings[trail->index];
	const bool applies[] = { [OF_UNAVAILABLE] = value->kind == VALUE_UNAVAILABLE,
				 [OF_CUT] = value->is_cut,
				 [OF_FUNCTION] = value->kind == VALUE_HEX && value->text.size };
	if (applies[list->remark->subject])
		add_remark(list, value, trail);
	for (size_t i = 0; i < value->count; i++)
		find_remarks(list, &(struct trail){ trail, value->items, value->count, i,
						    .is_element = value->kind == VALUE_LIST });
}

static void add_remarks(const struct hit *hit, const struct value *contents,
			const struct remark *remark, struct text *out)
{
	struct remark_list list = { remark, .out = out };
	for (size_t i = 0; i < hit->argument_count; i++)
		find_remarks(&list, &(struct trail){ .siblings = hit->arguments,
						     .count = hit->argument_count,
						     .index = i });
	if (hit->result) {
		struct value result = *hit->result;
		result.name = RETVAL;
		find_remarks(&list, &(struct trail){ .siblings = &result, .count = 1 });
	}
	if (hit->end) {
		struct value end = { VALUE_RECORD, "end_args", .items = hit->end->arguments,
				     .count = hit->end->argument_count };
		find_remarks(&list, &(struct trail){ .siblings = &end, .count = 1 });
	}
	if (contents)
		find_remarks(&list, &(struct trail){ .siblings = contents, .count = 1 });
	if (list.paths.items.count)
		text_add_char(out, remark->subject == OF_CUT ? ']' : '}');
	interner_drop(&list.paths);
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

static void add_arguments(const char *opening, const struct hit *hit, struct text *out)
{
	text_add(out, opening);
	for (size_t i = 0; i < hit->argument_count; i++) {
		if (i)
			text_add_char(out, ',');
		value_add_json_key(out, hit->arguments, hit->argument_count, i);
		value_add_json(out, &hit->arguments[i]);
	}
	text_add_char(out, '}');
}

void trace_add_json_remarks(const struct hit *hit, struct text *out)
{
	for (size_t i = 0; i < COUNT(remarks); i++)
		add_remarks(hit, NULL, &remarks[i], out);
}

/* A string that was read is in place of its argument already. */
static size_t list_contents(const struct trace_item *item, struct value *out)
{
	size_t count = 0;
	for (size_t i = 0; item->pointees && i < item->hit->argument_count; i++) {
		if (item->pointees[i].state >= POINTEE_GIVEN &&
		    item->hit->arguments[i].kind != VALUE_TEXT)
			out[count++] = item->pointees[i].value;
	}
	return count;
}

static void add_values(const struct trace_item *item, struct text *out)
{
	const struct hit *hit = item->hit;
	struct value members[SYSCALL_MAX_ARGUMENTS];
	struct value contents = { VALUE_RECORD, "contents", .items = members,
				  .count = list_contents(item, members) };
	add_arguments(",\"args\":{", hit, out);
	if (contents.count) {
		text_add(out, ",\"contents\":");
		value_add_json(out, &contents);
	}
	if (hit->result) {
		text_add(out, ",\"result\":");
		value_add_json(out, hit->result);
	}
	if (hit->end) {
		add_string(out, "end_event", hit->end->event);
		add_arguments(",\"end_args\":{", hit->end, out);
	}
	for (size_t i = 0; i < COUNT(remarks); i++)
		add_remarks(hit, &contents, &remarks[i], out);
}

void trace_add_json_stack(const struct stack *stack, struct frame_printer *frames, struct text *out)
{
	if (!stack)
		return;
	text_add(out, ",\"stack\":[");
	frame_print_stack(frames, *stack, out);
	text_add(out, stack->cut ? "],\"stack_cut\":true" : "]");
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
	add_string(out, "kind",
		   item->is_pending ? "pending"
		   : hit->end	    ? "span"
				    : kinds[item->kind]);
	add_string(out, "event", hit->event);
	if (item->kind == ITEM_PROBE)
		add_source(hit, out);
	add_values(item, out);
	if (item->error)
		add_string(out, "error", errno_name(item->error));
	if (hit->is_call)
		add_number(out, "duration_ns", hit->duration_ns);
	if (item->is_in_tree)
		add_number(out, "depth", item->depth);
	if (item->is_in_tree && item->part == PART_ONLY_ENTRY)
		text_add(out, ",\"unfinished\":true");
	if (hit->is_doubtful || (item->is_pending && item->is_doubtful))
		text_add(out, ",\"doubtful\":true");
	trace_add_json_stack(stack, frames, out);
	text_add(out, "}\n");
}
