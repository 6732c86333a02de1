/* A server in miniature, whose answers to --by, --until, --tree and --within are known. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

struct request {
	const char *verb;
	long size;
};

static volatile long sink;
static void *volatile kept;
static jmp_buf escape;

KEEP long handle(const struct request *r)
{
	return sink += r->size;
}

KEEP void by_night(const struct request *r)
{
	sink += handle(r);
}

/* 600 GETs of 1..600 bytes, 300 PUTs of 1000, and 100 DELs of -1, which come by night. */
static void requests(void)
{
	for (long i = 1; i <= 1000; i++) {
		char verb[4];
		strcpy(verb, i <= 600 ? "GET" : i <= 900 ? "PUT" : "DEL");
		struct request r = { verb, i <= 600 ? i : i <= 900 ? 1000 : -1 };
		if (i <= 900)
			sink += handle(&r);
		else
			by_night(&r);
	}
}

KEEP void submit(int ticket)
{
	sink = ticket;
}

KEEP void complete(long ticket, int status)
{
	sink = ticket + status;
}

static void *worker(void *unused)
{
	for (long ticket = 5; ticket >= 1; ticket--) {
		if (ticket != 2 && ticket != 4)
			complete(ticket, (int)ticket % 3 ? 200 : 404);
	}
	return unused;
}

static void tickets(void)
{
	pthread_t thread;
	for (int ticket = 1; ticket <= 5; ticket++)
		submit(ticket);
	usleep(20000);
	pthread_create(&thread, NULL, worker, NULL);
	pthread_join(thread, NULL);
}

KEEP void leak(size_t size)
{
	kept = malloc(size);
}

static void leaks(void)
{
	for (size_t i = 0; i < 20; i++) {
		kept = malloc(7000 + i);
		free(kept);
		if (i % 8 == 0)
			leak(7100 + i);
	}
}

KEEP int lookup(int key)
{
	if (key < 0)
		longjmp(escape, 1);
	return key + (int)(sink & 0);
}

KEEP int from_disk(int key)
{
	return lookup(key) + 1;
}

KEEP int from_tape(int key)
{
	return lookup(key); /* a tail call */
}

KEEP int parse_word(int key)
{
	if (key == 2)
		usleep(30000);
	return lookup(key) + 1;
}

KEEP int parse_line(int words)
{
	int sum = 0;
	for (int i = 1; i <= words; i++)
		sum += parse_word(i);
	return sum;
}

static void paths(void)
{
	sink += lookup(1);
	sink += from_disk(2);
	sink += from_tape(3);
	if (!setjmp(escape))
		sink += from_disk(-4);
	sink += lookup(5);
}

KEEP void hang(int code)
{
	exit(code);
}

int main(int argc, char **argv)
{
	const char *job = argc > 1 ? argv[1] : "";
	if (strcmp(job, "requests") == 0)
		requests();
	else if (strcmp(job, "tickets") == 0)
		tickets();
	else if (strcmp(job, "leaks") == 0)
		leaks();
	else if (strcmp(job, "paths") == 0)
		paths();
	else if (strcmp(job, "parse") == 0)
		sink = parse_line(2);
	for (int i = 0; strcmp(job, "slow") == 0 && i < 6; i++, usleep(100000))
		sink += handle(&(struct request){ "GET", i });
	hang(0);
}
