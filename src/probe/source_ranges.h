/* probe/source_ranges.h: the lines of a function or of a file, and where each begins to run. */
#pragma once

#include "probe/sites.h"

struct source_range {
	const char *function; /* as it was asked for; NULL for a whole file */
	const char *file; /* its full name */
	unsigned origin; /* the function's own line, which others count from; 0 for a file */
	const char *given_file; /* of a whole file: its name as given, which others may share */
	struct unit_roots units;
	struct numbers origins; /* where the function's abstract entries lie in memory */
};

DEFINE_VEC(source_ranges, struct source_range)

/* Appends what FUNC[@FILE] or FILE names: several if a name is overloaded. All is in `arena`. */
MUST_USE struct error *source_ranges_find(struct probe_binary *probed, struct arena *arena,
					  const struct spec *spec, struct source_ranges *out);
/* Of the one copy of a function that `scope` is in. False if its source is not known. */
bool source_range_of_scope(struct probe_binary *probed, struct arena *arena,
			   const struct scope *scope, struct source_range *out);
/* Appends, by line, the statements from line `first` to `last` of the file. */
void source_range_statements(struct probe_binary *probed, const struct source_range *range,
			     uint64_t first, uint64_t last, struct scopes *out);
/* Adds lines as ranges that count from `origin`: "2-5, 9". `lines` is sorted. */
void text_add_line_ranges(struct text *text, const struct numbers *lines, unsigned origin);
