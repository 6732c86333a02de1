/* selftest/trial.h: one run of one of sonde's tests of itself. A test works through sonde's own
 * commands, and the trial removes the probes and the recording that it leaves. */
#pragma once

#include "selftest/child.h"

struct trial {
	struct arena arena;
	struct interrupts *interrupts; /* borrowed */
	const char *folder; /* private; NULL until it is made */
	const char *recording; /* a path in it */
	const char *group; /* for its probes, and no one else's */
	struct child last; /* of the latest command */
	const char *last_line; /* that command, as one would type it */
	int interrupt; /* the signal that asked to stop, or 0 */
	bool skipped; /* the test's error is only the reason for that */
};

struct self_test {
	const char *name;
	MUST_USE struct error *(*run)(struct trial *trial);
};

MUST_USE struct error *trial_open(struct interrupts *interrupts, struct trial *out);
void trial_drop(struct trial *trial);

/* Skips the test if there is a `lack`, which it returns. */
MUST_USE struct error *trial_needs(struct trial *trial, struct error *lack);

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Runs `sonde WORD...`, whatever its exit status. */
MUST_USE struct error *trial_try(struct trial *trial, const char *const *words);
/* The same, but it must succeed. */
MUST_USE struct error *trial_run(struct trial *trial, const char *const *words);
/* Records into `recording`. `words` are the options and the command, whose status is ignored. */
MUST_USE struct error *trial_record(struct trial *trial, const char *const *words);

/* A failure that shows what was expected, and what the latest command did. */
MUST_USE PRINTF(2, 3) struct error *trial_expected(struct trial *trial, const char *format, ...);
/* Fails unless the latest command printed `wanted`, on either stream. */
MUST_USE struct error *trial_expect_text(struct trial *trial, const char *wanted);

/* Whether the kernel has any in `group`. */
bool trial_has_events(struct trial *trial);
/* Removes them with `sonde probe -d`, and fails unless that works. */
MUST_USE struct error *trial_remove_probes(struct trial *trial);
