#include "kernel/counting.h"

#include <poll.h>

#include "base/clock.h"
#include "base/log.h"
#include "kernel/counter.h"
#include "kernel/pmu.h"
#include "kernel/system_files.h"

/* How often to see whether the threads that were named are still there. */
#define TARGET_CHECK_NS (20 * NS_PER_MS)
#define MAX_ATTACH_ATTEMPTS 5

struct counting {
	const struct counting_options *options;
	const struct event_requests *requests;
	struct workload *workload; /* or NULL */
	struct coverage coverage;
	struct strings thread_names; /* as the coverage's threads, for a split by thread */
	/* On a CPU with several kinds of core, a thread needs a counter from the PMU of each. */
	size_t kind_count;
	struct numbers kinds; /* the types of those PMUs, if the kernel lets them be chosen */
	/* By request, then kind of core. One has no descriptors unless the kernel counts it. */
	struct counters counters;
	struct counter anchor;
	struct counter_values *last; /* by request, then descriptor */
	size_t fd_count;
	uint64_t start_ns, stop_ns;
	uint64_t delay_ns; /* from the start until counting began; UINT64_MAX before that */
	struct interrupt interrupt;
};

static void configure(const struct counting_options *options, bool leads,
		      struct event_request *request)
{
	struct perf_event_attr *attr = &request->attr;
	attr->sample_period = attr->freq = 0;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->inherit = !options->target->no_inherit && !request->no_inherit;
	attr->disabled = leads;
	attr->enable_on_exec =
		leads && target_is_command(options->target) && !options->starts_stopped;
	attr->exclude_guest |= !attr->exclude_host;
	if (event_is_clock(attr)) {
		request->unit = "msec";
		request->scale = 1.0 / NS_PER_MS;
	} else if (attr->type == EVENT_TYPE_TOOL) {
		request->unit = "ns";
		request->scale = 1;
	}
}

static void find_kinds_of_core(struct counting *counting)
{
	struct numbers *kinds = &counting->kinds;
	if (!counting->coverage.cpus.count) /* else the kernel takes each CPU's own PMU */
		pmu_list_core_kinds(kinds);
	counting->kind_count = MAX(kinds->count, 1);
	bool can_choose = kinds->count > 1;
	vec_each (type, kinds)
		can_choose = can_choose && event_is_available(PERF_TYPE_HARDWARE,
							      *type << PERF_PMU_TYPE_SHIFT |
								      PERF_COUNT_HW_CPU_CYCLES);
	if (!can_choose)
		kinds->count = 0;
}

/* Whether the group that starts at `first` has only events that each kind of core defines. */
static bool is_generic_group(const struct event_requests *requests, size_t first)
{
	for (size_t i = first; i < requests->count && (i == first || requests->at[i].in_group);
	     i++) {
		const struct perf_event_attr *attr = &requests->at[i].attr;
		if ((attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE) ||
		    attr->config > PERF_HW_EVENT_MASK)
			return false;
	}
	return true;
}

static struct error *open_for_kind(struct counting *counting, struct event_requests *requests,
				   size_t kind, struct arena *arena)
{
	const struct counter *leader = NULL;
	uint64_t pmu_bits = 0;
	for (size_t i = 0; i < requests->count; i++) {
		struct event_request *request = &requests->at[i];
		struct counter *counter = &counting->counters.at[i * counting->kind_count + kind];
		if (!request->in_group) {
			leader = NULL;
			pmu_bits = counting->kinds.count && is_generic_group(requests, i)
					   ? counting->kinds.at[kind] << PERF_PMU_TYPE_SHIFT
					   : 0;
		}
		configure(counting->options, !leader, request);
		if (request->attr.type == EVENT_TYPE_TOOL || (kind && !pmu_bits))
			continue;
		request->attr.config |= pmu_bits;
		struct error *err =
			counter_open(request, &counting->coverage, leader, arena, counter);
		request->attr.config &= ~pmu_bits;
		if (err && err->kind != ERR_UNSUPPORTED)
			return err;
		if (!error_tolerate(err))
			counter_drop(counter);
		else if (!leader)
			leader = counter;
	}
	return NULL;
}

static struct error *open_counters(struct counting *counting, struct event_requests *requests,
				   struct arena *arena)
{
	vec_grow_to(&counting->counters, requests->count * counting->kind_count);
	for (size_t kind = 0; kind < counting->kind_count; kind++)
		TRY(open_for_kind(counting, requests, kind, arena));
	return NULL;
}

