#include "export/timeline.h"

#include <inttypes.h>

#include "base/clock.h"

#define OPENING "{\"displayTimeUnit\":\"ns\",\"traceEvents\":["

void timeline_drop(struct timeline *timeline)
{
	timeline_names_drop(&timeline->thread_names);
}

static void add_microseconds(struct text *out, const char *key, uint64_t ns)
{
	text_printf(out, ",\"%s\":%" PRIu64 ".%03u", key, ns / NS_PER_US,
		    (unsigned)(ns % NS_PER_US));
}

static void begin_event(struct timeline *timeline, const struct trace_item *item, char phase,
			const char *name, struct text *out)
{
	text_printf(out, "%s\n{\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"name\":",
		    timeline->events++ ? "," : OPENING, phase, item->pid, item->tid);
	text_add_json(out, name, strlen(name));
}

static void add_name(struct timeline *timeline, const struct trace_item *item, const char *of,
		     struct text *out)
{
	begin_event(timeline, item, 'M', of, out);
	text_add(out, ",\"args\":{\"name\":");
	text_add_json(out, item->comm, strlen(item->comm));
	text_add(out, "}}");
}

static void end_event(const struct hit *hit, struct text *out)
{
	text_add(out, ",\"args\":{");
	for (size_t i = 0; i < hit->argument_count; i++) {
		text_add(out, i ? "," : "");
		value_add_json_key(out, hit->arguments, hit->argument_count, i);
		value_add_json(out, &hit->arguments[i]);
	}
	if (hit->result) {
		text_add(out, hit->argument_count ? ",\"$retval\":" : "\"$retval\":");
		value_add_json(out, hit->result);
	}
	text_add(out, "}}");
}

/* Spans overlap freely and change threads, so each is a pair of asynchronous events. */
static void add_span(struct timeline *timeline, const struct trace_item *item, uint64_t start,
		     struct text *out)
{
	uint64_t id = timeline->events;
	for (const struct hit *part = item->hit; part; part = part->end) {
		begin_event(timeline, item, part->end ? 'b' : 'e', item->hit->event, out);
		text_printf(out, ",\"cat\":\"span\",\"id\":%" PRIu64, id);
		add_microseconds(out, "ts", part->end ? start : item->time);
		end_event(part, out);
	}
}

void timeline_add(struct timeline *timeline, const struct trace_item *item, struct text *out)
{
	const struct hit *hit = item->hit;
	const char **name = &timeline_names_insert(&timeline->thread_names, item->tid, NULL)->value;
	if (*name != item->comm && item->pid == item->tid)
		add_name(timeline, item, "process_name", out);
	if (*name != item->comm)
		add_name(timeline, item, "thread_name", out);
	*name = item->comm;
	uint64_t start = item->time - MIN(hit->duration_ns, item->time);
	if (hit->end) {
		add_span(timeline, item, start, out);
		return;
	}
	begin_event(timeline, item, hit->is_call ? 'X' : 'i', hit->event, out);
	add_microseconds(out, "ts", start);
	if (hit->is_call)
		add_microseconds(out, "dur", hit->duration_ns);
	end_event(hit, out);
}

void timeline_finish(const struct timeline *timeline, struct text *out)
{
	text_add(out, timeline->events ? "\n]}\n" : OPENING "]}\n");
}
