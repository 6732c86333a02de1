/* A made-up site for expressions: variables of many types, and a snapshot of their memory.
 * They are the test's own, so its compiler can say what an expression over them comes to. */
#pragma once

#include <math.h>

#include "base/words.h"
#include "expr/bind.h"
#include "plan/reads.h"

#define WILD_ADDRESS 0x10000

enum state { IDLE, BUSY, DEAD };
enum level { LOW = -1, HIGH = 1 };

struct job {
	int id;
	const char *name;
	struct job *next;
	unsigned flag : 3;
	int delta : 5;
	short c[4];
};

struct world {
	int n, zero;
	unsigned u;
	unsigned char byte;
	signed char c;
	unsigned long big;
	long wide;
	float f;
	double d, nan;
	const char *name, *cut, *null;
	enum state state;
	enum level level;
	struct job jobs[3], ring[2], *p, *wild;
	void *context;
	char texts[32];
};

/* Text is read up to four bytes, which `name` has, and `cut` has not. */
static struct world w = {
	.n = -5,
	.u = 7,
	.byte = 200,
	.c = -1,
	.big = UINT64_MAX,
	.wide = 16777217,
	.f = 0.1f,
	.d = -2.75,
	.nan = NAN,
	.name = w.texts,
	.cut = w.texts + 5,
	.state = DEAD,
	.level = LOW,
	.jobs = { { 1, w.texts, &w.jobs[1], 5, -3, { 2, 4, 6, -8 } },
		  { 2, NULL, &w.jobs[2], 2 },
		  { 3 } },
	.ring = { { 10, .next = &w.ring[1] }, { 11, .next = w.ring } },
	.p = w.jobs,
	.wild = (struct job *)WILD_ADDRESS,
	.context = &w.jobs[1],
	.texts = "beta\0betamax",
};

/* Zero it, and call scene_start. */
struct scene {
	struct resolver resolver;
	struct arena arena;
	struct types types;
	struct value_context context;
	struct type *world, *job, *state, *level;
	struct terms inputs;
	struct snapshot snapshot;
	struct evaluation evaluation;
};

static inline void scene_drop(struct scene *scene)
{
	arena_drop(&scene->arena);
	types_drop(&scene->types);
}

static inline struct scene *scene_of(struct resolver *resolver)
{
	return CONTAINER_OF(resolver, struct scene, resolver);
}

/* Register 0 points to the world, and register 1 is %di. */
static inline struct error *scene_variable(struct resolver *resolver, const char *name,
					   UNUSED bool at_return, struct operand *out)
{
	struct scene *scene = scene_of(resolver);
	const struct value_context *context = &scene->context;
	struct type *word = type_new_word(&scene->types);
	struct lvalue world =
		lvalue_in_memory(context, scene->world, term_register(&scene->arena, 0));
	out->moment = MOMENT_HIT;
	if (string_equal(name, "gone"))
		out->lvalue = lvalue_unknown(context, word, OPTIMISED_OUT);
	else if (string_equal(name, "%di"))
		out->lvalue = lvalue_of_number(context, word, term_register(&scene->arena, 1));
	else if (string_equal(name, "w"))
		out->lvalue = world;
	else if (!lvalue_find(context, world, name, &out->lvalue))
		return error_new(ERR_NOT_FOUND, "no variable '%s'", name);
	return NULL;
}

static inline struct error *scene_type(struct resolver *resolver, const char *name,
				       struct type **out)
{
	struct scene *scene = scene_of(resolver);
	if (string_equal(name, "struct job") || string_equal(name, "Job"))
		*out = scene->job;
	else if (string_equal(name, "enum state"))
		*out = scene->state;
	else
		return type_named(&scene->types, NULL, name, out);
	return NULL;
}

static inline struct error *scene_enumerator(struct resolver *resolver, const char *name,
					     struct enum_constant *out)
{
	struct type *state = scene_of(resolver)->state;
	skip_prefix(&name, "ns::");
	vec_each (enumerator, &state->enumerators) {
		*out = (struct enum_constant){ state, enumerator->value };
		if (string_equal(enumerator->name, name))
			return NULL;
	}
	return error_new(ERR_NOT_FOUND, "no enumerator '%s'", name);
}

static inline struct type *scene_tagged(struct scene *scene, enum type_kind kind, const char *name,
					size_t size)
{
	struct type *type = type_new(&scene->types, kind, name, size);
	type->tag = strchr(name, ' ') + 1;
	return type;
}

#define SCENE_MEMBER(tag, name, type)                         \
	{                                                     \
#name, (type), 8 * offsetof(struct tag, name) \
	}
