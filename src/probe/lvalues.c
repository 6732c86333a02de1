#include "probe/lvalues.h"

#include <inttypes.h>

#include "base/words.h"
#include "probe/names.h"

const struct term *lvalue_number(const struct lookup *lookup, struct lvalue lvalue)
{
	if (!lvalue.bits && lvalue.type->size > sizeof(uint64_t))
		return term_unknown(lookup->arena, "wider than 64 bits");
	return location_read(lookup->arena, lookup->probed->arch, lvalue.location, lvalue.offset,
			     lvalue.bits ?: 8 * (unsigned)lvalue.type->size);
}

const struct term *lvalue_address(const struct lookup *lookup, struct lvalue lvalue)
{
	return lvalue.bits ? NULL
			   : location_address(lookup->arena, lvalue.location, lvalue.offset,
					      8 * lvalue.type->size);
}

/* In memory an offset goes into the address, so that it may be negative. */
static struct lvalue part_at(const struct lookup *lookup, struct lvalue whole, struct type *type,
			     int64_t bytes)
{
	uint64_t within = whole.offset;
	const struct piece *piece = location_piece(whole.location, &within);
	struct lvalue part = { type, whole.location, whole.offset + 8 * (uint64_t)bytes };
	if (piece && piece->kind == PIECE_MEMORY && whole.location->count == 1 && within % 8 == 0)
		part = (struct lvalue){
			type,
			location_in_memory(lookup->arena,
					   term_offset(lookup->arena, piece->term,
						       (int64_t)(within / 8 + (uint64_t)bytes)))
		};
	return part;
}

struct lvalue lvalue_member(const struct lookup *lookup, struct lvalue whole,
			    const struct member *member)
{
	if (member->is_virtual_base)
		return (struct lvalue){
			member->type,
			location_unknown(
				lookup->arena,
				"in a virtual base class, whose place only the running object knows")
		};
	if (member->bits)
		return (struct lvalue){ member->type, whole.location, whole.offset + member->offset,
					member->bits };
	return part_at(lookup, whole, member->type, (int64_t)(member->offset / 8));
}

struct lvalue lvalue_element(const struct lookup *lookup, struct lvalue whole, int64_t index)
{
	struct type *element = whole.type->target;
	int64_t bytes = index ? (int64_t)((uint64_t)index * type_complete(element)->size) : 0;
	if (index && !element->size && (element->kind == TYPE_ARRAY || element->is_declaration))
		return (struct lvalue){
			element, location_unknown(lookup->arena, "past elements of an unknown size")
		};
	if (whole.type->kind == TYPE_ARRAY)
		return part_at(lookup, whole, element, bytes);
	uint64_t within = whole.offset;
	const struct piece *piece = location_piece(whole.location, &within);
	if (piece && piece->kind == PIECE_POINTER)
		return part_at(lookup, (struct lvalue){ .location = piece->pointee }, element,
			       (int64_t)((uint64_t)piece->pointee_offset + (uint64_t)bytes));
	const struct term *address =
		term_offset(lookup->arena, lvalue_number(lookup, whole), bytes);
	return (struct lvalue){ element, location_in_memory(lookup->arena, address) };
}

static bool is_pointer(const struct type *type)
{
	return type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE;
}

static struct error *refuse_member(struct type *type, const char *holder, const char *name)
{
	if (type_complete(type)->is_declaration)
		return error_hint(error_new(ERR_INVALID,
					    "the members of %s(type:%s) are not in the debug info",
					    holder, type->tag ?: type->name),
				  "give the offset and the type yourself, as in +8(%%di):s32");
	AUTO(strings) names = { 0 };
	type_member_names(type, &names);
	struct near_names near = { .wanted = name };
	vec_each (other, &names)
		near_names_offer(&near, *other);
	struct error *err = error_new(ERR_INVALID, "%s(type:%s) has no member %s.", holder,
				      type->tag ?: type->name, name);
	err = name_hint_look_alike(name, err);
	AUTO(text) all = { 0 };
	text_add_joined(&all, &names, ", ");
	return near.count || !names.count ? near_names_hint(&near, err)
					  : error_hint(err, "its members: %s", text_string(&all));
}

/* `holder` is the text so far, for messages. */
static struct error *take_member(const struct lookup *lookup, const struct access *access,
				 const char *holder, struct lvalue *lvalue)
{
	bool is_arrow = access->kind == ACCESS_ARROW;
	while (lvalue->type->kind == TYPE_REFERENCE &&
	       (!is_arrow || is_pointer(lvalue->type->target)))
		*lvalue = lvalue_element(lookup, *lvalue, 0);
	bool leads_on = is_pointer(lvalue->type) || lvalue->type->kind == TYPE_ARRAY;
	struct type *type = leads_on ? lvalue->type->target : lvalue->type;
	if (!type_is_aggregate(type))
		return error_new(ERR_INVALID, "%s is of type %s, which has no members", holder,
				 lvalue->type->name);
	if (leads_on != is_arrow)
		return error_new(ERR_INVALID,
				 "Semantic error: %s is of type %s, so %s must be referred by '%s'",
				 holder, lvalue->type->name, access->member, leads_on ? "->" : ".");
	struct member member;
	if (!type_find_member(type, access->member, &member))
		return refuse_member(type, holder, access->member);
	*lvalue = lvalue_member(lookup, leads_on ? lvalue_element(lookup, *lvalue, 0) : *lvalue,
				&member);
	return NULL;
}

static struct error *take_element(const struct lookup *lookup, const struct access *access,
				  const char *holder, struct lvalue *lvalue)
{
	if (lvalue->type->kind == TYPE_REFERENCE &&
	    (access->kind == ACCESS_INDEX || is_pointer(lvalue->type->target)))
		*lvalue = lvalue_element(lookup, *lvalue, 0);
	const struct type *type = lvalue->type;
	if ((!is_pointer(type) && type->kind != TYPE_ARRAY) ||
	    (type->target->kind == TYPE_OPAQUE && !type->target->size))
		return error_new(ERR_INVALID, "%s is of type %s, which has no elements", holder,
				 type->name);
	/* An array of one element at a struct's end is the old way to leave its length open. */
	if (type->kind == TYPE_ARRAY && type->count > 1 && (uint64_t)access->index >= type->count)
		return error_new(ERR_INVALID,
				 "%s has %" PRIu64 " elements, so there is no [%" PRId64 "]",
				 holder, type->count, access->index);
	*lvalue = lvalue_element(lookup, *lvalue, access->index);
	return NULL;
}

struct error *lookup_argument(struct lookup *lookup, const struct argument *argument,
			      struct lvalue *out)
{
	if (argument->kind == ARGUMENT_RAW)
		return lookup_raw(lookup, argument, out);
	TRY(lookup_variable(lookup, argument->variable, out));
	size_t stars = strspn(argument->path, "*");
	vec_each (access, &argument->accesses) {
		const char *holder =
			arena_strndup(lookup->arena, argument->path + stars, access->at - stars);
		if (access->member)
			TRY(take_member(lookup, access, holder, out));
		else
			TRY(take_element(lookup, access, holder, out));
	}
	out->in_user_memory = argument->in_user_memory;
	return NULL;
}
