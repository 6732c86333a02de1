/* Names, literals and suffixes, and the way to the other kinds of expression. */
#include "base/words.h"
#include "expr/operands.h"

#define MAX_KEPT_SIZE 256 /* of a struct that is passed by value, under @return */

struct error *bind_refusal(struct binder *binder, const struct expr *expr, const char *format, ...)
{
	va_list list;
	va_start(list, format);
	AUTO_FREE char *what = memory_vprintf(format, list);
	va_end(list);
	binder->culprit = expr;
	return error_new(ERR_INVALID, "'%s' %s", expr_spelling(binder->context.arena, expr), what);
}

const struct term *term_as_of(struct binder *binder, const struct term *term, enum moment own,
			      enum moment whole)
{
	return own == MOMENT_ENTRY && whole == MOMENT_HIT
		       ? term_at_entry(binder->context.arena, term)
		       : term;
}

const struct term *operand_integer(struct binder *binder, struct operand operand, enum moment whole)
{
	return term_as_of(binder, lvalue_integer(&binder->context, operand.lvalue), operand.moment,
			  whole);
}

struct operand operand_of(struct binder *binder, struct type *type, const struct term *number,
			  enum moment moment)
{
	return (struct operand){ lvalue_of_number(&binder->context, type, number), moment };
}

struct type *bool_type(struct binder *binder)
{
	return type_new(binder->context.types, TYPE_BOOL, "bool", 1);
}

static struct type *literal_type(struct binder *binder, enum literal_kind literal)
{
	struct types *types = binder->context.types;
	switch (literal) {
	case LITERAL_CHAR:
		return type_new_character(types);
	case LITERAL_BOOL:
		return bool_type(binder);
	case LITERAL_FLOAT:
		return type_new(types, TYPE_FLOAT, "float", sizeof(float));
	case LITERAL_DOUBLE:
		return type_new(types, TYPE_FLOAT, "double", sizeof(double));
	case LITERAL_WORD:
		return type_new_word(types);
	default:
		return type_new_integer(types, literal < LITERAL_LONG ? 4 : 8,
					literal == LITERAL_INT || literal == LITERAL_LONG);
	}
}

static bool names_case(const char *name, const char *own)
{
	size_t extra = strlen(name) - strlen(own);
	return ends_with(name, own) &&
	       (!extra || (extra >= 2 && starts_with(name + extra - 2, "::")));
}

static bool find_nearby_enumerator(struct binder *binder, const char *name, struct operand *out)
{
	struct arena *arena = binder->context.arena;
	struct type *type = binder->nearby_enum;
	if (!type)
		return false;
	vec_each (enumerator, &type->enumerators) {
		if (names_case(name, enumerator->name)) {
			*out = operand_of(binder, type, term_constant(arena, enumerator->value),
					  MOMENT_ANY);
			return true;
		}
	}
	return false;
}

/* A case of a choice is a text: its name. */
static bool find_nearby_case(struct binder *binder, const char *name, struct operand *out)
{
	vec_each (part, &binder->nearby_cases) {
		if (names_case(name, part->name)) {
			struct content content = { CONTENT_TEXT,
						   .text = term_literal(binder->context.arena,
									string_bytes(part->name)) };
			*out = (struct operand){ lvalue_of_content(&binder->context, content) };
			return true;
		}
	}
	return false;
}

/* A parameter's own bits are kept from the entry, so that what they point to can be read later. */
static struct operand kept_for_return(struct binder *binder, struct lvalue lvalue)
{
	struct arena *arena = binder->context.arena;
	struct location *kept = ARENA_NEW(arena, struct location);
	uint64_t size = lvalue.bits ?: 8 * MIN(lvalue.type->size, MAX_KEPT_SIZE);
	for (uint64_t at = 0; at < size; at += 64) {
		unsigned bits = (unsigned)MIN(size - at, 64);
		const struct term *word = location_read(arena, binder->context.arch,
							lvalue.location, lvalue.offset + at, bits);
		vec_push_in(arena, kept,
			    (struct piece){ PIECE_VALUE, bits, term_at_entry(arena, word) });
	}
	return (struct operand){ { lvalue.type, kept, .bits = lvalue.bits }, MOMENT_HIT };
}

static bool bind_alias(struct binder *binder, const char *name, struct operand *out,
		       struct error **err)
{
	struct aliases aliases = binder->aliases;
	vec_each (alias, &aliases) {
		if (strcmp(alias->name, name) != 0)
			continue;
		binder->aliases.count = 0;
		*err = bind_value(binder, alias->expr, out);
		binder->aliases = aliases;
		return true;
	}
	return false;
}

/* The parser takes (Job)*p for a product, since it knows no types. NULL if this is no such case. */
static struct error *refuse_type_as_value(struct binder *binder, const struct expr *expr)
{
	struct type *type;
	if (*expr->start != '(' ||
	    !error_tolerate(binder->resolver->type(binder->resolver, expr->name, &type)))
		return NULL;
	return error_hint(bind_refusal(binder, expr, "is a type, not a value"),
			  "to cast, put what follows in parentheses, as in (%s)(*p)", expr->name);
}

