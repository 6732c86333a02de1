#include "plan/reads.h"

#define MAX_GAP 32 /* between loads that are read as one */
#define MAX_JOINED_SIZE 512
#define MAX_WHOLE_ELEMENT 256 /* an array of larger ones is read member by member */

/* A list of reads under construction. Those of the lists around it are done too. */
struct collector {
	struct needs *needs;
	struct arena *arena;
	struct reads *reads;
	const struct collector *outer;
	const struct walk *whole_array; /* whose elements are all read already; or NULL */
};

static void collect(const struct collector *collector, const struct term *term);
/* `guard` may be NULL. */
static void collect_guarded(const struct collector *collector, const struct term *guard,
			    const struct shape *shape);

static struct read *add_read(const struct collector *collector, struct read read)
{
	vec_push_in(collector->arena, collector->reads, ARENA_COPY(collector->arena, &read, 1));
	return *vec_last(collector->reads);
}

static struct collector nested(const struct collector *collector, struct reads *reads)
{
	return (struct collector){ collector->needs, collector->arena, reads, collector };
}

/* Whether `known` does the job of `wanted`, if need be after growing. */
static bool serves(struct read *known, const struct read *wanted, bool may_grow)
{
	int64_t start;
	if (known->kind != wanted->kind || known->in_user_memory != wanted->in_user_memory ||
	    known->is_text != wanted->is_text || !term_equal(known->length, wanted->length) ||
	    !term_distance(known->address, wanted->address, &start) ||
	    (start && (wanted->is_text || wanted->length)))
		return false;
	int64_t end = start + wanted->size, size = MAX(end, known->size) - MIN(start, 0);
	if (size == known->size)
		return true;
	if (!may_grow || end + MAX_GAP < 0 || start > known->size + MAX_GAP ||
	    (start && size > MAX_JOINED_SIZE))
		return false;
	known->address = start < 0 ? wanted->address : known->address;
	known->size = (uint32_t)size;
	return true;
}

static bool is_in_element(const struct walk *array, const struct read *read)
{
	int64_t offset;
	const struct term *base = term_base(read->address, &offset);
	return base->kind == TERM_CURSOR && base->walk == array && offset >= 0 &&
	       (uint64_t)offset + read->size <= array->stride;
}

/* To read where a check would have failed does no harm, and needs less of a back end. */
static const struct term *drop_check(UNUSED struct term_rewriter *rewriter, const struct term *part)
{
	return part->kind == TERM_CHOICE && part->c->kind == TERM_UNKNOWN ? part->b : part;
}

static void add_memory(const struct collector *collector, struct read wanted)
{
	wanted.address = term_rewrite(&(struct term_rewriter){ collector->arena, drop_check },
				      wanted.address);
	for (const struct collector *list = collector; list; list = list->outer) {
		if (list->whole_array && is_in_element(list->whole_array, &wanted))
			return;
		vec_each (known, list->reads) {
			if (serves(*known, &wanted, list == collector))
				return;
		}
	}
	add_read(collector, wanted);
}

static struct read read_of(const struct term *term)
{
	struct read read = { READ_MEMORY, term->a, .in_user_memory = term->in_user_memory,
			     .is_text = term->kind != TERM_LOAD };
	if (term->kind == TERM_LOAD) {
		read.size = term->width / 8;
	} else if (term->kind == TERM_STRING && term->number && term->number <= MAX_WHOLE_ELEMENT) {
		read.size = (uint32_t)term->number; /* with the members around it */
		read.is_text = false;
	} else if (term->kind == TERM_STRING) {
		read.kind = READ_STRING;
		read.size = (uint32_t)MIN(term->number ?: UINT64_MAX, term->width + 1);
	} else if (term->b->kind == TERM_CONSTANT) {
		read.size = (uint32_t)MIN(term->b->number, term->width);
	} else {
		read.size = term->width;
		read.length = term->b;
	}
	return read;
}

