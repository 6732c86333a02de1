/* The code for an action: whether it is to be sent, and what it does to the map of calls.
 * Loops are settled here, and are never sent. */
#include "backend/bpf/emitter.h"

/* Goes to `is_zero` only if the term is known to be. */
static void emit_test(struct emitter *emitter, const struct term *term, struct label *is_zero)
{
	struct label unknown = { 0 };
	if (!term)
		return;
	emit_number(emitter, term, &unknown);
	asm_if_constant(emitter->code, R0, BPF_JEQ, 0, is_zero);
	asm_place(emitter->code, &unknown);
}

static void emit_call_key(struct emitter *emitter, const struct call_frame *frame)
{
	struct code *code = emitter->code;
	struct label unknown = { 0 };
	asm_store_constant(code, WS(key.call), NO_CALL);
	emit_number(emitter, frame->owner, &unknown);
	asm_store(code, WS(key.owner), R0);
	emit_number(emitter, frame->frame, &unknown);
	asm_store(code, WS(key.frame), R0);
	asm_helper(code, BPF_FUNC_get_current_pid_tgid);
	asm_op_constant(code, BPF_RSH, R0, 32);
	asm_store(code, WS(key.process), R0);
	asm_copy(code, WS(key.call), WS(action.call));
	asm_place(code, &unknown);
}

static void if_call_is(struct code *code, unsigned any_of, struct label *then)
{
	asm_if_cell(code, WS(call.flags), BPF_JSET, any_of, then);
}

static void unless_call_is(struct code *code, unsigned any_of, struct label *then)
{
	asm_load(code, R0, WS(call.flags));
	asm_op_constant(code, BPF_AND, R0, any_of);
	asm_if_constant(code, R0, BPF_JEQ, 0, then);
}

static void change_call(struct code *code, uint8_t op, int32_t flags)
{
	asm_update(code, op, WS(call.flags), flags);
	emit_call(code, ROUTINE_KEEP_CALL);
}

static void set_call(struct code *code, int32_t flags)
{
	asm_store_constant(code, WS(call.flags), flags);
	emit_call(code, ROUTINE_KEEP_CALL);
}

bool emitter_holds(const struct emitter *emitter, const struct call_plan *call)
{
	return call && emitter->held_calls && emitter->held_calls[call->index];
}

void emit_drop_held(struct code *code)
{
	/* On the stack, below the word that is for anyone's use: see emit_map_function_start. */
	enum { KEY = -8 - (int)sizeof(struct call_id) };
	for (int offset = 0; offset < (int)sizeof(struct call_id); offset += 8)
		asm_copy(code, word_at(FRAME, KEY + offset),
			 word_at(WORKSPACE, WS_OFFSET(key) + offset));
	asm_map(code, R1, MAP_HELD);
	asm_point(code, R2, FRAME, KEY);
	asm_helper(code, BPF_FUNC_map_delete_elem);
}

static void emit_send_held(struct emitter *emitter)
{
	if (emitter_holds(emitter, emitter->action->call))
		emit_call(emitter->code, ROUTINE_SEND_HELD);
}

/* An end that is not wanted must still be sent if its entry was. */
static void emit_return(struct emitter *emitter, const struct action *action, struct label *skip)
{
	struct code *code = emitter->code;
	struct label unwanted = { 0 }, done = { 0 };
	emit_call(code, ROUTINE_END_CALL);
	if (!emitter_holds(emitter, action->call))
		return;
	if_call_is(code, CALL_IS_UNWANTED, skip);
	emit_test(emitter, action->filter, &unwanted);
	emit_send_held(emitter);
	asm_goto(code, &done);
	asm_place(code, &unwanted);
	if_call_is(code, CALL_IS_LOST, skip);
	emit_drop_held(code);
	asm_if_constant(code, R0, BPF_JEQ, 0, skip);
	asm_place(code, &done);
}

static void emit_kept_numbers(struct emitter *emitter, const struct terms *kept)
{
	struct code *code = emitter->code;
	asm_store_constant(code, WS(call.known), 0);
	for (size_t i = 0; i < MIN(kept->count, MOST_KEPT); i++) {
		struct label unknown = { 0 }, known = { 0 };
		emit_number(emitter, kept->at[i], &unknown);
		asm_update(code, BPF_OR, WS(call.known), (int32_t)(UINT32_C(1) << i));
		asm_goto(code, &known);
		asm_place(code, &unknown);
		asm_load(code, R0, WS(reason));
		asm_place(code, &known);
		asm_store(code, word_at(WORKSPACE, WS_OFFSET(call.kept) + 8 * (int)i), R0);
	}
}

/* It goes on only if the call must be sent after all. */
static void emit_counted_entry(struct emitter *emitter, const struct action *action,
			       struct label *skip)
{
	struct code *code = emitter->code;
	struct label too_long = { 0 };
	if (action->call->has_exits) {
		emit_entry_notes(emitter, &too_long);
		emit_probe_count(emitter, COUNT_BEGUN);
	}
	set_call(code, CALL_IS_OPEN | CALL_IS_COUNTED);
	asm_goto(code, skip);
	asm_place(code, &too_long);
}

/* It goes on only for a call whose entry was sent, or not seen. */
static void emit_counted_return(struct emitter *emitter, struct label *skip, struct label *lost)
{
	struct code *code = emitter->code;
	struct label is_sent = { 0 };
	unless_call_is(code, CALL_IS_COUNTED, &is_sent);
	emit_end_of_noted_call(emitter, emitter->action->kind == ACTION_RETURN ? &is_sent : skip);
	emit_call(code, ROUTINE_END_CALL);
	emit_probe_count(emitter, COUNT_ENDED);
	emitter->knows_duration = emitter->action->probe->is_timed;
	emit_counted_hit(emitter, skip, lost);
	emitter->knows_duration = false;
	asm_place(code, &is_sent);
}

