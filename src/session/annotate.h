/* session/annotate.h: a run of `annotate`: functions of a recording as text, or in the browser. */
#pragma once

#include "session/view.h"

/* `function` is as for annotator_find. If it is NULL, all that have samples are shown. */
MUST_USE struct error *annotate_run(struct view *view, const char *function);
