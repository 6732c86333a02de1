/* From an lvalue to a shape. */
#include "value/shape.h"

#include "base/words.h"
#include "value/content.h"
#include "value/wide.h"

#define MAX_SHAPES 4096 /* of one value */
#define FEW_CASES 8
#define MOST_OPEN_CASES 192 /* of one value */
#define MOST_CLASSES 256 /* likewise */
#define DEFAULT_COUNTED_ITEMS 32
#define DEFAULT_COMPOUND_ITEMS 8
#define DEFAULT_LISTED_BYTES 64 /* of a library's string within a list */
#define TOO_MANY_CASES "among more cases than can be read at once"

/* Where in a value a shape stands. */
struct nesting {
	unsigned level;
	bool in_list;
	unsigned wrappers; /* seen through at this level */
};

/* What a case of a choice holds, and the shape that is to stand for it. */
struct postponed {
	struct lvalue held;
	struct nesting nesting;
	struct shape *shape;
	bool is_of_enum;
	const struct term *guard; /* for when it has been shaped; or NULL to keep its own */
};

DEFINE_VEC(postponed_list, struct postponed)

struct virtual_base {
	const struct shape *record;
	const char *name;
};

DEFINE_VEC(virtual_bases, struct virtual_base)

struct shaping {
	const struct value_context *context;
	unsigned depth;
	size_t made, open_cases, classes;
	struct postponed_list postponed;
	struct virtual_bases virtual_bases;
};

static struct shape *make_shape(struct shaping *shaping, struct lvalue lvalue,
				struct nesting nesting);

static struct shape *make(struct shaping *shaping, struct shape shape)
{
	shaping->made++;
	return ARENA_COPY(shaping->context->arena, &shape, 1);
}

static void add_part(struct shaping *shaping, struct shape *whole, struct shape *part)
{
	vec_push_in(shaping->context->arena, &whole->parts, part);
}

struct shape *shape_unavailable(struct arena *arena, const char *reason)
{
	struct shape shape = { SHAPE_FIXED, { VALUE_UNAVAILABLE, .text = string_bytes(reason) } };
	return ARENA_COPY(arena, &shape, 1);
}

static enum value_kind kind_of(struct lvalue lvalue)
{
	const struct type *type = lvalue.type;
	switch (type->kind) {
	case TYPE_BOOL:
		return VALUE_BOOL;
	case TYPE_FLOAT:
		return VALUE_FLOAT;
	case TYPE_ENUM:
		return VALUE_ENUM;
	default:
		if (type->kind != TYPE_INTEGER || type->is_guess)
			return VALUE_HEX;
		if (type->is_character && !lvalue.bits)
			return VALUE_CHAR;
		return type->is_signed ? VALUE_SIGNED : VALUE_UNSIGNED;
	}
}

static struct shape *wide_shape(struct shaping *shaping, struct lvalue lvalue)
{
	struct halves halves = wide_halves(shaping->context, lvalue);
	struct shape *whole = make(shaping, (struct shape){ SHAPE_WIDE, .type = lvalue.type });
	struct shape half = { SHAPE_NUMBER,
			      { VALUE_HEX },
			      halves.low,
			      .type = type_new_integer(shaping->context->types, 8, false) };
	add_part(shaping, whole, make(shaping, half));
	half.term = halves.high;
	add_part(shaping, whole, make(shaping, half));
	return whole;
}

static struct shape *number_shape(struct shaping *shaping, struct lvalue lvalue)
{
	struct arena *arena = shaping->context->arena;
	struct type *type = lvalue.type;
	if (type_is_wide(type) && !lvalue.bits)
		return wide_shape(shaping, lvalue);
	if (!type->size || type->kind == TYPE_OPAQUE ||
	    (type->kind == TYPE_FLOAT && type->size != sizeof(float) &&
	     type->size != sizeof(double)))
		return shape_unavailable(
			arena,
			arena_printf(arena, "of type %s, which sonde cannot show", type->name));
	const struct term *number = type->kind == TYPE_FLOAT
					    ? lvalue_number(shaping->context, lvalue)
					    : lvalue_integer(shaping->context, lvalue);
	return make(shaping,
		    (struct shape){ SHAPE_NUMBER, { kind_of(lvalue) }, number, .type = type });
}

