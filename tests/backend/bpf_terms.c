/* The BPF emitter against the evaluator: random terms, at a probe on this very program.
 * The evaluator sees all the memory that the terms can reach. The kernel must give the same number
 * in a filter, and send a snapshot from which the evaluator gives the same again. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "backend/bpf/backend.h"
#include "base/file.h"
#include "base/words.h"
#include "session/session.h"
#include "unit.h"
#include "value/evaluate.h"

#define CASES 400 /* more than one program takes */
#define ROUNDS 12
#define NODES 24
#define PAGE ((size_t)getpagesize())
#define THREAD_NAME "abba"

/* The memory is, page by page: none, nodes, text, text, none, text, none. */
enum { NODE_PAGE = 1, TEXT_PAGE, HOLE_PAGE = 4, LAST_TEXT_PAGE, PAGES = 7 };

struct node {
	uint64_t next, text, number, length;
};

/* What the probed function is passed. */
enum { ARG_NODE, ARG_NUMBER, ARG_CALL, ARG_MASK, ARG_FORCED, ARGS };

/* Each round makes three calls. The filter is: forced || ((term ^ expected) & mask). */
enum { CALL_FOR_VALUE, CALL_FOR_KNOWN, CALL_FORCED, CALLS };

static const uint64_t numbers[] = {
	0, 1, 2, 3, 63, 64, 65, 255, UINT32_MAX, INT64_MAX, (uint64_t)INT64_MIN, UINT64_MAX,
	(uint64_t)-7, (UINT64_C(1) << 53) + 1, (UINT64_C(1) << 53) + 3, UINT64_MAX - 1024,
	/* As floats: 1.5, the least above zero, infinity, no number; as doubles: likewise, -1.5. */
	0x3fc00000, 0x80000001, 0x7f800000, 0x7f800001, 0x3ff8000000000000, 0x7ff0000000000000,
	0x7ff0000000000001, 0xbff8000000000000
};
static const char *const literals[] = { "", "a", "b", "ab", "abba", "ba*", "\xe9" };
static const char *const globs[] = { "",    "*",     "a*",    "*b",	 "a?*",	 "*ab*a",
				     "ab",  "abba",  "[!a]*", "[a-b]?",	 "*\\*", "a\\**",
				     "**a", "[]a]*", "a*b*",  "*[\xe9]", "?",	 "[[:alpha:]]*" };

struct sample_case {
	const struct term *number, *text;
	struct action action;
	bool was_sent[ROUNDS][CALLS];
};

struct trial {
	struct arena arena;
	uint64_t seed;
	uint8_t *memory;
	struct chunk chunks[2];
	struct terms inputs;
	const struct walk *walk; /* whose cursors may be used */
	struct outcome arguments[ROUNDS][ARGS];
	uint64_t expected[CASES];
	struct sample_case cases[CASES];
};

static unsigned below(struct trial *t, size_t limit)
{
	return (unsigned)(seeded_random(&t->seed) % limit);
}

#define ANY_OF(t, array) ((array)[below(t, COUNT(array))])

static uint64_t page_at(const struct trial *t, size_t page)
{
	return (uintptr_t)t->memory + page * PAGE;
}

static uint64_t some_number(struct trial *t)
{
	return below(t, 4) ? ANY_OF(t, numbers) : seeded_random(&t->seed) >> below(t, 64);
}

static uint64_t some_node(struct trial *t)
{
	const uint64_t odd[] = { 0, 8, page_at(t, 0), UINT64_MAX - 63 };
	return below(t, 8) ? page_at(t, NODE_PAGE) + below(t, NODES) * sizeof(struct node)
			   : ANY_OF(t, odd);
}

/* Often near a page's end. */
static uint64_t some_text(struct trial *t)
{
	if (!below(t, 12))
		return 0;
	return page_at(t, TEXT_PAGE + 1 + below(t, 4)) + 2 - below(t, below(t, 2) ? 12 : 600);
}

static void fill_memory(struct trial *t)
{
	t->memory = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			 -1, 0);
	for (size_t i = TEXT_PAGE * PAGE; i < PAGES * PAGE; i++) {
		bool is_in_long_text = (i + 400) / 512 == (TEXT_PAGE + 1) * PAGE / 512;
		t->memory[i] = (uint8_t) "aaabbb*\xe9\0"[below(t, is_in_long_text ? 8 : 10)];
	}
	for (size_t i = 0; i < NODES; i++) {
		struct node node = { some_node(t), some_text(t), some_number(t),
				     below(t, below(t, 4) ? 6 : 9000) };
		memcpy(t->memory + NODE_PAGE * PAGE + i * sizeof node, &node, sizeof node);
	}
	static const size_t holes[] = { 0, HOLE_PAGE, PAGES - 1 };
	for (size_t i = 0; i < COUNT(holes); i++)
		assert_int_equal(mprotect(t->memory + holes[i] * PAGE, PAGE, PROT_NONE), 0);
	t->chunks[0] = (struct chunk){ page_at(t, NODE_PAGE), (HOLE_PAGE - NODE_PAGE) * PAGE,
				       t->memory + NODE_PAGE * PAGE };
	t->chunks[1] = (struct chunk){ page_at(t, LAST_TEXT_PAGE), PAGE,
				       t->memory + LAST_TEXT_PAGE * PAGE };
}

