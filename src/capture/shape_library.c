/* The strings and sequences of the C++ and Rust libraries, known by their names and members. */
#include "base/words.h"
#include "capture/shape.h"

#define MAX_LAYERS 64 /* in all: damaged types may be circular */
#define LIBCXX_STRING "basic_string<char, std::__1::char_traits<char>, std::__1::allocator<char>"

/* `path` is members with dots between. */
static bool find_part(const struct lookup *lookup, struct lvalue whole, const char *path,
		      struct lvalue *out)
{
	*out = whole;
	char *rest = arena_strdup(lookup->arena, path);
	for (const char *name; (name = strsep(&rest, "."));) {
		struct member member;
		if (!type_is_aggregate(out->type) || !type_find_member(out->type, name, &member))
			return false;
		*out = lvalue_member(lookup, *out, &member);
	}
	return true;
}

/* Rust wraps a pointer in layers that change from release to release. */
static bool find_first_pointer(const struct lookup *lookup, struct lvalue whole, unsigned *layers,
			       struct lvalue *out)
{
	*out = whole;
	if (!type_is_aggregate(whole.type) || ++*layers > MAX_LAYERS)
		return whole.type->kind == TYPE_POINTER;
	vec_each (member, &type_complete(whole.type)->members) {
		if (member->type->size >= lookup->probed->arch->word_size &&
		    find_first_pointer(lookup, lvalue_member(lookup, whole, member), layers, out))
			return true;
	}
	return false;
}

static struct type *pointer_to(struct type *target)
{
	struct type *pointer =
		type_new(target->owner, TYPE_POINTER, "pointer", target->owner->word_size);
	pointer->target = target;
	return pointer;
}

/* A Vec's own pointer is to bytes. */
static void point_at_first_template_argument(const struct type *generic, struct lvalue *pointer)
{
	struct die die = generic->die;
	die_each_child (child, &die) {
		if (die_tag(&child) == DW_TAG_template_type_parameter) {
			pointer->type = pointer_to(type_of_entry(generic->owner, &child));
			return;
		}
	}
}

static const struct term *number_in(const struct lookup *lookup, struct lvalue whole,
				    const struct member *member)
{
	return lvalue_number(lookup, lvalue_member(lookup, whole, member));
}

/* clang leaves the definition of std::string to libstdc++, whose layout is part of its ABI. */
static struct shape *declared_string_shape(struct shaping *shaping, struct lvalue lvalue,
					   unsigned level)
{
	const struct lookup *lookup = shaping->lookup;
	struct types *types = lvalue.type->owner;
	AUTO(skimmed_list) found = { 0 };
	skim(types->info, &(struct skim_query){ SKIM_AGGREGATES, { &lvalue.type->tag, 1 } },
	     lookup->arena, &found);
	if (!found.count || !starts_with(found.at[0].name, "std::__cxx11::"))
		return NULL;
	struct lvalue pointer = lvalue_member(
		lookup, lvalue,
		&(struct member){ .type = pointer_to(type_new_integer(types, 1, false)) });
	const struct member length = { .type = type_new_word(types),
				       .offset = UINT64_C(8) * types->word_size };
	return shape_of_counted(shaping, pointer, number_in(lookup, lvalue, &length), true, level);
}

/* libc++ can be built to put the pointer first. */
static bool has_alternate_layout(const struct lookup *lookup, struct lvalue string)
{
	struct lvalue on_heap;
	struct member pointer;
	return (find_part(lookup, string, "__r_.__value_.__l", &on_heap) ||
		find_part(lookup, string, "__rep_.__l", &on_heap)) &&
	       type_find_member(on_heap.type, "__data_", &pointer) && !pointer.offset;
}

/* libc++'s first ABI is known even where clang only declares the type. A flag in the first bit says
 * whether the text is on the heap, or follows its length in the string itself. */