#define SCENE_LIST(scene, array)                                               \
	{                                                                      \
		ARENA_COPY(&(scene)->arena, array, COUNT(array)), COUNT(array) \
	}

static inline void scene_describe(struct scene *scene)
{
	struct enumerator states[] = { { "IDLE", IDLE }, { "BUSY", BUSY }, { "DEAD", DEAD } },
			  levels[] = { { "LOW", (uint64_t)LOW }, { "HIGH", HIGH } };
	struct types *types = &scene->types;
	struct type *s32 = type_new_integer(types, 4, true),
		    *u32 = type_new_integer(types, 4, false),
		    *real = type_new(types, TYPE_FLOAT, "double", 8),
		    *text = type_new_pointer(types, type_new_character(types)),
		    *character = type_new_character(types),
		    *job = scene->job =
			    scene_tagged(scene, TYPE_STRUCT, "struct job", sizeof(struct job)),
		    *link = type_new_pointer(types, job);
	character->is_signed = true;
	scene->state = scene_tagged(scene, TYPE_ENUM, "enum state", 4);
	scene->state->enumerators = (struct enumerators)SCENE_LIST(scene, states);
	scene->level = scene_tagged(scene, TYPE_ENUM, "enum level", 4);
	scene->level->enumerators = (struct enumerators)SCENE_LIST(scene, levels);
	scene->level->is_signed = true;
	const uint64_t fields = 8 * (offsetof(struct job, next) + sizeof(struct job *));
	struct member of_job[] = {
		SCENE_MEMBER(job, id, s32),
		SCENE_MEMBER(job, name, text),
		SCENE_MEMBER(job, next, link),
		{ "flag", u32, fields, .bits = 3 },
		{ "delta", s32, fields + 3, .bits = 5 },
		SCENE_MEMBER(job, c, type_new_array(types, type_new_integer(types, 2, true), 4)),
	};
	job->members = (struct members)SCENE_LIST(scene, of_job);
	struct member of_world[] = {
		SCENE_MEMBER(world, n, s32),
		SCENE_MEMBER(world, zero, s32),
		SCENE_MEMBER(world, u, u32),
		SCENE_MEMBER(world, byte, type_new_integer(types, 1, false)),
		SCENE_MEMBER(world, c, character),
		SCENE_MEMBER(world, big, type_new_integer(types, 8, false)),
		SCENE_MEMBER(world, wide, type_new_integer(types, 8, true)),
		SCENE_MEMBER(world, f, type_new(types, TYPE_FLOAT, "float", 4)),
		SCENE_MEMBER(world, d, real),
		SCENE_MEMBER(world, nan, real),
		SCENE_MEMBER(world, name, text),
		SCENE_MEMBER(world, cut, text),
		SCENE_MEMBER(world, null, text),
		SCENE_MEMBER(world, state, scene->state),
		SCENE_MEMBER(world, level, scene->level),
		SCENE_MEMBER(world, jobs, type_new_array(types, job, COUNT(w.jobs))),
		SCENE_MEMBER(world, ring, type_new_array(types, job, COUNT(w.ring))),
		SCENE_MEMBER(world, p, link),
		SCENE_MEMBER(world, wild, link),
		SCENE_MEMBER(world, context,
			     type_new_pointer(types, type_new(types, TYPE_OPAQUE, "void", 0))),
	};
	scene->world = scene_tagged(scene, TYPE_STRUCT, "struct world", sizeof w);
	scene->world->members = (struct members)SCENE_LIST(scene, of_world);
}

static inline void scene_start(struct scene *scene)
{
	struct arena *arena = &scene->arena;
	scene->resolver = (struct resolver){ scene_variable, scene_type, scene_enumerator };
	scene->types.word_size = 8;
	scene->context =
		(struct value_context){ arena,
					arch_by_name(HOST_IS_BIG_ENDIAN ? "s390x" : "x86_64"),
					&scene->types, .limits.bytes = 4 };
	scene_describe(scene);
	const struct term *inputs[] = { term_register(arena, 0), term_register(arena, 1) };
	const struct outcome values[] = { { (uintptr_t)&w }, { 16 } };
	const struct chunk all = { (uintptr_t)&w, sizeof w, (const uint8_t *)&w };
	scene->inputs = (struct terms)SCENE_LIST(scene, inputs);
	scene->snapshot =
		(struct snapshot){ &scene->inputs, ARENA_COPY(arena, values, COUNT(values)),
				   .chunks = ARENA_COPY(arena, &all, 1), .chunk_count = 1,
				   .why_missing = BAD_POINTER };
	scene->evaluation = (struct evaluation){ &scene->snapshot, .scratch = arena };
}

