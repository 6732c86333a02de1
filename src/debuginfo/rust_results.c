/* An enum travels in registers if the numbers of all its variants, and its tag, share one or two
 * places. Each place then has a register to itself. */
#include "debuginfo/rust_results.h"

#include "base/words.h"

#define MAX_FIELDS 256
#define FIRST_TO_MIX_POINTERS 78 /* the release that lets one share a place with an integer */

struct place {
	uint64_t offset, size;
	bool has_pointer, has_signed, has_unsigned;
};

struct places {
	struct place at[2];
	size_t count, fields, numbers;
	bool has_own_struct; /* which is no number if it is #[repr(C)], though it holds just one */
};

static bool add_number(struct places *places, const struct type *type, uint64_t offset)
{
	struct place *place = places->at;
	while (place < places->at + places->count && place->offset != offset)
		place++;
	if (place == places->at + COUNT(places->at))
		return false;
	if (place == places->at + places->count)
		places->at[places->count++] = (struct place){ offset, type->size };
	place->has_pointer |= type->kind != TYPE_INTEGER;
	place->has_signed |= type->is_signed;
	place->has_unsigned |= type->kind == TYPE_INTEGER && !type->is_signed;
	places->numbers++;
	return place->size == type->size;
}

static bool add_field(struct places *places, struct type *type, uint64_t offset);

static bool add_fields(struct places *places, struct type *type, uint64_t offset)
{
	bool fits = ++places->fields < MAX_FIELDS;
	vec_each (member, &type_complete(type)->members)
		fits = fits && add_field(places, member->type, offset + member->offset / 8);
	return fits;
}

static bool is_standard(struct type *type)
{
	const char *name = type_qualified_name(type);
	return starts_with(name, "core::") || starts_with(name, "alloc::") ||
	       starts_with(name, "std::") || *name == '&';
}

static bool add_field(struct places *places, struct type *type, uint64_t offset)
{
	if (!type_complete(type)->size)
		return true;
	places->has_own_struct |= type->kind == TYPE_STRUCT && !is_standard(type);
	if (type->kind == TYPE_STRUCT)
		return !type->variants.count && add_fields(places, type, offset);
	return (type->kind == TYPE_INTEGER || type->kind == TYPE_POINTER ||
		type->kind == TYPE_REFERENCE) &&
	       add_number(places, type, offset);
}

static bool mixes_kinds(const struct place *place)
{
	return place->has_pointer + place->has_signed + place->has_unsigned > 1;
}

static unsigned long release_of(const char *producer)
{
	const char *version = strstr(producer, "rustc version 1.");
	return version ? strtoul(strchr(version, '.') + 1, NULL, 10) : 0;
}

static bool is_pair(const struct places *places, uint64_t size, unsigned word, const char *producer)
{
	const struct place *a = &places->at[0], *b = &places->at[1];
	/* Of a tag of one byte, only one bit may be set in the register. */
	return places->count == 2 && a->size == b->size && 2 * a->size == size && a->size > 1 &&
	       a->size <= word && !places->has_own_struct &&
	       (!(mixes_kinds(a) || mixes_kinds(b)) ||
		release_of(producer) >= FIRST_TO_MIX_POINTERS);
}

static const struct location *enum_result(struct arena *arena, const struct arch *arch,
					  struct type *type, const char *producer)
{
	struct places places = { 0 };
	const struct member *tag = &type->discriminant;
	if (arch->convention.result_count < 2)
		return NULL;
	size_t with_data = 0;
	vec_each (variant, &type->variants) {
		size_t before = places.numbers;
		if (!add_fields(&places, variant->member.type, 0))
			return NULL;
		with_data += places.numbers > before;
	}
	struct places tagged = places;
	if (!add_number(&tagged, tag->type, tag->offset / 8))
		return NULL;
	/* The tag may be a value that a field cannot have. That serves only one variant well. */
	if (tagged.count > places.count)
		places = tagged;
	else if (with_data > 1)
		return NULL;
	bool is_single = places.count == 1 && places.at->size == type->size && type->size > 1 &&
			 type->size <= arch->word_size;
	if (!is_single && !is_pair(&places, type->size, arch->word_size, producer))
		return NULL;
	struct location *location = ARENA_NEW(arena, struct location);
	for (size_t i = 0; i < places.count; i++)
		vec_push_in(arena, location,
			    (struct piece){ PIECE_VALUE, 8 * places.at[i].size,
					    term_register(arena, arch->convention.results[i]) });
	return location;
}

/* Where C would use two registers, Rust uses memory unless the struct is two plain numbers. */
static bool may_be_in_memory(struct type *type, unsigned depth)
{
	bool may = depth > MAX_FIELDS;
	vec_each (member, &type_complete(type)->members) {
		struct type *field = type_complete(member->type);
		if (may || !field->size)
			continue;
		if (field->kind == TYPE_STRUCT && field->size == type->size)
			return may_be_in_memory(field, depth + 1);
		may = field->kind == TYPE_ARRAY ||
		      (type_is_aggregate(field) && !is_standard(field));
	}
	return may;
}

const struct location *rust_result(struct arena *arena, const struct arch *arch, struct type *type,
				   const char *producer)
{
	if (type_complete(type)->discriminant.type)
		return enum_result(arena, arch, type, producer);
	return type->size == 2 * (uint64_t)arch->word_size && may_be_in_memory(type, 0)
		       ? location_unknown(arena, RETURNED_IN_DOUBT)
		       : NULL;
}
