#include "debuginfo/term.h"

#include "base/cursor.h"
#include "base/words.h"

#define MAX_WEIGHT 16384

static const struct term *make(struct arena *arena, struct term term)
{
	bool may_spare_parts =
		term.kind == TERM_AND || term.kind == TERM_OR || term.kind == TERM_CHOICE;
	const struct term *const parts[] = { term.a, term.b, term.c };
	term.weight = 1;
	for (size_t i = 0; i < COUNT(parts) && parts[i]; i++) {
		if (parts[i]->kind == TERM_UNKNOWN && !may_spare_parts)
			return parts[i];
		term.weight += parts[i]->weight;
	}
	if (term.weight > MAX_WEIGHT)
		return term_unknown(arena, "described by too long an expression");
	return ARENA_COPY(arena, &term, 1);
}

const struct term *term_unknown(struct arena *arena, const char *reason)
{
	return make(arena, (struct term){ TERM_UNKNOWN, .reason = reason });
}

const struct term *term_constant(struct arena *arena, uint64_t number)
{
	return make(arena, (struct term){ TERM_CONSTANT, .number = number });
}

const struct term *term_register(struct arena *arena, uint64_t number)
{
	return make(arena, (struct term){ TERM_REGISTER, .number = number });
}

const struct term *term_named(struct arena *arena, const char *name)
{
	return make(arena, (struct term){ TERM_NAMED, .name = name });
}

const struct term *term_context(struct arena *arena, enum context context)
{
	return make(arena, (struct term){ TERM_CONTEXT, .number = context });
}

const struct term *term_address(struct arena *arena, uint64_t address)
{
	return make(arena, (struct term){ TERM_ADDRESS, .number = address });
}

const struct term *term_load(struct arena *arena, const struct term *address, unsigned width)
{
	return make(arena, (struct term){ TERM_LOAD, .width = width, .a = address });
}

const struct term *term_cursor(struct arena *arena, const struct walk *walk, unsigned state)
{
	return make(arena, (struct term){ TERM_CURSOR, .number = state, .walk = walk });
}

const struct term *term_literal(struct arena *arena, struct bytes text)
{
	char *copy = ARENA_ARRAY(arena, char, text.size + 1);
	if (text.size)
		memcpy(copy, text.at, text.size);
	return make(arena, (struct term){ TERM_LITERAL, .number = text.size, .name = copy });
}

const struct term *term_at_entry(struct arena *arena, const struct term *a)
{
	if (a->kind == TERM_CONSTANT || a->kind == TERM_LITERAL)
		return a;
	return make(arena, (struct term){ TERM_AT_ENTRY, .a = a });
}

static bool is_by_constant(const struct term *term, enum term_op op)
{
	return term->kind == TERM_OPERATION && term->op == op && term->b->kind == TERM_CONSTANT;
}

/* No bit of it from this one up can be set. */
static unsigned known_width(const struct term *term)
{
	if (term->kind == TERM_LOAD || term->kind == TERM_BITS)
		return term->width;
	if (term->kind == TERM_AND || term->kind == TERM_OR || term->kind == TERM_MATCH ||
	    (term->kind == TERM_OPERATION && term->op >= OP_EQUAL && term->op <= OP_REAL_LESS))
		return 1;
	if (term->kind == TERM_CHOICE)
		return known_width(term->b) > 1 || known_width(term->c) > 1 ? 64 : 1;
	if (term->kind == TERM_CONSTANT)
		return 64 - (unsigned)__builtin_clzll(term->number | 1);
	if (is_by_constant(term, OP_AND))
		return known_width(term->b);
	return term->kind == TERM_AT_ENTRY ? known_width(term->a) : 64;
}

