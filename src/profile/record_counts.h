/* profile/record_counts.h: how many records of each type a recording holds. A zeroed one is empty.
 */
#pragma once

#include "perfdata/record.h"

#define COUNTED_RECORD_TYPES 96

struct event_record_counts {
	uint64_t samples, lost;
};

DEFINE_VEC(counts_by_event, struct event_record_counts)

struct record_counts {
	uint64_t by_type[COUNTED_RECORD_TYPES], of_other_types;
	struct counts_by_event by_event;
	uint64_t lost_samples; /* by LOST_SAMPLES records */
	uint64_t lost_records; /* by LOST records */
};

void record_counts_add(struct record_counts *record_counts, const struct record *record);
void record_counts_add_samples(struct record_counts *sum, const struct record_counts *more);
void record_counts_drop(struct record_counts *record_counts);

/* A recorder may report the same loss in both ways. */
static inline uint64_t record_counts_lost(const struct record_counts *record_counts)
{
	return MAX(record_counts->lost_samples, record_counts->lost_records);
}
