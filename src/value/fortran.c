/* gfortran's arrays describe themselves, but a string of deferred length is a pointer to one. */
#include "value/content.h"

bool fortran_content(const struct value_context *context, struct lvalue lvalue, struct content *out)
{
	const struct type *string = lvalue.type->kind == TYPE_POINTER ? lvalue.type->target : NULL;
	if (!string || !string->is_dynamic || !string->target->is_character)
		return false;
	struct lvalue first = lvalue_target(context, lvalue_target(context, lvalue));
	if (!first.dimension->length)
		return false;
	*out = content_of_counted(context, first,
				  term_provided(context->arena, lvalue_number(context, lvalue),
						first.dimension->length, "not allocated"),
				  true);
	return true;
}
