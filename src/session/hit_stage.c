#include "session/hit_stage.h"

#include "kernel/sampling.h"
#include "process/logical_frames.h"
#include "session/hit_format.h"
#include "session/resumptions.h"

/* The kernel numbers its own tracepoints from 1 up. */
#define LAST_TRACEPOINT_ID UINT16_MAX

struct stage {
	struct source source;
	struct hit_stage_parts parts;
	struct events events; /* for each of the inner source's, the one that stands for it */
	struct events of_probes; /* NULL for a probe that the user does not see */
	struct hit_reader reader;
	struct spans spans;
	struct call_paths paths;
	struct code_namer namer;
	struct shadow_stack shadow_stack;
	struct resumptions resumptions;

	struct record sample; /* the back end's latest */
	struct numbers chain;
	struct record record;
	struct hit hit; /* of a watchpoint */
	struct text raw;
};

static struct stage *stage_of(const struct source *source)
{
	return CONTAINER_OF(source, struct stage, source);
}

/* The kernel puts these in the place of a return address, to see the return. */
static bool is_return_hook(const struct stage *stage, uint64_t address)
{
	struct record there = stage->sample;
	there.sample.ip = address;
	const char *symbol = machine_frame(stage->parts.machine, &there).place->symbol ?: "";
	return strstr(symbol, "rethook_trampoline") || strstr(symbol, "kretprobe_trampoline") ||
	       strcmp(symbol, "return_to_handler") == 0;
}

static const char *name_code(struct code_namer *namer, uint64_t address, bool is_return_address)
{
	const struct stage *stage = CONTAINER_OF(namer, struct stage, namer);
	struct record there = stage->sample;
	there.sample.ip = address - is_return_address;
	const struct place *place = machine_frame(stage->parts.machine, &there).place;
	if (!is_return_address)
		return place->symbol_offset ? NULL : place->symbol;
	if (place->object->kind != OBJECT_USER && is_return_hook(stage, address))
		return NULL;
	struct logical_frames calls = logical_frames_at(stage->parts.machine, place,
							(struct frame_detail){ .inlined = true });
	return calls.at->function ?: machine_made_up_name(stage->parts.machine, place, &address);
}

static uint64_t hidden_return_address(struct shadow_stack *shadow_stack, uint32_t tid, uint64_t cfa)
{
	return hit_reader_return_address(
		&CONTAINER_OF(shadow_stack, struct stage, shadow_stack)->reader, tid, cfa);
}

/* A breakpoint that has slid is shown at its own place, and a watchpoint within the instruction
 * that made the access. */
static void move_to_own_place(struct stage *stage, const struct breakpoint *breakpoint)
{
	struct sample *sample = &stage->sample.sample;
	uint64_t placed_at = sample->ip;
	sample->ip -= breakpoint->placed_at - breakpoint->site.address;
	if (breakpoint->site.watched && !breakpoint->probed->arch->watchpoints_trap_early)
		sample->ip -= breakpoint->probed->arch->instruction_alignment;
	if (sample->ip == placed_at)
		return;
	stage->chain.count = 0;
	vec_each (address, &sample->chain) {
		bool is_innermost =
			address > sample->chain.at && address[-1] == (uint64_t)PERF_CONTEXT_USER;
		vec_push(&stage->chain,
			 is_innermost && *address == placed_at ? sample->ip : *address);
	}
	sample->chain.at = stage->chain.at;
}

static const struct hit *locate_access(struct stage *stage, const struct hit *hit)
{
	struct machine *machine = stage->parts.machine;
	const struct logical_frame *frame =
		logical_frames_at(machine, machine_frame(machine, &stage->sample).place,
				  (struct frame_detail){ .inlined = true, .lines = true })
			.at;
	stage->hit = *hit;
	stage->hit.function = frame->function;
	stage->hit.file = frame->file;
	stage->hit.line = frame->line;
	stage->hit.address = stage->sample.sample.ip;
	stage->hit.is_access = true;
	return &stage->hit;
}

static void move_to_event(struct stage *stage, const struct probe_plan *probe)
{
	stage->record.event = stage->of_probes.at[probe->index];
	stage->record.id = *vec_last(&stage->record.event->ids);
}

