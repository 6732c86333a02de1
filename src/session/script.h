/* session/script.h: a run of `script`: the records of a recording that pass the filters, as text.
 */
#pragma once

#include "session/view.h"
#include "text/script.h"

struct script_request {
	struct script_options format; /* but for its stacks, which are as the view has them */
	bool header, header_only;
};

/* What was read of `source` before a failure is printed too. */
MUST_USE struct error *script_run(struct source *source, struct view *view,
				  const struct script_request *request, struct output *output);
