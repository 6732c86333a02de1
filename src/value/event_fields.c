#include "value/event_fields.h"

#include "base/words.h"
#include "perfdata/tracepoint.h"
#include "value/codec.h"

#define MAX_ELEMENTS ((size_t)64) /* as in a probe's array */

static const struct type *find_enum(struct event_fields *fields, const char *type)
{
	const char *name = strstr(type, "enum ");
	if (!name || strchr(type, '*'))
		return NULL;
	bool is_new;
	struct type **found = &enums_by_name_insert(&fields->enums, name, &is_new)->value;
	fields->kernel_types.uses_btf = true;
	if (is_new)
		error_tolerate(type_named(&fields->kernel_types, NULL, name, found));
	return *found;
}

void event_fields_name_enum(struct event_fields *fields, const char *type, struct value *value)
{
	const struct type *found = find_enum(fields, type);
	if (!found)
		return;
	vec_each (enumerator, &found->enumerators) {
		if ((uint32_t)enumerator->value == (uint32_t)value->number) {
			value->kind = VALUE_ENUM;
			value->text = string_bytes(enumerator->name);
			return;
		}
	}
}

static enum value_kind number_kind(const struct tracepoint *tracepoint,
				   const struct tracepoint_field *field)
{
	bool is_hex = strchr(field->type, '*') || starts_with(field->name, "__probe_") ||
		      (tracepoint->is_probe && field->type[0] == 'x');
	return is_hex ? VALUE_HEX : field->is_signed ? VALUE_SIGNED : VALUE_UNSIGNED;
}

static struct value text_value(const struct tracepoint_field *field, struct bytes bytes)
{
	static const char fault[] = "fault";
	if (!bytes.size && field->is_dynamic)
		return (struct value){ VALUE_UNAVAILABLE, .text = string_bytes(fault) };
	bytes.size = bytes.size ? strnlen((const char *)bytes.at, bytes.size) : 0;
	return (struct value){ VALUE_TEXT, .text = bytes };
}

/* Its items go at the end of `values`, which has room for them. */
static struct value list_value(struct event_fields *fields, const struct tracepoint *tracepoint,
			       const struct tracepoint_field *field, struct bytes raw)
{
	struct value list = { VALUE_LIST, .items = fields->values.at + fields->values.count };
	struct tracepoint_field element = *field;
	size_t count = field->element_count;
	if (count) {
		element.size = field->size / field->element_count;
	} else { /* the format does not tell the size of a dynamic array's elements */
		struct bytes bytes = tracepoint_bytes(tracepoint, field, raw);
		count = bytes.size;
		element = (struct tracepoint_field){ .type = "*",
						     .name = "",
						     .size = 1,
						     .offset = count ? (uint32_t)(bytes.at - raw.at)
								     : 0 };
	}
	element.element_count = 0;
	list.is_cut = count > MAX_ELEMENTS;
	for (; list.count < MIN(count, MAX_ELEMENTS); element.offset += element.size) {
		list.items[list.count++] =
			element.is_dynamic
				? text_value(&element, tracepoint_bytes(tracepoint, &element, raw))
				: (struct value){ number_kind(tracepoint, &element),
						  .number = tracepoint_number(tracepoint, &element,
									      raw) };
	}
	fields->values.count += list.count;
	return list;
}

static struct value field_value(struct event_fields *fields, const struct tracepoint *tracepoint,
				const struct tracepoint_field *field, struct bytes raw)
{
	if (field->is_string && !(field->is_dynamic && field->element_count))
		return text_value(field, tracepoint_bytes(tracepoint, field, raw));
	if (field->is_dynamic || field->element_count)
		return list_value(fields, tracepoint, field, raw);
	struct value value = { number_kind(tracepoint, field),
			       .number = tracepoint_number(tracepoint, field, raw) };
	event_fields_name_enum(fields, field->type, &value);
	return value;
}

static size_t take_fields(struct event_fields *fields, const struct tracepoint *tracepoint,
			  struct bytes raw)
{
	vec_reserve(&fields->values, tracepoint->field_count * (1 + MAX_ELEMENTS));
	fields->values.count = tracepoint->field_count;
	size_t count = 0;
	for (size_t i = 0; i < tracepoint->field_count; i++) {
		const struct tracepoint_field *field = &tracepoint->fields[i];
		if (starts_with(field->name, "common_"))
			continue;
		struct value value = field_value(fields, tracepoint, field, raw);
		value.name = field->name;
		fields->values.at[count++] = value;
	}
	return count;
}

const struct hit *event_fields_hit(struct event_fields *fields, const struct record *sample)
{
	const struct event *event = sample->event;
	const struct tracepoint_field *typed =
		event->tracepoint ? tracepoint_field(event->tracepoint, TYPED_HIT_FIELD) : NULL;
	arena_clear(&fields->scratch);
	if (typed && hit_decode(tracepoint_bytes(event->tracepoint, typed, sample->sample.raw),
				&fields->scratch, &fields->hit))
		return &fields->hit;
	size_t count = 1;
	fields->values.count = 0;
	if (event->tracepoint)
		count = take_fields(fields, event->tracepoint, sample->sample.raw);
	else
		vec_push(&fields->values,
			 (struct value){ VALUE_HEX, "ip", .number = sample->sample.ip });
	fields->hit = (struct hit){ .probe_index = event->index,
				    .event = event->name,
				    .arguments = fields->values.at,
				    .argument_count = count };
	return &fields->hit;
}

void event_fields_drop(struct event_fields *fields)
{
	values_drop(&fields->values);
	arena_drop(&fields->scratch);
	types_drop(&fields->kernel_types);
	enums_by_name_drop(&fields->enums);
}