/* A thread that is born meanwhile may inherit all the counters, some or none. Only starting over
 * makes sure that it is counted, and just once. */
static struct error *attach(struct counting *counting, struct event_requests *requests,
			    struct arena *arena)
{
	for (int attempt = 1;; attempt++) {
		TRY(open_counters(counting, requests, arena));
		AUTO(numbers) born = { 0 };
		AUTO(coverage) now = coverage_copy(&counting->coverage);
		coverage_extend(&now, counting->options->target, &born);
		if (born.count && attempt == MAX_ATTACH_ATTEMPTS)
			log_warning(
				"%zu threads started while sonde attached, and may not be counted",
				born.count);
		if (!born.count || attempt == MAX_ATTACH_ATTEMPTS)
			return NULL;
		counters_close(&counting->counters);
		numbers_drop(&counting->coverage.tids);
		counting->coverage.tids = now.tids;
		now.tids = (struct numbers){ 0 };
	}
}

struct error *counting_start(struct event_requests *requests,
			     const struct counting_options *options, struct arena *arena,
			     struct counting **out)
{
	AUTO(counting) *counting = NEW(struct counting);
	const struct target *target = options->target;
	struct coverage *coverage = &counting->coverage;
	counting->options = options;
	counting->requests = requests;
	if (target->command)
		TRY(workload_fork(target, options->interrupts, &counting->workload));
	TRY(coverage_resolve(target, counting->workload ? counting->workload->pid : 0, false,
			     coverage));
	find_kinds_of_core(counting);
	TRY(attach(counting, requests, arena));
	counter_open_anchor(requests, coverage, &counting->anchor);
	counting->fd_count = MAX(coverage->tids.count, 1) * MAX(coverage->cpus.count, 1);
	counting->last = NEW_ARRAY(struct counter_values, requests->count * counting->fd_count);
	for (size_t i = 0; options->split == SPLIT_BY_THREAD && i < coverage->tids.count; i++) {
		const char *name = system_text(arena, "/proc/%d/comm", (int)coverage->tids.at[i]);
		vec_push(&counting->thread_names, name ? name : "");
	}

	if (!target_is_command(target) && !options->starts_stopped)
		counters_enable(&counting->counters, true);
	counting->delay_ns = options->starts_stopped ? UINT64_MAX : 0;
	counting->start_ns = clock_now_ns();
	if (counting->workload)
		TRY(workload_start(counting->workload));
	*out = TAKE(counting);
	return NULL;
}

void counting_free(struct counting *counting)
{
	if (!counting)
		return;
	workload_free(counting->workload);
	counters_close(&counting->counters);
	counter_drop(&counting->anchor);
	coverage_drop(&counting->coverage);
	numbers_drop(&counting->kinds);
	strings_drop(&counting->thread_names);
	free(counting->last);
	free(counting);
}

void counting_enable(struct counting *counting)
{
	counting->delay_ns = clock_now_ns() - counting->start_ns;
	counters_enable(&counting->counters, true);
}

static bool targets_have_ended(const struct counting *counting)
{
	const struct target *target = counting->options->target;
	vec_each (pid, &target->pids) {
		if (thread_is_alive(*pid) || thread_status_number(*pid, "Threads") > 1)
			return false;
	}
	vec_each (tid, &target->tids) {
		if (thread_is_alive(*tid))
			return false;
	}
	return target_names_threads(target);
}

bool counting_wait(struct counting *counting, uint64_t ns)
{
	if (counting->stop_ns) /* the signal that stopped it has been taken */
		return false;
	struct pollfd ends[] = {
		{ .fd = counting->options->interrupts->fd, .events = POLLIN },
		{ .fd = counting->workload ? counting->workload->exit_fd : -1, .events = POLLIN },
	};
	uint64_t longest =
		target_names_threads(counting->options->target) ? TARGET_CHECK_NS : 3600 * NS_PER_S;
	for (;;) {
		uint64_t elapsed = clock_now_ns() - counting->start_ns;
		uint64_t wait = MIN(ns - MIN(elapsed, ns), longest);
		struct timespec timeout = { (time_t)(wait / NS_PER_S), (long)(wait % NS_PER_S) };
		if (ppoll(ends, COUNT(ends), &timeout, NULL) > 0 || targets_have_ended(counting))
			break;
		if (!wait)
			return true;
	}
	counting_stop(counting);
	return false;
}

