/* C++'s wrappers, smart pointers, tuples and choices, and the way to its other types. */
#include "value/cxx.h"

#include "base/words.h"

#define MAX_ARGUMENTS 256 /* of a tuple or a variant: damaged types may be circular */

bool cxx_type_is(const struct type *type, const char *stem)
{
	const char *rest = type->tag;
	return rest && skip_prefix(&rest, stem) && (!*rest || *rest == '<');
}

static bool find_path(const struct value_context *context, struct lvalue whole, char *path,
		      struct lvalue *out)
{
	*out = whole;
	for (const char *name; (name = strsep(&path, "."));) {
		if (!lvalue_find(context, *out, name, out) ||
		    (cxx_type_is(out->type, "__compressed_pair") &&
		     !lvalue_find(context, *out, "__value_", out)))
			return false;
	}
	return true;
}

bool cxx_find(const struct value_context *context, struct lvalue whole, const char *paths,
	      struct lvalue *out)
{
	char *rest = arena_strdup(context->arena, paths);
	for (char *path; (path = strsep(&rest, " "));) {
		if (find_path(context, whole, path, out))
			return true;
	}
	return false;
}

bool cxx_find_number(const struct value_context *context, struct lvalue whole, const char *paths,
		     const struct term **out)
{
	struct lvalue number;
	if (!cxx_find(context, whole, paths, &number) || !type_is_scalar(number.type))
		return false;
	*out = lvalue_number(context, number);
	return true;
}

bool cxx_find_target(const struct value_context *context, struct lvalue whole, const char *paths,
		     struct lvalue *out)
{
	struct lvalue pointer;
	if (!cxx_find(context, whole, paths, &pointer) || pointer.type->kind != TYPE_POINTER)
		return false;
	*out = lvalue_target(context, pointer);
	return type_complete(out->type)->size;
}

static bool find_base(const struct value_context *context, struct lvalue whole, const char *stem,
		      struct lvalue *out)
{
	vec_each (member, &type_complete(whole.type)->members) {
		if (member->name)
			continue;
		*out = lvalue_member(context, whole, member);
		if (cxx_type_is(member->type, stem))
			return true;
	}
	return false;
}

/* A program's own types may have such names as pair and stack, and such members as first and c. */
static bool is_standard(struct type *type)
{
	return starts_with(type_qualified_name(type), "std::");
}

/* A holder has its field as a member; or as its base class, if that takes no room. */
static bool add_field(const struct value_context *context, struct lvalue holder, const char *name,
		      struct content *tuple)
{
	const struct members *members = &type_complete(holder.type)->members;
	if (members->count != 1 || (members->at->name && strcmp(members->at->name, name) != 0))
		return false;
	content_add_part(context, tuple,
			 (struct content_part){ lvalue_member(context, holder, members->at) });
	return true;
}

/* libc++ derives from a holder for each field. libstdc++ derives from one for the first, and from
 * a tuple of the rest. */
static bool tuple_content(const struct value_context *context, struct lvalue tuple,
			  struct content *out)
{
	struct lvalue rest = tuple, holder;
	*out = (struct content){ CONTENT_TUPLE };
	if (lvalue_find(context, tuple, "__base_", &rest)) {
		vec_each (leaf, &type_complete(rest.type)->members) {
			if (!add_field(context, lvalue_member(context, rest, leaf), "__value_",
				       out))
				return false;
		}
		return out->parts.count;
	}
	for (rest = tuple; find_base(context, rest, "_Tuple_impl", &rest);) {
		if (out->parts.count == MAX_ARGUMENTS ||
		    !find_base(context, rest, "_Head_base", &holder) ||
		    !add_field(context, holder, "_M_head_impl", out))
			return false;
	}
	return out->parts.count || (!tuple.type->is_declaration && !tuple.type->members.count &&
				    is_standard(tuple.type));
}

static bool pair_content(const struct value_context *context, struct lvalue pair,
			 struct content *out)
{
	struct content_part first = { 0 }, second = { 0 };
	if (!lvalue_find(context, pair, "first", &first.lvalue) ||
	    !lvalue_find(context, pair, "second", &second.lvalue) || !is_standard(pair.type))
		return false;
	*out = (struct content){ CONTENT_TUPLE };
	content_add_part(context, out, first);
	content_add_part(context, out, second);
	return true;
}

