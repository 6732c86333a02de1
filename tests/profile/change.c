#include "unit.h"

#include "profile/change.h"

TEST(a_change_is_noise_within_three_deviations)
{
	static const struct {
		const char *name;
		uint64_t period, old, old_whole, new, new_whole; /* all but the first in samples */
		bool absolute, is_noise;
	} rows[] = {
		{ "100 to 140", 1000, 100, 1000, 140, 1000, true, true },
		{ "100 to 150", 1000, 100, 1000, 150, 1000, true, false },
		{ "counted one by one", 1, 100, 1000, 101, 1000, true, false },
		{ "all a fifth faster", 1000, 5000, 10000, 4000, 8000, true, false },
		{ "its share is the same", 1000, 5000, 10000, 4000, 8000, false, true },
		{ "50% to 56%", 1000, 500, 1000, 560, 1000, false, true },
		{ "50% to 58%", 1000, 500, 1000, 580, 1000, false, false },
		{ "missed by a small profile", 1000, 1000, 100000, 0, 20, false, true },
		{ "no samples at all", 1000, 0, 0, 0, 0, false, false },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		uint64_t period = rows[i].period;
		struct portion old = { { rows[i].old, rows[i].old * period },
				       { rows[i].old_whole, rows[i].old_whole * period } };
		struct portion new = { { rows[i].new, rows[i].new *period },
				       { rows[i].new_whole, rows[i].new_whole * period } };
		if (change_is_noise(old, new, rows[i].absolute) != rows[i].is_noise)
			fail_msg("%s", rows[i].name);
	}
}

RUN_TESTS(cmocka_unit_test(a_change_is_noise_within_three_deviations))
