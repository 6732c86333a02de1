/* text/report_json.h: a ranking as one JSON object, with a line for each row. */
#pragma once

#include "text/report_text.h"

/* The ranking must be of one event. Of the style, it heeds only `percent_limit`. */
MUST_USE struct error *report_write_json(const struct ranking *ranking,
					 const struct table_style *style, struct output *output);
