#include "value/lvalue.h"

struct lvalue lvalue_of_number(const struct value_context *context, struct type *type,
			       const struct term *number)
{
	return (struct lvalue){ type, location_of_value(context->arena, number, 8 * type->size) };
}

struct lvalue lvalue_in_memory(const struct value_context *context, struct type *type,
			       const struct term *address)
{
	return (struct lvalue){ type, location_in_memory(context->arena, address) };
}

struct lvalue lvalue_unknown(const struct value_context *context, struct type *type,
			     const char *reason)
{
	return (struct lvalue){ type, location_unknown(context->arena, reason) };
}

struct lvalue lvalue_provided(const struct value_context *context, const struct term *condition,
			      struct lvalue lvalue, const char *reason)
{
	struct arena *arena = context->arena;
	if (condition->kind == TERM_CONSTANT)
		return condition->number ? lvalue : lvalue_unknown(context, lvalue.type, reason);
	struct location *guarded = ARENA_NEW(arena, struct location);
	vec_each (piece, lvalue.location) {
		struct piece copy = *piece;
		if (piece->kind == PIECE_VALUE || piece->kind == PIECE_MEMORY)
			copy.term = term_provided(arena, condition, piece->term, reason);
		else
			copy = (struct piece){ PIECE_VALUE, piece->bits,
					       term_unknown(arena, OPTIMISED_OUT) };
		vec_push_in(arena, guarded, copy);
	}
	lvalue.location = guarded;
	return lvalue;
}

static const struct term *from_user_memory(struct arena *arena, const struct term *number)
{
	struct term copy = *number;
	if (number->kind == TERM_BITS)
		copy.a = from_user_memory(arena, number->a);
	copy.in_user_memory = number->kind == TERM_LOAD;
	return term_make(arena, copy);
}

const struct term *lvalue_number(const struct value_context *context, struct lvalue lvalue)
{
	if (!lvalue.bits && lvalue.type->size > sizeof(uint64_t))
		return term_unknown(context->arena, "wider than 64 bits");
	const struct term *number =
		location_read(context->arena, context->arch, lvalue.location, lvalue.offset,
			      lvalue.bits ?: 8 * (unsigned)lvalue.type->size);
	return lvalue.in_user_memory && lvalue_address(context, (struct lvalue){ lvalue.type,
										 lvalue.location })
		       ? from_user_memory(context->arena, number)
		       : number;
}

const struct term *lvalue_integer(const struct value_context *context, struct lvalue lvalue)
{
	const struct term *number = lvalue_number(context, lvalue);
	if (!type_complete(lvalue.type)->is_signed || number->kind == TERM_UNKNOWN)
		return number;
	return term_sign_extend(context->arena, number,
				lvalue.bits ?: 8 * (unsigned)lvalue.type->size);
}

const struct term *lvalue_address(const struct value_context *context, struct lvalue lvalue)
{
	return lvalue.bits ? NULL
			   : location_address(context->arena, lvalue.location, lvalue.offset,
					      8 * lvalue.type->size);
}

/* In memory an offset goes into the address, so that it may be negative. */
static struct lvalue part_at(const struct value_context *context, struct lvalue whole,
			     struct type *type, uint64_t bytes)
{
	uint64_t within = whole.offset;
	const struct piece *piece = location_piece(whole.location, &within);
	struct lvalue part = { type, whole.location, whole.offset + 8 * bytes };
	if (piece && piece->kind == PIECE_MEMORY && whole.location->count == 1 && within % 8 == 0)
		part = lvalue_in_memory(
			context, type,
			term_offset(context->arena, piece->term, (int64_t)(within / 8 + bytes)));
	part.in_user_memory = whole.in_user_memory;
	part.points_to_user = whole.points_to_user;
	return part;
}

static struct lvalue virtual_base(const struct value_context *context, struct lvalue whole,
				  const struct member *member)
{
	struct arena *arena = context->arena;
	unsigned bits = 8 * context->types->word_size;
	const struct term *holder = lvalue_address(context, whole);
	if (!holder || !member->table_slot)
		return lvalue_unknown(
			context, whole.type,
			"in a virtual base class, whose place only the running object knows");
	holder = term_offset(arena, holder, (int64_t)member->holder_offset / 8);
	const struct term *slot =
		term_offset(arena, term_load(arena, holder, bits), -(int64_t)member->table_slot);
	const struct term *distance = term_sign_extend(arena, term_load(arena, slot, bits), bits);
	return lvalue_in_memory(context, whole.type,
				term_operation(arena, OP_ADD, holder, distance));
}

