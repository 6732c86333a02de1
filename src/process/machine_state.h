/* process/machine_state.h: what the other stages of this folder need of a machine beyond its
 * contract. */
#pragma once

#include "process/image.h"
#include "process/sample_calls.h"

struct images *machine_images(struct machine *machine);
/* What the process has mapped there; NULL if nothing. */
const struct mapping *machine_mapping_at(struct machine *machine, uint32_t pid, uint64_t address);
/* The sample's frames, unnamed. Marks as sampled the images that they and its `ip` fall in.
 * Valid until the next call. */
const struct sample_calls *machine_calls(struct machine *machine, const struct record *sample,
					 size_t limit);
