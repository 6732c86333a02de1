/* session/recorder.h: a run of `record`: live events, through unwinding, into a file. */
#pragma once

#include "perfdata/writer.h"
#include "session/rounds.h"

struct record_options {
	struct writer_options file;
	char *const *command_line; /* sonde's own, for the header; ends in NULL */
	uint64_t max_size; /* 0: no limit */
	bool off_cpu, no_build_ids, no_cache;
};

struct recorder {
	struct session session;
	struct session_probes probes;
	struct round_hooks hooks;
	struct record_options options;
};

/* Call it once the session has its target. */
MUST_USE struct error *recorder_run(struct recorder *recorder);
void recorder_drop(struct recorder *recorder);
