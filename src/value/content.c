#include "value/content.h"

#define DEFAULT_COUNTED_BYTES 256
#define MAX_PACKED_BYTES 248

/* Text that is not in memory is put together from its pieces: by words, and their ends by bytes. */
static const struct term *packed_text(const struct value_context *context, struct lvalue first,
				      uint64_t at, uint64_t size)
{
	uint64_t within = first.offset + 8 * at;
	const struct piece *piece = location_piece(first.location, &within);
	bool has_word =
		piece && piece->kind != PIECE_BYTES && size - at >= 8 && piece->bits - within >= 64;
	struct term part = { TERM_PACKED, .width = has_word ? 64 : 8 };
	part.a = location_read(context->arena, context->arch, first.location, first.offset + 8 * at,
			       part.width);
	at += part.width / 8;
	if (at < MIN(size, MAX_PACKED_BYTES) && part.a->kind != TERM_UNKNOWN)
		part.b = packed_text(context, first, at, size);
	if (part.b && part.b->kind == TERM_UNKNOWN)
		part.b = NULL;
	part.number = !part.b && at < size;
	return term_make(context->arena, part);
}

/* Up to a NUL, or up to `capacity` unless that is 0. */
static const struct term *string_text(const struct value_context *context, struct lvalue first,
				      uint64_t capacity)
{
	const struct term *address = lvalue_address(context, first);
	if (!address)
		return packed_text(context, first, 0, capacity ?: UINT64_MAX);
	return term_make(context->arena,
			 (struct term){ TERM_STRING, .a = address, .number = capacity,
					.width = context->limits.bytes ?: DEFAULT_STRING_BYTES,
					.in_user_memory = first.in_user_memory });
}

static const struct term *counted_text(const struct value_context *context, struct lvalue first,
				       const struct term *length)
{
	struct arena *arena = context->arena;
	const struct term *address = lvalue_address(context, first);
	if (address)
		return term_make(arena, (struct term){ TERM_SPAN, .a = address, .b = length,
						       .width = context->limits.bytes
									?: DEFAULT_COUNTED_BYTES,
						       .in_user_memory = first.in_user_memory });
	if (length->kind != TERM_CONSTANT)
		return term_unknown(arena,
				    location_missing_reason(first.location) ?: OPTIMISED_OUT);
	return length->number ? packed_text(context, first, 0, length->number)
			      : term_literal(arena, (struct bytes){ 0 });
}

struct content content_of_counted(const struct value_context *context, struct lvalue first,
				  const struct term *length, bool is_text)
{
	first.is_pointed_to = false;
	return (struct content){ is_text ? CONTENT_TEXT : CONTENT_ARRAY, length, first,
				 .text = is_text ? counted_text(context, first, length) : NULL };
}

struct content content_of_indexed(const struct value_context *context, const struct term *length)
{
	struct arena *arena = context->arena;
	struct walk *walk = ARENA_NEW(arena, struct walk);
	const struct term *index = term_cursor(arena, walk, 0), *left = term_cursor(arena, walk, 1);
	*walk = (struct walk){
		.state_count = 2,
		.start = { term_constant(arena, 0), length },
		.next = { term_offset(arena, index, 1), term_offset(arena, left, -1) },
		.goes_on = left,
	};
	return (struct content){ CONTENT_INDEXED, length, .index = index, .walk = walk };
}

struct lvalue content_item_at(const struct value_context *context, const struct content *indexed,
			      const struct term *index)
{
	struct arena *arena = context->arena;
	struct lvalue item = indexed->item;
	struct location *location = ARENA_NEW(arena, struct location);
	vec_each (piece, item.location) {
		vec_push_in(arena, location, *piece);
		if (piece->term)
			vec_last(location)->term =
				term_replace(arena, piece->term, indexed->index, index);
	}
	item.location = location;
	return item;
}

const struct walk *content_walk(const struct content *content, uint32_t most_items)
{
	content->walk->most_items = most_items;
	content->walk->most_steps =
		most_items * (content->steps_per_item ?: 1) + content->spare_steps;
	return content->walk;
}

void content_add_part(const struct value_context *context, struct content *content,
		      struct content_part part)
{
	vec_push_in(context->arena, &content->parts, part);
}

