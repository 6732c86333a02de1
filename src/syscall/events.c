#include "syscall/events.h"

#include "base/log.h"
#include "kernel/probes.h"
#include "syscall/values.h"

#define COPY_EVENT "sonde_path_name"

/* What a call's own tracepoint puts after a string that it cuts, at 63 bytes by default. */
#define CUT_MARK "..."
#define LEAST_CUT_SIZE 16

enum { FIELD_NUMBER, FIELD_REGISTERS, FIELD_RETURNED = FIELD_REGISTERS };
enum { FIELD_ADDRESS, FIELD_TEXT };

void syscall_events_drop(struct syscall_events *events)
{
	if (events->has_probe)
		probes_sweep(events->table.tracefs, true);
	syscall_event_list_drop(&events->by_index);
	syscall_table_drop(&events->table);
}

struct requesting {
	struct syscall_events *events;
	struct arena *arena;
	struct event_requests *requests;
};

/* `fields` ends in NULL. */
static struct error *add_request(struct requesting *r, enum syscall_role role, const char *name,
				 const char *const *fields)
{
	struct syscall_table *table = &r->events->table;
	TRY(event_requests_parse(r->arena, name, &table->tracefs, r->requests));
	struct event_request *request = vec_last(r->requests);
	request->stack.mode = role == SYSCALL_EXIT ? STACK_DEFAULT : STACK_NONE;
	vec_grow_to(&r->events->by_index, r->requests->count);
	struct syscall_event *event = vec_last(&r->events->by_index);
	event->role = role;
	TRY(tracepoint_parse(table->store, request->tracepoint_group, request->tracepoint_format,
			     &event->tracepoint));
	for (size_t i = 0; fields[i]; i++) {
		event->fields[i] = tracepoint_field(event->tracepoint, fields[i]);
		if (!event->fields[i])
			return error_new(ERR_UNSUPPORTED, "%s has no field '%s'", name, fields[i]);
	}
	return NULL;
}

