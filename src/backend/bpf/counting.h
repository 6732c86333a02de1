/* backend/bpf/counting.h: which probes have their groups counted in the kernel, and by what.
 *
 * A program works out the parts of a hit's key: the numbers, and the texts by their content, that
 * its values are made of. It adds the hit to the tally of that key, and sends nothing. Only a hit
 * that finds no tally is sent, as these parts. The values are then read from the very parts that
 * were counted, by the shapes of a stand-in for the action, whose terms are its inputs. */
#pragma once

#include "plan/plan.h"

struct counted_action {
	/* The first `entry_part_count` are taken as the call begins. */
	struct terms parts;
	size_t entry_part_count;
	const struct term *measure; /* or NULL */
	bool measures_at_entry, measure_is_signed;
	bool names_code; /* so the same parts may be another key in another program */
	/* Its first input is the measure, and one follows for each part. A text's is its size, or
	 * one more if it is cut; its bytes are at counting_text_address. */
	struct action stand_in;
};

/* For each of the plan's actions: NULL if its hits are sent. An action that shows nothing has the
 * parts of its call's end. */
DEFINE_VEC(counted_actions, struct counted_action *)

struct counting {
	struct counted_actions actions;
	struct strings reasons; /* why a part is unknown: programs send the index */
	bool is_used;
	uint64_t least_duration_ns;
	uint32_t ignored_pid; /* or 0 */
	uint64_t hash_keys[4];
	size_t probe_count;
	struct arena *arena;
};

/* Sets `is_counted_in_kernel` in the probes that it takes on. */
struct counting counting_choose(struct arena *arena, const struct plan *plan);
/* NULL if its hits are sent. */
struct counted_action *counting_of(const struct counting *counting, const struct action *action);
uint32_t counting_reason_index(struct counting *counting, const char *reason);

static inline uint64_t counting_text_address(size_t part)
{
	return (uint64_t)(part + 1) << 32;
}
