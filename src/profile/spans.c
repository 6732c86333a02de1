#include "profile/spans.h"

#include "value/codec.h"

struct span {
	struct span *below; /* an earlier one of its thread */
	const struct probe_plan *probe;
	struct kept_item kept;
	struct text asked; /* encoded */
	struct numbers chain;
	uint64_t epoch, address;
};

static void free_spans(struct span *span)
{
	for (struct span *below; span; span = below) {
		below = span->below;
		kept_item_drop(&span->kept);
		text_drop(&span->asked);
		numbers_drop(&span->chain);
		free(span);
	}
}

void spans_drop(struct spans *spans)
{
	table_each (open, &spans->open)
		free_spans(open->value);
	free_spans(spans->ended);
	spans_by_key_drop(&spans->open);
	text_drop(&spans->key);
	arena_drop(&spans->scratch);
}

/* A number is the same key whatever its type. */
static bool find_key(struct spans *spans, const struct probe_plan *probe,
		     const struct trace_item *item, struct digest *out)
{
	const struct question *question = probe->question;
	uint64_t scope[] = { (uintptr_t)question, item->tid };
	if (question_find(question, FOR_SPAN))
		scope[1] = question->is_across_processes ? 0 : item->pid;
	spans->key.count = 0;
	text_add_bytes(&spans->key, scope, sizeof scope);
	vec_each (asked, &question->asked) {
		struct value value = item->hit->asked[asked - question->asked.at];
		if (asked->purpose != FOR_SPAN)
			continue;
		if (value.kind == VALUE_UNAVAILABLE) {
			spans->keyless++;
			return false;
		}
		if (value_is_integer(&value))
			value = (struct value){ VALUE_HEX, .number = value.number };
		value.name = NULL;
		value.is_from_entry = false;
		value_encode(&value, SIZE_MAX, &spans->key);
	}
	*out = digest_bytes(spans->key.at, spans->key.count);
	return true;
}

void spans_begin(struct spans *spans, const struct probe_plan *probe, const struct trace_item *item)
{
	struct digest key;
	if (!find_key(spans, probe, item, &key))
		return;
	struct span **latest = &spans_by_key_insert(&spans->open, key, NULL)->value;
	if (*latest && question_find(probe->question, FOR_SPAN)) {
		spans->restarted++;
		free_spans(TAKE(*latest));
	}
	struct span *span = NEW(struct span);
	*span = (struct span){ *latest, probe,
			       .epoch = spans->epoch - (item->time < spans->doubt_until),
			       item->hit->address };
	*latest = span;
	kept_item_set(&span->kept, item, spans->stacks);
	for (size_t i = 0; probe->question->is_grouped && i < probe->question->asked.count; i++)
		value_encode(&item->hit->asked[i], SIZE_MAX, &span->asked);
	vec_each (address, &item->sample->sample.chain)
		vec_push(&span->chain, *address);
}

bool spans_end(struct spans *spans, const struct probe_plan *probe, const struct trace_item *item,
	       struct ended_span *out)
{
	struct digest key;
	struct span **latest =
		find_key(spans, probe, item, &key) ? spans_by_key_find(&spans->open, key) : NULL;
	if (!latest)
		return false;
	free_spans(spans->ended);
	struct span *span = spans->ended = *latest;
	*latest = TAKE(span->below);
	if (!*latest)
		spans_by_key_remove(&spans->open, key);

	struct hit *hit;
	struct values asked = { 0 };
	arena_clear(&spans->scratch);
	struct trace_item start = kept_item_get(&span->kept, &spans->scratch, &hit);
	for (struct cursor c = cursor_over(
		     (struct bytes){ (const uint8_t *)span->asked.at, span->asked.count }, false);
	     c.left && !c.failed;)
		vec_push_in(&spans->scratch, &asked, value_decode(&c, &spans->scratch));
	hit->asked = asked.at;
	hit->address = span->address;
	hit->is_call = true;
	hit->duration_ns = item->time - MIN(start.time, item->time);
	hit->end = item->hit;
	hit->is_doubtful = span->epoch != spans->epoch;
	*out = (struct ended_span){
		span->probe, hit, { span->chain.at, span->chain.count }, start.pid
	};
	return true;
}

void spans_note_loss(struct spans *spans, uint64_t until)
{
	spans->epoch++;
	spans->doubt_until = MAX(spans->doubt_until, until);
}

void spans_list_pending(struct spans *spans, struct pending_items *out)
{
	table_each (open, &spans->open) {
		for (struct span *span = open->value; span; span = span->below) {
			span->kept.item.is_doubtful = span->epoch != spans->epoch;
			vec_push(out, &span->kept);
		}
	}
}
