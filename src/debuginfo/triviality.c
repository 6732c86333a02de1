/* clang states the answer. gcc only lists the special member functions that decide it. */
#include "debuginfo/triviality.h"

#include "base/words.h"
#include "debuginfo/libdw.h"

#define MAX_PARTS 1024

enum special { DESTRUCTOR, COPY_CONSTRUCTOR, MOVE_CONSTRUCTOR, NOT_SPECIAL };

/* For each of these, a bit for each kind of special member function that the class has. */
struct specials {
	unsigned provided, defaulted, deleted;
	bool may_have_more; /* a constructor that is special if its other parameters have defaults
			     */
	bool is_virtual;
};

/* Before version 5, nothing need tell a defaulted function from one with a body. */
static bool marks_defaulted(const struct die *die)
{
	Dwarf_Half version = 0;
	dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	return version >= 5;
}

static enum special constructor_kind(struct type *class, const struct die *function,
				     struct specials *specials)
{
	enum special kind = NOT_SPECIAL;
	size_t count = 0;
	die_each_child (parameter, function) {
		struct die reference;
		if (die_tag(&parameter) != DW_TAG_formal_parameter ||
		    die_flag(&parameter, DW_AT_artificial) || count++ ||
		    !die_reference(&parameter, DW_AT_type, &reference))
			continue;
		struct type *type = type_complete(type_of_entry(class->owner, &parameter));
		if (type->kind == TYPE_REFERENCE && string_equal(type->target->tag, class->tag))
			kind = die_tag(&reference) == DW_TAG_rvalue_reference_type
				       ? MOVE_CONSTRUCTOR
				       : COPY_CONSTRUCTOR;
	}
	specials->may_have_more |= kind != NOT_SPECIAL && count > 1;
	return count == 1 ? kind : NOT_SPECIAL;
}

/* The instance of a template is no copy constructor, and has its arguments in its name. */
static bool is_constructor(const struct type *class, const char *name)
{
	return class->tag && strcspn(class->tag, "<") == strlen(name) &&
	       strncmp(class->tag, name, strlen(name)) == 0;
}

static struct specials specials_of(struct type *class)
{
	struct specials specials = { 0 };
	die_each_child (child, &class->die) {
		specials.is_virtual |= die_number(&child, DW_AT_virtuality, 0) != 0;
		const char *name = die_tag(&child) == DW_TAG_subprogram ? die_name(&child) : NULL;
		if (!name || die_flag(&child, DW_AT_artificial))
			continue;
		enum special kind = *name == '~' ? DESTRUCTOR : NOT_SPECIAL;
		if (is_constructor(class, name))
			kind = constructor_kind(class, &child, &specials);
		unsigned bit = kind == NOT_SPECIAL ? 0 : 1U << kind;
		if (die_flag(&child, DW_AT_deleted))
			specials.deleted |= bit;
		else if (die_number(&child, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class)
			specials.defaulted |= bit;
		else
			specials.provided |= bit;
	}
	return specials;
}

static enum triviality judge(struct type *type, size_t *parts)
{
	if (++*parts > MAX_PARTS)
		return TRIVIALITY_UNKNOWN;
	type_complete(type);
	if (type->kind == TYPE_ARRAY)
		return judge(type->target, parts);
	if (!type_is_aggregate(type))
		return TRIVIAL;
	if (type->is_declaration || (type->has_methods && type->language != LANGUAGE_CPP))
		return TRIVIALITY_UNKNOWN;
	uint64_t stated = type->die.addr ? die_number(&type->die, DW_AT_calling_convention, 0) : 0;
	if (stated)
		return stated == DW_CC_pass_by_value ? TRIVIAL : NOT_TRIVIAL;
	struct specials own = type->has_methods ? specials_of(type) : (struct specials){ 0 };
	if (own.is_virtual)
		return NOT_TRIVIAL;
	/* Of two of one kind, constraints choose one. */
	if (own.provided)
		return own.provided & ~own.defaulted && marks_defaulted(&type->die)
			       ? NOT_TRIVIAL
			       : TRIVIALITY_UNKNOWN;
	bool may_be_immovable = own.deleted && !(own.defaulted & ~(1U << DESTRUCTOR));
	enum triviality all = own.may_have_more || may_be_immovable ? TRIVIALITY_UNKNOWN : TRIVIAL;
	vec_each (member, &type->members) {
		enum triviality part = judge(member->type, parts);
		all = MAX(all, part);
	}
	return all;
}

enum triviality type_triviality(struct type *type)
{
	return judge(type, &(size_t){ 0 });
}