void counting_stop(struct counting *counting)
{
	if (counting->stop_ns)
		return;
	counting->stop_ns = clock_now_ns();
	counters_enable(&counting->counters, false);
	coverage_warn_of_new_cpus(&counting->coverage, counting->options->target);
	counting->interrupt = interrupts_take(counting->options->interrupts);
	if (counting->workload)
		workload_finish(counting->workload, counting->interrupt, SIGTERM);
}

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

struct counting_result counting_result(const struct counting *counting)
{
	uint64_t end_ns = counting->stop_ns ? counting->stop_ns : clock_now_ns();
	struct counting_result result = { .elapsed_ns = end_ns - counting->start_ns,
					  .signal = counting->interrupt.signal };
	if (counting->workload) {
		result.user_ns = timeval_ns(counting->workload->usage.ru_utime);
		result.system_ns = timeval_ns(counting->workload->usage.ru_stime);
		result.command_status = counting->workload->status;
	}
	return result;
}

static struct counter_values read_tool(const struct counting *counting, uint64_t tool)
{
	struct counting_result result = counting_result(counting);
	uint64_t duration = result.elapsed_ns - MIN(counting->delay_ns, result.elapsed_ns);
	if (tool == TOOL_DURATION)
		return (struct counter_values){ duration, duration, duration };
	/* The others are known only of a command that has ended. */
	if (!counting->workload || !counting->stop_ns)
		return (struct counter_values){ 0 };
	return (struct counter_values){ tool == TOOL_USER_TIME ? result.user_ns : result.system_ns,
					result.elapsed_ns, result.elapsed_ns };
}

static void add_values(bool scales, struct counter_values now, struct counter_values *last,
		       struct count *count)
{
	uint64_t enabled = now.enabled_ns - last->enabled_ns;
	uint64_t running = now.running_ns - last->running_ns;
	double value = (double)(now.value - last->value);
	if (running && running < enabled && scales)
		value *= (double)enabled / (double)running;
	count->value += count->request->unit ? value * count->request->scale : value;
	count->enabled_ns += enabled;
	count->running_ns += running;
	*last = now;
}

/* The counters of all kinds of core are enabled together, and run in turns. */
static struct counter_values read_kinds(const struct counter *kinds, size_t count, size_t index)
{
	struct counter_values sum = { 0 };
	for (const struct counter *kind = kinds; kind < kinds + count; kind++) {
		if (!kind->fds.count || kind->fds.at[index].fd < 0)
			continue;
		struct counter_values values = counter_read(kind, &kind->fds.at[index]);
		sum.value += values.value;
		sum.running_ns += values.running_ns;
		sum.enabled_ns = MAX(sum.enabled_ns, values.enabled_ns);
	}
	sum.enabled_ns = MAX(sum.enabled_ns, sum.running_ns); /* they were read one by one */
	return sum;
}

static void read_request(struct counting *counting, size_t index, struct counts *out)
{
	const struct event_request *request = &counting->requests->at[index];
	const struct counter *kinds = &counting->counters.at[index * counting->kind_count];
	size_t open_kinds = 0;
	for (size_t kind = 0; kind < counting->kind_count; kind++)
		open_kinds += kinds[kind].fds.count > 0;
	/* A count on one kind of core says nothing of the time on another. */
	bool scales = !counting->options->unscaled && open_kinds == counting->kind_count;
	struct counter_values *last = counting->last + index * counting->fd_count;
	enum count_split split = counting->options->split;
	bool is_tool = request->attr.type == EVENT_TYPE_TOOL;
	for (size_t i = 0; i < counting->fd_count; i++) {
		if (i == 0 || split != SPLIT_NONE)
			vec_push(out, (struct count){ .request = request,
						      .supported = is_tool || open_kinds });
		struct count *count = vec_last(out);
		if (split == SPLIT_BY_CPU)
			count->cpu_or_tid = (int)counting->coverage.cpus.at[i];
		if (split == SPLIT_BY_THREAD) {
			count->cpu_or_tid = (int)counting->coverage.tids.at[i];
			count->thread_name = counting->thread_names.at[i];
		}
		if (is_tool) {
			add_values(false, read_tool(counting, request->attr.config), last, count);
			return;
		}
		add_values(scales, read_kinds(kinds, counting->kind_count, i), &last[i], count);
	}
}

void counting_read(struct counting *counting, struct counts *out)
{
	out->count = 0;
	for (size_t i = 0; i < counting->requests->count; i++)
		read_request(counting, i, out);
}
