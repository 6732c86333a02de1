/* debuginfo/btf.h: the running kernel's own compact types, for when it has no debug package. */
#pragma once

#include "debuginfo/prototype.h"

/* Why the running kernel's BTF cannot be read; or NULL. */
MUST_USE struct error *kernel_btf_check(void);

/* False unless `types` uses BTF, and that has just one such function. */
bool prototype_from_btf(struct types *types, const char *function, struct prototype *out);
