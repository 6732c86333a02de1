/* What Free Pascal's default debug info, DWARF 2, leaves to its reader. With -gw3 these are arrays
 * that describe themselves. */
#include "base/words.h"
#include "value/content.h"

static struct content row_of(const struct value_context *context, struct lvalue first,
			     uint64_t lower, const struct term *length)
{
	struct dimension row = { term_constant(context->arena, lower), length,
				 term_constant(context->arena, first.type->size) };
	first.dimension = ARENA_COPY(context->arena, &row, 1);
	return content_of_counted(context, first, length, first.type->is_character);
}

/* A pointer to an array with no upper bound. That stands in the word before the elements. */
static bool dynamic_array(const struct value_context *context, struct lvalue pointer,
			  struct content *out)
{
	struct arena *arena = context->arena;
	const struct type *array = pointer.type->target;
	int64_t word = context->arch->word_size;
	if (array->kind != TYPE_ARRAY || !array->is_dynamic || array->count)
		return false;
	const struct term *address = lvalue_number(context, pointer);
	struct lvalue high =
		lvalue_in_memory(context, type_new_integer(context->types, (uint64_t)word, true),
				 term_offset(arena, address, -word));
	*out = row_of(context, lvalue_in_memory(context, array->target, address), 0,
		      term_choice(arena, address,
				  term_offset(arena, lvalue_integer(context, high), 1), address));
	return true;
}

bool pascal_content(const struct value_context *context, struct lvalue lvalue, struct content *out)
{
	struct lvalue length, text;
	if (lvalue.type->kind == TYPE_POINTER)
		return dynamic_array(context, lvalue, out);
	if (!string_equal(lvalue.type->tag, "ShortString") ||
	    !lvalue_find(context, lvalue, "length", &length) ||
	    !lvalue_find(context, lvalue, "st", &text) || text.type->kind != TYPE_ARRAY)
		return false;
	*out = row_of(context, lvalue_target(context, text), 1, lvalue_number(context, length));
	return true;
}
