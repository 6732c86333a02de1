/* text/record_stats.h: counts of records, as `perf report --stats` prints them. */
#pragma once

#include "base/text.h"
#include "profile/record_counts.h"

void record_counts_print(const struct record_counts *record_counts,
			 const struct recording *recording, struct text *out);
