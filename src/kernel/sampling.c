#include "kernel/sampling.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/log.h"
#include "kernel/event_terms.h"

#define DEFAULT_FREQUENCY 4000

#define ORDINARY_STACK_SIZE ((size_t)32 << 10)
#define MIB ((size_t)1 << 20)
#define ALL_RINGS_LIMIT (256 * MIB)

/* The fields that also end every record that is not a sample. */
#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

uint64_t sampling_max_frequency(void)
{
	return (uint64_t)file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
}

static bool copies_stack(const struct event_request *request)
{
	return request->stack.mode == STACK_TRUE || request->stack.mode == STACK_DWARF;
}

/* Such events are sampled at each hit, and so can come far faster than any clock. */
static bool counts_hits(const struct event_request *request)
{
	return request->attr.type == PERF_TYPE_TRACEPOINT ||
	       request->attr.type == PERF_TYPE_BREAKPOINT;
}

static bool comes_in_bursts(const struct event_request *request)
{
	return counts_hits(request) ||
	       (request->attr.type == PERF_TYPE_SOFTWARE && !event_is_clock(&request->attr));
}

void sampling_settle_stack(const struct live_options *options, struct event_request *request)
{
	struct stack_request *stack = &request->stack;
	if (!stack->max_stack)
		stack->max_stack = options->stack.max_stack;
	if (stack->mode == STACK_DEFAULT)
		stack->mode = options->stack.mode;
	if (stack->mode == STACK_DEFAULT)
		stack->mode = stack->max_stack || stack->copy_size ? STACK_TRUE : STACK_NONE;
	if (!stack->copy_size)
		stack->copy_size = options->stack.copy_size;
	stack->may_be_captured |=
		!stack->copy_size && stack->mode == STACK_TRUE && options->capturer;
	if (!stack->copy_size && copies_stack(request))
		stack->copy_size = STACK_COPY_MAX; /* only what is valid of it is kept */
}

size_t sampling_ring_size(const struct event_requests *requests, size_t cpu_count)
{
	size_t size = MIB / 2;
	vec_each (request, requests) {
		if (request->is_fed)
			continue;
		/* A stack copy takes its full size in the ring, however little of it is valid. */
		if (copies_stack(request))
			size = MAX(size, comes_in_bursts(request) ? 64 * MIB : 16 * MIB);
		else if (!event_is_clock(&request->attr))
			size = MAX(size, 4 * MIB);
	}
	while (size > MIB / 2 && size * cpu_count > ALL_RINGS_LIMIT)
		size /= 2;
	return size;
}

