#include "debuginfo/bounds.h"

#include "debuginfo/type_sources.h"

#define NO_BOUNDS "in an array whose bounds are not known here"

struct measuring {
	struct term_rewriter rewriter;
	struct arena *arena;
	const struct arch *arch;
	struct types *types;
	struct bit_place object;
	struct surroundings around;
	/* Stands for the object's address, which it lacks if it is in registers. */
	const struct term *placeholder;
};

static const struct term *read_integer(const struct measuring *m, struct bit_place object,
				       const struct type *type)
{
	unsigned bits = 8 * (unsigned)MIN(type->size, 8);
	const struct term *number =
		location_read(m->arena, m->arch, object.location, object.offset, bits);
	return type->is_signed ? term_sign_extend(m->arena, number, bits) : number;
}

static const struct term *read_from_object(struct term_rewriter *rewriter, const struct term *part)
{
	const struct measuring *m = CONTAINER_OF(rewriter, struct measuring, rewriter);
	int64_t offset;
	if (part->kind != TERM_LOAD || !term_equal(term_base(part->a, &offset), m->placeholder) ||
	    offset < 0)
		return part;
	return location_read(m->arena, m->arch, m->object.location,
			     m->object.offset + 8 * (uint64_t)offset, part->width);
}

static const struct term *with_object(struct measuring *m, const struct term *term)
{
	const struct term *address =
		location_address(m->arena, m->object.location, m->object.offset, 0);
	return term_replace(m->arena, term_rewrite(&m->rewriter, term), m->placeholder,
			    address ?: term_unknown(m->arena, OPTIMISED_OUT));
}

static bool find_instance(const struct die *block, const struct die *wanted, unsigned depth,
			  struct die *out)
{
	die_each_child (child, block) {
		*out = child;
		if (child.addr == wanted->addr || die_origin(&child).addr == wanted->addr ||
		    (die_tag(&child) == DW_TAG_lexical_block && depth < DIE_MAX_DEPTH &&
		     find_instance(&child, wanted, depth + 1, out)))
			return true;
	}
	return false;
}

static const struct term *variable_value(const struct measuring *m, struct variable variable)
{
	const struct location *location =
		scope_locate(m->around.program, m->arena, m->around.scope, &variable);
	return read_integer(m, (struct bit_place){ location },
			    type_of_entry(m->types, &variable.die));
}

/* A variable of an enclosing function lies in another frame, so it is left unknown. */
static const struct term *referenced_value(const struct measuring *m, const struct die *die)
{
	struct variable variable = { .is_parameter = die_tag(die) == DW_TAG_formal_parameter };
	if (die_tag(die) == DW_TAG_member && m->around.record.location) {
		struct member member = member_from_dwarf(m->types, die);
		struct bit_place place = m->around.record;
		place.offset += member.offset;
		if (!member.bits && !member.has_dynamic_offset)
			return read_integer(m, place, member.type);
	} else if (m->around.scope &&
		   find_instance(&m->around.scope->function.die, die, 0, &variable.die)) {
		AUTO(variables) variables = { 0 };
		scope_variables(m->around.scope, false, &variables);
		vec_each (known, &variables)
			variable = known->die.addr == variable.die.addr ? *known : variable;
		return variable_value(m, variable);
	}
	return term_unknown(m->arena, NO_BOUNDS);
}

static const struct location *run_attribute(const struct measuring *m, const struct die *die,
					    unsigned attribute)
{
	const struct scope *scope = m->around.scope;
	struct expression_site site = { m->arena, m->types->info };
	if (scope)
		site = scope_site(m->around.program, m->arena, scope);
	struct variable_location found = locate_attribute(&site, die, attribute, m->placeholder);
	const struct term *term = found.location->at->term;
	/* The function's body fills the slots that hold bounds. */
	if (!term || (scope ? scope->at_entry && found.is_fixed_slot
			    : term->kind == TERM_UNKNOWN || term_part_of_kind(term, TERM_REGISTER)))
		return location_unknown(m->arena, NO_BOUNDS);
	return found.location;
}

/* NULL if the entry lacks it. */
static const struct term *property(struct measuring *m, const struct die *die, unsigned attribute)
{
	struct die referenced;
	if (!die_has(die, attribute))
		return NULL;
	if (!attribute_is_dynamic(die, attribute))
		return term_constant(m->arena, die_number(die, attribute, 0));
	if (die_reference(die, attribute, &referenced))
		return referenced_value(m, &referenced);
	const struct term *term = run_attribute(m, die, attribute)->at->term;
	if (die_tag(die) != DW_TAG_subrange_type)
		return with_object(m, term);
	/* GNAT loads a bound without its sign. */
	const struct type *index = type_of_entry(m->types, die);
	bool is_narrow =
		term->kind == TERM_LOAD && index->is_signed && term->width == 8 * index->size;
	return term_sign_extend(m->arena, with_object(m, term),
				is_narrow ? term->width : 8u * m->arch->word_size);
}

