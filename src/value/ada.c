/* GNAT's arrays whose bounds travel with them, and its unbounded strings. */
#include "base/words.h"
#include "value/content.h"

/* The array's debug info finds the bounds from the pair of pointers, not from the elements. */
static bool unconstrained(const struct value_context *context, struct lvalue pair,
			  struct content *out)
{
	struct lvalue pointer, bounds;
	if (!lvalue_find(context, pair, "P_ARRAY", &pointer) ||
	    !lvalue_find(context, pair, "P_BOUNDS", &bounds) ||
	    pointer.type->kind != TYPE_POINTER || !pointer.type->target->is_dynamic)
		return false;
	pair.type = pointer.type->target;
	struct lvalue first = lvalue_target(context, pair);
	const struct term *address = lvalue_number(context, pointer);
	const struct term *length = first.dimension ? first.dimension->length : NULL;
	if (!length || length->kind == TERM_CONSTANT || location_missing_reason(first.location))
		return false;
	first.location = location_in_memory(context->arena, address);
	first.offset = 0;
	*out = content_of_counted(context, first,
				  term_provided(context->arena, address, length, "a null access"),
				  first.type->is_character);
	return true;
}

static bool unbounded_string(const struct value_context *context, struct lvalue string,
			     struct content *out)
{
	struct lvalue shared, data, last;
	if (!lvalue_find(context, string, "reference", &shared) ||
	    shared.type->kind != TYPE_POINTER)
		return false;
	shared = lvalue_target(context, shared);
	if (!lvalue_find(context, shared, "data", &data) || data.type->kind != TYPE_ARRAY ||
	    !lvalue_find(context, shared, "last", &last))
		return false;
	struct lvalue first = lvalue_target(context, data);
	const struct term *one = term_constant(context->arena, 1);
	struct dimension used = { one, lvalue_integer(context, last), one };
	first.dimension = ARENA_COPY(context->arena, &used, 1);
	*out = content_of_counted(context, first, used.length, true);
	return true;
}

bool ada_content(const struct value_context *context, struct lvalue lvalue, struct content *out)
{
	return string_equal(lvalue.type->tag, "ada__strings__unbounded__unbounded_string")
		       ? unbounded_string(context, lvalue, out)
		       : unconstrained(context, lvalue, out);
}
