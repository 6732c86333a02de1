/* Blocks for known times: 200 ms in long_wait, then 50 ms in each of two short_wait calls, while
 * a thread stays in endless_wait. In between it is busy, which is no wait.
 * Prints the milliseconds that the long wait and the short ones took. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline))

static volatile long sink;

static OPAQUE void long_wait(void)
{
	sink += usleep(200000);
}

static OPAQUE void short_wait(void)
{
	sink += usleep(50000);
}

static OPAQUE void *endless_wait(void *argument)
{
	sink += pause();
	return argument;
}

static OPAQUE void busy(void)
{
	while (clock() < CLOCKS_PER_SEC / 20)
		sink++;
}

static long now_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000L + now.tv_nsec / 1000;
}

int main(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, endless_wait, NULL);
	long start = now_us();
	long_wait();
	long long_us = now_us() - start;
	busy();
	start = now_us();
	short_wait();
	short_wait();
	printf("%ld %ld\n", long_us / 1000, (now_us() - start) / 1000);
	return 0;
}
