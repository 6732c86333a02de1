/* usage: unusual WAY [COUNT]
 * Gets into an unusual state, says "ready", and then calls burn() COUNT times or until it is
 * killed. leaves: its first thread exits.       memfd: it runs itself from a memfd. copies: it puts
 * a copy of burn's page in its place, as loaders of huge pages do. replaces: it puts other code
 * there, as a JIT might once a library has gone. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define LARGEST_PAGE 65536

volatile long sum;
static long count = LONG_MAX;

__attribute__((noipa, aligned(LARGEST_PAGE), section("own_page"))) void burn(long turns)
{
	for (long i = 0; i < turns; i++)
		sum += i;
}

__attribute__((noipa)) void *work(void *argument)
{
	puts("ready");
	fflush(stdout);
	while (count--)
		burn(1000000);
	return argument;
}

int main(int argc, char **argv)
{
	static char copy[LARGEST_PAGE];
	size_t size = (size_t)getpagesize();
	count = argc > 2 ? strtol(argv[2], NULL, 10) : count;
	if (!strcmp(argv[1], "leaves")) {
		pthread_t thread;
		pthread_create(&thread, NULL, work, NULL);
		pthread_exit(NULL);
	} else if (!strcmp(argv[1], "memfd")) {
		int fd = memfd_create("app", MFD_CLOEXEC);
		sendfile(fd, open(argv[0], O_RDONLY), NULL, INT_MAX);
		argv[1][0] = '-';
		return fexecve(fd, argv, environ);
	} else if (argv[1][0] != '-') {
		memcpy(copy, (void *)burn, size);
		if (!strcmp(argv[1], "replaces"))
			copy[1024] ^= 1;
		if (mmap((void *)burn, size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
			return 1;
		memcpy((void *)burn, copy, size);
		__builtin___clear_cache((char *)burn, (char *)burn + size);
		mprotect((void *)burn, size, PROT_READ | PROT_EXEC);
	}
	return work(NULL) != NULL;
}
