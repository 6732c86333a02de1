#include "text/script_fields.h"

#include "base/words.h"

#define BASIC_FIELDS (FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT)
#define FRAME_FIELDS (FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO)
#define MEMORY_FIELDS                                                                    \
	(FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT | FIELD_RETIRE_LAT | \
	 FIELD_PHYS_ADDR | FIELD_DATA_PAGE_SIZE | FIELD_CODE_PAGE_SIZE)

static const struct field {
	const char *name;
	enum script_field bit;
	uint64_t needs; /* any of these in the event's sample_type; or 0 */
	const char *attribute; /* perf's name for that */
} known_fields[] = {
	{ "comm", FIELD_COMM },
	{ "pid", FIELD_PID, PERF_SAMPLE_TID, "TID" },
	{ "tid", FIELD_TID, PERF_SAMPLE_TID, "TID" },
	{ "cpu", FIELD_CPU, PERF_SAMPLE_CPU, "CPU" },
	{ "misc", FIELD_MISC },
	{ "tod", FIELD_TOD, PERF_SAMPLE_TIME, "TIME" },
	{ "time", FIELD_TIME, PERF_SAMPLE_TIME, "TIME" },
	{ "period", FIELD_PERIOD },
	{ "event", FIELD_EVENT },
	{ "trace", FIELD_TRACE },
	{ "addr", FIELD_ADDR, PERF_SAMPLE_ADDR, "ADDR" },
	{ "data_src", FIELD_DATA_SRC, PERF_SAMPLE_DATA_SRC, "DATA_SRC" },
	{ "weight", FIELD_WEIGHT, PERF_SAMPLE_WEIGHT_TYPE, "WEIGHT" },
	{ "ins_lat", FIELD_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT" },
	{ "retire_lat", FIELD_RETIRE_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT" },
	{ "ip", FIELD_IP, PERF_SAMPLE_IP, "IP" },
	{ "sym", FIELD_SYM },
	{ "symoff", FIELD_SYMOFF },
	{ "dso", FIELD_DSO },
	{ "dsoff", FIELD_DSOFF },
	{ "srcline", FIELD_SRCLINE },
	{ "iregs", FIELD_IREGS, PERF_SAMPLE_REGS_INTR, "IREGS" },
	{ "uregs", FIELD_UREGS, PERF_SAMPLE_REGS_USER, "UREGS" },
	{ "brstack", FIELD_BRSTACK },
	{ "phys_addr", FIELD_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR, "PHYS_ADDR" },
	{ "data_page_size", FIELD_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE, "DATA_PAGE_SIZE" },
	{ "code_page_size", FIELD_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE, "CODE_PAGE_SIZE" },
};

static const char *const perf_only_fields[] = {
	"bpf-output", "brcntr",	    "brstackdisasm", "brstackinsn", "brstackinsnlen",
	"brstackoff", "brstacksym", "callindent",    "cgroup",	    "disasm",
	"flags",      "insn",	    "insnlen",	     "ipc",	    "machine_pid",
	"metric",     "srccode",    "synth",	     "vcpu",
};

static struct error *find_field(const char *name, uint32_t *out)
{
	struct near_names near = { .wanted = name };
	for (size_t i = 0; i < COUNT(known_fields); i++) {
		*out = known_fields[i].bit;
		if (strcmp(known_fields[i].name, name) == 0)
			return NULL;
		near_names_offer(&near, known_fields[i].name);
	}
	for (size_t i = 0; i < COUNT(perf_only_fields); i++) {
		if (strcmp(perf_only_fields[i], name) == 0)
			return error_new(ERR_USAGE,
					 "perf's field '%s' is not supported by sonde script",
					 name);
	}
	return near_names_hint(&near, error_new(ERR_USAGE, "Invalid field requested: '%s'", name));
}

static struct error *find_type(const char *name, size_t *out)
{
	static const char *const names[] = {
		[PERF_TYPE_HARDWARE] = "hw",	  [PERF_TYPE_SOFTWARE] = "sw",
		[PERF_TYPE_TRACEPOINT] = "trace", [PERF_TYPE_RAW] = "raw",
		[PERF_TYPE_BREAKPOINT] = "break",
	};
	for (*out = 0; *out < COUNT(names); ++*out) {
		if (names[*out] && strcmp(names[*out], name) == 0)
			return NULL;
	}
	return error_hint(error_new(ERR_USAGE, "Invalid event type in field string: '%s'", name),
			  "the types are hw, sw, trace, raw and break");
}

static struct error *parse_choice(struct arena *arena, const char *text, struct field_choice *out)
{
	AUTO(strings) words = { 0 };
	string_split(arena, text, ",", &words);
	size_t changes = 0;
	vec_each (word, &words) {
		bool is_change = **word == '+' || **word == '-';
		uint32_t bit;
		TRY(find_field(*word + is_change, &bit));
		out->added = **word == '-' ? out->added & ~bit : out->added | bit;
		out->removed = **word == '-' ? out->removed | bit : out->removed & ~bit;
		changes += is_change;
	}
	if (changes && changes < words.count)
		return error_new(ERR_USAGE, "Cannot mix +-field with overridden fields");
	out->replaces_defaults = !changes;
	return NULL;
}

struct error *script_fields_parse(struct script_fields *fields, const char *text)
{
	AUTO(arena) scratch = { 0 };
	size_t first = 0, last = PERF_TYPE_MAX;
	const char *colon = strchr(text, ':');
	if (colon) {
		TRY(find_type(string_trim(&scratch, text, (size_t)(colon - text)), &first));
		last = first;
	}
	struct field_choice given = { 0 };
	TRY(parse_choice(&scratch, colon ? colon + 1 : text, &given));
	if (!colon && !given.added && !given.removed)
		return error_new(ERR_USAGE, "Cannot set fields to 'none' for all event types.");
	for (size_t type = first; type <= last; type++) {
		struct field_choice *choice = &fields->by_type[type];
		if (given.replaces_defaults)
			*choice = given;
		choice->added = (choice->added & ~given.removed) | given.added;
		choice->removed = (choice->removed & ~given.added) | given.removed;
	}
	return NULL;
}

static uint32_t default_fields(uint32_t type, bool tracepoints_have_stacks)
{
	if (type == PERF_TYPE_TRACEPOINT)
		return BASIC_FIELDS | FIELD_TRACE | (tracepoints_have_stacks ? FRAME_FIELDS : 0);
	return BASIC_FIELDS | FIELD_PERIOD | FRAME_FIELDS |
	       (type == PERF_TYPE_RAW ? MEMORY_FIELDS : 0);
}

static uint32_t available_fields(const struct perf_event_attr *attr)
{
	uint32_t available = 0;
	for (size_t i = 0; i < COUNT(known_fields); i++) {
		if (!known_fields[i].needs || (known_fields[i].needs & attr->sample_type))
			available |= known_fields[i].bit;
	}
	return attr->type == PERF_TYPE_TRACEPOINT ? available : available & ~(uint32_t)FIELD_TRACE;
}

static struct error *check_combination(uint32_t mask)
{
	if ((mask & FIELD_SYMOFF) && !(mask & FIELD_SYM))
		return error_hint(
			error_new(ERR_FAILED,
				  "Display of offsets requested but symbol is not selected."),
			"add the field sym");
	if ((mask & FIELD_SRCLINE) && !(mask & FIELD_IP))
		return error_hint(
			error_new(
				ERR_FAILED,
				"Display of source line number requested but sample IP is not selected."),
			"add the field ip");
	return NULL;
}

static const struct field_choice *choice_for(const struct script_fields *fields,
					     const struct event *event)
{
	return &fields->by_type[MIN(event->attr.type, (uint32_t)PERF_TYPE_MAX)];
}

static struct error *check_availability(const struct script_fields *fields,
					const struct recording *recording)
{
	uint32_t granted = 0;
	vec_each (event, &recording->events)
		granted |= choice_for(fields, *event)->added & available_fields(&(*event)->attr);
	vec_each (event, &recording->events) {
		uint32_t lacking = choice_for(fields, *event)->added & ~(granted | FIELD_TRACE);
		for (size_t i = 0; lacking && i < COUNT(known_fields); i++) {
			if (lacking & known_fields[i].bit)
				return error_new(
					ERR_FAILED,
					"Samples for '%s' event do not have %s attribute set. Cannot print '%s' field.",
					(*event)->name, known_fields[i].attribute,
					known_fields[i].name);
		}
	}
	if ((granted & FIELD_TOD) && !recording->clock_reference.wall_ns)
		return error_hint(
			error_new(ERR_FAILED, "Can't provide 'tod' time, missing clock data."),
			"record with -k CLOCK_MONOTONIC");
	return NULL;
}

struct error *script_fields_resolve(const struct script_fields *fields,
				    const struct recording *recording, bool with_stacks,
				    struct numbers *out)
{
	TRY(check_availability(fields, recording));
	bool tracepoints_have_stacks = false;
	vec_each (event, &recording->events)
		tracepoints_have_stacks |= with_stacks &&
					   (*event)->attr.type == PERF_TYPE_TRACEPOINT &&
					   ((*event)->attr.sample_type & PERF_SAMPLE_CALLCHAIN);
	vec_each (event, &recording->events) {
		const struct perf_event_attr *attr = &(*event)->attr;
		const struct field_choice *choice = choice_for(fields, *event);
		uint32_t mask = choice->added;
		if (!choice->replaces_defaults)
			mask |= default_fields(attr->type, tracepoints_have_stacks) &
				~choice->removed;
		if (!(mask & FIELD_SYM) && !(choice->added & FIELD_SYMOFF))
			mask &= ~(uint32_t)FIELD_SYMOFF;
		TRY(check_combination(mask));
		vec_push(out, mask & available_fields(attr));
	}
	return NULL;
}