/* Here an expression gives the length's place, and not its value. */
static const struct term *string_length(struct measuring *m, const struct die *die)
{
	struct die referenced;
	if (!die_has(die, DW_AT_string_length))
		return property(m, die, DW_AT_byte_size);
	if (die_reference(die, DW_AT_string_length, &referenced))
		return referenced_value(m, &referenced);
	uint64_t size = die_number(die, DW_AT_string_length_byte_size,
				   die_number(die, DW_AT_byte_size, m->arch->word_size));
	return with_object(m, location_read(m->arena, m->arch,
					    run_attribute(m, die, DW_AT_string_length), 0,
					    8 * (unsigned)MIN(size, 8)));
}

/* Free Pascal passes the last index of an open array A as highA, or as $highA. */
static const struct term *pascal_high(const struct measuring *m)
{
	AUTO(variables) variables = { 0 };
	if (m->around.scope && m->around.name)
		scope_variables(m->around.scope, false, &variables);
	vec_each (variable, &variables) {
		const char *name = variable->name ?: "";
		name += *name == '$';
		if (variable->is_parameter && strncmp(name, "high", strlen("high")) == 0 &&
		    strcasecmp(name + strlen("high"), m->around.name) == 0)
			return variable_value(m, *variable);
	}
	return NULL;
}

static struct dimension measure(struct measuring *m, const struct die *range,
				enum language language)
{
	struct arena *arena = m->arena;
	struct dimension dimension = {
		.lower = property(m, range, DW_AT_lower_bound)
				 ?: term_constant(arena, language_counts_from_one(language)),
		.length = property(m, range, DW_AT_count),
		.stride = property(m, range, DW_AT_byte_stride),
	};
	const struct term *upper = property(m, range, DW_AT_upper_bound);
	if (!upper && language == LANGUAGE_PASCAL)
		upper = pascal_high(m);
	if (upper && !dimension.length) {
		const struct term *length = term_offset(
			arena, term_operation(arena, OP_SUBTRACT, upper, dimension.lower), 1);
		dimension.length = term_choice(arena, term_with(arena, OP_LESS, length, 0),
					       term_constant(arena, 0), length);
	}
	return dimension;
}

static const struct term *if_present(struct measuring *m, const struct die *die,
				     const struct term *term)
{
	const struct term *allocated = property(m, die, DW_AT_allocated);
	const struct term *associated = property(m, die, DW_AT_associated);
	if (term && allocated)
		term = term_provided(m->arena, allocated, term, "not allocated");
	if (term && associated)
		term = term_provided(m->arena, associated, term, "not associated");
	return term;
}

/* Why its elements cannot be found; or NULL. */
static const char *obstacle(const struct die *die, const struct array_ranges *ranges,
			    const struct type *element)
{
	bool is_packed = die_number(die, DW_AT_bit_stride, 8 * element->size) != 8 * element->size;
	for (size_t i = 0; i < ranges->count; i++)
		is_packed |= die_has_own(&ranges->at[i], DW_AT_bit_stride);
	if (is_packed)
		return "in an array that is packed by bits";
	return ranges->count ? NULL : "in an array whose rank is known only at run time";
}

struct array_layout array_layout_of(struct arena *arena, struct type *array,
				    struct bit_place object, const struct surroundings *around)
{
	struct measuring m = {
		.rewriter = { arena, read_from_object },
		.arena = arena,
		.arch = binary_arch(debuginfo_binary(array->owner->info)),
		.types = array->owner,
		.object = object,
		.around = around ? *around : (struct surroundings){ 0 },
		.placeholder = term_named(arena, "object"),
	};
	const struct die *die = &array->die;
	struct array_layout layout = { if_present(&m, die,
						  property(&m, die, DW_AT_data_location)) };
	const struct term *one = term_constant(arena, 1);
	if (die_tag(die) == DW_TAG_string_type) {
		struct dimension bytes = { one, if_present(&m, die, string_length(&m, die)), one };
		layout.outermost = ARENA_COPY(arena, &bytes, 1);
		return layout;
	}
	struct array_ranges ranges = array_ranges_of(die, array->language);
	const struct type *element = type_complete(type_of_entry(m.types, die));
	const char *reason = obstacle(die, &ranges, element);
	if (reason) {
		layout.first = term_unknown(arena, reason);
		layout.outermost =
			ARENA_COPY(arena, (&(struct dimension){ one, layout.first, one }), 1);
		return layout;
	}
	const struct term *unknown = term_unknown(arena, "past elements of an unknown size");
	const struct term *stride = property(&m, die, DW_AT_byte_stride)
					    ?: element->size ? term_constant(arena, element->size)
							     : unknown;
	for (size_t i = 0; i < ranges.count; i++) {
		struct dimension dimension = measure(&m, &ranges.at[i], array->language);
		dimension.stride = dimension.stride ?: stride;
		dimension.inner = layout.outermost;
		stride = term_operation(arena, OP_MULTIPLY, dimension.stride,
					dimension.length ?: unknown);
		dimension.length = if_present(&m, die, dimension.length);
		layout.outermost = ARENA_COPY(arena, &dimension, 1);
	}
	return layout;
}
