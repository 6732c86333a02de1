/* annotation/annotator.h: makes annotations, for `sonde annotate` and for the browser alike.
 * It keeps what they share: source files, names and the disassembler. */
#pragma once

#include "annotation/annotation.h"
#include "profile/ranking.h"

struct annotator_options {
	struct source_map source_map; /* borrowed */
	bool no_lines; /* debug info is then read only to find an inlined function */
	bool no_stacks; /* a sample counts only for its own address */
	bool no_demangle, intel_syntax;
};

struct annotator;

struct annotator *annotator_new(const struct annotator_options *options);
void annotator_free(struct annotator *annotator); /* accepts NULL */
DEFINE_DROP(annotator)

/* Later calls take the samples of the ranking's first event, and of its thread. It is borrowed,
 * and its profile must be by address. */
void annotator_use(struct annotator *annotator, const struct ranking *ranking);

/* Appends the functions of the ranking that `name` means, hottest first. Scopes, template
 * arguments, parameters and a clone's suffix may be left out of it. If there is none, it appends
 * such functions that are inlined into those. They live as long as the annotator. */
void annotator_find(struct annotator *annotator, const char *name, struct profile_functions *out);

/* An inlined function is annotated in every copy whose holder has samples in one. Fails if the
 * function has no samples, or neither machine code nor lines. */
MUST_USE struct error *annotator_make(struct annotator *annotator,
				      const struct profile_function *function,
				      struct annotation *out);