static struct error *add_raw_request(struct requesting *r, enum syscall_role role, const char *name,
				     const char *field)
{
	TRY(add_request(r, role, name, (const char *[]){ "id", field, NULL }));
	struct event_request *request = vec_last(r->requests);
	request->filter = syscall_table_filter(&r->events->table, r->arena);
	/* With any register comes the word size of the program, on which the numbers depend. */
	request->attr.sample_type |= PERF_SAMPLE_REGS_USER;
	request->attr.sample_regs_user = 1;
	return NULL;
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

/* The function that copies a path name in goes by one of these names: where the compiler has split
 * it, some callers enter the second part directly. It returns a struct filename, which starts
 * with the copy. Return probes know the arguments since Linux 6.9; in older kernels, the struct's
 * second member has the same address. */
static bool add_copy_probe(struct requesting *r)
{
	static const char *const functions[] = { "do_getname.part.0", "do_getname",
						 "getname_flags.part.0", "getname_flags" };
	static const char *const arguments[] = {
		" from=$arg1:x64 text=+0(+0($retval)):string",
		" from=+8($retval):x64 text=+0(+0($retval)):string",
	};
	struct tracefs *tracefs = r->events->table.tracefs;
	if (!tracefs_has(tracefs, "kprobe_events"))
		return false;
	for (size_t f = 0; f < COUNT(functions); f++) {
		for (size_t a = 0; a < COUNT(arguments); a++) {
			struct definition probe = { PROBE_KERNEL,
						    true,
						    probes_own_group(r->arena),
						    COPY_EVENT,
						    .place = functions[f],
						    .arguments = arguments[a] };
			if (error_tolerate(
				    probes_add(tracefs, &(struct definitions){ &probe, 1, 1 })))
				return true;
		}
	}
	return false;
}

/* `*added` is set if the call's tracepoint has strings. */
static struct error *add_own_entry(struct requesting *r, const struct syscall *call, bool *added)
{
	const struct tracepoint_field *fields[SYSCALL_MAX_ARGUMENTS] = { 0 };
	bool has_strings = false;
	for (size_t i = 0; i < call->argument_count; i++) {
		fields[i] = syscall_string_field(call, i);
		has_strings |= fields[i] != NULL;
	}
	if (!has_strings)
		return NULL;
	TRY(add_request(r, SYSCALL_OWN_ENTRY,
			arena_printf(r->arena, "syscalls:%s", call->entry->name),
			(const char *[]){ NULL }));
	memcpy(vec_last(&r->events->by_index)->fields, fields, sizeof fields);
	*added = true;
	return NULL;
}

static struct error *add_string_requests(struct requesting *r)
{
	struct syscall_table *table = &r->events->table;
	size_t first = 0;
	while (first < table->all.count && !takes_strings(table, table->all.at[first]))
		first++;
	if (first == table->all.count)
		return NULL;
	r->events->has_probe = add_copy_probe(r);
	if (r->events->has_probe) {
		const char *name =
			arena_printf(r->arena, "%s:" COPY_EVENT, probes_own_group(r->arena));
		TRY(add_request(r, SYSCALL_COPY, name, (const char *[]){ "from", "text", NULL }));
	}
	bool added = r->events->has_probe;
	for (size_t i = first; i < table->all.count; i++) {
		if (takes_strings(table, table->all.at[i]))
			TRY(add_own_entry(r, table->all.at[i], &added));
	}
	if (!added)
		log_notice(
			"path names are shown as addresses: reading them takes a kprobe, which cannot be added here");
	return NULL;
}

struct error *syscall_events_request(struct syscall_events *events, struct syscall_options options,
				     struct arena *arena, struct event_requests *requests)
{
	struct requesting r = { events, arena, requests };
	TRY(add_raw_request(&r, SYSCALL_ENTRY, "raw_syscalls:sys_enter", "args"));
	TRY(add_raw_request(&r, SYSCALL_EXIT, "raw_syscalls:sys_exit", "ret"));
	vec_last(requests)->attr.exclude_callchain_kernel = !options.kernel_stacks;
	return options.strings ? add_string_requests(&r) : NULL;
}

enum syscall_role syscall_events_role(const struct syscall_events *events,
				      const struct event *event)
{
	return event->index < events->by_index.count ? events->by_index.at[event->index].role
						     : SYSCALL_NONE;
}

static const struct syscall_event *event_of(const struct syscall_events *events,
					    const struct record *sample)
{
	return &events->by_index.at[sample->event->index];
}

static uint64_t number_in(const struct syscall_event *event, size_t field,
			  const struct record *sample)
{
	return tracepoint_number(event->tracepoint, event->fields[field], sample->sample.raw);
}

int64_t syscall_events_read_entry(const struct syscall_events *events, const struct record *sample,
				  uint64_t registers[SYSCALL_MAX_ARGUMENTS])
{
	const struct syscall_event *event = event_of(events, sample);
	struct bytes bytes = tracepoint_bytes(event->tracepoint, event->fields[FIELD_REGISTERS],
					      sample->sample.raw);
	if (bytes.size != SYSCALL_MAX_ARGUMENTS * sizeof *registers)
		return -1;
	memcpy(registers, bytes.at, bytes.size);
	return (int32_t)number_in(event, FIELD_NUMBER, sample);
}

int64_t syscall_events_read_exit(const struct syscall_events *events, const struct record *sample,
				 uint64_t *returned)
{
	const struct syscall_event *event = event_of(events, sample);
	*returned = number_in(event, FIELD_RETURNED, sample);
	return (int32_t)number_in(event, FIELD_NUMBER, sample);
}

static bool text_in(const struct syscall_event *event, size_t field, const struct record *sample,
		    struct syscall_string *out)
{
	if (!event->fields[field])
		return false;
	struct bytes bytes =
		tracepoint_bytes(event->tracepoint, event->fields[field], sample->sample.raw);
	if (!bytes.size)
		return false;
	*out = (struct syscall_string){ .text = { bytes.at,
						  strnlen((const char *)bytes.at, bytes.size) } };
	return true;
}

bool syscall_events_read_copy(const struct syscall_events *events, const struct record *sample,
			      struct syscall_string *out)
{
	const struct syscall_event *event = event_of(events, sample);
	if (!text_in(event, FIELD_TEXT, sample, out))
		return false;
	out->address = number_in(event, FIELD_ADDRESS, sample);
	return true;
}

bool syscall_events_read_string(const struct syscall_events *events, const struct record *sample,
				size_t argument, struct syscall_string *out)
{
	if (!text_in(event_of(events, sample), argument, sample, out))
		return false;
	size_t mark = strlen(CUT_MARK);
	out->is_cut = out->text.size >= LEAST_CUT_SIZE &&
		      memcmp(out->text.at + out->text.size - mark, CUT_MARK, mark) == 0;
	out->text.size -= out->is_cut ? mark : 0;
	return true;
}
