/* Calls that end in each of the ways that compilers have. The first argument is a depth. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

volatile int sink;

KEEP int descend(int n)
{
	int depth = n ? descend(n - 1) + 1 : 0;
	sink = depth;
	return depth;
}

KEEP int pong(int n);

KEEP int ping(int n)
{
	return n ? pong(n - 1) : 100;
}

KEEP int pong(int n)
{
	return n ? ping(n - 1) : 200;
}

KEEP __attribute__((cold)) void complain(int n)
{
	sink = n;
}

KEEP int with_cold_part(int n)
{
	if (n == 2) {
		complain(n);
		return sink - 9;
	}
	return n + 1;
}

/* ppc64le and s390x return on a condition. */
KEEP long early(long n)
{
	if (n > 1)
		return n;
	sink = 1;
	return n - 7;
}

KEEP long to_early(long n)
{
	return early(n + 1);
}

KEEP long to_pointer(long n, long (*function)(long))
{
	return function(n);
}

KEEP long to_library(const char *n)
{
	return strtol(n, NULL, 10);
}

KEEP long to_ifunc(const char *n)
{
	return (long)strlen(n);
}

struct node {
	struct node *next;
	int id;
};

/* Its first instruction is the head of its loop. */
KEEP struct node *last(struct node *node)
{
	while (node->next)
		node = node->next;
	return node;
}

/* No caller uses the result, so the compiler does not compute it. */
static __attribute__((noinline)) int twice(int n)
{
	sink = n;
	return n * 2 + 1000;
}

int main(int argc, char **argv)
{
	struct node nodes[] = { { nodes + 1 }, { nodes + 2 }, { nodes + 3 }, { NULL, 4 } };
	sink = descend(argc > 1 ? atoi(argv[1]) : 2);
	sink = ping(3) + ping(2);
	for (int n = 0; n < 3; n++)
		sink = with_cold_part(n) + (int)to_early(n);
	sink = (int)to_library("42") + last(nodes)->id;
	sink = (int)(to_ifunc("four") + to_pointer(1, early));
	twice(argc);
	twice(argc + 1);
	/* Where such a call ends is learnt from the first ones, so these go on for a while. */
	long (*volatile unknown)(long, long (*)(long)) = to_pointer;
	for (long n = 2; argc > 2 && n < 3000; n++) {
		sink = (int)unknown(n, early);
		usleep(1000);
	}
	return 0;
}
