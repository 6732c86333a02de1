#include "profile/call_nest.h"

/* Past so many, a call that holds the others up is shown as begun, and again when it ends. */
#define MAX_WAITING 500000

enum call_state {
	CALL_OPEN,
	CALL_ENDED,
	CALL_LEFT, /* by an exception or a jump */
};

struct nested_call {
	struct kept_item kept;
	struct call_position position;
	enum call_state state;
	struct lane *lane;
	struct nested_call *caller; /* while it is nested */
	bool is_nested, is_queued;
	struct nested_call *previous, *next; /* in the lane's queue */
};

/* A thread, or a goroutine. */
struct lane {
	uint64_t key;
	struct nested_call *innermost;
	struct nested_call *first, *last;
	size_t calls;
};

DEFINE_NUMBER_TABLE(lanes, struct lane *)
DEFINE_NUMBER_TABLE(calls_by_id, struct nested_call *)

struct call_nest {
	struct call_nest_options options;
	struct stack_store *stacks;
	struct item_listener *listener;
	struct lanes lanes;
	struct calls_by_id open;
	size_t waiting;
	struct arena scratch;
};

struct call_nest *call_nest_new(struct call_nest_options options, struct stack_store *stacks,
				struct item_listener *listener)
{
	struct call_nest *nest = NEW(struct call_nest);
	*nest = (struct call_nest){ options, stacks, listener };
	return nest;
}

static void dequeue(struct call_nest *nest, struct nested_call *call)
{
	if (!call->is_queued)
		return;
	*(call->previous ? &call->previous->next : &call->lane->first) = call->next;
	*(call->next ? &call->next->previous : &call->lane->last) = call->previous;
	call->is_queued = false;
	nest->waiting--;
}

static void enqueue(struct call_nest *nest, struct nested_call *call)
{
	struct lane *lane = call->lane;
	call->previous = lane->last;
	call->next = NULL;
	*(lane->last ? &lane->last->next : &lane->first) = call;
	lane->last = call;
	call->is_queued = true;
	nest->waiting++;
}

static void release(struct nested_call *call)
{
	if (call->is_queued || call->is_nested || call->state == CALL_OPEN)
		return;
	call->lane->calls--;
	kept_item_drop(&call->kept);
	free(call);
}

static void pass_on(struct call_nest *nest, const struct nested_call *call)
{
	struct hit *hit;
	arena_clear(&nest->scratch);
	struct trace_item item = kept_item_get(&call->kept, &nest->scratch, &hit);
	item.part = call->state == CALL_ENDED ? PART_WHOLE : PART_ONLY_ENTRY;
	nest->listener->take(nest->listener, &item);
}

static void flush(struct call_nest *nest, struct lane *lane, bool all)
{
	for (struct nested_call *call; (call = lane->first) && (call->state != CALL_OPEN || all ||
								nest->waiting > MAX_WAITING);) {
		pass_on(nest, call);
		dequeue(nest, call);
		release(call);
	}
}

/* Without proof that it is over, it may be a fiber's, which ends later. */
static void leave_innermost(struct call_nest *nest, struct lane *lane, bool is_over)
{
	struct nested_call *call = lane->innermost;
	lane->innermost = call->caller;
	call->is_nested = false;
	call->kept.item.is_doubtful = true;
	if (call->state == CALL_OPEN && is_over) {
		call->state = CALL_LEFT;
		calls_by_id_remove(&nest->open, call->position.id);
	}
	release(call);
}

static struct lane *lane_of(struct call_nest *nest, const struct trace_item *item)
{
	uint64_t goroutine = item->hit->position.goroutine,
		 key = goroutine ? hash_pair(item->pid, goroutine) : item->tid;
	struct lane **lane = &lanes_insert(&nest->lanes, key, NULL)->value;
	*lane = *lane ?: NEW(struct lane);
	(*lane)->key = key;
	return *lane;
}

