/* binary/short_name.h: a function's name without what only tells its variants apart. */
#pragma once

#include "base/text.h"

/* Appends a demangled name without its return type, template arguments and parameters, and without
 * a hash, a symbol version or the suffix of a compiler's clone. What it does not know stays. */
void short_name_add(const char *name, struct text *out);
