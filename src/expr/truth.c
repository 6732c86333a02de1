/* Comparisons and logic. Numbers compare by their mathematical values, text by its bytes, and an
 * enum with text by its name. */
#include "base/words.h"
#include "expr/operands.h"
#include "value/evaluate.h"
#include "value/wide.h"

#define MOST_NESTED_CHOICES 2

/* One side of a comparison. */
struct side {
	const struct expr *expr;
	struct operand operand;
	struct type *type;
	struct content content; /* has no `text` unless it is that */
};

struct comparison {
	struct binder *binder;
	struct arena *arena;
	const struct expr *expr;
	enum term_op op;
	struct side a, b;
	enum moment moment;
	unsigned depth; /* of choices */
};

static const struct term *negation(struct arena *arena, const struct term *truth)
{
	return term_with(arena, OP_EQUAL, truth, 0);
}

static const struct term *either(struct arena *arena, const struct term *a, const struct term *b)
{
	return a ? term_make(arena, (struct term){ TERM_OR, .a = a, .b = b }) : b;
}

static void swap_sides(struct comparison *c)
{
	static const enum term_op mirrored[] = {
		[OP_EQUAL] = OP_EQUAL,	    [OP_UNEQUAL] = OP_UNEQUAL, [OP_LESS] = OP_GREATER,
		[OP_AT_MOST] = OP_AT_LEAST, [OP_GREATER] = OP_LESS,    [OP_AT_LEAST] = OP_AT_MOST
	};
	struct side a = c->a;
	c->a = c->b;
	c->b = a;
	c->op = mirrored[c->op];
}

static struct error *describe(struct binder *binder, const struct expr *expr,
			      struct operand operand, struct side *out)
{
	*out = (struct side){ expr, operand, operand.lvalue.type };
	operand.lvalue.is_pointed_to = false; /* an object is a struct, whatever its class */
	bool has_content = content_of(&binder->context, operand.lvalue, &out->content);
	if (!has_content || out->content.kind == CONTENT_INNER)
		out->content = (struct content){ 0 };
	if (!out->content.text && type_has_variants(out->type))
		out->content = content_of_variants(&binder->context, operand.lvalue);
	if (out->content.text || out->content.kind == CONTENT_CHOICE || type_is_scalar(out->type))
		return NULL;
	if (has_content || out->type->kind == TYPE_ARRAY)
		return bind_refusal(binder, expr, "is an array: name one of its elements");
	return bind_refusal(binder, expr, "is a struct: name one of its members");
}

/* A marker's untyped argument is text where it is compared with some. */
static struct operand facing(struct binder *binder, struct operand operand,
			     const struct expr *other)
{
	struct types *types = binder->context.types;
	if (operand.lvalue.type->may_point_to_text && other->kind == EXPR_TEXT)
		operand.lvalue.type = type_new_pointer(types, type_new_character(types));
	return operand;
}

static bool has_variants(const struct side *side)
{
	return side->content.is_enum;
}

/* An optional, a variant or an interface: it compares as what it holds does. */
static bool holds_one_of_several(const struct side *side)
{
	return side->content.kind == CONTENT_CHOICE && !side->content.is_enum;
}

static bool has_cases(const struct side *side)
{
	return side->type->kind == TYPE_ENUM || has_variants(side);
}

static bool is_literal(const struct side *side, enum literal_kind kind)
{
	return side->expr->kind == EXPR_NUMBER && side->expr->literal == kind;
}

static const struct term *integer_of(const struct comparison *c, const struct side *side)
{
	const struct value_context *context = &c->binder->context;
	const struct term *number;
	if (has_variants(side))
		number = choice_position(c->arena, &side->content);
	else if (side->content.text && !type_is_pointer(side->type))
		number = lvalue_address(context, side->content.item)
				 ?: term_unknown(c->arena, "text without an address");
	else
		number = lvalue_integer(context, side->operand.lvalue);
	return term_as_of(c->binder, number, side->operand.moment, c->moment);
}