static void configure_rate(const struct live_options *options, struct event_request *request)
{
	struct perf_event_attr *attr = &request->attr;
	bool asked = attr->sample_period || options->period || options->frequency;
	if (!attr->sample_period) {
		attr->freq = !options->period && (options->frequency || !counts_hits(request));
		if (attr->freq)
			attr->sample_freq =
				options->frequency ? options->frequency : DEFAULT_FREQUENCY;
		else
			attr->sample_period = options->period ? options->period : 1;
	}
	uint64_t most = attr->freq ? sampling_max_frequency() : UINT64_MAX;
	if (attr->sample_freq > most) {
		(asked ? log_warning : log_debug)("sampling %s at %" PRIu64 " Hz, the most that "
						  "kernel.perf_event_max_sample_rate allows",
						  request->name, most);
		attr->sample_freq = most;
	}
	/* With this field, the kernel samples every hit of a software event whatever its period. */
	if (attr->freq || (request->tracepoint_format && attr->sample_period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	else if (attr->sample_period > 1 && !event_is_clock(attr) &&
		 (attr->type == PERF_TYPE_SOFTWARE || counts_hits(request)))
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
}

/* "cycles:upp" becomes "cycles:u". */
static const char *name_without_precision(const char *name, struct arena *arena)
{
	size_t end = strlen(name), start = end;
	while (start && strchr(EVENT_MODIFIERS, name[start - 1]))
		start--;
	if (!start || !strchr(":/", name[start - 1]))
		return name;
	char *plain = arena_strdup(arena, name), *to = plain + start;
	for (size_t i = start; i < end; i++) {
		if (name[i] != 'p')
			*to++ = name[i];
	}
	to[to[-1] == ':' ? -1 : 0] = '\0';
	return plain;
}

/* The CPU notes the registers of a precise sample some time before its interrupt, in which the
 * kernel or BPF copies the stack. By then, functions may have returned and others been called. */
static void give_up_precision(struct event_request *request, struct arena *arena)
{
	struct perf_event_attr *attr = &request->attr;
	if (attr->type == PERF_TYPE_SOFTWARE || counts_hits(request))
		return;
	if (attr->precise_ip && !request->most_precise) {
		log_warning(
			"%s is sampled without precision: the registers of a precise sample are older than its stack",
			request->name);
		if (log_level() > LOG_QUIET)
			log_hints("--call-graph fp keeps it, for programs with frame pointers");
		request->name = name_without_precision(request->name, arena);
	}
	attr->precise_ip = request->most_precise = false;
}

static void configure_stack(size_t ring_size, struct event_request *request)
{
	struct perf_event_attr *attr = &request->attr;
	struct stack_request *stack = &request->stack;
	if (stack->mode == STACK_NONE)
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	/* Newer kernels want privilege for their part of a chain, even if it would be empty. */
	attr->exclude_callchain_kernel |= attr->exclude_kernel;
	if (stack->mode == STACK_FP || stack->mode == STACK_DWARF)
		attr->sample_max_stack = stack->max_stack;
	if (!copies_stack(request))
		return;
	/* A ring should hold eight samples, or else four if that keeps ordinary stacks whole. */
	size_t room = MAX(ring_size / 8, MIN(ring_size / 4, ORDINARY_STACK_SIZE));
	if (stack->copy_size > room && !request->is_fed && !request->is_captured) {
		stack->copy_size = (uint32_t)room;
		(room < ORDINARY_STACK_SIZE ? log_warning : log_debug)(
			"ring buffers of %zu KiB leave room for %zu KiB of each stack of %s",
			ring_size >> 10, room >> 10, request->name);
	}
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user |=
		arch_perf_reg_mask(arch_host()) | arch_vector_length_mask(arch_host());
	attr->sample_stack_user = request->is_captured ? sizeof(uint64_t) : stack->copy_size;
	attr->exclude_callchain_user = stack->mode == STACK_DWARF;
}

/* What every event of a session has, the tracker included. */
static void configure_common(const struct live_options *options, struct event_request *request)
{
	struct perf_event_attr *attr = &request->attr;
	attr->size = sizeof *attr;
	attr->sample_id_all = true;
	attr->read_format |= PERF_FORMAT_ID | PERF_FORMAT_LOST;
	attr->inherit = !options->target.no_inherit && !request->no_inherit &&
			!request_is_on_all_cpus(request);
	attr->disabled = !request->in_group && !request_is_on_all_cpus(request);
	attr->enable_on_exec = attr->disabled && target_starts_at_exec(&options->target);
	attr->use_clockid = options->has_clock;
	attr->clockid = options->clock;
}

static struct error *configure_group_read(const struct event_request *leader,
					  struct event_request *request)
{
	if (leader->stack.mode == STACK_TRUE)
		return error_hint(error_new(ERR_USAGE, "%s cannot have both :S and true stacks",
					    leader->name),
				  "use --call-graph dwarf or --call-graph fp");
	request->attr.read_format |= PERF_FORMAT_GROUP;
	request->attr.sample_type = leader->attr.sample_type | PERF_SAMPLE_READ;
	if (request != leader) {
		request->attr.sample_period = request->attr.freq = 0;
		request->attr.sample_regs_user = leader->attr.sample_regs_user;
		request->attr.sample_stack_user = leader->attr.sample_stack_user;
	}
	return NULL;
}

struct error *sampling_configure(const struct live_options *options, size_t ring_size,
				 struct event_requests *requests, struct arena *arena)
{
	const struct event_request *leader = requests->at;
	vec_each (request, requests) {
		struct perf_event_attr *attr = &request->attr;
		if (attr->type == EVENT_TYPE_TOOL)
			return error_new(ERR_USAGE, "%s can only be counted, by 'sonde stat'",
					 request->name);
		configure_common(options, request);
		attr->enable_on_exec &= !options->toggle_ms.count;
		attr->exclude_guest |= !attr->exclude_host;
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				     PERF_SAMPLE_TIME | options->extra_sample_type;
		if (attr->type == PERF_TYPE_TRACEPOINT)
			attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
		if (target_is_cpus(&options->target) || options->target.cpus.count)
			attr->sample_type |= PERF_SAMPLE_CPU;
		if (options->thread_counts) {
			attr->inherit_stat = true;
			attr->read_format |=
				PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		}
		configure_rate(options, request);
		configure_stack(ring_size, request);
		if (copies_stack(request))
			give_up_precision(request, arena);
		if (!request->in_group)
			leader = request;
		if (leader->reads_group)
			TRY(configure_group_read(leader, request));
	}
	requests->at[0].attr.context_switch |= options->switch_records;
	return NULL;
}

struct event_request sampling_tracker(const struct live_options *options,
				      const struct event_requests *requests)
{
	struct event_request tracker = {
		.name = requests->at[0].name,
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_DUMMY,
			  .sample_period = 1,
			  .sample_type = requests->at[0].attr.sample_type & TRAILER_FIELDS,
			  .exclude_kernel = true,
			  .exclude_hv = true,
			  .mmap = true,
			  .mmap2 = true,
			  .build_id = true,
			  .comm = true,
			  .comm_exec = true,
			  .task = true,
			  .ksymbol = true },
	};
	configure_common(options, &tracker);
	/* perf's unwinder finds a file's tables through its mappings of data. */
	vec_each (request, requests)
		tracker.attr.mmap_data |=
			request->stack.mode == STACK_DWARF ||
			((request->attr.sample_type & PERF_SAMPLE_ADDR) && !request->is_internal);
	return tracker;
}

void sampling_adopt_tracking(const struct perf_event_attr *tracker, struct perf_event_attr *attr)
{
	attr->mmap = tracker->mmap;
	attr->mmap2 = tracker->mmap2;
	attr->mmap_data = tracker->mmap_data;
	attr->build_id = tracker->build_id;
	attr->comm = tracker->comm;
	attr->comm_exec = tracker->comm_exec;
	attr->task = tracker->task;
	attr->ksymbol = tracker->ksymbol;
}
