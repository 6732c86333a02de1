#include "unit.h"

#include "base/crew.h"

#define TASKS 2000

struct squaring {
	struct crew_job job;
	size_t tasks[MAX_SLOTS], results[MAX_SLOTS];
	size_t seen[MAX_HELPERS], gaps[MAX_HELPERS];
};

static void square(struct crew_job *job, size_t helper, size_t slot, bool is_own)
{
	struct squaring *squaring = CONTAINER_OF(job, struct squaring, job);
	size_t task = squaring->tasks[slot];
	squaring->gaps[helper] += task != squaring->seen[helper]++;
	if (is_own)
		squaring->results[slot] = task * task;
}

TEST(tasks_come_back_in_order_and_no_helper_misses_one)
{
	static const char *const thread_counts[] = { "1", "2", "8" };
	for (size_t i = 0; i < COUNT(thread_counts); i++) {
		setenv("SONDE_THREADS", thread_counts[i], true);
		struct squaring squaring = { { square } };
		struct crew *crew = crew_new(&squaring.job);
		size_t posted = 0, taken = 0;
		for (size_t slot, helper;; taken++) {
			for (; posted < TASKS && crew_vacancy(crew, &slot); crew_post(crew))
				squaring.tasks[slot] = posted++;
			if (!crew_take(crew, &slot, &helper))
				break;
			assert_int_equal(squaring.tasks[slot], taken);
			if (helper != NO_HELPER)
				assert_int_equal(squaring.results[slot], taken * taken);
		}
		crew_free(crew);
		assert_int_equal(taken, TASKS);
		for (size_t helper = 0; helper < MAX_HELPERS; helper++)
			assert_int_equal(squaring.gaps[helper], 0);
	}
}

RUN_TESTS(cmocka_unit_test(tasks_come_back_in_order_and_no_helper_misses_one))
