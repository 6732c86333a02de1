#include "plan/hits.h"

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

static void begin_call(struct hit_reader *reader, struct evaluation *evaluation,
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
	call->tid = sample->tid;
	call->time = sample->time;
	call->epoch = sample->time < reader->gap_end ? DOUBTFUL : reader->epoch;
	call->return_address = evaluate_optional(evaluation, action->frame.return_address);
	call->ends_with_below = is_tail_call;
	call->is_wanted = (filter.number || filter.reason) && !action->display;
	if (!call->is_wanted)
		return;
	counts_of(reader, action->probe)->begun += action->call->has_exits;
	open_call_keep(call, evaluation->snapshot);
	vec_each (address, &sample->sample.chain)
		vec_push(&call->chain, *address);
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

static bool show(struct hit_reader *reader, struct evaluation *evaluation,
		 const struct action *action, const struct open_call *call, struct paired_hit *out)
{
	const struct display *display = action->display;
	const struct probe_plan *probe = action->probe;
	evaluation->entry = call ? &call->snapshot : NULL;
	if (display->condition) {
		struct outcome holds = evaluate_number(evaluation, display->condition);
		reader->undecided += holds.reason != NULL;
		if (holds.reason || !holds.number)
			return false;
	}
	struct evaluation at_entry = evaluation_at_entry(evaluation);
	size_t count = probe->value_names.count;
	struct value *values = ARENA_ARRAY(&reader->scratch, struct value, count + 1);
	for (size_t i = 0; i < count; i++) {
		values[i] = shape_read(display->values[i].at_entry ? &at_entry : evaluation,
				       display->values[i].shape);
		values[i].is_from_entry =
			display->values[i].is_marked && values[i].kind != VALUE_UNAVAILABLE;
	}
	if (display->result)
		values[count] = shape_read(evaluation, display->result);
	reader->hit = (struct hit){
		.probe_index = probe->index,
		.event = probe->name,
		.function = display->function,
		.file = display->file,
		.line = display->line,
		.address = (call ? call->snapshot.bias : evaluation->snapshot->bias) +
			   display->address,
		.arguments = values,
		.argument_count = count,
		.is_call = probe->is_timed,
		.is_inherited = call && call->is_inherited,
		.duration_ns =
			probe->is_timed && call
				? reader->sample->time - MIN(call->time, reader->sample->time)
				: 0,
		.result = display->result ? &values[count] : NULL,
	};
	out->hit = &reader->hit;
	if (call && probe->is_return)
		out->entry_chain = (struct chain){ call->chain.at, call->chain.count };
	return true;
}

static bool end_call(struct hit_reader *reader, struct evaluation *evaluation,
		     const struct action *action, struct call_key key, struct open_call *call,
		     struct paired_hit *out)
{
	bool shows_alone = action->kind == ACTION_RETURN && !action->probe->is_timed;
	if (!call || !is_end_of(action, call, out->return_address))
		return shows_alone && show(reader, evaluation, action, NULL, out);
	open_calls_remove(&reader->calls, key, call);
	reader->ends_another = call->ends_with_below;
	struct call_counts *counts = counts_of(reader, action->probe);
	bool is_counted = call->is_wanted && !call->is_inherited;
	counts->blind -= is_blind(call);
	if (call->epoch != reader->epoch) {
		counts->lost += is_counted;
		return shows_alone && show(reader, evaluation, action, NULL, out);
	}
	counts->ended += is_counted;
	return call->is_wanted && show(reader, evaluation, action, call, out);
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
		if (has_key)
			begin_call(reader, &evaluation, action, key, call);
		return action->display && show(reader, &evaluation, action, NULL, out);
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
