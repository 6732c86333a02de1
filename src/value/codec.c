#include "value/codec.h"

#define MAX_NESTING 128

enum { HAS_NAME = 1, HAS_TEXT = 2, HAS_ITEMS = 4, IS_CUT = 8, IS_FROM_ENTRY = 16, FORM_UNIT = 32 };
enum { IS_CALL = 1, HAS_RESULT = 2, IS_SPAN = 4, IS_DOUBTFUL = 8, IS_ACCESS = 16 };

static void add_string(struct text *out, const char *string)
{
	text_add_bytes(out, string ?: "", strlen(string ?: "") + 1);
}

void value_encode(const struct value *value, size_t limit, struct text *out)
{
	size_t size = value->text.size;
	if (value->kind == VALUE_TEXT)
		size = MIN(size, limit - MIN(limit, out->count));
	text_add_char(out, (char)value->kind);
	size_t flags = out->count;
	text_add_char(out, (char)(value->form * FORM_UNIT | (value->name ? HAS_NAME : 0) |
				  (size ? HAS_TEXT : 0) | (value->count ? HAS_ITEMS : 0) |
				  (value->is_from_entry ? IS_FROM_ENTRY : 0) |
				  (value->is_cut || size < value->text.size ? IS_CUT : 0)));
	if (value->name)
		add_string(out, value->name);
	text_add_uleb(out, value->number);
	if (value->kind == VALUE_FLOAT) {
		uint64_t bits;
		memcpy(&bits, &value->real, sizeof bits);
		text_add_uleb(out, bits);
	}
	if (size) {
		text_add_uleb(out, size);
		text_add_bytes(out, value->text.at, size);
	}
	for (size_t i = 0; i < value->count; i++) {
		if (out->count >= limit && value->kind != VALUE_ENUM) {
			out->at[flags] |= IS_CUT;
			break;
		}
		text_add_char(out, true);
		value_encode(&value->items[i], limit, out);
	}
	if (value->count)
		text_add_char(out, false);
}

static struct values decode_values(struct cursor *c, struct arena *arena, unsigned nesting);

static struct value decode_value(struct cursor *c, struct arena *arena, unsigned nesting)
{
	uint8_t kind = cursor_u8(c), flags = cursor_u8(c);
	c->failed |= kind >= VALUE_KINDS || nesting > MAX_NESTING;
	struct value value = { c->failed ? VALUE_UNAVAILABLE : kind,
			       flags & HAS_NAME ? cursor_string(c) : NULL, flags & IS_CUT,
			       flags & IS_FROM_ENTRY, .form = flags / FORM_UNIT };
	value.number = cursor_uleb(c);
	if (kind == VALUE_FLOAT)
		memcpy(&value.real, &(uint64_t){ cursor_uleb(c) }, sizeof value.real);
	if (flags & HAS_TEXT)
		value.text = cursor_bytes(c, cursor_uleb(c));
	struct values items =
		flags & HAS_ITEMS ? decode_values(c, arena, nesting + 1) : (struct values){ 0 };
	vec_each (item, &items)
		c->failed |= value.form == FORM_MAP && kind == VALUE_RECORD && !item->name;
	value.items = items.at;
	value.count = items.count;
	return value;
}

static struct values decode_values(struct cursor *c, struct arena *arena, unsigned nesting)
{
	struct values values = { 0 };
	while (cursor_u8(c) && !c->failed)
		vec_push_in(arena, &values, decode_value(c, arena, nesting));
	return values;
}

struct value value_decode(struct cursor *c, struct arena *arena)
{
	return decode_value(c, arena, 0);
}

static void encode_arguments(const struct hit *hit, size_t limit, struct text *out)
{
	add_string(out, hit->event);
	for (size_t i = 0; i < hit->argument_count; i++) {
		text_add_char(out, true);
		value_encode(&hit->arguments[i], limit, out);
	}
	text_add_char(out, false);
}

void hit_encode(const struct hit *hit, size_t limit, struct text *out)
{
	text_add_char(out, (char)((hit->is_access ? IS_ACCESS : 0) | (hit->is_call ? IS_CALL : 0) |
				  (hit->result ? HAS_RESULT : 0) | (hit->end ? IS_SPAN : 0) |
				  (hit->is_doubtful ? IS_DOUBTFUL : 0)));
	add_string(out, hit->function);
	add_string(out, hit->file);
	text_add_uleb(out, hit->line);
	text_add_uleb(out, hit->duration_ns);
	if (hit->result)
		value_encode(hit->result, limit, out);
	encode_arguments(hit, limit, out);
	if (hit->end)
		encode_arguments(hit->end, limit, out);
}

static void decode_arguments(struct cursor *c, struct arena *arena, struct hit *hit)
{
	hit->event = cursor_string(c);
	struct values arguments = decode_values(c, arena, 0);
	vec_each (argument, &arguments)
		c->failed |= !argument->name;
	hit->arguments = arguments.at;
	hit->argument_count = arguments.count;
}

static const char *optional_string(struct cursor *c)
{
	const char *string = cursor_string(c);
	return string && *string ? string : NULL;
}

bool hit_decode(struct bytes bytes, struct arena *arena, struct hit *out)
{
	struct cursor c = cursor_over(bytes, false);
	uint8_t flags = cursor_u8(&c);
	*out = (struct hit){ .is_access = flags & IS_ACCESS,
			     .is_call = flags & IS_CALL,
			     .is_doubtful = flags & IS_DOUBTFUL };
	out->function = optional_string(&c);
	out->file = optional_string(&c);
	out->line = (unsigned)cursor_uleb(&c);
	out->duration_ns = cursor_uleb(&c);
	if (flags & HAS_RESULT) {
		struct value result = value_decode(&c, arena);
		out->result = ARENA_COPY(arena, &result, 1);
	}
	decode_arguments(&c, arena, out);
	if (flags & IS_SPAN) {
		struct hit *end = ARENA_NEW(arena, struct hit);
		decode_arguments(&c, arena, end);
		out->end = end;
	}
	return !c.failed;
}
