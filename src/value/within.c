/* Looking into wrappers, tuples and choices. */
#include "base/words.h"
#include "value/content.h"

#define MAX_VISITS 4096 /* of one search: choices may hold each other */

struct content content_of_variants(const struct value_context *context, struct lvalue lvalue)
{
	struct content choice = { CONTENT_CHOICE, .is_enum = true };
	const struct member *discriminant = &lvalue.type->discriminant;
	vec_each (variant, &lvalue.type->variants) {
		struct content_part part = { .name = variant->member.name };
		if (type_complete(variant->member.type)->members.count)
			part.lvalue = lvalue_member(context, lvalue, &variant->member);
		if (!variant->is_default)
			part.guard = term_with(context->arena, OP_EQUAL,
					       lvalue_number(context, lvalue_member(context, lvalue,
										    discriminant)),
					       variant->discriminant);
		content_add_part(context, &choice, part);
	}
	return choice;
}

const char *choice_why_none(const struct content *choice)
{
	return choice->why_no_case ?: "none of its type's variants";
}

const struct term *choice_position(struct arena *arena, const struct content *choice)
{
	const struct content_parts *parts = &choice->parts;
	const struct term *position = term_unknown(arena, choice_why_none(choice));
	vec_each (part, parts) {
		if (!part->guard)
			position = term_constant(arena, (uint64_t)(part - parts->at));
	}
	vec_each (part, parts) {
		if (part->guard)
			position = term_choice(arena, part->guard,
					       term_constant(arena, (uint64_t)(part - parts->at)),
					       position);
	}
	return position;
}

const struct term *choice_holds(struct arena *arena, const struct content *choice,
				const struct content_part *part)
{
	return part->guard
		       ?: term_with(arena, OP_EQUAL, choice_position(arena, choice),
				    (uint64_t)(part - choice->parts.at));
}

static bool open_choice(const struct value_context *context, const struct content *choice,
			struct lvalue *out)
{
	const struct content_part *full = NULL, *empty = NULL;
	vec_each (part, &choice->parts) {
		if (part->lvalue.type && full)
			return false;
		*(part->lvalue.type ? &full : &empty) = part;
	}
	if (!full || choice->is_enum || choice->is_one_object)
		return false;
	*out = lvalue_provided(context, choice_holds(context->arena, choice, full), full->lvalue,
			       empty ? arena_printf(context->arena, "behind %s", empty->name)
				     : choice_why_none(choice));
	return true;
}

bool lvalue_open(const struct value_context *context, struct lvalue *lvalue)
{
	struct content content;
	if (lvalue->type->kind == TYPE_REFERENCE && lvalue->type->target->kind != TYPE_OPAQUE) {
		*lvalue = lvalue_target(context, *lvalue);
		return true;
	}
	if (!content_of(context, *lvalue, &content))
		return false;
	if (content.kind != CONTENT_INNER && content.kind != CONTENT_POINTER)
		return content.kind == CONTENT_CHOICE && open_choice(context, &content, lvalue);
	*lvalue = content.item;
	return true;
}

struct inner_search {
	const struct value_context *context;
	const char *name;
	bool follows_pointers;
	unsigned visits;
};

static bool find_within(struct inner_search *search, struct lvalue whole, unsigned depth,
			struct lvalue *out);

/* Where all cases have one type, only its bits or its address are a choice. */
static struct lvalue merged(const struct value_context *context, const struct content *choice)
{
	struct arena *arena = context->arena;
	const struct content_part *first = choice->parts.at;
	struct type *type = first->lvalue.type;
	if (choice->parts.count == 1 && !first->lvalue.content)
		return lvalue_provided(context, first->guard, first->lvalue, choice->why_no_case);
	bool is_number = type_is_scalar(type) && type->size <= sizeof(uint64_t);
	const struct term *whole = term_unknown(arena, choice->why_no_case);
	vec_each (part, &choice->parts) {
		const struct term *own =
			(is_number ? lvalue_integer : lvalue_address)(context, part->lvalue);
		if (!own || part->lvalue.type != type)
			return lvalue_of_content(context, *choice);
		whole = term_choice(arena, part->guard, own, whole);
	}
	return (is_number ? lvalue_of_number : lvalue_in_memory)(context, type, whole);
}

