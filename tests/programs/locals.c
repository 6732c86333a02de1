/* Thread-local variables and errno. With LIBRARY, a library; else a program, which loads the
 * library that its argument names. Each of two threads gives every variable its own value. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stddef.h>

#define PROBED __attribute__((noinline, noipa))

#ifdef LIBRARY
__thread long shared_count = 7;
static __thread struct {
	char tag;
	int depth;
} own_state __attribute__((aligned(64)));
int shared_total = 55;

PROBED void library_idle(int number)
{
	__asm__ volatile("" : : "r"(number));
}

PROBED int library_work(int number)
{
	shared_count = 100 + number;
	own_state.depth += 200 + number;
	errno = 30 + number;
	library_idle(number);
	return own_state.depth;
}
#else
__thread char small = 'a';
__thread int own_number __attribute__((aligned(128)));
static void (*idle)(int);
static int (*work)(int);

#ifdef LINKED
void library_idle(int number);
int library_work(int number);
#endif

PROBED int try_open(const char *path, int number)
{
	own_number = number;
	small += (char)number;
	return open(path, O_RDONLY) + 1;
}

PROBED void finish(void)
{
	__asm__ volatile("");
}

static void *run(void *argument)
{
	int number = (int)(size_t)argument;
	try_open(number == 1 ? "/none/such" : "/dev/null/under", number);
	if (work) {
		idle(0);
		work(number);
	}
	finish();
	return NULL;
}

int main(int argc, char **argv)
{
#ifdef LINKED
	idle = library_idle;
	work = library_work;
#elif !defined STATIC
	void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
	idle = library ? dlsym(library, "library_idle") : NULL;
	work = library ? dlsym(library, "library_work") : NULL;
#endif
	pthread_t thread;
	run((void *)1);
	pthread_create(&thread, NULL, run, (void *)2);
	return pthread_join(thread, NULL);
}
#endif