struct lvalue lvalue_of_content(const struct value_context *context, struct content content)
{
	const char *name = content.kind == CONTENT_TEXT	    ? "text"
			   : content.kind == CONTENT_CHOICE ? "choice"
							    : "list";
	struct lvalue lvalue =
		lvalue_of_number(context, type_new(context->types, TYPE_OPAQUE, name, 0),
				 term_constant(context->arena, 0));
	lvalue.content = ARENA_COPY(context->arena, &content, 1);
	return lvalue;
}

static bool dynamic_content(const struct value_context *context, struct lvalue array,
			    struct content *out)
{
	struct lvalue first = lvalue_target(context, array);
	const struct term *length = first.dimension ? first.dimension->length : NULL;
	bool is_text = first.type->is_character;
	/* C's text ends at its NUL, and an array without its bounds still has elements. */
	if (!length || (!language_counts_from_one(array.type->language) &&
			(is_text || length->kind == TERM_UNKNOWN)))
		return false;
	const struct term *stride = first.dimension->stride;
	*out = content_of_counted(context, first, length,
				  is_text && stride->kind == TERM_CONSTANT && stride->number == 1);
	return true;
}

/* What the types of a language's library stand for. */
static bool library_content(const struct value_context *context, struct lvalue lvalue,
			    struct content *out)
{
	bool is_tagged = type_is_aggregate(lvalue.type) && lvalue.type->tag;
	if (!is_tagged && lvalue.type->kind != TYPE_POINTER)
		return false;
	switch (lvalue.type->language) {
	case LANGUAGE_ADA:
		return ada_content(context, lvalue, out);
	case LANGUAGE_FORTRAN:
		return fortran_content(context, lvalue, out);
	case LANGUAGE_GO:
		return go_content(context, lvalue, out);
	case LANGUAGE_PASCAL:
		return pascal_content(context, lvalue, out);
	case LANGUAGE_RUST:
		return rust_content(context, lvalue, out);
	default:
		return is_tagged &&
		       (cxx_content(context, lvalue, out) || rust_content(context, lvalue, out));
	}
}

bool content_of(const struct value_context *context, struct lvalue lvalue, struct content *out)
{
	struct type *type = type_complete(lvalue.type);
	bool is_array = type->kind == TYPE_ARRAY;
	if (lvalue.content) {
		*out = *lvalue.content;
	} else if (is_array && dynamic_content(context, lvalue, out)) {
		/* as any other array */
	} else if ((is_array || type->kind == TYPE_POINTER) && type->target->is_character) {
		/* An array of one element at a struct's end is the old way to leave its length
		 * open. */
		struct lvalue first = lvalue_target(context, lvalue);
		*out = (struct content){ CONTENT_TEXT, .item = first,
					 .text = string_text(context, first,
							     type->count > 1 ? type->count : 0) };
		out->pointer = is_array ? NULL : lvalue_address(context, first);
	} else if (is_array && type->count) {
		*out = content_of_counted(context, lvalue_target(context, lvalue),
					  term_constant(context->arena, type->count), false);
	} else if (library_content(context, lvalue, out)) {
		return true;
	} else if (type_has_variants(type)) {
		*out = content_of_variants(context, lvalue);
	} else {
		return false;
	}
	out->is_in_json_v1 = true;
	return true;
}

bool content_shown(const struct value_context *context, struct lvalue lvalue, struct content *out)
{
	/* It spares a search for derived classes. */
	lvalue.is_pointed_to &= !context->limits.as_members;
	if (!content_of(context, lvalue, out))
		return false;
	if (out->is_in_json_v1 || !context->limits.as_members)
		return true;
	if (!type_has_variants(lvalue.type))
		return false;
	*out = content_of_variants(context, lvalue);
	return true;
}

const struct term *text_limited(struct arena *arena, const struct term *text, uint32_t bytes)
{
	struct term copy = *text;
	if (text->kind == TERM_CHOICE) {
		copy.b = text_limited(arena, text->b, bytes);
		copy.c = text_limited(arena, text->c, bytes);
	} else if (text->kind == TERM_AT_ENTRY) {
		copy.a = text_limited(arena, text->a, bytes);
	} else if (text->kind == TERM_STRING || text->kind == TERM_SPAN) {
		copy.width = bytes;
	}
	return term_make(arena, copy);
}
