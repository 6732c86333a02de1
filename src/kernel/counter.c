#include "kernel/counter.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "ebpf/loader.h"
#include "kernel/concessions.h"
#include "kernel/refusal.h"
#include "kernel/system_files.h"

bool raise_descriptor_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

int event_open(const struct perf_event_attr *attr, int tid, int cpu, int leader, unsigned flags)
{
	struct perf_event_attr copy = *attr; /* the kernel may write to it */
	copy.size = sizeof copy;
	long fd = syscall(SYS_perf_event_open, &copy, tid, cpu, leader,
			  (unsigned long)flags | PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0)
		return (int)fd;
	int number = errno;
	if (number == EMFILE && raise_descriptor_limit())
		return event_open(attr, tid, cpu, leader, flags);
	return -number;
}

bool event_is_available(uint32_t type, uint64_t config)
{
	struct perf_event_attr attr = {
		.type = type, .config = config, .disabled = true, .exclude_kernel = true
	};
	AUTO_FD fd = event_open(&attr, 0, -1, -1, 0);
	return fd >= 0;
}

static struct error *open_cgroup(const char *name, const struct coverage *coverage, int *out)
{
	static const char *const roots[] = { "/sys/fs/cgroup/perf_event", "/sys/fs/cgroup/unified",
					     "/sys/fs/cgroup" };
	if (coverage->tids.count)
		return error_hint(error_new(ERR_USAGE, "a cgroup is watched on whole CPUs"),
				  "add -a or -C");
	size_t root = 0;
	while (root + 1 < COUNT(roots) && access(roots[root], F_OK) != 0)
		root++;
	AUTO_FREE char *path = memory_printf("%s/%s", roots[root], name);
	*out = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *out < 0 ? error_errno(errno, "cannot open the cgroup %s", path) : NULL;
}

static struct error *equip(const struct event_request *request, const struct counter_fd *opened)
{
	int fd = opened->fd;
	if (request->output_map)
		TRY(loader_set(*request->output_map, (uint32_t)opened->cpu, &fd));
	if (request->program && ioctl(fd, PERF_EVENT_IOC_SET_BPF, *request->program) != 0)
		return error_errno(errno, "cannot attach a BPF program to %s", request->name);
	if (!request->filter || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, request->filter) == 0)
		return NULL;
	return filter_refusal(request, errno);
}

static void add_fds(const struct coverage *coverage, struct counter *counter)
{
	for (size_t t = 0; t < MAX(coverage->tids.count, 1); t++) {
		for (size_t c = 0; c < MAX(coverage->cpus.count, 1); c++)
			vec_push(&counter->fds,
				 (struct counter_fd){
					 .fd = -1,
					 .tid = coverage->tids.count ? (int)coverage->tids.at[t]
								     : -1,
					 .cpu = coverage->cpus.count ? (int)coverage->cpus.at[c]
								     : -1 });
	}
}

struct error *counter_open(struct event_request *request, const struct coverage *coverage,
			   const struct counter *leader, struct arena *arena, struct counter *out)
{
	AUTO_FD cgroup = -1;
	if (request->cgroup)
		TRY(open_cgroup(request->cgroup, coverage, &cgroup));
	AUTO(numbers) served = { 0 };
	bool serves_all =
		!request->cpus || !number_list_parse(request->cpus, CPU_NUMBER_MAX, &served);

	size_t first = out->fds.count;
	if (request->most_precise && !first)
		request->attr.precise_ip = 3;
	add_fds(coverage, out);
	bool settled = first > 0;
	int last_refusal = ESRCH;
	for (size_t i = first; i < out->fds.count; i++) {
		struct counter_fd *opened = &out->fds.at[i];
		struct open_arguments where = { .who = cgroup < 0 ? opened->tid : cgroup,
						.cpu = opened->cpu,
						.leader = leader ? leader->fds.at[i].fd : -1,
						.flags = cgroup < 0 ? 0 : PERF_FLAG_PID_CGROUP };
		if (leader && where.leader < 0)
			continue;
		if (!serves_all && where.cpu >= 0 &&
		    !numbers_contain(&served, (uint64_t)where.cpu)) {
			last_refusal = ENODEV;
			continue;
		}
		if (request->finder && (i == first || opened->tid != opened[-1].tid))
			request->attr.bp_addr =
				request->finder->find(request->finder, (uint64_t)opened->tid);
		if (request->finder && !request->attr.bp_addr)
			continue;
		/* The first descriptor settles what all ask for. */
		int fd = settled ? event_open(&request->attr, where.who, where.cpu, where.leader,
					      where.flags)
				 : open_with_concessions(request, &where, arena);
		if (fd >= 0) {
			opened->fd = fd;
			settled = true;
			TRY(equip(request, opened));
		} else if (fd == -ESRCH || (fd == -EACCES && coverage->skips_forbidden)) {
			last_refusal = -fd;
		} else if (where.cpu >= 0 && cpu_is_offline(where.cpu)) {
			last_refusal = ENODEV;
		} else {
			return event_refusal(request, opened->tid, -fd);
		}
	}
	out->request = *request;
	return settled ? NULL : event_refusal(request, out->fds.at[0].tid, last_refusal);
}

