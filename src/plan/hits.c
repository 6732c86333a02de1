#include "plan/hits.h"

#include "base/words.h"
#include "plan/display.h"

/* The kernel follows this many nested returns in a thread, so more in one frame were abandoned. */
#define MAX_KERNEL_RETURNS 64
/* The code that the kernel's return probe returns to has a page of its own, and starts it. */
#define TRAMPOLINE_ALIGNMENT 4096
#define DOUBTFUL UINT64_MAX /* as an epoch */

void hit_reader_drop(struct hit_reader *reader)
{
	open_calls_drop(&reader->calls);
	call_counts_list_drop(&reader->counts);
	arena_drop(&reader->scratch);
}

void hit_reader_note(struct hit_reader *reader, const struct record *record, uint64_t gap_end)
{
	struct open_calls *calls = &reader->calls;
	const struct record_task *task = &record->task;
	reader->epoch += gap_end > reader->gap_end;
	reader->gap_end = MAX(reader->gap_end, gap_end);
	if (record->type == PERF_RECORD_FORK && task->pid != task->parent_pid) {
		open_calls_forget(calls, task->pid, 0);
		open_calls_inherit(calls, task->parent_pid, task->parent_tid, task->pid);
	} else if (record->type == PERF_RECORD_EXIT) {
		/* A fiber may outlive the thread that began its call. */
		open_calls_forget(calls, call_process(0, task->tid, true), 0);
		if (task->tid == task->pid)
			open_calls_forget(calls, task->pid, task->tid);
	} else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		open_calls_forget(calls, record->comm.pid, 0);
	}
}

void hit_reader_feed(struct hit_reader *reader, const struct raw_hit *raw,
		     const struct record *sample)
{
	reader->raw = *raw;
	reader->sample = sample;
}

static struct call_counts *counts_of(struct hit_reader *reader, const struct probe_plan *probe)
{
	vec_grow_to(&reader->counts, probe->index + 1);
	return &reader->counts.at[probe->index];
}

void kernel_counts_drop(struct kernel_counts *counts)
{
	hit_tallies_drop(&counts->tallies);
	call_counts_list_drop(&counts->calls);
}

void hit_reader_add_counts(struct hit_reader *reader, const struct kernel_counts *counts)
{
	vec_grow_to(&reader->counts, counts->calls.count);
	for (size_t i = 0; i < counts->calls.count; i++) {
		reader->counts.at[i].begun += counts->calls.at[i].begun;
		reader->counts.at[i].ended += counts->calls.at[i].ended;
	}
	reader->undecided += counts->undecided;
}

static struct outcome evaluate_optional(struct evaluation *evaluation, const struct term *term)
{
	return term ? evaluate_number(evaluation, term)
		    : (struct outcome){ .reason = OPTIMISED_OUT };
}

static bool find_key(const struct hit_reader *reader, struct evaluation *evaluation,
		     const struct action *action, struct call_key *out)
{
	struct outcome owner = evaluate_number(evaluation, action->frame.owner),
		       frame = evaluate_number(evaluation, action->frame.frame);
	*out = (struct call_key){ call_process(reader->sample->pid, reader->sample->tid,
					       action->call->by_kernel_return),
				  owner.number, frame.number };
	return !owner.reason && !frame.reason;
}

static void abandon(struct hit_reader *reader, struct call_key key, const struct call_plan *plan)
{
	size_t kept = plan->by_kernel_return ? MAX_KERNEL_RETURNS - 1 : 0;
	for (struct open_call *call = open_calls_find(&reader->calls, key, plan), *below; call;
	     call = below) {
		below = call->below;
		if (call->plan == plan && kept)
			kept--;
		else if (call->plan == plan)
			open_calls_remove(&reader->calls, key, call);
	}
}

static const struct open_call *begin_call(struct hit_reader *reader, struct evaluation *evaluation,
					  const struct action *action, struct call_key key,
					  const struct open_call *earlier)
{
	const struct record *sample = reader->sample;
	bool is_tail_call = earlier && earlier->epoch == reader->epoch && earlier->hand_over &&
			    earlier->hand_over->reenters;
	if (!is_tail_call)
		abandon(reader, key, action->call);
	struct outcome filter = evaluate_optional(evaluation, action->filter);
	struct open_call *call = open_calls_add(&reader->calls, key, action->call);
	call->id = ++reader->calls_begun;
	call->tid = sample->tid;
	call->time = sample->time;
	call->epoch = sample->time < reader->gap_end ? DOUBTFUL : reader->epoch;
	call->return_address = evaluate_optional(evaluation, action->frame.return_address);
	call->ends_with_below = is_tail_call;
	call->is_wanted = (filter.number || filter.reason) && !action->display;
	if (!call->is_wanted)
		return call;
	counts_of(reader, action->probe)->begun += action->call->has_exits;
	open_call_keep(call, evaluation->snapshot);
	vec_each (address, &sample->sample.chain)
		vec_push(&call->chain, *address);
	return call;
}

