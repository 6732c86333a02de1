/* perfdata/static_format.h: a static tracepoint's `print fmt`, which is C, run by libtraceevent.
 * That library trusts formats and data. So a format is first tried in a child process, and each
 * sample's lengths and divisors are checked before the library sees them. */
#pragma once

#include "perfdata/tracepoint.h"

struct static_format;

enum format_trial { TRIAL_PASSED, TRIAL_REFUSED, TRIAL_CRASHED };

/* `*out` is set if it passes. `example` is one sample's data; `namer` may be NULL. */
enum format_trial static_format_try(const struct recording *recording,
				    const struct tracepoint *tracepoint, struct bytes example,
				    struct kernel_namer *namer, struct static_format **out);
/* False, with nothing printed, if `raw` is not safe to hand over. */
bool static_format_print(struct static_format *format, struct bytes raw, struct text *out);
void static_format_free(struct static_format *format); /* accepts NULL */
