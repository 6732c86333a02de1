/* text/script_side_band.h: the records other than samples that `script` can show. */
#pragma once

#include "perfdata/record.h"

enum side_band {
	SIDE_BAND_MMAP = 1 << 0,
	SIDE_BAND_TASK = 1 << 1,
	SIDE_BAND_SWITCH = 1 << 2,
	SIDE_BAND_LOST = 1 << 3,
};

/* 0 for a record that is never shown. */
unsigned side_band_kind(const struct record *record);
/* The thread that the record is about, which need not be the one that caused it. */
void side_band_subject(const struct record *record, uint32_t *pid, uint32_t *tid);
/* From "PERF_RECORD_" to the end of the line. */
void side_band_print(const struct record *record, struct text *out);
