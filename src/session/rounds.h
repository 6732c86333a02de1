/* session/rounds.h: --wait: a session that waits for processes of some names, and outlasts them.
 *
 * Each time that they start, the probes are planned and attached anew, since the program may have
 * been rebuilt. That is a round. Later stages see one source, with the events of the first round.
 * Between rounds it gives RECORD_IDLE, nothing is left in the kernel, and the session's `live` and
 * `unwinding` are NULL. */
#pragma once

#include "session/probes.h"

/* The owner's part in each round. Embed it. */
struct round_hooks {
	/* Opens the session, between session_probes_prepare and session_probes_attach. */
	MUST_USE struct error *(*open)(struct round_hooks *hooks);
	/* Under --wait, after a round's last record, while its stages are still there; or NULL. */
	void (*ended)(struct round_hooks *hooks);
};

/* Prepares the probes, opens the session, and attaches them. The owner then calls live_start.
 * If the target waits, this returns once it has appeared; the session's source then goes on until
 * an interrupt, session_stop, or the end of the target's command. */
MUST_USE struct error *rounds_open(struct session *session, struct session_probes *probes,
				   struct round_hooks *hooks);
