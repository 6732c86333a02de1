/* C++'s strings, and its sequences that can be indexed. */
#include "base/words.h"
#include "value/cxx.h"

#define LIBCXX_STRING \
	"std::__1::basic_string<char, std::__1::char_traits<char>, std::__1::allocator<char>"
#define LIBSTDCXX_STRING "std::__cxx11::basic_string<char,"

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

static bool string_content(const struct value_context *context, struct lvalue string,
			   struct content *out)
{
	const char *name = type_qualified_name(string.type);
	if (starts_with(name, LIBCXX_STRING) && !has_alternate_layout(context, string))
		*out = libcxx_string(context, string);
	/* clang leaves the definition of std::string to the library. */
	else if (string.type->is_declaration && starts_with(name, LIBSTDCXX_STRING))
		*out = words_as_text(context, string, 0);
	else
		return false;
	out->is_in_json_v1 = true;
	return true;
}

static const struct contiguous_layout {
	const char *stem;
	const char *pointer, *end; /* the end is a length, or a pointer past the last element */
	bool is_in_json_v1, is_text;
} contiguous_layouts[] = {
	{ "basic_string", "_M_dataplus._M_p", "_M_string_length", true, true },
	{ "basic_string_view", "_M_str __data_ __data", "_M_len __size_ __size", true, true },
	{ "vector", "_M_impl._M_start __begin_", "_M_impl._M_finish __end_", true },
	{ "vector", "__layout_.__begin_", "__layout_.__end_ __layout_.__size_" },
	{ "span", "_M_ptr __data_ __data", "_M_extent._M_extent_value __size_ __size" },
	{ "initializer_list", "_M_array __begin_", "_M_len __size_" },
};

static const struct term *count_between(const struct value_context *context,
					const struct term *from, const struct term *to,
					uint64_t size)
{
	return term_with(context->arena, OP_DIVIDE_UNSIGNED,
			 term_operation(context->arena, OP_SUBTRACT, to, from), size);
}

/* From the first < on. */
static const char *template_arguments(struct type *type)
{
	return strchr(type->tag, '<') ?: strchr(type_qualified_name(type), '<') ?: "";
}

static bool contiguous_content(const struct value_context *context, struct lvalue lvalue,
			       const struct contiguous_layout *layout, struct content *out)
{
	struct lvalue pointer, end;
	if (!cxx_find(context, lvalue, layout->pointer, &pointer) ||
	    !cxx_find(context, lvalue, layout->end, &end) || pointer.type->kind != TYPE_POINTER ||
	    !type_holds_address(end.type))
		return false;
	struct lvalue first = lvalue_target(context, pointer);
	if (layout->is_text && !starts_with(template_arguments(lvalue.type), "<char,"))
		return false;
	const struct term *length = lvalue_number(context, end);
	if (end.type->kind == TYPE_POINTER)
		length = count_between(context, lvalue_number(context, pointer), length,
				       type_complete(first.type)->size);
	*out = content_of_counted(context, first, length, layout->is_text);
	out->is_in_json_v1 = layout->is_in_json_v1;
	return true;
}

/* Its length is a template argument. */
static bool fixed_content(const struct value_context *context, struct lvalue lvalue,
			  struct content *out)
{
	struct lvalue first;
	uint64_t length;
	if (!type_template_number(lvalue.type, &length) || length > INT32_MAX)
		return false;
	if (cxx_type_is(lvalue.type, "span")) {
		if (!cxx_find_target(context, lvalue, "_M_ptr __data_ __data", &first))
			return false;
	} else if (cxx_find(context, lvalue, "_M_elems __elems_", &first)) {
		first.type = type_template_argument(lvalue.type, 0);
	} else {
		return false;
	}
	*out = content_of_counted(context, first, term_constant(context->arena, length), false);
	return first.type;
}

/* The items lie in blocks, which an array of pointers leads to. */
struct blocks {
	struct type *item;
	const struct term *pointers, *items_in_each, *skipped, *length;
};

static bool libstdcxx_blocks(const struct value_context *context, struct lvalue deque,
			     struct blocks *out)
{
	struct arena *arena = context->arena;
	struct lvalue start, finish, item;
	const struct term *first, *last, *end, *end_first, *end_pointer;
	if (!cxx_find(context, deque, "_M_impl._M_start", &start) ||
	    !cxx_find(context, deque, "_M_impl._M_finish", &finish) ||
	    !cxx_find_target(context, start, "_M_cur", &item) ||
	    !cxx_find_number(context, start, "_M_first", &first) ||
	    !cxx_find_number(context, start, "_M_last", &last) ||
	    !cxx_find_number(context, start, "_M_node", &out->pointers) ||
	    !cxx_find_number(context, start, "_M_cur", &out->skipped) ||
	    !cxx_find_number(context, finish, "_M_cur", &end) ||
	    !cxx_find_number(context, finish, "_M_first", &end_first) ||
	    !cxx_find_number(context, finish, "_M_node", &end_pointer))
		return false;
	out->item = item.type;
	out->items_in_each = count_between(context, first, last, item.type->size);
	out->skipped = count_between(context, first, out->skipped, item.type->size);
	const struct term *in_full_blocks = term_operation(
		arena, OP_MULTIPLY, out->items_in_each,
		count_between(context, out->pointers, end_pointer, context->types->word_size));
	out->length = term_operation(
		arena, OP_SUBTRACT,
		term_operation(arena, OP_ADD, in_full_blocks,
			       count_between(context, end_first, end, item.type->size)),
		out->skipped);
	return true;
}

