#include "unit.h"

#include "base/words.h"
#include "value/codec.h"

static const char *as_text(struct arena *arena, const struct value *value)
{
	AUTO(text) text = { 0 };
	value_add_text(&text, value);
	return arena_strdup(arena, text_string(&text));
}

static struct bytes encoded(struct arena *arena, size_t limit)
{
	struct value members[] = {
		{ VALUE_SIGNED, "n", .number = (uint64_t)-3 },
		{ VALUE_FLOAT, "f", .number = sizeof(double), .real = 0.1 },
		{ VALUE_TEXT, "s", .text = { (const uint8_t *)"a\0bcdefgh", 9 } },
		{ VALUE_UNAVAILABLE, "u", .text = string_bytes("gone") },
	};
	struct value record = { VALUE_RECORD, "r", .items = members, .count = COUNT(members) };
	struct hit end = { .event = "end", .arguments = members, .argument_count = 1 };
	struct hit hit = { .event = "start",
			   .line = 7,
			   .arguments = &record,
			   .argument_count = 1,
			   .is_call = true,
			   .duration_ns = UINT64_MAX,
			   .end = &end };
	AUTO(text) bytes = { 0 };
	hit_encode(&hit, limit, &bytes);
	return (struct bytes){ arena_copy(arena, bytes.at, bytes.count, 1), bytes.count };
}

TEST(a_hit_comes_back_as_it_was)
{
	AUTO(arena) arena = { 0 };
	struct hit hit;
	assert_true(hit_decode(encoded(&arena, SIZE_MAX), &arena, &hit));
	assert_string_equal(as_text(&arena, hit.arguments),
			    "{n = -3, f = 0.1, s = \"a\\x00bcdefgh\", u = <gone>}");
	assert_true(hit.is_call && hit.duration_ns == UINT64_MAX && hit.line == 7 && !hit.file);
	assert_string_equal(hit.end->event, "end");
}

TEST(what_passes_the_limit_is_marked_as_cut)
{
	AUTO(arena) arena = { 0 };
	size_t whole = encoded(&arena, SIZE_MAX).size;
	for (size_t limit = 0; limit < whole; limit++) {
		struct hit hit;
		assert_true(hit_decode(encoded(&arena, limit), &arena, &hit));
		const char *text = as_text(&arena, hit.arguments);
		assert_true(strstr(text, "...") || strstr(text, "efgh\", u = <gone>}"));
	}
}

TEST(a_hit_that_is_cut_short_is_refused)
{
	AUTO(arena) arena = { 0 };
	struct hit hit;
	for (struct bytes bytes = encoded(&arena, SIZE_MAX); bytes.size--;)
		assert_false(hit_decode(bytes, &arena, &hit));
}

RUN_TESTS(cmocka_unit_test(a_hit_comes_back_as_it_was),
	  cmocka_unit_test(what_passes_the_limit_is_marked_as_cut),
	  cmocka_unit_test(a_hit_that_is_cut_short_is_refused))
