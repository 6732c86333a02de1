#include "backend/tracefs/backend.h"

#include "backend/tracefs/joining.h"
#include "backend/tracefs/snapshots.h"
#include "backend/tracefs/watches.h"
#include "base/clock.h"
#include "kernel/probes.h"

/* A sample's page faults come this long before it at most, unless its thread was held up. */
#define FAULTS_LEAD_NS NS_PER_MS

DEFINE_NUMBER_TABLE(events_by_type, const struct tracefs_event *)

struct tracefs_attachment {
	struct attachment attachment;
	struct arena *arena;
	struct tracefs *tracefs;
	const char *group;
	uint32_t max_bytes;
	struct source *live;
	struct tracefs_events events;
	size_t first_request, request_count; /* of the events that were there from the start */
	size_t plain_request; /* one of them, without a stack if there is such */
	struct events_by_type by_type;
	struct faults faults;
	struct bare_watches watches;
	struct joining joining;
	struct snapshot_maker maker;
};

static struct tracefs_attachment *own(struct attachment *attachment)
{
	return CONTAINER_OF(attachment, struct tracefs_attachment, attachment);
}

/* Gives the kernel the events from the index `first` on, and appends their requests. */
static struct error *add_events(struct tracefs_attachment *self, size_t first,
				struct event_requests *out)
{
	AUTO(definitions) definitions = { 0 };
	for (size_t i = first; i < self->events.count; i++)
		tracefs_event_define(self->arena, self->events.at[i], self->group, &definitions);
	TRY(probes_add(self->tracefs, &definitions));
	for (size_t i = first; i < self->events.count; i++) {
		struct tracefs_event *event = self->events.at[i];
		struct event_request request;
		TRY(tracefs_event_bind(self->arena, event, self->tracefs, self->group, &request));
		events_by_type_insert(&self->by_type, event->id, NULL)->value = event;
		vec_push(out, request);
	}
	return NULL;
}

static struct error *attach(struct attachment *attachment, struct source *live)
{
	own(attachment)->live = live;
	live_expect_additions(live, own(attachment)->plain_request);
	return NULL;
}

/* Raw data starts with its event's id. */
static const struct tracefs_event *event_of(const struct tracefs_attachment *self,
					    const struct record *record)
{
	uint16_t type;
	if (record->type != PERF_RECORD_SAMPLE ||
	    record->event->index - self->first_request >= self->request_count ||
	    record->sample.raw.size < sizeof type)
		return NULL;
	memcpy(&type, record->sample.raw.at, sizeof type);
	const struct tracefs_event **event = events_by_type_find(&self->by_type, type);
	return event ? *event : NULL;
}

static bool take(struct attachment *attachment, const struct record *record, struct raw_hit *out)
{
	struct tracefs_attachment *self = own(attachment);
	uint64_t gap_end = attachment->gap_end = live_gap_end(self->live);
	if (faults_note(&self->faults, record))
		return false;
	if (bare_watches_take(&self->watches, record, out))
		return true;
	const struct tracefs_event *event = event_of(self, record);
	const struct part *part = event ? tracefs_event_part(event, record->sample.raw) : NULL;
	if (!part)
		return false;
	struct part_data only = { event, record->sample.raw };
	struct fetched fetched = { part->fetches, record, &only };
	if (part->fetches->parts.count > 1)
		fetched.parts = joining_add(&self->joining, event, part, record, gap_end);
	if (!fetched.parts)
		return false;
	if (self->faults.request_count && record->time > gap_end + FAULTS_LEAD_NS)
		fetched.faults = &self->faults;
	const struct actions *actions = &part->fetches->breakpoint->actions;
	*out = (struct raw_hit){ actions->at, actions->count,
				 snapshot_make(&self->maker, &fetched) };
	faults_forget(&self->faults, record->tid);
	return true;
}

static struct error *extend(struct attachment *attachment, const struct breakpoint *breakpoint,
			    uint32_t pid)
{
	struct tracefs_attachment *self = own(attachment);
	size_t first = self->events.count;
	tracefs_events_place(self->arena, &self->events, first,
			     fetches_plan(self->arena, breakpoint, self->max_bytes));
	AUTO(event_requests) requests = { 0 };
	TRY(add_events(self, first, &requests));
	vec_each (request, &requests)
		TRY(live_add(self->live, request, pid));
	return NULL;
}

static void release(struct attachment *attachment)
{
	struct tracefs_attachment *self = own(attachment);
	probes_sweep(self->tracefs, true);
	events_by_type_drop(&self->by_type);
	faults_drop(&self->faults);
	joining_drop(&self->joining);
	snapshot_maker_drop(&self->maker);
	free(self);
}

static void complete_requests(struct tracefs_attachment *self, struct event_requests *requests,
			      uint64_t sampled_registers)
{
	self->request_count = requests->count - self->first_request;
	self->plain_request = self->first_request;
	for (size_t i = self->first_request; i < requests->count; i++) {
		struct event_request *request = &requests->at[i];
		if (request->stack.mode == STACK_NONE)
			self->plain_request = i;
		if (sampled_registers)
			request->attr.sample_type |= PERF_SAMPLE_REGS_INTR;
		request->attr.sample_regs_intr = sampled_registers;
	}
}

static struct error *prepare(const struct plan *plan, const struct backend_setup *setup,
			     struct attachment **out)
{
	struct tracefs_attachment *self = NEW(struct tracefs_attachment);
	self->attachment = (struct attachment){
		.attach = attach, .take = take, .extend = extend, .release = release
	};
	self->arena = setup->arena;
	self->tracefs = setup->tracefs;
	self->group = probes_own_group(setup->arena);
	self->max_bytes = plan->max_bytes;
	self->first_request = setup->requests->count;
	*out = &self->attachment;

	bool needs_faults = false, minds_gaps = plan->calls.count > 0;
	uint64_t sampled_registers = 0;
	vec_each (breakpoint, &plan->breakpoints) {
		if ((*breakpoint)->site.watched)
			continue;
		struct fetches *fetches = fetches_plan(self->arena, *breakpoint, plan->max_bytes);
		tracefs_events_place(self->arena, &self->events, 0, fetches);
		needs_faults |= fetches->needs_faults;
		minds_gaps |= fetches->needs_faults || fetches->parts.count > 1;
		sampled_registers |= fetches->sampled_registers;
	}
	TRY(add_events(self, 0, setup->requests));
	complete_requests(self, setup->requests, sampled_registers);
	TRY(bare_watches_request(&self->watches, self->arena, plan, setup->requests));
	if (needs_faults)
		faults_watch(&self->faults, setup->requests);
	if (minds_gaps && !setup->options->has_clock) {
		setup->options->has_clock = true;
		setup->options->clock = CLOCK_MONOTONIC;
	}
	return NULL;
}

/* Where tracefs is out of reach, the attempt gives the better error. */
static const char *obstacle(UNUSED struct arena *arena, UNUSED const struct plan *plan)
{
	return NULL;
}

const struct backend backend_tracefs = {
	.name = "tracefs",
	.work = { .action_ns = 150, .read_ns = 100, .text_ns = 1800, .stack_ns = 1500 },
	.obstacle = obstacle,
	.prepare = prepare
};
