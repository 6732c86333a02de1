#include "base/listing.h"

#define TASK_NS 500000

struct listing_task {
	size_t first, end;
	struct text text;
};

struct listing_run {
	struct crew_job job;
	struct listing *listing;
	struct listing_task tasks[MAX_SLOTS];
};

static void listing_run_drop(struct listing_run *run)
{
	for (size_t i = 0; i < MAX_SLOTS; i++)
		text_drop(&run->tasks[i].text);
}

static void do_task(struct crew_job *job, size_t thread, size_t slot, bool is_own)
{
	struct listing_run *run = CONTAINER_OF(job, struct listing_run, job);
	if (!is_own)
		return;
	struct listing_task task = run->tasks[slot]; /* a copy shares no cache line with others */
	task.text.count = 0;
	run->listing->add(run->listing, thread, task.first, task.end, &task.text);
	run->tasks[slot].text = task.text;
}

struct error *listing_write(struct listing *listing, struct output *output)
{
	AUTO(listing_run) run = { { do_task }, listing };
	AUTO(crew) *crew = crew_new(&run.job);
	for (size_t next = 0, slot, helper;;) {
		while (next < listing->count && crew_vacancy(crew, &slot)) {
			run.tasks[slot].first = next;
			for (size_t cost = 0; next < listing->count && cost < TASK_NS; next++)
				cost += listing->cost(listing, next);
			run.tasks[slot].end = next;
			crew_post(crew);
		}
		if (!crew_take(crew, &slot, &helper))
			return NULL;
		if (helper == NO_HELPER)
			do_task(&run.job, MAX_HELPERS, slot, true);
		TRY(output_write(output, &run.tasks[slot].text));
	}
}
