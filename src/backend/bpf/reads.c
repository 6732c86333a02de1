/* The code that fills a record, and that of walks.
 * A loop does not jump back. Its function returns VERDICT_CALL_AGAIN, and is resumed at the loop's
 * head. Loops can then nest to any depth, and the verifier still goes through each just once. */
#include "backend/bpf/emitter.h"

/* Of all the walks of one action. It bounds how long a hit holds its thread up. */
#define MOST_STEPS (1 << 17)

static void emit_reads(struct emitter *emitter, const struct reads *reads);

/* Gives the loop's number. */
static int32_t emit_loop_head(struct emitter *emitter)
{
	struct code *code = emitter->code;
	struct label head = { 0 };
	int32_t number = (int32_t)++emitter->loop_count;
	if (code->is_unreachable)
		return number;
	asm_goto(code, &head);
	asm_place(code, &emitter->later_loops);
	asm_if_cell(code, WS(resume), BPF_JNE, (uint64_t)number, &emitter->later_loops);
	asm_place(code, &head);
	return number;
}

static void emit_loop_end(struct code *code, int32_t number, struct label *gives_up)
{
	struct label too_long = { 0 };
	asm_update(code, BPF_ADD, WS(steps), 1);
	asm_if_cell(code, WS(steps), BPF_JGT, MOST_STEPS, &too_long);
	asm_store_constant(code, WS(resume), number);
	asm_return(code, VERDICT_CALL_AGAIN);
	asm_place(code, &too_long);
	asm_update(code, BPF_OR, WS(hit.flags), HIT_TOOK_TOO_LONG);
	asm_goto(code, gives_up);
}

/* Each of the new states is made from the old ones. */
static void emit_next_state(struct emitter *emitter, const struct open_walk *open)
{
	struct variable_cells next[WALK_STATES];
	size_t count = open->walk->state_count;
	for (size_t i = 0; i < count; i++) {
		emit_shared_loads(emitter, open->walk->next[i]);
		next[i] = emitter_take_variable(emitter);
		emit_variable(emitter, open->walk->next[i], next[i]);
	}
	for (size_t i = 0; i < count; i++) {
		asm_copy(emitter->code, open->state[i].number, next[i].number);
		asm_copy(emitter->code, open->state[i].is_known, next[i].is_known);
	}
}

/* R0 is the count of items. `read` is what to do on the way; or NULL. */
static void emit_walk(struct emitter *emitter, const struct walk *walk, const struct read *read,
		      struct label *unknown)
{
	struct code *code = emitter->code;
	struct emitter_scope scope = emitter->scope;
	struct open_walk open = { walk, .outer = scope.walk };
	struct cell items = emitter_take_slot(emitter), steps = emitter_take_slot(emitter);
	struct label no_item = { 0 }, done = { 0 };
	asm_store_constant(code, items, 0);
	asm_store_constant(code, steps, 0);
	for (size_t i = 0; i < walk->state_count; i++) {
		open.state[i] = emitter_take_variable(emitter);
		emit_variable(emitter, walk->start[i], open.state[i]);
	}
	emitter->scope.walk = &open;
	/* If the walk is within itself, the loads from its cursors are no longer the same. */
	for (const struct open_walk *outer = open.outer; outer; outer = outer->outer) {
		size_t hidden = outer->walk == walk ? scope.remembered : outer->hidden_loads;
		open.hidden_loads = MAX(open.hidden_loads, hidden);
	}

	int32_t loop = emit_loop_head(emitter);
	if (read) {
		asm_if_cell(code, WS(hit.flags), BPF_JSET, HIT_IS_FULL, unknown);
		emit_reads(emitter, &read->test);
	}
	emit_number(emitter, walk->goes_on, unknown);
	asm_if_constant(code, R0, BPF_JEQ, 0, &done);
	asm_if_cell(code, items, BPF_JEQ, walk->most_items, unknown);
	asm_if_cell(code, steps, BPF_JEQ, walk->most_steps, unknown);
	asm_update(code, BPF_ADD, steps, 1);
	if (read)
		emit_reads(emitter, &read->body);
	if (walk->has_item) {
		emit_number(emitter, walk->has_item, unknown);
		asm_if_constant(code, R0, BPF_JEQ, 0, &no_item);
	}
	asm_update(code, BPF_ADD, items, 1);
	asm_place(code, &no_item);
	emit_next_state(emitter, &open);
	emit_loop_end(code, loop, unknown);
	asm_place(code, &done);
	asm_load(code, R0, items);
	emitter->scope = scope;
}