static const struct term *compare_unsigned(struct arena *arena, enum term_op op,
					   const struct term *a, const struct term *b)
{
	if (op == OP_EQUAL || op == OP_UNEQUAL)
		return term_operation(arena, op, a, b);
	bool is_mirrored = op == OP_GREATER || op == OP_AT_MOST;
	const struct term *below =
		term_operation(arena, OP_BELOW, is_mirrored ? b : a, is_mirrored ? a : b);
	return op == OP_LESS || op == OP_GREATER ? below : negation(arena, below);
}

static bool may_pass_int64(const struct side *side, const struct term *number)
{
	return !side->type->is_signed &&
	       (side->content.text || (side->type->size == 8 && !has_variants(side))) &&
	       (number->kind != TERM_CONSTANT || number->number > INT64_MAX);
}

static bool has_halves(const struct side *side)
{
	return type_is_wide(side->type) && !side->operand.lvalue.bits;
}

static struct halves halves_of(const struct comparison *c, const struct side *side)
{
	if (!has_halves(side)) {
		const struct term *low = integer_of(c, side);
		return (struct halves){ low, side->type->is_signed
						     ? term_with(c->arena, OP_SHIFT_SIGNED, low, 63)
						     : term_constant(c->arena, 0) };
	}
	struct halves halves = wide_halves(&c->binder->context, side->operand.lvalue);
	enum moment own = side->operand.moment;
	return (struct halves){ term_as_of(c->binder, halves.low, own, c->moment),
				term_as_of(c->binder, halves.high, own, c->moment) };
}

/* The sign decides first, then the high half, then the low one. */
static const struct term *compare_wide(const struct comparison *c)
{
	struct arena *arena = c->arena;
	struct halves a = halves_of(c, &c->a), b = halves_of(c, &c->b);
	const struct term *zero = term_constant(arena, 0);
	const struct term *const keys[][2] = {
		{ a.high, b.high },
		{ term_with(arena, OP_AT_LEAST, c->a.type->is_signed ? a.high : zero, 0),
		  term_with(arena, OP_AT_LEAST, c->b.type->is_signed ? b.high : zero, 0) },
	};
	const struct term *truth = compare_unsigned(arena, c->op, a.low, b.low);
	for (size_t i = 0; i < COUNT(keys); i++)
		truth = term_choice(arena, term_operation(arena, OP_EQUAL, keys[i][0], keys[i][1]),
				    truth, compare_unsigned(arena, c->op, keys[i][0], keys[i][1]));
	return truth;
}

static struct error *compare_integers(struct comparison *c, const struct term **out)
{
	if (c->a.expr->kind == EXPR_NUMBER)
		swap_sides(c);
	const struct term *a = integer_of(c, &c->a), *b = integer_of(c, &c->b);
	const struct type *type = c->a.type;
	if (is_literal(&c->b, LITERAL_CHAR) && type->is_signed && type->size == 1)
		b = term_sign_extend(c->arena, b, 8);
	if (c->b.expr->kind == EXPR_NUMBER && c->b.type->is_signed && (int64_t)b->number < 0 &&
	    !type->is_signed && c->a.operand.moment != MOMENT_ANY && type->kind != TYPE_ENUM &&
	    !type->is_character)
		return error_hint(bind_refusal(c->binder, c->expr,
					       "compares what is unsigned with a negative number"),
				  "to read it as signed, add :s32 or :s64");
	if (type->is_guess && c->op == OP_LESS && c->b.expr->kind == EXPR_NUMBER && !b->number)
		return error_hint(bind_refusal(c->binder, c->expr,
					       "never holds: a value of unknown type is unsigned"),
				  "to read it as signed, add :s32 or :s64");
	if (has_halves(&c->a) || has_halves(&c->b)) {
		*out = compare_wide(c);
		return NULL;
	}
	bool is_wide[] = { may_pass_int64(&c->a, a), may_pass_int64(&c->b, b) };
	if (!is_wide[0] && !is_wide[1]) {
		*out = term_operation(c->arena, c->op, a, b);
		return NULL;
	}
	*out = compare_unsigned(c->arena, c->op, a, b);
	if (!c->a.type->is_signed && !c->b.type->is_signed)
		return NULL;
	uint64_t if_negative;
	term_apply(c->op, is_wide[0], is_wide[1], &if_negative);
	*out = term_choice(c->arena, term_with(c->arena, OP_LESS, is_wide[0] ? b : a, 0),
			   term_constant(c->arena, if_negative), *out);
	return NULL;
}

