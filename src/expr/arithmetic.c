/* C's arithmetic and conversions. */
#include "base/words.h"
#include "expr/operands.h"
#include "value/wide.h"

#define INT_SIZE 4

/* C's enumerators are ints, though a variable of their enum may be unsigned. */
static bool is_small_enumerator(struct binder *binder, struct lvalue lvalue)
{
	const struct term *number = lvalue_number(&binder->context, lvalue);
	return lvalue.type->kind == TYPE_ENUM && number->kind == TERM_CONSTANT &&
	       number->number <= INT32_MAX;
}

static struct type *promoted(struct binder *binder, struct lvalue lvalue)
{
	struct type *type = lvalue.type;
	if (type->kind == TYPE_FLOAT)
		return type_is_wide(type)
			       ? type_new(type->owner, TYPE_FLOAT, "double", sizeof(double))
			       : type;
	uint64_t bits = lvalue.bits ?: 8 * type_complete(type)->size;
	bool fits_int = bits < 8 * INT_SIZE || is_small_enumerator(binder, lvalue);
	struct type *result = type_new_integer(binder->context.types,
					       bits <= 8 * INT_SIZE ? INT_SIZE : type->size,
					       fits_int || type->is_signed);
	result->is_guess = (type->is_guess && !fits_int) || type_is_pointer(type);
	return result;
}

/* By the usual arithmetic conversions. */
static struct type *common_type(struct binder *binder, struct lvalue one, struct lvalue other)
{
	struct type *a = promoted(binder, one), *b = promoted(binder, other);
	if ((a->kind == TYPE_FLOAT) != (b->kind == TYPE_FLOAT))
		return a->kind == TYPE_FLOAT ? a : b;
	if (a->size != b->size)
		return a->size > b->size ? a : b;
	return a->is_signed || b->is_guess ? b : a;
}

const struct term *operand_real(struct binder *binder, struct operand operand, enum moment whole)
{
	struct arena *arena = binder->context.arena;
	const struct type *type = operand.lvalue.type;
	if (type->kind != TYPE_FLOAT)
		return term_with(arena,
				 type->is_signed ? OP_REAL_FROM_SIGNED : OP_REAL_FROM_UNSIGNED,
				 operand_integer(binder, operand, whole), 0);
	if (type_is_wide(type))
		return term_as_of(binder, wide_real(&binder->context, operand.lvalue),
				  operand.moment, whole);
	const struct term *bits = term_as_of(
		binder, lvalue_number(&binder->context, operand.lvalue), operand.moment, whole);
	if (type->size == sizeof(float))
		return term_with(arena, OP_REAL_FROM_FLOAT, bits, 0);
	return type->size == sizeof(double)
		       ? bits
		       : term_unknown(arena, "a float of a size that sonde does not compute with");
}

static struct operand of_real(struct binder *binder, struct type *type, const struct term *real,
			      enum moment moment)
{
	if (type->size == sizeof(float))
		real = term_with(binder->context.arena, OP_REAL_TO_FLOAT, real, 0);
	return operand_of(binder, type, real, moment);
}

/* Both types are scalars. */
static struct operand converted(struct binder *binder, struct operand operand, struct type *type,
				enum moment moment)
{
	struct arena *arena = binder->context.arena;
	if (type->kind == TYPE_FLOAT)
		return of_real(binder, type, operand_real(binder, operand, moment), moment);
	const struct term *number = operand_integer(binder, operand, moment);
	if (operand.lvalue.type->kind == TYPE_FLOAT) {
		const struct term *real = operand_real(binder, operand, moment);
		number = type->kind == TYPE_BOOL
				 ? term_with(arena, OP_XOR,
					     term_with(arena, OP_REAL_EQUAL, real, 0), 1)
				 : term_with(arena, OP_REAL_TO_SIGNED, real, 0);
	} else if (type->kind == TYPE_BOOL) {
		number = term_with(arena, OP_UNEQUAL, number, 0);
	} else if (type_is_wide(operand.lvalue.type) && !type_is_wide(type) &&
		   !operand.lvalue.bits) {
		number = term_as_of(binder, wide_halves(&binder->context, operand.lvalue).low,
				    operand.moment, moment);
	}
	struct operand result = operand_of(binder, type, number, moment);
	result.lvalue.points_to_user =
		operand.lvalue.points_to_user || operand.lvalue.in_user_memory;
	return result;
}

static struct error *need_scalar(struct binder *binder, const struct expr *expr,
				 struct operand *operand)
{
	*operand = operand_decayed(binder, *operand);
	const struct type *type = operand->lvalue.type;
	if (type_is_scalar(type))
		return NULL;
	return bind_refusal(binder, expr,
			    type_is_aggregate(type) ? "is a struct: name one of its members"
						    : "is not a number");
}

