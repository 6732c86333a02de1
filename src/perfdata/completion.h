/* perfdata/completion.h: the stage that makes each stored sample stand alone.
 * A sample that reads a group's counters becomes one for each counter that moved, and one whose
 * user frames were deferred waits for them. A wait that perf wrote as raw data gets its
 * thread, length and stack from there. */
#pragma once

#include "perfdata/source.h"

/* Wraps and owns `inner`, and shares its recording. */
struct source *completion_wrap(struct source *inner);
struct source *completion_inner(struct source *stage);
/* False if the stage would give every record as it is. */
bool completion_is_needed(const struct recording *recording);