/* An alias goes before a variable only where it stands alone: *node is shown as "node" too. */
static struct error *bind_name(struct binder *binder, const struct expr *expr, struct operand *out)
{
	struct resolver *resolver = binder->resolver;
	const char *next = expr->end + strspn(expr->end, " ");
	bool is_alone = !starts_with(next, "->") && !(*next && strchr(".[:@", *next)) &&
			(expr->start == expr->line || expr->start[-1] != '*');
	struct error *aliased = NULL;
	if (is_alone && bind_alias(binder, expr->name, out, &aliased))
		return aliased;
	AUTO(error) *err = resolver->variable(resolver, expr->name, binder->at_return, out);
	if (!err && binder->at_return && out->moment == MOMENT_ENTRY && !out->lvalue.content)
		*out = kept_for_return(binder, out->lvalue);
	if (!err || err->kind != ERR_NOT_FOUND)
		return TAKE(err);
	if (find_nearby_enumerator(binder, expr->name, out) ||
	    find_nearby_case(binder, expr->name, out) ||
	    bind_alias(binder, expr->name, out, &aliased))
		return aliased;
	if (strcmp(expr->name, "nil") == 0) {
		*out = operand_of(binder, literal_type(binder, LITERAL_WORD),
				  term_constant(binder->context.arena, 0), MOMENT_ANY);
		return NULL;
	}
	struct enum_constant constant;
	if (!error_tolerate(resolver->enumerator(resolver, expr->name, &constant)))
		return refuse_type_as_value(binder, expr) ?: TAKE(err);
	*out = operand_of(binder, constant.type,
			  term_constant(binder->context.arena, constant.value), MOMENT_ANY);
	return NULL;
}

/* What the kernel's syntax points at has no type of its own, so it takes any. */
static bool is_untyped_memory(const struct expr *expr)
{
	while (expr->kind == EXPR_USER || expr->kind == EXPR_AT_RETURN)
		expr = expr->a;
	return expr->kind == EXPR_MEMORY || expr->kind == EXPR_USER_MEMORY ||
	       (expr->kind == EXPR_NAME && expr->name[0] == '@');
}

/* `in_user_memory` is from an @user that follows the type. */
static struct error *bind_fetch_type(struct binder *binder, const struct expr *expr,
				     bool in_user_memory, struct operand *out);

static struct error *bind_user(struct binder *binder, const struct expr *operand,
			       struct operand *out)
{
	if (operand->kind == EXPR_FETCH_TYPE)
		return bind_fetch_type(binder, operand, true, out);
	TRY(bind_value(binder, operand, out));
	const struct type *type = type_complete(out->lvalue.type);
	bool is_text_pointer = type->kind == TYPE_POINTER && type->target->is_character;
	*(is_text_pointer ? &out->lvalue.points_to_user : &out->lvalue.in_user_memory) = true;
	return NULL;
}

static struct error *bind_fetch_type(struct binder *binder, const struct expr *expr,
				     bool in_user_memory, struct operand *out)
{
	const struct fetch_type *type = &expr->fetch_type;
	struct types *types = binder->context.types;
	struct lvalue *lvalue = &out->lvalue;
	TRY(bind_value(binder, expr->a, out));
	bool is_followed = type->count || type->kind == FETCH_STRING;
	if (is_untyped_memory(expr->a) && (is_followed || type->width)) {
		unsigned size = type->kind == FETCH_STRING ? 1 : type->width / 8 ?: types->word_size;
		struct type *element = type_new_integer(types, size, false);
		lvalue->type = is_followed ? type_new_array(types, element, 0) : element;
	}
	*(is_followed && type_holds_address(lvalue->type) ? &lvalue->points_to_user
							  : &lvalue->in_user_memory) |=
		in_user_memory;
	return fetch_type_apply(&binder->context, type, lvalue);
}

static struct error *bind_at_return(struct binder *binder, const struct expr *expr,
				    struct operand *out)
{
	bool was_at_return = binder->at_return;
	binder->at_return = true;
	struct error *err = bind_value(binder, expr->a, out);
	binder->at_return = was_at_return;
	const struct piece *piece = err ? NULL : out->lvalue.location->at;
	if (piece && expr->a->kind == EXPR_NAME && type_is_scalar(out->lvalue.type) &&
	    !type_is_pointer(out->lvalue.type) && piece->term && piece->term->kind == TERM_AT_ENTRY)
		return error_hint(bind_refusal(binder, expr->a,
					       "is a copy that is gone when the function returns"),
				  "@return is for what a pointer points to, as in *out@return");
	return err;
}

