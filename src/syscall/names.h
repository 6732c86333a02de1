/* syscall/names.h: the names of the constants that system calls take, spelt as in perf. */
#pragma once

#include "base/text.h"

struct name_set;

/* Those of the members of structs. */
extern const struct name_set mode_names, open_flag_names, whence_names, clone_flag_names,
	signal_names, family_names, message_flag_names, poll_event_names, epoll_event_names,
	limit_names, handler_names, sigaction_flag_names, child_event_names, lock_type_names;

/* For one argument of one call; NULL if its values have no names. */
const struct name_set *syscall_name_set(const char *call, const char *argument);
/* Appends such as "CREAT|WRONLY|0x80000000". False, with nothing appended, if no name applies. */
bool name_set_spell(const struct name_set *set, uint64_t number, struct text *out);
