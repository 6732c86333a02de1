#include "export/firefox.h"

#include <inttypes.h>

#include "base/clock.h"
#include "profile/call_tree.h"

#define FORMAT_VERSION 27
#define NO_STACK UINT32_MAX
#define MOST_WALL_SAMPLES 2000000

#define SAMPLE_SCHEMA "{\"stack\":0,\"time\":1,\"responsiveness\":2}"
#define CPU_SAMPLE_SCHEMA "{\"stack\":0,\"time\":1,\"responsiveness\":2,\"threadCPUDelta\":3}"
#define MARKER_SCHEMA \
	"{\"name\":0,\"startTime\":1,\"endTime\":2,\"phase\":3,\"category\":4,\"data\":5}"
#define FRAME_SCHEMA                                                                    \
	"{\"location\":0,\"relevantForJS\":1,\"innerWindowID\":2,\"implementation\":3," \
	"\"line\":4,\"column\":5,\"category\":6,\"subcategory\":7}"

enum marker_phase { PHASE_INSTANT, PHASE_INTERVAL };

DEFINE_NUMBER_TABLE(numbering, uint32_t)
DEFINE_NUMBER_TABLE(process_names, const char *)

/* Each thread numbers its own strings, frames and stacks. */
struct thread_tables {
	struct interner strings;
	struct interner frames; /* each a string, a kind, and a line or 0 */
	struct interner stacks; /* each a caller's stack and a frame */
	struct numbering frame_numbers, tally_stacks;
};

static void thread_tables_drop(struct thread_tables *tables)
{
	interner_drop(&tables->strings);
	interner_drop(&tables->frames);
	interner_drop(&tables->stacks);
	numbering_drop(&tables->frame_numbers);
	numbering_drop(&tables->tally_stacks);
}

struct timeline {
	const struct profile *profile;
	struct output *output;
	struct ids fields; /* by event: its counted field */
	const struct event *first_sampled; /* NULL if every event gives markers */
	const struct event *cpu_event; /* whose samples tell the use of the CPU; or NULL */
	struct process_names process_names;
	size_t sampled_events;
	uint64_t start;
	/* The format has no weights, so the wall clock's time is a sample for each step of this
	 * many nanoseconds. It is 0 without that event. */
	uint64_t wall_step;
};

static void timeline_drop(struct timeline *timeline)
{
	ids_drop(&timeline->fields);
	process_names_drop(&timeline->process_names);
}

static bool gives_markers(const struct event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT ||
	       (event_counts_waiting_time(event) && !event_is_wall_clock(event));
}

static const struct event *event_of(const struct timeline *timeline,
				    const struct timed_sample *sample)
{
	const struct profile *profile = timeline->profile;
	return profile->recording->events.at[profile->tallies.at[sample->tally].key.event];
}

static uint32_t frame_at_line(struct thread_tables *tables, const char *name, enum frame_kind kind,
			      unsigned line)
{
	const uint32_t frame[] = { interner_add_string(&tables->strings, name), kind, line };
	return interner_add_list(&tables->frames, frame, COUNT(frame));
}

static uint32_t frame_named(struct thread_tables *tables, const char *name, enum frame_kind kind)
{
	return frame_at_line(tables, name, kind, 0);
}

/* The viewer reads "NAME (in LIBRARY)" as a native function, and "NAME (FILE:LINE)" as one of a
 * script. That line is where it starts, which is not known. */
static uint32_t frame_of(const struct profile *profile, struct thread_tables *tables,
			 uint32_t frame)
{
	bool added;
	struct numbering_entry *entry = numbering_insert(&tables->frame_numbers, frame, &added);
	if (added) {
		const struct profile_function *function = profile_frame(profile, frame)->function;
		AUTO(text) name = { 0 };
		frame_add_name(function, &name);
		if (function->object->kind == OBJECT_SOURCE)
			text_printf(&name, " (%s:0)", function->object->path);
		else
			text_printf(&name, " (in %s)", function->object->short_name);
		entry->value = frame_at_line(
			tables, text_string(&name), frame_kind_of_object(function->object),
			profile_frame_call(&profile->frames, profile_frame(profile, frame)).line);
	}
	return entry->value;
}

static uint32_t stack_with(struct thread_tables *tables, uint32_t callers, uint32_t frame)
{
	return interner_add_list(&tables->stacks, (const uint32_t[]){ callers, frame }, 2);
}

