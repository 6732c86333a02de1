/* The kernel's filter, against the evaluator: random conditions at random hits. */
#include "backend/tracefs/filter.h"
#include "base/words.h"
#include "unit.h"
#include "value/evaluate.h"

#define MEMORY UINT64_C(0x10000)
#define MEMORY_SIZE 24
#define REGISTERS 3 /* the first is a pointer */

static const char *const texts[] = { "", "a", "ab", "abc", "abcdefgh", "abcdefghijk", "b\"", "7a" };
static const uint64_t numbers[] = { 0,
				    1,
				    2,
				    'a',
				    127,
				    128,
				    255,
				    256,
				    0x8000,
				    0xffffffff,
				    INT64_MAX,
				    (uint64_t)INT64_MIN,
				    (uint64_t)-1,
				    (uint64_t)-128,
				    (uint64_t)-129,
				    (uint64_t)INT32_MIN };

struct trial {
	struct arena arena;
	uint64_t seed;
	struct kernel_filter filter;
	struct evaluation evaluation;
	const char *at; /* in the filter's text */
	uint64_t stale; /* what a key holds that cannot be read */
};

static void trial_drop(struct trial *t)
{
	arena_drop(&t->arena);
}

static unsigned below(struct trial *t, size_t limit)
{
	return (unsigned)(seeded_random(&t->seed) % limit);
}

#define ANY_OF(t, array) ((array)[below(t, COUNT(array))])

static const struct term *any_address(struct trial *t)
{
	return term_offset(&t->arena, term_register(&t->arena, 0), below(t, 2) ? 0 : below(t, 9));
}

static const struct term *any_operand(struct trial *t)
{
	static const unsigned widths[] = { 8, 16, 32, 64 }, bits[] = { 1, 3, 8, 16, 32, 64 };
	struct arena *arena = &t->arena;
	unsigned size = below(t, 2) ? 64 : ANY_OF(t, widths), width = ANY_OF(t, bits);
	const struct term *term = size == 64 && below(t, 3)
					  ? term_register(arena, 1 + below(t, REGISTERS - 1))
					  : term_load(arena, any_address(t), size);
	width = MIN(width, size);
	term = term_bits(arena, term, below(t, 4) ? 0 : below(t, size - width + 1), width);
	if (below(t, 2))
		term = term_sign_extend(arena, term, below(t, 8) ? width : ANY_OF(t, widths));
	return below(t, 6) ? term : term_with(arena, OP_AND, term, ANY_OF(t, numbers));
}

static const struct term *any_text_test(struct trial *t)
{
	struct arena *arena = &t->arena;
	static const unsigned limits[] = { 1, 2, 3, 8, 256 };
	struct term made = { TERM_STRING, .width = ANY_OF(t, limits), .a = any_address(t),
			     .number = below(t, 2) ? 0 : ANY_OF(t, limits) };
	if (!below(t, 3))
		made = (struct term){ TERM_SPAN, .width = made.width, .a = made.a,
				      .b = term_register(arena, 1) };
	const struct term *text = term_make(arena, below(t, 6) ? made : (struct term){ TERM_COMM });
	const char *literal = ANY_OF(t, texts);
	bool is_glob = !below(t, 3);
	if (is_glob)
		literal = arena_printf(arena, "%s%s", literal, below(t, 2) ? "*" : "?c");
	const struct term *test =
		term_make(arena, (struct term){ is_glob ? TERM_MATCH : TERM_ORDER, .a = text,
						.b = term_literal(arena, string_bytes(literal)) });
	test = is_glob ? test : term_with(arena, OP_EQUAL, test, 0);
	return below(t, 2) ? test
			   : term_choice(arena, term_register(arena, 0), test,
					 term_constant(arena, below(t, 2)));
}