static bool find_in_cases(struct inner_search *search, const struct content *choice, unsigned depth,
			  struct lvalue *out)
{
	const struct value_context *context = search->context;
	struct content found = { CONTENT_CHOICE,
				 .why_no_case = "not in the variant or type that is there now" };
	if (choice->is_one_object)
		found.why_no_case = "not in the object's class, or that class is not known";
	vec_each (part, &choice->parts) {
		struct lvalue member = part->lvalue;
		if (member.type && ((choice->is_enum && strcmp(part->name, search->name) == 0) ||
				    find_within(search, part->lvalue, depth + 1, &member)))
			content_add_part(context, &found,
					 (struct content_part){
						 member, type_qualified_name(member.type),
						 choice_holds(context->arena, choice, part) });
	}
	if (found.parts.count)
		*out = merged(context, &found);
	return found.parts.count;
}

static bool find_within(struct inner_search *search, struct lvalue whole, unsigned depth,
			struct lvalue *out)
{
	const struct value_context *context = search->context;
	uint64_t position;
	bool is_numbered =
		starts_with(search->name, "__") && string_to_unsigned(search->name + 2, &position);
	struct content content;
	if (depth > MAX_DEPTH || ++search->visits > MAX_VISITS)
		return false;
	if (lvalue_find(context, whole, search->name, out))
		return true;
	if (whole.type->kind == TYPE_REFERENCE ||
	    (whole.type->kind == TYPE_POINTER && search->follows_pointers))
		return find_within(search, lvalue_target(context, whole), depth + 1, out);
	vec_each (member, &type_complete(whole.type)->members) {
		if (member->is_embedded &&
		    find_within(search, lvalue_member(context, whole, member), depth + 1, out))
			return true;
	}
	if (type_has_variants(whole.type))
		content = content_of_variants(context, whole);
	else if (!content_of(context, whole, &content))
		return false;
	if (content.kind == CONTENT_INNER || content.kind == CONTENT_POINTER)
		return find_within(search, content.item, depth + 1, out);
	if (content.kind == CONTENT_CHOICE)
		return find_in_cases(search, &content, depth, out);
	if (content.kind != CONTENT_TUPLE || !is_numbered || position >= content.parts.count)
		return false;
	*out = content.parts.at[position].lvalue;
	return true;
}

bool lvalue_find_within(const struct value_context *context, struct lvalue whole, const char *name,
			bool follows_pointers, struct lvalue *out)
{
	return find_within(&(struct inner_search){ context, name, follows_pointers }, whole, 0,
			   out);
}

static const struct term *case_name(struct arena *arena, const struct content *choice)
{
	const struct term *name = term_unknown(arena, choice_why_none(choice));
	vec_each (part, &choice->parts) {
		if (!part->guard)
			name = term_literal(arena, string_bytes(part->name));
	}
	vec_each (part, &choice->parts) {
		if (part->guard)
			name = term_choice(arena, part->guard,
					   term_literal(arena, string_bytes(part->name)), name);
	}
	return name;
}

const struct term *lvalue_type_name(const struct value_context *context, struct lvalue lvalue)
{
	struct type *type = lvalue.type;
	bool is_wrapped = false;
	for (size_t i = 0; i < MAX_DEPTH; i++) {
		struct content content;
		bool has_content = content_of(context, lvalue, &content);
		if (has_content && content.kind == CONTENT_CHOICE)
			return content.type_name ?: case_name(context->arena, &content);
		/* An atomic<long> is that, and not the library's name for a long. */
		type = is_wrapped && !has_content && type_is_scalar(lvalue.type) ? type
										 : lvalue.type;
		is_wrapped = has_content;
		if (lvalue_open(context, &lvalue))
			continue;
		if (has_content || lvalue.type->kind != TYPE_POINTER ||
		    !type_is_aggregate(lvalue.type->target))
			break;
		lvalue = lvalue_target(context, lvalue);
	}
	return term_literal(context->arena, string_bytes(type_qualified_name(type)));
}