struct lvalue lvalue_member(const struct value_context *context, struct lvalue whole,
			    const struct member *member)
{
	if (member->is_virtual_base)
		whole = virtual_base(context, whole, member);
	if (member->has_dynamic_offset)
		return lvalue_unknown(context, member->type,
				      "at a place in its record that varies");
	if (member->bits)
		return (struct lvalue){ member->type, whole.location, whole.offset + member->offset,
					member->bits, whole.in_user_memory };
	struct lvalue part = part_at(context, whole, member->type, member->offset / 8);
	if (member->type->is_dynamic) {
		struct surroundings around = { .record = { whole.location, whole.offset } };
		part.surroundings = ARENA_COPY(context->arena, &around, 1);
	}
	return part;
}

bool lvalue_find(const struct value_context *context, struct lvalue whole, const char *path,
		 struct lvalue *out)
{
	*out = whole;
	char *rest = arena_strdup(context->arena, path);
	for (const char *name; (name = strsep(&rest, "."));) {
		struct member member;
		if (!type_is_aggregate(out->type) || !type_find_member(out->type, name, &member))
			return false;
		*out = lvalue_member(context, *out, &member);
	}
	return true;
}

static struct lvalue first_element(const struct value_context *context, struct lvalue array)
{
	struct lvalue first = part_at(context, array, array.type->target, 0);
	if (array.dimension && array.dimension->inner) {
		first.dimension = array.dimension->inner;
	} else if (array.type->is_dynamic) {
		struct array_layout layout = array_layout_of(
			context->arena, array.type,
			(struct bit_place){ array.location, array.offset }, array.surroundings);
		if (layout.first)
			first = lvalue_in_memory(context, first.type, layout.first);
		first.dimension = layout.outermost;
	}
	first.surroundings = array.surroundings;
	return first;
}

struct lvalue lvalue_target(const struct value_context *context, struct lvalue lvalue)
{
	struct type *type = type_complete(lvalue.type)->target;
	if (lvalue.type->kind == TYPE_ARRAY)
		return first_element(context, lvalue);
	uint64_t within = lvalue.offset;
	const struct piece *piece = location_piece(lvalue.location, &within);
	if (piece && piece->kind == PIECE_POINTER)
		return part_at(context, (struct lvalue){ .location = piece->pointee }, type,
			       (uint64_t)piece->pointee_offset);
	struct lvalue target = lvalue_in_memory(context, type, lvalue_number(context, lvalue));
	target.in_user_memory = lvalue.in_user_memory || lvalue.points_to_user;
	target.surroundings = lvalue.surroundings;
	target.is_pointed_to = true;
	return target;
}

const struct term *lvalue_stride(const struct value_context *context, struct lvalue element)
{
	const struct type *type = type_complete(element.type);
	if (element.dimension)
		return element.dimension->stride;
	/* The rows that C's int (*p)[n] points to. */
	const struct dimension *row = type->is_dynamic && type->language == LANGUAGE_C
					      ? first_element(context, element).dimension
					      : NULL;
	if (row && row->length)
		return term_operation(context->arena, OP_MULTIPLY, row->length, row->stride);
	if (!type->size && (type->kind == TYPE_ARRAY || type->is_declaration))
		return term_unknown(context->arena, "past elements of an unknown size");
	return term_constant(context->arena, type->size);
}

struct lvalue lvalue_step(const struct value_context *context, struct lvalue first,
			  const struct term *count)
{
	struct type *type = type_complete(first.type);
	bool is_constant = count->kind == TERM_CONSTANT;
	if ((is_constant && !count->number) || location_missing_reason(first.location))
		return first;
	const struct term *stride = lvalue_stride(context, first);
	if (stride->kind == TERM_UNKNOWN)
		return lvalue_unknown(context, type, stride->reason);
	if (is_constant && stride->kind == TERM_CONSTANT && first.bits) {
		first.offset += 8 * count->number * stride->number;
		return first;
	}
	if (is_constant && stride->kind == TERM_CONSTANT) {
		struct lvalue part = part_at(context, first, type, count->number * stride->number);
		first.location = part.location;
		first.offset = part.offset;
		return first;
	}
	const struct term *address = lvalue_address(context, first);
	if (!address)
		return lvalue_unknown(context, type,
				      "not in memory, so its index must be a constant");
	first.offset = 0;
	first.location = location_in_memory(
		context->arena,
		term_operation(context->arena, OP_ADD, address,
			       term_operation(context->arena, OP_MULTIPLY, count, stride)));
	return first;
}
