/* syscall/names.h: the names of the constants that system calls take, spelt as in perf. */
#pragma once

#include "base/text.h"

struct name_set;

/* For one argument of one call; NULL if its values have no names. */
const struct name_set *syscall_name_set(const char *call, const char *argument);
/* Appends such as "CREAT|WRONLY|0x80000000". False, with nothing appended, if no name applies. */
bool name_set_spell(const struct name_set *set, uint64_t number, struct text *out);
