/* From a shape and a snapshot to a value. */
#include <limits.h>

#include "base/cursor.h"
#include "base/words.h"
#include "value/content.h"
#include "value/shape.h"
#include "value/wide.h"

#define MAX_LISTED_VALUES (1 << 20) /* of one value: lists within lists multiply */

struct reader {
	struct evaluation *evaluation;
	size_t listed;
};

static struct value read_shape(struct reader *reader, const struct shape *shape);

static struct value unavailable(const struct shape *shape, const char *reason)
{
	return (struct value){ VALUE_UNAVAILABLE, shape->value.name, .text = string_bytes(reason) };
}

static const char *enumerator_name(const struct type *type, uint64_t number)
{
	unsigned bits = 8 * (unsigned)MIN(type->size, 8);
	vec_each (enumerator, &type->enumerators) {
		if (!low_bits(enumerator->value ^ number, bits))
			return enumerator->name;
	}
	return NULL;
}

static struct value read_number(struct evaluation *evaluation, const struct shape *shape)
{
	struct outcome outcome = evaluate_number(evaluation, shape->term);
	if (outcome.reason)
		return unavailable(shape, outcome.reason);
	const struct type *type = shape->type;
	struct code_namer *namer = evaluation->namer;
	const char *name = NULL;
	struct value value = shape->value;
	value.number = outcome.number;
	if (value.kind == VALUE_FLOAT) {
		if (type->size == sizeof(float))
			term_apply(OP_REAL_FROM_FLOAT, outcome.number, 0, &outcome.number);
		memcpy(&value.real, &outcome.number, sizeof value.real);
		value.number = type->size;
	} else if (value.kind == VALUE_ENUM) {
		name = enumerator_name(type, value.number);
	} else if (type->is_error_number && value.number && value.number <= INT_MAX) {
		name = strerrorname_np((int)value.number);
	} else if (type->target && type->target->is_function && namer && value.number) {
		name = namer->name(namer, value.number, false);
	}
	value.text = name ? string_bytes(name) : value.text;
	return value;
}

static struct value read_wide(struct evaluation *evaluation, const struct shape *shape)
{
	struct outcome low = evaluate_number(evaluation, shape->parts.at[0]->term);
	struct outcome high = evaluate_number(evaluation, shape->parts.at[1]->term);
	if (low.reason || high.reason)
		return unavailable(shape, low.reason ?: high.reason);
	struct value value = wide_value(evaluation->scratch, shape->type, low.number, high.number);
	value.name = shape->value.name;
	return value;
}

static struct value read_text(struct evaluation *evaluation, const struct shape *shape)
{
	struct text_outcome text = evaluate_text(evaluation, shape->term);
	if (!text.reason)
		return (struct value){ VALUE_TEXT, shape->value.name, text.is_cut,
				       .text = text.text };
	struct outcome pointer = { 1 };
	if (shape->address)
		pointer = evaluate_number(evaluation, shape->address);
	return pointer.number || pointer.reason ? unavailable(shape, text.reason)
						: (struct value){ VALUE_HEX, shape->value.name };
}

/* On x86-64 a pointer into a program or its heap has six bytes, and this is the last. */
static bool is_top_of_program(uint8_t byte)
{
	return byte == 0x55 || byte == 0x56;
}

/* Structs are aligned, and start with numbers and pointers, whose few low bytes may well be
 * letters. */
static bool is_plausible(struct bytes text, uint64_t address)
{
	enum { POINTER_BYTES = 6 };
	if (address % sizeof(uint32_t) == 0 &&
	    (text.size < sizeof(uint32_t) ||
	     (text.size == POINTER_BYTES && is_top_of_program(text.at[POINTER_BYTES - 1]))))
		return false;
	for (size_t at = 0, size; at < text.size; at += size) {
		uint32_t code;
		size = decode_utf8(text.at + at, text.size - at, &code);
		if (!size || (size == 1 && !isprint((int)code) && !isspace((int)code)))
			return false;
	}
	return text.size;
}

static struct value read_guess(struct evaluation *evaluation, const struct shape *shape)
{
	struct outcome word = evaluate_number(evaluation, shape->address);
	if (word.reason)
		return unavailable(shape, word.reason);
	struct value text = read_text(evaluation, shape);
	if (text.kind == VALUE_TEXT && is_plausible(text.text, word.number))
		return text;
	return (struct value){ shape->value.kind, shape->value.name, .number = word.number };
}

/* Behind a bad pointer, it says so once rather than for each item. */
static struct value with_items(const struct shape *shape, struct value value, struct values items)
{
	size_t alike = 0;
	while (alike < items.count && items.at[alike].kind == VALUE_UNAVAILABLE &&
	       string_equal((const char *)items.at[alike].text.at, (const char *)items.at->text.at))
		alike++;
	if (alike && alike == items.count && value.kind != VALUE_ENUM)
		return unavailable(shape, (const char *)items.at->text.at);
	value.items = items.at;
	value.count = items.count;
	return value;
}

