/* The ways from one thing to another: members, elements, slices, pointers and linked lists. */
#include <inttypes.h>

#include "base/text.h"
#include "base/words.h"
#include "expr/operands.h"

#define OUT_OF_RANGE "out of range"
#define MOST_COUNTED_NODES 1024

static const char *spelling(struct binder *binder, const struct expr *expr)
{
	return expr_spelling(binder->context.arena, expr);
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

static struct error *refuse_type(struct binder *binder, const struct expr *expr,
				 const struct type *type, const char *lack)
{
	struct error *err = error_new(ERR_INVALID, "%s is of type %s, which has no %s",
				      spelling(binder, expr), type->name, lack);
	binder->culprit = expr;
	if (type->is_guess || (type->target && type_is_void(type->target)))
		return error_hint(err, "say what it points to, as in ((struct NAME *)%s)",
				  spelling(binder, expr));
	return err;
}

static bool is_choice(const struct value_context *context, struct lvalue lvalue)
{
	struct content content;
	lvalue.is_pointed_to = false;
	return content_of(context, lvalue, &content) && content.kind == CONTENT_CHOICE;
}

/* If a pointer is all that it holds, it becomes that. What -> and * do to an optional is to open
 * it. */
static bool open_to_pointer(const struct value_context *context, struct lvalue *lvalue)
{
	struct lvalue inner = *lvalue;
	for (size_t i = 0; i < MAX_DEPTH && inner.type->kind != TYPE_POINTER; i++) {
		if (is_choice(context, inner) || !lvalue_open(context, &inner))
			return false;
	}
	*lvalue = inner;
	return true;
}

/* A class that derives from a container has its items. */
static bool open_base(const struct value_context *context, struct lvalue *lvalue)
{
	struct content content;
	if (lvalue->type->language != LANGUAGE_CPP)
		return false;
	vec_each (member, &type_complete(lvalue->type)->members) {
		struct lvalue base = lvalue_member(context, *lvalue, member);
		if (!member->name && content_of(context, base, &content) && content.length) {
			*lvalue = base;
			return true;
		}
	}
	return false;
}

/* Through a Box, an optional or a base class, to what may have items. */
static void open_to_items(const struct value_context *context, struct lvalue *lvalue)
{
	for (size_t i = 0;
	     i < MAX_DEPTH && (lvalue_open(context, lvalue) || open_base(context, lvalue)); i++)
		continue;
}

static struct error *bind_member(struct binder *binder, const struct expr *expr,
				 struct operand *out)
{
	const struct value_context *context = &binder->context;
	struct lvalue *lvalue = &out->lvalue;
	bool is_arrow = expr->kind == EXPR_ARROW;
	TRY(bind_value(binder, expr->a, out));
	bool dot_follows =
		lvalue->type->language == LANGUAGE_RUST || lvalue->type->language == LANGUAGE_GO;
	for (size_t i = 0; i < MAX_DEPTH &&
			   (lvalue->type->kind == TYPE_REFERENCE ||
			    (dot_follows && type_is_pointer(lvalue->type))) &&
			   (!is_arrow || type_is_pointer(lvalue->type->target));
	     i++)
		*lvalue = lvalue_target(context, *lvalue);
	if (is_arrow && !type_is_pointer(lvalue->type))
		open_to_pointer(context, lvalue);
	bool leads_on = type_is_pointer(lvalue->type) || lvalue->type->kind == TYPE_ARRAY;
	struct lvalue whole = leads_on ? lvalue_target(context, *lvalue) : *lvalue, member;
	if ((leads_on == is_arrow || (is_arrow && is_choice(context, whole))) &&
	    lvalue_find_within(context, whole, expr->name, dot_follows || (is_arrow && !leads_on),
			       &member)) {
		*lvalue = member;
		return NULL;
	}
	if (!type_is_aggregate(whole.type))
		return refuse_type(binder, expr->a, lvalue->type, "members");
	bool is_smart = !is_arrow && open_to_pointer(context, &(struct lvalue){ lvalue->type,
										lvalue->location });
	if ((leads_on != is_arrow && !is_choice(context, whole)) || (is_smart && !dot_follows))
		return error_new(ERR_INVALID,
				 "Semantic error: %s is of type %s, so %s must be referred by '%s'",
				 spelling(binder, expr->a), lvalue->type->name, expr->name,
				 is_arrow ? "." : "->");
	for (size_t i = 0;
	     i < MAX_DEPTH && is_choice(context, whole) && lvalue_open(context, &whole); i++)
		continue;
	return refuse_member(whole.type, spelling(binder, expr->a), expr->name);
}

/* What can be indexed. */
struct row {
	struct lvalue first;
	const struct term *length; /* or NULL */
	const struct term *lower_bound; /* or NULL */
	bool is_text;
	enum moment moment;
	struct content content; /* counts only if it is indexed, or a tuple */
};

/* In plain JSON, p[0] stays what a pointer points to. */
static bool holds_elements(const struct value_context *context, struct lvalue pointer)
{
	struct content content;
	if (context->limits.as_members)
		return false;
	open_to_items(context, &pointer);
	return content_of(context, pointer, &content) && content.length;
}

static struct error *bind_row(struct binder *binder, const struct expr *expr, bool takes_void,
			      struct row *out)
{
	const struct value_context *context = &binder->context;
	struct operand whole;
	struct content content;
	TRY(bind_referred(binder, expr, &whole));
	/* A Box, or a Go map, is a pointer only to its compiler. */
	bool is_plain =
		whole.lvalue.type->kind == TYPE_POINTER && !holds_elements(context, whole.lvalue);
	if (!is_plain)
		open_to_items(context, &whole.lvalue);
	struct type *type = whole.lvalue.type;
	*out = (struct row){ .moment = whole.moment };
	bool is_container =
		!is_plain && type->kind == TYPE_POINTER && holds_elements(context, whole.lvalue);
	if (!is_container && (type_is_pointer(type) || type->kind == TYPE_ARRAY) &&
	    (takes_void || !type_is_void(type->target))) {
		out->first = lvalue_target(context, whole.lvalue);
		if (type_is_void(type->target))
			out->first.type = type_new_character(context->types);
		/* An array of one element at a struct's end is the old way to leave its length
		 * open. */
		out->length = type->count > 1 ? term_constant(context->arena, type->count) : NULL;
		out->lower_bound = term_constant(context->arena, (uint64_t)type->lower_bound);
		out->is_text = out->first.type->is_character;
	} else if (content_of(context, whole.lvalue, &content) &&
		   ((content.length && content.kind != CONTENT_WALK) ||
		    (content.kind == CONTENT_TUPLE && !takes_void))) {
		*out = (struct row){ content.item, content.length, 0, content.kind == CONTENT_TEXT,
				     whole.moment, content };
	} else if (content_of(context, whole.lvalue, &content) && content.kind == CONTENT_WALK) {
		return error_hint(bind_refusal(binder, expr,
					       "is a list, a set or a map, which takes no index"),
				  "show it whole, with --max-items if it is long");
	} else {
		return refuse_type(binder, expr, type, "elements");
	}
	const struct dimension *dimension = out->first.dimension;
	if (dimension && !whole.lvalue.content) {
		out->lower_bound = dimension->lower;
		out->length = dimension->length && dimension->length->kind != TERM_UNKNOWN
				      ? dimension->length
				      : NULL;
	}
	return NULL;
}

/* Counted from the first element. */
static const struct term *position_in(struct binder *binder, const struct row *row,
				      struct operand index)
{
	const struct term *number = operand_integer(binder, index, row->moment);
	return row->lower_bound ? term_operation(binder->context.arena, OP_SUBTRACT, number,
						 row->lower_bound)
				: number;
}

static const struct term *recalled(struct arena *arena, const struct term *term)
{
	return term ? term_at_entry(arena, term) : NULL;
}

static const struct dimension *recalled_dimension(struct arena *arena, const struct dimension *own)
{
	if (!own)
		return NULL;
	struct dimension copy = { recalled(arena, own->lower), recalled(arena, own->length),
				  recalled(arena, own->stride),
				  recalled_dimension(arena, own->inner) };
	return ARENA_COPY(arena, &copy, 1);
}

/* With a bound from the end of a call, as in buffer[0..$retval], the elements are read then. */
static void delay_row(struct binder *binder, struct row *row, enum moment moment)
{
	const struct value_context *context = &binder->context;
	if (row->moment == MOMENT_ENTRY && moment == MOMENT_HIT) {
		const struct term *address =
			row->content.index ? NULL : lvalue_address(context, row->first);
		row->content.index = NULL;
		row->first.offset = 0;
		row->first.location =
			address ? location_in_memory(context->arena,
						     term_at_entry(context->arena, address))
				: location_unknown(context->arena,
						   "gone once the function has returned");
		row->first.surroundings = NULL;
		row->first.dimension = recalled_dimension(context->arena, row->first.dimension);
		row->lower_bound = recalled(context->arena, row->lower_bound);
		row->length = recalled(context->arena, row->length);
	}
	row->moment = moment_of_both(row->moment, moment);
}

static struct lvalue row_item(const struct value_context *context, const struct row *row,
			      const struct term *index)
{
	return row->content.index ? content_item_at(context, &row->content, index)
				  : lvalue_step(context, row->first, index);
}

static struct error *bind_field(struct binder *binder, const struct expr *expr,
				const struct row *tuple, struct operand given, struct operand *out)
{
	const struct content_parts *fields = &tuple->content.parts;
	const struct term *index = lvalue_integer(&binder->context, given.lvalue);
	if (index->kind != TERM_CONSTANT || index->number >= fields->count)
		return bind_refusal(binder, expr->a,
				    "is a tuple: its index must be a constant below %zu",
				    fields->count);
	*out = (struct operand){ fields->at[index->number].lvalue, tuple->moment };
	return NULL;
}

static struct error *bind_element(struct binder *binder, const struct expr *expr,
				  struct operand *out)
{
	const struct value_context *context = &binder->context;
	struct arena *arena = context->arena;
	struct row row;
	struct operand given;
	TRY(bind_row(binder, expr->a, false, &row));
	TRY(bind_integer(binder, expr->b, &given));
	if (row.content.kind == CONTENT_TUPLE)
		return bind_field(binder, expr, &row, given, out);
	delay_row(binder, &row, given.moment);
	const struct term *index = position_in(binder, &row, given);
	*out = (struct operand){ row_item(context, &row, index), row.moment };
	const struct term *is_within =
		row.length ? term_operation(arena, OP_BELOW, index, row.length) : NULL;
	if (!is_within || (is_within->kind == TERM_CONSTANT && is_within->number))
		return NULL;
	if (is_within->kind == TERM_CONSTANT && given.moment == MOMENT_ANY)
		return error_new(ERR_INVALID, "%s has %" PRIu64 " elements, so there is no [%s]",
				 spelling(binder, expr->a), row.length->number,
				 spelling(binder, expr->b));
	out->lvalue = lvalue_provided(context, is_within, out->lvalue, OUT_OF_RANGE);
	return NULL;
}

/* In Fortran's a(i,j), the first subscript is the one that is innermost in memory. */
static struct error *bind_subscripts(struct binder *binder, const struct expr *expr,
				     struct operand *out)
{
	struct arena *arena = binder->context.arena;
	size_t count = expr->number + 1;
	const struct expr **subscripts = ARENA_ARRAY(arena, const struct expr *, count),
			  *path = expr;
	for (size_t i = count; i--; path = path->a)
		subscripts[i] = path->b;
	AUTO(error) *err = bind_operand(binder, path, out);
	enum language language = err ? LANGUAGE_OTHER : out->lvalue.type->language;
	if (!language_counts_from_one(language) && *path->end == '(' && path->kind == EXPR_NAME)
		return error_hint(error_new(ERR_INVALID, NO_CALLS), OWN_FUNCTIONS);
	if (err)
		return TAKE(err);
	if (!language_counts_from_one(language))
		return bind_refusal(binder, expr, "needs brackets around each of its indexes");
	for (size_t i = 0; i < count; i++) {
		struct expr element = {
			EXPR_INDEX,  expr->line,
			expr->start, expr->end,
			path,	     subscripts[language == LANGUAGE_FORTRAN ? count - 1 - i : i]
		};
		path = ARENA_COPY(arena, &element, 1);
	}
	TRY(bind_element(binder, path, out));
	return language == LANGUAGE_FORTRAN && out->lvalue.type->kind == TYPE_ARRAY &&
			       !out->lvalue.type->target->is_character
		       ? bind_refusal(binder, expr, "has too few subscripts")
		       : NULL;
}

static struct error *bind_slice(struct binder *binder, const struct expr *expr, struct operand *out)
{
	const struct value_context *context = &binder->context;
	struct arena *arena = context->arena;
	struct row row;
	struct operand from = { 0 }, to = { 0 };
	TRY(bind_row(binder, expr->a, true, &row));
	if (expr->b)
		TRY(bind_integer(binder, expr->b, &from));
	if (expr->c)
		TRY(bind_integer(binder, expr->c, &to));
	else if (!row.length)
		return bind_refusal(binder, expr, "needs an end: a pointer has no length");
	delay_row(binder, &row, moment_of_both(from.moment, to.moment));
	const struct term *start =
		expr->b ? position_in(binder, &row, from) : term_constant(arena, 0);
	const struct term *end = expr->c ? position_in(binder, &row, to) : row.length;
	const struct term *length = term_operation(arena, OP_SUBTRACT, end, start);
	length = term_provided(arena, term_with(arena, OP_AT_LEAST, length, 0), length,
			       "a slice that ends before it starts");
	if (row.length) {
		length = term_provided(arena, term_with(arena, OP_AT_LEAST, start, 0), length,
				       OUT_OF_RANGE);
		length = term_provided(arena, term_operation(arena, OP_AT_MOST, end, row.length),
				       length, OUT_OF_RANGE);
	}
	if (length->kind == TERM_UNKNOWN && from.moment == MOMENT_ANY && to.moment == MOMENT_ANY &&
	    expr->c && (!row.length || row.length->kind == TERM_CONSTANT))
		return bind_refusal(binder, expr, "is %s", length->reason);
	struct content slice;
	if (row.content.index) {
		slice = content_of_indexed(context, length);
		slice.item =
			row_item(context, &row, term_operation(arena, OP_ADD, slice.index, start));
	} else {
		slice = content_of_counted(context, row_item(context, &row, start), length,
					   row.is_text);
	}
	slice.most_items = DEFAULT_ITEMS;
	if (row.is_text)
		slice.text = text_limited(arena, slice.text,
					  context->limits.bytes ?: DEFAULT_STRING_BYTES);
	*out = (struct operand){ lvalue_of_content(context, slice), row.moment };
	return NULL;
}

static struct error *bind_target(struct binder *binder, const struct expr *expr,
				 struct operand *out)
{
	const struct value_context *context = &binder->context;
	TRY(bind_value(binder, expr->a, out));
	struct lvalue *lvalue = &out->lvalue;
	if (lvalue->type->kind == TYPE_REFERENCE && type_is_pointer(lvalue->type->target))
		*lvalue = lvalue_target(context, *lvalue);
	/* In plain JSON, * of a reference stays what that refers to. */
	bool keeps_meaning =
		lvalue->type->kind == TYPE_REFERENCE &&
		(context->limits.as_members || lvalue->type->language == LANGUAGE_RUST);
	if (!keeps_meaning && !open_to_pointer(context, lvalue)) {
		struct lvalue inner = lvalue->type->kind == TYPE_REFERENCE
					      ? lvalue_target(context, *lvalue)
					      : *lvalue;
		if (lvalue_open(context, &inner)) {
			*lvalue = inner;
			return NULL;
		}
	}
	struct type *type = type_complete(lvalue->type);
	if ((!type_is_pointer(type) && type->kind != TYPE_ARRAY) || type_is_void(type->target))
		return refuse_type(binder, expr->a, type, "elements");
	*lvalue = lvalue_target(context, *lvalue);
	return NULL;
}

static struct operand address_of(struct binder *binder, struct operand operand)
{
	const struct value_context *context = &binder->context;
	struct lvalue lvalue = operand.lvalue;
	const struct term *address =
		lvalue_address(context, lvalue)
			?: term_unknown(context->arena,
					location_missing_reason(lvalue.location)
						?: "not in memory, so it has no address");
	operand = operand_of(binder, type_new_pointer(context->types, lvalue.type), address,
			     operand.moment);
	operand.lvalue.points_to_user = lvalue.in_user_memory;
	return operand;
}

struct operand operand_decayed(struct binder *binder, struct operand operand)
{
	if (operand.lvalue.type->kind != TYPE_ARRAY)
		return operand;
	operand.lvalue = lvalue_target(&binder->context, operand.lvalue);
	return address_of(binder, operand);
}

/* A number that is taken for an address. */
static struct error *bind_address(struct binder *binder, const struct expr *expr,
				  struct operand *out)
{
	TRY(bind_value(binder, expr, out));
	*out = operand_decayed(binder, *out);
	const struct type *type = out->lvalue.type;
	return type_is_pointer(type) || type_is_integral(type)
		       ? NULL
		       : bind_refusal(binder, expr, "is of type %s, not an address", type->name);
}

static struct error *bind_memory(struct binder *binder, const struct expr *expr,
				 struct operand *out)
{
	const struct value_context *context = &binder->context;
	TRY(bind_address(binder, expr->a, out));
	out->lvalue =
		lvalue_in_memory(context, type_new_word(context->types),
				 term_offset(context->arena, lvalue_integer(context, out->lvalue),
					     (int64_t)expr->number));
	out->lvalue.in_user_memory = expr->kind == EXPR_USER_MEMORY;
	out->moment = out->moment ?: MOMENT_HIT;
	return NULL;
}

static struct error *find_path(struct binder *binder, struct lvalue whole, const char *path,
			       struct lvalue *out)
{
	if (lvalue_find(&binder->context, whole, path, out))
		return NULL;
	return refuse_member(out->type, out->type->name,
			     strrchr(path, '.') ? strrchr(path, '.') + 1 : path);
}

static struct error *bind_container(struct binder *binder, const struct expr *expr,
				    struct operand *out)
{
	const struct value_context *context = &binder->context;
	struct arena *arena = context->arena;
	struct type *type;
	struct lvalue member;
	TRY(bind_type(binder, expr->type, &type));
	TRY(find_path(binder, lvalue_in_memory(context, type, term_constant(arena, 0)), expr->name,
		      &member));
	const struct term *offset = lvalue_address(context, member);
	if (!offset)
		return bind_refusal(binder, expr, "names a member that has no address");
	TRY(bind_address(binder, expr->a, out));
	const struct term *address =
		term_operation(arena, OP_SUBTRACT, lvalue_number(context, out->lvalue), offset);
	*out = operand_of(binder, type_new_pointer(context->types, type), address, out->moment);
	return NULL;
}

/* The walk ends at a null link, or back at the first node. */
static struct error *bind_chain(struct binder *binder, const struct expr *expr, struct operand *out)
{
	const struct value_context *context = &binder->context;
	uint32_t most = context->limits.items ?: DEFAULT_ITEMS;
	struct arena *arena = context->arena;
	TRY(bind_operand(binder, expr->a, out));
	*out = operand_decayed(binder, *out);
	if (type_is_aggregate(out->lvalue.type))
		*out = address_of(binder, *out);
	struct type *node = out->lvalue.type->target;
	if (!node || !type_is_aggregate(node))
		return refuse_type(binder, expr->a, out->lvalue.type, "members");
	struct walk *walk = ARENA_NEW(arena, struct walk);
	const struct term *at = term_cursor(arena, walk, 0), *first = term_cursor(arena, walk, 1);
	struct lvalue item = lvalue_in_memory(context, node, at), link;
	TRY(find_path(binder, item, expr->name, &link));
	struct type *target = link.type->kind == TYPE_POINTER ? link.type->target : NULL;
	if (!target || (!type_is_void(target) &&
			(!type_is_aggregate(target) || !string_equal(target->tag, node->tag))))
		return error_hint(
			bind_refusal(
				binder, expr,
				"needs a member that points to the next %s, but %s is of type %s",
				node->name, expr->name, link.type->name),
			"for a link that is embedded in the nodes, use container_of");
	const struct term *head = lvalue_number(context, out->lvalue),
			  *next = lvalue_number(context, link);
	*walk = (struct walk){
		.state_count = 2,
		.start = { head, head },
		.next = { term_choice(arena, term_operation(arena, OP_UNEQUAL, next, first), next,
				      term_constant(arena, 0)),
			  first },
		.goes_on = at,
		.most_items = most,
		.most_steps = most,
	};
	out->lvalue =
		lvalue_of_content(context, (struct content){ CONTENT_WALK, .item = item,
							     .walk = walk, .may_be_ring = true });
	return NULL;
}

static struct error *bind_len(struct binder *binder, const struct expr *expr, struct operand *out)
{
	const struct value_context *context = &binder->context;
	struct content content;
	TRY(bind_referred(binder, expr->a, out));
	open_to_items(context, &out->lvalue);
	if (!content_of(context, out->lvalue, &content) || content.kind == CONTENT_CHOICE)
		return refuse_type(binder, expr->a, out->lvalue.type, "length");
	if (content.kind == CONTENT_TUPLE)
		content.length = term_constant(context->arena, content.parts.count);
	else if (content.walk && !content.length)
		content_walk(&content, MAX(context->limits.items, MOST_COUNTED_NODES));
	const struct term *length =
		content.length
			?: term_make(context->arena,
				     (struct term){ content.text ? TERM_LENGTH : TERM_COUNT,
						    .a = content.text, .walk = content.walk });
	*out = operand_of(binder, type_new_integer(context->types, 8, true), length, out->moment);
	return NULL;
}

struct error *bind_path(struct binder *binder, const struct expr *expr, struct operand *out)
{
	switch (expr->kind) {
	case EXPR_DOT:
	case EXPR_ARROW:
		return bind_member(binder, expr, out);
	case EXPR_INDEX:
		return bind_element(binder, expr, out);
	case EXPR_SUBSCRIPT:
		return bind_subscripts(binder, expr, out);
	case EXPR_SLICE:
		return bind_slice(binder, expr, out);
	case EXPR_TARGET:
		return bind_target(binder, expr, out);
	case EXPR_TYPE:
		TRY(bind_value(binder, expr->a, out));
		out->lvalue = lvalue_of_content(
			&binder->context,
			(struct content){ CONTENT_TEXT, .text = lvalue_type_name(&binder->context,
										 out->lvalue) });
		return NULL;
	case EXPR_ADDRESS:
		TRY(bind_referred(binder, expr->a, out));
		if (out->lvalue.content || out->lvalue.bits || out->moment == MOMENT_ANY)
			return bind_refusal(binder, expr->a, "has no address");
		*out = address_of(binder, *out);
		return NULL;
	case EXPR_LEN:
		return bind_len(binder, expr, out);
	case EXPR_CHAIN:
		return bind_chain(binder, expr, out);
	case EXPR_CONTAINER_OF:
		return bind_container(binder, expr, out);
	default:
		return bind_memory(binder, expr, out);
	}
}