static void add_guarded(const struct collector *collector, const struct term *guard,
			struct reads body)
{
	if (body.count)
		add_read(collector, (struct read){ READ_IF, .guard = guard, .body = body });
}

static void collect_choice(const struct collector *collector, const struct term *term)
{
	collect(collector, term->a);
	if (term->c->kind == TERM_UNKNOWN) {
		collect(collector, term->b);
		return;
	}
	struct reads then = { 0 }, otherwise = { 0 };
	struct collector inner = nested(collector, &then);
	collect(&inner, term->b);
	add_guarded(collector, term->a, then);
	inner.reads = &otherwise;
	collect(&inner, term->c);
	add_guarded(collector, term_with(collector->arena, OP_EQUAL, term->a, 0), otherwise);
}

static void collect_whole_array(const struct collector *collector, const struct walk *walk)
{
	const struct term *length =
		term_with(collector->arena, OP_MULTIPLY, walk->start[1], walk->stride);
	struct read read =
		read_of(&(struct term){ TERM_SPAN, .a = walk->start[0], .b = length,
					.width = walk->most_items * (unsigned)walk->stride,
					.in_user_memory = walk->in_user_memory });
	read.is_text = false;
	if (read.size)
		add_memory(collector, read);
}

/* `list` shows its items; or it is NULL. */
static void collect_walk(const struct collector *collector, const struct walk *walk,
			 const struct shape *list)
{
	for (size_t i = 0; i < walk->state_count; i++)
		collect(collector, walk->start[i]);
	struct read read = { READ_WALK, .walk = walk };
	struct collector test = nested(collector, &read.test), body = nested(&test, &read.body);
	if (list && walk->stride && walk->stride <= MAX_WHOLE_ELEMENT) {
		collect_whole_array(collector, walk);
		body.whole_array = walk;
	}
	collect(&test, walk->goes_on);
	collect(&body, walk->has_item);
	for (size_t i = 0; i < walk->state_count; i++)
		collect(&body, walk->next[i]);
	if (list)
		collect_guarded(&body, walk->has_item, list->parts.at[0]);
	if (read.test.count || read.body.count)
		add_read(collector, read);
}

static void collect_shape(const struct collector *collector, const struct shape *shape)
{
	collect(collector, shape->term);
	if (shape->kind == SHAPE_WALK) {
		collect_walk(collector, shape->walk, shape);
		return;
	}
	vec_each (part, &shape->parts)
		collect_guarded(collector, (*part)->guard, *part);
}

static void collect_guarded(const struct collector *collector, const struct term *guard,
			    const struct shape *shape)
{
	struct reads body = { 0 };
	struct collector inner = nested(collector, &body);
	collect(collector, guard);
	collect_shape(guard ? &inner : collector, shape);
	add_guarded(collector, guard, body);
}

static void collect(const struct collector *collector, const struct term *term)
{
	struct needs *needs = collector->needs;
	if (!term)
		return;
	if (term_is_input(term)) {
		terms_add_once(collector->arena, &needs->inputs, term);
	} else if (term->kind == TERM_AT_ENTRY) {
		terms_add_once(collector->arena, &needs->at_entry, term->a);
	} else if (term->kind == TERM_CHOICE) {
		collect_choice(collector, term);
	} else if (term->kind == TERM_COUNT) {
		collect_walk(collector, term->walk, NULL);
	} else {
		needs->comm |= term->kind == TERM_COMM;
		collect(collector, term->a);
		collect(collector, term->b);
		if (term->kind == TERM_LOAD || term->kind == TERM_STRING || term->kind == TERM_SPAN)
			add_memory(collector, read_of(term));
	}
}

void needs_add_term(struct needs *needs, struct arena *arena, const struct term *term)
{
	collect(&(struct collector){ needs, arena, &needs->reads }, term);
}

void needs_add_shape(struct needs *needs, struct arena *arena, const struct shape *shape)
{
	collect_shape(&(struct collector){ needs, arena, &needs->reads }, shape);
}