static struct shape *text_shape(struct shaping *shaping, const struct content *content,
				struct nesting nesting)
{
	const struct value_context *context = shaping->context;
	const struct term *text = content->text;
	if (nesting.in_list && content->length && !context->limits.bytes)
		text = text_limited(context->arena, text, DEFAULT_LISTED_BYTES);
	return make(shaping, (struct shape){ SHAPE_TEXT, { VALUE_TEXT }, text, content->pointer });
}

static struct shape *guess_shape(struct shaping *shaping, struct lvalue word)
{
	const struct value_context *context = shaping->context;
	enum value_kind kind = kind_of(word);
	struct content string;
	word.type = type_new_pointer(context->types, type_new_character(context->types));
	content_of(context, word, &string);
	return make(shaping, (struct shape){ SHAPE_GUESS, { kind }, string.text, string.pointer });
}

static uint32_t most_elements(const struct shaping *shaping, const struct content *list,
			      struct nesting nesting)
{
	const struct value_context *context = shaping->context;
	const struct type *type = type_complete(list->item.type);
	if (nesting.level >= shaping->depth)
		return 0;
	if (context->limits.items || list->most_items)
		return context->limits.items ?: list->most_items;
	if (!type_is_scalar(type) || (type->target && type->target->is_character) ||
	    (list->key.type && !type_is_scalar(list->key.type)))
		return DEFAULT_COMPOUND_ITEMS;
	return list->length && list->length->kind == TERM_CONSTANT ? DEFAULT_ITEMS
								   : DEFAULT_COUNTED_ITEMS;
}

static struct shape *item_shape(struct shaping *shaping, const struct content *list,
				struct nesting nesting)
{
	nesting = (struct nesting){ nesting.level + 1, true };
	if (!list->walk->most_items)
		return make(shaping, (struct shape){ SHAPE_FIXED });
	if (!list->key.type)
		return make_shape(shaping, list->item, nesting);
	struct shape *pair =
		make(shaping, (struct shape){ SHAPE_PARTS, { VALUE_LIST, .form = FORM_TUPLE } });
	add_part(shaping, pair, make_shape(shaping, list->key, (struct nesting){ nesting.level }));
	add_part(shaping, pair, make_shape(shaping, list->item, nesting));
	return pair;
}

static bool is_text(const struct value_context *context, struct lvalue lvalue)
{
	struct content content;
	for (size_t i = 0; i < MAX_DEPTH && lvalue_open(context, &lvalue); i++)
		continue;
	return content_of(context, lvalue, &content) && content.kind == CONTENT_TEXT;
}

static struct shape *walk_shape(struct shaping *shaping, const struct content *content,
				struct nesting nesting)
{
	const struct value_context *context = shaping->context;
	uint32_t most = content->may_be_ring ? content->walk->most_items
					     : most_elements(shaping, content, nesting);
	struct shape *list = make(shaping, (struct shape){ SHAPE_WALK,
							   { VALUE_LIST },
							   .walk = content_walk(content, most),
							   .may_be_ring = content->may_be_ring });
	struct lvalue own = content->key.type ? content->key : content->item;
	if (content->kind == CONTENT_WALK) {
		list->term = content->length;
		list->address = type_complete(own.type)->size ? lvalue_address(context, own) : NULL;
	}
	if (content->key.type) {
		list->value.form = FORM_MAP;
		if (!content->keys_repeat && is_text(context, content->key))
			list->value.kind = VALUE_RECORD;
	}
	add_part(shaping, list, item_shape(shaping, content, nesting));
	return list;
}

/* An array that is not in memory has each element in a place of its own. */
static struct shape *scattered_shape(struct shaping *shaping, const struct content *array,
				     uint32_t most, struct nesting nesting)
{
	const struct value_context *context = shaping->context;
	if (array->length->kind != TERM_CONSTANT)
		return shape_unavailable(context->arena,
					 location_missing_reason(array->item.location)
						 ?: OPTIMISED_OUT);
	struct shape *list = make(shaping, (struct shape){ SHAPE_PARTS, { VALUE_LIST } });
	for (uint64_t i = 0; i < MIN(most, array->length->number) && shaping->made < MAX_SHAPES;
	     i++)
		add_part(shaping, list,
			 make_shape(shaping,
				    lvalue_step(context, array->item,
						term_constant(context->arena, i)),
				    (struct nesting){ nesting.level + 1, true }));
	list->value.is_cut = list->parts.count < array->length->number;
	return list;
}

