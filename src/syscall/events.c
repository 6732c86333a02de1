#include "syscall/events.h"

/* What a call's own tracepoint puts after a string that it cuts, at 63 bytes by default. */
#define CUT_MARK "..."
#define LEAST_CUT_SIZE 16

enum { FIELD_ADDRESS, FIELD_TEXT };

void syscall_events_drop(struct syscall_events *events)
{
	syscall_event_list_drop(&events->by_index);
	syscall_table_drop(&events->table);
}

struct error *syscall_events_add(struct syscall_events *events, size_t index,
				 enum syscall_role role, const struct tracepoint *tracepoint)
{
	static const char *const field_names[][2] = {
		[SYSCALL_ENTRY] = { "id", "args" },
		[SYSCALL_EXIT] = { "id", "ret" },
		[SYSCALL_PATH_PROBE] = { "from", "text" },
	};
	vec_grow_to(&events->by_index, index + 1);
	struct syscall_event *event = &events->by_index.at[index];
	*event = (struct syscall_event){ role, tracepoint };
	for (size_t i = 0; i < COUNT(*field_names); i++) {
		event->fields[i] = tracepoint_field(tracepoint, field_names[role][i]);
		if (!event->fields[i])
			return error_new(ERR_UNSUPPORTED, "%s has no field '%s'", tracepoint->name,
					 field_names[role][i]);
	}
	return NULL;
}

bool syscall_events_add_own_entry(struct syscall_events *events, size_t index,
				  const struct syscall *call)
{
	struct syscall_event event = { SYSCALL_OWN_ENTRY, call->entry };
	bool has_strings = false;
	for (size_t i = 0; i < call->argument_count; i++) {
		event.fields[i] = syscall_string_field(call, i);
		has_strings |= event.fields[i] != NULL;
	}
	if (has_strings) {
		vec_grow_to(&events->by_index, index + 1);
		events->by_index.at[index] = event;
	}
	return has_strings;
}

void syscall_events_add_copies(struct syscall_events *events, size_t index)
{
	vec_grow_to(&events->by_index, index + 1);
	events->by_index.at[index].role = SYSCALL_COPIES;
	events->has_copies = true;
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

bool syscall_events_read_path(const struct syscall_events *events, const struct record *sample,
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