static bool is_blind(const struct open_call *call)
{
	return call->hand_over && call->hand_over->is_blind && call->is_wanted &&
	       !call->is_inherited;
}

static void hand_over(struct hit_reader *reader, const struct action *action,
		      struct open_call *call)
{
	struct call_counts *counts = counts_of(reader, action->probe);
	counts->blind -= is_blind(call);
	call->hand_over = action;
	counts->blind += is_blind(call);
	/* If the breakpoint came only after this call had ended, it would end it with another's
	 * result. */
	call->is_unfollowed =
		action->is_blind && call->is_wanted &&
		(call->return_address.reason || !reader->listener ||
		 !reader->listener->is_followed(reader->listener, action, reader->sample,
						call->return_address.number));
}

/* False if the call goes on, or this is not its end. */
static bool is_end_of(const struct action *action, const struct open_call *call,
		      struct outcome return_address)
{
	bool is_other = !action->call->by_kernel_return && !return_address.reason &&
			!call->return_address.reason &&
			return_address.number != call->return_address.number;
	return !is_other &&
	       (action->kind == ACTION_RETURN || (call->hand_over && !call->is_unfollowed));
}

static void describe(struct hit_reader *reader, const struct probe_plan *probe,
		     const struct display *display, enum hit_phase phase, struct paired_hit *out)
{
	reader->hit = (struct hit){
		.probe_index = probe->index,
		.event = probe->name,
		.function = display->function,
		.file = display->file,
		.line = display->line,
		.phase = phase,
	};
	out->hit = &reader->hit;
}

/* Without `at_hit`, the call has only begun. */
static void read_values(struct hit_reader *reader, const struct probe_plan *probe,
			const struct display *display, struct evaluation *at_entry,
			struct evaluation *at_hit)
{
	struct value *values = ARENA_ARRAY(&reader->scratch, struct value, display->count + 1);
	for (size_t i = 0; i < display->count; i++) {
		const struct shown_value *shown = &display->values[i];
		if (shown->at_entry || at_hit)
			values[i] = shape_read(shown->at_entry ? at_entry : at_hit, shown->shape);
		else
			values[i] = (struct value){ VALUE_UNAVAILABLE, shown->shape->value.name,
						    .text = string_bytes(
							    "known only when the call ends") };
		values[i].is_from_entry = shown->is_marked && values[i].kind != VALUE_UNAVAILABLE;
	}
	reader->hit.arguments = values;
	reader->hit.argument_count = probe->value_names.count;
	reader->hit.asked = values + probe->value_names.count;
	if (display->result && at_hit) {
		values[display->count] = shape_read(at_hit, display->result);
		reader->hit.result = &values[display->count];
	}
}

static bool show(struct hit_reader *reader, struct evaluation *evaluation,
		 const struct action *action, const struct open_call *call, struct paired_hit *out)
{
	const struct display *display = action->display;
	const struct probe_plan *probe = action->probe;
	uint64_t now = reader->sample->time;
	evaluation->entry = call ? &call->snapshot : NULL;
	evaluation->duration = probe->is_timed && call
				       ? (struct outcome){ now - MIN(call->time, now) }
				       : (struct outcome){ .reason = ENTRY_NOT_SEEN };
	if (display->condition) {
		struct outcome holds = evaluate_number(evaluation, display->condition);
		reader->undecided += holds.reason != NULL;
		if (holds.reason || !holds.number)
			return false;
	}
	struct evaluation at_entry = evaluation_at_entry(evaluation);
	describe(reader, probe, display, HIT_WHOLE, out);
	read_values(reader, probe, display, &at_entry, evaluation);
	reader->hit.address =
		(call ? call->snapshot.bias : evaluation->snapshot->bias) + display->address;
	reader->hit.is_call = probe->is_timed;
	reader->hit.duration_ns = call ? evaluation->duration.number : reader->raw.duration_ns;
	reader->hit.tally = reader->raw.tally;
	reader->hit.is_inherited = call && call->is_inherited;
	if (call && probe->is_return)
		out->entry_chain = (struct chain){ call->chain.at, call->chain.count };
	return true;
}

/* A goroutine's frames count up from its stack's top; other stacks grow down. */
static struct call_position position_of(const struct action *action, struct call_key key,
					const struct open_call *call)
{
	bool is_goroutine = key.owner && !action->call->by_kernel_return;
	struct call_position position = { call->is_inherited ? 0 : call->id,
					  is_goroutine ? key.owner : 0,
					  (int64_t)(is_goroutine ? key.frame : -key.frame) };
	for (const struct open_call *other = call->below; other; other = other->below)
		position.is_tail_call |= other->hand_over || other->plan->by_kernel_return ||
					 other->time == call->time;
	return position;
}

