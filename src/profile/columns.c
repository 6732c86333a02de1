#include "profile/columns.h"

#include <inttypes.h>
#include <strings.h>

#include "base/clock.h"
#include "base/words.h"

/* A name may be shortened, and then means the first one here that it starts. */
static const struct column_name {
	const char *name, *title;
	enum column_kind kind;
} column_names[] = {
	{ "pid", "    Pid:Command", COLUMN_PID },
	{ "comm", "Command", COLUMN_COMM },
	{ "dso", "Shared Object", COLUMN_DSO },
	{ "symbol", "Symbol", COLUMN_SYMBOL },
	{ "cpu", "CPU", COLUMN_CPU },
	{ "srcline", "Source:Line", COLUMN_SOURCE_LINE },
	{ "srcfile", "Source File", COLUMN_SOURCE_FILE },
	{ "symoff", "Symbol Offset", COLUMN_SYMBOL_OFFSET },
	{ "trace", "Trace output", COLUMN_TRACE },
	{ "time", "Time", COLUMN_TIME },
	{ "overhead", "Overhead", COLUMN_SELF },
	{ "overhead_children", "Children", COLUMN_CHILDREN },
	{ "overhead_sys", "sys", COLUMN_SYSTEM },
	{ "overhead_us", "usr", COLUMN_USER },
	{ "sample", "Samples", COLUMN_SAMPLES },
	{ "period", "Period", COLUMN_PERIOD },
	{ "state", "State", COLUMN_STATE },
	{ "syscall", "System Call", COLUMN_SYSCALL },
};

void columns_drop(struct columns *columns)
{
	column_list_drop(&columns->list);
	counted_fields_drop(&columns->fields);
}

static const struct column_name *find_kind(enum column_kind kind)
{
	const struct column_name *known = column_names;
	while (known->kind != kind)
		known++;
	return known;
}

struct column column_of_kind(enum column_kind kind)
{
	return (struct column){ .kind = kind, .title = find_kind(kind)->title };
}

const char *column_name(enum column_kind kind)
{
	return find_kind(kind)->name;
}

bool columns_have(const struct columns *columns, enum column_kind kind)
{
	vec_each (column, &columns->list) {
		if (column->kind == kind)
			return true;
	}
	return false;
}

static void add_counted(struct columns *columns, const struct event *event,
			const struct tracepoint_field *field)
{
	vec_each (counted, &columns->fields) {
		if (counted->event == event && counted->field == field)
			return;
	}
	struct column column = column_of_kind(COLUMN_TRACE);
	if (field)
		column = (struct column){ .kind = COLUMN_FIELD, .title = field->name };
	column.event = event;
	column.field = columns->fields.count;
	vec_push(&columns->list, column);
	vec_push(&columns->fields, (struct counted_field){ event, field });
}

static void add_known(struct columns *columns, const struct recording *recording,
		      enum column_kind kind)
{
	if (kind != COLUMN_TRACE) {
		if (!columns_have(columns, kind))
			vec_push(&columns->list, column_of_kind(kind));
		return;
	}
	vec_each (event, &recording->events) {
		if ((*event)->tracepoint)
			add_counted(columns, *event, NULL);
	}
}

/* `name` is FIELD or EVENT.FIELD, where FIELD may be * and EVENT may lack its group. */
static bool add_fields(struct columns *columns, const struct recording *recording, char *name,
		       struct near_names *near)
{
	char *dot = strrchr(name, '.');
	const char *wanted = dot ? dot + 1 : name;
	if (dot)
		*dot = '\0';
	bool all = !strcmp(wanted, "*") || !strcmp(wanted, "trace_fields"), found = false;
	vec_each (event, &recording->events) {
		const struct tracepoint *tracepoint = (*event)->tracepoint;
		if (!tracepoint || (dot && strcmp(name, tracepoint->name) != 0 &&
				    strcmp(name, (*event)->name) != 0))
			continue;
		for (size_t i = 0; i < tracepoint->field_count; i++) {
			const struct tracepoint_field *field = &tracepoint->fields[i];
			near_names_offer(near, field->name);
			if (all ? starts_with(field->name, "common_")
				: strcmp(field->name, wanted) != 0)
				continue;
			add_counted(columns, *event, field);
			found = true;
		}
	}
	return found;
}

static const struct column_name *find_name(const char *name, size_t compared)
{
	for (size_t i = 0; i < COUNT(column_names); i++) {
		if (strncasecmp(column_names[i].name, name, compared) == 0)
			return &column_names[i];
	}
	return NULL;
}

static bool needs_wall_clock(enum column_kind kind)
{
	return kind == COLUMN_STATE || kind == COLUMN_SYSCALL;
}

