/* text/script.h: the sink that prints each sample as text, in the layout of `perf script`. */
#pragma once

#include "process/logical_frames.h"
#include "text/script_fields.h"
#include "text/script_side_band.h"

enum time_origin { TIME_FROM_BOOT, TIME_FROM_FIRST_SAMPLE, TIME_FROM_PREVIOUS_SAMPLE };

struct script_options {
	struct script_fields fields;
	unsigned side_bands; /* a mask of enum side_band */
	bool hide_stacks;
	uint64_t max_stack; /* physical frames */
	enum inlining inlining;
	bool full_source_path, module_paths;
	bool nanoseconds;
	enum time_origin time_origin;
};

struct script;

/* Borrows its arguments. The caller applies each record to `machine`. */
MUST_USE struct error *script_open(const struct recording *recording, struct machine *machine,
				   const struct script_options *options, struct script **out);
void script_free(struct script *script); /* accepts NULL */
DEFINE_DROP(script)

/* Whether only samples are printed, and none depends on another, so that threads can share them. */
bool script_can_be_split(const struct script *script);

void script_add_sample(struct script *script, const struct record *record, const char *comm,
		       struct text *out);
/* Any other record; it is printed if the options ask for its kind. */
void script_add_side_band(struct script *script, const struct record *record, struct text *out);
bool script_prints_stacks(const struct script *script);
