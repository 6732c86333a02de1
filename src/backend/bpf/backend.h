/* backend/bpf/backend.h: carries out a plan with BPF programs, which sonde emits itself.
 * It serves Linux 6.0 and later, where the kernel has BTF. */
#pragma once

#include "backend/backend.h"

extern const struct backend backend_bpf;
