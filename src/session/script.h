/* session/script.h: a run of `script`: the records of a recording that pass the filters, as text.
 */
#pragma once

#include "base/file.h"
#include "profile/filter.h"
#include "text/script.h"

struct script_request {
	struct reader_options reader;
	struct machine_options machine;
	struct filter filter;
	struct strings symbols, files; /* if not empty, only samples that fall in these */
	struct script_options format;
	bool header, header_only;
};

/* What was read of `source` before a failure is printed too. */
MUST_USE struct error *script_run(struct source *source, struct script_request *request,
				  struct output *output);
void script_request_drop(struct script_request *request);
