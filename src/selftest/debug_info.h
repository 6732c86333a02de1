/* selftest/debug_info.h: which debug info this machine has, for `doctor` and `test`. As those of
 * kernel/abilities.h, each gives NULL, or the lack and how to mend it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

MUST_USE struct error *has_kernel_btf(void);
MUST_USE struct error *has_kernel_debug_info(void);
MUST_USE struct error *has_libc_debug_info(void);

/* The C library that the system's programs load; ERR_NOT_FOUND if it is not in a usual place. */
MUST_USE struct error *system_libc(struct arena *arena, const char **out);
