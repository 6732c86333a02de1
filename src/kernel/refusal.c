#include "kernel/refusal.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/counter.h"
#include "kernel/system_files.h"

int64_t events_paranoia(void)
{
	return file_read_number("/proc/sys/kernel/perf_event_paranoid", 2);
}

const char *events_capability(void)
{
	/* Levels above 2 are Debian's and Ubuntu's, and CAP_PERFMON does not get past them. */
	return events_paranoia() > 2 ? "SYS_ADMIN" : "PERFMON";
}

static struct error *forbidden(const struct event_request *request, int tid, int number)
{
	int64_t owner = tid > 0 ? thread_status_number((uint64_t)tid, "Uid") : -1;
	if (owner >= 0 && owner != getuid() && geteuid() != 0)
		return error_hint(error_new(ERR_PERMISSION,
					    "no permission to watch %d, which is another user's",
					    tid),
				  "run as that user, as root, or with CAP_%s", events_capability());

	const char *what = "open";
	int64_t needed = 2;
	if (tid < 0) {
		what = "watch all processes for";
		needed = 0;
	} else if (request->attr.exclude_user) {
		what = "watch the kernel for";
		needed = 1;
	}
	if (number == EPERM && request->tracepoint_format)
		needed = -1; /* its fields may show kernel data */
	int64_t level = events_paranoia();
	if (level > needed && geteuid() != 0)
		return error_hint(
			error_new(ERR_PERMISSION,
				  "no permission to %s %s: kernel.perf_event_paranoid is %" PRId64,
				  what, request->name, level),
			"run as root%s, or: sysctl kernel.perf_event_paranoid=%" PRId64,
			level > 2 ? "" : " or with CAP_PERFMON", needed);
	/* Such as irq_vectors:irq_work_exit, which each sample would fire again. */
	if (number == EPERM && request->tracepoint_format && request->attr.sample_period &&
	    geteuid() == 0 && event_is_available(PERF_TYPE_TRACEPOINT, request->attr.config))
		return error_hint(error_new(ERR_PERMISSION, "the kernel does not let %s be sampled",
					    request->name),
				  "it can be counted, by 'sonde stat'");
	return error_hint(
		error_new(ERR_PERMISSION, "no permission to %s %s", what, request->name),
		"it takes CAP_%s (kernel.perf_event_paranoid is %" PRId64
		"); a container's seccomp profile or a security module may forbid perf_event_open too",
		events_capability(), level);
}

static struct error *unsupported(const struct event_request *request, int tid)
{
	const struct perf_event_attr *attr = &request->attr;
	struct error *err =
		error_new(ERR_UNSUPPORTED, "The %s event is not supported.", request->name);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return error_hint(err, "the address must be a multiple of the size, and not every "
				       "CPU has every kind of access");
	if (request->cpus && tid >= 0)
		return error_hint(err, "its PMU may count for whole CPUs only: add -a");
	if (attr->precise_ip && !request->most_precise)
		return error_hint(err, "try it without the p modifier");
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	    attr->type == PERF_TYPE_RAW)
		return error_hint(err, "virtual machines often have no hardware counters: "
				       "'sonde list' shows what this one has");
	if (request->in_group)
		return error_hint(err, "try it outside its group");
	if (attr->sample_period)
		return error_hint(err, "some events can only be counted: try 'sonde stat'");
	return err;
}

static struct error *watch_refusal(const struct event_request *request, int number)
{
	if (number == ENOSPC)
		return error_hint(
			error_new(ERR_LIMIT,
				  "cannot watch %s: the CPU has no hardware watchpoint left",
				  request->name),
			"most CPUs have four, which a debugger or another tracer may be using too");
	if (number == ESRCH)
		return error_hint(error_new(ERR_NO_SITE,
					    "cannot watch %s: no watched process has %s loaded",
					    request->name, request->finder->file),
				  "for a file that is loaded later, use: --wait -p NAME");
	return error_hint(error_errno(number, "cannot watch %s", request->name),
			  "that takes Linux 5.13, and a CPU whose watchpoints perf events can use");
}

/* Other clocks cannot be read in a non-maskable interrupt, where such an event may fire. */
static bool has_unsafe_clock(const struct perf_event_attr *attr)
{
	return attr->use_clockid && attr->clockid != CLOCK_MONOTONIC &&
	       attr->clockid != CLOCK_MONOTONIC_RAW && attr->type != PERF_TYPE_SOFTWARE;
}

struct error *event_refusal(const struct event_request *request, int tid, int number)
{
	if (number == ENOENT && request->cgroup &&
	    event_is_available(request->attr.type, request->attr.config))
		return error_hint(
			error_new(ERR_FAILED, "the cgroup %s has no perf_event controller",
				  request->cgroup),
			"enabling any controller adds it: echo +pids >/sys/fs/cgroup/cgroup.subtree_control");
	if (number == EINVAL && has_unsafe_clock(&request->attr))
		return error_hint(
			error_new(ERR_INVALID,
				  "the kernel lets only software events use the clock of -k"),
			"use -k monotonic or monotonic_raw; 'sonde script -F tod' then gives the time of day");
	if (request->finder && number != EACCES && number != EPERM && number != EMFILE)
		return watch_refusal(request, number);
	switch (number) {
	case EACCES:
	case EPERM:
		return forbidden(request, tid, number);
	case ENOENT:
	case ENODEV:
	case ENXIO:
	case EOPNOTSUPP:
	case EINVAL:
		return unsupported(request, tid);
	case ENOSYS:
		return error_new(ERR_FAILED, "this kernel has no perf events (CONFIG_PERF_EVENTS)");
	case ESRCH:
		return error_errno(number, "cannot watch %d", tid);
	default:
		break;
	}
	struct error *err = error_errno(number, "cannot open %s", request->name);
	if (number == EMFILE)
		return error_hint(err, "an event takes a descriptor for each thread and CPU: "
				       "raise 'ulimit -n', or watch fewer");
	if (number == EOVERFLOW)
		return error_hint(err, "lower max-stack, or raise kernel.perf_event_max_stack");
	if (number == ENOSPC)
		return error_hint(err, "the CPU has no breakpoint register left");
	if (number == EBUSY)
		return error_hint(err, "another program has the PMU to itself");
	return err;
}

/* Each field's line reads "field:TYPE NAME;" or "field:TYPE NAME[SIZE];". */
static void add_field_names(const char *format, struct text *out)
{
	for (const char *field = format; (field = strstr(field, "\tfield:")); field++) {
		const char *end = strchrnul(field, ';');
		if (end[-1] == ']')
			end = memrchr(field, '[', (size_t)(end - field));
		const char *name = end;
		while (name && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
			name--;
		if (name != end)
			text_printf(out, " %.*s", (int)(end - name), name);
	}
}

struct error *filter_refusal(const struct event_request *request, int number)
{
	struct error *err = error_errno(number, "the kernel refused the filter '%s' of %s",
					request->filter, request->name);
	if (!request->tracepoint_format)
		return err;
	AUTO(text) fields = { 0 };
	add_field_names(request->tracepoint_format, &fields);
	return error_hint(err, "its fields are:%s", text_string(&fields));
}