void emit_count(struct emitter *emitter, const struct walk *walk, struct label *unknown)
{
	emit_walk(emitter, walk, NULL, unknown);
}

static void emit_memory_read(struct emitter *emitter, const struct read *read, struct label *skip)
{
	struct code *code = emitter->code;
	emit_shared_loads(emitter, read->address);
	emit_shared_loads(emitter, read->length);
	struct emitter_scope scope = emitter->scope;
	struct cell length = emitter_take_slot(emitter);
	if (read->length) {
		emit_number(emitter, read->length, skip);
		asm_set(code, R1, read->size);
		asm_limit(code, R0, R1);
		asm_store(code, length, R0);
	}
	emit_number(emitter, read->address, skip);
	asm_store(code, WS(copy.from), R0);
	if (read->length)
		asm_copy(code, WS(copy.left), length);
	else
		asm_store_constant(code, WS(copy.left), (int32_t)read->size);
	unsigned flags = emitter_memory_flags(emitter, read->in_user_memory) |
			 (read->kind == READ_STRING ? COPY_TO_NUL : 0) |
			 (read->is_text ? COPY_IS_TEXT : 0);
	asm_store_constant(code, WS(copy.flags), (int32_t)flags);
	emit_call(code, ROUTINE_RECORD);
	emitter->scope = scope;
}

/* A guard that the kernel cannot work out may yet turn out to hold. */
static void emit_guarded_reads(struct emitter *emitter, const struct read *read, struct label *skip)
{
	struct label maybe = { 0 };
	emit_shared_loads(emitter, read->guard);
	emit_number(emitter, read->guard, &maybe);
	asm_if_constant(emitter->code, R0, BPF_JEQ, 0, skip);
	asm_place(emitter->code, &maybe);
	struct emitter_scope scope = emitter->scope;
	emit_reads(emitter, &read->body);
	emitter->scope = scope;
}

static void emit_reads(struct emitter *emitter, const struct reads *reads)
{
	vec_each (each, reads) {
		const struct read *read = *each;
		struct label next = { 0 };
		if (read->kind == READ_IF)
			emit_guarded_reads(emitter, read, &next);
		else if (read->kind == READ_WALK)
			emit_walk(emitter, read->walk, read, &next);
		else
			emit_memory_read(emitter, read, &next);
		asm_place(emitter->code, &next);
	}
}

void emit_needs(struct emitter *emitter, const struct needs *needs)
{
	struct code *code = emitter->code;
	int end = sizeof(struct workspace);
	vec_each (input, &needs->inputs) {
		emit_variable(emitter, *input,
			      (struct variable_cells){ word_at(WORKSPACE, end),
						       word_at(WORKSPACE, end + 8) });
		end += (int)sizeof(struct sent_input);
	}
	code->is_too_large |= end > INT16_MAX;
	if (needs->comm) {
		asm_point(code, R1, WORKSPACE, end);
		asm_set(code, R2, COMM_SIZE);
		asm_helper(code, BPF_FUNC_get_current_comm);
		end += COMM_SIZE;
	}
	asm_store_constant(code, WS(end), end);
	emit_reads(emitter, &needs->reads);
}

static uint64_t reads_size(const struct reads *reads, uint32_t limit)
{
	uint64_t size = 0;
	vec_each (each, reads) {
		const struct read *read = *each;
		uint64_t inner = reads_size(&read->test, limit) + reads_size(&read->body, limit);
		/* Each end may take a chunk of its own, and so does a string's start. */
		uint64_t chunks = read->size / SMALLEST_PAGE + 3;
		if (read->kind == READ_WALK)
			size += inner * (read->walk->most_steps + UINT64_C(1));
		else if (read->kind == READ_IF)
			size += inner;
		else
			size += read->size + chunks * (sizeof(struct sent_chunk) + 8);
		size = MIN(size, limit);
	}
	return size;
}

uint32_t needs_size(const struct needs *needs, uint32_t limit)
{
	return (uint32_t)(needs->inputs.count * sizeof(struct sent_input) + COMM_SIZE +
			  reads_size(&needs->reads, limit));
}