static const struct term *any_condition(struct trial *t, int depth)
{
	struct arena *arena = &t->arena;
	unsigned form = below(t, depth ? 9 : 4);
	if (form == 0)
		return any_text_test(t);
	const struct term *a = form < 4 ? any_operand(t) : any_condition(t, depth - 1);
	if (form == 1)
		return a;
	if (form < 4) {
		enum term_op op = OP_EQUAL + below(t, OP_BELOW - OP_EQUAL + 1);
		const struct term *constant = term_constant(arena, ANY_OF(t, numbers));
		return form == 2 ? term_operation(arena, op, a, constant)
				 : term_operation(arena, op, constant, a);
	}
	if (form == 4)
		return term_with(arena, OP_EQUAL, a, 0);
	const struct term *b = any_condition(t, depth - 1);
	if (form == 5)
		return below(t, 2) ? term_provided(arena, a, b, "absent")
				   : term_choice(arena, a, b, any_condition(t, depth - 1));
	return term_make(arena, (struct term){ form == 6 ? TERM_OR : TERM_AND, .a = a, .b = b });
}

static unsigned number_at(const char *text)
{
	return (unsigned)strtoul(text, NULL, 10);
}

/* In bits, of u8, s32 or b3@2/16. */
static unsigned size_of_type(const char *type)
{
	return number_at(type[0] == 'b' ? strchr(type, '/') + 1 : type + 1);
}

/* The kernel takes a field, and the constant too, as a number of the field's type. */
static __int128_t as_type(const char *type, uint64_t number)
{
	unsigned width = size_of_type(type);
	number <<= 64 - width;
	return type[0] == 's' ? (__int128_t)((int64_t)number >> (64 - width))
			      : number >> (64 - width);
}

/* Does what the key's expression and type say, of the few forms that occur here. */
static __int128_t fetch(struct trial *t, const struct filter_key *key)
{
	struct arena *arena = &t->arena;
	const char *type = key->type, *name = strchr(key->expression, '%') + 1;
	unsigned size = size_of_type(type);
	uint64_t number = 0;
	while (!starts_with(name, arch_reg(arch_by_name("x86_64"), number)->fetch_name))
		number++;
	const struct term *term = term_register(arena, number);
	if (key->expression[0] == '+')
		term = term_load(arena, term_offset(arena, term, number_at(key->expression)), size);
	if (type[0] == 'b')
		term = term_bits(arena, term, number_at(strchr(type, '@') + 1),
				 number_at(type + 1));
	struct outcome outcome = evaluate_number(&t->evaluation, term);
	return as_type(type, outcome.reason ? t->stale : outcome.number);
}

static bool run_comparison(struct trial *t)
{
	const struct filter_key *key = t->filter.keys.at;
	while (!skip_prefix(&t->at, arena_printf(&t->arena, "%s ", key->name)))
		assert_true(++key < t->filter.keys.at + t->filter.keys.count);
	if (skip_prefix(&t->at, "~ \"")) {
		const char *glob = arena_strndup(&t->arena, t->at, strcspn(t->at, "\""));
		t->at += strlen(glob) + 1;
		return glob_matches(glob, (const char *)t->evaluation.snapshot->comm.at);
	}
	const char *op = t->at;
	char *end;
	__int128_t value = fetch(t, key);
	__int128_t constant = as_type(key->type, strtoull(strchr(op, ' '), &end, 10));
	assert_true(key->type[0] == 's' || strchr(op, ' ')[1] != '-');
	t->at = end;
	if (op[0] == '&')
		return (value & constant) != 0;
	if (op[0] == '!')
		return value != constant;
	return (op[0] == '<' && value < constant) || (op[0] == '>' && value > constant) ||
	       (op[1] == '=' && value == constant);
}

static bool run(struct trial *t)
{
	bool is_negated = skip_prefix(&t->at, "!");
	if (!skip_prefix(&t->at, "("))
		return run_comparison(t);
	bool result = run(t);
	if (skip_prefix(&t->at, " && "))
		result &= run(t);
	else if (skip_prefix(&t->at, " || "))
		result |= run(t);
	assert_true(skip_prefix(&t->at, ")"));
	return result != is_negated;
}

