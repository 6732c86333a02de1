#include "process/shedding.h"

#include <malloc.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/words.h"
#include "kernel/system_files.h"

#define LOOK_INTERVAL_NS (10 * NS_PER_MS)
/* Where the budget cannot be kept, the next try waits for this much growth or time. */
#define GROWTH ((size_t)8 << 20)
#define RETRY_NS (2 * NS_PER_S)
/* What was needed more lately would only be loaded again. The second holds far over the budget. */
#define IDLE_NS (5 * NS_PER_S)
#define BRIEF_IDLE_NS (100 * NS_PER_MS)
/* A file that had to be loaded again is kept until it has gone unused for this many times as long
 * as loading takes. Else two large ones could drive each other out for good. */
#define PATIENCE 10

DEFINE_NUMBER_TABLE(seen_pids, bool)

static size_t resident_size(void)
{
	AUTO(arena) scratch = { 0 };
	char *pages = system_text(&scratch, "/proc/self/statm");
	if (!pages)
		return 0;
	next_number(&pages, 10);
	return next_number(&pages, 10) * (size_t)getpagesize();
}

/* `fresh` may be NULL: the file is then sought again when it is needed. */
static void replace_file(struct images *images, struct image *image, struct binary *fresh)
{
	inlines_free(TAKE(image->inlines));
	rules_free(TAKE(image->rules));
	binary_free(image->bin);
	image->bin = fresh;
	image->file_sought = image->inlines_sought = image->symbols_sought = false;
	image->patience_ns = PATIENCE * image->load_ns;
	image->used_ns = image->load_ns = 0;
	images->rules_version++;
}

static void close_unmapped(struct images *images, struct tasks *tasks, struct image_list *open)
{
	AUTO(image_list) mapped = { 0 };
	AUTO_FREE bool *is_mapped = NEW_ARRAY(bool, images->by_identity.count);
	AUTO(seen_pids) seen = { 0 };
	table_each (entry, &tasks->threads) {
		const struct process *process = entry->value.process;
		bool is_new = false;
		if (!entry->value.exit_number)
			seen_pids_insert(&seen, process->pid, &is_new);
		if (!is_new)
			continue;
		mapped.count = 0;
		space_list_images(&process->space, &mapped);
		vec_each (image, &mapped)
			is_mapped[(*image)->object.index] = true;
	}
	vec_each (image, open) {
		if (!is_mapped[(*image)->object.index])
			replace_file(images, *image, NULL);
	}
}

/* A file that was just opened takes next to no memory, and still outlasts its replacement. */
static void open_anew(struct images *images, struct image *image)
{
	AUTO(binary) *fresh = NULL;
	if (error_tolerate(
		    binary_open(binary_path(image->bin), binary_search(image->bin), &fresh)) &&
	    image->object.build_id.size &&
	    build_id_equal(binary_build_id(fresh), &image->object.build_id))
		replace_file(images, image, TAKE(fresh));
	image->used_ns = 0;
}

static int compare_uses(struct image *const *a, struct image *const *b)
{
	return COMPARE((*a)->used_ns, (*b)->used_ns);
}

DEFINE_SORT(sort_by_use, struct image *, compare_uses)

static bool is_over(size_t budget)
{
	malloc_trim(0);
	return resident_size() > budget;
}

static void shed(struct images *images, struct tasks *tasks, size_t budget)
{
	AUTO(image_list) open = { 0 };
	table_each (entry, &images->by_identity) {
		struct image *image = entry->value;
		if (image->bin)
			binary_release_pages(image->bin);
		if (image->bin && image->kind == IMAGE_FILE &&
		    images->shedding.now_ns - image->used_ns >= image->patience_ns)
			vec_push(&open, image);
	}
	if (!is_over(budget))
		return;
	close_unmapped(images, tasks, &open);
	sort_by_use(open.at, open.count);
	vec_each (each, &open) {
		struct image *image = *each;
		if (!image->used_ns)
			continue;
		uint64_t idle_ns = images->shedding.now_ns - image->used_ns;
		if (idle_ns < BRIEF_IDLE_NS ||
		    !is_over(idle_ns < IDLE_NS ? budget + budget / 2 : budget))
			break;
		open_anew(images, image);
	}
	malloc_trim(0);
}

void images_shed(struct images *images, struct tasks *tasks, size_t budget)
{
	uint64_t now = clock_now_ns();
	if (now - images->shedding.now_ns < LOOK_INTERVAL_NS)
		return;
	images->shedding.now_ns = now;
	size_t size = resident_size();
	if (size <= budget || now < images->shedding.rested_ns ||
	    (size < images->shedding.size_after + GROWTH && now < images->shedding.retry_ns))
		return;
	shed(images, tasks, budget - MIN(budget, GROWTH));
	images->shedding.size_after = resident_size();
	images->shedding.rested_ns = now + 2 * (clock_now_ns() - now); /* at most half the time */
	images->shedding.retry_ns = now + RETRY_NS;
}
