#include "backend/tracefs/events.h"

#include "backend/placement.h"
#include "base/words.h"
#include "perfdata/tracepoint.h"

#define SELECTOR "site"
/* A witness that always fails, and so shows that the primer has worked. */
#define CANARY "canary"
/* The kernel gives this up at the first step, and leaves the field as it was. */
#define UNREADABLE "+0(+u0(\\-4096))"
#define FILLER_CHARACTERS 40

/* Costs are in tens of nanoseconds a hit, roughly. */
#define CONSTANT_COST 1
#define READ_COST 7
#define FAULT_COST 70
#define BEARABLE_WASTE 12

static const struct fetches *fetches_of(const struct tracefs_event *event)
{
	return event->parts.at[0]->fetches;
}

static bool is_alike(const struct slot *a, const struct slot *b)
{
	return a->role == b->role && strcmp(a->type, b->type) == 0 &&
	       (a->role != SLOT_KEY || strcmp(a->name, b->name) == 0);
}

/* The field for the slot at `index`: the nth of a type takes the event's nth. NULL if none. */
static const struct slot *field_for(const struct slots *fields, const struct slots *slots,
				    size_t index)
{
	size_t earlier = 0;
	for (size_t i = 0; i < index; i++)
		earlier += is_alike(slots->at[i], slots->at[index]);
	vec_each (field, fields) {
		if (is_alike(*field, slots->at[index]) && !earlier--)
			return *field;
	}
	return NULL;
}

/* What it would cost a site to fill these fields, for which it has no use. */
static size_t weight_of(const struct slots *slots)
{
	size_t weight = 0;
	vec_each (slot, slots) {
		weight += (*slot)->count > 1			 ? FAULT_COST
			  : strcmp((*slot)->type, "string") == 0 ? READ_COST
								 : CONSTANT_COST;
	}
	return weight;
}

static bool may_share(const struct fetches *a, const struct fetches *b)
{
	return (a->breakpoint->probed->kind == PROBED_USER) ==
		       (b->breakpoint->probed->kind == PROBED_USER) &&
	       a->breakpoint->site.is_return == b->breakpoint->site.is_return &&
	       a->breakpoint->batch == b->breakpoint->batch && a->with_stack == b->with_stack &&
	       string_equal(a->filter, b->filter);
}

static bool is_within_limits(const struct tracefs_event *event, size_t most_waste)
{
	size_t bytes = 0, fillers = event->fields.count - event->fewest_slots;
	vec_each (field, &event->fields)
		bytes += (*field)->size;
	return event->fields.count <= MAX_PART_SLOTS && bytes <= MAX_PART_BYTES &&
	       event->most_characters + fillers * FILLER_CHARACTERS <= MAX_PART_CHARACTERS &&
	       weight_of(&event->fields) - event->lightest <= most_waste;
}

static bool try_to_add(struct arena *arena, struct tracefs_event *event, struct part *part,
		       size_t most_waste)
{
	const struct slots *slots = &part->slots;
	bool is_first = !event->parts.count;
	if (!is_first && !may_share(fetches_of(event), part->fetches))
		return false;
	struct tracefs_event grown = *event;
	grown.lightest = MIN(event->lightest, weight_of(slots));
	grown.fewest_slots = MIN(event->fewest_slots, slots->count);
	grown.most_characters = MAX(event->most_characters, part->characters);
	for (size_t i = 0; i < slots->count; i++) {
		if (field_for(&grown.fields, slots, i))
			continue;
		struct slot *field = ARENA_COPY(arena, slots->at[i], 1);
		if (field->role != SLOT_KEY)
			field->name = arena_printf(arena, "f%zu", grown.fields.count);
		vec_push_in(arena, &grown.fields, field);
	}
	if (!is_first && !is_within_limits(&grown, most_waste))
		return false;
	for (size_t i = 0; i < slots->count; i++)
		slots->at[i]->name = field_for(&grown.fields, slots, i)->name;
	vec_push_in(arena, &grown.parts, part);
	*event = grown;
	return true;
}

static void add_event(struct arena *arena, struct tracefs_events *events, const struct part *part)
{
	struct tracefs_event *event = ARENA_NEW(arena, struct tracefs_event);
	event->name =
		arena_printf(arena, "%.*s_%zu", MAX_EVENT_NAME - 8,
			     part->fetches->breakpoint->actions.at[0]->probe->name, events->count);
	event->lightest = event->fewest_slots = SIZE_MAX;
	vec_push_in(arena, events, event);
}

/* Parts keep their order, as joining.h needs. The more events there are, the more waste is borne
 * to spare another. */
void tracefs_events_place(struct arena *arena, struct tracefs_events *events, size_t first,
			  const struct fetches *fetches)
{
	size_t index = first;
	vec_each (part, &fetches->parts) {
		size_t most_waste = BEARABLE_WASTE * (1 + events->count * events->count / 4);
		for (;; index++) {
			if (index == events->count)
				add_event(arena, events, *part);
			if (try_to_add(arena, events->at[index], *part, most_waste))
				break;
		}
	}
}