static struct shape *strided_shape(struct shaping *shaping, const struct content *array,
				   const struct term *stride, struct nesting nesting)
{
	const struct value_context *context = shaping->context;
	struct arena *arena = context->arena;
	struct walk *walk = ARENA_NEW(arena, struct walk);
	const struct term *at = term_cursor(arena, walk, 0), *left = term_cursor(arena, walk, 1);
	bool is_plain = stride->kind == TERM_CONSTANT && (int64_t)stride->number >= 0;
	if (is_plain && !stride->number)
		stride = term_constant(arena, 1);
	*walk = (struct walk){
		.state_count = 2,
		.start = { lvalue_address(context, array->item), array->length },
		.next = { term_operation(arena, OP_ADD, at, stride), term_offset(arena, left, -1) },
		.goes_on = left,
		.stride = is_plain ? stride->number : 0,
		.in_user_memory = array->item.in_user_memory,
	};
	struct content walked = *array;
	walked.walk = walk;
	walked.item.location = location_in_memory(arena, at);
	walked.item.offset = 0;
	return walk_shape(shaping, &walked, nesting);
}

static struct shape *array_shape(struct shaping *shaping, const struct content *array,
				 struct nesting nesting)
{
	const struct value_context *context = shaping->context;
	struct arena *arena = context->arena;
	uint32_t most = most_elements(shaping, array, nesting);
	if (!lvalue_address(context, array->item))
		return scattered_shape(shaping, array, most, nesting);
	const struct term *stride = lvalue_stride(context, array->item);
	const struct term *size = term_constant(arena, array->item.type->size);
	if (stride->kind == TERM_CONSTANT || !size->number)
		return strided_shape(shaping, array, stride, nesting);
	/* A descriptor mostly lays its elements side by side, and those need no loop. */
	struct shape *choice = make(shaping, (struct shape){ SHAPE_CHOICE, { VALUE_LIST } });
	add_part(shaping, choice, strided_shape(shaping, array, size, nesting));
	add_part(shaping, choice, strided_shape(shaping, array, stride, nesting));
	choice->parts.at[0]->guard = term_operation(arena, OP_EQUAL, stride, size);
	choice->parts.at[1]->guard = term_operation(arena, OP_UNEQUAL, stride, size);
	return choice;
}

/* An object has a virtual base once, however many of its bases name it. */
static bool is_repeated_base(struct shaping *shaping, const struct member *member,
			     const struct shape *record)
{
	if (!member->is_virtual_base || shaping->context->limits.as_members)
		return false;
	const char *name = type_qualified_name(member->type);
	vec_each (seen, &shaping->virtual_bases) {
		if (seen->record == record && strcmp(seen->name, name) == 0)
			return true;
	}
	vec_push_in(shaping->context->arena, &shaping->virtual_bases,
		    (struct virtual_base){ record, name });
	return false;
}

/* As in `struct Path : std::vector<Point>`. It is shown as a member, under its own name. */
static bool is_library_base(const struct value_context *context, struct lvalue base)
{
	struct content content;
	return base.type->tag && !context->limits.as_members && content_of(context, base, &content);
}

/* The members of base classes and of anonymous parts count as the struct's own. */
static void add_members(struct shaping *shaping, struct lvalue lvalue, struct nesting nesting,
			unsigned anonymous_levels, struct shape *record)
{
	vec_each (member, &type_complete(lvalue.type)->members) {
		if (++shaping->made > MAX_SHAPES || anonymous_levels > MAX_DEPTH) {
			record->value.is_cut = true;
			return;
		}
		struct lvalue part = lvalue_member(shaping->context, lvalue, member);
		if (is_repeated_base(shaping, member, record))
			continue;
		if (!member->name && is_library_base(shaping->context, part)) {
			add_part(shaping, record, make_shape(shaping, part, nesting));
			(*vec_last(&record->parts))->value.name =
				arena_strndup(shaping->context->arena, part.type->tag,
					      strcspn(part.type->tag, "<"));
		} else if (!member->name && type_is_aggregate(member->type)) {
			add_members(shaping, part, nesting, anonymous_levels + 1, record);
			record->value.is_cut |= member->type->is_declaration &&
						!shaping->context->limits.as_members;
		} else if (member->name && !starts_with(member->name, "_vptr")) {
			add_part(shaping, record, make_shape(shaping, part, nesting));
			(*vec_last(&record->parts))->value.name = member->name;
		}
	}
}

