/* fetched MODE: passes pointers to memory in each state that a probe can find it in. Each goes to a
 * function of this program, and to the kernel as the buffer of a read of /dev/null. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PROBED __attribute__((noipa))
#define MARK 4242 /* as their size, it tells these reads from others */
#define TEXTS 20

struct texts {
	const char *a, *b, *c, *d, *e, *f, *g, *h, *i, *j, *k, *l, *m, *n, *o, *p, *q, *r, *s, *t;
};

static size_t page;
static int null;
static volatile long seen;

PROBED void number(const long *at)
{
	syscall(SYS_read, null, at, MARK);
}
PROBED void text(const char *at)
{
	syscall(SYS_read, null, at, MARK);
}
PROBED void many(const struct texts *texts, int turn)
{
	seen = (long)texts + turn;
}

static char *map(size_t pages, int protection)
{
	return mmap(NULL, pages * page, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* The end of a page of zeros, after which nothing is mapped. */
static char *edge(void)
{
	char *start = memset(map(2, PROT_READ | PROT_WRITE), 0, page);
	munmap(start + page, page);
	return start + page;
}

/* A good one comes before each bad one, to leave its value in the kernel's buffer. */
static void numbers(void)
{
	const long seven = 7;
	const char *forbidden = map(1, PROT_NONE), *untouched = map(1, PROT_READ);
	long *end = (long *)edge();
	const void *const pointers[] = { end - 1, end, forbidden, NULL, (void *)-4096L, untouched };
	for (size_t i = 0; i < sizeof pointers / sizeof *pointers; i++) {
		number(&seven);
		number(pointers[i]);
	}
	number(end - 1);
	munmap((char *)end - page, page);
	number(end - 1);
}

static void edges(void)
{
	char *end = edge();
	text(end - 1000);
	for (size_t size = 0; size <= 17; size++)
		text(memset(end - 1 - size, 'x', size));
	text(memset(end - 1 - 256, 'x', 256));
	text(memset(end - 1 - 257, 'x', 257));
	text(end);
	end[-1] = 'x';
	text(end - 3);
}

/* Each text is 5,000 times one letter, and the letters move on with each turn. */
static void *long_texts(void *first)
{
	const char *pointers[TEXTS];
	char *memory = calloc(TEXTS, 5001);
	for (int turn = (int)(intptr_t)first; turn < (intptr_t)first + 13; turn++) {
		for (int i = 0; i < TEXTS; i++)
			pointers[i] = memset(memory + i * 5001, 'a' + (i + turn) % 26, 5000);
		many((const struct texts *)pointers, turn);
	}
	text(memory);
	return NULL;
}

PROBED void sized(const char *text, const int *numbers, int count)
{
	seen = text[0] + numbers[0] + count;
}

static void sizes(void)
{
	int numbers[1000];
	for (int i = 0; i < 1000; i++)
		numbers[i] = i;
	sized(memset(calloc(1, 4001), 'y', 4000), numbers, 1000);
}

static void move_to(int nth_cpu)
{
	static __thread cpu_set_t allowed;
	if (!CPU_COUNT(&allowed))
		sched_getaffinity(0, sizeof allowed, &allowed);
	int cpu = 0;
	while (cpu < CPU_SETSIZE && (!CPU_ISSET(cpu, &allowed) || nth_cpu--))
		cpu++;
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof one, &one);
}

PROBED long call(long id, int nth_cpu)
{
	if (nth_cpu >= 0)
		move_to(nth_cpu);
	return id + 1000000;
}

/* Stops the tracer, and fills the first CPU's ring. Calls then begin on one CPU and end on the
 * other, so that every other one loses its end, and the next its entry. */
static void losses(void)
{
	for (long id = 0; id < 10; id++)
		call(id, id & 1);
	kill(getppid(), SIGSTOP);
	move_to(0);
	for (long id = 10; id < 5000; id++)
		call(id, -1);
	for (long id = 5000; id < 5020; id++)
		call(id, id & 1);
	kill(getppid(), SIGCONT);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	page = (size_t)getpagesize();
	null = open("/dev/null", O_RDONLY);
	if (!strcmp(mode, "numbers"))
		numbers();
	if (!strcmp(mode, "edges"))
		edges();
	if (!strcmp(mode, "sized"))
		sizes();
	if (!strcmp(mode, "losses"))
		losses();
	if (!strcmp(mode, "long")) {
		pthread_t other;
		pthread_create(&other, NULL, long_texts, (void *)13);
		long_texts(NULL);
		pthread_join(other, NULL);
	}
	for (int i = 2; !strcmp(mode, "addresses") && i < argc; i++)
		number((const long *)strtoul(argv[i], NULL, 16));
}
