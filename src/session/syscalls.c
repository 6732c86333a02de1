#include "session/syscalls.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/words.h"
#include "ebpf/features.h"
#include "kernel/path_probe.h"
#include "syscall/values.h"

static struct error *add_event(struct session *session, struct syscall_events *events,
			       enum syscall_role role, const char *name)
{
	TRY(session_add_events(session, name));
	struct event_request *request = vec_last(&session->requests);
	request->stack.mode = role == SYSCALL_EXIT ? STACK_DEFAULT : STACK_NONE;
	if (role == SYSCALL_OWN_ENTRY)
		return NULL;
	if (role != SYSCALL_PATH_PROBE) {
		request->filter = syscall_table_filter(&events->table, &session->arena);
		/* With any register comes the word size of the program, on which the numbers
		 * depend. */
		request->attr.sample_type |= PERF_SAMPLE_REGS_USER;
		request->attr.sample_regs_user = 1;
	}
	const struct tracepoint *tracepoint;
	TRY(tracepoint_parse(events->table.store, request->tracepoint_group,
			     request->tracepoint_format, &tracepoint));
	return syscall_events_add(events, session->requests.count - 1, role, tracepoint);
}

static bool takes_strings(struct syscall_table *table, struct syscall *call)
{
	if (!call->is_chosen || call->is_32_bit)
		return false;
	syscall_describe(table, call);
	for (size_t i = 0; call->entry && i < call->argument_count; i++) {
		if (syscall_takes_string(call, i))
			return true;
	}
	return false;
}

/* `*lacks_paths` is set if some are wanted, and nothing can read them. */
static struct error *add_string_events(struct session *session, struct syscall_events *events,
				       bool *lacks_paths)
{
	AUTO(syscalls) calls = { 0 };
	vec_each (call, &events->table.all) {
		if (takes_strings(&events->table, *call))
			vec_push(&calls, *call);
	}
	if (!calls.count)
		return NULL;
	size_t before = session->requests.count;
	TRY(session_hold_interrupts(session));
	const char *probe = path_probe_add(session->tracefs, &session->arena);
	session->has_probes |= probe != NULL;
	if (probe)
		TRY(add_event(session, events, SYSCALL_PATH_PROBE, probe));
	vec_each (call, &calls) {
		if (syscall_events_add_own_entry(events, session->requests.count, *call))
			TRY(add_event(session, events, SYSCALL_OWN_ENTRY,
				      arena_printf(&session->arena, "syscalls:%s",
						   (*call)->entry->name)));
	}
	*lacks_paths = session->requests.count == before;
	return NULL;
}

/* Whether any chosen call has a pointer to follow; with `beyond_strings`, to more than a string. */
static bool has_pointers(const struct syscall_events *events, bool beyond_strings)
{
	AUTO(pointer_rules) rules = { 0 };
	vec_each (call, &events->table.all) {
		rules.count = 0;
		if ((*call)->is_chosen)
			pointer_rules_find((*call)->name, (*call)->is_32_bit, events->limits,
					   &rules);
		vec_each (rule, &rules) {
			if (!beyond_strings || (*rule)->layout->kind != LAYOUT_STRING)
				return true;
		}
	}
	return false;
}

static struct error *follow_pointers(struct session *session, struct syscall_events *events,
				     const char *engine, struct syscall_copier **copier)
{
	if (!is_among_words(engine, "auto bpf tracefs"))
		return error_new(ERR_USAGE, "--engine takes auto, bpf or tracefs, not '%s'",
				 engine);
	AUTO(error) *obstacle = NULL;
	if (strcmp(engine, "tracefs") != 0) {
		if (!has_pointers(events, false))
			return NULL;
		size_t exit = session->requests.count - 1;
		obstacle = ebpf_explain(
			syscall_copier_open(events, &session->requests, exit - 1, exit, copier),
			EBPF_BASICS);
		if (!obstacle || strcmp(engine, "bpf") == 0)
			return error_wrap(TAKE(obstacle), "the bpf engine cannot run here");
		log_debug("system calls' memory is not copied: %s", obstacle->text);
	}
	bool lacks_paths = false;
	TRY(add_string_events(session, events, &lacks_paths));
	if (lacks_paths)
		log_notice(
			"path names are shown as addresses: reading them takes BPF or a kprobe, and neither can be used here");
	else if (obstacle && has_pointers(events, true))
		log_notice(
			"data and structs are shown as addresses, since reading them takes BPF: %s",
			obstacle->text);
	return NULL;
}

struct error *session_add_syscalls(struct session *session, struct syscall_events *events,
				   struct syscall_options options, struct syscall_copier **copier)
{
	if (!session->tracefs)
		TRY(tracefs_open(&session->tracefs));
	events->table.tracefs = session->tracefs;
	TRY(add_event(session, events, SYSCALL_ENTRY, "raw_syscalls:sys_enter"));
	TRY(add_event(session, events, SYSCALL_EXIT, "raw_syscalls:sys_exit"));
	vec_last(&session->requests)->attr.exclude_callchain_kernel = !options.kernel_stacks;
	return options.follows_pointers
		       ? follow_pointers(session, events, options.engine ?: "auto", copier)
		       : NULL;
}

void session_report_syscalls(const struct syscall_copier *copier)
{
	uint64_t misses = copier ? syscall_copier_misses(copier) : 0;
	if (misses)
		log_warning("the kernel dropped %" PRIu64
			    " entries and returns of system calls, of any process, while "
			    "it was busy with a BPF map; --engine tracefs avoids that",
			    misses);
}