const struct term *term_bits(struct arena *arena, const struct term *a, unsigned shift,
			     unsigned width)
{
	if (width >= 64)
		return a;
	if (a->kind == TERM_CONSTANT)
		return term_constant(arena, low_bits(a->number >> shift, width));
	if (!shift && known_width(a) <= width &&
	    (!is_by_constant(a, OP_AND) || low_bits(~a->b->number, width)))
		return a;
	if (a->kind == TERM_BITS && shift + width <= a->width)
		return term_bits(arena, a->a, (unsigned)a->number + shift, width);
	/* Compilers mask, shift and extend around the bits that count; look through that. */
	if (is_by_constant(a, OP_AND) && !low_bits(~a->b->number >> shift, width))
		return term_bits(arena, a->a, shift, width);
	if ((is_by_constant(a, OP_SHIFT_RIGHT) || is_by_constant(a, OP_SHIFT_SIGNED)) &&
	    a->b->number <= 64 - shift - width)
		return term_bits(arena, a->a, shift + (unsigned)a->b->number, width);
	if (is_by_constant(a, OP_SHIFT_LEFT) && a->b->number <= shift)
		return term_bits(arena, a->a, shift - (unsigned)a->b->number, width);
	return make(arena, (struct term){ TERM_BITS, .width = width, .number = shift, .a = a });
}

const struct term *term_sign_extend(struct arena *arena, const struct term *a, unsigned width)
{
	if (known_width(a) < width)
		return a;
	return term_with(arena, OP_SHIFT_SIGNED, term_with(arena, OP_SHIFT_LEFT, a, 64 - width),
			 64 - width);
}

const struct term *term_base(const struct term *term, int64_t *offset)
{
	bool added = is_by_constant(term, OP_ADD);
	*offset = added ? (int64_t)term->b->number : 0;
	return added ? term->a : term;
}

const struct term *term_offset(struct arena *arena, const struct term *a, int64_t offset)
{
	if (!offset)
		return a;
	if (a->kind == TERM_CONSTANT || a->kind == TERM_ADDRESS)
		return make(arena,
			    (struct term){ a->kind, .number = a->number + (uint64_t)offset });
	int64_t earlier;
	const struct term *base = term_base(a, &earlier);
	uint64_t sum = (uint64_t)earlier + (uint64_t)offset;
	if (!sum)
		return base;
	return make(arena, (struct term){ TERM_OPERATION, OP_ADD, .a = base,
					  .b = term_constant(arena, sum) });
}

static bool changes_nothing(enum term_op op, uint64_t b)
{
	if (op == OP_MULTIPLY || op == OP_DIVIDE || op == OP_DIVIDE_UNSIGNED)
		return b == 1;
	return !b && op >= OP_OR && op <= OP_SHIFT_SIGNED;
}

const struct term *term_operation(struct arena *arena, enum term_op op, const struct term *a,
				  const struct term *b)
{
	uint64_t result;
	if (a->kind == TERM_CONSTANT && b->kind == TERM_CONSTANT &&
	    term_apply(op, a->number, b->number, &result))
		return term_constant(arena, result);
	if (op == OP_ADD && a->kind == TERM_CONSTANT)
		return term_offset(arena, b, (int64_t)a->number);
	if (b->kind == TERM_CONSTANT && (op == OP_ADD || op == OP_SUBTRACT))
		return term_offset(arena, a, (int64_t)(op == OP_ADD ? b->number : -b->number));
	if (b->kind == TERM_CONSTANT && changes_nothing(op, b->number))
		return a;
	return make(arena, (struct term){ TERM_OPERATION, op, .a = a, .b = b });
}

const struct term *term_with(struct arena *arena, enum term_op op, const struct term *a, uint64_t b)
{
	return term_operation(arena, op, a, term_constant(arena, b));
}

const struct term *term_choice(struct arena *arena, const struct term *condition,
			       const struct term *then, const struct term *otherwise)
{
	if (condition->kind == TERM_UNKNOWN)
		return condition;
	if (condition->kind == TERM_CONSTANT)
		return condition->number ? then : otherwise;
	if (then->kind == TERM_UNKNOWN && otherwise->kind == TERM_UNKNOWN)
		return then;
	return make(arena, (struct term){ TERM_CHOICE, .a = condition, .b = then, .c = otherwise });
}

