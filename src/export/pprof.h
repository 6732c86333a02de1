/* export/pprof.h: a profile as pprof's gzipped protocol buffer (profile.proto).
 * Each sample has a count, and a period in its event's column; its command is a label. */
#pragma once

#include "base/file.h"
#include "profile/profile.h"

/* The profile must be by address. */
MUST_USE struct error *pprof_write(const struct profile *profile, struct output *output);
