/* usage: moves_text CALLS GATE_BEFORE GATE_AFTER
 * Puts an anonymous copy in place of the page that holds moved(), as loaders of huge pages do, and
 * then calls it. It waits for the file GATE_BEFORE before the move, and for GATE_AFTER after it. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

volatile long latest;

__attribute__((noinline, aligned(65536))) void moved(long number)
{
	latest = number;
}

static void await(const char *gate)
{
	while (access(gate, F_OK) != 0)
		usleep(5000);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	await(argv[2]);
	size_t size = (size_t)getpagesize();
	void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(copy, (void *)moved, size);
	__builtin___clear_cache(copy, (char *)copy + size);
	if (mprotect(copy, size, PROT_READ | PROT_EXEC) != 0 ||
	    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)moved) == MAP_FAILED)
		return 1;
	puts("moved");
	fflush(stdout);
	await(argv[3]);
	for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
		moved(i);
	return 0;
}