/* A literal beside a float is rounded as that is, so that it equals the digits that are printed. */
static const struct term *real_of(const struct comparison *c, const struct side *side,
				  const struct side *other)
{
	const struct term *real = operand_real(c->binder, side->operand, c->moment);
	if (is_literal(side, LITERAL_DOUBLE) && other->type->kind == TYPE_FLOAT &&
	    other->type->size == sizeof(float))
		return term_with(c->arena, OP_REAL_FROM_FLOAT,
				 term_with(c->arena, OP_REAL_TO_FLOAT, real, 0), 0);
	return real;
}

static const struct term *compare_reals(struct comparison *c)
{
	if (c->op == OP_GREATER || c->op == OP_AT_LEAST)
		swap_sides(c);
	const struct term *a = real_of(c, &c->a, &c->b), *b = real_of(c, &c->b, &c->a);
	const struct term *equal = term_operation(c->arena, OP_REAL_EQUAL, a, b),
			  *less = term_operation(c->arena, OP_REAL_LESS, a, b);
	if (c->op == OP_EQUAL || c->op == OP_UNEQUAL)
		return c->op == OP_EQUAL ? equal : negation(c->arena, equal);
	return c->op == OP_LESS ? less : either(c->arena, less, equal);
}

static const struct term *test_texts(const struct comparison *c, const struct term *a,
				     const struct term *b)
{
	if (c->expr->kind == EXPR_MATCH)
		return term_make(c->arena, (struct term){ TERM_MATCH, .a = a, .b = b });
	return term_with(c->arena, c->op,
			 term_make(c->arena, (struct term){ TERM_ORDER, .a = a, .b = b }), 0);
}

/* A null pointer is unlike any text. */
static const struct term *unless_null(const struct comparison *c, const struct side *side,
				      const struct term *test)
{
	if (!side->content.pointer)
		return test;
	return term_choice(
		c->arena,
		term_as_of(c->binder, side->content.pointer, side->operand.moment, c->moment), test,
		term_constant(c->arena, c->expr->kind != EXPR_MATCH && c->op == OP_UNEQUAL));
}

static const struct term *compare_texts(struct comparison *c)
{
	if (c->a.content.text->kind == TERM_LITERAL && c->expr->kind != EXPR_MATCH)
		swap_sides(c);
	const struct term *a = c->a.content.text, *b = c->b.content.text;
	/* No more of a text is read than can decide. */
	size_t plain = b->kind == TERM_LITERAL ? strcspn(b->name, "*?[\\") : 0;
	if (b->kind == TERM_LITERAL &&
	    (c->expr->kind != EXPR_MATCH || !b->name[plain] || strcmp(b->name + plain, "*") == 0))
		a = text_limited(c->arena, a, (uint32_t)MAX(b->number, 1));
	a = term_as_of(c->binder, a, c->a.operand.moment, c->moment);
	const struct term *test =
		test_texts(c, a, term_as_of(c->binder, b, c->b.operand.moment, c->moment));
	if (!c->a.content.pointer || !c->b.content.pointer)
		return unless_null(c, c->a.content.pointer ? &c->a : &c->b, test);
	const struct term *x = integer_of(c, &c->a), *y = integer_of(c, &c->b);
	return term_choice(c->arena, term_make(c->arena, (struct term){ TERM_AND, .a = x, .b = y }),
			   test, compare_unsigned(c->arena, c->op, x, y));
}

