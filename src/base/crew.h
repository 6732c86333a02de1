/* base/crew.h: helper threads that work ahead of the main one, on a row of tasks.
 *
 * The main thread posts tasks into a ring of slots, and later takes them in the same order. By then
 * a helper has either done a task, or has left it to the main thread. So results are used in order,
 * and are the same whoever made them. Every helper sees every task, also those it does not do. */
#pragma once

#include "base/macros.h"

#define MAX_HELPERS 7
#define SLOTS_PER_THREAD 4
#define MAX_SLOTS (SLOTS_PER_THREAD * (MAX_HELPERS + 1))
#define NO_HELPER SIZE_MAX

/* Its owner embeds this. */
struct crew_job {
	/* Runs on a helper's thread. Unless `is_own`, another thread may be at the slot too. */
	void (*visit)(struct crew_job *job, size_t helper, size_t slot, bool is_own);
};

/* How many helpers there is a CPU for. SONDE_THREADS sets the number of threads instead. */
size_t crew_size(void);

struct crew;

/* Helpers start once the ring is full, so a small job has none. */
struct crew *crew_new(struct crew_job *job);
void crew_free(struct crew *crew); /* accepts NULL; waits for the visits under way */
DEFINE_DROP(crew)

/* The slot to fill for the next task. False if the ring is full and has tasks to take. */
bool crew_vacancy(struct crew *crew, size_t *slot);
void crew_post(struct crew *crew);
/* The oldest task, and the helper that has done it. The slot is the caller's until it next calls
 * crew_vacancy or crew_take. False if there is no task. */
bool crew_take(struct crew *crew, size_t *slot, size_t *helper);