struct tally {
	size_t true_hits, false_hits, dropped;
};

static void try_a_hit(struct trial *t, const struct term *condition, struct tally *tally)
{
	uint8_t memory[MEMORY_SIZE];
	for (size_t i = 0; i < MEMORY_SIZE; i += sizeof(uint64_t))
		memcpy(memory + i, &ANY_OF(t, numbers), sizeof(uint64_t));
	const char *text = ANY_OF(t, texts);
	size_t copied = below(t, 2) ? strlen(text) + below(t, 2) : 0;
	/* NOLINTNEXTLINE(bugprone-not-null-terminated-result): some are meant to lack their end */
	memcpy(memory, text, copied);
	const struct term *inputs[REGISTERS];
	struct outcome values[REGISTERS] = { { below(t, 8) ? MEMORY : 0 },
					     { below(t, 2) ? strlen(text) : ANY_OF(t, numbers) },
					     { ANY_OF(t, numbers) } };
	for (size_t i = 0; i < REGISTERS; i++)
		inputs[i] = term_register(&t->arena, i);
	uint64_t size = below(t, 3) ? MEMORY_SIZE : strlen(text) + 1;
	struct chunk chunks[] = { { MEMORY, size, memory },
				  { MEMORY + size, SMALLEST_PAGE, .reason = BAD_POINTER } };
	struct snapshot snapshot = { .inputs = &(struct terms){ inputs, REGISTERS },
				     .values = values,
				     .comm = string_bytes(text),
				     .chunks = chunks,
				     .chunk_count = COUNT(chunks),
				     .why_missing = "missing" };
	t->evaluation = (struct evaluation){ &snapshot, .scratch = &t->arena };
	t->stale = ANY_OF(t, numbers);
	t->at = t->filter.text;
	bool passes = !t->at || run(t);
	struct outcome truth = evaluate_number(&t->evaluation, condition);
	if (truth.reason)
		return;
	if (truth.number && !passes)
		fail_msg("%s drops a true hit", t->filter.text);
	*(truth.number ? &tally->true_hits : &tally->false_hits) += 1;
	tally->dropped += !passes;
}

static struct kernel_filter translate(struct arena *arena, const struct term *condition)
{
	struct probe_binary probed = { .kind = PROBED_USER, .arch = arch_by_name("x86_64") };
	return filter_translate(&(struct fetcher){ &probed, arena, &(struct site){ 0 } },
				condition);
}

TEST(no_true_hit_is_dropped_and_many_false_ones_are)
{
	struct tally tally = { 0 };
	for (uint64_t round = 0; round < 4000; round++) {
		AUTO(trial) t = { .seed = round << 20 };
		const struct term *condition = any_condition(&t, (int)(round % 4));
		t.filter = translate(&t.arena, condition);
		for (int hit = 0; hit < 24; hit++)
			try_a_hit(&t, condition, &tally);
	}
	assert_true(tally.true_hits > 10000);
	assert_true(tally.dropped > tally.false_hits / 3);
}

TEST(a_text_is_compared_without_reading_past_its_end)
{
	AUTO(arena) arena = { 0 };
	const struct term *text = term_make(
		&arena, (struct term){ TERM_STRING, .width = 256, .a = term_register(&arena, 0) });
	const struct term *order = term_make(
		&arena, (struct term){ TERM_ORDER, .a = text,
				       .b = term_literal(&arena, string_bytes("abcdefghij")) });
	struct kernel_filter filter = translate(&arena, term_with(&arena, OP_EQUAL, order, 0));
	AUTO(text) keys = { 0 };
	vec_each (key, &filter.keys)
		text_printf(&keys, " %s:%s", key->expression, key->type);
	assert_string_equal(text_string(&keys), " +0(%ax):u64 +8(%ax):u16 +10(%ax):u8");
}

RUN_TESTS(cmocka_unit_test(no_true_hit_is_dropped_and_many_false_ones_are),
	  cmocka_unit_test(a_text_is_compared_without_reading_past_its_end))