static struct value read_parts(struct reader *reader, const struct shape *shape)
{
	struct values items = { ARENA_ARRAY(reader->evaluation->scratch, struct value,
					    shape->parts.count) };
	vec_each (part, &shape->parts)
		items.at[items.count++] = read_shape(reader, *part);
	return with_items(shape, shape->value, items);
}

static bool comes_again(struct evaluation *evaluation, const struct term *address,
			struct numbers *seen)
{
	struct outcome at = evaluate_number(evaluation, address);
	if (at.reason || numbers_contain(seen, at.number))
		return !at.reason;
	vec_push_in(evaluation->scratch, seen, at.number);
	return false;
}

static bool is_whole_name(const struct value *key)
{
	return key->kind == VALUE_TEXT && !key->is_cut &&
	       (!key->text.size || !memchr(key->text.at, '\0', key->text.size));
}

/* Turns pairs into named values, if every key can be a name. */
static bool name_by_keys(struct arena *arena, struct values *pairs)
{
	vec_each (pair, pairs) {
		if (pair->count != 2 || !is_whole_name(pair->items))
			return false;
	}
	vec_each (pair, pairs) {
		struct bytes key = pair->items->text;
		*pair = pair->items[1];
		pair->name = key.size ? arena_strndup(arena, (const char *)key.at, key.size) : "";
	}
	return true;
}

/* Holds a walk that has ended against the length that its container states. */
static void check_length(struct evaluation *evaluation, const struct term *stated,
			 struct walker *walker)
{
	struct outcome length = evaluate_number(evaluation, stated);
	walker->reason = length.reason;
	if (length.reason || (walker->is_cut && length.number > walker->items))
		return;
	/* A walk may have steps left after its last item. */
	walker->is_cut = false;
	if (length.number != walker->items)
		walker->reason =
			"in a container that is damaged or changing: its size and its links disagree";
}

static struct value read_walk(struct reader *reader, const struct shape *shape)
{
	struct evaluation *evaluation = reader->evaluation;
	struct walker walker = { shape->walk };
	struct values items = { 0 };
	struct numbers seen = { 0 };
	while (walker_next(&walker, evaluation)) {
		walker.is_cut = ++reader->listed > MAX_LISTED_VALUES;
		bool is_ring = shape->address && comes_again(evaluation, shape->address, &seen);
		if (is_ring && !shape->may_be_ring)
			walker.reason = LINKS_FORM_A_RING;
		if (walker.is_cut || is_ring) {
			walker_stop(&walker, evaluation);
			break;
		}
		vec_push_in(evaluation->scratch, &items, read_shape(reader, shape->parts.at[0]));
	}
	if (shape->term && !walker.reason)
		check_length(evaluation, shape->term, &walker);
	const char *reason = walker.reason;
	if (reason && (!items.count || vec_last(&items)->kind != VALUE_UNAVAILABLE))
		vec_push_in(evaluation->scratch, &items, unavailable(shape->parts.at[0], reason));
	struct value list = shape->value;
	list.is_cut = walker.is_cut && !reason;
	list = with_items(shape, list, items);
	if (list.kind == VALUE_RECORD && !name_by_keys(evaluation->scratch, &items))
		list.kind = VALUE_LIST;
	return list;
}

static struct value read_choice(struct reader *reader, const struct shape *shape)
{
	vec_each (part, &shape->parts) {
		struct outcome holds = evaluate_number(reader->evaluation, (*part)->guard);
		if (holds.reason)
			return unavailable(shape, holds.reason);
		if (holds.number) {
			struct value value = read_shape(reader, *part);
			value.name = shape->value.name;
			return value;
		}
	}
	return unavailable(shape, (const char *)shape->value.text.at);
}

static struct value read_shape(struct reader *reader, const struct shape *shape)
{
	switch (shape->kind) {
	case SHAPE_NUMBER:
		return read_number(reader->evaluation, shape);
	case SHAPE_WIDE:
		return read_wide(reader->evaluation, shape);
	case SHAPE_TEXT:
		return read_text(reader->evaluation, shape);
	case SHAPE_GUESS:
		return read_guess(reader->evaluation, shape);
	case SHAPE_PARTS:
		return read_parts(reader, shape);
	case SHAPE_WALK:
		return read_walk(reader, shape);
	case SHAPE_CHOICE:
		return read_choice(reader, shape);
	default:
		return shape->value;
	}
}

struct value shape_read(struct evaluation *evaluation, const struct shape *shape)
{
	if (!evaluation->snapshot)
		return unavailable(shape, ENTRY_NOT_SEEN);
	return read_shape(&(struct reader){ evaluation }, shape);
}