static struct error *bind_kind(struct binder *binder, const struct expr *expr, struct operand *out)
{
	struct arena *arena = binder->context.arena;
	switch (expr->kind) {
	case EXPR_NAME:
		return bind_name(binder, expr, out);
	case EXPR_NUMBER:
		*out = operand_of(binder, literal_type(binder, expr->literal),
				  term_constant(arena, expr->number), MOMENT_ANY);
		return NULL;
	case EXPR_TEXT:
		*out = (struct operand){ lvalue_of_content(
			&binder->context,
			(struct content){ CONTENT_TEXT,
					  .text = term_literal(arena, expr->text) }) };
		return NULL;
	case EXPR_CAST:
		return bind_cast(binder, expr, out);
	case EXPR_FETCH_TYPE:
		return bind_fetch_type(binder, expr, false, out);
	case EXPR_USER:
		return bind_user(binder, expr->a, out);
	case EXPR_AT_RETURN:
		return bind_at_return(binder, expr, out);
	case EXPR_SIZEOF:
		return bind_sizeof(binder, expr, out);
	case EXPR_NEGATE:
	case EXPR_COMPLEMENT:
	case EXPR_ARITHMETIC:
		return bind_arithmetic(binder, expr, out);
	case EXPR_CHOICE:
		return bind_choice(binder, expr, out);
	default:
		return (expr->kind >= EXPR_COMPARISON ? bind_truth : bind_path)(binder, expr, out);
	}
}

struct error *bind_value(struct binder *binder, const struct expr *expr, struct operand *out)
{
	binder->culprit = NULL;
	struct error *err = bind_kind(binder, expr, out);
	binder->culprit = err ? binder->culprit ?: expr : NULL;
	return err;
}

struct error *bind_referred(struct binder *binder, const struct expr *expr, struct operand *out)
{
	TRY(bind_value(binder, expr, out));
	struct lvalue *lvalue = &out->lvalue;
	for (size_t i = 0; i < MAX_DEPTH && lvalue->type->kind == TYPE_REFERENCE &&
			   lvalue->type->target->kind != TYPE_OPAQUE;
	     i++)
		*lvalue = lvalue_target(&binder->context, *lvalue);
	return NULL;
}

/* A Box of a number or a text is that. One of anything else can only be compared as a pointer. */
static void open_box(const struct value_context *context, struct lvalue *box)
{
	struct lvalue inner = *box;
	struct content content;
	for (size_t i = 0; i < MAX_DEPTH && lvalue_open(context, &inner); i++)
		continue;
	if (content_of(context, inner, &content) ? content.text != NULL
						 : type_is_scalar(inner.type))
		*box = inner;
}

struct error *bind_operand(struct binder *binder, const struct expr *expr, struct operand *out)
{
	const struct value_context *context = &binder->context;
	TRY(bind_referred(binder, expr, out));
	struct lvalue *lvalue = &out->lvalue;
	if (lvalue->type->kind == TYPE_POINTER)
		open_box(context, lvalue);
	for (size_t i = 0; i < MAX_DEPTH && lvalue->type->kind != TYPE_POINTER; i++) {
		struct content content;
		if (type_has_variants(lvalue->type))
			binder->nearby_cases = content_of_variants(context, *lvalue).parts;
		if (content_of(context, *lvalue, &content) && content.kind == CONTENT_CHOICE) {
			binder->nearby_cases = content.parts;
			binder->nearby_enum = NULL;
			vec_each (part, &content.parts) {
				if (part->lvalue.type && part->lvalue.type->kind == TYPE_ENUM)
					binder->nearby_enum = type_complete(part->lvalue.type);
			}
			break;
		}
		if (!lvalue_open(context, lvalue))
			break;
	}
	if (type_complete(lvalue->type)->kind == TYPE_ENUM)
		binder->nearby_enum = lvalue->type;
	return NULL;
}

struct error *bind_sides(struct binder *binder, const struct expr *expr, struct operand *a,
			 struct operand *b)
{
	/* After `err != nil`, that word may still be compared with a pointer. */
	binder->nearby_cases.count = 0;
	struct error *err = bind_operand(binder, expr->a, a);
	if (err && (err->kind != ERR_NOT_FOUND || expr->a->kind != EXPR_NAME))
		return err;
	error_free(err);
	TRY(bind_operand(binder, expr->b, b));
	return err ? bind_operand(binder, expr->a, a) : NULL;
}

struct error *bind_integer(struct binder *binder, const struct expr *expr, struct operand *out)
{
	TRY(bind_operand(binder, expr, out));
	return type_is_integral(out->lvalue.type)
		       ? NULL
		       : bind_refusal(binder, expr, "is of type %s, where an integer is needed",
				      out->lvalue.type->name);
}

struct error *bind_condition(struct binder *binder, const struct expr *expr,
			     const struct term **out)
{
	struct operand truth;
	TRY(bind_truth(binder, expr, &truth));
	*out = operand_integer(binder, truth, MOMENT_HIT);
	return NULL;
}
