/* What the tests watch: sonde itself, doing something whose trace is known. */
#include <fcntl.h>
#include <search.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "selftest/cases.h"

#define SPIN_NS (60 * NS_PER_MS)
#define TURNS_A_CALL 1000000
#define LARGE_FRAME_SIZE 16384

/* The build exports these functions, so that their names outlast strip and LTO. Each uses its
 * callee's result, so that no call becomes a jump. */
#if __has_attribute(noipa)
#define LINK __attribute__((noipa, used, visibility("default")))
#else
#define LINK __attribute__((noinline, used, visibility("default")))
#endif

LINK int sonde_chain_leaf(void);
LINK int sonde_chain_large_frame(void);
LINK int sonde_chain_grown_frame(size_t size);
LINK int sonde_chain_callback(const void *key, const void *element);
LINK int sonde_chain_search(void);
LINK int sonde_chain_plain(void);
LINK int sonde_chain_root(void);

const char *const chain_names[CHAIN_LENGTH] = {
	"sonde_chain_leaf",
	"sonde_chain_large_frame",
	"sonde_chain_grown_frame",
	"sonde_chain_callback",
	"lfind",
	"sonde_chain_search",
	"sonde_chain_plain",
	"sonde_chain_root",
};

/* It needs no frame: on most machines its caller is only in the link register. */
int sonde_chain_leaf(void)
{
	for (int i = 0; i < TURNS_A_CALL; i++)
		__asm__ volatile("");
	return 1;
}

/* Every page is touched, since the kernel's copy of a stack ends at the first that is not. */
int sonde_chain_large_frame(void)
{
	volatile char filler[LARGE_FRAME_SIZE];
	for (size_t i = 0; i < sizeof filler; i++)
		filler[i] = 0;
	uint64_t end = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + SPIN_NS;
	do
		filler[0] = (char)sonde_chain_leaf();
	while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < end);
	return filler[0];
}

/* Its frame is found by the frame pointer, not the stack pointer. */
int sonde_chain_grown_frame(size_t size)
{
	volatile char *filler = __builtin_alloca(size);
	filler[0] = (char)sonde_chain_large_frame();
	return filler[0];
}

int sonde_chain_callback(const void *key, const void *element UNUSED)
{
	return !sonde_chain_grown_frame(*(const volatile size_t *)key);
}

/* Unlike qsort and bsearch, lfind is one frame in every libc, and is never inlined. */
int sonde_chain_search(void)
{
	size_t key = 200, count = 1;
	return lfind(&key, &key, &count, sizeof key, sonde_chain_callback) != NULL;
}

int sonde_chain_plain(void)
{
	volatile int found = sonde_chain_search();
	return found;
}

int sonde_chain_root(void)
{
	volatile int found = sonde_chain_plain();
	return found;
}

/* In several ways, since a kernel may have inlined the copying of the name into some of them.
 * The files need not exist. */
static void look_up(char *const *paths)
{
	for (; *paths; paths++) {
		UNUSED AUTO_FD fd = open(*paths, O_PATH | O_CLOEXEC);
		struct stat info;
		(void)stat(*paths, &info);
		(void)access(*paths, F_OK);
		/* The flag is refused, so nothing is run. */
		syscall(SYS_execveat, AT_FDCWD, *paths, paths, environ, AT_REMOVEDIR);
	}
}

/* perf's test of enums in `trace` watches these calls. The kernel refuses their flags. */
static void add_landlock_rules(void)
{
	const uint64_t rule[2] = { 0 };
	for (int type = 1; type <= 2; type++)
		syscall(SYS_landlock_add_rule, 11, type, rule, 45);
}

struct error *test_workload_run(const char *name, char *const *arguments)
{
	if (strcmp(name, "chain") == 0)
		return sonde_chain_root() ? NULL : error_new(ERR_FAILED, "lfind made no call");
	if (strcmp(name, "lookup") == 0)
		look_up(arguments);
	else if (strcmp(name, "landlock") == 0)
		add_landlock_rules();
	else
		return error_hint(error_new(ERR_USAGE, "there is no workload '%s'", name),
				  "the workloads are chain, lookup and landlock");
	return NULL;
}
