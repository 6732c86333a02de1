/* kernel/tracefs.h: the kernel's tracing file system. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct tracefs;

/* Where none is mounted, root gets a mount that only this process can see. */
MUST_USE struct error *tracefs_open(struct tracefs **out);
void tracefs_free(struct tracefs *tracefs); /* accepts NULL */
DEFINE_DROP(tracefs)

/* Paths are relative to its root. Errors name the permission that is lacking. */
MUST_USE struct error *tracefs_read(struct tracefs *tracefs, const char *path, struct text *out);
/* Appends one line, and never truncates. A refusal carries the reason from `error_log`. */
MUST_USE struct error *tracefs_append(struct tracefs *tracefs, const char *path, const char *line);
/* The folders in `path`, sorted. */
MUST_USE struct error *tracefs_list(struct tracefs *tracefs, const char *path, struct arena *arena,
				    struct strings *out);
/* What a perf event names it by. */
MUST_USE struct error *tracefs_event_id(struct tracefs *tracefs, const char *group,
					const char *event, uint64_t *out);
bool tracefs_has(struct tracefs *tracefs, const char *path);
