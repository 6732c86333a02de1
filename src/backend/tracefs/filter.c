/* Throughout, a test is a filter's text; or NULL, which all hits pass; or `never`. */
#include "backend/tracefs/filter.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/cursor.h"
#include "base/words.h"
#include "perfdata/tracepoint.h"

#define MAX_FILTER_SIZE 4000 /* of a page, of which events.c needs a little */
#define MAX_KEYS 32
#define MAX_COMPARED_SIZE 64 /* of a text */
#define MAX_STEPS 4096

static const char never[] = "never";

struct translator {
	const struct fetcher *fetcher;
	struct arena *arena;
	struct filter_keys keys;
	size_t steps;
};

enum relation { EQUAL, UNEQUAL, LESS, AT_MOST, GREATER, AT_LEAST };

static const struct {
	const char *spelling;
	enum relation opposite, mirrored;
} relations[] = {
	[EQUAL] = { "==", UNEQUAL, EQUAL },  [UNEQUAL] = { "!=", EQUAL, UNEQUAL },
	[LESS] = { "<", AT_LEAST, GREATER }, [AT_MOST] = { "<=", GREATER, AT_LEAST },
	[GREATER] = { ">", AT_MOST, LESS },  [AT_LEAST] = { ">=", LESS, AT_MOST },
};

static const char *both(struct translator *t, const char *a, const char *b)
{
	if (a == never || b == never)
		return never;
	if (!a || !b || strlen(a) + strlen(b) + strlen("( && )") > MAX_FILTER_SIZE)
		return a ?: b;
	return arena_printf(t->arena, "(%s && %s)", a, b);
}

static const char *either(struct translator *t, const char *a, const char *b)
{
	if (a == never || b == never)
		return a == never ? b : a;
	if (!a || !b || strlen(a) + strlen(b) + strlen("( || )") > MAX_FILTER_SIZE)
		return NULL;
	return arena_printf(t->arena, "(%s || %s)", a, b);
}

/* The key's name; NULL if there can be none. */
static const char *key_for(struct translator *t, const struct term *term, struct fetch fetch,
			   const char *type)
{
	if (!fetch_typed(t->fetcher, fetch, type).text)
		return NULL;
	vec_each (key, &t->keys) {
		if (strcmp(key->expression, fetch.text) == 0 && strcmp(key->type, type) == 0)
			return key->name;
	}
	if (t->keys.count == MAX_KEYS)
		return NULL;
	char *name = arena_printf(t->arena, "k%zu_%s", t->keys.count, type);
	for (char *at = name; *at; at++)
		*at = isalnum((unsigned char)*at) ? *at : '_';
	vec_push_in(t->arena, &t->keys, (struct filter_key){ name, fetch.text, type, term });
	return name;
}

static bool is_by_constant(const struct term *term, enum term_op op)
{
	return term->kind == TERM_OPERATION && term->op == op && term->b->kind == TERM_CONSTANT;
}

/* A number that the kernel can fetch. */
struct field {
	const char *name; /* NULL if the term is none such */
	unsigned width;
	bool is_signed;
};

/* `is_signed` says how to take a number of 64 bits. */
static struct field field_of(struct translator *t, const struct term *term, bool is_signed)
{
	const struct term *bits = term;
	if (is_by_constant(term, OP_SHIFT_SIGNED) && is_by_constant(term->a, OP_SHIFT_LEFT) &&
	    term->b->number == term->a->b->number && term->b->number < 64) {
		unsigned width = 64 - (unsigned)term->b->number;
		bits = term_bits(t->arena, term->a->a, 0, width);
		is_signed = true;
		if (bits->width != width)
			return (struct field){ 0 };
	}
	const struct term *whole = bits->kind == TERM_BITS ? bits->a : bits;
	bool is_load = whole->kind == TERM_LOAD;
	bool is_word = whole->kind == TERM_REGISTER ||
		       (whole->kind == TERM_NAMED && whole->name[0] != '@' &&
			strcmp(whole->name, "%pswm") != 0);
	unsigned size = is_load ? whole->width : 64, width = bits == whole ? size : bits->width;
	unsigned shift = bits == whole ? 0 : (unsigned)bits->number;
	is_signed &= bits != term || width == 64;
	bool is_plain = !shift && width % 8 == 0 && is_number_size(width / 8) &&
			(is_word || width == size || !HOST_IS_BIG_ENDIAN);
	if ((!is_load && !is_word) || term_part_of_kind(whole, TERM_AT_ENTRY) ||
	    !is_number_size(size / 8) || shift + width > size || (is_signed && !is_plain))
		return (struct field){ 0 };
	struct fetch fetch = is_load ? fetch_memory(t->fetcher, whole->a, whole->in_user_memory)
				     : fetch_word(t->fetcher, whole);
	const char *type = is_plain ? arena_printf(t->arena, "%c%u", is_signed ? 's' : 'u', width)
				    : arena_printf(t->arena, "b%u@%u/%u", width, shift, size);
	return (struct field){ key_for(t, term, fetch, type), width, is_signed };
}