static struct shape *record_shape(struct shaping *shaping, struct lvalue lvalue,
				  struct nesting nesting)
{
	struct shape *record = make(shaping, (struct shape){ SHAPE_PARTS, { VALUE_RECORD } });
	record->value.is_cut = nesting.level++ >= shaping->depth;
	nesting.wrappers = 0;
	if (!record->value.is_cut)
		add_members(shaping, lvalue, nesting, 0, record);
	return record;
}

static struct shape *tuple_shape(struct shaping *shaping, const struct content *content,
				 struct nesting nesting)
{
	struct shape *tuple =
		make(shaping, (struct shape){ SHAPE_PARTS, { VALUE_LIST, .form = FORM_TUPLE } });
	nesting = (struct nesting){ nesting.level + 1, nesting.in_list };
	vec_each (part, &content->parts) {
		tuple->value.is_cut = nesting.level > shaping->depth || shaping->made > MAX_SHAPES;
		if (tuple->value.is_cut)
			break;
		add_part(shaping, tuple, make_shape(shaping, part->lvalue, nesting));
	}
	return tuple;
}

static struct shape *case_shape(struct shaping *shaping, const struct content *choice,
				const struct content_part *part, struct nesting nesting)
{
	struct shape *named =
		make(shaping,
		     (struct shape){ SHAPE_PARTS,
				     { VALUE_ENUM, .number = (uint64_t)(part - choice->parts.at),
				       .text = string_bytes(part->name) } });
	if (!part->lvalue.type)
		return named;
	struct shape *held = shape_unavailable(shaping->context->arena, TOO_MANY_CASES);
	vec_push(&shaping->postponed,
		 (struct postponed){ part->lvalue, nesting, held, choice->is_enum });
	if (!choice->is_enum)
		return held;
	held->value = (struct value){ VALUE_LIST, part->name, .is_cut = true };
	add_part(shaping, named, held);
	shaping->made++;
	return named;
}

static bool has_parts(const struct value_context *context, struct lvalue lvalue)
{
	return lvalue.type && !is_text(context, lvalue) &&
	       (!type_is_scalar(lvalue.type) ||
		content_of(context, lvalue, &(struct content){ 0 }));
}

/* Each case is planned in full, and may hold the same choice again. So one of many cases counts as
 * two levels, and those that would be cut are left to the last. */
static struct shape *open_choice_shape(struct shaping *shaping, const struct content *content,
				       struct nesting nesting)
{
	struct shape *choice = make(shaping, (struct shape){ SHAPE_CHOICE, { VALUE_ENUM } });
	struct nesting inner = nesting;
	inner.level += content->parts.count > FEW_CASES ? 2 : 0;
	const struct content_part *last = vec_last(&content->parts);
	for (const struct content_part *part = content->parts.at; part < last; part++) {
		bool is_compound = has_parts(shaping->context, part->lvalue);
		if (part->lvalue.type && ((is_compound && inner.level >= shaping->depth) ||
					  ++shaping->open_cases > MOST_OPEN_CASES))
			continue;
		add_part(shaping, choice, case_shape(shaping, content, part, inner));
		(*vec_last(&choice->parts))->guard = part->guard;
	}
	add_part(shaping, choice, make_shape(shaping, last->lvalue, (struct nesting){ 0 }));
	(*vec_last(&choice->parts))->guard = term_constant(shaping->context->arena, 1);
	return choice;
}

/* A class that there is no room for is shown as the declared one, and marked as cut. */
static struct shape *object_shape(struct shaping *shaping, const struct content *content,
				  struct nesting nesting)
{
	struct arena *arena = shaping->context->arena;
	const struct content_part *part = content->parts.at, *last = vec_last(&content->parts);
	struct shape *declared = make_shape(shaping, last->lvalue, nesting);
	if (part == last || nesting.level >= shaping->depth)
		return declared;
	struct shape *choice = make(shaping, (struct shape){ SHAPE_CHOICE });
	if (content->knows_own_class) {
		add_part(shaping, choice, make(shaping, *declared));
		choice->parts.at[0]->guard = part++->guard;
	}
	declared->value.is_cut = true;
	for (; part < last && shaping->classes < MOST_CLASSES; part++, shaping->classes++) {
		struct shape *derived = make(
			shaping, (struct shape){ SHAPE_FIXED, .guard = term_constant(arena, 0) });
		add_part(shaping, choice, derived);
		vec_push(&shaping->postponed, (struct postponed){ part->lvalue, nesting, derived,
								  .guard = part->guard });
	}
	declared->guard = term_constant(arena, 1);
	add_part(shaping, choice, declared);
	return choice;
}

