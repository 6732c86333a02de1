/* The types of C++'s libraries, libstdc++ and libc++, known by their names and members. */
#include "base/words.h"
#include "value/content.h"

#define STRING_TAG "basic_string<char,"
#define LIBCXX_STRING_TAG STRING_TAG " std::__1::char_traits<char>, std::__1::allocator<char>"

/* The word at that position, for a type whose layout is ABI and whose members may be left out. */
static struct lvalue word_of(const struct value_context *context, struct lvalue whole,
			     struct type *type, uint64_t index)
{
	return lvalue_member(
		context, whole,
		&(struct member){ .type = type, .offset = index * 8 * context->types->word_size });
}

static struct content words_as_text(const struct value_context *context, struct lvalue string,
				    uint64_t pointer_index)
{
	struct type *pointer = type_new_pointer(context->types, type_new_character(context->types));
	struct lvalue length = word_of(context, string, type_new_word(context->types), 1);
	return content_of_counted(
		context, lvalue_target(context, word_of(context, string, pointer, pointer_index)),
		lvalue_number(context, length), true);
}

/* libc++ can be built to put the pointer first. */
static bool has_alternate_layout(const struct value_context *context, struct lvalue string)
{
	struct lvalue on_heap;
	struct member pointer;
	return (lvalue_find(context, string, "__r_.__value_.__l", &on_heap) ||
		lvalue_find(context, string, "__rep_.__l", &on_heap)) &&
	       type_find_member(on_heap.type, "__data_", &pointer) && !pointer.offset;
}

/* A flag in the first bit says whether the text is on the heap, or follows its length in the string
 * itself. */
static struct content libcxx_string(const struct value_context *context, struct lvalue string)
{
	struct arena *arena = context->arena;
	struct type *byte = type_new_character(context->types);
	const struct member flag = { .type = byte, .bits = 1 },
			    length = { .type = byte, .offset = 1, .bits = 7 },
			    first = { .type = byte, .offset = 8 };
	const struct term *is_long = lvalue_number(context, lvalue_member(context, string, &flag));
	struct content far = words_as_text(context, string, 2);
	struct content near = content_of_counted(
		context, lvalue_member(context, string, &first),
		lvalue_number(context, lvalue_member(context, string, &length)), true);
	const struct term *far_address = lvalue_address(context, far.item),
			  *near_address = lvalue_address(context, near.item);
	far.text = term_choice(arena, is_long, far.text,
			       text_limited(arena, near.text, 3 * context->types->word_size - 1));
	far.length = term_choice(arena, is_long, far.length, near.length);
	far.item =
		far_address && near_address
			? lvalue_in_memory(context, byte,
					   term_choice(arena, is_long, far_address, near_address))
			: lvalue_unknown(context, byte, OPTIMISED_OUT);
	return far;
}

static const struct layout {
	const char *tag; /* how it starts */
	const char *pointer, *end; /* the end is a length, or a pointer past the last element */
	bool is_text;
} layouts[] = {
	{ STRING_TAG, "_M_dataplus._M_p", "_M_string_length", true },
	{ "basic_string_view<char,", "_M_str", "_M_len", true },
	{ "basic_string_view<char,", "__data_", "__size_", true },
	{ "basic_string_view<char,", "__data", "__size", true },
	{ "vector<", "_M_impl._M_start", "_M_impl._M_finish" },
	{ "vector<", "__begin_", "__end_" },
};

static bool content_by_layout(const struct value_context *context, struct lvalue lvalue,
			      const struct layout *layout, struct content *out)
{
	struct arena *arena = context->arena;
	struct lvalue pointer, end;
	if (!starts_with(lvalue.type->tag, layout->tag) ||
	    !lvalue_find(context, lvalue, layout->pointer, &pointer) ||
	    !lvalue_find(context, lvalue, layout->end, &end) ||
	    pointer.type->kind != TYPE_POINTER || !type_holds_address(end.type))
		return false;
	struct lvalue first = lvalue_target(context, pointer);
	const struct term *length = lvalue_number(context, end);
	if (end.type->kind == TYPE_POINTER)
		length = term_with(
			arena, OP_DIVIDE_UNSIGNED,
			term_operation(arena, OP_SUBTRACT, length, lvalue_number(context, pointer)),
			type_complete(first.type)->size);
	*out = content_of_counted(context, first, length, layout->is_text);
	out->is_in_json_v1 = true;
	return true;
}

bool cxx_content(const struct value_context *context, struct lvalue lvalue, struct content *out)
{
	struct type *type = lvalue.type;
	if (starts_with(type->tag, LIBCXX_STRING_TAG) && !has_alternate_layout(context, lvalue)) {
		*out = libcxx_string(context, lvalue);
		out->is_in_json_v1 = true;
		return true;
	}
	/* clang leaves the definition of std::string to the library. */
	if (type->is_declaration &&
	    starts_with(type_qualified_name(type), "std::__cxx11::" STRING_TAG)) {
		*out = words_as_text(context, lvalue, 0);
		out->is_in_json_v1 = true;
		return true;
	}
	for (size_t i = 0; i < COUNT(layouts); i++) {
		if (content_by_layout(context, lvalue, &layouts[i], out))
			return true;
	}
	return false;
}