/* The kernel would cut a constant down to the field's size. */
static const char *test_field(struct translator *t, struct field field, const char *spelling,
			      uint64_t constant)
{
	uint64_t half = field.is_signed && field.width < 64 ? UINT64_C(1) << (field.width - 1) : 0;
	if (!field.name || low_bits(constant + half, field.width) != constant + half)
		return NULL;
	return field.is_signed
		       ? arena_printf(t->arena, "%s %s %" PRId64, field.name, spelling,
				      (int64_t)constant)
		       : arena_printf(t->arena, "%s %s %" PRIu64, field.name, spelling, constant);
}

static const char *test_number(struct translator *t, const struct term *term,
			       enum relation relation, bool is_signed, uint64_t constant)
{
	bool is_order = relation != EQUAL && relation != UNEQUAL;
	struct field field = field_of(t, term, is_signed && is_order);
	if (is_order && !is_signed && field.is_signed)
		return NULL;
	return test_field(t, field, relations[relation].spelling, constant);
}

static const char *test_mask(struct translator *t, const struct term *term, uint64_t mask,
			     bool wanted)
{
	const char *test = test_field(t, field_of(t, term, false), "&", mask);
	return test && !wanted ? arena_printf(t->arena, "!(%s)", test) : test;
}

/* No byte past these is read, since memory may end there. */
static const char *test_memory(struct translator *t, const struct term *text, struct bytes start)
{
	const char *test = NULL;
	struct cursor c = cursor_over(start, false);
	for (size_t done = 0, size = 8; done < MIN(start.size, MAX_COMPARED_SIZE); done += size) {
		while (size > c.left)
			size /= 2;
		struct term load = { TERM_LOAD, .width = 8 * (unsigned)size,
				     .in_user_memory = text->in_user_memory,
				     .a = term_offset(t->arena, text->a, (int64_t)done) };
		test = both(t, test,
			    test_number(t, term_make(t->arena, load), EQUAL, false,
					cursor_unsigned(&c, size)));
	}
	return test;
}

/* The kernel's strings know no escapes, and its globs must not start with '!' or a digit. */
static const char *test_comm(struct translator *t, const struct term *comm, const char *start,
			     size_t size)
{
	if (!size || size > MAX_COMPARED_SIZE || strcspn(start, "\"'*?[\\") < size ||
	    *start == '!' || isdigit((unsigned char)*start))
		return NULL;
	const char *name = key_for(t, comm, (struct fetch){ "$comm" }, "string");
	return name ? arena_printf(t->arena, "%s ~ \"%.*s*\"", name, (int)size, start) : NULL;
}

/* That `text` starts with the first `size` bytes of `literal`, and maybe that it ends there. */
static const char *test_text(struct translator *t, const struct term *text,
			     const struct term *literal, size_t size, bool ends)
{
	struct bytes start = { (const uint8_t *)literal->name, size };
	switch (text->kind) {
	case TERM_COMM:
		return test_comm(t, text, literal->name, size);
	case TERM_STRING:
		/* A string that fills its array, or that is cut, need not have a NUL. */
		start.size += ends && size < (text->number ?: UINT64_MAX) && size <= text->width;
		return test_memory(t, text, start);
	case TERM_SPAN:
		return both(t, ends ? test_number(t, text->b, EQUAL, false, size) : NULL,
			    test_memory(t, text, start));
	default:
		return NULL;
	}
}

static const char *translate(struct translator *t, const struct term *term, bool wanted);

