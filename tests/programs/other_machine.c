/* Preloaded into sonde, it plays a CPU with counters, and older kernels. MACHINE has words:
 *   pmu         hardware events exist; the CPU clock samples in their place
 *   precise=N   and can be that precise
 *   counts      and give the fixed counts below
 *   one-kind    but the kind of core cannot be chosen
 *   no-FEATURE  lost, build-id, ksymbol, inherited-read or pidfd is refused */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SMALL_CORE_PMU 10

static const char *word(const char *name)
{
	const char *machine = getenv("MACHINE");
	return machine ? strstr(machine, name) : NULL;
}

static int refusal(const struct perf_event_attr *attr)
{
	if ((word("no-lost") && attr->read_format & PERF_FORMAT_LOST) ||
	    (word("no-build-id") && attr->build_id) || (word("no-ksymbol") && attr->ksymbol) ||
	    (word("no-inherited-read") && attr->inherit && attr->sample_type & PERF_SAMPLE_READ))
		return EINVAL;
	if (attr->type != PERF_TYPE_HARDWARE)
		return 0;
	if (!word("pmu") || (word("one-kind") && attr->config >> PERF_PMU_TYPE_SHIFT))
		return ENOENT;
	const char *precise = word("precise=");
	return attr->precise_ip > (precise ? strchr(precise, '=')[1] - '0' : 0) ? EOPNOTSUPP : 0;
}

/* A value, and the times for which it was enabled and ran. */
static int fixed_counts(const struct perf_event_attr *attr)
{
	static const uint64_t large[] = { 600, 1000, 300 }, small[] = { 100, 1000, 200 };
	bool is_small = attr->config >> PERF_PMU_TYPE_SHIFT == SMALL_CORE_PMU;
	int fd = memfd_create("counts", MFD_CLOEXEC);
	return pwrite(fd, is_small ? small : large, sizeof large, 0) < 0 ? -1 : fd;
}

__attribute__((no_sanitize("address"))) long syscall(long number, ...)
{
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	va_list list;
	va_start(list, number);
	void *first = va_arg(list, void *);
	long rest[5];
	for (int i = 0; i < 5; i++)
		rest[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_pidfd_open && word("no-pidfd")) {
		errno = ENOSYS;
		return -1;
	}
	struct perf_event_attr attr;
	if (number == SYS_perf_event_open) {
		attr = *(struct perf_event_attr *)first;
		first = &attr;
		errno = refusal(&attr);
		if (errno)
			return -1;
		if (attr.type == PERF_TYPE_HARDWARE && word("counts"))
			return fixed_counts(&attr);
		if (attr.type == PERF_TYPE_HARDWARE) {
			attr.type = PERF_TYPE_SOFTWARE;
			attr.config = PERF_COUNT_SW_CPU_CLOCK;
		}
	}
	return real(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}
