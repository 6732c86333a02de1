/* profile/profile_scratch.h: what profile.c and profile_parts.c share. */
#pragma once

#include <stdatomic.h>

#include "profile/profile_parts.h"

/* All that tells a sample apart, before inlined calls are expanded, in 128 bits. Finding its tally
 * by that touches one line of memory, where comparing the stack itself would touch several. */
DEFINE_TABLE(digests, struct digest, uint32_t, hash_digest, equal_digests)

/* A sample's code. */
struct sample_code {
	struct frame leaf;
	struct stack stack;
	bool expand; /* into inlined calls */
};

/* A sample in the kernel that came before the kernel's names. Its tally lacks leaf and stack. */
struct postponed {
	struct sample_code code;
	size_t tally;
};

DEFINE_VEC(postponed_list, struct postponed)

/* Samples are tallied in batches, so that their waits for memory overlap. */
struct pending {
	struct digest digest;
	struct tally_key key;
	uint64_t period;
	size_t first_expansion, expansion_count;
	uint32_t leaf_expansion, tally;
	struct sample_code code; /* in a part, its frames are in `pending_frames` */
	struct ids *links; /* of the part that has a tally for it; or NULL */
};

DEFINE_VEC(pending_list, struct pending)

DEFINE_VEC(pending_frames, struct frame)

struct profile_scratch {
	atomic_bool postpones_kernel;
	struct postponed_list postponed;
	struct arena postponed_stacks;
	struct digests digests; /* of the samples seen, with their tallies */
	struct tracepoint_printer *printer;
	struct pending_list pending;
	uint32_t latest_tally;
	struct ids expansions; /* of the pending samples' frames, innermost first */
	struct ids ids;
	struct interner syscalls;
	struct text text;
	struct narrower narrower;

	/* Of a part. */
	const struct profile *whole;
	struct profile_news *news;
	struct pending_frames pending_frames;
	struct ids *links; /* the whole's tally for each of its own; for the whole's thread */
};

static inline void profile_count_in(struct profile *profile, uint32_t index, uint64_t period)
{
	struct tally *tally = &profile->tallies.at[index];
	weight_add(&tally->weight, (struct weight){ 1, period });
	profile->cut_stacks += tally->key.cut;
	profile->scratch->latest_tally = index;
}

static inline struct pending *profile_next_pending(struct profile *profile)
{
	struct pending_list *pending = &profile->scratch->pending;
	vec_reserve(pending, 1);
	return &pending->at[pending->count];
}

/* `*sample` is what profile_next_pending gave. */
void profile_add_pending(struct profile *profile, struct pending *sample);
void profile_tally_pending(struct profile *profile);
const char *profile_own_syscall(struct profile *profile, const char *name); /* NULL stays NULL */

/* profile_parts.c */
void part_tally_pending(struct profile *part);
void profile_news_add(struct profile_news *news, const struct pending *sample, bool has_tally);
void part_drop(struct profile_scratch *scratch); /* accepts that of a whole */
