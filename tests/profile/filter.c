#include "unit.h"

#include "base/clock.h"
#include "profile/filter.h"

TEST(times_are_read_as_people_write_them)
{
	static const struct {
		const char *text;
		uint64_t inside, outside;
	} rows[] = {
		{ "1.5,2", 2 * NS_PER_S, 2 * NS_PER_S + 1 },
		{ " 1.5 , 2 ", 1500 * NS_PER_MS, 1500 * NS_PER_MS - 1 },
		{ ",1.000000001", 1, NS_PER_S + 2 },
		{ "3,", UINT64_MAX, 2 * NS_PER_S },
		{ "1,2 5,6", 5 * NS_PER_S, 3 * NS_PER_S },
		{ "10%/2", 1100, 1200 },
		{ "0%-25%,50%-100%", 2000, 1250 },
	};
	const struct recording recording = { .first_sample_time = 1000, .last_sample_time = 2000 };
	for (size_t i = 0; i < COUNT(rows); i++) {
		AUTO(filter) filter = { 0 };
		assert_ok(filter_add_times(&filter, rows[i].text));
		assert_ok(filter_prepare(&filter, &recording));
		if (!filter_accepts(&filter, &(struct record){ .time = rows[i].inside }, NULL) ||
		    filter_accepts(&filter, &(struct record){ .time = rows[i].outside }, NULL))
			fail_msg("%s", rows[i].text);
	}
}

TEST(bad_times_are_refused)
{
	static const char *const rows[] = { "x",      "2,1",	"1.0000000001,", "99999999999999,",
					    "1s,2s",  "10%/11", "10%/0",	 "50%-10%",
					    "0%-101%" };
	for (size_t i = 0; i < COUNT(rows); i++) {
		AUTO(filter) filter = { 0 };
		if (error_tolerate(filter_add_times(&filter, rows[i])))
			fail_msg("%s", rows[i]);
	}
}

TEST(every_list_must_match)
{
	AUTO(filter) filter = { 0 };
	assert_ok(filter_add_cpus(&filter, "0, 2-4"));
	assert_ok(filter_add_comms(&filter, "web content,sh"));
	assert_true(filter_accepts(&filter, &(struct record){ .cpu = 4 }, "web content"));
	assert_false(filter_accepts(&filter, &(struct record){ .cpu = 1 }, "sh"));
	assert_false(filter_accepts(&filter, &(struct record){ .cpu = 0 }, "web"));
}

RUN_TESTS(cmocka_unit_test(times_are_read_as_people_write_them),
	  cmocka_unit_test(bad_times_are_refused), cmocka_unit_test(every_list_must_match))
