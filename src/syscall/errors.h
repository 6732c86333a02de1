/* syscall/errors.h: the errors that system calls return, as a tracer sees them. */
#pragma once

#include <stdbool.h>

#define NAMELESS_ERRNO "EUNKNOWN"

bool errno_has_name(int number);
/* Such as ENOENT. It knows those that only the kernel sees, and is never NULL. */
const char *errno_name(int number);
const char *errno_description(int number);