/* Makes the sample that of the span that its hit ends. NULL if there is none. */
static const struct probe_plan *end_span(struct stage *stage, const struct probe_plan *probe)
{
	struct record *record = &stage->record;
	struct trace_item end =
		trace_item_of(ITEM_PROBE, record->sample.hit, record, stage->parts.machine);
	struct ended_span span;
	if (!spans_end(&stage->spans, probe, &end, &span))
		return NULL;
	record->sample.hit = span.hit;
	record->sample.chain = span.chain;
	if (span.pid != record->pid) /* whose stack it is */
		record->pid = record->tid = span.pid;
	move_to_event(stage, span.probe);
	return span.probe;
}

static uint64_t least_duration_ns(const struct stage *stage, const struct probe_plan *probe)
{
	return probe->question->has_own_duration ? probe->question->least_duration_ns
						 : stage->parts.least_duration_ns;
}

/* The end of a call is at its return address, and has the stack of its entry. False if the hit goes
 * no further. */
static bool make_sample(struct stage *stage, const struct paired_hit *paired)
{
	const struct probe_plan *probe = paired->action->probe;
	struct record *record = &stage->record;
	*record = stage->sample;
	record->bytes = record->sample.raw = (struct bytes){ 0 };
	record->sample.hit = paired->action->breakpoint->site.watched
				     ? locate_access(stage, paired->hit)
				     : paired->hit;
	if (paired->entry_chain.count)
		record->sample.chain = paired->entry_chain;
	if (probe->role == ROLE_PATH) {
		call_paths_follow(&stage->paths, paired, record->tid);
		return false;
	}
	if (probe->role == ROLE_SPAN_END) {
		probe = end_span(stage, probe);
	} else {
		if (probe->question->within.count && paired->hit->phase != HIT_UNWANTED &&
		    !call_paths_admit(&stage->paths, &probe->question->within, record))
			return false;
		move_to_event(stage, probe);
		record->sample.chain.count =
			stage->parts.hides_stacks ? 0 : record->sample.chain.count;
		if (probe->is_return && !paired->return_address.reason)
			record->sample.ip = paired->return_address.number;
	}
	const struct hit *hit = record->sample.hit;
	if (probe && probe->role == ROLE_SPAN_START && !hit->end) {
		struct trace_item start =
			trace_item_of(ITEM_PROBE, hit, record, stage->parts.machine);
		spans_begin(&stage->spans, probe, &start);
		return false;
	}
	if (!probe || (hit->is_call && hit->duration_ns < least_duration_ns(stage, probe)))
		return false;
	if (stage->parts.for_recording) {
		hit_format_write(probe, record, &stage->raw);
		record->sample.raw =
			(struct bytes){ (const uint8_t *)stage->raw.at, stage->raw.count };
	}
	return true;
}

/* False if the record is the back end's own. */
static bool take(struct stage *stage, const struct record *record)
{
	struct attachment *attachment = stage->parts.attachment;
	struct raw_hit raw;
	bool is_hit = attachment->take(attachment, record, &raw);
	if (record->type == PERF_RECORD_LOST || attachment->gap_end > stage->reader.gap_end)
		spans_note_loss(&stage->spans, attachment->gap_end);
	hit_reader_note(&stage->reader, record, attachment->gap_end);
	if (is_hit) {
		stage->sample = *record;
		move_to_own_place(stage, raw.actions[0]->breakpoint);
		resumptions_note_hit(&stage->resumptions, raw.actions[0]->breakpoint);
		hit_reader_feed(&stage->reader, &raw, &stage->sample);
		return false;
	}
	stage->record = *record;
	if (!record->event)
		return true;
	stage->record.event = stage->events.at[record->event->index];
	return record->type != PERF_RECORD_SAMPLE ||
	       record->event->index - stage->parts.first_event >= stage->parts.event_count;
}

static struct error *stage_next(struct source *source, const struct record **out)
{
	struct stage *stage = stage_of(source);
	struct paired_hit paired;
	do {
		while (hit_reader_next(&stage->reader, &paired)) {
			*out = &stage->record;
			if (make_sample(stage, &paired))
				return NULL;
		}
		TRY(stage->parts.inner->next(stage->parts.inner, out));
		if (!*out)
			return NULL;
		if ((*out)->type == RECORD_IDLE && stage->parts.overhead)
			overhead_check(stage->parts.overhead);
	} while (!take(stage, *out));
	*out = &stage->record;
	return NULL;
}

