/* kernel/capturer.h: gives samples a capture, in place of the kernel's own copy of the stack (see
 * ebpf/capture.h).
 *
 * BPF code runs just before the kernel writes the sample, and sends the pieces to the same ring, as
 * samples of an event of its own. So they need no merging by time, and the sample is perf's usual
 * one. If a piece finds no room, the sample is dropped, and counts as one that was lost. */
#pragma once

#include "ebpf/capture.h"
#include "ebpf/loader.h"
#include "kernel/ring.h"
#include "perfdata/recording.h"

#define CAPTURER_SMALLEST_RING ((size_t)512 << 10)

enum { CAPTURER_OUTPUTS = CAPTURE_MAPS, CAPTURER_WORKSPACES, CAPTURER_DEPTH, CAPTURER_MAPS };

/* A zeroed one is closed. It serves one set of rings at a time. */
struct capturer {
	struct capture_guide guide;
	bool is_open;
	int maps[CAPTURER_MAPS];
	struct codes functions; /* the first is left for a program's own */
	int program; /* for a perf event: it captures at each of its samples */
};

/* Unless it is open. It fails for a user who may not load BPF, and on kernels before 5.17. */
MUST_USE struct error *capturer_open(struct capturer *capturer);
void capturer_drop(struct capturer *capturer);

/* For a program that makes samples itself: emit this just before one, with its context in R1.
 * It jumps to `no_room` if the sample is to be dropped. */
void capturer_emit_call(struct code *code, struct label *no_room);
/* Loads such a program. `parts` has just its own function, and its maps follow the capturer's. */
MUST_USE struct error *capturer_load(struct capturer *capturer, struct program_parts parts,
				     int *out);

/* Opens the event that sends the pieces. Its records have the clock and the trailer of `like`. */
MUST_USE struct error *capturer_connect(const struct capturer *capturer,
					const struct perf_event_attr *like, struct rings *rings,
					struct counter *out);
void capturer_disconnect(const struct capturer *capturer, struct counter *outputs);

/* For the reader of a ring, to be given each record in turn. True if it was a piece, and so is no
 * record of the session. Else `*capture` is that of the record, or empty. */
bool capturer_take(const struct recording *recording, struct ring *ring, struct bytes record,
		   struct bytes *capture);
