/* cmd/switch_flags.h: the flags of `record` that rotate its file or keep only the latest events. */
#pragma once

#include "cmd/command.h"
#include "session/recorder.h"

enum {
	FLAG_OVERWRITE = FLAG_FIRST_LONG,
	FLAG_KEEP,
	FLAG_SWITCH_OUTPUT,
	FLAG_SWITCH_OUTPUT_EVENT,
	FLAG_SWITCH_MAX_FILES,
	FLAG_TIMESTAMP_FILENAME,
	FLAG_AFTER_SWITCHING,
};

/* clang-format off */
#define SWITCH_FLAGS \
	{ FLAG_OVERWRITE, "overwrite", NULL, "keep the latest events in memory; write them on SIGUSR2 and at the end" }, \
	{ FLAG_KEEP, "keep", "TIME|SIZE", "how much --overwrite keeps, such as 30s (default 64M)" }, \
	{ FLAG_SNAPSHOT_ON, "snapshot-on", "SPEC", "write what --overwrite keeps when this probe hits" }, \
	{ FLAG_SWITCH_OUTPUT, "switch-output", "[signal|SIZE|TIME]", "go on in a new file on SIGUSR2, or every =100M or =1h" }, \
	{ FLAG_SWITCH_OUTPUT_EVENT, "switch-output-event", "EVENT,...", "go on in a new file when this event comes" }, \
	{ FLAG_SWITCH_MAX_FILES, "switch-max-files", "N", "keep only the latest N files" }, \
	{ FLAG_TIMESTAMP_FILENAME, "timestamp-filename", NULL, "add the time to the name of the file" }
/* clang-format on */

/* Other flags go on to probe_flag. */
MUST_USE struct error *switch_flag(struct recorder *recorder, const struct given_flag *given);
/* After the last flag: sets what they imply, and refuses what cannot go together. */
MUST_USE struct error *switch_flags_settle(struct recorder *recorder);
