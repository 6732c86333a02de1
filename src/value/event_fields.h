/* value/event_fields.h: the sample of a tracepoint, or of any other event, as a hit. */
#pragma once

#include "debuginfo/types.h"
#include "perfdata/record.h"
#include "value/hit.h"

/* In the events of `record --probe`, from format 0.2 on: the hit, as value/codec.h encodes it. */
#define TYPED_HIT_FIELD "__sonde_hit"

DEFINE_STRING_TABLE(enums_by_name, struct type *)

/* A zeroed one is ready. */
struct event_fields {
	struct hit hit;
	struct values values;
	struct arena scratch;
	/* The running kernel's types are loaded once an enum needs a name. */
	struct types kernel_types;
	struct enums_by_name enums;
};

/* Valid until the next call, and while the record is. */
const struct hit *event_fields_hit(struct event_fields *fields, const struct record *sample);
/* Makes `value` a VALUE_ENUM if `type`, such as "enum hrtimer_mode", has a name for its number.
 * `type` must outlive `fields`. */
void event_fields_name_enum(struct event_fields *fields, const char *type, struct value *value);
void event_fields_drop(struct event_fields *fields);
