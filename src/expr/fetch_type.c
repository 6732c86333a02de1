#include "expr/fetch_type.h"

#include "base/words.h"
#include "value/content.h"

static unsigned take_number(const char **at)
{
	unsigned number = 0;
	for (int digits = 0; digits < 4 && isdigit((unsigned char)**at); digits++)
		number = number * 10 + (unsigned)(*(*at)++ - '0');
	return number;
}

static bool parse_element(const char **at, struct fetch_type *out)
{
	*out = (struct fetch_type){ .letter = **at };
	if (skip_prefix(at, "string") || skip_prefix(at, "ustring")) {
		out->kind = FETCH_STRING;
	} else if (skip_prefix(at, "symbol") || skip_prefix(at, "symstr") ||
		   skip_prefix(at, "%pd") || skip_prefix(at, "%pD")) {
		*out = (struct fetch_type){ FETCH_ADDRESS, 'x' };
	} else if (skip_prefix(at, "char")) {
		*out = (struct fetch_type){ FETCH_CHAR, 'u', 8 };
	} else if (skip_prefix(at, "b")) {
		*out = (struct fetch_type){ FETCH_BITFIELD, 'u', .field_width = take_number(at) };
		if (!skip_prefix(at, "@"))
			return false;
		out->field_shift = take_number(at);
		out->width = skip_prefix(at, "/") ? take_number(at) : 0;
		return is_kernel_width(out->width) && out->field_width &&
		       out->field_width + out->field_shift <= out->width;
	} else if (skip_prefix(at, "u") || skip_prefix(at, "s") || skip_prefix(at, "x")) {
		out->kind = FETCH_INTEGER;
		return !isdigit((unsigned char)**at) ||
		       is_kernel_width(out->width = take_number(at));
	}
	return out->kind != FETCH_NONE;
}

bool fetch_type_parse(struct arena *arena, const char **at, struct fetch_type *out)
{
	const char *start = *at;
	if (!parse_element(at, out))
		return false;
	if (skip_prefix(at, "[")) {
		out->count = take_number(at);
		if (!skip_prefix(at, "]") || !out->count || out->count > MAX_FETCH_ELEMENTS)
			return false;
	}
	out->text = arena_strndup(arena, start, (size_t)(*at - start));
	return !is_name_byte(**at);
}

static struct type *scalar_type(const struct value_context *context, const struct fetch_type *type,
				uint64_t size, bool is_signed)
{
	if (type->kind == FETCH_STRING)
		return type_new_pointer(context->types, type_new_character(context->types));
	struct type *integer = type_new_integer(context->types, size, is_signed);
	integer->is_guess = type->letter == 'x';
	integer->is_character = type->kind == FETCH_CHAR;
	return integer;
}

static struct lvalue as_integer(const struct value_context *context, const struct fetch_type *type,
				struct lvalue lvalue)
{
	bool is_signed = lvalue.type->is_signed;
	if (!type_is_scalar(lvalue.type) ||
	    lvalue.type->size > sizeof(uint64_t)) /* its first bytes */
		lvalue.type = type_new_integer(context->types,
					       MIN((type->width ?: 64) / 8, lvalue.type->size ?: 8),
					       false);
	unsigned own = 8 * (unsigned)lvalue.type->size, width = MIN(type->width ?: own, own);
	unsigned bits = MIN(lvalue.bits ?: width, width);
	is_signed = type->letter == 's' && (is_signed || (type->width <= own && !lvalue.bits));
	struct type *result = scalar_type(context, type, width / 8, is_signed);
	if (!own || type->field_shift + type->field_width > bits)
		return lvalue_unknown(context, result, "too narrow for that type");
	bits = type->field_width ?: bits;
	const struct term *number =
		term_bits(context->arena, lvalue_number(context, lvalue), type->field_shift, bits);
	return (struct lvalue){ result, location_of_value(context->arena, number, bits),
				.bits = bits < width ? bits : 0 };
}

static struct lvalue as_array(const struct value_context *context, const struct fetch_type *type,
			      struct lvalue lvalue)
{
	const struct type *own = type_complete(lvalue.type)->target;
	uint64_t size = type->width / 8, count = type->count;
	if (!size)
		size = own && own->size && type->kind == FETCH_INTEGER ? MIN(own->size, 8)
								       : context->arch->word_size;
	struct lvalue first = lvalue;
	if (type_holds_address(lvalue.type)) {
		first = lvalue_in_memory(context, NULL, lvalue_number(context, lvalue));
		first.in_user_memory = lvalue.in_user_memory || lvalue.points_to_user;
	} else if (lvalue.type->size && lvalue.type->count != 1) {
		count = MIN(count, lvalue.type->size / size);
	}
	first.type = scalar_type(context, type, size, type->letter == 's');
	first.points_to_user = type->kind == FETCH_STRING && type->letter == 'u';
	if (type->kind == FETCH_BITFIELD)
		first = (struct lvalue){ first.type, first.location,
					 first.offset + (context->arch->big_endian
								 ? type->width - type->field_shift -
									   type->field_width
								 : type->field_shift),
					 type->field_width, first.in_user_memory };
	struct content array =
		content_of_counted(context, first, term_constant(context->arena, count), false);
	array.most_items = MAX_FETCH_ELEMENTS;
	return lvalue_of_content(context, array);
}

static struct error *as_string(const struct value_context *context, const struct fetch_type *type,
			       struct lvalue *lvalue)
{
	struct type *own = type_complete(lvalue->type),
		    *character = type_new_character(context->types);
	struct content content;
	if (own->kind == TYPE_ARRAY) {
		lvalue->type = type_new_array(context->types, character, own->count);
		lvalue->in_user_memory |= type->letter == 'u';
	} else if (type_holds_address(own)) {
		lvalue->type = type_new_pointer(context->types, character);
		/* Of a pointer, @user is about the text. */
		lvalue->points_to_user |= type->letter == 'u';
	} else if (content_of(context, *lvalue, &content) && content.length) {
		if (content.kind == CONTENT_ARRAY && content.item.type->is_text_byte)
			*lvalue = lvalue_of_content(
				context,
				content_of_counted(context, content.item, content.length, true));
	} else if (!lvalue->content) {
		return error_new(ERR_INVALID, "it is of type %s, not a string", own->name);
	}
	return NULL;
}

struct error *fetch_type_apply(const struct value_context *context, const struct fetch_type *type,
			       struct lvalue *lvalue)
{
	bool is_string = type->kind == FETCH_STRING && !type->count;
	if (lvalue->content && !is_string)
		return error_new(ERR_INVALID, "it is a %s, and takes no such type",
				 lvalue->type->name);
	/* A reference to a struct is its address, as it is to perf. */
	if (lvalue->type->kind == TYPE_REFERENCE &&
	    (is_string || !type_is_aggregate(lvalue->type->target)) &&
	    lvalue->type->target->kind != TYPE_OPAQUE)
		*lvalue = lvalue_target(context, *lvalue);
	if (lvalue->bits && type->count)
		return error_new(ERR_INVALID, "it is a bitfield, and so no array");
	if (is_string)
		return as_string(context, type, lvalue);
	*lvalue = (type->count ? as_array : as_integer)(context, type, *lvalue);
	return NULL;
}