static struct error *add_named(struct columns *columns, const struct recording *recording,
			       const char *name)
{
	struct near_names near = { .wanted = name };
	const struct column_name *known = find_name(name, strlen(name) + 1);
	AUTO_FREE char *copy = memory_strdup(name);
	/* Tracepoints have fields of these names too. */
	if (known && needs_wall_clock(known->kind) && !recording_has_wall_clock(recording))
		known = NULL;
	if (!known && add_fields(columns, recording, copy, &near))
		return NULL;
	if (!known)
		known = find_name(name, strlen(name));
	if (known && needs_wall_clock(known->kind) && !recording_has_wall_clock(recording))
		return error_hint(error_new(ERR_USAGE, "Unknown --sort key: `%s'", name),
				  "only a recording made with --wall has the key %s", known->name);
	if (known) {
		add_known(columns, recording, known->kind);
		return NULL;
	}
	for (size_t i = 0; i < COUNT(column_names); i++)
		near_names_offer(&near, column_names[i].name);
	return error_hint(
		near_names_hint(&near, error_new(ERR_USAGE, "Unknown --sort key: `%s'", name)),
		"the keys are comm, pid, dso, sym, symoff, srcline, srcfile, cpu, time, trace, state, syscall, and the fields of a probe or tracepoint");
}

struct error *columns_parse(struct columns *columns, const struct recording *recording,
			    const char *names)
{
	AUTO(arena) scratch = { 0 };
	AUTO(strings) words = { 0 };
	string_split(&scratch, names, ", ", &words);
	if (!words.count)
		return error_new(ERR_USAGE, "the list of sort keys is empty");
	vec_each (word, &words)
		TRY(add_named(columns, recording, *word));
	return NULL;
}

void columns_configure(const struct columns *columns, uint64_t time_step,
		       struct profile_options *options)
{
	options->by_address |= columns_have(columns, COLUMN_SOURCE_LINE) ||
			       columns_have(columns, COLUMN_SOURCE_FILE) ||
			       columns_have(columns, COLUMN_SYMBOL_OFFSET);
	options->by_thread |= columns_have(columns, COLUMN_PID);
	options->by_cpu |= columns_have(columns, COLUMN_CPU);
	if (columns_have(columns, COLUMN_TIME))
		options->time_step = time_step;
	options->fields = columns->fields;
}

bool column_frame_in_kernel(const struct profile *profile, const struct tally *tally,
			    const struct profile_frame *frame)
{
	if (frame->function->object->kind == OBJECT_UNKNOWN)
		return tally->key.in_kernel && frame == profile_frame(profile, tally->key.leaf);
	return object_in_kernel(frame->function->object);
}

static void add_symbol(const struct profile *profile, const struct tally *tally,
		       const struct profile_frame *frame, bool with_offset, struct text *out)
{
	const struct profile_function *function = frame->function;
	text_add(out, column_frame_in_kernel(profile, tally, frame) ? "[k] " : "[.] ");
	if (!function->name) {
		text_add(out, "0x");
		text_add_hex(out, function->address, 16, '0');
		return;
	}
	text_add(out, function->name);
	if (function->inlined)
		text_add(out, function->stands_for_symbol ? "" : " (inlined)");
	else if (with_offset)
		text_printf(out, "+0x%" PRIx64, profile_frame_offset(frame));
}

static void add_source_file(const struct profile *profile, const struct profile_frame *frame,
			    struct text *out)
{
	const char *file = profile_frame_source(&profile->frames, frame).file;
	text_add_name(out, file ? path_base(file) : "");
}

void column_add_text(const struct column *column, const struct profile *profile,
		     const struct tally *tally, const struct profile_frame *frame, struct text *out)
{
	const struct tally_key *key = &tally->key;
	switch (column->kind) {
	case COLUMN_PID:
		text_printf(out, "%7d:", (int32_t)key->tid);
		FALLTHROUGH;
	case COLUMN_COMM:
		text_add_name(out, key->comm);
		break;
	case COLUMN_CPU:
		text_printf(out, "%.3d", (int32_t)key->cpu);
		break;
	case COLUMN_TIME:
		text_printf(out, "%" PRIu64 ".%06" PRIu64, key->time / NS_PER_S,
			    key->time % NS_PER_S / NS_PER_US);
		break;
	case COLUMN_STATE:
		text_add(out, key->syscall ? run_state_name(key->state) : "");
		break;
	case COLUMN_SYSCALL:
		text_add(out, key->syscall ?: "");
		break;
	case COLUMN_TRACE:
	case COLUMN_FIELD:
		text_add_name(out, profile_value(profile, tally, column->field));
		break;
	case COLUMN_DSO:
		text_add_name(out, frame->function->object->short_name);
		break;
	case COLUMN_SYMBOL:
	case COLUMN_SYMBOL_OFFSET:
		add_symbol(profile, tally, frame, column->kind == COLUMN_SYMBOL_OFFSET, out);
		break;
	case COLUMN_SOURCE_LINE:
		profile_frame_add_line(&profile->frames, frame, out);
		break;
	case COLUMN_SOURCE_FILE:
		add_source_file(profile, frame, out);
		break;
	default:
		break;
	}
}
