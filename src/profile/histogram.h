/* profile/histogram.h: the count, sum and spread of some integers, in little memory. Each power of
 * two has sixteen buckets, so a percentile is right to within one part in 32. */
#pragma once

#include "base/vec.h"

#define HISTOGRAM_STEP_BITS 4

/* Wide enough for the signed and the unsigned, and for their sums. */
typedef __int128_t amount;

/* A zeroed one is empty. */
struct histogram {
	uint64_t count;
	amount sum, least, most;
	int32_t first_bucket;
	struct numbers buckets;
};

void histogram_drop(struct histogram *histogram);
void histogram_add(struct histogram *histogram, amount value);

/* Buckets are numbered in order: 0 holds 0, and -N the negatives of N. Below 32 each holds one
 * value. */
int32_t histogram_bucket_of(amount value);
/* For values that were counted elsewhere: one call for all of them, and one for each bucket. */
void histogram_add_totals(struct histogram *histogram, uint64_t count, amount sum, amount least,
			  amount most);
void histogram_add_to_bucket(struct histogram *histogram, int32_t bucket, uint64_t count);

void histogram_merge(struct histogram *histogram, const struct histogram *other);

/* That so many percent are at or below. The histogram must not be empty. */
amount histogram_percentile(const struct histogram *histogram, unsigned percent);

struct histogram_bar {
	amount from, below;
	uint64_t count;
};

DEFINE_VEC(histogram_bars, struct histogram_bar)

/* By powers of two, from the least value to the greatest. */
struct histogram_bars histogram_bars_of(const struct histogram *histogram);
