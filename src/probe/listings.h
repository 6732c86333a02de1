/* probe/listings.h: what `sonde probe` lists, in perf's layouts. Each appends to `out`. */
#pragma once

#include "probe/definition.h"
#include "probe/name_filter.h"
#include "probe/sites.h"

/* The source, with a number beside each line that takes a probe. */
MUST_USE struct error *list_lines(struct probe_binary *probed, const struct spec *spec,
				  struct text *out);

struct variable_listing {
	struct site_options sites;
	const struct name_filter *filter;
	bool with_globals, with_ranges;
};

MUST_USE struct error *list_variables(struct probe_binary *probed, const struct spec *spec,
				      const struct variable_listing *options, struct text *out);

/* The functions' symbols, or else the SDT markers. */
MUST_USE struct error *list_functions(struct probe_binary *probed, const struct name_filter *filter,
				      bool demangled, bool markers, struct text *out);

/* "shadow:4@values.c", or for a site that begins no line "shadow+12@values.c". */
void describe_site(struct probe_binary *probed, const struct site *site, struct text *out);
/* The same for any probe that the kernel has in `probed`, which may be NULL. */
void describe_place(struct probe_binary *probed, const struct definition *probe, struct text *out);
