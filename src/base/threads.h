/* base/threads.h: threads that only compute. */
#pragma once

#include <pthread.h>

#include "base/macros.h"

/* How many CPUs this process may run on. */
size_t usable_cpus(void);
/* False if it cannot be started. The thread leaves all signals to the one that waits for them. */
MUST_USE bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
