/* probe/hazards.h: sites where a probe would be refused, be missed, or harm the program. */
#pragma once

#include "probe/sites.h"

/* Moves one site if need be. */
MUST_USE struct error *hazards_check(struct probe_binary *probed, struct site *site);
/* Whether a return probe there would get neither a refusal nor a warning. */
bool hazards_allow_return(struct probe_binary *probed, struct site *site);

/* Moves those that can be moved. Of several, drops the hopeless ones with a warning; fails if
 * none is left. */
MUST_USE struct error *hazards_avoid(struct probe_binary *probed, struct arena *arena,
				     const struct spec *spec, const struct site_options *options,
				     struct sites *sites);