static uint64_t step_size(struct type *pointer)
{
	struct type *target = type_complete(pointer->target);
	return target->kind == TYPE_OPAQUE ? MAX(target->size, 1) : target->size;
}

/* `a` is a pointer. */
static struct error *move_pointer(struct binder *binder, const struct expr *expr, struct operand a,
				  struct operand b, struct operand *out)
{
	struct arena *arena = binder->context.arena;
	enum moment moment = moment_of_both(a.moment, b.moment);
	const struct term *x = operand_integer(binder, a, moment),
			  *y = operand_integer(binder, b, moment);
	struct type *other = b.lvalue.type;
	uint64_t size = step_size(a.lvalue.type);
	if (!size)
		return bind_refusal(binder, expr, "steps over %s, whose size is not known",
				    a.lvalue.type->target->name);
	if (type_is_integral(other)) {
		*out = operand_of(
			binder, a.lvalue.type,
			term_operation(arena, expr->op, x, term_with(arena, OP_MULTIPLY, y, size)),
			moment);
		out->lvalue.points_to_user = a.lvalue.points_to_user;
		return NULL;
	}
	if (expr->op == OP_ADD || !type_is_pointer(other) || step_size(other) != size)
		return bind_refusal(binder, expr, "makes no sense for %s and %s",
				    a.lvalue.type->name, other->name);
	*out = operand_of(
		binder, type_new_integer(binder->context.types, 8, true),
		term_with(arena, OP_DIVIDE, term_operation(arena, OP_SUBTRACT, x, y), size),
		moment);
	return NULL;
}

static enum term_op op_for(enum term_op op, const struct type *type)
{
	if (type->kind == TYPE_FLOAT)
		return op - OP_ADD + OP_REAL_ADD;
	if (type->is_signed)
		return op;
	if (op == OP_SHIFT_SIGNED)
		return OP_SHIFT_RIGHT;
	return op == OP_DIVIDE ? OP_DIVIDE_UNSIGNED : op == OP_MODULO ? OP_MODULO_UNSIGNED : op;
}

static struct error *bind_unary(struct binder *binder, const struct expr *expr, struct operand *out)
{
	struct arena *arena = binder->context.arena;
	TRY(expr->kind == EXPR_NEGATE ? bind_operand(binder, expr->a, out)
				      : bind_integer(binder, expr->a, out));
	TRY(need_scalar(binder, expr->a, out));
	struct type *type = promoted(binder, out->lvalue);
	const struct term *number = operand_integer(binder, *out, out->moment);
	if (type->kind == TYPE_FLOAT)
		number = term_with(arena, OP_XOR, number,
				   UINT64_C(1) << (8 * MIN(type->size, 8) - 1));
	else if (expr->kind == EXPR_NEGATE)
		number = term_operation(arena, OP_SUBTRACT, term_constant(arena, 0), number);
	else
		number = term_with(arena, OP_XOR, number, UINT64_MAX);
	*out = operand_of(binder, type, number, out->moment);
	return NULL;
}

struct error *bind_arithmetic(struct binder *binder, const struct expr *expr, struct operand *out)
{
	struct arena *arena = binder->context.arena;
	if (!expr->b)
		return bind_unary(binder, expr, out);
	struct operand a, b;
	TRY(bind_sides(binder, expr, &a, &b));
	TRY(need_scalar(binder, expr->a, &a));
	TRY(need_scalar(binder, expr->b, &b));
	enum term_op op = expr->op;
	if (op <= OP_SUBTRACT && type_is_pointer(a.lvalue.type))
		return move_pointer(binder, expr, a, b, out);
	if (op == OP_ADD && type_is_pointer(b.lvalue.type))
		return move_pointer(binder, expr, b, a, out);
	enum moment moment = moment_of_both(a.moment, b.moment);
	struct type *type = common_type(binder, a.lvalue, b.lvalue);
	if (type->kind == TYPE_FLOAT && op > OP_DIVIDE)
		return bind_refusal(binder, a.lvalue.type->kind == TYPE_FLOAT ? expr->a : expr->b,
				    "is not an integer, so it has no bits to test");
	if (type->kind == TYPE_FLOAT) {
		const struct term *x = operand_real(binder, converted(binder, a, type, moment),
						    moment),
				  *y = operand_real(binder, converted(binder, b, type, moment),
						    moment);
		*out = of_real(binder, type, term_operation(arena, op_for(op, type), x, y), moment);
		return NULL;
	}
	bool is_fixed = b.moment == MOMENT_ANY;
	if (op >= OP_SHIFT_LEFT)
		type = promoted(binder, a.lvalue);
	else
		b = converted(binder, b, type, moment);
	const struct term *y = operand_integer(binder, b, moment);
	if (op >= OP_DIVIDE && op <= OP_MODULO && is_fixed && y->kind == TERM_CONSTANT &&
	    !y->number)
		return bind_refusal(binder, expr, "divides by zero");
	*out = operand_of(
		binder, type,
		term_operation(arena, op_for(op, type),
			       operand_integer(binder, converted(binder, a, type, moment), moment),
			       y),
		moment);
	return NULL;
}