static uint32_t stack_of(const struct timeline *timeline, struct thread_tables *tables,
			 const struct timed_sample *sample)
{
	bool added;
	struct numbering_entry *entry =
		numbering_insert(&tables->tally_stacks, sample->tally, &added);
	if (!added)
		return entry->value;
	const struct profile *profile = timeline->profile;
	const struct tally *tally = &profile->tallies.at[sample->tally];
	uint32_t stack = NO_STACK;
	if (timeline->sampled_events > 1)
		stack = stack_with(
			tables, stack,
			frame_named(tables, event_of(timeline, sample)->name, FRAME_LABEL));
	if (tally->key.cut)
		stack = stack_with(tables, stack,
				   frame_named(tables, CUT_STACK_LABEL, FRAME_LABEL));
	struct id_list frames = profile_stack(profile, tally);
	for (size_t i = frames.count; i--;)
		stack = stack_with(tables, stack, frame_of(profile, tables, frames.at[i]));
	if (tally->key.syscall) {
		AUTO(text) name = { 0 };
		enum frame_kind kind = frame_of_state(&tally->key, &name);
		stack = stack_with(tables, stack, frame_named(tables, text_string(&name), kind));
	}
	return entry->value = stack;
}

static void add_string(const char *string, struct text *out)
{
	text_add_json(out, string, strlen(string));
}

static void add_milliseconds(uint64_t ns, struct text *out)
{
	text_add_decimal(out, ns / NS_PER_MS, 0, ' ');
	text_add_char(out, '.');
	text_add_decimal(out, ns % NS_PER_MS, 6, '0');
}

static void add_stack(uint32_t stack, struct text *out)
{
	if (stack == NO_STACK)
		text_add(out, "null");
	else
		text_add_decimal(out, stack, 0, ' ');
}

/* In nanoseconds. Cycles are sampled at a rate, which is one of CPU time. */
static uint64_t cpu_time_of(const struct timeline *timeline, const struct timed_sample *sample)
{
	const struct event *event = event_of(timeline, sample);
	if (event != timeline->cpu_event)
		return 0;
	if (event_is_wall_clock(event))
		return timeline->profile->tallies.at[sample->tally].key.state == THREAD_RUNNING
			       ? timeline->wall_step
			       : 0;
	return event_counts_processor_time(event) ? sample->period
						  : NS_PER_S / event->attr.sample_freq;
}

static const char *sample_schema(const struct timeline *timeline)
{
	return timeline->cpu_event ? CPU_SAMPLE_SCHEMA : SAMPLE_SCHEMA;
}

static void add_sample(const struct timeline *timeline, struct thread_tables *tables,
		       const struct timed_sample *sample)
{
	struct text *out = &timeline->output->text;
	text_add_char(out, '[');
	add_stack(stack_of(timeline, tables, sample), out);
	text_add_char(out, ',');
	add_milliseconds(sample->time - timeline->start, out);
	text_add(out, ",0");
	if (timeline->cpu_event) {
		text_add_char(out, ',');
		text_add_decimal(out, cpu_time_of(timeline, sample), 0, ' ');
	}
	text_add_char(out, ']');
}

static void add_marker(const struct timeline *timeline, struct thread_tables *tables,
		       const struct timed_sample *sample)
{
	const struct profile *profile = timeline->profile;
	const struct tally *tally = &profile->tallies.at[sample->tally];
	const struct event *event = event_of(timeline, sample);
	struct text *out = &timeline->output->text;
	/* A wait is sampled as it ends. */
	bool lasts = event_counts_waiting_time(event);
	uint64_t end = sample->time - timeline->start;
	const char *state = tally->key.syscall ? run_state_name(tally->key.state) : NULL;
	text_printf(out, "[%u,", interner_add_string(&tables->strings, state ?: event->name));
	add_milliseconds(lasts ? end - MIN(end, sample->period) : end, out);
	text_add(out, lasts ? "," : ",null");
	if (lasts)
		add_milliseconds(end, out);
	text_printf(out,
		    ",%d,%d,{\"type\":\"Hit\",\"values\":", lasts ? PHASE_INTERVAL : PHASE_INSTANT,
		    FRAME_LABEL);
	add_string(tally->key.syscall
			   ?: profile_value(profile, tally, timeline->fields.at[event->index]),
		   out);
	text_printf(
		out,
		",\"stack\":{\"name\":\"SyncProfile\",\"registerTime\":null,\"unregisterTime\":null,"
		"\"processType\":\"default\",\"pid\":%d,\"tid\":%d,"
		"\"markers\":{\"schema\":" MARKER_SCHEMA ",\"data\":[]},"
		"\"samples\":{\"schema\":%s,\"data\":[",
		(int32_t)tally->key.pid, (int32_t)tally->key.tid, sample_schema(timeline));
	add_sample(timeline, tables, sample);
	text_add(out, "]}}}]");
}

/* One thread's part of the samples. */
struct thread_run {
	const struct timed_sample *at;
	size_t count;
};