static struct shape *libcxx_string_shape(struct shaping *shaping, struct lvalue lvalue)
{
	const struct lookup *lookup = shaping->lookup;
	struct types *types = lvalue.type->owner;
	struct type *byte = type_new_integer(types, 1, false);
	uint64_t word = UINT64_C(8) * types->word_size;
	const struct member is_long = { .type = byte, .bits = 1 },
			    short_length = { .type = byte, .offset = 1, .bits = 7 },
			    short_text = { .type = byte, .offset = 8 },
			    length = { .type = type_new_word(types), .offset = word },
			    pointer = { .type = pointer_to(byte), .offset = 2 * word };
	struct shape *shape = ARENA_NEW(lookup->arena, struct shape);
	*shape = (struct shape){
		SHAPE_EITHER,
		{ VALUE_TEXT },
		.number = capture_term(shaping->capture, number_in(lookup, lvalue, &is_long), false)
	};
	vec_push_in(lookup->arena, &shape->parts,
		    shape_of_bytes(shaping, lvalue_member(lookup, lvalue, &short_text),
				   3 * types->word_size - 1,
				   number_in(lookup, lvalue, &short_length)));
	vec_push_in(lookup->arena, &shape->parts,
		    shape_of_counted(shaping, lvalue_member(lookup, lvalue, &pointer),
				     number_in(lookup, lvalue, &length), true, 0));
	return shape;
}

static const struct layout {
	const char *tag; /* how it starts */
	const char *pointer, *length;
	bool is_text;
	bool ends_by_pointer; /* `length` names a pointer past the last element */
} layouts[] = {
	{ "basic_string<char,", "_M_dataplus._M_p", "_M_string_length", true },
	{ "basic_string_view<char,", "_M_str", "_M_len", true },
	{ "basic_string_view<char,", "__data_", "__size_", true },
	{ "basic_string_view<char,", "__data", "__size", true },
	{ "vector<", "_M_impl._M_start", "_M_impl._M_finish", .ends_by_pointer = true },
	{ "vector<", "__begin_", "__end_", .ends_by_pointer = true },
	{ "&str", "data_ptr", "length", true },
	{ "&mut str", "data_ptr", "length", true },
	{ "alloc::boxed::Box<str,", "data_ptr", "length", true },
	{ "String", "vec.buf", "vec.len", true },
	{ "&[", "data_ptr", "length" },
	{ "&mut [", "data_ptr", "length" },
	{ "alloc::boxed::Box<[", "data_ptr", "length" },
	{ "Vec<", "buf", "len" },
};

static struct shape *layout_shape(struct shaping *shaping, struct lvalue lvalue,
				  const struct layout *layout, unsigned level)
{
	const struct lookup *lookup = shaping->lookup;
	struct lvalue holder, pointer, end;
	if (!find_part(lookup, lvalue, layout->pointer, &holder) ||
	    !find_part(lookup, lvalue, layout->length, &end) ||
	    end.type->kind != (layout->ends_by_pointer ? TYPE_POINTER : TYPE_INTEGER) ||
	    !find_first_pointer(lookup, holder, &(unsigned){ 0 }, &pointer))
		return NULL;
	if (holder.type != pointer.type && !layout->is_text)
		point_at_first_template_argument(lvalue.type, &pointer);
	const struct term *length = lvalue_number(lookup, end);
	if (layout->ends_by_pointer)
		length = term_operation(
			lookup->arena, OP_DIVIDE_UNSIGNED,
			term_operation(lookup->arena, OP_SUBTRACT, length,
				       lvalue_number(lookup, pointer)),
			term_constant(lookup->arena, type_complete(pointer.type->target)->size));
	return shape_of_counted(shaping, pointer, length, layout->is_text, level);
}

struct shape *shape_of_library_type(struct shaping *shaping, struct lvalue lvalue, unsigned level)
{
	const struct type *type = type_complete(lvalue.type);
	if (!type->tag || !type->die.addr)
		return NULL;
	if (starts_with(type->tag, LIBCXX_STRING) && !has_alternate_layout(shaping->lookup, lvalue))
		return libcxx_string_shape(shaping, lvalue);
	if (type->is_declaration && starts_with(type->tag, layouts[0].tag))
		return declared_string_shape(shaping, lvalue, level);
	struct shape *shape = NULL;
	for (size_t i = 0; !shape && i < COUNT(layouts); i++)
		shape = starts_with(type->tag, layouts[i].tag)
				? layout_shape(shaping, lvalue, &layouts[i], level)
				: NULL;
	return shape;
}
