/* cmd/trace_choice.h: the -e of `trace`, which mixes system calls with events. */
#pragma once

#include "session/session.h"
#include "syscall/table.h"

/* Chooses the calls in `table`, and adds the events to `session`. */
MUST_USE struct error *trace_choose(struct session *session, struct syscall_table *table,
				    const char *list);