static void stage_release(struct source *source)
{
	struct stage *stage = stage_of(source);
	machine_use_shadow_stack(stage->parts.machine, NULL);
	source_free(stage->parts.inner);
	recording_free(source->recording);
	hit_reader_drop(&stage->reader);
	resumptions_drop(&stage->resumptions);
	spans_drop(&stage->spans);
	call_paths_drop(&stage->paths);
	events_drop(&stage->events);
	events_drop(&stage->of_probes);
	numbers_drop(&stage->chain);
	text_drop(&stage->raw);
	free(stage);
}

/* Records of mappings and losses carry the ids of the back end's events, so the first probe's event
 * takes those over. */
static struct error *add_probe_events(struct stage *stage, const struct events *own,
				      uint64_t free_id)
{
	struct recording *recording = stage->source.recording;
	struct perf_event_attr attr = own->at[0]->attr;
	vec_each (event, own) {
		if ((*event)->attr.type == attr.type &&
		    (*event)->attr.sample_type & PERF_SAMPLE_CALLCHAIN &&
		    !(attr.sample_type & PERF_SAMPLE_CALLCHAIN))
			attr = (*event)->attr;
	}
	sampling_adopt_tracking(&own->at[0]->attr, &attr);
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.bp_addr = attr.bp_len = attr.bp_type = 0;
	attr.sample_type |= PERF_SAMPLE_RAW;
	if (stage->parts.hides_stacks)
		attr.sample_type &= ~(uint64_t)PERF_SAMPLE_CALLCHAIN;
	vec_each (each, &stage->parts.planner->plan.probes) {
		const struct probe_plan *probe = *each;
		vec_push(&stage->of_probes, NULL);
		if (probe->role >= ROLE_SPAN_END)
			continue;
		attr.config = LAST_TRACEPOINT_ID - probe->index;
		struct event *event = recording_add_event(
			recording,
			arena_printf(&recording->arena, "%s:%s", probe->group, probe->name), &attr);
		*vec_last(&stage->of_probes) = event;
		for (size_t i = 0; event->index == stage->parts.first_event && i < own->count;
		     i++) {
			vec_each (id, &own->at[i]->ids)
				recording_add_id(recording, event, *id);
			vec_push(&stage->events, event);
		}
		recording_add_id(recording, event, free_id + probe->index);
		if (stage->parts.for_recording)
			TRY(tracepoint_parse(recording, probe->group,
					     hit_format(&recording->arena, probe, attr.config),
					     &event->tracepoint));
	}
	return NULL;
}

static struct error *replace_events(struct stage *stage)
{
	struct recording *recording = stage->source.recording;
	const struct hit_stage_parts *parts = &stage->parts;
	const struct events *inner = &parts->inner->recording->events;
	uint64_t free_id = 1;
	table_each (id, &recording->events_by_id)
		free_id = MAX(free_id, id->key + 1);
	AUTO(events) copies = recording->events;
	recording->events = (struct events){ 0 };
	struct error *err = NULL;
	vec_each (copy, &copies) {
		size_t index = (*copy)->index;
		if (index == parts->first_event)
			err = add_probe_events(
				stage, &(struct events){ inner->at + index, parts->event_count },
				free_id);
		if (index - parts->first_event < parts->event_count) {
			numbers_drop(&(*copy)->ids);
			continue;
		}
		(*copy)->index = recording->events.count;
		vec_push(&recording->events, *copy);
		vec_push(&stage->events, *copy);
	}
	return err;
}

struct error *hit_stage_wrap(const struct hit_stage_parts *parts, struct source **out)
{
	struct stage *stage = NEW(struct stage);
	*stage = (struct stage){
		{ recording_copy(parts->inner->recording), stage_next, stage_release },
		*parts,
		.reader = { &stage->namer, &stage->resumptions.listener },
		.paths = { parts->machine },
		.namer = { name_code },
		.shadow_stack = { hidden_return_address },
		.resumptions = resumptions_for(parts->planner, parts->attachment, parts->machine),
	};
	machine_use_shadow_stack(parts->machine, &stage->shadow_stack);
	*out = &stage->source;
	return replace_events(stage);
}

struct hit_reader *hit_stage_reader(const struct source *stage)
{
	return &stage_of(stage)->reader;
}

struct spans *hit_stage_spans(struct source *stage)
{
	return &stage_of(stage)->spans;
}

const struct call_paths *hit_stage_paths(const struct source *stage)
{
	return &stage_of(stage)->paths;
}
