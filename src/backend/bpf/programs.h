/* backend/bpf/programs.h: the loaded programs that carry out the actions of one event's sites.
 * Actions whose code is the same share one function. It takes several programs only where there
 * are more functions than the verifier goes through quickly. */
#pragma once

#include "backend/bpf/dispatch.h"

/* What the programs of a session share. */
struct program_setup {
	struct kernel_facts kernel;
	struct dispatch_options dispatch;
	int hit_maps[HIT_KINDS][HIT_MAP_COUNT];
	int session_maps[MAP_SITES]; /* by number, from MAP_PER_CPU on */
	struct counting *counting;
	uint32_t call_state_size;
	const bool *held_calls; /* from holding_choose */
	struct actions
		*sent_actions; /* by the ids in records; those of new programs are appended */
};

struct placed_site {
	const struct breakpoint *breakpoint;
	uint64_t in_kernel_as; /* from kernel_probe_sites; or the address that is watched */
	uint64_t bias; /* of the file, where that address is watched */
};

DEFINE_VEC(placed_sites, struct placed_site)
DEFINE_VEC(descriptors, int)

/* Appends the programs, which must run in that order. Close them even after an error. */
MUST_USE struct error *programs_load(const struct program_setup *setup, enum site_class class,
				     const struct placed_sites *sites, struct descriptors *out);
