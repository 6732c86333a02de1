/* kernel/target.h: whom to watch, and the threads and CPUs that this comes to. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#define CPU_NUMBER_MAX 65535

/* With a command and another target, the command only sets the duration. */
struct target {
	char *const *command; /* ends in NULL; or NULL */
	struct numbers pids, tids, cpus;
	struct strings names; /* of processes, which target_search adds to `pids` */
	bool with_descendants; /* likewise */
	bool waits; /* for those names, so the session looks for them itself, again and again */
	bool system_wide, no_inherit;
	bool is_implied; /* the whole system, for want of any other target */
	const char *user;
	bool needs_addresses; /* so the command is watched only once its files are loaded */
	bool output_to_stderr; /* the command must keep off standard output */
};

void target_drop(struct target *target);

/* Adds the processes that `names` and `with_descendants` mean now, and says which they are. */
MUST_USE struct error *target_search(struct target *target);

/* So it is no error if one of its processes has ended since. */
static inline bool target_was_searched(const struct target *target)
{
	return target->names.count || target->with_descendants;
}

static inline bool target_names_threads(const struct target *target)
{
	return target->pids.count || target->names.count || target->tids.count || target->user;
}

/* Whether all that runs on its CPUs is watched. */
static inline bool target_is_cpus(const struct target *target)
{
	return !target_names_threads(target) && (target->system_wide || target->cpus.count);
}

static inline bool target_is_command(const struct target *target)
{
	return !target_names_threads(target) && !target_is_cpus(target);
}

/* Else it already runs when events are opened on it. */
static inline bool target_starts_at_exec(const struct target *target)
{
	return target_is_command(target) && !target->needs_addresses;
}

/* Where an event is opened: on each of these threads, for each of these CPUs. */
struct coverage {
	struct numbers tids; /* sorted; empty: whichever runs */
	struct numbers cpus; /* sorted; empty: wherever the thread runs */
	bool skips_forbidden; /* a thread that may not be watched is left out */
};

/* `command_pid` is that of the target's command. With `by_cpu`, `cpus` is never empty, and has
 * those that are offline too, unless the target names some. */
MUST_USE struct error *coverage_resolve(const struct target *target, int command_pid, bool by_cpu,
					struct coverage *out);
/* Adds the threads that the target's processes have started since, and with `with_descendants` the
 * processes. They may or may not have inherited the events that were opened meanwhile.
 * `out` is empty, and gets just those. */
void coverage_extend(struct coverage *coverage, const struct target *target, struct numbers *out);
struct coverage coverage_copy(const struct coverage *coverage);
void coverage_drop(struct coverage *coverage);

MUST_USE struct error *cpus_online(struct numbers *out);
MUST_USE struct error *cpus_present(struct numbers *out); /* online or not */
/* One above the highest CPU, online or not: the size of a table by CPU. */
MUST_USE struct error *cpus_limit(uint32_t *out);
bool cpu_is_offline(int cpu);
/* For the end of a run that has events only on the CPUs that were online at its start. */
void coverage_warn_of_new_cpus(const struct coverage *coverage, const struct target *target);
