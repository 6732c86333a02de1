/* The types of Rust's library, known by their names and members. */
#include "base/words.h"
#include "value/content.h"

#define MAX_LAYERS 64 /* in all: damaged types may be circular */

/* Rust wraps a pointer in layers that change from release to release. */
static bool find_first_pointer(const struct value_context *context, struct lvalue whole,
			       unsigned *layers, struct lvalue *out)
{
	*out = whole;
	if (!type_is_aggregate(whole.type) || ++*layers > MAX_LAYERS)
		return whole.type->kind == TYPE_POINTER;
	vec_each (member, &type_complete(whole.type)->members) {
		if (member->type->size >= context->arch->word_size &&
		    find_first_pointer(context, lvalue_member(context, whole, member), layers, out))
			return true;
	}
	return false;
}

static const struct layout {
	const char *tag; /* how it starts */
	const char *pointer, *length;
	bool is_text;
} layouts[] = {
	{ "&str", "data_ptr", "length", true },
	{ "&mut str", "data_ptr", "length", true },
	{ "alloc::boxed::Box<str,", "data_ptr", "length", true },
	{ "String", "vec.buf", "vec.len", true },
	{ "&[", "data_ptr", "length" },
	{ "&mut [", "data_ptr", "length" },
	{ "alloc::boxed::Box<[", "data_ptr", "length" },
	{ "Vec<", "buf", "len" },
};

bool rust_content(const struct value_context *context, struct lvalue lvalue, struct content *out)
{
	for (const struct layout *layout = layouts; layout < layouts + COUNT(layouts); layout++) {
		struct lvalue holder, pointer, length;
		if (!starts_with(lvalue.type->tag, layout->tag) ||
		    !lvalue_find(context, lvalue, layout->pointer, &holder) ||
		    !lvalue_find(context, lvalue, layout->length, &length) ||
		    length.type->kind != TYPE_INTEGER ||
		    !find_first_pointer(context, holder, &(unsigned){ 0 }, &pointer))
			continue;
		struct lvalue first = lvalue_target(context, pointer);
		/* A Vec's own pointer is to bytes. */
		if (holder.type != pointer.type && !layout->is_text)
			first.type = type_template_argument(lvalue.type, 0) ?: first.type;
		*out = content_of_counted(context, first, lvalue_number(context, length),
					  layout->is_text);
		out->is_in_json_v1 = true;
		return true;
	}
	return false;
}
