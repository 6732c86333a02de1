/* kernel/uprobe_strings.h: a user probe's strings are fetched into one page. Without the fix for
 * CVE-2024-50067, the kernel writes past that page if they are longer. */
#pragma once

#include "probe/definition.h"

/* Whether the traced program decides how much the site fetches. */
bool fetches_user_string(const struct definition *site);
/* `release` is as from uname. A distribution may have added the fix to any release. */
bool release_bounds_user_strings(const char *release);