static struct error *write_samples(const struct timeline *timeline, struct thread_tables *tables,
				   struct thread_run run, bool as_markers)
{
	const char *separator = "";
	uint64_t unspent_ns = timeline->wall_step / 2, latest = 0;
	vec_each (sample, &run) {
		const struct tally_key *key = &timeline->profile->tallies.at[sample->tally].key;
		bool is_marker = gives_markers(event_of(timeline, sample));
		bool is_wait = key->syscall && key->state != THREAD_RUNNING;
		if (as_markers ? !is_marker && !is_wait : is_marker && timeline->first_sampled)
			continue;
		uint64_t step = key->syscall && !as_markers ? timeline->wall_step : 0, count = 1;
		if (step) {
			unspent_ns += sample->period;
			count = unspent_ns / step;
			unspent_ns %= step;
		}
		struct timed_sample shown = *sample;
		while (count--) {
			uint64_t back = MIN(count * step, sample->time - timeline->start);
			shown.time = as_markers ? sample->time : MAX(latest, sample->time - back);
			latest = shown.time;
			text_add(&timeline->output->text, separator);
			separator = ",";
			(as_markers ? add_marker : add_sample)(timeline, tables, &shown);
			TRY(output_drain(timeline->output));
		}
	}
	return NULL;
}

static void add_tables(const struct thread_tables *tables, struct text *out)
{
	text_add(out, "\"frameTable\":{\"schema\":" FRAME_SCHEMA ",\"data\":[");
	for (uint32_t id = 0; id < tables->frames.items.count; id++) {
		const uint32_t *frame = interner_list(&tables->frames, id).at;
		text_printf(out, "%s[%u,false,0,null,", id ? "," : "", frame[0]);
		if (frame[2])
			text_add_decimal(out, frame[2], 0, ' ');
		text_printf(out, "%s,null,%u,0]", frame[2] ? "" : "null", frame[1]);
	}
	text_add(out, "]},\n\"stackTable\":{\"schema\":{\"prefix\":0,\"frame\":1},\"data\":[");
	for (uint32_t id = 0; id < tables->stacks.items.count; id++) {
		const uint32_t *stack = interner_list(&tables->stacks, id).at;
		text_add(out, id ? ",[" : "[");
		add_stack(stack[0], out);
		text_printf(out, ",%u]", stack[1]);
	}
	text_add(out, "]},\n\"stringTable\":[");
	for (uint32_t id = 0; id < tables->strings.items.count; id++) {
		text_add(out, id ? "," : "");
		add_string(interner_string(&tables->strings, id), out);
	}
	text_add_char(out, ']');
}

static struct error *write_thread(const struct timeline *timeline, struct thread_run run)
{
	struct text *out = &timeline->output->text;
	const struct tally_key *last = &timeline->profile->tallies.at[vec_last(&run)->tally].key;
	AUTO(thread_tables) tables = { 0 };
	text_add(out, "{\"name\":");
	add_string(last->comm, out);
	text_add(out, ",\"processName\":");
	const char **process = process_names_find(&timeline->process_names, last->pid);
	add_string(process ? *process : machine_comm(timeline->profile->frames.machine, last->pid),
		   out);
	text_printf(out,
		    ",\"processType\":\"default\",\"pid\":%d,\"tid\":%d,\"registerTime\":0,"
		    "\"unregisterTime\":null,\n\"samples\":{\"schema\":%s,\"data\":[",
		    (int32_t)last->pid, (int32_t)last->tid, sample_schema(timeline));
	TRY(write_samples(timeline, &tables, run, false));
	text_add(out, "]},\n\"markers\":{\"schema\":" MARKER_SCHEMA ",\"data\":[");
	TRY(write_samples(timeline, &tables, run, true));
	text_add(out, "]},\n");
	add_tables(&tables, out);
	text_add_char(out, '}');
	return NULL;
}

