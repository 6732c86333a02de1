/* Types as DWARF describes them. */
#include "debuginfo/types.h"

#include <elf.h>

#include "arch/arch.h"
#include "base/words.h"
#include "debuginfo/libdw.h"
#include "debuginfo/type_sources.h"

#define PARTS_OF_A_REPEAT 8 /* that are compared */
#define MAX_TYPE_DEPTH 64 /* typedefs, qualifiers, pointers and dimensions in a row */

/* What holds on the way from one type to those that it is made of. */
struct descent {
	unsigned depth;
	enum language language; /* the units that dwz makes name none */
};

static struct type *convert(struct types *types, const struct die *die, struct descent descent);

static struct type *described_type(struct types *types, struct die die, struct descent descent)
{
	die_reference(&die, DW_AT_signature, &die); /* it stands in a type unit */
	struct type **known = types_by_origin_find(&types->from_dwarf, (uintptr_t)die.addr);
	if (known)
		return *known;
	descent = (struct descent){ descent.depth + 1, die_language(&die) ?: descent.language };
	struct type *type = convert(types, &die, descent);
	type->language = type->language ?: descent.language;
	type->is_passed_oddly |= die_has_own(&die, DW_AT_GNU_vector) ||
				 die_number(&die, DW_AT_alignment, 0) > types->word_size;
	types_by_origin_insert(&types->from_dwarf, (uintptr_t)die.addr, NULL)->value = type;
	return type;
}

static struct type *referenced_type(struct types *types, const struct die *die,
				    struct descent descent)
{
	struct die referenced;
	if (descent.depth > MAX_TYPE_DEPTH || !die_reference(die, DW_AT_type, &referenced))
		return type_new(types, TYPE_OPAQUE, "void", 0);
	return described_type(types, referenced, descent);
}

struct type *type_from_dwarf(struct types *types, const struct die *die, enum language language)
{
	return described_type(types, *die, (struct descent){ .language = language });
}

struct type *type_of_entry(struct types *types, const struct die *die)
{
	return referenced_type(types, die, (struct descent){ .language = die_language(die) });
}

static struct type *type_of_part(const struct type *whole, const struct die *part)
{
	return referenced_type(whole->owner, part, (struct descent){ .language = whole->language });
}

#define DYNAMIC_OFFSET UINT64_MAX

static uint64_t member_byte_offset(const struct die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	Dwarf_Word offset;
	if (!dwarf_attr(LIBDW(die), DW_AT_data_member_location, &attribute))
		return 0;
	if (dwarf_formudata(&attribute, &offset) == 0)
		return offset;
	bool plain = dwarf_getlocation(&attribute, &ops, &count) == 0 && count == 1;
	return plain ? ops[0].number : DYNAMIC_OFFSET;
}

/* Both compilers place a virtual base by: dup, deref, SLOT, minus, deref, plus. */
static uint64_t table_slot_of(const struct die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	if (!dwarf_attr(LIBDW(die), DW_AT_data_member_location, &attribute) ||
	    dwarf_getlocation(&attribute, &ops, &count) != 0 || count != 6 ||
	    ops[0].atom != DW_OP_dup || ops[1].atom != DW_OP_deref || ops[3].atom != DW_OP_minus ||
	    ops[4].atom != DW_OP_deref || ops[5].atom != DW_OP_plus)
		return 0;
	bool is_literal = ops[2].atom >= DW_OP_lit0 && ops[2].atom <= DW_OP_lit31;
	return is_literal ? (uint64_t)ops[2].atom - DW_OP_lit0 : ops[2].number;
}

