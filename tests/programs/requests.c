/* Serves requests from standard input. A line "COUNT MS" is COUNT calls of serve(), which are
 * numbered from 0 over all lines, and each of which takes MS milliseconds. */
#include <stdio.h>
#include <unistd.h>

volatile long latest;

__attribute__((noinline)) void serve(long number, unsigned ms)
{
	if (ms)
		usleep(ms * 1000);
	latest = number;
}

int main(void)
{
	long number = 0, count;
	for (unsigned ms; scanf("%ld %u", &count, &ms) == 2;) { /* NOLINT(cert-err34-c) */
		while (count-- > 0)
			serve(number++, ms);
		printf("served %ld\n", number);
		fflush(stdout);
	}
	return 0;
}