const struct term *term_provided(struct arena *arena, const struct term *condition,
				 const struct term *a, const char *reason)
{
	return term_choice(arena, condition, a, term_unknown(arena, reason));
}

const struct term *term_make(struct arena *arena, struct term term)
{
	switch (term.kind) {
	case TERM_BITS:
		return term_bits(arena, term.a, (unsigned)term.number, term.width);
	case TERM_OPERATION:
		return term_operation(arena, term.op, term.a, term.b);
	case TERM_CHOICE:
		return term_choice(arena, term.a, term.b, term.c);
	default:
		return make(arena, term);
	}
}

const struct term *term_rewrite(struct term_rewriter *rewriter, const struct term *term)
{
	struct term copy = *term;
	const struct term **parts[] = { &copy.a, &copy.b, &copy.c };
	for (size_t i = 0; i < COUNT(parts) && *parts[i] && term->kind != TERM_AT_ENTRY; i++)
		*parts[i] = term_rewrite(rewriter, *parts[i]);
	bool is_same = copy.a == term->a && copy.b == term->b && copy.c == term->c;
	return rewriter->rewrite(rewriter, is_same ? term : term_make(rewriter->arena, copy));
}

struct replacer {
	struct term_rewriter rewriter;
	const struct term *old, *replacement;
};

static const struct term *replace_part(struct term_rewriter *rewriter, const struct term *part)
{
	const struct replacer *replacer = CONTAINER_OF(rewriter, struct replacer, rewriter);
	return term_equal(part, replacer->old) ? replacer->replacement : part;
}

const struct term *term_replace(struct arena *arena, const struct term *term,
				const struct term *old, const struct term *replacement)
{
	struct replacer replacer = { { arena, replace_part }, old, replacement };
	return term_rewrite(&replacer.rewriter, term);
}

bool term_equal(const struct term *a, const struct term *b)
{
	if (a == b || !a || !b)
		return a == b;
	if (a->kind != b->kind || a->number != b->number || a->weight != b->weight)
		return false;
	if (a->kind == TERM_LITERAL)
		return memcmp(a->name, b->name, a->number) == 0;
	return a->op == b->op && a->width == b->width && a->in_user_memory == b->in_user_memory &&
	       a->walk == b->walk && string_equal(a->name, b->name) && term_equal(a->a, b->a) &&
	       term_equal(a->b, b->b) && term_equal(a->c, b->c);
}

void terms_add_once(struct arena *arena, struct terms *terms, const struct term *term)
{
	vec_each (known, terms) {
		if (term_equal(*known, term))
			return;
	}
	vec_push_in(arena, terms, term);
}

bool term_is_text(const struct term *term)
{
	if (term->kind == TERM_CHOICE)
		return term_is_text(term->b) || term_is_text(term->c);
	return term->kind == TERM_AT_ENTRY ? term_is_text(term->a) : term->kind >= TERM_LITERAL;
}

bool term_distance(const struct term *from, const struct term *to, int64_t *out)
{
	int64_t from_offset, to_offset;
	from = term_base(from, &from_offset);
	to = term_base(to, &to_offset);
	bool is_fixed =
		from->kind == to->kind && (to->kind == TERM_ADDRESS || to->kind == TERM_CONSTANT);
	*out = (int64_t)(is_fixed ? to->number - from->number
				  : (uint64_t)to_offset - (uint64_t)from_offset);
	return (is_fixed || term_equal(from, to)) && *out == (int32_t)*out;
}

const struct term *term_part_of_kind(const struct term *term, enum term_kind kind)
{
	const struct term *const parts[] = { term->a, term->b, term->c };
	for (size_t i = 0; i < COUNT(parts) && parts[i]; i++) {
		const struct term *found = term_part_of_kind(parts[i], kind);
		if (found)
			return found;
	}
	return term->kind == kind ? term : NULL;
}
