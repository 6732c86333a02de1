/* What a server passes around: untyped contexts, buffers, lists, callbacks and out-parameters. */
#define _GNU_SOURCE 1
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

enum state { IDLE, BUSY, DEAD };

struct link {
	struct link *next;
};

struct job {
	int id;
	const char *name;
	struct link queue;
	struct job *next;
	void (*done)(struct job *);
};

volatile long sink;
enum state state;

KEEP void finish(struct job *job)
{
	sink = job->id;
}

KEEP void run(void *context, int n, struct link *entry, struct job *head)
{
	sink = (long)context + n + (long)entry + (long)head;
}

KEEP void parse(const char *pos, const char *end, const short *words, int count)
{
	sink = end - pos + words[count - 1];
}

KEEP int fill(char *buffer, int *out)
{
	memcpy(buffer, "o\0k!", 4);
	*out += 5;
	return 3;
}

KEEP void bulk(const char *text, const int *numbers, struct job *head)
{
	sink = (long)text + (long)numbers + (long)head;
}

static char text[65536 + 1];
static int numbers[1024];
static struct job many[1024];

int main(void)
{
	struct job jobs[3] = { { 1, "first", .next = jobs + 1, finish },
			       { 2, "second", .next = jobs + 2 },
			       { 3, "third" } };
	char buffer[8] = "before";
	int out = 10;
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof cpus, &cpus);
	fprintf(stderr, "{\"pid\":%d,\"cpu\":%d,\"size\":%zu}\n", getpid(), sched_getcpu(),
		sizeof(struct job));

	run(jobs, 1, &jobs[1].queue, jobs);
	jobs[2].next = jobs;
	run(jobs + 1, 2, &jobs[2].queue, jobs + 1);
	const char *request = "GET\1/ and more";
	parse(request, request + 5, (short[]){ 7, -8, 9 }, 3);
	fill(buffer, &out);

	memset(text, 'x', sizeof text - 1);
	for (int i = 0; i < 1024; i++) {
		numbers[i] = many[i].id = i;
		many[i].next = i < 1023 ? &many[i + 1] : NULL;
	}
	bulk(text, numbers, many);
	return 0;
}
