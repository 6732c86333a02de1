/* x86-64: a JIT in miniature. It runs two functions in turn at one address, each from a caller of
 * its own, and then moves the second. It names them in a jitdump file, or with "map" in a map. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define TURNS 50000000

/* push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
				      0xcf, 0x75, 0xfb, 0x5d, 0xc3 };
enum { LOOP_OFFSET = 4 };
enum { LOAD, MOVE, LINES };

static FILE *file;
static volatile int calls;

#define PUT(type, ...) fwrite((type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }), 1, file)

static void put_prefix(uint32_t kind, size_t size)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	PUT(uint32_t, kind, (uint32_t)size + 16);
	PUT(uint64_t, (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
}

static void put_load(const char *name, uintptr_t at, uint32_t line)
{
	put_prefix(LINES, 16 + 16 + sizeof "made.src" + 16 + sizeof "\xff");
	PUT(uint64_t, at, 2, at);
	PUT(uint32_t, line, 0);
	fwrite("made.src", sizeof "made.src", 1, file);
	PUT(uint64_t, at + LOOP_OFFSET);
	PUT(uint32_t, line + 1, 0);
	fwrite("\xff", sizeof "\xff", 1, file);

	put_prefix(LOAD, 40 + strlen(name) + 1 + sizeof code);
	PUT(uint64_t, 0, at, at, sizeof code, line);
	fwrite(name, strlen(name) + 1, 1, file);
	fwrite(code, sizeof code, 1, file);
	fflush(file);
}

#define CALLER(name)                                                    \
	__attribute__((noipa)) static void name(char *at)               \
	{                                                               \
		((void (*)(long))memcpy(at, code, sizeof code))(TURNS); \
		calls++;                                                \
	}

CALLER(runs_first)
CALLER(runs_second)
CALLER(runs_moved)

int main(int argc, char **argv)
{
	char path[64];
	char *area = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int has_map = argc > 1 && strcmp(argv[1], "map") == 0;
	snprintf(path, sizeof path, has_map ? "/tmp/perf-%d.map" : "jit-%d.dump", getpid());
	file = fopen(path, "w+");
	if (!file || area == MAP_FAILED)
		return 1;
	if (has_map) { /* at its exit, as Java writes it */
		runs_first(area);
		fprintf(file, "%p %zx first\n", (void *)area, sizeof code);
		return puts(path) < 0;
	}
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
		return 1;
	PUT(uint32_t, 0x4a695444, 1, 40, 0, 0, (uint32_t)getpid());
	PUT(uint64_t, 0, 0);
	put_load("first", (uintptr_t)area, 10);
	runs_first(area);
	usleep(2000); /* more than the error in comparing two clocks */
	put_load("second", (uintptr_t)area, 20);
	usleep(2000);
	runs_second(area);
	char *moved = area + PAGE / 2;
	put_prefix(MOVE, 48);
	PUT(uint64_t, 0, (uintptr_t)moved, (uintptr_t)area, (uintptr_t)moved, sizeof code, 20);
	fflush(file);
	usleep(2000);
	runs_moved(moved);
	return 0;
}
