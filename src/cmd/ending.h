/* cmd/ending.h: how the process ends, and that it leaves no probe behind when it ends abruptly.
 * Each `status` is as from waitpid.
 *
 * After a crash, or with no memory left, sonde cannot be trusted to clean up. It then replaces
 * itself by `sonde --clean-up STATUS`. That closes its events and frees its memory, but keeps the
 * process id by which its probes are named. */
#pragma once

#include "cmd/command.h"

#define CLEAN_UP_OPTION "--clean-up"

/* Makes the signal do nothing. Unlike SIG_IGN, that does not pass to the programs that sonde
 * starts. */
void signal_disregard(int number);

/* From here until unguard_probes, a signal that would kill sonde and a library's call of exit go
 * through exit_abruptly. SIGUSR2 does nothing, as in `perf record`. */
void guard_probes(void);
void unguard_probes(void);
/* Safe in a signal handler, and on any thread. */
__attribute__((noreturn)) void exit_abruptly(int status);
__attribute__((noreturn)) void clean_up_and_exit(int status);

/* After an orderly end: dies by the status's signal, or makes its code that of `call`. */
void exit_like(struct invocation *call, int status);
