#include "backend/bpf/counting.h"

#include <sys/random.h>

#include "backend/bpf/emitter.h"
#include "backend/bpf/glob.h"
#include "backend/bpf/obstacle.h"
#include "base/log.h"
#include "base/words.h"
#include "plan/display.h"

#define MOST_PARTS 64
#define MOST_KEY_BYTES (UINT32_C(256) << 10)

#define NOT_IN_KERNEL "needs what only sonde itself can work out"

/* Whether a program finds the term unknown only where the evaluator would. */
static bool is_computable(const struct term *term)
{
	if (!term)
		return true;
	AUTO(glob_tokens) tokens = { 0 };
	bool is_refused = term->kind == TERM_CALLER || term->kind == TERM_CLASS ||
			  term->kind == TERM_COUNT || term->kind == TERM_CURSOR ||
			  (term->kind == TERM_AT_ENTRY && term_is_text(term)) ||
			  (term->kind == TERM_OPERATION && !can_emit_operation(term->op)) ||
			  (term->kind == TERM_MATCH && !glob_compile(term->b->name, &tokens));
	return !is_refused && is_computable(term->a) && is_computable(term->b) &&
	       is_computable(term->c);
}

/* Makes the shapes of a stand-in. Failure sticks. */
struct substitution {
	struct arena *arena;
	struct counted_action *counted;
	const struct term *guard; /* what does not count is kept out of the key; or NULL */
	bool failed;
};

static const struct term *add_input(struct substitution *s)
{
	struct terms *inputs = &s->counted->stand_in.needs.inputs;
	vec_push_in(s->arena, inputs, term_register(s->arena, inputs->count));
	return *vec_last(inputs);
}

static const struct term *add_part(struct substitution *s, const struct term *term)
{
	struct terms *parts = &s->counted->parts;
	bool is_text = term_is_text(term);
	if (s->guard)
		term = term_choice(s->arena, s->guard, term,
				   is_text ? term_literal(s->arena, string_bytes(""))
					   : term_constant(s->arena, 0));
	vec_push_in(s->arena, parts, term);
	const struct term *input = add_input(s);
	if (!is_text || !term_is_text(term))
		return input;
	struct term text = { TERM_SPAN, .width = MOST_KEY_BYTES, .b = input,
			     .a = term_constant(s->arena,
						counting_text_address(parts->count - 1)) };
	return ARENA_COPY(s->arena, &text, 1);
}

/* What the kernel cannot work out is left to the evaluator, and its operands become the parts. */
static const struct term *substitute_term(struct substitution *s, const struct term *term)
{
	if (!term || term->kind == TERM_UNKNOWN || term->kind == TERM_CONSTANT ||
	    term->kind == TERM_LITERAL)
		return term;
	if (is_computable(term))
		return add_part(s, term);
	s->counted->names_code |= term->kind == TERM_CALLER;
	s->failed |= term->walk || term->kind == TERM_AT_ENTRY || term->kind == TERM_LOAD ||
		     term->kind == TERM_STRING || term->kind == TERM_SPAN;
	struct term copy = *term;
	copy.a = substitute_term(s, term->a);
	copy.b = substitute_term(s, term->b);
	copy.c = substitute_term(s, term->c);
	return ARENA_COPY(s->arena, &copy, 1);
}

static struct shape *substitute_shape(struct substitution *s, const struct shape *shape)
{
	struct shape *copy = ARENA_NEW(s->arena, struct shape);
	*copy = *shape;
	const struct term *outer = s->guard, *guard = shape->guard, *address = shape->address;
	s->failed |= shape->kind == SHAPE_WALK;
	if (s->failed)
		return copy;
	copy->guard = substitute_term(s, guard);
	if (guard && is_computable(guard))
		s->guard = outer ? term_make(s->arena,
					     (struct term){ TERM_AND, .a = outer, .b = guard })
				 : guard;
	/* Of a text's address, all that shows is whether it is null. */
	if (address && shape->kind == SHAPE_TEXT)
		address = term_with(s->arena, OP_UNEQUAL, address, 0);
	copy->address = substitute_term(s, address);
	copy->term = substitute_term(s, shape->term);
	s->counted->names_code |= shape->kind == SHAPE_NUMBER && shape->type->target &&
				  shape->type->target->is_function;
	copy->parts = (struct shapes){ 0 };
	vec_each (part, &shape->parts)
		vec_push_in(s->arena, &copy->parts, substitute_shape(s, *part));
	s->guard = outer;
	return copy;
}

static struct shape *substitute_measure(struct substitution *s, const struct shown_value *shown)
{
	struct counted_action *counted = s->counted;
	const struct value *value = &shown->shape->value;
	struct shape *copy = ARENA_COPY(s->arena, shown->shape, 1);
	counted->measure = copy->term;
	if (copy->kind == SHAPE_FIXED && value_is_integer(value))
		counted->measure = term_constant(s->arena, value->number);
	counted->measures_at_entry = shown->at_entry;
	counted->measure_is_signed = value->kind != VALUE_UNSIGNED && value->kind != VALUE_HEX;
	s->failed |= !is_computable(counted->measure);
	copy->term = counted->stand_in.needs.inputs.at[0];
	return copy;
}

