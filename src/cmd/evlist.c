#include <inttypes.h>

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "cmd/commands.h"
#include "perfdata/attr.h"
#include "perfdata/source.h"
#include "perfdata/tracepoint.h"
#include "text/header.h"

enum { FLAG_TRACE_FIELDS = FLAG_FIRST_LONG };

static const struct flag flags[] = {
	{ 'i', "input", "FILE", "the recording (default perf.data; - is standard input)" },
	{ 'f', "force", NULL, "read a recording that belongs to another user" },
	{ 'F', "freq", NULL, "show each event's frequency or period" },
	{ 'g', "group", NULL, "show groups" },
	{ 'v', "verbose", NULL, "show every attribute that is set" },
	{ FLAG_TRACE_FIELDS, "trace-fields", NULL, "show tracepoints' fields" },
};

struct details {
	bool frequency, groups, attributes, trace_fields;
};

static void print_trace_fields(const struct tracepoint *tracepoint, const char *lead,
			       struct text *out)
{
	if (!tracepoint) {
		text_printf(out, "%s (not a tracepoint)", lead);
		return;
	}
	size_t shown = 0;
	for (size_t i = 0; i < tracepoint->field_count; i++) {
		const char *name = tracepoint->fields[i].name;
		if (starts_with(name, "common_"))
			continue;
		text_printf(out, shown++ ? "%.0s," : "%s trace_fields: ", lead);
		text_add_name(out, name);
	}
	if (!shown)
		text_printf(out, "%s (no trace field)", lead);
}

static void print_event(const struct event *event, const struct details *details, struct text *out)
{
	text_add_name(out, event->name);
	if (details->attributes) {
		text_add(out, ": ");
		attr_describe(event, ": ", out);
	} else if (details->frequency) {
		text_printf(out, ": sample_%s=%" PRIu64, event->attr.freq ? "freq" : "period",
			    (uint64_t)event->attr.sample_period);
	}
	if (details->trace_fields)
		print_trace_fields(event->tracepoint,
				   details->attributes || details->frequency ? "," : ":", out);
}

static void print_events(const struct recording *recording, const struct details *details,
			 struct text *out)
{
	bool has_tracepoint = false, has_group = false;
	vec_each (each, &recording->events) {
		const struct event *event = *each;
		has_tracepoint |= event->attr.type == PERF_TYPE_TRACEPOINT;
		has_group |= event->leader != event;
		if (details->groups && event->leader != event)
			continue;
		if (details->groups && recording_group_size(recording, event) > 1)
			header_print_group(recording, event, out);
		else
			print_event(event, details, out);
		text_add_char(out, '\n');
	}
	if (has_tracepoint && !details->trace_fields)
		text_add(
			out,
			"# Tip: use 'perf evlist --trace-fields' to show fields for tracepoint events\n");
	if (has_group && !details->groups)
		text_add(out, "# Tip: use 'perf evlist -g' to show group information\n");
}

static struct error *run(struct invocation *call)
{
	struct reader_options input = { 0 };
	struct details details = { 0 };
	log_set_level(LOG_NORMAL); /* its -v is about the events */
	vec_each (given, &call->flags) {
		input.path = given->id == 'i' ? given->value : input.path;
		input.force |= given->id == 'f';
		details.frequency |= given->id == 'F';
		details.groups |= given->id == 'g';
		details.attributes |= given->id == 'v';
		details.trace_fields |= given->id == FLAG_TRACE_FIELDS;
	}
	TRY(invocation_limit_operands(call, 0));
	if (details.groups && (details.attributes || details.frequency))
		return error_new(ERR_USAGE, "--group option is not compatible with other options");

	AUTO(source) *source = NULL;
	struct error *err = reader_open(&input, &source);
	if (err) {
		call->status = ERR_FAILED;
		return err;
	}
	AUTO(text) list = { 0 };
	print_events(source->recording, &details, &list);
	return print_text(&list);
}

const struct command command_evlist = {
	.name = "evlist",
	.summary = "List the events in a recording",
	.usage = "[OPTION...]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.run = run,
};