static struct member read_member(const struct type *whole, const struct die *die)
{
	uint64_t bytes = member_byte_offset(die);
	struct member member = {
		.name = die_name(die),
		.type = type_of_part(whole, die),
		.offset = die_number(die, DW_AT_data_bit_offset,
				     bytes == DYNAMIC_OFFSET ? 0 : 8 * bytes),
		.bits = (unsigned)die_number(die, DW_AT_bit_size, 0),
		.is_virtual_base = die_number(die, DW_AT_virtuality, 0) != 0,
		.is_embedded =
			whole->language == LANGUAGE_GO && die_flag(die, GO_AT_EMBEDDED_FIELD),
	};
	member.table_slot = member.is_virtual_base ? table_slot_of(die) : 0;
	member.has_dynamic_offset = bytes == DYNAMIC_OFFSET && !member.is_virtual_base;
	if (die_has_own(die, DW_AT_bit_offset)) {
		/* The older way counts from the most significant bit of a unit of storage. */
		uint64_t from_top = die_number(die, DW_AT_bit_offset, 0);
		uint64_t unit = 8 * die_number(die, DW_AT_byte_size, member.type->size);
		bool big_endian = debuginfo_is_swapped(whole->owner->info) != HOST_IS_BIG_ENDIAN;
		member.offset += big_endian ? from_top : unit - from_top - member.bits;
	}
	return member;
}

struct member member_from_dwarf(struct types *types, const struct die *die)
{
	return read_member(&(struct type){ .owner = types, .language = die_language(die) }, die);
}

/* Compilers differ in how they tell of methods, nested types, bitfields and virtual tables. */
static bool next_part(struct die_children *children, struct die *out)
{
	while (die_children_next(children, out)) {
		unsigned tag = die_tag(out);
		if (tag == DW_TAG_enumerator ||
		    (tag == DW_TAG_member && !die_has_own(out, DW_AT_declaration) &&
		     !die_has_own(out, DW_AT_bit_size) && !die_has_own(out, DW_AT_artificial)))
			return true;
	}
	return false;
}

bool same_layout(const struct die *a, const struct die *b)
{
	if (die_number(a, DW_AT_byte_size, 0) != die_number(b, DW_AT_byte_size, 0))
		return false;
	/* Most are one header's definition, met again. */
	uint64_t line = die_number(a, DW_AT_decl_line, 0);
	bool is_repeat = line && line == die_number(b, DW_AT_decl_line, 0);
	struct die_children in_a = die_children_of(a), in_b = die_children_of(b);
	for (unsigned compared = 0; !is_repeat || compared < PARTS_OF_A_REPEAT; compared++) {
		struct die x, y;
		bool has_x = next_part(&in_a, &x), has_y = next_part(&in_b, &y);
		if (!has_x || !has_y)
			return has_x == has_y;
		if (!string_equal(die_name(&x), die_name(&y)) ||
		    member_byte_offset(&x) != member_byte_offset(&y) ||
		    die_number(&x, DW_AT_const_value, 0) != die_number(&y, DW_AT_const_value, 0))
			return false;
	}
	return true;
}

static struct variant read_variant(const struct type *type, const struct die *die,
				   const struct die *member)
{
	struct variant variant = { read_member(type, member) };
	Dwarf_Attribute value;
	Dwarf_Sword signed_value;
	const struct type *tag = type->discriminant.type;
	variant.is_default = !tag || !dwarf_attr(LIBDW(die), DW_AT_discr_value, &value);
	if (variant.is_default)
		return variant;
	/* A negative one may be written in fewer bytes than it has. */
	bool is_signed = tag->is_signed && dwarf_formsdata(&value, &signed_value) == 0;
	variant.discriminant =
		low_bits(is_signed ? (uint64_t)signed_value : die_number(die, DW_AT_discr_value, 0),
			 8 * (unsigned)MIN(tag->size, 8));
	return variant;
}

static void read_variants(struct type *type, const struct die *part)
{
	struct die member;
	if (die_reference(part, DW_AT_discr, &member))
		type->discriminant = read_member(type, &member);
	die_each_child (child, part) {
		struct die_children parts = die_children_of(&child);
		if (die_tag(&child) == DW_TAG_variant && die_children_next(&parts, &member) &&
		    die_name(&member))
			vec_push_in(&type->owner->arena, &type->variants,
				    read_variant(type, &child, &member));
	}
}

