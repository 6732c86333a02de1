/* The class that an object behind a pointer really has. Its first word points into the virtual
 * table of that class. The word before that place points to the class's type_info, and the one
 * before has the distance to the start of the whole object. */
#include "base/words.h"
#include "debuginfo/classes.h"
#include "value/cxx.h"

#define MAX_DERIVED_CLASSES 256

static const struct term *word_at(const struct value_context *context, const struct term *address,
				  int64_t index)
{
	unsigned size = context->types->word_size;
	return term_load(context->arena, term_offset(context->arena, address, index * size),
			 8 * size);
}

/* How often `class` has `base` in it, and where. A virtual base counts as several. */
static unsigned count_bases(struct type *class, struct type *base, unsigned depth, uint64_t *bits)
{
	if (string_equal(class->tag, base->tag) &&
	    string_equal(type_qualified_name(class), type_qualified_name(base))) {
		*bits = 0;
		return 1;
	}
	unsigned count = 0;
	vec_each (member, &type_complete(class)->members) {
		uint64_t within;
		if (member->name || count > 1)
			continue;
		if (depth == MAX_DEPTH)
			return 2;
		unsigned found = count_bases(member->type, base, depth + 1, &within);
		if (found)
			*bits = member->offset + within;
		count += found * (member->is_virtual_base ? 2 : 1);
	}
	return count;
}

/* A fixed distance is better where there is one: tracefs can follow it. */
static struct lvalue whole_object(const struct value_context *context, struct lvalue part,
				  const struct term *address, struct type *class)
{
	struct arena *arena = context->arena;
	uint64_t bits;
	const struct term *distance =
		count_bases(class, part.type, 0, &bits) == 1
			? term_constant(arena, -(bits / 8))
			: term_sign_extend(arena,
					   word_at(context, word_at(context, address, 0), -2),
					   8 * context->types->word_size);
	return lvalue_in_memory(context, class, term_operation(arena, OP_ADD, address, distance));
}

/* It serves for the classes of any library, with or without symbols. */
static const struct term *name_in_type_info(const struct value_context *context,
					    const struct term *table)
{
	struct arena *arena = context->arena;
	const struct term *info = word_at(context, table, -1);
	const struct term *mangled =
		term_make(arena, (struct term){ TERM_STRING, .a = word_at(context, info, 1),
						.width = DEFAULT_STRING_BYTES });
	return term_provided(arena, info,
			     term_make(arena, (struct term){ TERM_CLASS, .a = mangled }),
			     "of another file's class, which was built without RTTI");
}

bool cxx_dynamic_type(const struct value_context *context, struct lvalue lvalue,
		      struct content *out)
{
	struct arena *arena = context->arena;
	const struct term *address = lvalue_address(context, lvalue);
	if (!lvalue.is_pointed_to || !address || !type_is_polymorphic(lvalue.type))
		return false;
	const struct term *table = word_at(context, address, 0);
	*out = (struct content){ CONTENT_CHOICE, .is_one_object = true,
				 .type_name = name_in_type_info(context, table) };
	lvalue.is_pointed_to = false;
	const char *declared = type_qualified_name(lvalue.type);
	struct derived_classes classes = { 0 };
	classes_derived_from(context->types, lvalue.type, MAX_DERIVED_CLASSES, arena, &classes);
	vec_each (class, &classes) {
		const struct term *is_it =
			term_with(arena, OP_BELOW,
				  term_operation(arena, OP_SUBTRACT, table,
						 term_address(arena, class->table + 1)),
				  class->table_size);
		out->type_name =
			term_choice(arena, is_it, term_literal(arena, string_bytes(class->name)),
				    out->type_name);
		bool is_declared = class_names_agree(class->name, declared);
		content_add_part(
			context, out,
			(struct content_part){
				is_declared ? lvalue
					    : whole_object(context, lvalue, address, class->type),
				class->name, is_it });
		if (is_declared) {
			struct content_part first = out->parts.at[0];
			out->parts.at[0] = *vec_last(&out->parts);
			*vec_last(&out->parts) = first;
			out->knows_own_class = true;
		}
	}
	content_add_part(context, out, (struct content_part){ lvalue, declared });
	return true;
}
