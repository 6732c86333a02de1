#include "kernel/queue.h"

#include <pthread.h>

#include "unit.h"

#define ROUNDS 300
#define RECORDS_A_ROUND 200
#define ROUND_SPAN UINT64_C(1000)

/* A round's records may be as old as the start of the round before it. Each holds its time. */
static void *write_rounds(void *argument)
{
	struct queue *queue = argument;
	uint64_t seed = 1;
	for (uint64_t round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < RECORDS_A_ROUND; i++) {
			uint64_t time =
				1 + round * ROUND_SPAN + seeded_random(&seed) % (2 * ROUND_SPAN);
			size_t size = seeded_random(&seed) % 20 ? sizeof time : 65528;
			memcpy(queue_add(queue, time, size), &time, sizeof time);
		}
		queue_settle(queue, (round + 1) * ROUND_SPAN);
	}
	queue_close(queue);
	return NULL;
}

TEST(every_record_comes_once_and_in_order)
{
	struct queue *queue = queue_new();
	pthread_t writer;
	assert_int_equal(pthread_create(&writer, NULL, write_rounds, queue), 0);
	uint64_t count = 0, disorders = 0, last = 0;
	struct bytes record;
	for (enum queue_state got; (got = queue_next(queue, &record)) != QUEUE_END;) {
		if (got == QUEUE_IDLE)
			continue;
		uint64_t time;
		memcpy(&time, record.at, sizeof time);
		disorders += time < last;
		last = time;
		count++;
	}
	pthread_join(writer, NULL);
	queue_free(queue);
	assert_int_equal(count, ROUNDS * RECORDS_A_ROUND);
	assert_int_equal(disorders, 0);
}

TEST(a_record_waits_until_its_time_is_settled)
{
	struct queue *queue = queue_new();
	struct bytes record;
	*queue_add(queue, 20, 1) = 'b';
	*queue_add(queue, 10, 1) = 'a';
	queue_settle(queue, 15);
	while (queue_next(queue, &record) != QUEUE_RECORD)
		;
	assert_int_equal(record.at[0], 'a');
	assert_int_equal(queue_next(queue, &record), QUEUE_IDLE);
	queue_free(queue);
}

RUN_TESTS(cmocka_unit_test(every_record_comes_once_and_in_order),
	  cmocka_unit_test(a_record_waits_until_its_time_is_settled))
