/* profile/profile.h: the aggregating sink behind report, top, export and diff.
 * Samples that are alike in all that was asked for share one tally, so memory follows the number
 * of distinct stacks. A profile serves one thread. */
#pragma once

#include "perfdata/tracepoint.h"
#include "profile/event_kinds.h"
#include "profile/narrowing.h"

/* Frames of one stack, inlined ones included. A deeper stack counts as cut. */
#define PROFILE_MAX_DEPTH 8192

struct weight {
	uint64_t samples, period;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

static inline void weight_remove(struct weight *sum, struct weight part)
{
	sum->samples -= part.samples;
	sum->period -= part.period;
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* A field of a tracepoint by which its hits are counted. */
struct counted_field {
	const struct event *event;
	const struct tracepoint_field *field; /* NULL: the whole text of the hit */
};

DEFINE_VEC(counted_fields, struct counted_field)

/* What tells samples apart, besides their event, command and function. */
struct profile_options {
	size_t max_stack; /* physical frames; 0 keeps no stacks */
	enum inlining inlining;
	bool leaf_as_stack; /* a sample without a stack gets one, of its own address */
	bool by_address, by_thread, by_cpu;
	bool short_names;
	bool inlined_leaves; /* a sample's own frame is the innermost inlined call */
	enum nameless_unit nameless;
	struct narrowing narrowing; /* borrowed; what it leaves out is passed over */
	bool may_lag; /* it is faster, but incomplete until profile_catch_up */
	uint64_t time_step; /* in nanoseconds; or 0 */
	struct counted_fields fields; /* borrowed */
};

/* The empty list, as a stack or as values. */
#define PROFILE_NO_LIST 0

struct tally_key {
	const char *comm;
	const char *syscall; /* of the wall clock: printable, and one pointer for each; else NULL */
	uint64_t time; /* the start of its step */
	uint32_t event; /* its index */
	uint32_t pid, tid, cpu; /* 0 unless asked for */
	uint32_t leaf; /* the frame of the sample's own address */
	uint32_t stack; /* in `lists`: frames, innermost first */
	uint32_t values; /* in `lists`: one of `texts` for each counted field */
	uint8_t state; /* of the wall clock: enum run_state */
	bool in_kernel, cut;
};

struct tally {
	struct tally_key key;
	struct weight weight;
};

DEFINE_VEC(tallies, struct tally)
DEFINE_VEC(event_totals, struct weight)

/* Read its members; change it only through the functions below. */
struct profile {
	const struct recording *recording;
	struct profile_options options;
	struct profile_frames frames;
	struct interner lists, texts;
	struct tallies tallies; /* in order of first appearance */
	struct event_totals totals; /* by event, with the samples that were passed over */
	uint64_t cut_stacks, first_time, last_time;
	struct profile_scratch *scratch;
};

/* Borrows `recording` and `machine`, to which the caller applies each record first. */
struct profile *profile_new(const struct recording *recording, struct machine *machine,
			    const struct profile_options *options);
void profile_free(struct profile *profile); /* accepts NULL */
DEFINE_DROP(profile)

void profile_add(struct profile *profile, const struct record *sample);
#define PROFILE_NO_TALLY UINT32_MAX
/* The index of the tally of the sample that was added last; none if the narrowing left it out. */
uint32_t profile_latest_tally(struct profile *profile);
/* Completes the tallies of the samples that waited, for others or for the kernel's names. */
void profile_catch_up(struct profile *profile);
/* Counts a sample that a filter refused, so that shares can stay shares of the whole. */
void profile_pass_over(struct profile *profile, const struct record *sample);

/* For one who has moved the tallies: later samples start tallies of their own. */
void profile_forget_samples(struct profile *profile);

static inline struct weight profile_total(const struct profile *profile, size_t event)
{
	return event < profile->totals.count ? profile->totals.at[event] : (struct weight){ 0 };
}

static inline const struct profile_frame *profile_frame(const struct profile *profile, uint32_t id)
{
	return profile->frames.all.at[id];
}

static inline struct id_list profile_stack(const struct profile *profile, const struct tally *tally)
{
	return interner_list(&profile->lists, tally->key.stack);
}

/* The printable value of one of `options.fields`; "" if the tally is of another event. */
const char *profile_value(const struct profile *profile, const struct tally *tally, size_t field);
/* When the first sample was taken, in nanoseconds since 1970: by the recording's reference
 * clock, or else reckoned back from when its file was written. 0 if it has neither. */
uint64_t profile_wall_start(const struct profile *profile);