static void substitute_values(struct substitution *s, const struct display *display, bool at_entry,
			      struct display *out)
{
	const struct probe_plan *probe = s->counted->stand_in.probe;
	for (size_t i = 0; i < display->count; i++) {
		const struct shown_value *shown = &display->values[i];
		size_t named = probe->value_names.count;
		if (shown->at_entry != at_entry)
			continue;
		bool is_measure =
			i >= named && probe->question->asked.at[i - named].purpose == FOR_MEASURE;
		out->values[i] =
			(struct shown_value){ is_measure ? substitute_measure(s, shown)
							 : substitute_shape(s, shown->shape) };
	}
}

/* All ends of a call must take the same from its entry. */
static bool agree_on_entry(const struct display *a, const struct display *b)
{
	for (size_t i = 0; i < a->count; i++) {
		if (a->values[i].at_entry != b->values[i].at_entry)
			return false;
	}
	return true;
}

static const char *obstacle_in_call(const struct action *action)
{
	const struct call_plan *call = action->call;
	if (action->is_blind)
		return "it makes a tail call through a pointer";
	if (action->reenters)
		return "it calls itself by a tail call";
	if (call->by_kernel_return && call->probed->kind == PROBED_USER)
		return "it has the kernel's return probe";
	if (call->kept.count > MOST_KEPT ||
	    (call->display && !agree_on_entry(call->display, call->display_elsewhere)))
		return "it " NOT_IN_KERNEL;
	vec_each (kept, &call->kept) {
		if (!is_computable(*kept))
			return "it " NOT_IN_KERNEL;
	}
	return NULL;
}

/* NULL if `*out` has been set. */
static const char *count_action(struct arena *arena, const struct action *action,
				struct counted_action **out)
{
	const struct display *at_end = action->call ? action->call->display : NULL;
	const struct display *display = action->display ?: at_end;
	const char *obstacle = action->call ? obstacle_in_call(action) : NULL;
	if (obstacle)
		return obstacle;
	if (action->breakpoint->site.watched)
		return "it is a watchpoint";
	if (!is_computable(action->filter) || !is_computable(action->guard))
		return "its condition " NOT_IN_KERNEL;
	struct counted_action *counted = *out = ARENA_NEW(arena, struct counted_action);
	if (!display)
		return NULL;
	struct display *shown = ARENA_NEW(arena, struct display);
	*shown = *display;
	shown->values = ARENA_ARRAY(arena, struct shown_value, display->count);
	shown->condition = NULL;
	counted->stand_in = (struct action){ .index = action->index,
					     .kind = ACTION_HIT,
					     .breakpoint = action->breakpoint,
					     .probe = action->probe,
					     .display = shown };
	struct substitution s = { arena, counted };
	add_input(&s);
	substitute_values(&s, at_end ?: display, true, shown);
	counted->entry_part_count = counted->parts.count;
	substitute_values(&s, display, false, shown);
	if (s.failed || (!at_end && (counted->entry_part_count || counted->measures_at_entry)))
		return "its key or measure is a list, or " NOT_IN_KERNEL;
	if (counted->parts.count > MOST_PARTS || count_record_size(counted) > MOST_KEY_BYTES)
		return "its key is too large";
	return NULL;
}

struct counting counting_choose(struct arena *arena, const struct plan *plan)
{
	struct counting counting = { .least_duration_ns = plan->least_duration_ns,
				     .probe_count = plan->probes.count,
				     .arena = arena };
	bool is_wanted = false;
	vec_each (probe, &plan->probes)
		is_wanted |= (*probe)->needs_only_totals;
	if (!is_wanted || !bpf_has_growing_maps())
		return counting;
	vec_each (probe, &plan->probes)
		(*probe)->is_counted_in_kernel = (*probe)->needs_only_totals;
	vec_each (action, &plan->actions) {
		struct probe_plan *probe = plan->probes.at[(*action)->probe->index];
		vec_push_in(arena, &counting.actions, NULL);
		const char *obstacle =
			probe->is_counted_in_kernel
				? count_action(arena, *action, vec_last(&counting.actions))
				: NULL;
		if (obstacle) {
			log_debug("%s: the kernel cannot count its groups: %s", probe->name,
				  obstacle);
			probe->is_counted_in_kernel = false;
		}
	}
	vec_each (probe, &plan->probes)
		counting.is_used |= (*probe)->is_counted_in_kernel;
	if (getrandom(counting.hash_keys, sizeof counting.hash_keys, GRND_INSECURE) < 0)
		counting.hash_keys[0] = (uintptr_t)arena;
	return counting;
}

struct counted_action *counting_of(const struct counting *counting, const struct action *action)
{
	return action->probe->is_counted_in_kernel ? counting->actions.at[action->index] : NULL;
}

uint32_t counting_reason_index(struct counting *counting, const char *reason)
{
	vec_each (known, &counting->reasons) {
		if (strcmp(*known, reason) == 0)
			return (uint32_t)(known - counting->reasons.at);
	}
	vec_push_in(counting->arena, &counting->reasons, reason);
	return (uint32_t)counting->reasons.count - 1;
}
