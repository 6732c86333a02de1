/* plan/display.h: what a hit shows at one site, and the condition under which it does. */
#pragma once

#include "plan/question.h"
#include "plan/reads.h"
#include "probe/events.h"

struct shown_value {
	struct shape *shape;
	bool at_entry; /* it is read from the snapshot of the call's entry */
	bool is_marked; /* as that: it is memory that the call may have changed since */
};

struct display {
	/* One for each of the probe's names, then one for each thing that its question asks. */
	struct shown_value *values;
	size_t count;
	const struct shape *result; /* or NULL */
	const struct term *condition; /* or NULL */
	const char *function, *file; /* or NULL */
	unsigned line;
	uint64_t address; /* of the site, or of the entry of its call */
};

/* Makes the displays of one event. Set the first seven, and zero the rest. */
struct display_maker {
	const struct probe_event *event;
	struct strings names;
	const struct expr *condition; /* or NULL */
	bool with_result;
	const struct question *question;
	bool only_span_keys; /* of what that asks */
	bool is_unseen; /* its values only lend their names to the condition and the question */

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
void display_add_needs(const struct display *display, bool at_entry, struct arena *arena,
		       struct needs *needs);
