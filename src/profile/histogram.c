#include "profile/histogram.h"

#define STEPS (1 << HISTOGRAM_STEP_BITS)

void histogram_drop(struct histogram *histogram)
{
	numbers_drop(&histogram->buckets);
}

static int bit_count(uint64_t number)
{
	return number ? 64 - __builtin_clzll(number) : 0;
}

int32_t histogram_bucket_of(amount value)
{
	uint64_t size = (uint64_t)(value < 0 ? -value : value);
	int shift = MAX(bit_count(size) - 1 - HISTOGRAM_STEP_BITS, 0);
	int32_t bucket = shift * STEPS + (int32_t)(size >> shift);
	return value < 0 ? -bucket : bucket;
}

static amount bucket_middle(int32_t bucket)
{
	int32_t index = abs(bucket), shift = MAX(index / STEPS - 1, 0);
	amount middle = ((amount)(index - shift * STEPS) << shift) + ((amount)1 << shift) / 2;
	return bucket < 0 ? -middle : middle;
}

void histogram_add_totals(struct histogram *histogram, uint64_t count, amount sum, amount least,
			  amount most)
{
	histogram->least = histogram->count ? MIN(histogram->least, least) : least;
	histogram->most = histogram->count ? MAX(histogram->most, most) : most;
	histogram->count += count;
	histogram->sum += sum;
}

void histogram_add_to_bucket(struct histogram *histogram, int32_t bucket, uint64_t count)
{
	struct numbers *buckets = &histogram->buckets;
	if (!buckets->count)
		histogram->first_bucket = bucket;
	if (bucket < histogram->first_bucket) {
		size_t added = (size_t)(histogram->first_bucket - bucket), old = buckets->count;
		vec_grow_to(buckets, old + added);
		memmove(buckets->at + added, buckets->at, old * sizeof *buckets->at);
		memset(buckets->at, 0, added * sizeof *buckets->at);
		histogram->first_bucket = bucket;
	}
	size_t index = (size_t)(bucket - histogram->first_bucket);
	vec_grow_to(buckets, index + 1);
	buckets->at[index] += count;
}

void histogram_add(struct histogram *histogram, amount value)
{
	histogram_add_totals(histogram, 1, value, value, value);
	histogram_add_to_bucket(histogram, histogram_bucket_of(value), 1);
}

void histogram_merge(struct histogram *histogram, const struct histogram *other)
{
	if (other->count)
		histogram_add_totals(histogram, other->count, other->sum, other->least,
				     other->most);
	for (size_t i = 0; i < other->buckets.count; i++)
		histogram_add_to_bucket(histogram, other->first_bucket + (int32_t)i,
					other->buckets.at[i]);
}

amount histogram_percentile(const struct histogram *histogram, unsigned percent)
{
	uint64_t wanted = (uint64_t)(((amount)histogram->count * percent + 99) / 100), seen = 0;
	vec_each (count, &histogram->buckets) {
		seen += *count;
		amount middle = bucket_middle(histogram->first_bucket +
					      (int32_t)(count - histogram->buckets.at));
		if (seen >= wanted)
			return MIN(MAX(middle, histogram->least), histogram->most);
	}
	return histogram->most;
}

static struct histogram_bar bar_around(amount value)
{
	int bits = bit_count((uint64_t)(value < 0 ? -value : value));
	amount high = (amount)1 << bits, low = high / 2;
	return value < 0 ? (struct histogram_bar){ 1 - high, 1 - low }
			 : (struct histogram_bar){ low, high };
}

struct histogram_bars histogram_bars_of(const struct histogram *histogram)
{
	struct histogram_bars bars = { 0 };
	vec_each (count, &histogram->buckets) {
		amount middle = bucket_middle(histogram->first_bucket +
					      (int32_t)(count - histogram->buckets.at));
		if (!bars.count || middle >= vec_last(&bars)->below)
			vec_push(&bars, bar_around(middle));
		vec_last(&bars)->count += *count;
	}
	return bars;
}
