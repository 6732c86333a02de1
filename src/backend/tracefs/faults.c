#include "backend/tracefs/faults.h"

#include <sys/auxv.h>
#include <unistd.h>

/* More than one hit can touch. Others are left by system calls, and by hits that were filtered. */
#define MAX_PAGES 2048

static const struct {
	const char *name;
	uint64_t config;
} events[] = {
	{ "page-faults:k", PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults:k", PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults:k", PERF_COUNT_SW_PAGE_FAULTS_MAJ },
};

/* A program's first stack lies just below a power of two, where its addresses end unless it asks
 * for higher ones. x86 keeps the last page back. */
static uint64_t find_user_end(uint64_t page_size)
{
	uint64_t stack = getauxval(AT_RANDOM);
	return (UINT64_MAX >> __builtin_clzll(stack)) + 1 - page_size;
}

void faults_watch(struct faults *faults, struct event_requests *requests)
{
	faults->first_request = requests->count;
	faults->request_count = COUNT(events);
	faults->page_size = (uint64_t)getpagesize();
	faults->user_end = find_user_end(faults->page_size);
	for (size_t i = 0; i < COUNT(events); i++)
		vec_push(requests,
			 (struct event_request){ .name = events[i].name,
						 .attr = { .type = PERF_TYPE_SOFTWARE,
							   .config = events[i].config,
							   .sample_period = 1,
							   .sample_type = PERF_SAMPLE_ADDR,
							   .exclude_user = true,
							   .exclude_hv = true },
						 .stack.mode = STACK_NONE,
						 .is_internal = true });
}

static void remove_pages(struct numbers *pages, size_t index, size_t count)
{
	pages->count -= count;
	memmove(pages->at + index, pages->at + index + count,
		(pages->count - index) * sizeof *pages->at);
}

bool faults_note(struct faults *faults, const struct record *record)
{
	if (record->type == PERF_RECORD_EXIT)
		faults_forget(faults, record->task.tid);
	if (record->type != PERF_RECORD_SAMPLE ||
	    record->event->index - faults->first_request >= faults->request_count)
		return false;
	struct numbers *pages =
		&pages_by_thread_insert(&faults->unresolved, record->tid, NULL)->value;
	uint64_t page = record->sample.addr / faults->page_size;
	size_t end = pages->count;
	while (end && pages->at[end - 1] != page)
		end--;
	if (end)
		remove_pages(pages, end - 1, 1);
	if (record->event->attr.config != PERF_COUNT_SW_PAGE_FAULTS)
		return true;
	if (pages->count == MAX_PAGES)
		remove_pages(pages, 0, MAX_PAGES / 4);
	vec_push(pages, page);
	return true;
}

bool faults_failed_at(const struct faults *faults, uint32_t tid, uint64_t address)
{
	const struct numbers *pages = pages_by_thread_find(&faults->unresolved, tid);
	return address >= faults->user_end ||
	       (pages && numbers_contain(pages, address / faults->page_size));
}

void faults_forget(struct faults *faults, uint32_t tid)
{
	struct numbers *pages = pages_by_thread_find(&faults->unresolved, tid);
	if (!pages)
		return;
	numbers_drop(pages);
	pages_by_thread_remove(&faults->unresolved, tid);
}

void faults_drop(struct faults *faults)
{
	table_each (entry, &faults->unresolved)
		numbers_drop(&entry->value);
	pages_by_thread_drop(&faults->unresolved);
}
