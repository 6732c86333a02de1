#include "debuginfo/types.h"

#include "base/words.h"
#include "debuginfo/type_sources.h"

/* Anonymous members and base classes that one search visits; damaged types may be circular. */
#define MAX_NESTED_VISITS 4096
#define MAX_NESTING 32
/* Each type of a chain has the name of the one before in its own. */
#define LONGEST_DERIVED_NAME 4096

void types_drop(struct types *types)
{
	btf_unload(types);
	libraries_drop(types);
	if (types->classes)
		class_index_drop(types->classes);
	arena_drop(&types->arena);
	types_by_origin_drop(&types->from_dwarf);
	types_by_origin_drop(&types->from_btf);
}

struct type *type_new(struct types *types, enum type_kind kind, const char *name, uint64_t size)
{
	struct type type = { .kind = kind, .name = name, .size = size, .owner = types };
	return ARENA_COPY(&types->arena, &type, 1);
}

struct type *type_new_integer(struct types *types, uint64_t size, bool is_signed)
{
	const char *name =
		arena_printf(&types->arena, "%c%u", is_signed ? 's' : 'u', 8 * (unsigned)size);
	struct type *type = type_new(types, TYPE_INTEGER, name, size);
	type->is_signed = is_signed;
	type->is_text_byte = size == 1;
	return type;
}

struct type *type_new_character(struct types *types)
{
	struct type *type = type_new(types, TYPE_INTEGER, "char", 1);
	type->is_character = type->is_text_byte = true;
	return type;
}

struct type *type_new_word(struct types *types)
{
	struct type *type = type_new_integer(types, types->word_size, false);
	type->is_guess = true;
	return type;
}

struct type *type_new_function(struct types *types)
{
	struct type *type = type_new(types, TYPE_OPAQUE, "(function_type)", 0);
	type->is_function = true;
	return type;
}

const char *type_name_with_suffix(const struct type *type, const char *suffix)
{
	size_t size = strnlen(type->name, LONGEST_DERIVED_NAME + 1);
	if (size <= LONGEST_DERIVED_NAME)
		return arena_printf(&type->owner->arena, "%s%s", type->name, suffix);
	if (ends_with(type->name, "..."))
		return type->name;
	return arena_printf(&type->owner->arena, "%.*s...", LONGEST_DERIVED_NAME, type->name);
}

struct type *type_new_pointer(struct types *types, struct type *target)
{
	const char *name =
		target->name[0] == '(' ? target->name : type_name_with_suffix(target, "*");
	struct type *pointer = type_new(types, TYPE_POINTER, name, types->word_size);
	pointer->target = target;
	pointer->language = target->language;
	return pointer;
}

struct type *type_new_array(struct types *types, struct type *element, uint64_t count)
{
	const char *name = type_name_with_suffix(element, "[]");
	struct type *array = type_new(types, TYPE_ARRAY, name, element->size * count);
	array->target = element;
	array->count = count;
	array->language = element->language;
	return array;
}

struct type *type_renamed(struct type *type, const char *name)
{
	struct type *copy = ARENA_COPY(&type->owner->arena, type, 1);
	copy->name = name;
	/* uint8_t, u8, __s8 and their like hold numbers. */
	copy->is_character &= !strchr(name, '8') && !strcasestr(name, "byte");
	return copy;
}

struct type *type_complete(struct type *type)
{
	void (*complete)(struct type *) = TAKE(type->complete);
	if (complete)
		complete(type);
	return type;
}

struct member_search {
	const char *wanted; /* NULL: collect all */
	struct strings *names;
	unsigned visits;
};

static bool search_members(struct member_search *search, struct type *type, unsigned depth,
			   struct member *out)
{
	if (depth > MAX_NESTING || ++search->visits > MAX_NESTED_VISITS)
		return false;
	/* A class's own members hide those of its bases. */
	vec_each (member, &type_complete(type)->members) {
		if (member->name && !search->wanted) {
			vec_push(search->names, member->name);
		} else if (member->name && strcmp(member->name, search->wanted) == 0) {
			*out = *member;
			return true;
		}
	}
	vec_each (member, &type->members) {
		if (!member->name && search_members(search, member->type, depth + 1, out)) {
			*(out->is_virtual_base ? &out->holder_offset : &out->offset) +=
				member->offset;
			if (member->is_virtual_base)
				out->table_slot = out->is_virtual_base ? 0 : member->table_slot;
			out->is_virtual_base |= member->is_virtual_base;
			return true;
		}
	}
	return false;
}

bool type_find_member(struct type *type, const char *name, struct member *out)
{
	return search_members(&(struct member_search){ .wanted = name }, type, 0, out);
}

void type_member_names(struct type *type, struct strings *out)
{
	struct member unused;
	search_members(&(struct member_search){ .names = out }, type, 0, &unused);
}
