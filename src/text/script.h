/* text/script.h: the sink that prints each sample as text, in the layout of `perf script`. */
#pragma once

#include "base/file.h"
#include "process/machine.h"
#include "profile/filter.h"
#include "text/script_fields.h"
#include "text/script_side_band.h"

enum time_origin { TIME_FROM_BOOT, TIME_FROM_FIRST_SAMPLE, TIME_FROM_PREVIOUS_SAMPLE };

struct script_options {
	struct script_fields fields;
	struct filter filter; /* prepared */
	struct strings symbols, files; /* if not empty, only samples that fall in these */
	unsigned side_bands; /* a mask of enum side_band */
	bool hide_stacks;
	uint64_t max_stack; /* physical frames */
	bool hide_inlined;
	bool inlined_only_in_stack_copies; /* where perf shows them */
	bool full_source_path, module_paths;
	bool nanoseconds;
	enum time_origin time_origin;
};

/* Prints all of `source`, feeding `machine` as it goes, and warns of lost events. What was read
 * before a failure is printed too. */
MUST_USE struct error *script_print(struct source *source, struct machine *machine,
				    const struct script_options *options, struct output *output);
