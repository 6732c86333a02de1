/* kernel/processes.h: finding running processes in /proc, which costs them nothing. sonde itself
 * is never found, and neither is a process that has ended. */
#pragma once

#include "base/text.h"

/* Appends those that go by `name`: as the kernel has it, or as the name of their program's file.
 * With a slash, it is the path of that file. */
void processes_named(const char *name, struct numbers *out);
/* Appends the children of those in `pids`, their children and so on, but not those of sonde. */
void processes_add_descendants(struct numbers *pids);

bool process_is_running(uint64_t pid);
/* To within a clock tick; 0 if it has gone. */
uint64_t process_age_ns(uint64_t pid);
/* Appends "process 7" or "processes 7, 8 and 9". A long list is cut. */
void processes_add_text(const struct numbers *pids, struct text *out);