static inline struct error *scene_test(struct scene *scene, const char *text, struct outcome *out)
{
	struct binder binder = { scene->context, &scene->resolver };
	const struct expr *expr;
	const struct term *term;
	TRY(expr_parse(&scene->arena, text, &expr));
	TRY(bind_condition(&binder, expr, &term));
	*out = evaluate_number(&scene->evaluation, term);
	return NULL;
}

/* Does the reads as a back end would, and gives `out` the chunks. */
static inline void scene_read(struct scene *scene, const struct reads *reads,
			      struct evaluation *evaluation, struct chunks *out);

static inline void scene_walk(struct scene *scene, const struct read *read,
			      struct evaluation *evaluation, struct chunks *out)
{
	const struct walk *walk = read->walk;
	struct walker walker = { walk, .outer = evaluation->walker };
	for (uint32_t step = 0;; step++) {
		struct walker before = walker;
		evaluation->walker = step ? &before : walker.outer;
		for (size_t i = 0; i < walk->state_count; i++)
			walker.state[i] =
				evaluate_number(evaluation, (step ? walk->next : walk->start)[i]);
		evaluation->walker = &walker;
		scene_read(scene, &read->test, evaluation, out);
		struct outcome test = evaluate_number(evaluation, walk->goes_on);
		if (test.reason || !test.number || step == walk->most_steps)
			break;
		scene_read(scene, &read->body, evaluation, out);
	}
	evaluation->walker = walker.outer;
}

static inline void scene_read_memory(struct scene *scene, const struct read *read,
				     struct evaluation *evaluation, struct chunks *out)
{
	struct outcome address = evaluate_number(evaluation, read->address),
		       length = { read->size };
	if (read->length)
		length = evaluate_number(evaluation, read->length);
	uint64_t size = MIN(length.number, read->size), offset = address.number - (uintptr_t)&w;
	if (address.reason || length.reason)
		return;
	if (offset >= sizeof w) { /* it may run into the world from before */
		size -= MIN(size, -offset);
		offset = 0;
	}
	const uint8_t *bytes = (const uint8_t *)&w + offset;
	size = MIN(size, sizeof w - offset);
	if (read->kind == READ_STRING)
		size = MIN(size, strnlen((const char *)bytes, size) + 1);
	vec_push_in(&scene->arena, out, (struct chunk){ (uintptr_t)bytes, size, bytes });
}

static inline void scene_read(struct scene *scene, const struct reads *reads,
			      struct evaluation *evaluation, struct chunks *out)
{
	for (size_t i = 0; i < reads->count; i++) {
		const struct read *read = reads->at[i];
		struct outcome guard = read->guard ? evaluate_number(evaluation, read->guard)
						   : (struct outcome){ 1 };
		if (read->kind == READ_WALK)
			scene_walk(scene, read, evaluation, out);
		else if (read->kind != READ_IF)
			scene_read_memory(scene, read, evaluation, out);
		else if (!guard.reason && guard.number)
			scene_read(scene, &read->body, evaluation, out);
		struct snapshot snapshot = *evaluation->snapshot;
		snapshot.chunks = out->at;
		snapshot.chunk_count = out->count;
		evaluation->snapshot = ARENA_COPY(&scene->arena, &snapshot, 1);
	}
}

/* The value of an expression, from all of memory and from only the reads that are planned for it.
 */
static inline struct error *scene_show(struct scene *scene, const char *text, struct value *whole,
				       struct value *planned)
{
	struct binder binder = { scene->context, &scene->resolver };
	const struct expr *expr;
	struct operand operand;
	TRY(expr_parse(&scene->arena, text, &expr));
	TRY(bind_value(&binder, expr, &operand));
	const struct shape *shape = shape_of(&scene->context, operand.lvalue);
	*whole = shape_read(&scene->evaluation, shape);

	struct needs needs = { 0 };
	needs_add_shape(&needs, &scene->arena, shape);
	struct snapshot blank = scene->snapshot;
	blank.chunk_count = 0;
	struct evaluation evaluation = { &blank, .scratch = &scene->arena };
	scene_read(scene, &needs.reads, &evaluation, &(struct chunks){ 0 });
	*planned = shape_read(&evaluation, shape);
	return NULL;
}

static inline const char *scene_text(struct scene *scene, const struct value *value)
{
	AUTO(text) text = { 0 };
	value_add_text(&text, value);
	return arena_strdup(&scene->arena, text_string(&text));
}
