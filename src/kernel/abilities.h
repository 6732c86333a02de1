/* kernel/abilities.h: what this machine lets this user do, found by trying without effect.
 * Each gives NULL, or the cause of the lack with the way to mend it as the hint. */
#pragma once

#include "base/error.h"

MUST_USE struct error *can_sample_own_programs(void);
MUST_USE struct error *can_sample_kernel(void);
MUST_USE struct error *can_watch_all_processes(void);
MUST_USE struct error *can_count_hardware(void);
MUST_USE struct error *can_use_tracepoints(void);
MUST_USE struct error *can_probe_programs(void);
MUST_USE struct error *can_probe_kernel(void);
MUST_USE struct error *can_name_kernel_code(void);
MUST_USE struct error *can_lock_large_buffers(void);
MUST_USE struct error *can_count_all_losses(void);
MUST_USE struct error *can_read_counts_of_children(void);
MUST_USE struct error *can_capture_stacks(void);
MUST_USE struct error *can_copy_syscall_data(void);
MUST_USE struct error *can_visit_threads(void);
