#include "syscall/copier.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/file.h"
#include "ebpf/kernel_objects.h"
#include "kernel/counter.h"
#include "syscall/copy_programs.h"

#define EXEC_TRACEPOINT "sched/sched_prepare_exec" /* since Linux 6.10 */

struct syscall_copier {
	struct copy_setup setup;
	int hooks[COPY_SITES], programs[COPY_SITES];
};

void syscall_copier_free(struct syscall_copier *copier)
{
	if (!copier)
		return;
	for (size_t i = 0; i < COUNT(copier->hooks); i++) {
		fd_drop(&copier->hooks[i]);
		fd_drop(&copier->programs[i]);
	}
	for (size_t i = 0; i < COUNT(copier->setup.maps); i++)
		fd_drop(&copier->setup.maps[i]);
	free(copier);
}

static struct error *make_maps(struct copy_setup *setup)
{
	uint32_t cpu_limit;
	TRY(cpus_limit(&cpu_limit));
	const struct map_shape shapes[COPY_MAPS] = {
		[COPY_MAP_OUTPUT] = { "sonde_copies", BPF_MAP_TYPE_PERF_EVENT_ARRAY,
				      sizeof(uint32_t), sizeof(int), cpu_limit },
		[COPY_MAP_WORKSPACES] = { "sonde_copying", BPF_MAP_TYPE_ARRAY, sizeof(uint32_t),
					  copy_workspace_size(setup->limits), cpu_limit },
		[COPY_MAP_PER_CPU] = { "sonde_per_cpu", BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(uint32_t),
				       sizeof(uint64_t), 1 },
	};
	for (size_t map = 0; map < COUNT(shapes); map++) {
		if (shapes[map].name)
			TRY(loader_make_map(shapes[map], &setup->maps[map]));
	}
	return loader_make_task_storage("sonde_syscalls", sizeof(struct call_under_way),
					&setup->maps[COPY_MAP_CALLS]);
}

static struct error *open_hook(uint64_t tracepoint, int *out)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					      .size = sizeof attr,
					      .config = tracepoint,
					      .disabled = true };
	*out = event_open(&attr, 0, -1, -1, 0);
	return *out < 0 ? error_errno(-*out, "cannot open a tracepoint for a BPF program") : NULL;
}

/* That takes the kernel a while to undo, so it is left out where it would have nothing to do. */
static struct error *open_exec_hook(const struct syscall_table *table, int *out)
{
	bool traces_exec = false;
	vec_each (call, &table->all)
		traces_exec |= (*call)->is_chosen && syscall_is_exec(*call);
	if (!traces_exec || !tracefs_has(table->tracefs, "events/" EXEC_TRACEPOINT "/id"))
		return NULL;
	AUTO(text) id = { 0 };
	TRY(tracefs_read(table->tracefs, "events/" EXEC_TRACEPOINT "/id", &id));
	return open_hook(strtoull(text_string(&id), NULL, 10), out);
}

static struct error *find_kernel_objects(struct syscall_copier *copier)
{
	struct copy_setup *setup = &copier->setup;
	AUTO(kernel_reader) reader = { 0 };
	TRY(kernel_reader_open(setup->types, &reader));
	setup->per_cpu_value = kernel_per_cpu_value(&reader, setup->maps[COPY_MAP_PER_CPU]);
	setup->active_events = kernel_active_events(&reader, copier->hooks[COPY_AT_ENTRY]);
	return kernel_reader_check(&reader);
}

static struct error *attach(struct syscall_copier *copier)
{
	AUTO(kernel_types) *types = NULL;
	TRY(kernel_types_open(&types));
	copier->setup.types = types;
	TRY(find_kernel_objects(copier));
	for (enum copy_site site = 0; site < COPY_SITES; site++) {
		int *program = &copier->programs[site];
		if (copier->hooks[site] < 0)
			continue;
		TRY(copy_program_load(&copier->setup, site, program));
		if (ioctl(copier->hooks[site], PERF_EVENT_IOC_SET_BPF, *program) != 0)
			return error_errno(errno, "cannot attach a BPF program to a tracepoint");
	}
	return NULL;
}

struct error *syscall_copier_open(struct syscall_events *events, struct event_requests *requests,
				  size_t entry, size_t exit, struct syscall_copier **out)
{
	const struct syscall_event *at_entry = &events->by_index.at[entry],
				   *at_exit = &events->by_index.at[exit];
	AUTO(syscall_copier) *copier = NEW(struct syscall_copier);
	copier->setup = (struct copy_setup){
		.table = &events->table,
		.limits = events->limits,
		.mark = clock_now_ns(),
		.number_offset = (int)at_entry->fields[FIELD_NUMBER]->offset,
		.registers_offset = (int)at_entry->fields[FIELD_REGISTERS]->offset,
		.result_offset = (int)at_exit->fields[FIELD_RETURNED]->offset,
	};
	memset(copier->programs, -1, sizeof copier->programs);
	memset(copier->hooks, -1, sizeof copier->hooks);
	memset(copier->setup.maps, -1, sizeof copier->setup.maps);
	TRY(make_maps(&copier->setup));
	TRY(open_hook(at_entry->tracepoint->id, &copier->hooks[COPY_AT_ENTRY]));
	TRY(open_hook(at_exit->tracepoint->id, &copier->hooks[COPY_AT_RETURN]));
	TRY(open_exec_hook(&events->table, &copier->hooks[COPY_AT_EXEC]));
	TRY(attach(copier));

	requests->at[entry].attr.config2 = copier->setup.mark; /* a tracepoint has no use for it */
	syscall_events_add_copies(events, requests->count);
	vec_push(requests,
		 (struct event_request){ .name = "bpf-output",
					 .attr = { .type = PERF_TYPE_SOFTWARE,
						   .config = PERF_COUNT_SW_BPF_OUTPUT,
						   .sample_period = 1,
						   .sample_type = PERF_SAMPLE_RAW },
					 .stack.mode = STACK_NONE,
					 .output_map = &copier->setup.maps[COPY_MAP_OUTPUT],
					 .no_inherit = true,
					 .is_internal = true });
	*out = TAKE(copier);
	return NULL;
}

uint64_t syscall_copier_misses(const struct syscall_copier *copier)
{
	return loader_misses(copier->programs[COPY_AT_ENTRY]) +
	       loader_misses(copier->programs[COPY_AT_RETURN]);
}
