#include "unit.h"

#include "base/table.h"
#include "profile/histogram.h"

#define VALUES 1000

TEST(percentiles_are_within_a_part_in_32_and_bars_hold_their_values)
{
	for (uint64_t seed = 0; seed < 64; seed++) {
		AUTO(histogram) histogram = { 0 };
		amount values[VALUES];
		for (size_t i = 0; i < VALUES; i++) {
			uint64_t random = hash_pair(seed, i);
			values[i] = seed % 2 ? (amount)(random >> seed) : (int64_t)random >> seed;
			histogram_add(&histogram, values[i]);
		}
		for (unsigned percent = 1; percent <= 100; percent += 7) {
			amount found = histogram_percentile(&histogram, percent);
			amount margin = (found < 0 ? -found : found) / 31;
			size_t below = 0, at_most = 0;
			for (size_t i = 0; i < VALUES; i++) {
				below += values[i] < found - margin;
				at_most += values[i] <= found + margin;
			}
			assert_in_range(percent * VALUES / 100, below + 1, at_most);
		}
		AUTO(histogram_bars) bars = histogram_bars_of(&histogram);
		vec_each (bar, &bars) {
			uint64_t within = 0;
			for (size_t i = 0; i < VALUES; i++)
				within += values[i] >= bar->from && values[i] < bar->below;
			assert_int_equal(bar->count, within);
		}
	}
}

RUN_TESTS(cmocka_unit_test(percentiles_are_within_a_part_in_32_and_bars_hold_their_values))
