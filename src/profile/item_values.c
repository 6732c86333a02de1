#include "profile/item_values.h"

#include "base/words.h"
#include "expr/on_values.h"
#include "process/logical_frames.h"

static struct value unavailable(const char *name, const char *reason)
{
	return (struct value){ VALUE_UNAVAILABLE, name, .text = string_bytes(reason) };
}

static struct value caller_of(const struct trace_item *item, struct machine *machine)
{
	struct stack stack = item->stack ? *item->stack : (struct stack){ 0 };
	if (!item->stack && trace_item_has_chain(item))
		stack = machine_stack(machine, item->sample, 2);
	size_t passed = 0;
	vec_each (frame, &stack) {
		struct logical_frames calls = logical_frames_at(
			machine, frame->place, (struct frame_detail){ .inlined = true });
		vec_each (call, &calls) {
			if (!passed++)
				continue;
			const char *name = call->function
						   ?: machine_made_up_name(machine, frame->place,
									   &(uint64_t){ 0 });
			if (!name)
				return unavailable("$caller", "code without a name");
			return (struct value){ VALUE_TEXT, "$caller", .text = string_bytes(name) };
		}
	}
	return unavailable("$caller", "known only with -g");
}

struct error *item_try_evaluate(const struct trace_item *item, struct machine *machine,
				const struct expr *expr, struct arena *arena, struct value *out)
{
	const struct hit *hit = item->hit;
	struct values values = { 0 };
	for (const struct hit *part = hit; part; part = part->end) {
		for (size_t i = 0; i < part->argument_count; i++)
			vec_push_in(arena, &values,
				    item->pointees && item->pointees[i].state != POINTEE_UNKNOWN
					    ? item->pointees[i].value
					    : part->arguments[i]);
	}
	struct value special[] = {
		hit->result ? *hit->result : unavailable(NULL, "not given"),
		hit->is_call
			? (struct value){ VALUE_UNSIGNED, DURATION, .number = hit->duration_ns }
			: unavailable(DURATION, "not timed"),
		{ VALUE_TEXT, "$comm", .text = string_bytes(item->comm) },
		{ VALUE_SIGNED, "$pid", .number = item->pid },
		{ VALUE_SIGNED, "$tid", .number = item->tid },
		{ VALUE_SIGNED, "$cpu", .number = item->cpu },
		expr_contains(expr, EXPR_NAME, "$caller") ? caller_of(item, machine)
							  : unavailable("$caller", ""),
	};
	special->name = RETVAL;
	for (size_t i = 0; i < COUNT(special); i++)
		vec_push_in(arena, &values, special[i]);
	AUTO(error) *err = expr_on_values(arena, expr, &values, out);
	if (!err || item->part != PART_ONLY_RETURN)
		return TAKE(err);
	*out = unavailable(NULL, "the call began before sonde watched");
	return NULL;
}

struct value item_evaluate(const struct trace_item *item, struct machine *machine,
			   const struct expr *expr, struct arena *arena)
{
	struct value value;
	AUTO(error) *err = item_try_evaluate(item, machine, expr, arena, &value);
	return err ? unavailable(NULL, arena_strdup(arena, err->text)) : value;
}
