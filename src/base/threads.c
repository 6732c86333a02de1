#include "base/threads.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

size_t usable_cpus(void)
{
	cpu_set_t cpus;
	if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
		return (size_t)CPU_COUNT(&cpus);
	return (size_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1); /* more than a set holds */
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, before;
	sigfillset(&all);
	sigdelset(&all, SIGBUS); /* this one is its own, if a mapped file is cut short */
	pthread_sigmask(SIG_SETMASK, &all, &before);
	bool started = pthread_create(thread, NULL, run, argument) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}
