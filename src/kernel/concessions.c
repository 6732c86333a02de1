#include "kernel/concessions.h"

#include <errno.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/log.h"
#include "kernel/counter.h"

/* In the order in which they are made. A set of them is a mask. */
enum concession {
	NO_VECTOR_LENGTH, /* most CPUs have no such register */
	NO_COUNT_OF_LOSSES, /* Linux 6.0 */
	NO_BUILD_IDS, /* Linux 5.12 */
	NO_KSYMBOLS, /* Linux 5.1 */
	PRECISION_2,
	PRECISION_1,
	PRECISION_0,
	WITH_GUESTS,
	NO_INHERITED_READS, /* Linux 6.12 */
	CONCESSIONS
};

static void limit_precision(struct event_request *request, unsigned most)
{
	if (request->most_precise && request->attr.precise_ip > most)
		request->attr.precise_ip = most & 3;
}

static void concede(enum concession concession, struct event_request *request)
{
	struct perf_event_attr *attr = &request->attr;
	switch (concession) {
	case NO_VECTOR_LENGTH:
		attr->sample_regs_user &= ~arch_vector_length_mask(arch_host());
		break;
	case NO_COUNT_OF_LOSSES:
		attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
		break;
	case NO_BUILD_IDS:
		attr->build_id = false;
		break;
	case NO_KSYMBOLS:
		attr->ksymbol = false;
		break;
	case PRECISION_2:
	case PRECISION_1:
	case PRECISION_0:
		limit_precision(request, PRECISION_0 - concession);
		break;
	case WITH_GUESTS:
		attr->exclude_guest = false;
		break;
	case NO_INHERITED_READS:
		attr->inherit &= !(attr->read_format & PERF_FORMAT_GROUP);
		break;
	case CONCESSIONS:
		break;
	}
}

static struct event_request with(const struct event_request *request, unsigned concessions)
{
	struct event_request less = *request;
	for (enum concession each = 0; each < CONCESSIONS; each++) {
		if (concessions >> each & 1)
			concede(each, &less);
	}
	return less;
}

static int open_with(const struct event_request *request, unsigned concessions,
		     const struct open_arguments *where)
{
	struct event_request less = with(request, concessions);
	int fd = event_open(&less.attr, where->who, where->cpu, where->leader, where->flags);
	if (fd < 0)
		log_debug("%s: perf_event_open: %s", request->name, strerror(-fd));
	return fd;
}

/* Adds the next one that changes anything. False if none is left. */
static bool concede_more(const struct event_request *request, unsigned *concessions)
{
	struct event_request before = with(request, *concessions);
	for (enum concession next = 0; next < CONCESSIONS; next++) {
		struct event_request after = with(request, *concessions | 1U << next);
		if (memcmp(&before.attr, &after.attr, sizeof before.attr) != 0) {
			*concessions |= 1U << next;
			return true;
		}
	}
	return false;
}

/* The last one was needed. Each of the others may have been made in vain. */
static unsigned needed_ones(const struct event_request *request, unsigned concessions,
			    const struct open_arguments *where)
{
	bool is_last = true;
	for (unsigned bit = 1U << CONCESSIONS; bit; bit >>= 1) {
		if (!(concessions & bit))
			continue;
		int fd = is_last ? -1 : open_with(request, concessions & ~bit, where);
		is_last = false;
		if (fd >= 0) {
			close(fd);
			concessions &= ~bit;
		}
	}
	return concessions;
}

static bool keep_to_user_space(struct event_request *request, struct arena *arena)
{
	struct perf_event_attr *attr = &request->attr;
	if (attr->exclude_kernel || attr->exclude_user)
		return false;
	attr->exclude_kernel = attr->exclude_hv = true;
	attr->exclude_callchain_kernel = (attr->sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
	if (!request->tracepoint_format)
		request->name = arena_printf(arena, "%s%su", request->name,
					     strpbrk(request->name, ":/") ? "" : ":");
	return true;
}

static void tell_of_losses(const struct event_request *asked, const struct event_request *opened,
			   const struct open_arguments *where)
{
	if (opened->tracepoint_format && opened->attr.exclude_kernel != asked->attr.exclude_kernel)
		log_warning(
			"kernel.perf_event_paranoid hides the hits of %s that are in the kernel",
			opened->name);
	bool is_on_thread = where->who >= 0 && !(where->flags & PERF_FLAG_PID_CGROUP);
	if (opened->attr.inherit != asked->attr.inherit && is_on_thread && !opened->in_group)
		log_warning(
			"the group of %s leaves out threads and processes that start later: with :S, following them takes Linux 6.12",
			opened->name);
}

int open_with_concessions(struct event_request *request, const struct open_arguments *where,
			  struct arena *arena)
{
	struct event_request attempt = *request;
	unsigned concessions = 0;
	int fd;
	while ((fd = open_with(&attempt, concessions, where)) < 0) {
		if (fd == -EACCES && keep_to_user_space(&attempt, arena))
			continue;
		if ((fd != -EINVAL && fd != -EOPNOTSUPP) || !concede_more(&attempt, &concessions))
			return fd;
	}
	if (__builtin_popcount(concessions) > 1) {
		close(fd); /* the hardware may have no room for the event twice */
		concessions = needed_ones(&attempt, concessions, where);
		fd = open_with(&attempt, concessions, where);
	}
	if (fd >= 0) {
		attempt = with(&attempt, concessions);
		tell_of_losses(request, &attempt, where);
		*request = attempt;
	}
	return fd;
}