static const struct term *any_number(struct trial *t, unsigned depth);
static const struct term *any_text(struct trial *t, unsigned depth);

static const struct term *member(struct trial *t, const struct term *node, size_t offset)
{
	return term_load(&t->arena, term_offset(&t->arena, node, (int64_t)offset), 64);
}

#define MEMBER(t, pointer, name) member(t, pointer, offsetof(struct node, name))

static const struct term *any_node(struct trial *t, unsigned depth)
{
	switch (depth ? below(t, 6) : 0) {
	case 0:
	case 1:
		return t->walk ? term_cursor(&t->arena, t->walk, 0) : t->inputs.at[ARG_NODE];
	case 2:
		return term_constant(&t->arena, some_node(t));
	case 3: {
		const struct term *condition = any_number(t, depth - 1),
				  *then = any_node(t, depth - 1);
		return term_choice(&t->arena, condition, then, any_node(t, depth - 1));
	}
	default:
		return MEMBER(t, any_node(t, depth - 1), next);
	}
}

static const struct term *any_count(struct trial *t, unsigned depth)
{
	struct arena *arena = &t->arena;
	struct walk *walk = ARENA_NEW(arena, struct walk);
	const struct walk *outer = t->walk;
	const struct term *node = term_cursor(arena, walk, 0), *left = term_cursor(arena, walk, 1);
	walk->state_count = 2;
	walk->most_items = 1 + below(t, 8);
	walk->most_steps = 1 + below(t, 12);
	walk->start[0] = any_node(t, depth);
	walk->start[1] = term_bits(arena, any_number(t, depth), 0, 3);
	walk->next[0] = MEMBER(t, node, next);
	walk->next[1] = term_offset(arena, left, -1);
	walk->goes_on = term_make(arena, (struct term){ TERM_AND, .a = node, .b = left });
	t->walk = walk;
	walk->has_item = below(t, 3) ? any_number(t, depth) : NULL;
	t->walk = outer;
	return term_make(arena, (struct term){ TERM_COUNT, .walk = walk });
}

static const struct term *any_operation(struct trial *t, unsigned depth)
{
	static const enum term_op conversions[] = { OP_REAL_FROM_FLOAT, OP_REAL_FROM_SIGNED,
						    OP_REAL_FROM_UNSIGNED };
	const struct term *a = any_number(t, depth);
	if (!below(t, 6))
		return term_with(&t->arena, ANY_OF(t, conversions), a, 0);
	const struct term *b = any_number(t, depth);
	return term_operation(&t->arena, (enum term_op)below(t, OP_REAL_LESS + 1), a, b);
}

static const struct term *any_text_test(struct trial *t, unsigned depth)
{
	struct term test = { TERM_LENGTH + below(t, 3), .a = any_text(t, depth) };
	if (test.kind == TERM_ORDER)
		test.b = any_text(t, below(t, 2) ? depth : 0);
	else if (test.kind == TERM_MATCH)
		test.b = term_literal(&t->arena, string_bytes(ANY_OF(t, globs)));
	return term_make(&t->arena, test);
}

static const struct term *any_number(struct trial *t, unsigned depth)
{
	struct arena *arena = &t->arena;
	unsigned choice = below(t, depth ? 16 : 3);
	const struct term *a = choice >= 3 && choice <= 6 ? any_number(t, depth - 1) : NULL;
	switch (choice) {
	case 0:
		return below(t, 16) ? term_constant(arena, some_number(t))
				    : term_unknown(arena, "unknown");
	case 1:
		return t->inputs.at[ARG_NUMBER];
	case 2:
		return MEMBER(t, any_node(t, depth + 1), number);
	case 3: {
		unsigned shift = below(t, 64);
		return term_bits(arena, a, shift, 1 + below(t, 64 - shift));
	}
	case 4:
	case 5:
		return term_make(arena, (struct term){ choice == 4 ? TERM_AND : TERM_OR, .a = a,
						       .b = any_number(t, depth - 1) });
	case 6: {
		const struct term *then = any_number(t, depth - 1);
		return term_choice(arena, a, then, any_number(t, depth - 1));
	}
	case 7:
		a = MEMBER(t, any_node(t, depth - 1), text);
		return term_load(arena, a, 8U << below(t, 4));
	case 8:
		return any_count(t, depth - 1);
	case 9:
	case 10:
	case 11:
		return any_text_test(t, depth - 1);
	default:
		return any_operation(t, depth - 1);
	}
}

