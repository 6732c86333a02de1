/* kernel/path_probe.h: a kprobe that reports each path name that the kernel copies from a program.
 * Its fields are `from`, the name's address in the program, and `text`. */
#pragma once

#include "kernel/tracefs.h"

/* Adds it to probes_own_group. Gives its event as GROUP:NAME, or NULL if the kernel refuses. */
const char *path_probe_add(struct tracefs *tracefs, struct arena *arena);
