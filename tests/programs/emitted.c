/* emitted MODE: gives the BPF back end's programs something to read, to drop, and to lose. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROBED __attribute__((noipa))
#define CALLS 3000

struct item {
	int number;
	const char *name;
	struct item *next;
};

static jmp_buf escape;
static volatile int sink;
long global = -77;

PROBED void say(const char *text)
{
	sink = text != NULL;
}

PROBED void list(const struct item *first, const char *text, int size)
{
	sink = first && text && size;
}

PROBED int look_up(const char *key, int number, int *found)
{
	if (number < 0)
		longjmp(escape, 1);
	*found = 2 * number;
	errno = number == CALLS / 2 ? ENOENT : 0;
	sink = key != NULL;
	return number == CALLS / 2 ? -1 : number;
}

PROBED void middle(const char *text)
{
	say(text);
	sink++;
}

PROBED void *outer(void *text)
{
	middle(text);
	sink++;
	return NULL;
}

/* A page of a file is mapped in only when it is first touched. */
static void cold(void)
{
	int fd = memfd_create("cold", 0);
	if (write(fd, "untouched", 10) == 10)
		say(mmap(NULL, 10, PROT_READ, MAP_PRIVATE, fd, 0));
}

static void family(void)
{
	pthread_t thread;
	outer("main");
	pthread_create(&thread, NULL, outer, "thread");
	pthread_join(thread, NULL);
	if (!fork())
		exit(outer("child") != NULL);
	wait(NULL);
}

static void large(void)
{
	enum { ITEMS = 1500, SIZE = 1 << 20 };
	static struct item items[ITEMS];
	for (int i = 0; i < ITEMS; i++)
		items[i] = (struct item){ i, i % 2 ? "odd" : "even",
					  i + 1 < ITEMS ? &items[i + 1] : NULL };
	char *text = calloc(SIZE + 1, 1);
	for (int i = 0; i < SIZE; i++)
		text[i] = (char)('0' + i % 10);
	list(items, text, SIZE);
}

/* Nothing empties the ring meanwhile, since the tracer is stopped. */
static void unheard(void)
{
	int found;
	kill(getppid(), SIGSTOP);
	usleep(20000);
	for (int i = 0; i < CALLS; i++)
		look_up(i == 7 ? "seventh" : "other", i, &found);
	kill(getppid(), SIGCONT);
}

/* The second call takes the frame of the first, and nothing takes that of the second. */
static void abandoned(void)
{
	int found;
	for (volatile int turn = 0; turn < 2; turn++) {
		if (!setjmp(escape))
			look_up("jump", -1, &found);
	}
}

/* Says so once for each line, and prints a sum of the probed function's code. */
static void serve(void)
{
	for (char line[64]; fgets(line, sizeof line, stdin); fflush(stdout)) {
		unsigned sum = 0;
		say("served");
		for (int i = 0; i < 32; i++)
			sum = sum * 31 + ((const volatile unsigned char *)say)[i];
		printf("%u\n", sum);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = { { "cold", cold },	      { "family", family },	  { "large", large },
		      { "unheard", unheard }, { "abandoned", abandoned }, { "serve", serve } };
	for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) {
		if (!strcmp(argv[1], modes[i].name))
			modes[i].run();
	}
	return 0;
}
