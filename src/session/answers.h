/* session/answers.h: what becomes of the items of a trace on their way to its sink: they are
 * counted in groups, put in the order of a tree, or passed on as they are. */
#pragma once

#include "profile/call_nest.h"
#include "profile/groups.h"
#include "session/probes.h"
#include "text/trace_sink.h"

/* What is asked of the events of one -e. */
struct event_question {
	size_t first_event, end_event; /* among the session's requests */
	struct question *question;
};

DEFINE_VEC(event_questions, struct event_question)

/* A zeroed one asks nothing. */
struct answers {
	struct event_questions of_events;
	struct question *of_syscalls; /* or NULL */
	uint64_t top, interval_ns; /* or 0 */

	/* Set by answers_start. */
	struct item_listener listener; /* takes every item */
	struct item_listener in_order;
	struct session_probes *probes;
	struct trace_sink *sink;
	struct stack_store stacks;
	struct call_nest *nest; /* NULL without --tree and --pending */
	struct groups groups;
	uint64_t intervals, interval_end_ns;
};

void answers_drop(struct answers *answers);

/* Borrows them all. */
void answers_start(struct answers *answers, struct session_probes *probes, struct machine *machine,
		   struct trace_sink *sink);
/* Call it often: it ends an interval when its time has come. */
void answers_watch_clock(struct answers *answers);
void answers_note_loss(struct answers *answers);
/* These end a run of the target, in this order. Another run may follow. */
void answers_flush(struct answers *answers); /* takes in what waits in the kernel, or for a tree */
void answers_show_groups(struct answers *answers); /* and starts them anew */
void answers_show_pending(struct answers *answers, uint64_t end_time);
