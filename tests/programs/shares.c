/* usage: shares ROUNDS MICROSECONDS
 * Each round of about that length computes for 20% of it, sleeps for 50% and waits on a pipe for
 * 30%. A second thread writes to the pipe, and a third sleeps throughout, at first for
 * 50 ms uninterruptibly.
 * Prints the nanoseconds that each of the three took, and then those since main began. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline))

static volatile long sink;
static long round_ns;
static int asking[2], answering[2];

static long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static OPAQUE void compute(void)
{
	for (long end = now_ns() + round_ns / 5; now_ns() < end;)
		sink++;
}

static OPAQUE void nap(void)
{
	sink += usleep((useconds_t)(round_ns / 2000));
}

static OPAQUE void ask(void)
{
	char byte = 0;
	sink += write(asking[1], &byte, 1);
	sink += read(answering[0], &byte, 1);
}

static OPAQUE void *answer(void *argument)
{
	for (char byte; read(asking[0], &byte, 1) == 1;) {
		usleep((useconds_t)(round_ns * 3 / 10000));
		sink += write(answering[1], &byte, 1);
	}
	return argument;
}

static OPAQUE void *hibernate(void *argument)
{
	/* NOLINTBEGIN(clang-analyzer-*fork): its parent waits uninterruptibly */
	if (vfork() == 0) {
		usleep(50000);
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-*fork) */
	sink += pause();
	return argument;
}

int main(int argc, char **argv)
{
	long start = now_ns(), spent[3] = { 0 };
	if (argc != 3 || pipe(asking) != 0 || pipe(answering) != 0)
		return 1;
	round_ns = strtol(argv[2], NULL, 10) * 1000;
	pthread_t thread;
	pthread_create(&thread, NULL, answer, NULL);
	pthread_create(&thread, NULL, hibernate, NULL);
	void (*const parts[])(void) = { compute, nap, ask };
	for (long left = strtol(argv[1], NULL, 10); left; left--) {
		for (int i = 0; i < 3; i++) {
			long before = now_ns();
			parts[i]();
			spent[i] += now_ns() - before;
		}
	}
	printf("%ld %ld %ld %ld\n", spent[0], spent[1], spent[2], now_ns() - start);
	return 0;
}
