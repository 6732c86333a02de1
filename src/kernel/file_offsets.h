/* kernel/file_offsets.h: many kernels, 6.12 among them, add the offset of a probe's @+OFFSET twice.
 * Versions do not tell which, so sonde tries it on itself, and gives such a kernel half. */
#pragma once

#include "kernel/tracefs.h"
#include "probe/definition.h"

/* For probing sonde itself: where its file has that address, and a count of an event's hits in the
 * calling thread. */
uintptr_t own_file_offset(uintptr_t address);
MUST_USE struct error *own_event_open(struct tracefs *tracefs, const char *group, const char *event,
				      int *out);

bool uses_file_offsets(const struct definition *site);
/* Adds a probe in `group` and removes it again, which takes the kernel a tenth of a second. */
MUST_USE struct error *kernel_doubles_file_offsets(struct tracefs *tracefs, const char *group,
						   bool *out);
MUST_USE struct error *halve_file_offsets(struct arena *arena, struct definition *site);