static void complete_aggregate(struct type *type)
{
	if (type->is_declaration && type->tag && type_find_definition(type)) {
		type->is_declaration = false;
		type->size = die_number(&type->die, DW_AT_byte_size, 0);
	}
	die_each_child (child, &type->die) {
		unsigned tag = die_tag(&child);
		type->has_methods |= tag == DW_TAG_subprogram || tag == DW_TAG_inheritance;
		if (tag == DW_TAG_variant_part)
			read_variants(type, &child);
		if ((tag == DW_TAG_member && !die_flag(&child, DW_AT_declaration)) ||
		    tag == DW_TAG_inheritance)
			vec_push_in(&type->owner->arena, &type->members, read_member(type, &child));
	}
}

static void complete_enum(struct type *type)
{
	die_each_child (child, &type->die) {
		const char *name = die_name(&child);
		if (die_tag(&child) == DW_TAG_enumerator && name)
			vec_push_in(&type->owner->arena, &type->enumerators,
				    (struct enumerator){
					    name, die_number(&child, DW_AT_const_value, 0) });
	}
}

/* DWARF gives only a size. x86 has two floats of 16 bytes, and so has POWER. */
static enum float_format float_format_of(const struct types *types, const char *name, uint64_t size)
{
	unsigned machine = binary_arch(debuginfo_binary(types->info))->elf_machine;
	bool is_x86 = machine == EM_X86_64 || machine == EM_386;
	bool is_named_quad = strcasestr(name, "float128") || strstr(name, "ieee128") ||
			     strcmp(name, "f128") == 0 || (is_x86 && strstr(name, "kind=16"));
	if (size == 16 && (is_named_quad || (!is_x86 && machine != EM_PPC64)))
		return FLOAT_QUAD;
	bool is_named_x87 = strcasestr(name, "long") || strstr(name, "64x") || strstr(name, "80") ||
			    strstr(name, "kind=10");
	return is_x86 && (size == 10 || size == 12 || (size == 16 && is_named_x87)) ? FLOAT_X87
										    : FLOAT_BY_SIZE;
}

/* A struct of two floats, though not every calling convention treats it so. */
static struct type *complex_type(struct types *types, const char *name, uint64_t size)
{
	const char *own = name;
	skip_prefix(&own, "complex ");
	struct type *type = type_new(types, TYPE_STRUCT, name, size);
	struct type *part = type_new(types, TYPE_FLOAT, own, size / 2);
	part->float_format = float_format_of(types, name, part->size);
	vec_push_in(&types->arena, &type->members, (struct member){ "re", part });
	vec_push_in(&types->arena, &type->members, (struct member){ "im", part, 8 * part->size });
	type->is_passed_oddly = true;
	return type;
}

static struct type *convert_base(struct types *types, const struct die *die, const char *name,
				 uint64_t size)
{
	uint64_t encoding = die_number(die, DW_AT_encoding, 0);
	bool is_char = encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char;
	enum type_kind kind = TYPE_OPAQUE;
	if (encoding == DW_ATE_complex_float && size)
		return complex_type(types, name, size);
	if (encoding == DW_ATE_boolean)
		kind = TYPE_BOOL;
	else if (encoding == DW_ATE_float)
		kind = TYPE_FLOAT;
	else if (is_char || encoding == DW_ATE_signed || encoding == DW_ATE_unsigned ||
		 encoding == DW_ATE_UTF)
		kind = TYPE_INTEGER;
	struct type *type = type_new(types, size ? kind : TYPE_OPAQUE, name, size);
	type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	type->float_format =
		kind == TYPE_FLOAT ? float_format_of(types, name, size) : FLOAT_BY_SIZE;
	type->is_character = is_char;
	type->is_text_byte = kind == TYPE_INTEGER && size == 1;
	return type;
}

