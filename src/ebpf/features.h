/* ebpf/features.h: which parts of BPF this kernel has, and this user may use. They are found by
 * trying, since distributions bring new ones to old kernels. */
#pragma once

#include "base/error.h"

/* Each includes the kernel's BTF. */
enum ebpf_level {
	EBPF_BASICS, /* loops, and reads of the kernel's memory */
	EBPF_SLEEPING_PROBES, /* with the basics */
	EBPF_THREAD_VISITS, /* as loader_visit_tasks makes them */
};

/* NULL, or one sentence that names what is missing, with its remedy as the hint. */
MUST_USE struct error *ebpf_require(enum ebpf_level level);
/* For a failure to set up a program, which may be NULL: if something is missing, says that instead.
 */
MUST_USE struct error *ebpf_explain(struct error *err, enum ebpf_level level);
