/* backend/bpf/obstacle.h: whether this kernel, and this user, can run sonde's BPF programs. */
#pragma once

#include "plan/plan.h"

/* As the `obstacle` of a struct backend. */
const char *bpf_obstacle(struct arena *arena, const struct plan *plan);
/* Whether a sleepable program may use a hash map that allocates as it goes (Linux 6.1). */
bool bpf_has_growing_maps(void);
