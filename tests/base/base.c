#include "unit.h"

#include "base/cursor.h"
#include "base/text.h"
#include "base/words.h"

DEFINE_NUMBER_TABLE(counts, uint64_t)

TEST(cursor_takes_only_what_is_left)
{
	static const uint8_t input[16];
	static const struct {
		const char *name;
		uint64_t count;
		bool fits;
	} rows[] = {
		{ "exact fit", 2, true },
		{ "one too many", 3, false },
		{ "size wraps to zero", UINT64_C(1) << 61, false },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct cursor c = { .at = input, .left = sizeof input };
		if ((cursor_take(&c, rows[i].count, 8) != NULL) != rows[i].fits)
			fail_msg("%s", rows[i].name);
	}
}

TEST(table_agrees_with_an_array_under_inserts_and_removals)
{
	AUTO(counts) table = { 0 };
	uint64_t model[512] = { 0 }, seed = 1;
	for (int step = 0; step < 100000; step++) {
		uint64_t key = seeded_random(&seed) % COUNT(model);
		const uint64_t *found = counts_find(&table, key);
		assert_int_equal(found ? *found : 0, model[key]);
		if (seeded_random(&seed) % 3) {
			counts_insert(&table, key, NULL)->value = ++model[key];
		} else {
			counts_remove(&table, key);
			model[key] = 0;
		}
	}
}

TEST(sorting_orders_and_drops_repeats)
{
	AUTO(numbers) numbers = { 0 };
	uint64_t seed = 2;
	for (int i = 0; i < 5000; i++)
		vec_push(&numbers, seeded_random(&seed) % 100);
	numbers_sort_unique(&numbers);
	assert_int_equal(numbers.count, 100);
	for (size_t i = 0; i < numbers.count; i++)
		assert_int_equal(numbers.at[i], i);
}

TEST(outside_text_stays_text)
{
	static const struct {
		const char *input, *printable, *json;
	} rows[] = {
		{ "caf\xc3\xa9", "caf\xc3\xa9", "\"caf\xc3\xa9\"" },
		{ "\033[2J", "\\x1b[2J", "\"\\u001b[2J\"" },
		{ "a\"b\\\n", "a\"b\\\\n", "\"a\\\"b\\\\\\n\"" },
		{ "\xc2\x9b", "\\xc2\\x9b", "\"\\u009b\"" },
		{ "\xff\xc0\x80", "\\xff\\xc0\\x80", "\"\\\\xff\\\\xc0\\\\x80\"" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80", "\"\\\\xed\\\\xa0\\\\x80\"" },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		AUTO(text) printable = { 0 };
		AUTO(text) json = { 0 };
		text_add_name(&printable, rows[i].input);
		text_add_json(&json, rows[i].input, strlen(rows[i].input));
		assert_string_equal(text_string(&printable), rows[i].printable);
		assert_string_equal(text_string(&json), rows[i].json);
	}
}

TEST(a_byte_is_escaped_alike_wherever_it_lies_in_a_long_name)
{
	for (int byte = 1; byte <= UINT8_MAX; byte++) {
		for (int place = 0; place < 17; place++) {
			char name[] = "~ ~ ~ ~ ~ ~ ~ ~ ~ ~ ";
			name[place] = (char)byte;
			AUTO(text) whole = { 0 };
			AUTO(text) by_bytes = { 0 };
			text_add_name(&whole, name);
			for (const char *at = name; *at; at++)
				text_add_name(&by_bytes, (char[]){ *at, '\0' });
			assert_string_equal(text_string(&whole), text_string(&by_bytes));
		}
	}
}

TEST(near_names_come_closest_first)
{
	struct near_names near = { .wanted = "inet_ptno" };
	const char *const candidates[] = { "malloc", "inet_ntop", "inet_pton", "inet_aton" };
	for (size_t i = 0; i < COUNT(candidates); i++)
		near_names_offer(&near, candidates[i]);
	assert_in_range(near.count, 1, 3);
	assert_string_equal(near.best[0].name, "inet_pton");
}

TEST(an_arena_aligns_the_widest_numbers)
{
	AUTO(arena) arena = { 0 };
	for (size_t size = 1; size < 5000; size += 7) {
		arena_alloc(&arena, size, 1);
		assert_int_equal((uintptr_t)ARENA_NEW(&arena, __int128_t) % _Alignof(__int128_t),
				 0);
	}
}

RUN_TESTS(cmocka_unit_test(an_arena_aligns_the_widest_numbers),
	  cmocka_unit_test(cursor_takes_only_what_is_left),
	  cmocka_unit_test(table_agrees_with_an_array_under_inserts_and_removals),
	  cmocka_unit_test(sorting_orders_and_drops_repeats),
	  cmocka_unit_test(outside_text_stays_text),
	  cmocka_unit_test(a_byte_is_escaped_alike_wherever_it_lies_in_a_long_name),
	  cmocka_unit_test(near_names_come_closest_first))
