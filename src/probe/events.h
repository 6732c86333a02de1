/* probe/events.h: from a spec to events: their names, their sites and what each is to show. */
#pragma once

#include "probe/definition.h"
#include "probe/lookup.h"

#define RETURN_SUFFIX "__return"

struct wanted {
	struct argument argument;
	const char *name; /* NULL if the kernel is to number it */
	bool is_implied; /* by $params or $vars */
};

DEFINE_VEC(wanted_list, struct wanted)

struct probe_event {
	struct probe_binary *probed;
	const struct spec *spec;
	const char *group, *name;
	struct sites sites;
	struct wanted_list wanted;
};

DEFINE_VEC(probe_events, struct probe_event)

/* Appends one event, or under a glob one for each function. What they hold is in `arena`. */
MUST_USE struct error *probe_events_find(struct probe_binary *probed, struct arena *arena,
					 const struct spec *spec,
					 const struct site_options *options,
					 struct probe_events *out);
/* An implied value is only ever one of the site's own variables. */
MUST_USE struct error *wanted_bind(struct lookup *lookup, struct binder *binder,
				   const struct wanted *wanted, const struct expr *expr,
				   struct operand *out);
/* Without arguments yet. */
struct definition site_definition(struct arena *arena, const struct probe_event *event,
				  const struct site *site);

/* Appends a definition for each site, with the values as fetch arguments. An implied value that
 * these cannot express is taken out of `event`, with a warning. With `result_in_hex`, a bare
 * $retval is left as the kernel shows it. */
MUST_USE struct error *probe_event_define(struct arena *arena, struct probe_event *event,
					  bool result_in_hex, struct definitions *out);
