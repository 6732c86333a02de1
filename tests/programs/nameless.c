/* Spends its time in two functions, at many addresses of each. Built stripped, it has no names. */
#include <stdlib.h>

static volatile long sink;

#define WORK(turns)                          \
	for (long i = 0; i < (turns); i++) { \
		sink += sink / (i | 1);      \
		sink ^= sink % (i | 3);      \
	}

__attribute__((noipa)) static long first(long turns)
{
	WORK(turns)
	return 41;
}

__attribute__((noipa)) static long second(long turns)
{
	WORK(turns)
	return 42;
}

int main(int argc, char **argv)
{
	long turns = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	return first(turns) + second(turns) != 83;
}