static bool show_beginning(struct hit_reader *reader, struct evaluation *evaluation,
			   const struct action *action, struct call_key key,
			   const struct open_call *call, struct paired_hit *out)
{
	if (!call || !call->is_wanted || !action->probe->tells_beginnings)
		return false;
	describe(reader, action->probe, action->call->display, HIT_BEGINNING, out);
	read_values(reader, action->probe, action->call->display, evaluation, NULL);
	reader->hit.position = position_of(action, key, call);
	return true;
}

static bool end_call(struct hit_reader *reader, struct evaluation *evaluation,
		     const struct action *action, struct call_key key, struct open_call *call,
		     struct paired_hit *out)
{
	bool shows_alone = action->kind == ACTION_RETURN && !action->probe->is_timed;
	if (!call || !is_end_of(action, call, out->return_address))
		return shows_alone && show(reader, evaluation, action, NULL, out);
	struct call_position position = position_of(action, key, call);
	open_calls_remove(&reader->calls, key, call);
	reader->ends_another = call->ends_with_below;
	struct call_counts *counts = counts_of(reader, action->probe);
	bool is_trusted = call->epoch == reader->epoch;
	counts->blind -= is_blind(call);
	*(is_trusted ? &counts->ended : &counts->lost) += call->is_wanted && !call->is_inherited;
	if (!is_trusted && shows_alone)
		return show(reader, evaluation, action, NULL, out);
	if (!is_trusted || !call->is_wanted || !show(reader, evaluation, action, call, out)) {
		if (!call->is_wanted || !action->probe->tells_beginnings)
			return false;
		describe(reader, action->probe, action->display, HIT_UNWANTED, out);
	}
	reader->hit.position = position;
	return true;
}

static bool act(struct hit_reader *reader, const struct action *action, struct paired_hit *out)
{
	struct evaluation evaluation = { reader->raw.snapshot, NULL, &reader->scratch,
					 reader->namer };
	struct outcome guard =
		action->guard ? evaluate_number(&evaluation, action->guard) : (struct outcome){ 1 };
	if (guard.reason || !guard.number)
		return false;
	*out = (struct paired_hit){ .action = action,
				    .return_address = evaluate_optional(
					    &evaluation, action->frame.return_address) };
	struct call_key key = { 0 };
	bool has_key = action->call && find_key(reader, &evaluation, action, &key);
	struct open_call *call =
		has_key ? open_calls_find(&reader->calls, key, action->call) : NULL;
	switch (action->kind) {
	case ACTION_ENTRY:
		if (call && call->is_looping) {
			call->is_looping = false;
			return false;
		}
		const struct open_call *begun =
			has_key ? begin_call(reader, &evaluation, action, key, call) : NULL;
		return action->display
			       ? show(reader, &evaluation, action, NULL, out)
			       : show_beginning(reader, &evaluation, action, key, begun, out);
	case ACTION_HIT:
		return show(reader, &evaluation, action,
			    call && call->epoch == reader->epoch ? call : NULL, out);
	case ACTION_LOOP:
	case ACTION_LOOP_END:
		/* A call that began before the probes did must not begin at its next turn. */
		if (!call && has_key && action->kind == ACTION_LOOP) {
			call = open_calls_add(&reader->calls, key, action->call);
			call->tid = reader->sample->tid;
			call->epoch = DOUBTFUL;
			call->return_address.reason = ENTRY_NOT_SEEN;
		}
		if (call)
			call->is_looping = action->kind == ACTION_LOOP;
		return false;
	case ACTION_HAND_OVER:
		if (call)
			hand_over(reader, action, call);
		return false;
	default:
		return end_call(reader, &evaluation, action, key, call, out);
	}
}

bool hit_reader_next(struct hit_reader *reader, struct paired_hit *out)
{
	struct raw_hit *raw = &reader->raw;
	while (raw->action_count) {
		arena_clear(&reader->scratch);
		reader->ends_another = false;
		bool is_hit = act(reader, *raw->actions, out);
		raw->actions += !reader->ends_another;
		raw->action_count -= !reader->ends_another;
		if (is_hit)
			return true;
	}
	return false;
}

uint64_t hit_reader_return_address(const struct hit_reader *reader, uint32_t tid, uint64_t cfa)
{
	struct call_key key = { call_process(0, tid, true), tid, cfa };
	/* After a tail call, the trampoline was already there at entry. */
	for (const struct open_call *call = open_calls_find(&reader->calls, key, NULL); call;
	     call = call->below) {
		if (!call->return_address.reason &&
		    call->return_address.number % TRAMPOLINE_ALIGNMENT)
			return call->return_address.number;
	}
	return 0;
}