static void emit_entry(struct emitter *emitter, const struct action *action, struct label *skip)
{
	struct code *code = emitter->code;
	struct label begins = { 0 }, unwanted = { 0 }, wanted = { 0 };
	if (action->call->has_loops || action->filter)
		emit_call(code, ROUTINE_FIND_CALL);
	if (action->call->has_loops) {
		unless_call_is(code, CALL_MAY_LOOP, &begins);
		change_call(code, BPF_AND, ~CALL_MAY_LOOP);
		asm_goto(code, skip);
		asm_place(code, &begins);
	}
	emit_send_held(emitter); /* of an earlier call, which never ended */
	emit_kept_numbers(emitter, &action->call->kept);
	if (!emitter->counted || !action->display)
		emit_test(emitter, action->filter, &unwanted);
	asm_goto(code, &wanted);

	/* A call that ends together with a wanted one is sent all the same. */
	asm_place(code, &unwanted);
	asm_load(code, R0, WS(call.flags));
	asm_op_constant(code, BPF_AND, R0, CALL_REENTERS | CALL_IS_UNWANTED);
	asm_if_constant(code, R0, BPF_JEQ, CALL_REENTERS, &wanted);
	set_call(code, CALL_IS_OPEN | CALL_IS_UNWANTED);
	asm_goto(code, skip);

	asm_place(code, &wanted);
	if (emitter->counted && !action->display)
		emit_counted_entry(emitter, action, skip);
	set_call(code, CALL_IS_OPEN);
}

/* For an action that comes after its call's entry. */
static void emit_within_call(struct emitter *emitter, const struct action *action,
			     struct label *skip, struct label *lost)
{
	struct code *code = emitter->code;
	emit_call(code, ROUTINE_FIND_CALL);
	switch (action->kind) {
	case ACTION_LOOP:
		change_call(code, BPF_OR, CALL_MAY_LOOP); /* also of one that began unseen */
		asm_goto(code, skip);
		break;
	case ACTION_LOOP_END:
		unless_call_is(code, CALL_MAY_LOOP, skip);
		change_call(code, BPF_AND, ~CALL_MAY_LOOP);
		asm_goto(code, skip);
		break;
	case ACTION_HAND_OVER:
		unless_call_is(code, CALL_IS_OPEN, skip);
		emit_send_held(emitter);
		asm_update(code, BPF_AND, WS(call.flags), ~CALL_REENTERS);
		change_call(code, BPF_OR,
			    CALL_IS_HANDED_OVER | (action->reenters ? CALL_REENTERS : 0));
		if_call_is(code, CALL_IS_COUNTED, skip);
		break;
	case ACTION_TAIL_RETURN:
		unless_call_is(code, CALL_IS_HANDED_OVER, skip);
		FALLTHROUGH;
	case ACTION_RETURN:
		if (emitter->counted)
			emit_counted_return(emitter, skip, lost);
		emit_return(emitter, action, skip);
		break;
	default:
		if (emitter->counted)
			emit_counted_hit(emitter, skip, lost);
		emit_test(emitter, action->filter, skip);
	}
	if_call_is(code, CALL_IS_UNWANTED, skip);
	if_call_is(code, CALL_IS_LOST, lost);
}

/* No later stage can leave out what has been counted. */
static void emit_counted_guard(struct emitter *emitter, const struct action *action,
			       struct label *skip)
{
	if (emitter->counting->ignored_pid) {
		emit_thread_id(emitter, CONTEXT_PID);
		asm_if_constant(emitter->code, R0, BPF_JEQ, emitter->counting->ignored_pid, skip);
	}
	if (action->guard) {
		emit_number(emitter, action->guard, skip);
		asm_if_constant(emitter->code, R0, BPF_JEQ, 0, skip);
	}
}

void emit_action(struct emitter *emitter, const struct action *action, struct code *out)
{
	struct code *code = emitter->code = out;
	struct label skip = { 0 }, lost = { 0 };
	emitter->action = action;
	emitter->counted = counting_of(emitter->counting, action);
	emitter->scope = (struct emitter_scope){ .texts_end = emitter->texts_start };
	emitter->loop_count = 0;
	emit_function_start(code);
	asm_if_cell(code, WS(resume), BPF_JNE, 0, &emitter->later_loops);
	if (emitter->counted)
		emit_counted_guard(emitter, action, &skip);
	else
		emit_test(emitter, action->guard, &skip);
	if (action->call)
		emit_call_key(emitter, &action->frame);
	if (action->call && action->kind == ACTION_ENTRY)
		emit_entry(emitter, action, &skip);
	else if (action->call)
		emit_within_call(emitter, action, &skip, &lost);
	else if (!emitter->counted)
		emit_test(emitter, action->filter, &skip);
	if (emitter->counted && action->display && (!action->call || action->kind == ACTION_ENTRY))
		emit_counted_hit(emitter, &skip, &lost);
	emit_needs(emitter, &action->needs);
	if (emitter->in_kernel)
		asm_store_constant(code, WS(hit.bias), 0);
	asm_return(code, VERDICT_SEND);
	asm_place(code, &lost);
	asm_return(code, VERDICT_LOST);
	asm_place(code, &emitter->later_loops);
	asm_place(code, &skip);
	asm_return(code, VERDICT_SKIP);
	emitter->counted = NULL;
}