static void add_meta(const struct timeline *timeline, struct text *out)
{
	static const char *const colours[FRAME_KINDS] = {
		[FRAME_LABEL] = "grey",	      [FRAME_PROGRAM] = "orange",
		[FRAME_LIBRARY] = "yellow",   [FRAME_KERNEL] = "purple",
		[FRAME_INLINED] = "blue",     [FRAME_JIT] = "green",
		[FRAME_UNKNOWN] = "brown",    [FRAME_INTERPRETED] = "lightred",
		[FRAME_RUNNING] = "green",    [FRAME_RUNNABLE] = "magenta",
		[FRAME_ASLEEP] = "lightblue", [FRAME_UNINTERRUPTIBLE] = "red",
	};
	const struct profile *profile = timeline->profile;
	const struct event *event = timeline->first_sampled;
	uint64_t interval = NS_PER_MS;
	if (timeline->wall_step)
		interval = timeline->wall_step;
	else if (event && event->attr.freq && event->attr.sample_freq)
		interval = NS_PER_S / event->attr.sample_freq;
	else if (event && event_counts_processor_time(event))
		interval = event->attr.sample_period;
	text_printf(out, "{\"meta\":{\"version\":%d,\"product\":\"sonde\",\"interval\":",
		    FORMAT_VERSION);
	add_milliseconds(MAX(interval, 1), out);
	if (timeline->cpu_event)
		text_add(
			out,
			",\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}");
	text_add(out, ",\"startTime\":");
	uint64_t start = profile_wall_start(profile);
	add_milliseconds(start - MIN(start, profile->first_time - timeline->start), out);
	text_add(
		out,
		",\"shutdownTime\":null,\"processType\":0,\"stackwalk\":1,\"debug\":0,\"gcpoison\":0,"
		"\"asyncstack\":0,\"presymbolicated\":true,\n\"categories\":[");
	for (enum frame_kind kind = 0; kind < (timeline->wall_step ? FRAME_KINDS : FRAME_RUNNING);
	     kind++)
		text_printf(out,
			    "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			    kind ? "," : "", kind ? frame_kind_name(kind) : "Other", colours[kind]);
	text_add(
		out,
		"],\n\"markerSchema\":[{\"name\":\"Hit\",\"tableLabel\":\"{marker.data.values}\","
		"\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],\"data\":["
		"{\"key\":\"values\",\"label\":\"Values\",\"format\":\"string\",\"searchable\":true}"
		"]}]},\n\"libs\":[],\"processes\":[],\"pausedRanges\":[],\n");
}

static bool tells_cpu_use(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	return event_counts_processor_time(event) || event_is_wall_clock(event) ||
	       (attr->type == PERF_TYPE_HARDWARE && attr->freq && attr->sample_freq &&
		(uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES);
}

/* A process has the last name of its first thread. */
static void name_processes(struct timeline *timeline)
{
	vec_each (tally, &timeline->profile->tallies) {
		if (tally->key.tid == tally->key.pid)
			process_names_insert(&timeline->process_names, tally->key.pid, NULL)
				->value = tally->key.comm;
	}
}

static void survey_events(struct timeline *timeline)
{
	const struct profile *profile = timeline->profile;
	size_t with_samples = 0;
	vec_each (event, &profile->recording->events) {
		vec_push(&timeline->fields, UINT32_MAX);
		if (!profile_total(profile, (*event)->index).samples)
			continue;
		with_samples++;
		if (!timeline->cpu_event && tells_cpu_use(*event))
			timeline->cpu_event = *event;
		if (!gives_markers(*event) && !timeline->sampled_events++)
			timeline->first_sampled = *event;
	}
	if (!timeline->first_sampled)
		timeline->sampled_events = with_samples;
	const struct counted_fields *fields = &profile->options.fields;
	for (uint32_t i = 0; i < fields->count; i++)
		timeline->fields.at[fields->at[i].event->index] = i;
}

static void survey_wall_clock(struct timeline *timeline, const struct timed_samples *samples)
{
	uint64_t total = 0;
	timeline->start = timeline->profile->first_time;
	vec_each (sample, samples) {
		if (!event_is_wall_clock(event_of(timeline, sample)))
			continue;
		timeline->start =
			MIN(timeline->start, sample->time - MIN(sample->time, sample->period));
		if (__builtin_add_overflow(total, sample->period, &total))
			total = UINT64_MAX;
		timeline->wall_step = MAX(NS_PER_MS, total / MOST_WALL_SAMPLES);
	}
}

static int compare_threads(const struct timed_sample *a, const struct timed_sample *b)
{
	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->time, b->time);
}

DEFINE_SORT(sort_by_thread, struct timed_sample, compare_threads)

struct error *firefox_write(const struct profile *profile, struct timed_samples *samples,
			    struct output *output)
{
	AUTO(timeline) timeline = { .profile = profile, .output = output };
	survey_events(&timeline);
	name_processes(&timeline);
	survey_wall_clock(&timeline, samples);
	add_meta(&timeline, &output->text);
	text_add(&output->text, "\"threads\":[\n");
	sort_by_thread(samples->at, samples->count);
	for (size_t first = 0, end = 0; first < samples->count; first = end) {
		while (end < samples->count && samples->at[end].thread == samples->at[first].thread)
			end++;
		text_add(&output->text, first ? ",\n" : "");
		TRY(write_thread(&timeline,
				 (struct thread_run){ samples->at + first, end - first }));
	}
	text_add(&output->text, "]}\n");
	return NULL;
}
