/* session/export.h: a run of `export`: a recording in another tool's format. */
#pragma once

#include "export/flame.h"
#include "session/view.h"

enum export_format {
	FORMAT_FOLDED,
	FORMAT_SVG,
	FORMAT_PPROF,
	FORMAT_FIREFOX,
	FORMAT_TIMELINE,
	FORMATS
};

struct export_options {
	enum export_format format;
	const char *output; /* NULL: standard output */
	const char *old; /* the recording to compare with; or NULL */
	bool inverted; /* stacks start at their innermost frames */
	struct flame_style flame;
};

MUST_USE struct error *export_run(struct view *view, const struct export_options *options);
