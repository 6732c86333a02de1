#include "kernel/target.h"

#include <inttypes.h>
#include <pwd.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "kernel/processes.h"
#include "kernel/system_files.h"

#define ONLINE_CPUS "/sys/devices/system/cpu/online"
#define PRESENT_CPUS "/sys/devices/system/cpu/present"

void target_drop(struct target *target)
{
	numbers_drop(&target->pids);
	numbers_drop(&target->tids);
	numbers_drop(&target->cpus);
	strings_drop(&target->names);
}

static void tell_found(const char *what, const struct numbers *pids)
{
	AUTO(text) list = { 0 };
	processes_add_text(pids, &list);
	log_notice("%s: %s", what, pids->count ? text_string(&list) : "none yet");
}

struct error *target_search(struct target *target)
{
	struct numbers *pids = &target->pids;
	vec_each (name, &target->names) {
		size_t known = pids->count;
		processes_named(*name, pids);
		if (pids->count == known)
			return error_new(ERR_USAGE, "no process is called '%s'", *name);
		tell_found(*name, &(struct numbers){ pids->at + known, pids->count - known });
	}
	if (target->names.count)
		numbers_sort_unique(pids);
	if (target->with_descendants && pids->count) {
		size_t known = pids->count;
		processes_add_descendants(pids);
		tell_found("descendants",
			   &(struct numbers){ pids->at + known, pids->count - known });
	}
	return NULL;
}

struct coverage coverage_copy(const struct coverage *coverage)
{
	struct coverage copy = { .skips_forbidden = coverage->skips_forbidden };
	vec_each (tid, &coverage->tids)
		vec_push(&copy.tids, *tid);
	vec_each (cpu, &coverage->cpus)
		vec_push(&copy.cpus, *cpu);
	return copy;
}

void coverage_drop(struct coverage *coverage)
{
	numbers_drop(&coverage->tids);
	numbers_drop(&coverage->cpus);
}

static struct error *read_cpus(const char *path, struct numbers *out)
{
	AUTO(text) list = { 0 };
	TRY(file_read(path, &list));
	if (!number_list_parse(text_string(&list), CPU_NUMBER_MAX, out))
		return error_new(ERR_INVALID, "%s is not a list of CPUs", path);
	return NULL;
}

struct error *cpus_online(struct numbers *out)
{
	return read_cpus(ONLINE_CPUS, out);
}

struct error *cpus_present(struct numbers *out)
{
	return read_cpus(PRESENT_CPUS, out);
}

struct error *cpus_limit(uint32_t *out)
{
	AUTO(numbers) present = { 0 };
	TRY(cpus_present(&present));
	*out = (uint32_t)*vec_last(&present) + 1;
	return NULL;
}

bool cpu_is_offline(int cpu)
{
	AUTO(numbers) online = { 0 };
	return error_tolerate(cpus_online(&online)) && !numbers_contain(&online, (uint64_t)cpu);
}

static struct error *resolve_cpus(const struct target *target, struct numbers *out)
{
	TRY(cpus_online(out));
	vec_each (cpu, &target->cpus) {
		if (!numbers_contain(out, *cpu))
			return error_hint(
				error_new(ERR_INVALID, "CPU %" PRIu64 " is not online", *cpu),
				ONLINE_CPUS " lists those that are");
	}
	if (target->cpus.count)
		out->count = 0;
	vec_each (cpu, &target->cpus)
		vec_push(out, *cpu);
	numbers_sort_unique(out);
	return NULL;
}

void coverage_warn_of_new_cpus(const struct coverage *coverage, const struct target *target)
{
	AUTO(numbers) online = { 0 };
	if (!coverage->cpus.count || target->cpus.count || !error_tolerate(cpus_online(&online)))
		return;
	AUTO(text) list = { 0 };
	vec_each (cpu, &online) {
		if (!numbers_contain(&coverage->cpus, *cpu))
			text_printf(&list, "%s%" PRIu64, list.count ? "," : "", *cpu);
	}
	if (list.count)
		log_warning("CPU %s came online after the start, and what ran there is left out",
			    text_string(&list));
}

static bool add_threads_of(uint64_t pid, struct numbers *tids)
{
	AUTO_FREE char *path = memory_printf("/proc/%" PRIu64 "/task", pid);
	AUTO(numbers) threads = { 0 };
	folder_numbers(path, &threads);
	vec_each (tid, &threads)
		vec_push(tids, *tid);
	return threads.count > 0;
}

static struct error *add_threads_of_user(const char *user, struct numbers *tids)
{
	const struct passwd *entry = getpwnam(user);
	uint64_t uid = entry ? entry->pw_uid : 0;
	if (!entry && !string_to_unsigned(user, &uid))
		return error_new(ERR_INVALID, "no user is called '%s'", user);
	AUTO(numbers) pids = { 0 };
	folder_numbers("/proc", &pids);
	vec_each (pid, &pids) {
		if (*pid != (uint64_t)getpid() && thread_status_number(*pid, "Uid") == (int64_t)uid)
			add_threads_of(*pid, tids);
	}
	return tids->count ? NULL : error_new(ERR_NOT_FOUND, "user %s has no process", user);
}

/* Asked apart from reading /proc, which can also fail for want of a descriptor. */
static struct error *check_exists(const char *kind, uint64_t id)
{
	AUTO_FREE char *path = memory_printf("/proc/%" PRIu64 "/status", id);
	AUTO_FD fd = -1;
	AUTO(error) *err = file_open_regular(path, NULL, &fd);
	if (!err || err->kind != ERR_NOT_FOUND)
		return TAKE(err);
	return error_new(ERR_NOT_FOUND, "cannot watch %s %" PRIu64 ": No such process", kind, id);
}

struct error *coverage_resolve(const struct target *target, int command_pid, bool by_cpu,
			       struct coverage *out)
{
	if (by_cpu && !target->cpus.count)
		TRY(cpus_present(&out->cpus));
	else if (target->cpus.count || target_is_cpus(target))
		TRY(resolve_cpus(target, &out->cpus));
	if (target_is_command(target))
		vec_push(&out->tids, (uint64_t)command_pid);
	vec_each (pid, &target->pids) {
		if (!target_was_searched(target))
			TRY(check_exists("process", *pid));
		if (!add_threads_of(*pid, &out->tids))
			vec_push(&out->tids, *pid);
	}
	vec_each (tid, &target->tids) {
		TRY(check_exists("thread", *tid));
		vec_push(&out->tids, *tid);
	}
	if (target->user)
		TRY(add_threads_of_user(target->user, &out->tids));
	out->skips_forbidden = target->user != NULL;
	numbers_sort_unique(&out->tids);
	return NULL;
}

void coverage_extend(struct coverage *coverage, const struct target *target, struct numbers *out)
{
	AUTO(numbers) pids = { 0 };
	AUTO(numbers) now = { 0 };
	vec_each (pid, &target->pids)
		vec_push(&pids, *pid);
	if (target->with_descendants)
		processes_add_descendants(&pids);
	vec_each (pid, &pids)
		add_threads_of(*pid, &now);
	numbers_sort_unique(&now);
	struct numbers *known = &coverage->tids;
	vec_each (tid, &now) {
		size_t index = PARTITION_POINT(i, known->count, known->at[i] < *tid);
		if (index == known->count || known->at[index] != *tid)
			vec_push(out, *tid);
	}
	vec_each (tid, out)
		vec_push(known, *tid);
	numbers_sort(known);
}