static const struct term *any_text(struct trial *t, unsigned depth)
{
	static const unsigned widths[] = { 1, 2, 5, 255, 256, 4096, 8192 };
	struct arena *arena = &t->arena;
	const struct term *node = any_node(t, depth);
	struct term text = { .width = ANY_OF(t, widths), .a = MEMBER(t, node, text) };
	switch (below(t, depth ? 9 : 8)) {
	case 0:
	case 1:
		return term_literal(arena, string_bytes(ANY_OF(t, literals)));
	case 2:
		return term_make(arena, (struct term){ TERM_COMM });
	case 3:
		text = (struct term){ TERM_PACKED, .width = 8U << below(t, 4),
				      .number = below(t, 2), .a = term_load(arena, text.a, 64) };
		text.b = below(t, 2) ? term_make(arena, text) : NULL;
		text.a = below(t, 2) ? term_constant(arena, 0x6162616261626162) : text.a;
		break;
	case 4:
		text.kind = TERM_SPAN;
		text.b = MEMBER(t, node, length);
		break;
	case 8: {
		const struct term *condition = any_number(t, depth - 1),
				  *then = any_text(t, depth - 1);
		return term_choice(arena, condition, then, any_text(t, depth - 1));
	}
	default:
		text.kind = TERM_STRING;
		text.number = below(t, 3) ? 0 : 1 + below(t, 6);
	}
	return term_make(arena, text);
}

static void make_case(struct trial *t, size_t index, struct breakpoint *breakpoint)
{
	static const struct probe_plan probe = { .name = "probed" };
	struct arena *arena = &t->arena;
	struct sample_case *c = &t->cases[index];
	c->number = any_number(t, 1 + below(t, 3));
	c->text = any_text(t, 1);
	const struct term *expected =
		term_load(arena, term_constant(arena, (uintptr_t)&t->expected[index]), 64);
	const struct term *differs =
		term_operation(arena, OP_AND, term_operation(arena, OP_XOR, c->number, expected),
			       t->inputs.at[ARG_MASK]);
	c->action = (struct action){
		index, ACTION_HIT, breakpoint, &probe,
		.filter = term_make(arena, (struct term){ TERM_OR, .a = t->inputs.at[ARG_FORCED],
							  .b = differs })
	};
	needs_add_term(&c->action.needs, arena, t->inputs.at[ARG_CALL]);
	needs_add_term(&c->action.needs, arena, c->number);
	needs_add_term(&c->action.needs, arena, c->text);
	vec_push_in(arena, &breakpoint->actions, &c->action);
}

static struct snapshot whole_truth(const struct trial *t, size_t round)
{
	return (struct snapshot){ .inputs = &t->inputs,
				  .values = t->arguments[round],
				  .comm = string_bytes(THREAD_NAME),
				  .chunks = t->chunks,
				  .chunk_count = 2,
				  .why_missing = BAD_POINTER };
}

static struct outcome true_number(struct trial *t, size_t round, size_t index)
{
	struct snapshot truth = whole_truth(t, round);
	return evaluate_number(&(struct evaluation){ &truth, .scratch = &t->arena },
			       t->cases[index].number);
}

__attribute__((noinline)) static void sonde_probed(uint64_t node, uint64_t number, uint64_t call,
						   uint64_t mask, uint64_t forced)
{
	__asm__ volatile(""
			 :
			 : "r"(node), "r"(number), "r"(call), "r"(mask), "r"(forced)
			 : "memory");
}

static void make_calls(struct trial *t, size_t round)
{
	__typeof__(sonde_probed) *volatile call = sonde_probed; /* so that it is not specialised */
	uint64_t node = t->arguments[round][ARG_NODE].number = some_node(t);
	uint64_t number = t->arguments[round][ARG_NUMBER].number = some_number(t);
	for (size_t i = 0; i < CASES; i++)
		t->expected[i] = true_number(t, round, i).number;
	call(node, number, round * CALLS + CALL_FOR_VALUE, UINT64_MAX, false);
	call(node, number, round * CALLS + CALL_FOR_KNOWN, 0, false);
	call(node, number, round * CALLS + CALL_FORCED, 0, true);
}

static bool same_text(struct text_outcome a, struct text_outcome b)
{
	return string_equal(a.reason, b.reason) && a.is_cut == b.is_cut &&
	       a.text.size == b.text.size &&
	       (!a.text.size || memcmp(a.text.at, b.text.at, a.text.size) == 0);
}

