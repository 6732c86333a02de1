/* session/switching.h: when a recording goes on to its next file, or takes a snapshot.
 * Records come some time after they were made, so a switch is asked for as of a time, and is
 * made when the records have got there. */
#pragma once

#include "kernel/interrupts.h"
#include "session/record_output.h"

struct switch_options {
	bool on_signal;
	uint64_t every_bytes, every_ns; /* or 0 */
};

/* Set the first four, which it borrows, and zero the rest. */
struct switching {
	const struct switch_options *options;
	struct record_output *output;
	struct interrupts *interrupts;
	int clock; /* of the records */

	uint64_t asked_time, due_time; /* 0 unless a switch is pending */
	uint64_t next_turn_time, record_count;
};

/* Call it before each record is added, and with RECORD_IDLE. */
MUST_USE struct error *switching_advance(struct switching *switching, const struct record *record);
/* An event that asks for a switch came at that time. */
void switching_note_trigger(struct switching *switching, uint64_t time);
/* After the last record: makes the switch that is still pending. */
MUST_USE struct error *switching_finish(struct switching *switching, uint64_t end_time);
