#include "profile/profile_scratch.h"

struct first_sight {
	struct tally_key key;
	uint64_t period;
	struct sample_code code;
	bool has_tally;
};

DEFINE_VEC(first_sights, struct first_sight)

struct profile_news {
	struct first_sights sights;
	struct arena stacks;
};

void profile_news_add(struct profile_news *news, const struct pending *sample, bool has_tally)
{
	struct sample_code code = sample->code;
	code.stack.at = ARENA_COPY(&news->stacks, code.stack.at, code.stack.count);
	vec_push(&news->sights,
		 (struct first_sight){ sample->key, sample->period, code, has_tally });
}

void part_tally_pending(struct profile *part)
{
	struct profile_scratch *scratch = part->scratch;
	const struct frame *frames = scratch->pending_frames.at;
	vec_each (sample, &scratch->pending) {
		bool added;
		struct digests_entry *known =
			digests_insert(&scratch->digests, sample->digest, &added);
		sample->code.stack.at = frames;
		frames += sample->code.stack.count;
		if (added) {
			known->value = (uint32_t)part->tallies.count;
			vec_push(&part->tallies, (struct tally){ .key.cut = sample->key.cut });
			profile_news_add(scratch->news, sample, true);
		}
		sample->tally = added ? PROFILE_NO_TALLY : known->value;
		__builtin_prefetch(&part->tallies.at[known->value].weight);
	}
	vec_each (sample, &scratch->pending) {
		if (sample->tally != PROFILE_NO_TALLY)
			profile_count_in(part, sample->tally, sample->period);
	}
	scratch->pending.count = scratch->expansions.count = scratch->pending_frames.count = 0;
}

struct profile *profile_new_part(const struct profile *whole, struct machine *machine)
{
	struct profile_options options = whole->options;
	options.may_lag = false;
	struct profile *part = profile_new(whole->recording, machine, &options);
	part->options.may_lag = true; /* but the kernel's names are the whole's to postpone */
	part->scratch->whole = whole;
	part->scratch->news = NEW(struct profile_news);
	part->scratch->links = NEW(struct ids);
	return part;
}

void profile_give_news(struct profile *part, struct profile_news **news)
{
	profile_tally_pending(part);
	struct profile_news *taken = *news ?: NEW(struct profile_news);
	taken->sights.count = 0;
	arena_clear(&taken->stacks);
	*news = part->scratch->news;
	part->scratch->news = taken;
}

void profile_take_news(struct profile *whole, struct profile *part, struct profile_news *news)
{
	const char *comm = NULL, *own_comm = NULL;
	struct ids *links = part->scratch->links;
	vec_each (sight, &news->sights) {
		if (sight->key.comm != comm)
			own_comm = machine_own_comm(whole->frames.machine, comm = sight->key.comm);
		struct pending *pending = profile_next_pending(whole);
		*pending = (struct pending){ .key = sight->key,
					     .period = sight->period,
					     .code = sight->code,
					     .links = sight->has_tally ? links : NULL };
		pending->key.comm = own_comm;
		pending->key.syscall = profile_own_syscall(whole, sight->key.syscall);
		profile_add_pending(whole, pending);
	}
}

void profile_news_free(struct profile_news *news)
{
	if (!news)
		return;
	first_sights_drop(&news->sights);
	arena_drop(&news->stacks);
	free(news);
}

void profile_absorb(struct profile *whole, const struct profile *part)
{
	for (size_t i = 0; i < part->tallies.count; i++) {
		const struct tally *own = &part->tallies.at[i];
		uint32_t link = part->scratch->links->at[i];
		struct tally *tally = link == PROFILE_NO_TALLY ? NULL : &whole->tallies.at[link];
		if (tally)
			weight_add(&tally->weight, own->weight);
		whole->cut_stacks += (tally ?: own)->key.cut * own->weight.samples;
	}
	vec_grow_to(&whole->totals, part->totals.count);
	for (size_t i = 0; i < part->totals.count; i++)
		weight_add(&whole->totals.at[i], part->totals.at[i]);
	if (part->first_time && (!whole->first_time || part->first_time < whole->first_time))
		whole->first_time = part->first_time;
	whole->last_time = MAX(whole->last_time, part->last_time);
}

void part_drop(struct profile_scratch *scratch)
{
	profile_news_free(scratch->news);
	pending_frames_drop(&scratch->pending_frames);
	if (scratch->links)
		ids_drop(scratch->links);
	free(scratch->links);
}
