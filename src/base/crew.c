#include "base/crew.h"

#include "base/memory.h"
#include "base/threads.h"
#include "base/words.h"

/* Helpers leave so many tasks before their own to the main thread, which would else wait. */
#define LEAD 2

struct helper {
	struct crew *crew;
	pthread_t thread;
	size_t position; /* of the task that it visits next, or is visiting */
};

struct crew {
	struct crew_job *job;
	size_t size, started, slots;
	struct helper helpers[MAX_HELPERS];

	pthread_mutex_t lock;
	pthread_cond_t has_tasks, has_progress;
	size_t posted, taken; /* so far */
	size_t owners[MAX_SLOTS];
	bool is_over;
};

size_t crew_size(void)
{
	const char *chosen = getenv("SONDE_THREADS");
	uint64_t threads;
	if (!chosen || !string_to_unsigned(chosen, &threads) || !threads)
		threads = usable_cpus();
	return MIN(threads - 1, MAX_HELPERS);
}

static bool may_claim(const struct crew *crew, size_t position)
{
	size_t left_to_main = 0;
	for (size_t task = crew->taken ? crew->taken - 1 : 0; task < position; task++)
		left_to_main += crew->owners[task % crew->slots] == NO_HELPER;
	return left_to_main >= LEAD && crew->owners[position % crew->slots] == NO_HELPER;
}

static void *help(void *argument)
{
	struct helper *helper = argument;
	struct crew *crew = helper->crew;
	size_t index = (size_t)(helper - crew->helpers);
	pthread_mutex_lock(&crew->lock);
	while (!crew->is_over) {
		if (helper->position == crew->posted) {
			pthread_cond_wait(&crew->has_tasks, &crew->lock);
			continue;
		}
		size_t slot = helper->position % crew->slots;
		bool is_own = may_claim(crew, helper->position);
		if (is_own)
			crew->owners[slot] = index;
		pthread_mutex_unlock(&crew->lock);
		crew->job->visit(crew->job, index, slot, is_own);
		pthread_mutex_lock(&crew->lock);
		helper->position++;
		pthread_cond_signal(&crew->has_progress);
	}
	pthread_mutex_unlock(&crew->lock);
	return NULL;
}

struct crew *crew_new(struct crew_job *job)
{
	struct crew *crew = NEW(struct crew);
	size_t size = crew_size();
	*crew = (struct crew){ job,
			       size,
			       .slots = SLOTS_PER_THREAD * (size + 1),
			       .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
			       .has_tasks = PTHREAD_COND_INITIALIZER,
			       .has_progress = PTHREAD_COND_INITIALIZER };
	return crew;
}

void crew_free(struct crew *crew)
{
	if (!crew)
		return;
	pthread_mutex_lock(&crew->lock);
	crew->is_over = true;
	pthread_cond_broadcast(&crew->has_tasks);
	pthread_mutex_unlock(&crew->lock);
	for (size_t i = 0; i < crew->started; i++)
		pthread_join(crew->helpers[i].thread, NULL);
	free(crew);
}

static bool all_have_passed(const struct crew *crew, size_t task)
{
	for (size_t i = 0; i < crew->started; i++) {
		if (crew->helpers[i].position <= task)
			return false;
	}
	return true;
}

bool crew_vacancy(struct crew *crew, size_t *slot)
{
	*slot = crew->posted % crew->slots;
	if (crew->posted < crew->slots)
		return true;
	/* The owner of the task that was taken last still counts for the lead. */
	size_t previous = crew->posted - crew->slots;
	if (previous + 1 >= crew->taken)
		return false;
	pthread_mutex_lock(&crew->lock);
	while (crew->taken == crew->posted && !all_have_passed(crew, previous))
		pthread_cond_wait(&crew->has_progress, &crew->lock);
	bool is_vacant = all_have_passed(crew, previous);
	pthread_mutex_unlock(&crew->lock);
	return is_vacant;
}

static void start_helpers(struct crew *crew)
{
	for (; crew->started < crew->size; crew->started++) {
		struct helper *helper = &crew->helpers[crew->started];
		helper->crew = crew;
		if (!thread_start(&helper->thread, help, helper))
			return;
	}
}

void crew_post(struct crew *crew)
{
	pthread_mutex_lock(&crew->lock);
	crew->owners[crew->posted++ % crew->slots] = NO_HELPER;
	pthread_mutex_unlock(&crew->lock);
	pthread_cond_broadcast(&crew->has_tasks);
	if (crew->posted == crew->slots)
		start_helpers(crew);
}

bool crew_take(struct crew *crew, size_t *slot, size_t *helper)
{
	if (crew->taken == crew->posted)
		return false;
	pthread_mutex_lock(&crew->lock);
	size_t task = crew->taken++;
	*slot = task % crew->slots;
	*helper = crew->owners[*slot];
	while (*helper != NO_HELPER && crew->helpers[*helper].position <= task)
		pthread_cond_wait(&crew->has_progress, &crew->lock);
	pthread_mutex_unlock(&crew->lock);
	return true;
}
