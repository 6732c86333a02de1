#include "profile/live_profile.h"

static uint64_t hash_key(struct tally_key key)
{
	uint64_t code = (uint64_t)key.leaf << 32 | key.stack;
	uint64_t thread = (uintptr_t)key.comm + ((uint64_t)key.tid << 32 | key.cpu);
	uint64_t rest = key.time + ((uint64_t)key.values << 32 | key.event);
	return hash_pair(hash_pair(code, thread), rest + (uintptr_t)key.syscall + key.state);
}

static bool equal_keys(struct tally_key a, struct tally_key b)
{
	return a.stack == b.stack && a.leaf == b.leaf && a.comm == b.comm && a.event == b.event &&
	       a.pid == b.pid && a.tid == b.tid && a.cpu == b.cpu && a.time == b.time &&
	       a.values == b.values && a.in_kernel == b.in_kernel && a.cut == b.cut &&
	       a.syscall == b.syscall && a.state == b.state;
}

DEFINE_TABLE(tally_indexes, struct tally_key, uint32_t, hash_key, equal_keys)

/* The part of a profile that is made anew to forget something. */
struct generation {
	struct tallies tallies;
	struct interner lists, texts;
	struct tally_indexes carried; /* where those that were carried over are now */
	struct ids values;
};

static void generation_drop(struct generation *old)
{
	tallies_drop(&old->tallies);
	interner_drop(&old->lists);
	interner_drop(&old->texts);
	tally_indexes_drop(&old->carried);
	ids_drop(&old->values);
}

static struct generation start_generation(struct profile *profile)
{
	struct generation old = { profile->tallies, profile->lists, profile->texts };
	profile->tallies = (struct tallies){ 0 };
	profile->lists = profile->texts = (struct interner){ 0 };
	interner_add_list(&profile->lists, NULL, 0);
	profile_forget_samples(profile);
	return old;
}

static void carry_over(struct profile *profile, struct generation *old, struct tally tally)
{
	struct id_list stack = interner_list(&old->lists, tally.key.stack);
	tally.key.stack = interner_add_list(&profile->lists, stack.at, stack.count);

	struct id_list values = interner_list(&old->lists, tally.key.values);
	struct ids *ids = &old->values;
	ids->count = 0;
	vec_each (value, &values) {
		struct bytes text = old->texts.items.at[*value];
		vec_push(ids, interner_add(&profile->texts, text.at, text.size, NULL));
	}
	tally.key.values = interner_add_list(&profile->lists, ids->at, ids->count);

	bool added;
	struct tally_indexes_entry *entry = tally_indexes_insert(&old->carried, tally.key, &added);
	if (added) {
		entry->value = (uint32_t)profile->tallies.count;
		vec_push(&profile->tallies, tally);
	} else {
		weight_add(&profile->tallies.at[entry->value].weight, tally.weight);
	}
}

struct profile *profile_copy(const struct profile *profile)
{
	struct profile *copy =
		profile_new(profile->recording, profile->frames.machine, &profile->options);
	vec_each (frame, &profile->frames.all)
		vec_push(&copy->frames.all, *frame);
	vec_each (total, &profile->totals)
		vec_push(&copy->totals, *total);
	struct generation borrowed = { profile->tallies, profile->lists, profile->texts };
	vec_each (tally, &profile->tallies)
		carry_over(copy, &borrowed, *tally);
	tally_indexes_drop(&borrowed.carried);
	ids_drop(&borrowed.values);
	return copy;
}

/* Rounds up or down by chance, so that many small counts fade as fast as one large count. */
static struct weight fade(struct weight weight, unsigned eighths, uint64_t chance)
{
	uint64_t samples =
		weight.samples / 8 * eighths + (weight.samples % 8 * eighths + chance % 8) / 8;
	if (!samples)
		return (struct weight){ 0 };
	return (struct weight){ samples,
				(uint64_t)((__uint128_t)weight.period * samples / weight.samples) };
}

void profile_fade(struct profile *profile, unsigned eighths)
{
	AUTO(generation) old = start_generation(profile);
	uint64_t seed = profile->last_time + old.tallies.count;
	vec_each (tally, &old.tallies)
		weight_remove(&profile->totals.at[tally->key.event], tally->weight);
	vec_each (passed_over, &profile->totals)
		*passed_over = fade(*passed_over, eighths, hash_number(++seed));
	vec_each (tally, &old.tallies) {
		tally->weight = fade(tally->weight, eighths, hash_number(++seed));
		if (!tally->weight.samples)
			continue;
		weight_add(&profile->totals.at[tally->key.event], tally->weight);
		carry_over(profile, &old, *tally);
	}
}

static int compare_heaviest_first(const struct tally *a, const struct tally *b)
{
	return COMPARE(b->weight.samples, a->weight.samples);
}

DEFINE_SORT(sort_heaviest_first, struct tally, compare_heaviest_first)

void profile_trim(struct profile *profile, size_t most)
{
	if (profile->tallies.count <= most)
		return;
	AUTO(generation) old = start_generation(profile);
	sort_heaviest_first(old.tallies.at, old.tallies.count);
	for (size_t i = 0; i < old.tallies.count && profile->tallies.count < most; i++) {
		if (i >= most / 2)
			old.tallies.at[i].key.stack = PROFILE_NO_LIST;
		carry_over(profile, &old, old.tallies.at[i]);
	}
}
