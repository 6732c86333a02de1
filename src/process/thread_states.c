#include "process/thread_states.h"

struct state_stage {
	struct source source;
	struct source *inner;
	const struct record *latest; /* given, and yet to take effect; or NULL */
	struct thread_states states;
};

static void thread_state_drop(struct thread_state *thread)
{
	text_drop(&thread->syscall.copies);
	for (size_t i = 0; i < COUNT(thread->syscall.strings); i++)
		text_drop(&thread->syscall.strings[i]);
}

static void apply(struct thread_states *states, const struct record *record)
{
	if (record->type != PERF_RECORD_EXIT)
		return;
	struct thread_state *thread = thread_states_find(states, record->task.tid);
	if (thread)
		thread_state_drop(thread);
	thread_states_remove(states, record->task.tid);
}

static struct error *stage_next(struct source *source, const struct record **out)
{
	struct state_stage *stage = CONTAINER_OF(source, struct state_stage, source);
	if (stage->latest)
		apply(&stage->states, TAKE(stage->latest));
	TRY(stage->inner->next(stage->inner, out));
	stage->latest = *out;
	return NULL;
}

static void stage_release(struct source *source)
{
	struct state_stage *stage = CONTAINER_OF(source, struct state_stage, source);
	table_each (entry, &stage->states)
		thread_state_drop(&entry->value);
	thread_states_drop(&stage->states);
	source_free(stage->inner);
	free(stage);
}

struct source *thread_states_wrap(struct source *inner, struct thread_states **states)
{
	struct state_stage *stage = NEW(struct state_stage);
	*stage = (struct state_stage){ { inner->recording, stage_next, stage_release }, inner };
	*states = &stage->states;
	return &stage->source;
}
