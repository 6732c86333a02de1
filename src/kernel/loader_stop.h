/* kernel/loader_stop.h: stops a new program where its files are in place, and none of their code
 * has run: after the dynamic loader has relocated them, and before any constructor.
 * It uses ptrace, so all calls must come from one thread. No byte of the program is changed. */
#pragma once

#include "base/error.h"

/* For a child that is about to exec. */
MUST_USE struct error *loader_stop_seize(int pid);
/* Lets it run that far. An error of kind ERR_NOT_FOUND means that it ended first; it is then
 * left to be waited for. */
MUST_USE struct error *loader_stop_reach(int pid);
void loader_stop_release(int pid);
