/* The pairing of calls' entries with their ends, fed with made-up snapshots. */
#include "plan/hits.h"
#include "base/words.h"
#include "plan/display.h"
#include "unit.h"

/* What a snapshot has, by register. */
enum { FRAME, NUMBER, RETURN_ADDRESS, REGISTERS };

#define PARENT 100
#define CHILD 200

/* A timed probe of a function that takes a number and gives one. It wants no call of 13. */
struct rig {
	struct arena arena;
	struct types types;
	struct terms inputs;
	struct probe_plan probe;
	struct call_plan call;
	struct display display;
	struct blind_listener listener;
	struct hit_reader reader;
	uint64_t time, gap_end;
	struct text shown;
};

static void rig_drop(struct rig *rig)
{
	hit_reader_drop(&rig->reader);
	text_drop(&rig->shown);
	types_drop(&rig->types);
	arena_drop(&rig->arena);
}

static bool follows_even_addresses(UNUSED struct blind_listener *listener,
				   UNUSED const struct action *blind,
				   UNUSED const struct record *sample, uint64_t return_address)
{
	return return_address % 2 == 0;
}

static void rig_start(struct rig *rig)
{
	struct arena *arena = &rig->arena;
	for (size_t i = 0; i < REGISTERS; i++)
		vec_push_in(arena, &rig->inputs, term_register(arena, i));
	struct value_context context = { arena, arch_by_name("x86_64"), &rig->types };
	struct shape *number = shape_of(
		&context, lvalue_of_number(&context, type_new_integer(&rig->types, 8, true),
					   rig->inputs.at[NUMBER]));
	rig->probe = (struct probe_plan){ .name = "f", .is_return = true, .is_timed = true };
	vec_push_in(arena, &rig->probe.value_names, "n");
	rig->call = (struct call_plan){ .probe = &rig->probe, .has_exits = true };
	struct shown_value argument = { number, .at_entry = true };
	rig->display = (struct display){ ARENA_COPY(arena, &argument, 1), 1, number };
	rig->listener.is_followed = follows_even_addresses;
	rig->reader.listener = &rig->listener;
}

struct step {
	char kind;
	uint32_t pid, tid;
	uint64_t frame, number, return_address;
};

static struct action action_of(struct rig *rig, char letter)
{
	static const enum action_kind kinds[] = {
		['e'] = ACTION_ENTRY,	  ['r'] = ACTION_RETURN,    ['t'] = ACTION_TAIL_RETURN,
		['j'] = ACTION_HAND_OVER, ['b'] = ACTION_HAND_OVER, ['a'] = ACTION_HAND_OVER,
		['l'] = ACTION_LOOP,	  ['n'] = ACTION_LOOP_END,
	};
	const struct term *const *inputs = rig->inputs.at;
	return (struct action){
		.kind = kinds[(int)letter],
		.probe = &rig->probe,
		.call = &rig->call,
		.frame = { term_constant(&rig->arena, 0), inputs[FRAME], inputs[RETURN_ADDRESS] },
		.filter = letter == 'e' ? term_with(&rig->arena, OP_UNEQUAL, inputs[NUMBER], 13)
					: NULL,
		.is_blind = letter == 'b',
		.reenters = letter == 'a',
		.display = strchr("rt", letter) ? &rig->display : NULL,
	};
}

static void take_step(struct rig *rig, struct step step)
{
	struct record record = { PERF_RECORD_SAMPLE, .pid = step.pid, .tid = step.tid,
				 .time = ++rig->time };
	if (step.kind == 'L')
		rig->gap_end = rig->time + step.frame;
	if (step.kind == 'F')
		record = (struct record){ PERF_RECORD_FORK,
					  .task = { CHILD, step.pid, CHILD, step.tid } };
	if (step.kind == 'Q')
		record = (struct record){ PERF_RECORD_EXIT, .task = { step.pid, .tid = step.tid } };
	if (step.kind == 'X')
		record = (struct record){ PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
					  .comm = { step.pid, step.tid } };
	hit_reader_note(&rig->reader, &record, rig->gap_end);
	if (isupper(step.kind))
		return;
	struct action made = action_of(rig, step.kind), *action = ARENA_COPY(&rig->arena, &made, 1);
	const struct outcome values[] = { { step.frame },
					  { step.number },
					  { step.return_address } };
	struct snapshot snapshot = { &rig->inputs, values };
	hit_reader_feed(&rig->reader, &(struct raw_hit){ &action, 1, &snapshot }, &record);
	for (struct paired_hit paired; hit_reader_next(&rig->reader, &paired);)
		text_printf(&rig->shown, "%d>%d/%d ", (int)paired.hit->arguments->number,
			    (int)paired.hit->result->number, (int)paired.hit->duration_ns);
}

/* A step is a letter, a frame, and perhaps =NUMBER, ^RETURN_ADDRESS and @THREAD. Each takes 1 ns.
 *
 *	e enters, r returns, and t returns from another function
 *	j jumps to that, b jumps blindly, and a jumps to the entry again
 *	l may loop to the entry, and n did not
 *	L loses hits for so long, F forks, X execs, and Q quits */
static struct step parse_step(char **at)
{
	struct step step = { **at, .tid = PARENT };
	step.frame = isdigit((unsigned char)*++*at) ? strtoul(*at, at, 10) : 0;
	step.number = **at == '=' ? strtoul(*at + 1, at, 10) : 0;
	step.return_address = **at == '^' ? strtoul(*at + 1, at, 10) : 0;
	step.tid = **at == '@' ? (uint32_t)strtoul(*at + 1, at, 10) : PARENT;
	step.pid = step.tid < CHILD ? PARENT : CHILD;
	*at += **at == ' ';
	return step;
}

