/* Calls a short function so often that, if it is probed, most of the time goes to the probe. */
#include <stdlib.h>

static volatile long sink;

__attribute__((noipa)) static long leaf(long n)
{
	return sink + n;
}

__attribute__((noipa)) static void caller(long n)
{
	sink = leaf(n) & 1;
}

int main(int argc, char **argv)
{
	for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--)
		caller(i);
	return 0;
}