static struct type *convert_enum(struct types *types, const struct die *die, struct descent descent,
				 struct type *type)
{
	type->complete = complete_enum;
	if (die_has_own(die, DW_AT_type)) {
		const struct type *underlying = referenced_type(types, die, descent);
		type->is_signed = underlying->is_signed;
		type->size = type->size ? type->size : underlying->size;
		return type;
	}
	vec_each (enumerator, &type_complete(type)->enumerators)
		type->is_signed |= (int64_t)enumerator->value < 0;
	return type;
}

bool attribute_is_dynamic(const struct die *die, unsigned attribute)
{
	return die_has(die, attribute) &&
	       die_number(die, attribute, 0) != die_number(die, attribute, 1);
}

struct array_ranges array_ranges_of(const struct die *array, enum language language)
{
	struct array_ranges ranges = { 0 };
	die_each_child (child, array) {
		if (die_tag(&child) == DW_TAG_subrange_type && ranges.count < COUNT(ranges.at))
			ranges.at[ranges.count++] = child;
	}
	uint64_t usual = language == LANGUAGE_FORTRAN ? DW_ORD_col_major : DW_ORD_row_major;
	if (die_number(array, DW_AT_ordering, usual) == DW_ORD_col_major)
		return ranges;
	struct array_ranges reversed = { 0 };
	while (ranges.count)
		reversed.at[reversed.count++] = ranges.at[--ranges.count];
	return reversed;
}

static bool has_other_stride(const struct die *die, const struct type *element)
{
	return attribute_is_dynamic(die, DW_AT_byte_stride) ||
	       die_number(die, DW_AT_byte_stride, element->size) != element->size ||
	       die_number(die, DW_AT_bit_stride, 8 * element->size) != 8 * element->size;
}

static struct type *array_over(struct type *element, const struct die *range,
			       enum language language)
{
	bool from_one = language_counts_from_one(language);
	uint64_t lower = die_number(range, DW_AT_lower_bound, from_one);
	uint64_t upper = die_number(range, DW_AT_upper_bound, lower - 1);
	bool has_lower = !attribute_is_dynamic(range, DW_AT_lower_bound);
	uint64_t count = has_lower && (int64_t)upper >= (int64_t)lower ? upper - lower + 1 : 0;
	struct type *array =
		type_new_array(element->owner, element, die_number(range, DW_AT_count, count));
	array->language = language;
	array->lower_bound = (int64_t)lower;
	/* Only in C does a count of 0 or 1 leave the length open. */
	array->is_dynamic = !has_lower || attribute_is_dynamic(range, DW_AT_upper_bound) ||
			    attribute_is_dynamic(range, DW_AT_count) ||
			    has_other_stride(range, element) || (from_one && array->count <= 1);
	return array;
}

static struct type *convert_array(struct types *types, const struct die *die,
				  struct descent descent)
{
	struct array_ranges ranges = array_ranges_of(die, descent.language);
	struct type *type = referenced_type(types, die, descent);
	bool is_dynamic = die_has_own(die, DW_AT_data_location) || has_other_stride(die, type);
	if (!ranges.count)
		type = type_new_array(types, type, 0);
	for (size_t i = 0; i < ranges.count; i++) {
		type = array_over(type, &ranges.at[i], descent.language);
		is_dynamic |= type->is_dynamic;
		type->is_dynamic = false; /* the outermost dimension speaks for all */
	}
	type->is_dynamic = is_dynamic;
	type->die = *die;
	return type;
}

/* Fortran's. It has no NUL, so it is dynamic whatever its length. */
static struct type *convert_string(struct types *types, const struct die *die, uint64_t size)
{
	struct type *type = type_new_array(types, type_new_character(types),
					   die_has(die, DW_AT_string_length) ? 0 : size);
	type->name = "character";
	type->lower_bound = 1;
	type->is_dynamic = true;
	type->die = *die;
	return type;
}

/* Ada's and Pascal's ranges of integers. One that is stored with a bias is not shown. */
static struct type *convert_range(struct types *types, const struct die *die,
				  struct descent descent, const char *name)
{
	struct type *base = referenced_type(types, die, descent);
	struct type *type = type_renamed(base, name ?: base->name);
	type->size = die_number(die, DW_AT_byte_size, base->size);
	if (die_has_own(die, DW_AT_GNU_bias))
		return type_new(types, TYPE_OPAQUE, type->name, type->size);
	type->is_signed &= (int64_t)die_number(die, DW_AT_lower_bound, 1) < 0 ||
			   attribute_is_dynamic(die, DW_AT_lower_bound);
	return type;
}

