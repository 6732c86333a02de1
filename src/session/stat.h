/* session/stat.h: a run of `stat`: events counted once, by interval or over repeated commands. */
#pragma once

#include "session/session.h"
#include "text/counts.h"

struct stat_options {
	struct counting_options counting; /* set only `unscaled` */
	struct count_style style;
	uint64_t runs; /* 0: without end */
	uint64_t interval_ms, interval_count, timeout_ms, delay_ms; /* 0: none */
	uint64_t detail; /* how many sets of cache events to add */
	const char
		*path; /* of the output; if NULL it goes to `log_fd`, or else to standard error */
	uint64_t log_fd;
	bool counts_nothing, append, sync;
};

/* Adds the default events if the session has none, and those of `detail`. */
MUST_USE struct error *stat_choose_events(struct session *session,
					  const struct stat_options *options);
/* `*result` must be zeroed, and becomes that of the last run. */
MUST_USE struct error *stat_run(struct session *session, struct stat_options *options,
				struct counting_result *result);
