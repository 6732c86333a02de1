#include "backend/tracefs/stretches.h"

/* Each word costs a hit some 70 ns, so unless the user asks for more, this is all. */
#define USUAL_TEXT_SIZE 256

#define MAX_STRETCHES (MAX_PARTS * MAX_PART_SLOTS)
#define MAX_STEPS 4096
#define MAX_CHOICES 4 /* in one address */

/* One turn of an unrolled walk. */
struct turn {
	const struct walk *walk;
	uint64_t index;
	const struct turn *outer;
};

/* Reads that are yet to be looked at. */
struct step {
	const struct reads *reads;
	const struct turn *turn;
};

DEFINE_VEC(steps, struct step)

struct lister {
	struct arena *arena;
	uint32_t max_bytes;
	struct stretches *out;
	struct steps steps;
	struct stretches rests; /* of long reads; they come last */
};

static const struct term *in_turn(struct arena *arena, const struct turn *turn,
				  const struct term *term)
{
	for (; turn; turn = turn->outer) {
		const struct walk *walk = turn->walk;
		term = term_replace(
			arena, term, term_cursor(arena, walk, 0),
			term_offset(arena, walk->start[0], (int64_t)(turn->index * walk->stride)));
		term = term_replace(arena, term, term_cursor(arena, walk, 1),
				    term_offset(arena, walk->start[1], -(int64_t)turn->index));
	}
	return term;
}

/* Makes `known` cover `wanted` too, if the two touch and are not too long together. */
static bool take_in(struct stretch *known, const struct stretch *wanted)
{
	int64_t start;
	if (known->in_user_memory != wanted->in_user_memory || known->is_text != wanted->is_text ||
	    !term_distance(known->address, wanted->address, &start))
		return false;
	int64_t end = start + wanted->size, size = MAX(end, known->size) - MIN(start, 0);
	if (end < 0 || start > known->size || size > MAX_STRETCH_SIZE)
		return false;
	known->address = start < 0 ? wanted->address : known->address;
	known->size = (uint32_t)size;
	return true;
}

static void add_stretch(struct lister *lister, struct stretch wanted)
{
	vec_each (known, lister->out) {
		if (take_in(*known, &wanted))
			return;
	}
	if (lister->out->count < MAX_STRETCHES)
		vec_push_in(lister->arena, lister->out, ARENA_COPY(lister->arena, &wanted, 1));
}

/* Adds the first `size` bytes, or as many as a stretch holds, and leaves the rest for later. */
static void add_start(struct lister *lister, struct stretch whole, uint32_t size)
{
	struct stretch start = whole;
	start.size = MIN(size, MAX_STRETCH_SIZE);
	add_stretch(lister, start);
	whole.address = term_offset(lister->arena, whole.address, start.size);
	whole.size -= start.size;
	if (whole.size)
		vec_push_in(lister->arena, &lister->rests, ARENA_COPY(lister->arena, &whole, 1));
}

/* Where the address is one of two, both are read. */
static void add_alternatives(struct lister *lister, struct stretch whole, uint32_t first_size,
			     unsigned choices)
{
	const struct term *address = whole.address;
	const struct term *choice = term_part_of_kind(address, TERM_CHOICE);
	if (address->kind == TERM_UNKNOWN)
		return;
	if (!choice || choices == MAX_CHOICES) {
		add_start(lister, whole, first_size);
		return;
	}
	whole.address = term_replace(lister->arena, address, choice, choice->b);
	add_alternatives(lister, whole, first_size, choices + 1);
	whole.address = term_replace(lister->arena, address, choice, choice->c);
	add_alternatives(lister, whole, first_size, choices + 1);
}

static void add_memory(struct lister *lister, const struct read *read, const struct turn *turn)
{
	/* One byte more tells whether a string goes on. */
	uint32_t usual = USUAL_TEXT_SIZE + (read->kind == READ_STRING);
	uint32_t first_size = read->is_text ? MIN(usual, read->size) : read->size;
	struct stretch whole = { .address = in_turn(lister->arena, turn, read->address),
				 .size = lister->max_bytes ? read->size : first_size,
				 .in_user_memory = read->in_user_memory,
				 .is_text = read->is_text };
	if (first_size)
		add_alternatives(lister, whole, first_size, 0);
}

static void add_step(struct lister *lister, const struct reads *reads, const struct turn *turn)
{
	if (reads->count && lister->steps.count < MAX_STEPS)
		vec_push_in(lister->arena, &lister->steps, (struct step){ reads, turn });
}

static void unroll(struct lister *lister, const struct read *read, const struct turn *outer)
{
	const struct walk *walk = read->walk;
	uint64_t count = walk->most_items;
	if (walk->start[1]->kind == TERM_CONSTANT)
		count = MIN(count, walk->start[1]->number);
	for (uint64_t index = 0; index < count && lister->steps.count < MAX_STEPS; index++) {
		struct turn *turn = ARENA_NEW(lister->arena, struct turn);
		*turn = (struct turn){ walk, index, outer };
		add_step(lister, &read->test, turn);
		add_step(lister, &read->body, turn);
	}
}

static void take_step(struct lister *lister, struct step step)
{
	vec_each (each, step.reads) {
		const struct read *read = *each;
		if (read->kind == READ_IF)
			add_step(lister, &read->body, step.turn);
		else if (read->kind != READ_WALK)
			add_memory(lister, read, step.turn);
		else if (read->walk->stride)
			unroll(lister, read, step.turn);
	}
}

bool stretches_list(struct arena *arena, const struct breakpoint *breakpoint, uint32_t max_bytes,
		    struct stretches *out)
{
	struct lister lister = { .arena = arena, .max_bytes = max_bytes, .out = out };
	vec_each (action, &breakpoint->actions)
		add_step(&lister, &(*action)->needs.reads, NULL);
	/* Both lists grow meanwhile, so the shallow comes before the deep. */
	for (size_t i = 0; i < lister.steps.count; i++)
		take_step(&lister, lister.steps.at[i]);
	for (size_t i = 0; i < lister.rests.count && out->count < MAX_STRETCHES; i++)
		add_start(&lister, *lister.rests.at[i], lister.rests.at[i]->size);
	return lister.steps.count < MAX_STEPS && out->count < MAX_STRETCHES;
}
