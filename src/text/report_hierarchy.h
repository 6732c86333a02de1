/* text/report_hierarchy.h: a ranking's rows nested by their keys, with the sums at each level. */
#pragma once

#include "text/report_text.h"

/* As report_write, for a ranking without children. */
MUST_USE struct error *report_write_hierarchy(const struct ranking *ranking,
					      const struct table_style *style, const char *note,
					      struct output *output);
