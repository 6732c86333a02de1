/* backend/tracefs/events.h: the tracefs events that the parts are sites of. Closing an event takes
 * the kernel 60 ms, so parts share one where that costs their hits little. It has the fields of
 * them all, and a selector that says which was hit.
 *
 * A part with witnesses stands between two primers: sites at the same address, whose records the
 * filter drops. The kernel builds the records of one hit in one buffer, without being preempted.
 * So whichever primer runs first leaves PRIMER_BYTE in each witness that then cannot be read. */
#pragma once

#include "backend/tracefs/fetches.h"
#include "kernel/request.h"
#include "probe/definition.h"

#define PRIMER_BYTE 0xa5

struct tracefs_event {
	const char *name;
	struct parts parts;
	struct slots fields;
	size_t lightest, fewest_slots, most_characters; /* among its parts */
	/* Once it is bound. */
	uint16_t id;
	uint32_t size; /* of the raw data that all its records have */
	uint32_t address_offset, selector_offset, canary_offset; /* 0 for one that it lacks */
};

DEFINE_VEC(tracefs_events, struct tracefs_event *)

/* Puts each part in an event from the index `first` on, and appends events as needed. */
void tracefs_events_place(struct arena *arena, struct tracefs_events *events, size_t first,
			  const struct fetches *fetches);
void tracefs_event_define(struct arena *arena, const struct tracefs_event *event, const char *group,
			  struct definitions *out);
/* For an event that the kernel has: makes its request, and learns its layout. */
MUST_USE struct error *tracefs_event_bind(struct arena *arena, struct tracefs_event *event,
					  struct tracefs *tracefs, const char *group,
					  struct event_request *out);

/* What the kernel fetched for one part. */
struct part_data {
	const struct tracefs_event *event;
	struct bytes raw; /* at least the event's `size`; empty if it was lost */
};

/* The part that a sample's raw data is of; or NULL. */
const struct part *tracefs_event_part(const struct tracefs_event *event, struct bytes raw);

static inline uint64_t part_word(const struct part_data *data, uint32_t offset)
{
	uint64_t word;
	memcpy(&word, data->raw.at + offset, sizeof word);
	return word;
}
