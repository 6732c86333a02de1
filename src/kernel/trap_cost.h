/* kernel/trap_cost.h: what a user probe's hit costs a thread on this machine, before anything is
 * read. It differs several times over between CPUs, and in virtual machines. */
#pragma once

#include "kernel/tracefs.h"

struct trap_cost {
	uint64_t emulated_ns, stepped_ns; /* as the kernel treats the probed instruction */
};

/* Probes sonde itself in `group` for a moment, which takes the kernel a tenth of a second. */
MUST_USE struct error *trap_cost_measure(struct tracefs *tracefs, const char *group,
					 struct trap_cost *out);
