/* base/patience.h: how long to wait for an output that nobody reads.
 *
 * A session blocks the signals that ask it to end, so they cannot end a write that is stuck. A
 * timer interrupts such a call instead, and it gives up if it has made no progress for two seconds
 * after one of those signals. Like the signals themselves, this state is the whole process's. */
#pragma once

#include <signal.h>

#include "base/macros.h"

/* `enders` are blocked signals. Call it before starting threads, and restore the mask at the end.
 */
void patience_start(const sigset_t *enders);
void patience_stop(void);
void patience_note_signal(int number); /* one that has been taken, and so is no longer pending */

/* Lasts as long as one call that may block, and its retries. */
struct patience {
	bool is_limited;
	unsigned stalls; /* zero it on progress */
};

struct patience patience_begin(void);
/* Call it when the call has failed with EINTR. */
bool patience_is_over(struct patience *patience);
void patience_drop(struct patience *patience);