TEST(each_call_ends_with_its_own_result_or_is_counted)
{
	/* A hit is ARGUMENT>RESULT/DURATION. Then come the calls begun, ended, lost and blind. */
	static const struct {
		const char *name, *steps, *outcome;
	} rows[] = {
		{ "recursion", "e9=1 e8=2 r8=20 r9=10", "2>20/1 1>10/3 2 2 0 0" },
		{ "fibers", "e9=1 e5=2@101 Q@101 r9=10@102 r5=20", "1>10/3 2>20/3 2 2 0 0" },
		{ "longjmp", "e9=1 e8=2 r9=10 e8=3 r8=30", "1>10/2 3>30/1 3 2 0 0" },
		{ "no entry", "r9=10", "0 0 0 0" },
		{ "another caller", "e9=1^2 r9=10^4", "1 0 0 0" },
		{ "an unwanted call in an abandoned frame", "e9=1 e9=13 r9=10", "1 0 0 0" },
		{ "a tail call", "e9=1 j9 t9=10 t9=11", "1>10/2 1 1 0 0" },
		{ "its target, called directly", "e9=1 t9=10 t8=11 r9=12", "1>12/3 1 1 0 0" },
		{ "mutual tail calls", "e9=1 j9 a9 e9=2 r9=7", "2>7/1 1>7/4 2 2 0 0" },
		{ "and an unwanted one", "e9=1 j9 a9 e9=13 j9 t9=7", "1>7/5 1 1 0 0" },
		{ "a blind jump, followed", "e9=1^2 b9^2 t9=10^2", "1>10/2 1 1 0 0" },
		{ "and not followed", "e9=1^3 b9^3 t9=10^3", "1 0 0 1" },
		{ "one that stayed inside", "e9=1^3 b9^3 r9=10^3", "1>10/2 1 1 0 0" },
		{ "a loop", "e9=1 l9 e9=2 l9 n9 r9=10", "1>10/5 1 1 0 0" },
		{ "a loop that began unseen", "l9 e9=2 l9 n9 r9=10 e9=3 r9=30", "3>30/1 1 1 0 0" },
		{ "a loss", "e9=1 L r9=20 e9=3 r9=30", "3>30/1 2 1 1 0" },
		{ "an entry within a loss", "L5 e9=1 r9=20", "1 0 1 0" },
		{ "a loop's end is lost", "e9=1 l9 L e9=2 r9=20", "1 0 1 0" },
		{ "fork", "e9=1 e5=2@101 F r9=0@200 r5=7@200 r9=200", "1>0/3 1>200/5 2 1 0 0" },
		{ "another process", "e9=1 e9=2@200 r9=10 r9=20@200", "1>10/2 2>20/2 2 2 0 0" },
		{ "exec", "e9=1 X r9=10", "1 0 0 0" },
		{ "a pid is used again", "e9=1@200 Q@200 r9=10@200", "1 0 0 0" },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		AUTO(rig) rig = { 0 };
		rig_start(&rig);
		for (char *at = arena_strdup(&rig.arena, rows[i].steps); *at;)
			take_step(&rig, parse_step(&at));
		vec_grow_to(&rig.reader.counts, 1);
		const struct call_counts *counts = rig.reader.counts.at;
		text_printf(&rig.shown, "%d %d %d %d", (int)counts->begun, (int)counts->ended,
			    (int)counts->lost, (int)counts->blind);
		if (strcmp(text_string(&rig.shown), rows[i].outcome) != 0)
			fail_msg("%s: %s", rows[i].name, text_string(&rig.shown));
	}
}

#define FIBERS 3
#define MOST_FRAMES 6

/* Fibers on any thread call, return and jump out of calls. A call's result is its argument. */
TEST(no_call_gets_anothers_result_whatever_is_lost)
{
	for (uint64_t round = 0; round < 200; round++) {
		AUTO(rig) rig = { 0 };
		rig_start(&rig);
		uint64_t seed = round << 20, stacks[FIBERS][MOST_FRAMES] = { 0 }, returns = 0;
		size_t depths[FIBERS] = { 0 };
		bool loses = round % 2;
		for (uint64_t serial = 20; serial < 300; serial++) {
			uint64_t random = seeded_random(&seed), fiber = random % FIBERS;
			size_t *depth = &depths[fiber];
			bool enters = !*depth || (*depth < MOST_FRAMES && random >> 8 & 1);
			if (enters)
				stacks[fiber][(*depth)++] = serial;
			struct step step = { enters ? 'e' : 'r', PARENT,
					     PARENT + (random >> 16 & 1), 100 * fiber + *depth,
					     stacks[fiber][*depth - 1] };
			*depth -= !enters;
			if (!enters && (random >> 24) % 8 == 0)
				continue;
			returns += !enters;
			take_step(&rig,
				  loses && (random >> 32) % 16 == 0 ? (struct step){ 'L' } : step);
		}
		uint64_t hits = 0;
		for (char *at = rig.shown.at; at && *at; at = strchr(at, ' ') + 1, hits++) {
			unsigned long argument = strtoul(at, &at, 10);
			assert_int_equal(strtoul(at + 1, NULL, 10), argument);
		}
		assert_int_equal(rig.reader.counts.at->ended, hits);
		assert_in_range(hits, loses ? returns / 4 : returns, returns);
	}
}

RUN_TESTS(cmocka_unit_test(each_call_ends_with_its_own_result_or_is_counted),
	  cmocka_unit_test(no_call_gets_anothers_result_whatever_is_lost))
