/* session/report.h: a run of `report`: a recording as tables, or in the browser. */
#pragma once

#include "session/view.h"

struct report_options {
	bool header, header_only;
	bool hierarchy, json;
	bool stats; /* only count the records */
};

MUST_USE struct error *report_run(struct view *view, const struct report_options *options);
