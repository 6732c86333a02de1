#include "backend/bpf/hook.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "backend/placement.h"
#include "kernel/counter.h"

enum site_class site_class_of(const struct breakpoint *breakpoint)
{
	if (breakpoint->site.watched)
		return WATCHED_SITES;
	if (breakpoint->probed->kind == PROBED_USER)
		return breakpoint->site.is_return ? USER_RETURN_SITES : USER_SITES;
	return breakpoint->site.is_return ? KERNEL_RETURN_SITES : KERNEL_SITES;
}

struct error *hook_define(struct hook *hook, struct arena *arena, struct tracefs *tracefs,
			  const char *name)
{
	const char *group = probes_own_group(arena);
	AUTO(definitions) definitions = { 0 };
	AUTO(strings) places = { 0 };
	vec_each (site, &hook->sites) {
		vec_push(&definitions, placement_definition(arena, site->breakpoint, group, name));
		vec_push(&places, vec_last(&definitions)->place);
	}
	TRY(probes_add(tracefs, &definitions));
	size_t kept = 0;
	for (size_t i = 0; i < places.count && kept < definitions.count; i++) {
		if (places.at[i] == definitions.at[kept].place)
			hook->sites.at[kept++] = hook->sites.at[i];
	}
	hook->sites.count = kept;
	TRY(placement_request(arena, tracefs, group, name, &hook->request));
	hook->request.is_fed = true;
	return NULL;
}

struct error *hook_open(struct hook *hook, const struct coverage *coverage)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					      .size = sizeof attr,
					      .config = hook->request.attr.config,
					      .disabled = true };
	const struct numbers *tids = &coverage->tids;
	int fd = tids->count ? -ESRCH : -ENODEV; /* as for a CPU that is offline */
	for (size_t i = 0; i < coverage->cpus.count && fd == -ENODEV; i++)
		fd = event_open(&attr, -1, (int)coverage->cpus.at[i], -1, 0);
	for (size_t i = 0; i < tids->count && fd < 0; i++)
		fd = event_open(&attr, (int)tids->at[i], -1, -1, 0);
	if (fd == -ESRCH)
		return error_new(ERR_NOT_FOUND, "the process has ended");
	if (fd < 0)
		return error_errno(-fd, "cannot open the event %s", hook->request.name);
	vec_push(&hook->events, fd);
	return NULL;
}

static struct error *find_sites(struct hook *hook, struct kernel_reader *reader)
{
	AUTO(numbers) found = { 0 };
	kernel_probe_sites(reader, hook->events.at[0], hook->class >= KERNEL_SITES,
			   hook->sites.count + 1, &found);
	TRY(kernel_reader_check(reader));
	if (found.count != hook->sites.count)
		return error_new(ERR_FAILED, "the kernel has other sites for %s than it was given",
				 hook->request.name);
	for (size_t i = 0; i < found.count; i++)
		hook->sites.at[i].in_kernel_as = found.at[i];
	return NULL;
}

static void close_all(struct descriptors *descriptors)
{
	vec_each (fd, descriptors)
		close(*fd);
	descriptors_drop(descriptors);
}

struct error *hook_attach(struct hook *hook, const struct coverage *coverage,
			  struct kernel_reader *reader, const struct program_setup *setup)
{
	__attribute__((cleanup(close_all))) struct descriptors programs = { 0 };
	TRY(find_sites(hook, reader));
	TRY(programs_load(setup, hook->class, &hook->sites, &programs));
	for (size_t i = 0; i < programs.count; i++) {
		if (i == hook->events.count)
			TRY(hook_open(hook, coverage));
		if (ioctl(hook->events.at[i], PERF_EVENT_IOC_SET_BPF, programs.at[i]) != 0)
			return error_errno(errno, "cannot attach a BPF program to %s",
					   hook->request.name);
	}
	return NULL;
}

void hook_drop(struct hook *hook)
{
	close_all(&hook->events);
	placed_sites_drop(&hook->sites);
}