static struct type *convert_pointer(struct types *types, const struct die *die,
				    struct descent descent)
{
	struct type *type = type_new_pointer(types, referenced_type(types, die, descent));
	const char *name = die_name(die);
	if (die_tag(die) != DW_TAG_pointer_type || (name && name[0] == '&'))
		type->kind = TYPE_REFERENCE;
	if (name)
		type->name = name;
	else if (type->kind == TYPE_REFERENCE && type->name[0] != '(')
		type->name = type_name_with_suffix(type->target, "&");
	return type;
}

static struct type *convert_tagged(struct types *types, const struct die *die, enum type_kind kind,
				   const char *keyword)
{
	const char *tag = die_name(die);
	struct type *type = type_new(
		types, kind, arena_printf(&types->arena, "%s %s", keyword, tag ? tag : "{...}"),
		die_number(die, DW_AT_byte_size, 0));
	type->tag = tag;
	type->die = *die;
	type->is_declaration = die_has_own(die, DW_AT_declaration);
	type->complete = complete_aggregate;
	return type;
}

static struct type *convert(struct types *types, const struct die *die, struct descent descent)
{
	const char *name = die_name(die);
	uint64_t size = die_number(die, DW_AT_byte_size, 0);
	switch (die_tag(die)) {
	case DW_TAG_base_type:
		return convert_base(types, die, name ? name : "", size);
	case DW_TAG_typedef:
		return type_renamed(referenced_type(types, die, descent), name ? name : "");
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return referenced_type(types, die, descent);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return convert_pointer(types, die, descent);
	case DW_TAG_array_type:
		return convert_array(types, die, descent);
	case DW_TAG_string_type:
		return convert_string(types, die, size);
	case DW_TAG_subrange_type:
		return convert_range(types, die, descent, name);
	case DW_TAG_structure_type:
		return convert_tagged(types, die, TYPE_STRUCT, "struct");
	case DW_TAG_class_type:
		return convert_tagged(types, die, TYPE_STRUCT, "class");
	case DW_TAG_union_type:
		return convert_tagged(types, die, TYPE_UNION, "union");
	case DW_TAG_enumeration_type:
		return convert_enum(types, die, descent,
				    convert_tagged(types, die, TYPE_ENUM, "enum"));
	case DW_TAG_subroutine_type:
		return type_new_function(types);
	default:
		return type_new(types, TYPE_OPAQUE, name ? name : "(unknown_type)", size);
	}
}

const char *type_qualified_name(struct type *type)
{
	if (!type->qualified_name && type->tag && type->die.addr)
		type->qualified_name = die_qualified_name(&type->owner->arena, &type->die);
	return type->qualified_name ?: type->tag ?: type->name;
}

struct type *type_template_argument(struct type *type, size_t index)
{
	if (!type_complete(type)->die.addr)
		return NULL;
	die_each_child (child, &type->die) {
		if (die_tag(&child) == DW_TAG_template_type_parameter && !index--)
			return type_of_part(type, &child);
		if (die_tag(&child) != DW_TAG_GNU_template_parameter_pack)
			continue;
		die_each_child (packed, &child) {
			if (die_tag(&packed) == DW_TAG_template_type_parameter && !index--)
				return type_of_part(type, &packed);
		}
	}
	return NULL;
}

bool type_template_number(struct type *type, uint64_t *out)
{
	if (!type_complete(type)->die.addr)
		return false;
	die_each_child (child, &type->die) {
		if (die_tag(&child) == DW_TAG_template_value_parameter) {
			*out = die_number(&child, DW_AT_const_value, 0);
			return die_has_own(&child, DW_AT_const_value);
		}
	}
	return false;
}
