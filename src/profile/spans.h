/* profile/spans.h: pairs the hit of a probe with the later hit of its --until: in the same process
 * by --key, or else in the same thread, the latest first. */
#pragma once

#include "plan/plan.h"
#include "profile/kept_items.h"

DEFINE_TABLE(spans_by_key, struct digest, struct span *, hash_digest, equal_digests)

/* Set `stacks` if open spans are to be listed, and zero the rest. */
struct spans {
	struct stack_store *stacks;
	uint64_t restarted; /* spans whose key began another before they ended */
	uint64_t keyless; /* hits whose key was unavailable */

	struct spans_by_key open;
	struct span *ended;
	uint64_t epoch, doubt_until;
	struct text key;
	struct arena scratch;
};

void spans_drop(struct spans *spans);

/* In the kernel, keys hold across processes. */
void spans_begin(struct spans *spans, const struct probe_plan *probe,
		 const struct trace_item *item);

/* It lasts until the next call, and while the end's hit does. */
struct ended_span {
	const struct probe_plan *probe;
	const struct hit *hit;
	struct chain chain; /* of its start */
	uint32_t pid; /* likewise */
};

/* False if none was open. */
bool spans_end(struct spans *spans, const struct probe_plan *probe, const struct trace_item *item,
	       struct ended_span *out);
/* Hits may be missing from now until that time. */
void spans_note_loss(struct spans *spans, uint64_t until);
void spans_list_pending(struct spans *spans, struct pending_items *out);
