/* SDT markers with text, a struct and numbers, and a function that is inlined in two places. */
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>

struct job {
	long letter;
	const char *name;
};

__attribute__((noinline, noipa)) static void run(const char *query, struct job *job, size_t size)
{
	STAP_PROBE4(marked, start, query, job, size, job->name);
}

static volatile int sink;

static inline __attribute__((always_inline)) void leaf(int number)
{
	sink = number;
}

static inline __attribute__((always_inline)) void middle(int number)
{
	leaf(number);
	sink++;
}

__attribute__((noinline, noipa)) static void outer(int number)
{
	middle(number);
	sink++;
	leaf(number + 1);
}

int main(void)
{
	struct job job = { 'A', strdup("backup") };
	char *query = strdup("x");
	run(query, &job, 1);
	run("SELECT 1", &job, 8);
	outer(1);
	free(query);
	free((char *)job.name);
	return 0;
}