static void check_hit(struct trial *t, const struct raw_hit *hit)
{
	size_t index = hit->actions[0]->index;
	struct sample_case *c = &t->cases[index];
	struct evaluation sent = { hit->snapshot, .scratch = &t->arena };
	uint64_t call = evaluate_number(&sent, t->inputs.at[ARG_CALL]).number, round = call / CALLS;
	c->was_sent[round][call % CALLS] = true;
	struct outcome got = evaluate_number(&sent, c->number),
		       wanted = true_number(t, round, index);
	if (!string_equal(got.reason, wanted.reason) ||
	    (!got.reason && got.number != wanted.number))
		fail_msg("case %zu, round %zu: the snapshot gives %s, not %s", index, round,
			 got.reason ?: "a number", wanted.reason ?: "the right number");
	struct snapshot truth = whole_truth(t, round);
	if (!same_text(
		    evaluate_text(&sent, c->text),
		    evaluate_text(&(struct evaluation){ &truth, .scratch = &t->arena }, c->text)))
		fail_msg("case %zu, round %zu: the snapshot gives another text", index, round);
}

static void check_filters(struct trial *t)
{
	size_t known = 0;
	for (size_t i = 0; i < CASES; i++) {
		for (size_t round = 0; round < ROUNDS; round++) {
			const bool *sent = t->cases[i].was_sent[round];
			const char *reason = true_number(t, round, i).reason;
			known += !reason;
			if (!sent[CALL_FORCED] || sent[CALL_FOR_KNOWN] != (reason != NULL))
				fail_msg(
					"case %zu, round %zu: the number is %s, but not to the kernel",
					i, round, reason ?: "known");
			if (sent[CALL_FOR_VALUE] != (reason != NULL))
				fail_msg("case %zu, round %zu: the kernel has another number", i,
					 round);
		}
	}
	assert_in_range(known, CASES * ROUNDS / 3, CASES * ROUNDS * 9 / 10);
}

static void run(struct trial *t, const struct plan *plan)
{
	AUTO(session) session = { 0 };
	struct attachment *attachment = NULL;
	vec_push(&session.options.target.tids, (uint64_t)gettid());
	session.options.ring_pages = ((size_t)16 << 20) / PAGE;
	assert_ok(tracefs_open(&session.tracefs));
	assert_ok(backend_bpf.prepare(plan,
				      &(struct backend_setup){ &t->arena, &session.options,
							       session.tracefs, &session.requests },
				      &attachment));
	assert_ok(session_open(&session));
	assert_ok(attachment->attach(attachment, session.live));
	assert_ok(live_start(session.live));
	for (size_t round = 0; round < ROUNDS; round++)
		make_calls(t, round);
	live_stop(session.live);
	for (const struct record *record;;) {
		assert_ok(session.source->next(session.source, &record));
		if (!record)
			break;
		struct raw_hit hit;
		if (attachment->take(attachment, record, &hit))
			check_hit(t, &hit);
	}
	source_free(TAKE(session.source));
	attachment->release(attachment);
}

/* Sleepable programs at user probes came with Linux 6.0. */
static bool can_run(void)
{
	AUTO(text) release = { 0 };
	return geteuid() == 0 && access("/sys/kernel/btf/vmlinux", R_OK) == 0 &&
	       access("/sys/bus/event_source/devices/uprobe", R_OK) == 0 &&
	       error_tolerate(file_read("/proc/sys/kernel/osrelease", &release)) &&
	       strtol(text_string(&release), NULL, 10) >= 6;
}

TEST(the_kernel_agrees_with_the_evaluator)
{
	if (!can_run())
		skip();
	AUTO_FREE struct trial *t = NEW(struct trial);
	AUTO(probe_binary) *probed = NULL;
	t->seed = getenv("SEED") ? strtoull(getenv("SEED"), NULL, 0) << 32 : 0;
	prctl(PR_SET_NAME, THREAD_NAME);
	assert_ok(probe_binary_open(&(struct probe_binary_options){ file_read_link(
					    &t->arena, AT_FDCWD, "/proc/self/exe") },
				    &probed));
	const struct symbol *symbol = probe_binary_symbol_named(probed, "sonde_probed");
	uint64_t address = symbol->address + symbol->local_entry;
	struct breakpoint breakpoint = { .probed = probed,
					 .site = { symbol->name, address, symbol },
					 .placed_at = address };
	fill_memory(t);
	for (size_t i = 0; i < ARGS; i++)
		vec_push_in(&t->arena, &t->inputs,
			    term_register(&t->arena, probed->arch->convention.arguments[i]));
	for (size_t i = 0; i < CASES; i++)
		make_case(t, i, &breakpoint);
	struct plan plan = { .actions = breakpoint.actions };
	vec_push_in(&t->arena, &plan.breakpoints, &breakpoint);
	run(t, &plan);
	check_filters(t);
	munmap(t->memory, PAGES * PAGE);
	arena_drop(&t->arena);
}

RUN_TESTS(cmocka_unit_test(the_kernel_agrees_with_the_evaluator))