static const char *translate_comparison(struct translator *t, const struct term *term, bool wanted)
{
	enum relation relation = term->op == OP_BELOW ? LESS : (enum relation)(term->op - OP_EQUAL);
	const struct term *operand = term->a, *constant = term->b;
	relation = wanted ? relation : relations[relation].opposite;
	if (operand->kind == TERM_CONSTANT) {
		operand = term->b;
		constant = term->a;
		relation = relations[relation].mirrored;
	}
	if (constant->kind != TERM_CONSTANT)
		return NULL;
	if (!constant->number && (relation == EQUAL || relation == UNEQUAL))
		return translate(t, operand, relation == UNEQUAL);
	if (relation == EQUAL && is_by_constant(operand, OP_AND))
		return translate(t, operand, true);
	return test_number(t, operand, relation, term->op != OP_BELOW, constant->number);
}

static const char *translate_operation(struct translator *t, const struct term *term, bool wanted)
{
	if (term->op >= OP_EQUAL && term->op <= OP_BELOW)
		return translate_comparison(t, term, wanted);
	if (is_by_constant(term, OP_AND))
		return test_mask(t, term->a, term->b->number, wanted);
	if (term->op == OP_AND && term->a->kind == TERM_CONSTANT)
		return test_mask(t, term->b, term->a->number, wanted);
	return test_number(t, term, wanted ? UNEQUAL : EQUAL, false, 0);
}

/* A choice that `term` is, or that it needs before anything else; or NULL. */
static const struct term *leading_choice(const struct term *term)
{
	if (term->kind == TERM_CHOICE)
		return term;
	if (term->kind != TERM_OPERATION && term->kind != TERM_BITS && term->kind != TERM_ORDER &&
	    term->kind != TERM_MATCH)
		return NULL;
	return leading_choice(term->a) ?: term->b ? leading_choice(term->b) : NULL;
}

static const char *translate_choice(struct translator *t, const struct term *term,
				    const struct term *choice, bool wanted)
{
	const char *then = translate(t, term_replace(t->arena, term, choice, choice->b), wanted);
	const char *otherwise =
		translate(t, term_replace(t->arena, term, choice, choice->c), wanted);
	if (!then && !otherwise)
		return NULL;
	then = both(t, translate(t, choice->a, true), then);
	return either(t, then, both(t, translate(t, choice->a, false), otherwise));
}

/* Passes each hit at which `term` is known, and is not zero or is, as `wanted` says. */
static const char *translate(struct translator *t, const struct term *term, bool wanted)
{
	if (t->steps++ > MAX_STEPS)
		return NULL;
	const struct term *choice = leading_choice(term);
	if (choice)
		return translate_choice(t, term, choice, wanted);
	switch (term->kind) {
	case TERM_CONSTANT:
		return (term->number != 0) == wanted ? NULL : never;
	case TERM_AND:
	case TERM_OR: {
		const char *a = translate(t, term->a, wanted), *b = translate(t, term->b, wanted);
		return (term->kind == TERM_AND) == wanted ? both(t, a, b) : either(t, a, b);
	}
	case TERM_OPERATION:
		return translate_operation(t, term, wanted);
	case TERM_ORDER: {
		bool is_reversed = term->a->kind == TERM_LITERAL;
		const struct term *literal = is_reversed ? term->a : term->b;
		if (wanted || literal->kind != TERM_LITERAL)
			return NULL;
		return test_text(t, is_reversed ? term->b : term->a, literal, literal->number,
				 true);
	}
	case TERM_MATCH:
		return wanted ? test_text(t, term->a, term->b, strcspn(term->b->name, "*?[\\"),
					  false)
			      : NULL;
	default:
		return test_number(t, term, wanted ? UNEQUAL : EQUAL, false, 0);
	}
}

struct kernel_filter filter_translate(const struct fetcher *fetcher, const struct term *condition)
{
	struct translator t = { .fetcher = fetcher, .arena = fetcher->arena };
	struct kernel_filter filter = { translate(&t, condition, true) };
	if (!filter.text || filter.text == never)
		return (struct kernel_filter){ 0 };
	vec_each (key, &t.keys) {
		if (strstr(filter.text, arena_printf(t.arena, "%s ", key->name)))
			vec_push_in(t.arena, &filter.keys, *key);
	}
	return filter;
}
