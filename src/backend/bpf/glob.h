/* backend/bpf/glob.h: a glob, as the table that ROUTINE_MATCH follows. */
#pragma once

#include "backend/bpf/workspace.h"

DEFINE_VEC(glob_tokens, struct glob_token)

/* False for one that is malformed or names collating elements: those are left to fnmatch. */
bool glob_compile(const char *glob, struct glob_tokens *out);