static struct shape *choice_shape(struct shaping *shaping, const struct content *content,
				  struct nesting nesting)
{
	struct shape *choice = make(
		shaping,
		(struct shape){ SHAPE_CHOICE,
				{ VALUE_ENUM, .text = string_bytes(choice_why_none(content)) } });
	vec_each (part, &content->parts) {
		add_part(shaping, choice, case_shape(shaping, content, part, nesting));
		(*vec_last(&choice->parts))->guard =
			choice_holds(shaping->context->arena, content, part);
	}
	return choice;
}

static struct shape *content_shape(struct shaping *shaping, const struct content *content,
				   struct nesting nesting)
{
	if (++nesting.wrappers > MAX_DEPTH)
		return shape_unavailable(shaping->context->arena, "wrapped too deeply");
	switch (content->kind) {
	case CONTENT_TEXT:
		return text_shape(shaping, content, nesting);
	case CONTENT_ARRAY:
		return array_shape(shaping, content, nesting);
	case CONTENT_INNER:
		return make_shape(shaping, content->item, nesting);
	case CONTENT_POINTER:
		return number_shape(shaping, content->item);
	case CONTENT_TUPLE:
		return tuple_shape(shaping, content, nesting);
	case CONTENT_CHOICE:
		if (content->is_one_object)
			return object_shape(shaping, content, nesting);
		return (content->is_open_ended ? open_choice_shape : choice_shape)(shaping, content,
										   nesting);
	default:
		return walk_shape(shaping, content, nesting);
	}
}

static struct shape *make_shape(struct shaping *shaping, struct lvalue lvalue,
				struct nesting nesting)
{
	const struct value_context *context = shaping->context;
	const char *missing = location_missing_reason(lvalue.location);
	struct type *type = type_complete(lvalue.type);
	struct content content;
	if (missing)
		return shape_unavailable(context->arena, missing);
	if (type->kind == TYPE_REFERENCE && nesting.level < shaping->depth &&
	    type->target->kind != TYPE_OPAQUE) {
		nesting.level += nesting.level || type->target->kind == TYPE_REFERENCE;
		return make_shape(shaping, lvalue_target(context, lvalue), nesting);
	}
	if (content_shown(context, lvalue, &content))
		return content_shape(shaping, &content, nesting);
	if (strcmp(type->name, "()") == 0 && !context->limits.as_members)
		return make(shaping,
			    (struct shape){ SHAPE_FIXED, { VALUE_LIST, .form = FORM_TUPLE } });
	if (type->kind == TYPE_ARRAY) /* of unknown length */
		return make(shaping, (struct shape){ SHAPE_FIXED, { VALUE_LIST, .is_cut = true } });
	if (type->may_point_to_text)
		return guess_shape(shaping, lvalue);
	if (!type_is_aggregate(type))
		return number_shape(shaping, lvalue);
	if (type->is_declaration)
		return shape_unavailable(
			context->arena,
			arena_printf(context->arena,
				     "of type %s, which the debug info does not define",
				     type->tag ?: type->name));
	return record_shape(shaping, lvalue, nesting);
}

static void shape_postponed(struct shaping *shaping, struct postponed next)
{
	struct shape *held =
		(next.is_of_enum ? record_shape : make_shape)(shaping, next.held, next.nesting);
	const struct members *fields = &next.held.type->members;
	if (next.is_of_enum && fields->count && string_equal(fields->at->name, "__0"))
		held->value.kind = VALUE_LIST;
	held->value.name = next.shape->value.name;
	held->guard = next.guard ?: next.shape->guard;
	/* It may itself be a choice, whose parts stay where they are. */
	*next.shape = *held;
}

struct shape *shape_of(const struct value_context *context, struct lvalue lvalue)
{
	struct shaping shaping = { context, context->limits.depth ?: DEFAULT_DEPTH };
	struct shape *shape = make_shape(&shaping, lvalue, (struct nesting){ 0 });
	/* What cases hold comes last, the shallow ones first, in case they are too many. */
	for (size_t i = 0; i < shaping.postponed.count && shaping.made < MAX_SHAPES; i++)
		shape_postponed(&shaping, shaping.postponed.at[i]);
	postponed_list_drop(&shaping.postponed);
	return shape;
}
