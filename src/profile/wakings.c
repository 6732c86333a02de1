#include "profile/wakings.h"

void wakings_drop(struct wakings *wakings)
{
	waking_list_drop(&wakings->list);
	interner_drop(&wakings->keys);
	interner_drop(&wakings->comms);
	open_waits_drop(&wakings->open);
}

static void count(struct wakings *wakings, struct tally wait, struct waker waker,
		  struct tally_key of_waker)
{
	uint32_t comm = interner_add_string(&wakings->comms, waker.comm);
	const uint64_t key[] = {
		(uintptr_t)wait.key.comm,
		(uintptr_t)wait.key.syscall,
		(uint64_t)wait.key.stack << 32 | of_waker.stack,
		(uint64_t)comm << 32 | waker.kind << 8 | wait.key.state,
	};
	bool added;
	uint32_t index = interner_add(&wakings->keys, key, sizeof key, &added);
	waker.comm = interner_string(&wakings->comms, comm);
	if (added)
		vec_push(&wakings->list,
			 (struct waking){ { wait.key }, waker, of_waker.stack, of_waker.cut });
	struct waking *waking = &wakings->list.at[index];
	weight_add(&waking->waiter.weight, wait.weight);
	if (waking->waker.tid != waker.tid)
		waking->waker.tid = 0;
	wakings->total_ns += wait.weight.period;
}

void wakings_add(struct wakings *wakings, const struct record *sample, uint64_t period)
{
	struct profile *profile = wakings->profile;
	uint32_t latest = profile_latest_tally(profile);
	if (latest == PROFILE_NO_TALLY) {
		wakings->waker_key = (struct tally_key){ 0 };
		return;
	}
	struct tally wait = { profile->tallies.at[latest].key, { 1, period } };
	struct tally_key of_waker = wakings->waker_key;
	wakings->waker_key = event_is_waker(sample->event) ? wait.key : (struct tally_key){ 0 };
	struct wall_sample wall;
	if (!wall_sample_decode(profile->recording, sample, &wall) || wall.state < THREAD_ASLEEP)
		return;
	const struct tally *earlier = open_waits_find(&wakings->open, sample->tid);
	if (earlier)
		weight_add(&wait.weight, earlier->weight);
	open_waits_remove(&wakings->open, sample->tid);
	if (wall.waker.kind == WAKER_NOT_YET)
		open_waits_insert(&wakings->open, sample->tid, NULL)->value = wait;
	else if (wall.waker.kind == WAKER_THREAD && of_waker.tid == wall.waker.tid)
		count(wakings, wait, wall.waker, of_waker);
	else
		count(wakings, wait, wall.waker, (struct tally_key){ 0 });
}

static int compare_longest_first(const struct waking *a, const struct waking *b)
{
	return COMPARE(b->waiter.weight.period, a->waiter.weight.period);
}

DEFINE_SORT(sort_longest_first, struct waking, compare_longest_first)

void wakings_finish(struct wakings *wakings)
{
	table_each (entry, &wakings->open)
		count(wakings, entry->value, (struct waker){ .kind = WAKER_NOT_YET, .comm = "" },
		      (struct tally_key){ 0 });
	sort_longest_first(wakings->list.at, wakings->list.count);
}
