/* kernel/refusal.h: turns the errno of a refused event into its cause and the way out. */
#pragma once

#include "kernel/request.h"

int64_t events_paranoia(void);
/* What gets past that level, without its "CAP_". */
const char *events_capability(void);

/* `tid` is the thread that it was to watch, or -1 for all. */
MUST_USE struct error *event_refusal(const struct event_request *request, int tid, int number);
MUST_USE struct error *filter_refusal(const struct event_request *request, int number);