/* The enum is `a`. Against a literal, it is settled here which of its cases pass. */
static struct error *compare_names(struct comparison *c, const struct term **out)
{
	struct arena *arena = c->arena;
	const struct type *type = c->a.type;
	const struct content_parts *variants = &c->a.content.parts;
	const struct term *number = integer_of(c, &c->a),
			  *text = term_as_of(c->binder, c->b.content.text, c->b.operand.moment,
					     c->moment);
	const struct term *name = term_literal(arena, string_bytes("")), *differs = NULL;
	struct evaluation constants = { .scratch = arena };
	bool is_fixed = text->kind == TERM_LITERAL;
	bool nameless_passes =
		is_fixed && evaluate_number(&constants, test_texts(c, name, text)).number;
	struct near_names near = { .wanted = is_fixed ? text->name : "" };
	for (size_t i = 0; i < type->enumerators.count + variants->count; i++) {
		const char *own =
			variants->count ? variants->at[i].name : type->enumerators.at[i].name;
		const struct term *value = term_constant(arena, i),
				  *literal = term_literal(arena, string_bytes(own));
		if (!variants->count)
			value = lvalue_integer(
				&c->binder->context,
				lvalue_of_number(
					&c->binder->context, c->a.type,
					term_constant(arena, type->enumerators.at[i].value)));
		const struct term *is_it = term_operation(arena, OP_EQUAL, number, value);
		near_names_offer(&near, own);
		if (!is_fixed)
			name = term_choice(arena, is_it, literal, name);
		else if (evaluate_number(&constants, test_texts(c, literal, text)).number !=
			 nameless_passes)
			differs = either(arena, differs, is_it);
	}
	if (!is_fixed)
		*out = unless_null(c, &c->b, test_texts(c, name, text));
	else if (differs)
		*out = nameless_passes ? negation(arena, differs) : differs;
	else if (nameless_passes && (c->expr->kind == EXPR_MATCH || c->op != OP_UNEQUAL))
		*out = term_operation(arena, OP_EQUAL, number, number);
	else
		return near_names_hint(&near, bind_refusal(c->binder, c->b.expr,
							   "names no case of %s", type->name));
	return NULL;
}

/* A pointer that was computed stands for its address. */
static bool is_computed(const struct side *side)
{
	return side->expr->kind == EXPR_ARITHMETIC || side->expr->kind == EXPR_ADDRESS;
}

/* The text is `a`. */
static struct error *compare_with_text(struct comparison *c, const struct term **out)
{
	struct side *other = &c->b;
	if (is_literal(other, LITERAL_CHAR))
		other->content.text = term_literal(
			c->arena, (struct bytes){ &(uint8_t){ (uint8_t)other->expr->number }, 1 });
	bool has_literal = c->a.content.text->kind == TERM_LITERAL ||
			   (other->content.text && other->content.text->kind == TERM_LITERAL);
	if (other->content.text && (has_literal || (!is_computed(&c->a) && !is_computed(other)))) {
		*out = compare_texts(c);
		return NULL;
	}
	if (has_cases(other)) {
		swap_sides(c);
		return compare_names(c, out);
	}
	bool is_address =
		type_is_pointer(other->type) || other->type->is_guess || other->content.text;
	bool is_number = other->expr->kind == EXPR_NUMBER && type_is_integral(other->type);
	if (!has_literal && is_number && !other->expr->number && !type_is_pointer(c->a.type)) {
		*out = term_constant(c->arena, c->op == OP_UNEQUAL);
		return NULL;
	}
	if (!has_literal && c->a.content.item.type &&
	    (is_address || (is_number && !other->expr->number)))
		return compare_integers(c, out);
	struct error *err = bind_refusal(c->binder, c->expr, "compares text with a number");
	return is_address ? error_hint(err, "to read what a pointer points to as text, add :string")
			  : err;
}

static struct error *compare(struct comparison *c, const struct term **out);

/* Whether the side is NULL, or the name of a case that holds nothing. */
static bool names_empty(const struct side *side, const struct content_part *part)
{
	const struct term *text = side->content.text;
	return !part->lvalue.type &&
	       ((is_literal(side, LITERAL_WORD) && !side->expr->number) ||
		(side->expr->kind == EXPR_NAME && strcmp(side->expr->name, "nil") == 0) ||
		(text && text->kind == TERM_LITERAL && strcmp(text->name, part->name) == 0));
}

