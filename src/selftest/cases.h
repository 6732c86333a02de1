/* selftest/cases.h: sonde's tests of itself, and the workloads that they watch. */
#pragma once

#include "selftest/trial.h"

MUST_USE struct error *test_dwarf_unwind(struct trial *trial);
MUST_USE struct error *test_inet_pton(struct trial *trial);

MUST_USE struct error *test_vfs_getname_probe(struct trial *trial);
MUST_USE struct error *test_vfs_getname_recording(struct trial *trial);
MUST_USE struct error *test_blacklist(struct trial *trial);
MUST_USE struct error *test_bogus_variable(struct trial *trial);
MUST_USE struct error *test_bogus_member(struct trial *trial);

/* The functions that the workload "chain" spins under, innermost first. */
#define CHAIN_LENGTH 8
extern const char *const chain_names[CHAIN_LENGTH];

/* `sonde test -w NAME [ARG...]`. `arguments` ends in NULL. */
MUST_USE struct error *test_workload_run(const char *name, char *const *arguments);
