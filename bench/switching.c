/* usage: switching SECONDS PAIRS IDLE
 * Pairs of a client and a server pass requests over sockets on one CPU, beside IDLE threads that
 * sleep. The work of a request is sized for 50,000 context switches a second.
 * Prints the requests, the switches and the seconds of CPU time, each for one second. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define REQUEST_NS 33000 /* and two switches */

static atomic_long served;

static long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static long steps;

static __attribute__((noinline)) void work(void)
{
	unsigned long seed = 1;
	for (long i = 0; i < steps; i++) {
		seed = seed * 31 + (seed >> 7);
		__asm__ volatile("" : "+r"(seed));
	}
}

static void *serve(void *argument)
{
	int fd = (int)(long)argument;
	for (char byte; read(fd, &byte, 1) == 1; served++) {
		work();
		if (write(fd, &byte, 1) != 1)
			break;
	}
	return NULL;
}

static void *ask(void *argument)
{
	int fd = (int)(long)argument;
	char byte = 0;
	while (write(fd, &byte, 1) == 1 && read(fd, &byte, 1) == 1)
		;
	return NULL;
}

static void *rest(void *argument)
{
	pause();
	return argument;
}

/* All runs of a comparison must do the same work, so the first one leaves its size in a file. */
static void size_work(void)
{
	FILE *kept = fopen("switching.steps", "a+");
	if (fscanf(kept, "%ld", &steps) != 1) {
		long best = 0;
		steps = 100000;
		for (int try = 0; try < 200; try++) {
			long start = now_ns();
			work();
			long took = now_ns() - start;
			best = best && best < took ? best : took;
		}
		steps = steps * REQUEST_NS / best;
		fprintf(kept, "%ld\n", steps);
	}
	fclose(kept);
}

static double cpu_seconds(const struct rusage *usage)
{
	return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
	       (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 1;
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(0, &one);
	sched_setaffinity(0, sizeof one, &one);
	size_work();
	pthread_t thread;
	for (int i = atoi(argv[3]); i > 0; i--)
		pthread_create(&thread, NULL, rest, NULL);
	for (int i = atoi(argv[2]), ends[2]; i > 0; i--) {
		socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
		pthread_create(&thread, NULL, serve, (void *)(long)ends[0]);
		pthread_create(&thread, NULL, ask, (void *)(long)ends[1]);
	}
	usleep(500000);
	struct rusage before, after;
	getrusage(RUSAGE_SELF, &before);
	long start = now_ns(), served_before = served;
	sleep((unsigned)atoi(argv[1]));
	getrusage(RUSAGE_SELF, &after);
	double seconds = (double)(now_ns() - start) / 1e9;
	long switches = after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw - before.ru_nivcsw;
	printf("%.0f %.0f %.4f\n", (double)(served - served_before) / seconds,
	       (double)switches / seconds, (cpu_seconds(&after) - cpu_seconds(&before)) / seconds);
	return 0;
}
