/* Threads that stand still in known places. It prints "ready" once they have all been started,
 * and a line for each call that is disturbed.
 * usage: hung [IDLE-THREADS [spin]] */
#define _GNU_SOURCE
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, noclone))

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t robust, inheriting, queue = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both;
static volatile int sink;

static void disturbed(const char *call)
{
	dprintf(STDOUT_FILENO, "disturbed: %s\n", call);
}

static inline __attribute__((always_inline)) void take(pthread_mutex_t *mutex)
{
	sink = pthread_mutex_lock(mutex);
	sink++;
}

KEEP static void *cross(void *first)
{
	pthread_mutex_lock(first);
	pthread_barrier_wait(&both);
	take(first == &left ? &right : &left);
	return NULL;
}

KEEP static void *lock(void *mutex)
{
	take(mutex);
	return NULL;
}

KEEP static void *lock_for_an_hour(void *mutex)
{
	sink = pthread_mutex_timedlock(mutex, &(struct timespec){ time(NULL) + 3600 });
	return NULL;
}

KEEP static void *idle(void *unused)
{
	pthread_mutex_lock(&queue);
	for (;;)
		pthread_cond_wait(&work, &queue);
	return unused;
}

/* A stop would make this call fail. */
KEEP static void poll_events(void)
{
	struct epoll_event event;
	for (int fd = epoll_create1(0);; disturbed("epoll_wait"))
		epoll_wait(fd, &event, 1, -1);
}

/* Its stack is larger than a sample can hold. */
KEEP static int descend(int depth)
{
	volatile char room[4096];
	room[0] = (char)depth;
	if (depth)
		room[1] = (char)descend(depth - 1);
	else if (!sink || depth < 1)
		poll_events();
	return room[0];
}

KEEP static void *deep(void *unused)
{
	sink = descend(40);
	return unused;
}

/* Only the frame pointer tells where this frame ends. */
KEEP static void *stretchy(void *size)
{
	volatile char *room = alloca((size_t)size);
	for (room[0] = 0; !room[0]; disturbed("pause"))
		pause();
	return NULL;
}

KEEP static void in_handler(int signal)
{
	for (sink = signal;; disturbed("pause"))
		pause();
}

KEEP static void *signalled(void *unused)
{
	static char other_stack[1 << 17];
	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof other_stack }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = in_handler, .sa_flags = SA_ONSTACK },
		  NULL);
	sink = raise(SIGUSR1);
	return unused;
}

KEEP static void *spin(void *unused)
{
	for (;;)
		sink++;
	return unused;
}

static void start(const char *name, void *(*function)(void *), void *argument)
{
	pthread_t thread;
	pthread_create(&thread, NULL, function, argument);
	pthread_setname_np(thread, name);
}

static void hold(pthread_mutex_t *mutex, int robustness, int protocol)
{
	pthread_mutexattr_t kind;
	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setrobust(&kind, robustness);
	pthread_mutexattr_setprotocol(&kind, protocol);
	pthread_mutex_init(mutex, &kind);
	pthread_mutex_lock(mutex);
}

int main(int argc, char **argv)
{
	static pthread_mutex_t plain;
	hold(&plain, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
	hold(&robust, PTHREAD_MUTEX_ROBUST, PTHREAD_PRIO_NONE);
	hold(&inheriting, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_INHERIT);
	pthread_barrier_init(&both, NULL, 2);
	start("left", cross, &left);
	start("right", cross, &right);
	start("robust", lock, &robust);
	start("inheriting", lock, &inheriting);
	start("timed", lock_for_an_hour, &plain);
	start("deep", deep, NULL);
	start("stretchy", stretchy, (void *)(size_t)(100 + argc));
	start("signalled", signalled, NULL);
	for (int i = argc > 1 ? atoi(argv[1]) : 0; i > 0; i--)
		start("idle", idle, NULL);
	if (argc > 2)
		start("spin", spin, NULL);
	dprintf(STDOUT_FILENO, "ready\n");
	for (;; disturbed("pause"))
		pause();
}
