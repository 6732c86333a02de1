/* Functions that end in a jump through a pointer, or into an IFUNC. Each is called only a few
 * times, and at once. With LIBRARY, the first is in a library. */
#include <stdlib.h>
#include <string.h>

#define PROBED __attribute__((noinline, noipa))

int apply(int (*function)(int), int number);

#ifndef CALLER
PROBED int apply(int (*function)(int), int number)
{
	return function(number);
}
#endif

#ifndef LIBRARY
static int twice(int number)
{
	return 2 * number;
}

PROBED int apply_twice(int number)
{
	return apply(twice, number);
}

PROBED size_t measure(const char *text)
{
	return strlen(text);
}

int main(void)
{
	int sum = apply_twice(1) + apply(abs, -7);
	char *(*volatile copy)(const char *) = strdup;
	char *text = copy("copied");
	size_t (*volatile count)(const char *) = measure;
	sum += (int)count(text);
	free(text);
	return sum != 15;
}
#endif
