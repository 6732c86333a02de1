/* usage: counted odd | counted crowd CALLS THREADS KEYS
 * Calls serve() with keys of every kind, or from many threads with so many keys. */
#include <pthread.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
#define MAX_THREADS 64

enum colour { RED, GREEN };

struct job {
	const char *name;
	long size;
	uint64_t huge;
	struct {
		enum colour colour;
		char tag[4];
		double weight;
	} kind;
	void (*done)(void);
	struct job *next;
};

static volatile long sink;
static jmp_buf escape;
static long calls, keys;

KEEP long serve(const struct job *job, int turn)
{
	if (turn < 0)
		longjmp(escape, 1);
	return turn % 3 + (job != NULL) + (sink & 0);
}

KEEP long relay(const struct job *job, int turn)
{
	return serve(job, turn); /* a tail call */
}

KEEP int split(void)
{
	int child = fork();
	sink = 0;
	return child;
}

static void on_done(void)
{
	sink = 0;
}

static void odd(void)
{
	static char lengthy[2][1000];
	for (int i = 0; i < 2; i++) {
		memset(lengthy[i], 'x', 990);
		lengthy[i][990] = (char)('a' + i);
	}
	const char *names[] = { "one", "", NULL, (char *)0x10000, lengthy[0], lengthy[1] };
	for (int turn = 0; turn < 360; turn++) {
		char copy[16];
		struct job job = { names[turn % 6],
				   (turn - 200L) * turn * turn,
				   UINT64_MAX - (uint64_t)turn,
				   { (enum colour)(turn % 2), "ab", turn % 4 / 2.0 },
				   turn % 5 ? on_done : NULL };
		/* What follows the end of a text is no part of it. */
		snprintf(copy, sizeof copy, "one%c%d", '\0', turn);
		job.name = turn % 12 ? job.name : copy;
		job.kind.tag[3] = (char)turn;
		sink += (turn % 10 ? serve : relay)(turn % 9 ? &job : NULL, turn);
	}
	if (!setjmp(escape))
		sink += serve(NULL, -1);
	if (!split())
		_exit(0);
	wait(NULL);
}

static void *work(void *unused)
{
	char name[24];
	for (long i = 0; i < calls; i++) {
		snprintf(name, sizeof name, "key%ld", i % keys);
		serve(&(struct job){ name, i }, 0);
	}
	return unused;
}

int main(int argc, char **argv)
{
	if (argc < 5) {
		odd();
		return 0;
	}
	pthread_t threads[MAX_THREADS];
	long count = strtol(argv[3], NULL, 10);
	calls = strtol(argv[2], NULL, 10);
	keys = strtol(argv[4], NULL, 10);
	for (long i = 0; i < count && i < MAX_THREADS; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (long i = 0; i < count && i < MAX_THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
