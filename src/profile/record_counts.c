#include "profile/record_counts.h"

#include "perfdata/format.h"

void record_counts_add(struct record_counts *record_counts, const struct record *record)
{
	if (record->type < FIRST_TOOL_RECORD)
		record_counts->by_type[record->type]++;
	else
		record_counts->of_other_types++;
	if (record->type == PERF_RECORD_LOST)
		record_counts->lost_records += record->lost.count;
	uint64_t lost = record->type == PERF_RECORD_LOST_SAMPLES ? record->lost.count : 0;
	record_counts->lost_samples += lost;
	if (!record->event)
		return;
	vec_grow_to(&record_counts->by_event, record->event->index + 1);
	record_counts->by_event.at[record->event->index].samples +=
		record->type == PERF_RECORD_SAMPLE;
	record_counts->by_event.at[record->event->index].lost += lost;
}

void record_counts_add_samples(struct record_counts *sum, const struct record_counts *more)
{
	sum->by_type[PERF_RECORD_SAMPLE] += more->by_type[PERF_RECORD_SAMPLE];
	vec_grow_to(&sum->by_event, more->by_event.count);
	for (size_t i = 0; i < more->by_event.count; i++)
		sum->by_event.at[i].samples += more->by_event.at[i].samples;
}

void record_counts_drop(struct record_counts *record_counts)
{
	counts_by_event_drop(&record_counts->by_event);
}
