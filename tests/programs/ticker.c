/* usage: ticker [PLUGIN]
 * Calls tick() once for each line of its input, with the number on it, and echoes the line. With
 * PLUGIN, which is this file built as a library, it loads that at the first line, and calls its
 * plugged() too. With -DREBUILT, its code lies elsewhere. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))

#ifdef REBUILT
KEEP int padding(int n)
{
	return printf("%d %d\n", n, n * n) + puts("padding");
}
#endif

#ifdef LIBRARY
volatile long plugged_latest;

KEEP void plugged(long number)
{
	plugged_latest = number;
}
#else
volatile long latest;

KEEP void tick(long number)
{
	latest = number;
}

int main(int argc, char **argv)
{
	for (char line[32]; fgets(line, sizeof line, stdin); fflush(stdout)) {
		long number = strtol(line, NULL, 10);
		tick(number);
		void *plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
		if (plugin)
			((void (*)(long))dlsym(plugin, "plugged"))(number);
		fputs(line, stdout);
	}
	return 0;
}
#endif
