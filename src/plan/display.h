/* plan/display.h: what a hit shows at one site, and the condition under which it does. */
#pragma once

#include "plan/reads.h"
#include "probe/events.h"

struct shown_value {
	struct shape *shape;
	bool at_entry; /* it is read from the snapshot of the call's entry */
	bool is_marked; /* as that: it is memory that the call may have changed since */
};

struct display {
	struct shown_value *values; /* one for each of the probe's names */
	const struct shape *result; /* or NULL */
	const struct term *condition; /* or NULL */
	const char *function, *file; /* or NULL */
	unsigned line;
	uint64_t address; /* of the site, or of the entry of its call */
};

/* Makes the displays of one event. Set the first four, and zero the rest. */
struct display_maker {
	const struct probe_event *event;
	struct strings names;
	const struct expr *condition; /* or NULL */
	bool with_result;

	/* A value that some copies of a function lack is an error only if all do. */
	struct binding_attempt {
		struct error *failure;
		bool has_succeeded;
	} * attempts;
};

void display_maker_drop(struct display_maker *maker);

/* The names that the event's values are shown under. No two are alike. */
struct strings display_names(struct arena *arena, const struct probe_event *event);
const struct display *display_make(struct display_maker *maker, struct lookup *lookup);
/* After the last site. */
MUST_USE struct error *display_maker_finish(struct display_maker *maker);

/* Adds what it needs of the hit's own snapshot, or of that of the entry. */
void display_add_needs(const struct display *display, size_t value_count, bool at_entry,
		       struct arena *arena, struct needs *needs);
