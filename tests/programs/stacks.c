/* usage: stacks SCENE
 * Each scene reaches `here` by a known chain of calls. `here` touches a fresh page, so that the
 * page-fault event takes the stack there, with no probe and no privilege. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, used))
#define INLINE static inline __attribute__((always_inline))

static volatile int sink; /* a store after a call keeps it from becoming a jump */
static volatile char *page;

#ifdef REBUILT
KEEP void impostor(void)
{
	__asm__(".fill 4096, 1, 0");
}
#endif

KEEP void here(void)
{
	*page = 1;
}

/* Defines a function that only makes `call`. */
#define CALLER(name, call)   \
	KEEP void name(void) \
	{                    \
		call;        \
		sink++;      \
	}

CALLER(inner, here())
CALLER(plain, inner())

INLINE void inlined_inner(void)
{
	here(); /* line: inner */
	sink++;
}

INLINE void inlined_outer(void)
{
	inlined_inner(); /* line: outer */
	sink++;
}

CALLER(inlined, inlined_outer())

KEEP int compare(const void *a, const void *b)
{
	here();
	return *(const int *)a - *(const int *)b;
}

KEEP void callback(void)
{
	int pair[] = { 2, 1 };
	qsort(pair, 2, sizeof *pair, compare);
	sink = pair[0];
}

KEEP void handler(int number)
{
	here();
	_exit(number != SIGSEGV);
}

KEEP void crash(volatile int *nowhere)
{
	*nowhere = 1;
}

CALLER(signalled, signal(SIGSEGV, handler); crash(NULL))

KEEP void other_stack(void)
{
	stack_t stack = { .ss_sp = malloc(1 << 17), .ss_size = 1 << 17 };
	sigaltstack(&stack, NULL);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	crash(NULL);
	sink++;
}

KEEP __attribute__((noreturn)) void die(void)
{
	here();
	_exit(0);
}

KEEP void fatal(void)
{
	sink++;
	die();
}

KEEP void descend(int depth)
{
	volatile char pad[512];
	pad[depth] = 1;
	depth > 1 ? descend(depth - 1) : here();
	sink = pad[depth];
}

/* A stack copy stops at a page that was never touched, so these fill their arrays. */
#define WITH_ARRAY(name, size)                                \
	KEEP void name(void)                                  \
	{                                                     \
		char array[size];                             \
		memset(array, sink, sizeof array);            \
		inner();                                      \
		__asm__ volatile("" ::"r"(array) : "memory"); \
	}

WITH_ARRAY(large_frame, 32 << 10)
WITH_ARRAY(huge_frame, 128 << 10)
WITH_ARRAY(vast_frame, 3 << 20)
WITH_ARRAY(endless_frame, 5 << 20)

KEEP void untouched_frame(void)
{
	char array[256 << 10];
	inner();
	__asm__ volatile("" ::"r"(array) : "memory");
}

KEEP void plunge(int depth)
{
	volatile char pad[1000];
	pad[depth] = 1;
	depth > 1 ? plunge(depth - 1) : here();
	sink = pad[depth];
}

/* The later calls are sampled after sonde has learnt that it can pass over the array. Then other
 * frames take its place. */
KEEP void lasting_frame(void)
{
	char array[300 << 10];
	for (int i = 0; i < 20; i++) {
		madvise((void *)page, 1, MADV_DONTNEED);
		inner();
		usleep(5000);
	}
	__asm__ volatile("" ::"r"(array) : "memory");
}

KEEP void replaced(void)
{
	lasting_frame();
	madvise((void *)page, 1, MADV_DONTNEED);
	plunge(400 + (sink < 0));
	sink++;
}

CALLER(vast, vast_frame())
CALLER(endless, endless_frame())
CALLER(untouched, untouched_frame())
CALLER(deep, descend(40 + sink))
CALLER(large, large_frame())
CALLER(huge, huge_frame())

KEEP void *worker(void *argument)
{
	inner();
	sink++;
	return argument;
}

KEEP void thread(void)
{
	pthread_t id;
	pthread_create(&id, NULL, worker, NULL);
	pthread_join(id, NULL);
}

CALLER(forked, fork() ? (void)wait(NULL) : inner())
CALLER(execed, execl("/proc/self/exe", "stacks", "plain", (char *)NULL))

/* The vDSO writes its result to the fresh page. */
CALLER(vdso, clock_gettime(CLOCK_MONOTONIC_COARSE, (struct timespec *)page))

/* Copies a function that keeps a frame pointer to anonymous memory, as a JIT compiler would. */
KEEP __attribute__((section("copied"))) void template(void (*call)(void))
{
	call();
	__asm__ volatile("" ::"r"(__builtin_frame_address(0)));
}

KEEP void jit(void)
{
	extern char template_start[] __asm__("__start_copied"),
		template_end[] __asm__("__stop_copied");
	size_t size = (size_t)(template_end - template_start);
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(code, template_start, size);
	__builtin___clear_cache(code, code + size);
	printf("%d %p %zx\n", getpid(), (void *)code, size);
	((void (*)(void (*)(void)))code)(inner);
	sink++;
}

/* Its stack lies within its caller's. */
KEEP void fiber(void)
{
	char stack[1 << 14];
	ucontext_t caller, own;
	getcontext(&own);
	own.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
	own.uc_link = &caller;
	makecontext(&own, plain, 0);
	swapcontext(&caller, &own);
}

#ifdef __x86_64__
/* Calls a function on another stack, and claims to be the root, as Boost's fibers do. */
void on_stack(void (*call)(void), char *top);
__asm__(".pushsection .text; .type on_stack, @function; on_stack: .cfi_startproc; .cfi_undefined rip;"
	"push %rbx; mov %rsp, %rbx; mov %rsi, %rsp; call *%rdi; mov %rbx, %rsp; pop %rbx; ret;"
	".cfi_endproc; .size on_stack, . - on_stack; .popsection");
#else
#define on_stack(call, top) ((void)(top), call())
#endif

KEEP void slowly(void)
{
	for (int i = 0; i < 10; i++) {
		usleep(50000);
		here();
	}
}

KEEP void false_root(void)
{
	_Alignas(16) char stack[1 << 14];
	on_stack(slowly, stack + sizeof stack / 2);
	slowly();
	__asm__ volatile("" ::"r"(stack) : "memory");
}

int main(int argc, char **argv)
{
#define SCENE(name)         \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = {
		SCENE(plain),	    SCENE(inlined),  SCENE(callback), SCENE(signalled),
		SCENE(other_stack), SCENE(fatal),    SCENE(deep),     SCENE(large),
		SCENE(huge),	    SCENE(thread),   SCENE(forked),   SCENE(execed),
		SCENE(vdso),	    SCENE(jit),	     SCENE(vast),     SCENE(endless),
		SCENE(untouched),   SCENE(replaced), SCENE(fiber),    SCENE(false_root),
	};
	page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
		if (strcmp(argv[1], scenes[i].name) == 0) {
			scenes[i].run();
			return 0;
		}
	}
	return 2;
}