static struct error *compare_held(struct comparison c, struct lvalue held, const struct term **out)
{
	const struct value_context *context = &c.binder->context;
	if (c.depth++ > MOST_NESTED_CHOICES)
		return bind_refusal(c.binder, c.a.expr, "holds too many choices in each other");
	for (size_t i = 0; i < MAX_DEPTH && lvalue_open(context, &held); i++)
		continue;
	TRY(describe(c.binder, c.a.expr, (struct operand){ held, c.a.operand.moment }, &c.a));
	return compare(&c, out);
}

/* Both sides are choices, and `a` holds nothing. That equals only nothing. */
static const struct term *is_like_empty(const struct comparison *c)
{
	const struct content *other = &c->b.content;
	const struct term *is_empty = term_constant(c->arena, 0);
	vec_each (part, &other->parts) {
		if (!part->lvalue.type)
			is_empty = term_as_of(c->binder, choice_holds(c->arena, other, part),
					      c->b.operand.moment, c->moment);
	}
	if (c->op == OP_EQUAL || c->op == OP_UNEQUAL)
		return c->op == OP_EQUAL ? is_empty : negation(c->arena, is_empty);
	return term_constant(c->arena, 0);
}

/* The choice is `a`. A case that cannot be compared with `b` is unequal to it. */
static struct error *compare_cases(struct comparison *c, const struct term **out)
{
	const struct content *choice = &c->a.content;
	bool is_unequal = c->expr->kind != EXPR_MATCH && c->op == OP_UNEQUAL;
	bool asks_if_empty = false, is_comparable = false;
	vec_each (part, &choice->parts)
		asks_if_empty |= names_empty(&c->b, part) && c->b.expr->kind != EXPR_TEXT;
	AUTO(error) *refusal = NULL;
	*out = asks_if_empty ? term_constant(c->arena, is_unequal)
			     : term_unknown(c->arena, choice_why_none(choice));
	vec_each (part, &choice->parts) {
		const struct term *test = term_constant(c->arena, is_unequal), *own;
		if (names_empty(&c->b, part)) {
			test = term_constant(c->arena, c->op == OP_EQUAL);
			is_comparable = true;
		} else if (!part->lvalue.type && holds_one_of_several(&c->b)) {
			test = is_like_empty(c);
		} else if (part->lvalue.type && !asks_if_empty) {
			struct error *err = compare_held(*c, part->lvalue, &own);
			test = err ? test : own;
			is_comparable |= !err;
			error_free(refusal ? err : NULL);
			refusal = refusal ?: err;
		}
		*out = term_choice(c->arena,
				   term_as_of(c->binder, choice_holds(c->arena, choice, part),
					      c->a.operand.moment, c->moment),
				   test, *out);
	}
	return is_comparable ? NULL : TAKE(refusal);
}

/* A Cow stands for its text, but not beside the name of one of its variants. */
static void prefer_variants(const struct comparison *c, struct side *side, const struct side *other)
{
	const struct term *text = other->content.text;
	vec_each (variant, &side->type->variants) {
		if (text && text->kind == TERM_LITERAL && type_has_variants(side->type) &&
		    strcmp(text->name, variant->member.name) == 0)
			side->content =
				content_of_variants(&c->binder->context, side->operand.lvalue);
	}
}

static struct error *compare(struct comparison *c, const struct term **out)
{
	prefer_variants(c, &c->a, &c->b);
	prefer_variants(c, &c->b, &c->a);
	if (!holds_one_of_several(&c->a) && holds_one_of_several(&c->b))
		swap_sides(c);
	if (holds_one_of_several(&c->a))
		return compare_cases(c, out);
	if (c->expr->kind == EXPR_MATCH && !c->a.content.text)
		return has_cases(&c->a) ? compare_names(c, out)
					: bind_refusal(c->binder, c->a.expr,
						       "is not text, so no pattern can match it");
	if (!c->a.content.text && (c->b.content.text || has_variants(&c->b)))
		swap_sides(c);
	if (c->a.content.text)
		return compare_with_text(c, out);
	if (has_variants(&c->a) && c->a.type != c->b.type)
		return error_hint(bind_refusal(c->binder, c->a.expr,
					       "is an enum with fields, which can equal no number"),
				  "compare it with the name of a variant, such as %s",
				  c->a.content.parts.at->name);
	if (c->a.type->kind != TYPE_FLOAT && c->b.type->kind != TYPE_FLOAT)
		return compare_integers(c, out);
	*out = compare_reals(c);
	return NULL;
}

