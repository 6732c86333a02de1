/* Functions that end in each of the ways that compilers have. */
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

volatile int sink;

KEEP __attribute__((cold)) void complain(int n)
{
	sink = n;
}

KEEP int leaf(int n)
{
	if (n > 3)
		return n;
	sink = n;
	return n * 7;
}

KEEP int with_cold_part(int n)
{
	if (leaf(n) == 9) {
		complain(n);
		return sink + n;
	}
	return leaf(n + 1) + n;
}

KEEP int with_switch(int n, int m)
{
	switch (leaf(n)) {
	case 0:
		return m;
	case 1:
		return leaf(m) + 1;
	case 2:
		return leaf(m + n) * m;
	case 3:
		return sink;
	case 4:
		return m / n;
	case 5:
		return leaf(4) - n;
	case 6:
		return m << n;
	default:
		complain(m);
		return n;
	}
}

KEEP int to_leaf(int n)
{
	return leaf(n + 1);
}

KEEP int to_leaf_in_two(int n)
{
	return to_leaf(n * 3);
}

KEEP int to_pointer(int (*function)(int))
{
	leaf(1);
	return function(2);
}

KEEP long to_library(unsigned short *state)
{
	return nrand48(state + 1);
}

KEEP size_t to_ifunc(const char *text)
{
	return strlen(text + 1);
}

KEEP void never_returns(void)
{
	abort();
}

static KEEP int unused_result(int n)
{
	sink = n;
	return n * 2 + 1000;
}

int main(int argc, char **argv)
{
	unused_result(argc);
	unused_result(argc + 1);
	return !argv;
}