static bool libcxx_blocks(const struct value_context *context, struct lvalue deque,
			  struct blocks *out)
{
	struct lvalue block;
	if (!cxx_find_target(context, deque, "__map_.__begin_", &block) ||
	    block.type->kind != TYPE_POINTER || !type_complete(block.type->target)->size ||
	    !cxx_find_number(context, deque, "__map_.__begin_", &out->pointers) ||
	    !cxx_find_number(context, deque, "__start_", &out->skipped) ||
	    !cxx_find_number(context, deque, "__size_", &out->length))
		return false;
	out->item = block.type->target;
	/* This is part of the ABI, and the debug info seldom has it. */
	uint64_t items_in_each = out->item->size < 256 ? 4096 / out->item->size : 16;
	out->items_in_each = term_constant(context->arena, items_in_each);
	return true;
}

static bool deque_content(const struct value_context *context, struct lvalue deque,
			  struct content *out)
{
	struct arena *arena = context->arena;
	struct blocks blocks;
	if (!libstdcxx_blocks(context, deque, &blocks) && !libcxx_blocks(context, deque, &blocks))
		return false;
	*out = content_of_indexed(context, blocks.length);
	const struct term *position = term_operation(arena, OP_ADD, blocks.skipped, out->index);
	struct lvalue block = lvalue_step(
		context,
		lvalue_in_memory(context, type_new_pointer(context->types, blocks.item),
				 blocks.pointers),
		term_operation(arena, OP_DIVIDE_UNSIGNED, position, blocks.items_in_each));
	out->item = lvalue_step(
		context, lvalue_in_memory(context, blocks.item, lvalue_number(context, block)),
		term_operation(arena, OP_MODULO_UNSIGNED, position, blocks.items_in_each));
	return true;
}

/* A vector<bool> has a bit for each, from the lowest of each word up. */
static bool bits_content(const struct value_context *context, struct lvalue vector,
			 struct content *out)
{
	struct arena *arena = context->arena;
	struct lvalue words;
	const struct term *length, *start, *end;
	if (!cxx_find_target(context, vector, "_M_impl._M_start._M_p __begin_", &words) ||
	    words.type->kind != TYPE_INTEGER ||
	    !cxx_find_number(context, vector, "_M_impl._M_finish._M_offset __size_", &length) ||
	    !starts_with(template_arguments(vector.type), "<bool,"))
		return false;
	uint64_t bits = 8 * words.type->size;
	if (cxx_find_number(context, vector, "_M_impl._M_start._M_p", &start) &&
	    cxx_find_number(context, vector, "_M_impl._M_finish._M_p", &end))
		length = term_operation(arena, OP_ADD, length,
					term_with(arena, OP_MULTIPLY,
						  term_operation(arena, OP_SUBTRACT, end, start),
						  8));
	*out = content_of_indexed(context, length);
	const struct term *word = lvalue_number(
		context, lvalue_step(context, words,
				     term_with(arena, OP_DIVIDE_UNSIGNED, out->index, bits)));
	const struct term *bit = term_operation(arena, OP_SHIFT_RIGHT, word,
						term_with(arena, OP_AND, out->index, bits - 1));
	out->item = lvalue_of_number(context, type_new(context->types, TYPE_BOOL, "bool", 1),
				     term_bits(arena, bit, 0, 1));
	return true;
}

bool cxx_sequence(const struct value_context *context, struct lvalue lvalue, struct content *out)
{
	const struct type *type = lvalue.type;
	for (size_t i = 0; i < COUNT(contiguous_layouts); i++) {
		if (cxx_type_is(type, contiguous_layouts[i].stem) &&
		    contiguous_content(context, lvalue, &contiguous_layouts[i], out))
			return true;
	}
	if (cxx_type_is(type, "basic_string"))
		return string_content(context, lvalue, out);
	if (cxx_type_is(type, "array") || cxx_type_is(type, "span"))
		return fixed_content(context, lvalue, out);
	if (cxx_type_is(type, "deque"))
		return deque_content(context, lvalue, out);
	return cxx_type_is(type, "vector") && bits_content(context, lvalue, out);
}
