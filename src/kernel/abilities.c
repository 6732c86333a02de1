#include "kernel/abilities.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "binary/kernel_files.h"
#include "ebpf/features.h"
#include "kernel/capturer.h"
#include "kernel/counter.h"
#include "kernel/refusal.h"
#include "kernel/tracefs.h"

#define LARGE_BUFFER_MIB 8

static const struct perf_event_attr idle_clock = {
	.size = sizeof idle_clock,
	.type = PERF_TYPE_SOFTWARE,
	.config = PERF_COUNT_SW_CPU_CLOCK,
	.disabled = true,
	.exclude_kernel = true,
	.exclude_hv = true,
};

/* `level` is the highest perf_event_paranoid that allows what was refused. */
static struct error *refusal(int number, int level)
{
	if (number == ENOSYS)
		return error_hint(error_new(ERR_UNSUPPORTED, "this kernel has no perf events"),
				  "boot a kernel that was built with CONFIG_PERF_EVENTS");
	if (number != EACCES && number != EPERM)
		return error_errno(number, "cannot open an event");
	int64_t now = events_paranoia();
	if (now <= level || geteuid() == 0)
		return error_hint(error_errno(number, "cannot open an event"),
				  "in a container, start it with --cap-add %s",
				  events_capability());
	return error_hint(error_new(ERR_PERMISSION, "kernel.perf_event_paranoid is %" PRId64, now),
			  "sudo sysctl kernel.perf_event_paranoid=%d", level);
}

struct error *can_sample_own_programs(void)
{
	AUTO_FD fd = event_open(&idle_clock, 0, -1, -1, 0);
	return fd < 0 ? refusal(-fd, 2) : NULL;
}

struct error *can_sample_kernel(void)
{
	struct perf_event_attr attr = idle_clock;
	attr.exclude_kernel = false;
	AUTO_FD fd = event_open(&attr, 0, -1, -1, 0);
	return fd < 0 ? refusal(-fd, 1) : NULL;
}

struct error *can_watch_all_processes(void)
{
	AUTO_FD fd = event_open(&idle_clock, -1, sched_getcpu(), -1, 0);
	return fd < 0 ? refusal(-fd, 0) : NULL;
}

struct error *can_count_hardware(void)
{
	TRY(can_sample_own_programs());
	if (event_is_available(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		return NULL;
	return error_hint(
		error_new(ERR_UNSUPPORTED, "the kernel offers none, so profiles use cpu-clock"),
		"in a virtual machine, turn on its PMU (QEMU: -cpu host,pmu=on)");
}

/* `file` is what the kernel has in tracefs if it was built with `option`. */
static struct error *can_use_tracefs(const char *file, const char *option)
{
	AUTO(tracefs) *tracefs = NULL;
	AUTO(text) content = { 0 };
	TRY(tracefs_open(&tracefs));
	AUTO(error) *err = tracefs_read(tracefs, file, &content);
	if (!err || err->kind != ERR_NOT_FOUND)
		return TAKE(err);
	return error_hint(error_new(ERR_UNSUPPORTED, "this kernel lacks %s", option),
			  "boot a kernel that has it, as those of the main distributions do");
}

struct error *can_use_tracepoints(void)
{
	TRY(can_use_tracefs("events/header_page", "CONFIG_EVENT_TRACING"));
	return can_sample_kernel();
}

static struct error *can_define_probes(const char *file, const char *option)
{
	TRY(can_use_tracefs(file, option));
	AUTO(tracefs) *tracefs = NULL;
	TRY(tracefs_open(&tracefs));
	TRY(tracefs_append(tracefs, file, "")); /* an empty line defines nothing */
	return can_sample_kernel();
}

struct error *can_probe_programs(void)
{
	return can_define_probes("uprobe_events", "CONFIG_UPROBE_EVENTS");
}

struct error *can_probe_kernel(void)
{
	TRY(can_define_probes("kprobe_events", "CONFIG_KPROBE_EVENTS"));
	if (file_read_number("/sys/kernel/debug/kprobes/enabled", 1))
		return NULL;
	return error_hint(error_new(ERR_UNSUPPORTED, "kprobes are switched off"),
			  "echo 1 | sudo tee /sys/kernel/debug/kprobes/enabled");
}

struct error *can_name_kernel_code(void)
{
	AUTO(kallsyms) *kallsyms = NULL;
	TRY(error_hint(kallsyms_load("/proc/kallsyms", &kallsyms),
		       "boot a kernel that was built with CONFIG_KALLSYMS"));
	if (!kallsyms_hidden(kallsyms))
		return NULL;
	struct error *err = error_new(ERR_PERMISSION, "/proc/kallsyms hides its addresses");
	if (geteuid() != 0)
		return error_hint(
			err, "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
	if (file_read_number("/proc/sys/kernel/kptr_restrict", 0) > 1)
		return error_hint(err, "sudo sysctl kernel.kptr_restrict=1");
	return error_hint(err, "in a container, start it with --cap-add SYSLOG");
}

struct error *can_lock_large_buffers(void)
{
	AUTO_FD fd = event_open(&idle_clock, 0, -1, -1, 0);
	if (fd < 0)
		return refusal(-fd, 2);
	size_t size = ((size_t)LARGE_BUFFER_MIB << 20) + (size_t)getpagesize();
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring != MAP_FAILED) {
		munmap(ring, size);
		return NULL;
	}
	return error_hint(
		error_new(ERR_LIMIT, "locked memory is short, so stacks may be cut or lost"),
		"sudo sysctl kernel.perf_event_mlock_kb=%d", LARGE_BUFFER_MIB * 1024 * 2);
}

static struct error *can_open(const struct perf_event_attr *attr, const char *otherwise,
			      const char *release)
{
	TRY(can_sample_own_programs());
	AUTO_FD fd = event_open(attr, 0, -1, -1, 0);
	return fd >= 0 ? NULL
		       : error_hint(error_new(ERR_UNSUPPORTED, "%s", otherwise),
				    "boot Linux %s or later", release);
}

struct error *can_count_all_losses(void)
{
	struct perf_event_attr attr = idle_clock;
	attr.read_format = PERF_FORMAT_LOST;
	return can_open(&attr, "samples that are lost at the very end of a run go uncounted",
			"6.0");
}

struct error *can_read_counts_of_children(void)
{
	struct perf_event_attr attr = idle_clock;
	attr.inherit = true;
	attr.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	return can_open(&attr,
			"groups with :S leave children out, and probes can miss hits in them",
			"6.12");
}

struct error *can_capture_stacks(void)
{
	TRY(can_sample_own_programs());
	TRY(ebpf_require(EBPF_BASICS));
	AUTO(capturer) capturer = { 0 };
	return error_hint(capturer_open(&capturer), "boot a newer kernel, or run as root");
}

struct error *can_copy_syscall_data(void)
{
	TRY(can_use_tracepoints());
	return ebpf_require(EBPF_BASICS);
}

struct error *can_visit_threads(void)
{
	return ebpf_require(EBPF_THREAD_VISITS);
}
