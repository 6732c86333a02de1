#include "session/answers.h"

#include "base/clock.h"
#include "base/log.h"
#include "profile/item_values.h"

void answers_drop(struct answers *answers)
{
	call_nest_free(answers->nest);
	groups_drop(&answers->groups);
	stack_store_drop(&answers->stacks);
	event_questions_drop(&answers->of_events);
}

static const struct question *question_for(const struct answers *answers,
					   const struct trace_item *item)
{
	size_t index = item->hit->probe_index;
	if (item->kind == ITEM_PROBE)
		return answers->probes->planner.plan.probes.at[index]->question;
	if (item->kind == ITEM_SYSCALL)
		return answers->of_syscalls;
	vec_each (asked, &answers->of_events) {
		if (index >= asked->first_event && index < asked->end_event)
			return asked->question;
	}
	return NULL;
}

/* Only an event's first hit tells what values it has. */
static void warn_of_misfits(struct answers *answers, const struct question *question,
			    const struct trace_item *item)
{
	AUTO(arena) scratch = { 0 };
	struct value value;
	vec_each (asked, &question->asked) {
		if (asked->is_late)
			error_warn(error_wrap(item_try_evaluate(item, answers->stacks.machine,
								asked->expr, &scratch, &value),
					      "%s", item->hit->event));
	}
}

static void take_in_order(struct item_listener *listener, const struct trace_item *item)
{
	static const struct question only_count = { .is_grouped = true };
	struct answers *answers = CONTAINER_OF(listener, struct answers, in_order);
	const struct question *question = question_for(answers, item);
	if ((!question || !question->is_grouped) && answers->probes->options.groups_all)
		question = &only_count;
	if (!question || !question->is_grouped) {
		trace_sink_add(answers->sink, item);
		return;
	}
	bool is_counted = item->part != PART_ENTRY &&
			  (item->part != PART_ONLY_ENTRY || item->kind == ITEM_SYSCALL);
	/* A call that forks ends in both processes, and counts in the one that made it. */
	is_counted &= item->kind != ITEM_PROBE || !item->hit->is_call || !item->hit->is_inherited;
	if (!is_counted || !trace_sink_count(answers->sink, item))
		return;
	size_t tables = answers->groups.tables.count;
	groups_add(&answers->groups, question, item);
	if (answers->groups.tables.count > tables && answers->intervals <= 1)
		warn_of_misfits(answers, question, item);
}

static void take(struct item_listener *listener, const struct trace_item *item)
{
	struct answers *answers = CONTAINER_OF(listener, struct answers, listener);
	if (answers->nest && item->kind == ITEM_PROBE)
		call_nest_add(answers->nest, item);
	else
		take_in_order(&answers->in_order, item);
}

static void start_nest(struct answers *answers)
{
	const struct session_probes *probes = answers->probes;
	call_nest_free(TAKE(answers->nest));
	if (probes->options.tells_beginnings)
		answers->nest = call_nest_new(
			(struct call_nest_options){ probes->as_tree, probes->least_duration_ns },
			&answers->stacks, &answers->in_order);
}

void answers_start(struct answers *answers, struct session_probes *probes, struct machine *machine,
		   struct trace_sink *sink)
{
	answers->listener.take = take;
	answers->in_order.take = take_in_order;
	answers->probes = probes;
	answers->sink = sink;
	answers->stacks.machine = machine;
	answers->groups.stacks = &answers->stacks;
	answers->intervals = answers->interval_ns > 0;
	answers->interval_end_ns = clock_now_ns() + answers->interval_ns;
	start_nest(answers);
}

static void collect_tallies(struct answers *answers)
{
	AUTO(kernel_counts) counts = { 0 };
	session_probes_collect(answers->probes, &counts);
	groups_add_tallies(&answers->groups, &counts.tallies);
}

static void show_groups(struct answers *answers)
{
	groups_sort(&answers->groups);
	trace_sink_add_groups(answers->sink, &answers->groups, answers->top, answers->intervals);
	groups_drop(&answers->groups);
}

void answers_watch_clock(struct answers *answers)
{
	uint64_t now = answers->interval_ns ? clock_now_ns() : 0;
	if (!now || now < answers->interval_end_ns)
		return;
	collect_tallies(answers);
	show_groups(answers);
	uint64_t passed = (now - answers->interval_end_ns) / answers->interval_ns + 1;
	answers->intervals += passed;
	answers->interval_end_ns += passed * answers->interval_ns;
}

void answers_note_loss(struct answers *answers)
{
	if (answers->nest)
		call_nest_note_loss(answers->nest);
}

void answers_flush(struct answers *answers)
{
	collect_tallies(answers);
	if (answers->nest)
		call_nest_finish(answers->nest);
}

void answers_show_groups(struct answers *answers)
{
	if (answers->groups.tables.count)
		show_groups(answers);
	else if (answers->probes->options.groups_all && !answers->interval_ns)
		log_notice("there was no hit to count");
}

void answers_show_pending(struct answers *answers, uint64_t end_time)
{
	AUTO(pending_items) pending = { 0 };
	if (answers->probes->with_pending && answers->probes->stage) {
		if (overhead_has_removed(answers->probes->overhead)) {
			answers_note_loss(answers);
			spans_note_loss(hit_stage_spans(answers->probes->stage), 0);
		}
		call_nest_list_pending(answers->nest, &pending);
		spans_list_pending(hit_stage_spans(answers->probes->stage), &pending);
		trace_sink_add_pending(answers->sink, &pending, end_time);
	}
	start_nest(answers);
}