static bool has_witnesses(const struct slots *slots)
{
	vec_each (slot, slots) {
		if ((*slot)->role == SLOT_WITNESS)
			return true;
	}
	return false;
}

/* `part` is NULL for a primer. */
static void add_argument(struct text *text, const struct slot *field, const struct part *part)
{
	const char *expression = field->count > 1		      ? UNREADABLE
				 : strcmp(field->type, "string") == 0 ? "$comm"
								      : "\\0";
	for (size_t i = 0; part && i < part->slots.count; i++) {
		if (strcmp(part->slots.at[i]->name, field->name) == 0)
			expression = part->slots.at[i]->expression;
	}
	if (!part && field->role == SLOT_WITNESS)
		text_printf(text, " %s=\\%d:u8", field->name, PRIMER_BYTE);
	else
		text_printf(text, " %s=%s:%s", field->name, expression, field->type);
}

/* The kernel clears a record's last word, and some kernels its first two if it has a $comm. */
static const char *arguments_of(struct arena *arena, const struct tracefs_event *event,
				const struct part *part, size_t selector)
{
	bool is_primed = has_witnesses(&event->fields);
	AUTO(text) text = { 0 };
	if (is_primed)
		text_printf(&text, " pad0=\\0:x64 pad1=\\0:x64 " CANARY "=%s:u8",
			    part ? UNREADABLE : arena_printf(arena, "\\%d", PRIMER_BYTE));
	vec_each (field, &event->fields)
		add_argument(&text, *field, part);
	if (is_primed || event->parts.count > 1)
		text_printf(&text, " " SELECTOR "=\\%zu:u64", selector);
	return arena_strdup(arena, text_string(&text));
}

void tracefs_event_define(struct arena *arena, const struct tracefs_event *event, const char *group,
			  struct definitions *out)
{
	size_t primer = event->parts.count;
	for (size_t i = 0; i < event->parts.count; i++) {
		const struct part *part = event->parts.at[i];
		struct definition site =
			placement_definition(arena, part->fetches->breakpoint, group, event->name);
		bool is_primed = has_witnesses(&part->slots);
		for (int turn = !is_primed; turn <= 1 + is_primed; turn++) {
			site.arguments = turn == 1 ? arguments_of(arena, event, part, i)
						   : arguments_of(arena, event, NULL, primer++);
			vec_push(out, site);
		}
	}
}

static uint32_t offset_of(struct tracefs_event *event, const struct tracepoint *tracepoint,
			  const char *name)
{
	const struct tracepoint_field *field = tracepoint_field(tracepoint, name);
	if (!field)
		return 0;
	event->size = MAX(event->size, field->offset + field->size);
	return field->offset;
}

static struct error *learn_layout(struct tracefs_event *event, const struct event_request *request)
{
	AUTO(recording) *owner = NEW(struct recording);
	const struct tracepoint *tracepoint;
	TRY(tracepoint_parse(owner, request->tracepoint_group, request->tracepoint_format,
			     &tracepoint));
	bool is_return = fetches_of(event)->breakpoint->site.is_return;
	event->id = (uint16_t)tracepoint->id;
	event->address_offset =
		offset_of(event, tracepoint, is_return ? "__probe_func" : "__probe_ip");
	event->selector_offset = offset_of(event, tracepoint, SELECTOR);
	event->canary_offset = offset_of(event, tracepoint, CANARY);
	vec_each (part, &event->parts) {
		vec_each (slot, &(*part)->slots) {
			(*slot)->offset = offset_of(event, tracepoint, (*slot)->name);
			if (!(*slot)->offset)
				return error_new(ERR_FAILED,
						 "the kernel's format of %s lacks the field %s",
						 event->name, (*slot)->name);
		}
	}
	return NULL;
}

struct error *tracefs_event_bind(struct arena *arena, struct tracefs_event *event,
				 struct tracefs *tracefs, const char *group,
				 struct event_request *out)
{
	const struct fetches *fetches = fetches_of(event);
	TRY(placement_request(arena, tracefs, group, event->name, out));
	if (fetches->with_stack)
		out->stack.mode = STACK_DEFAULT;
	out->filter = fetches->filter;
	if (has_witnesses(&event->fields))
		out->filter = arena_printf(arena, SELECTOR " < %zu%s%s", event->parts.count,
					   out->filter ? " && " : "", out->filter ?: "");
	return learn_layout(event, out);
}

const struct part *tracefs_event_part(const struct tracefs_event *event, struct bytes raw)
{
	if (raw.size < event->size)
		return NULL;
	uint64_t index = event->selector_offset ? part_word(&(struct part_data){ event, raw },
							    event->selector_offset)
						: 0;
	return index < event->parts.count ? event->parts.at[index] : NULL;
}
