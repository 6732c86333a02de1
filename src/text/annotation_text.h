/* text/annotation_text.h: an annotation as rows of printable text, to print or to browse. */
#pragma once

#include "annotation/annotation.h"

struct annotation_style {
	bool source_only; /* where there are lines; without machine code it is so anyway */
	bool no_source; /* between the instructions */
	bool with_positions; /* FILE:LINE after each instruction that has samples */
	bool with_bytes, full_paths;
	bool short_names; /* of callees too, as those of inlined calls always are */
	enum { SHOW_PERCENT, SHOW_SAMPLES, SHOW_PERIOD } figure;
	bool of_whole; /* shares are of all samples, and not of the function's */
	bool by_samples; /* and not by their periods */
};

struct annotation_row {
	const char *text;
	double share; /* in percent, of the function */
	const struct profile_function *callee; /* or NULL */
	uint32_t label, jumps_to; /* or 0 */
};

DEFINE_VEC(annotation_rows, struct annotation_row)

struct annotation_text {
	struct arena arena;
	const char *heading, *titles;
	struct annotation_rows preface; /* doubts about source files, and the summary */
	struct annotation_rows rows;
};

void annotation_text_make(const struct annotation *annotation, const struct annotation_style *style,
			  struct annotation_text *out);
void annotation_text_print(const struct annotation_text *text, struct text *out);
void annotation_text_drop(struct annotation_text *text);