struct error *counter_reopen(struct counter *counter, struct counter_fd *slot,
			     const struct counter_fd *leader)
{
	const struct event_request *request = &counter->request;
	AUTO_FD cgroup = -1;
	if (request->cgroup)
		TRY(open_cgroup(request->cgroup, &(struct coverage){ 0 }, &cgroup));
	counter->earlier_losses += slot->fd >= 0 ? counter_read(counter, slot).lost : 0;
	/* Closed last, so that a tracepoint stays registered. */
	UNUSED AUTO_FD old = fd_take(&slot->fd);
	if (leader && leader->fd < 0)
		return NULL;
	int fd = event_open(&request->attr, cgroup, slot->cpu, leader ? leader->fd : -1,
			    cgroup < 0 ? 0 : PERF_FLAG_PID_CGROUP);
	if (fd < 0)
		return request->cpus && fd == -ENOENT ? NULL : event_refusal(request, -1, -fd);
	slot->fd = fd;
	slot->has_ring = false;
	struct error *err = equip(request, slot);
	if (err)
		fd_drop(&slot->fd);
	return err;
}

struct error *counter_find_ids(struct counter *counter)
{
	uint64_t any = 0;
	each_open_fd (opened, counter) {
		if (!opened->id && ioctl(opened->fd, PERF_EVENT_IOC_ID, &opened->id) != 0)
			return error_errno(errno, "cannot read the id of %s",
					   counter->request.name);
		any = opened->id;
	}
	vec_each (slot, &counter->fds)
		slot->id = slot->id ?: any;
	return NULL;
}

void counter_open_anchor(const struct event_requests *requests, const struct coverage *coverage,
			 struct counter *out)
{
	bool inherits_probe = false;
	vec_each (request, requests)
		inherits_probe |= request->attr.inherit && request->tracepoint_format &&
				  strstr(request->tracepoint_format, "__probe_");
	if (!inherits_probe || !coverage->tids.count)
		return;
	/* Tasks keep their own events if an inherited one would sample its count. */
	struct event_request anchor = {
		.name = "dummy:u",
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_DUMMY,
			  .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
			  .inherit = true,
			  .exclude_kernel = true,
			  .exclude_hv = true },
	};
	struct coverage threads = { .tids = coverage->tids,
				    .skips_forbidden = coverage->skips_forbidden };
	AUTO(arena) scratch = { 0 };
	error_tolerate(counter_open(&anchor, &threads, NULL, &scratch, out));
}

void counter_drop(struct counter *counter)
{
	vec_each (opened, &counter->fds)
		fd_drop(&opened->fd);
	counter_fds_drop(&counter->fds);
}

void counter_enable(const struct counter *counter, bool enabled)
{
	each_open_fd (opened, counter)
		ioctl(opened->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void counters_enable(const struct counters *counters, bool enabled)
{
	vec_each (counter, counters)
		counter_enable(counter, enabled);
}

void counters_close(struct counters *counters)
{
	vec_each (counter, counters)
		counter_drop(counter);
	counters_drop(counters);
}

bool counter_has_ended(const struct counter *counter, size_t *known)
{
	for (; *known < counter->fds.count; ++*known) {
		struct pollfd opened = { .fd = counter->fds.at[*known].fd };
		if (opened.fd >= 0 && (poll(&opened, 1, 0) <= 0 || !(opened.revents & POLLHUP)))
			return false;
	}
	return true;
}

struct counter_values counter_read(const struct counter *counter, const struct counter_fd *opened)
{
	uint8_t bytes[16 << 10]; /* the kernel's limit on a group's counts */
	ssize_t size = read(opened->fd, bytes, sizeof bytes);
	struct cursor c = cursor_over((struct bytes){ bytes, (size_t)MAX(size, 0) }, false);
	uint64_t format = counter->request.attr.read_format;
	/* A group starts with its size, and has its leader's value after the times. */
	struct counter_values values = { .value = cursor_u64(&c) };
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		values.enabled_ns = cursor_u64(&c);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		values.running_ns = cursor_u64(&c);
	if (format & PERF_FORMAT_GROUP)
		values.value = cursor_u64(&c);
	if (format & PERF_FORMAT_ID)
		cursor_u64(&c);
	if (format & PERF_FORMAT_LOST)
		values.lost = cursor_u64(&c);
	return values;
}
