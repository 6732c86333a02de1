/* selftest/child.h: running another sonde, with no shell between, and taking what it prints. */
#pragma once

#include "base/text.h"
#include "kernel/workload.h"

/* This very program, even if its file has been replaced or removed. */
#define OWN_PROGRAM "/proc/self/exe"

struct child {
	int status; /* its exit status, or 128 and the signal that ended it */
	struct text output, errors;
	int interrupt; /* the signal that was passed on to it, or 0 */
};

/* Waits for `sonde WORD...`; `words` ends in NULL. Its standard input is empty. What arrives
 * through `interrupts`, which may be NULL, is passed on. */
MUST_USE struct error *child_run(const char *const *words, struct interrupts *interrupts,
				 struct child *out);
void child_drop(struct child *child);
