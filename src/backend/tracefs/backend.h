/* backend/tracefs/backend.h: carries out a plan with the fetch arguments of tracefs's probe events.
 * It serves Linux 5.4 and later, and needs no BPF. */
#pragma once

#include "backend/backend.h"

extern const struct backend backend_tracefs;