static struct nested_call *add_call(struct call_nest *nest, struct lane *lane,
				    const struct trace_item *item, enum call_state state)
{
	struct nested_call *call = NEW(struct nested_call);
	*call = (struct nested_call){
		.position = item->hit->position, state, lane, lane->innermost
	};
	kept_item_set(&call->kept, item, nest->stacks);
	call->kept.item.depth = call->caller ? call->caller->kept.item.depth + 1 : 0;
	call->kept.item.is_in_tree = nest->options.as_tree;
	lane->calls++;
	if (nest->options.as_tree)
		enqueue(nest, call);
	return call;
}

static void begin(struct call_nest *nest, struct lane *lane, const struct trace_item *item)
{
	struct call_position position = item->hit->position;
	int64_t height = position.height + position.is_tail_call;
	bool reuses_frame = false;
	for (const struct nested_call *other = lane->innermost;
	     other && other->position.height >= height; other = other->caller)
		reuses_frame |= other->position.height == position.height;
	while (lane->innermost && lane->innermost->position.height >= height)
		leave_innermost(nest, lane, reuses_frame);
	struct nested_call *call = lane->innermost = add_call(nest, lane, item, CALL_OPEN);
	call->is_nested = true;
	calls_by_id_insert(&nest->open, position.id, NULL)->value = call;
}

static void end(struct call_nest *nest, struct nested_call *call, const struct trace_item *item)
{
	struct lane *lane = call->lane;
	calls_by_id_remove(&nest->open, call->position.id);
	while (call->is_nested && lane->innermost != call)
		leave_innermost(nest, lane,
				lane->innermost->position.height > call->position.height);
	lane->innermost = call->is_nested ? call->caller : lane->innermost;
	call->is_nested = false;
	call->state = CALL_ENDED;
	bool is_whole = item->hit->phase == HIT_WHOLE;
	if (is_whole && nest->options.as_tree &&
	    item->hit->duration_ns >= nest->options.least_duration_ns) {
		struct trace_item whole = call->kept.item;
		whole.hit = item->hit;
		whole.is_doubtful = false;
		kept_item_set(&call->kept, &whole, nest->stacks);
		if (!call->is_queued)
			enqueue(nest, call);
		return;
	}
	if (is_whole)
		nest->listener->take(nest->listener, item);
	dequeue(nest, call);
	release(call);
}

void call_nest_add(struct call_nest *nest, const struct trace_item *item)
{
	const struct hit *hit = item->hit;
	struct nested_call **open =
		hit->position.id ? calls_by_id_find(&nest->open, hit->position.id) : NULL;
	struct lane *lane = open ? (*open)->lane : lane_of(nest, item);
	if (open)
		end(nest, *open, item);
	else if (hit->phase == HIT_BEGINNING)
		begin(nest, lane, item);
	else if (hit->phase == HIT_WHOLE && nest->options.as_tree)
		add_call(nest, lane, item, CALL_ENDED);
	else if (hit->phase == HIT_WHOLE)
		nest->listener->take(nest->listener, item);
	flush(nest, lane, false);
	if (!lane->calls) {
		lanes_remove(&nest->lanes, lane->key);
		free(lane);
	}
}

void call_nest_note_loss(struct call_nest *nest)
{
	table_each (open, &nest->open)
		open->value->kept.item.is_doubtful = true;
}

void call_nest_finish(struct call_nest *nest)
{
	table_each (lane, &nest->lanes)
		flush(nest, lane->value, true);
}

void call_nest_list_pending(struct call_nest *nest, struct pending_items *out)
{
	table_each (open, &nest->open)
		vec_push(out, &open->value->kept);
}

void call_nest_free(struct call_nest *nest)
{
	if (!nest)
		return;
	table_each (open, &nest->open) {
		open->value->is_nested = false;
		open->value->state = CALL_LEFT;
		release(open->value);
	}
	table_each (lane, &nest->lanes) {
		for (struct nested_call *call; (call = lane->value->first);) {
			dequeue(nest, call);
			release(call);
		}
		free(lane->value);
	}
	lanes_drop(&nest->lanes);
	calls_by_id_drop(&nest->open);
	arena_drop(&nest->scratch);
	free(nest);
}
