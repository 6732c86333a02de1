/* text/header.h: what a recording says of itself, as perf's --header prints it. */
#pragma once

#include "base/text.h"
#include "perfdata/recording.h"

/* From the first "# ========" line to the "#" line after the last. */
void header_print(const struct recording *recording, struct text *out);
/* "NAME{first,second}" */
void header_print_group(const struct recording *recording, const struct event *leader,
			struct text *out);
/* "2024-11-17 22:15:08", in local time. */
void header_print_date(uint64_t seconds, struct text *out);
