/* perfdata/attr.h: an event's attribute as files store it, and as people read it. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"
#include "perfdata/recording.h"

/* perf 6.12 refuses a larger one. */
#define ATTR_WRITTEN_SIZE MIN(sizeof(struct perf_event_attr), (size_t)136)

/* Reads an attribute of any version. `size` is left as it was stored. */
struct perf_event_attr attr_read(struct cursor *c);
void attr_write(const struct perf_event_attr *attr, struct text *out);

/* Whether the user part of its call chains may come in a later record. */
bool attr_defers_chains(const struct perf_event_attr *attr);

/* The name that perf gives an event whose recording has none for it. */
const char *attr_default_name(struct arena *arena, const struct perf_event_attr *attr);
/* The fields that are set, as in `perf evlist -v`: "type: 1 (software)", ", " between them.
 * `equals` stands between a name and its value. */
void attr_describe(const struct event *event, const char *equals, struct text *out);