struct error *bind_cast(struct binder *binder, const struct expr *expr, struct operand *out)
{
	struct type *type;
	TRY(bind_type(binder, expr->type, &type));
	TRY(bind_operand(binder, expr->a, out));
	if (type_is_scalar(type_complete(type))) {
		TRY(need_scalar(binder, expr->a, out));
		/* What a fixed address leads to is not fixed. */
		*out = converted(binder, *out, type,
				 out->moment
					 ?: type_is_pointer(type) ? MOMENT_HIT
								  : MOMENT_ANY);
		return NULL;
	}
	if (type_is_scalar(out->lvalue.type) || out->lvalue.content || !type->size)
		return error_hint(bind_refusal(binder, expr->a,
					       "is of type %s, which cannot become %s",
					       out->lvalue.type->name, type->name),
				  "cast to a pointer, as in *(%s *)", expr->type.name);
	out->lvalue.type = type;
	return NULL;
}

static bool is_text(struct binder *binder, struct operand operand, enum moment moment,
		    const struct term **out)
{
	struct content content;
	if (!content_of(&binder->context, operand.lvalue, &content) || content.kind != CONTENT_TEXT)
		return false;
	*out = term_as_of(binder, content.text, operand.moment, moment);
	return true;
}

/* Whether a choice between them can keep the type, and so be shown as a character or a name. */
static bool is_alike(struct lvalue a, struct lvalue b)
{
	struct type *one = type_complete(a.type), *other = type_complete(b.type);
	if (one->kind != other->kind || one->size != other->size ||
	    one->is_signed != other->is_signed)
		return false;
	if (one->kind != TYPE_ENUM)
		return one->kind == TYPE_BOOL || (!a.bits && !b.bits);
	return one->enumerators.count && other->enumerators.count &&
	       string_equal(one->tag, other->tag) &&
	       string_equal(one->enumerators.at->name, other->enumerators.at->name);
}

struct error *bind_choice(struct binder *binder, const struct expr *expr, struct operand *out)
{
	const struct value_context *context = &binder->context;
	struct operand test, a, b;
	TRY(bind_truth(binder, expr->a, &test));
	TRY(bind_sides(binder, &(struct expr){ .a = expr->b, .b = expr->c }, &a, &b));
	enum moment moment = moment_of_both(test.moment, moment_of_both(a.moment, b.moment));
	const struct term *holds = operand_integer(binder, test, moment), *x, *y;
	struct type *one = a.lvalue.type, *other = b.lvalue.type;
	if ((!type_is_pointer(one) || !type_is_pointer(other)) && is_text(binder, a, moment, &x) &&
	    is_text(binder, b, moment, &y)) {
		struct content content = { CONTENT_TEXT,
					   .text = term_choice(context->arena, holds, x, y) };
		*out = (struct operand){ lvalue_of_content(context, content), moment };
		return NULL;
	}
	x = lvalue_address(context, a.lvalue);
	y = lvalue_address(context, b.lvalue);
	if (one == other && type_is_aggregate(one) && x && y) {
		x = term_choice(context->arena, holds, term_as_of(binder, x, a.moment, moment),
				term_as_of(binder, y, b.moment, moment));
		*out = (struct operand){ lvalue_in_memory(context, one, x), moment };
		return NULL;
	}
	TRY(need_scalar(binder, expr->b, &a));
	TRY(need_scalar(binder, expr->c, &b));
	one = a.lvalue.type;
	other = b.lvalue.type;
	struct type *type = type_is_pointer(one) || is_alike(a.lvalue, b.lvalue) ? one
			    : type_is_pointer(other)				 ? other
						     : common_type(binder, a.lvalue, b.lvalue);
	x = lvalue_number(context, converted(binder, a, type, moment).lvalue);
	y = lvalue_number(context, converted(binder, b, type, moment).lvalue);
	*out = operand_of(binder, type, term_choice(context->arena, holds, x, y), moment);
	return NULL;
}