static bool pointer_content(const struct value_context *context, struct lvalue smart,
			    struct content *out)
{
	struct lvalue pointer;
	struct content fields;
	if (!cxx_find(context, smart, "_M_ptr __ptr_ _M_t._M_t _M_t", &pointer))
		return false;
	if (cxx_type_is(pointer.type, "tuple") && tuple_content(context, pointer, &fields) &&
	    fields.parts.count)
		pointer = fields.parts.at->lvalue;
	*out = (struct content){ CONTENT_POINTER, .item = pointer };
	return pointer.type->kind == TYPE_POINTER;
}

static bool atomic_content(const struct value_context *context, struct lvalue atomic,
			   struct content *out)
{
	*out = (struct content){ CONTENT_INNER };
	return cxx_find(context, atomic, "_M_i _M_base._M_i _M_b._M_p _M_fp __a_.__a_value",
			&out->item);
}

static bool reference_content(const struct value_context *context, struct lvalue wrapper,
			      struct content *out)
{
	*out = (struct content){ CONTENT_INNER };
	return cxx_find_target(context, wrapper, "_M_data __f_", &out->item);
}

static bool adaptor_content(const struct value_context *context, struct lvalue adaptor,
			    struct content *out)
{
	*out = (struct content){ CONTENT_INNER };
	return lvalue_find(context, adaptor, "c", &out->item) && is_standard(adaptor.type);
}

static void add_case(const struct value_context *context, struct content *choice,
		     struct lvalue held, const struct term *guard)
{
	content_add_part(context, choice,
			 (struct content_part){ held, type_qualified_name(held.type), guard });
}

static bool optional_content(const struct value_context *context, struct lvalue optional,
			     struct content *out)
{
	const struct term *is_engaged;
	struct lvalue held;
	if (!cxx_find_number(context, optional, "_M_payload._M_engaged __engaged_", &is_engaged) ||
	    !cxx_find(context, optional, "_M_payload._M_payload._M_value __val_", &held))
		return false;
	*out = (struct content){ CONTENT_CHOICE };
	add_case(context, out, held, term_with(context->arena, OP_UNEQUAL, is_engaged, 0));
	content_add_part(context, out,
			 (struct content_part){
				 .name = "nullopt",
				 .guard = term_with(context->arena, OP_EQUAL, is_engaged, 0) });
	return true;
}

/* Both libraries have a union of the first alternative, and of a union of the rest. */
static bool variant_content(const struct value_context *context, struct lvalue variant,
			    struct content *out)
{
	const struct term *index;
	struct lvalue rest, first;
	if (!cxx_find_number(context, variant, "_M_index __impl_.__index __impl.__index", &index) ||
	    !cxx_find(context, variant, "_M_u __impl_.__data __impl.__data", &rest))
		return false;
	*out = (struct content){ CONTENT_CHOICE,
				 .why_no_case = "in a variant that holds no value" };
	while (cxx_find(context, rest, "_M_first._M_storage __head.__value", &first)) {
		if (cxx_type_is(first.type, "__aligned_membuf"))
			first.type = type_template_argument(first.type, 0);
		if (!first.type || out->parts.count == MAX_ARGUMENTS ||
		    !cxx_find(context, rest, "_M_rest __tail", &rest))
			return false;
		add_case(context, out, first,
			 term_with(context->arena, OP_EQUAL, index, out->parts.count));
	}
	return out->parts.count && !rest.type->members.count;
}

static const struct wrapper {
	const char *stem;
	bool (*content)(const struct value_context *context, struct lvalue lvalue,
			struct content *out);
} wrappers[] = {
	{ "unique_ptr", pointer_content },
	{ "shared_ptr", pointer_content },
	{ "optional", optional_content },
	{ "variant", variant_content },
	{ "pair", pair_content },
	{ "tuple", tuple_content },
	{ "atomic", atomic_content },
	{ "reference_wrapper", reference_content },
	{ "stack", adaptor_content },
	{ "queue", adaptor_content },
	{ "priority_queue", adaptor_content },
};

bool cxx_content(const struct value_context *context, struct lvalue lvalue, struct content *out)
{
	for (size_t i = 0; i < COUNT(wrappers); i++) {
		if (cxx_type_is(lvalue.type, wrappers[i].stem) &&
		    wrappers[i].content(context, lvalue, out))
			return true;
	}
	return cxx_sequence(context, lvalue, out) || cxx_linked(context, lvalue, out) ||
	       cxx_dynamic_type(context, lvalue, out);
}