static struct error *test_if_full(struct comparison *c, const struct term **out)
{
	vec_each (part, &c->a.content.parts) {
		if (!part->lvalue.type) {
			*out = negation(c->arena, choice_holds(c->arena, &c->a.content, part));
			return NULL;
		}
	}
	return bind_refusal(c->binder, c->expr, "is never empty, so it is neither true nor false");
}

/* Text is true unless it is a null pointer. */
static struct error *test_alone(struct comparison *c, const struct term **out)
{
	if (holds_one_of_several(&c->a))
		return test_if_full(c, out);
	if (has_variants(&c->a))
		return error_hint(
			bind_refusal(c->binder, c->expr,
				     "is an enum with fields, which is neither true nor false"),
			"compare it with the name of a variant, such as %s",
			c->a.content.parts.at->name);
	if (c->a.type->kind == TYPE_FLOAT)
		*out = negation(c->arena,
				term_with(c->arena, OP_REAL_EQUAL,
					  operand_real(c->binder, c->a.operand, c->moment), 0));
	else if (c->a.content.text && !type_is_pointer(c->a.type))
		*out = term_with(
			c->arena, OP_AT_LEAST,
			term_make(c->arena,
				  (struct term){ TERM_ORDER,
						 .a = text_limited(c->arena, c->a.content.text, 1),
						 .b = term_literal(c->arena, string_bytes("")) }),
			0);
	else if (has_halves(&c->a))
		*out = either(c->arena, halves_of(c, &c->a).low, halves_of(c, &c->a).high);
	else
		*out = term_with(c->arena, OP_UNEQUAL, integer_of(c, &c->a), 0);
	return NULL;
}

/* Of two mistakes, a name that does not exist is told first. */
static struct error *bind_both_truths(struct binder *binder, const struct expr *expr,
				      struct operand *a, struct operand *b)
{
	AUTO(error) *first = bind_truth(binder, expr->a, a);
	const struct expr *culprit = binder->culprit;
	AUTO(error) *second = bind_truth(binder, expr->b, b);
	if (!first || (second && second->kind == ERR_NOT_FOUND && first->kind != ERR_NOT_FOUND))
		return TAKE(second);
	binder->culprit = culprit;
	return TAKE(first);
}

struct error *bind_truth(struct binder *binder, const struct expr *expr, struct operand *out)
{
	struct comparison c = { binder, binder->context.arena, expr };
	struct operand a, b = { 0 };
	const struct term *truth = NULL;
	if (expr->kind == EXPR_NOT) {
		TRY(bind_truth(binder, expr->a, &a));
		truth = negation(c.arena, operand_integer(binder, a, c.moment = a.moment));
	} else if (expr->kind == EXPR_AND || expr->kind == EXPR_OR) {
		TRY(bind_both_truths(binder, expr, &a, &b));
		c.moment = moment_of_both(a.moment, b.moment);
		truth = term_make(c.arena,
				  (struct term){ expr->kind == EXPR_AND ? TERM_AND : TERM_OR,
						 .a = operand_integer(binder, a, c.moment),
						 .b = operand_integer(binder, b, c.moment) });
	} else if (expr->kind == EXPR_COMPARISON || expr->kind == EXPR_MATCH) {
		TRY(bind_sides(binder, expr, &a, &b));
		TRY(describe(binder, expr->a, facing(binder, a, expr->b), &c.a));
		TRY(describe(binder, expr->b, facing(binder, b, expr->a), &c.b));
		c.op = expr->op;
		c.moment = moment_of_both(a.moment, b.moment);
		TRY(compare(&c, &truth));
	} else {
		TRY(bind_operand(binder, expr, &a));
		TRY(describe(binder, expr, a, &c.a));
		c.moment = a.moment;
		TRY(test_alone(&c, &truth));
	}
	*out = operand_of(binder, bool_type(binder), truth, c.moment);
	return NULL;
}
