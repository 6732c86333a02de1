/* session/recorder.h: a run of `record`: live events, through unwinding, into files. */
#pragma once

#include "session/rounds.h"
#include "session/switching.h"

struct record_options {
	struct output_options output;
	struct switch_options switching;
	char *const *command_line; /* sonde's own, for the header; ends in NULL */
	uint64_t max_size; /* 0: no limit */
	bool wall, off_cpu;
};

/* Requests of the session that are internal from the start only ask for a switch of files. */
struct recorder {
	struct session session;
	struct session_probes probes;
	struct round_hooks hooks;
	struct record_options options;

	struct recording *recording; /* of the files */
	struct events stored_events; /* for each of the source's, that of the files; or NULL */
	struct kept_counts kept;
};

/* Call it once the session has its target. */
MUST_USE struct error *recorder_run(struct recorder *recorder);
void recorder_drop(struct recorder *recorder);
