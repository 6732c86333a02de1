#include "backend/bpf/dispatch.h"

#include <elf.h>

#define CHAIN_ROOM (PERF_MAX_STACK_DEPTH * 8)
#define MOST_LOOP_STEPS (1 << 23) /* that the kernel allows */
#define X86_ENDBR_SIZE 4

/* The variables of the main function. The word above them is for anyone's use. */
struct main_frame {
	struct loop_frame {
		uint64_t context, workspace;
	} loop;
	struct claim_frame {
		uint32_t cpu, index;
	} claim;
	uint64_t key, address;
};

#define FRAME_START (-8 - (int)sizeof(struct main_frame))
#define LOCAL(member)                                                                             \
	((struct cell){ FRAME, (int16_t)(FRAME_START + (int)offsetof(struct main_frame, member)), \
			(uint8_t)MIN(sizeof(((struct main_frame *)NULL)->member), 8) })

#define CONTEXT R7 /* the probe's pt_regs, in STEP_ACTION */

struct dispatcher {
	struct emitter *emitter;
	const struct dispatch_options *options;
	struct kernel_types *types;
	struct code *code;
	uint32_t workspace_count;
};

static void start(struct dispatcher *dispatcher, struct code *code)
{
	dispatcher->code = dispatcher->emitter->code = code;
}

uint32_t dispatch_stack_room(const struct dispatch_options *options)
{
	uint32_t copy = options->stack.may_be_captured ? sizeof(struct sent_piece) + CAPTURE_ROOM
						       : options->stack.copy_size;
	return 2 * CHAIN_ROOM + REGS_ROOM + copy + 8;
}

/* On x86 a breakpoint leaves the program counter past it, and a function that starts with endbr64
 * is probed after that. */
void dispatch_site_keys(enum site_class class, uint64_t site, struct numbers *out)
{
	bool is_x86 = arch_host()->elf_machine == EM_X86_64;
	vec_push(out, site + (is_x86 && class == KERNEL_SITES));
	if (is_x86 && class == KERNEL_RETURN_SITES)
		vec_push(out, site - X86_ENDBR_SIZE);
}

static void emit_loss(struct code *code, struct cell count)
{
	asm_map_value(code, count.base, MAP_LOSSES);
	asm_set(code, R2, 1);
	asm_atomic(code, BPF_ADD, count, R2);
}

/* Adds R0 bytes, which have been written, to the record. */
static void emit_growth(struct code *code, struct cell size)
{
	asm_store(code, size, R0);
	asm_load(code, R1, WS(end));
	asm_op(code, BPF_ADD, R1, R0);
	asm_op_constant(code, BPF_ADD, R1, 7);
	asm_op_constant(code, BPF_AND, R1, ~UINT64_C(7));
	asm_store(code, WS(end), R1);
}

static void emit_chain(const struct dispatcher *dispatcher, unsigned flags, struct cell size)
{
	struct code *code = dispatcher->code;
	struct label none = { 0 };
	asm_load(code, R2, WS(end));
	emit_workspace_pointer(dispatcher->emitter, R2, &none);
	asm_move(code, R1, CONTEXT);
	asm_set(code, R3, CHAIN_ROOM);
	asm_set(code, R4, flags);
	asm_helper(code, BPF_FUNC_get_stack);
	asm_if_constant(code, R0, BPF_JSLE, 0, &none);
	emit_growth(code, size);
	asm_place(code, &none);
}

/* R8 is the stack pointer. */
static void emit_user_registers(const struct dispatcher *dispatcher, struct label *none)
{
	struct code *code = dispatcher->code;
	const struct arch *arch = arch_host();
	int32_t size = kernel_size(dispatcher->types, "pt_regs");
	asm_move(code, R0, CONTEXT);
	if (dispatcher->emitter->in_kernel || dispatcher->emitter->at_watchpoint) {
		asm_helper(code, BPF_FUNC_get_current_task_btf);
		asm_move(code, R1, R0);
		asm_helper(code, BPF_FUNC_task_pt_regs);
	}
	asm_move(code, R3, R0);
	asm_load(code, R8, WS(end));
	emit_workspace_pointer(dispatcher->emitter, R8, none);
	asm_move(code, R1, R8);
	asm_set(code, R2, (uint64_t)size);
	asm_helper(code, BPF_FUNC_probe_read_kernel);
	asm_load(code, R8,
		 word_at(R8, kernel_register_offset(dispatcher->types,
						    arch->regs[arch->sp].fetch_name)));
	asm_set(code, R0, (uint64_t)size);
	emit_growth(code, WS(hit.regs_size));
}

/* No stack goes on past the main one's start, or past its thread's control block. */
static void emit_stack_copy(const struct dispatcher *dispatcher)
{
	struct emitter *emitter = dispatcher->emitter;
	struct code *code = dispatcher->code;
	struct label sized = { 0 };
	asm_set(code, R9, dispatcher->options->stack.copy_size);
	emit_task_word(emitter, "task_struct.mm");
	emit_kernel_word(emitter, kernel_offset(dispatcher->types, "mm_struct.start_stack"));
	asm_op(code, BPF_SUB, R0, R8);
	asm_op_constant(code, BPF_ADD, R0, sizeof(uint64_t));
	asm_limit(code, R9, R0);
	emit_thread_pointer(emitter, arch_host(), &sized);
	asm_op(code, BPF_SUB, R0, R8);
	asm_limit(code, R9, R0);
	asm_place(code, &sized);
	asm_store(code, WS(copy.from), R8);
	asm_store(code, WS(copy.left), R9);
	asm_copy(code, WS(copy.to), WS(end));
	asm_store_constant(code, WS(copy.flags), COPY_FROM_USER | COPY_ONLY_RESIDENT);
	emit_call(code, ROUTINE_FETCH);
	asm_load(code, R0, WS(copy.from));
	asm_op(code, BPF_SUB, R0, R8);
	emit_growth(code, WS(hit.stack_size));
}

/* Sends the piece that is there, and makes the next. `result` is 0 once all have been sent. */
static void emit_piece_step(const struct dispatcher *dispatcher)
{
	struct code *code = dispatcher->code;
	struct label goes_on = { 0 }, stop = { 0 };
	code->is_callback = true;
	asm_load(code, WORKSPACE, word_at(R2, 0));
	asm_load(code, R8, WS(end));
	asm_load(code, R9, WS(capture.end));
	asm_op(code, BPF_SUB, R9, R8);
	asm_if_constant(code, R9, BPF_JGT, sizeof(struct sent_piece) + CAPTURE_PIECE_SIZE, &stop);
	asm_if_constant(code, R8, BPF_JGT,
			emitter_workspace_size(dispatcher->emitter) - CAPTURE_ROOM, &stop);
	asm_op(code, BPF_ADD, R8, WORKSPACE);
	emit_ring_output(code, dispatcher->options->ring_size);
	asm_if_constant(code, R0, BPF_JNE, 0, &stop);
	asm_if_cell(code, WS(capture.phase), BPF_JNE, CAPTURE_IS_DONE, &goes_on);
	asm_store_constant(code, WS(result), 0);
	asm_place(code, &stop);
	asm_return(code, LOOP_STOPS);
	asm_place(code, &goes_on);
	emit_call(code, FUNCTION_CAPTURE + CAPTURE_ROUTINE);
	asm_return(code, LOOP_GOES_ON);
}

/* R8 is the stack pointer. Once the ring is half full, hits matter more than their depth. */
static void emit_stack_capture(const struct dispatcher *dispatcher, struct label *lost)
{
	struct code *code = dispatcher->code;
	uint32_t ring_size = dispatcher->options->ring_size;
	struct label roomy = { 0 }, is_one_piece = { 0 };
	asm_store(code, WS(capture.at), R8);
	asm_store_constant(code, WS(capture.phase), CAPTURE_BEGINS);
	asm_store_constant(code, WS(capture.most_stack),
			   (int32_t)MIN(CAPTURE_MOST_STACK, ring_size / 4));
	asm_map(code, R1, MAP_RING);
	asm_set(code, R2, BPF_RB_AVAIL_DATA);
	asm_helper(code, BPF_FUNC_ringbuf_query);
	asm_if_constant(code, R0, BPF_JLT, ring_size / 2, &roomy);
	asm_store_constant(code, WS(capture.most_stack), CAPTURE_SHALLOW_STACK);
	asm_place(code, &roomy);

	asm_load(code, R8, WS(end));
	asm_point(code, R0, R8, sizeof(struct sent_piece));
	asm_store(code, WS(capture.start), R0);
	emit_workspace_pointer(dispatcher->emitter, R8, lost);
	asm_store_constant(code, CELL(R8, struct sent_piece, action), (int32_t)PIECE_ACTION);
	asm_copy(code, CELL(R8, struct sent_piece, tid), WS(hit.tid));
	emit_call(code, FUNCTION_CAPTURE + CAPTURE_ROUTINE);
	asm_if_cell(code, WS(capture.phase), BPF_JEQ, CAPTURE_IS_DONE, &is_one_piece);
	asm_store_constant(code, WS(result), 1);
	asm_store(code, word_at(FRAME, -8), WORKSPACE);
	asm_set(code, R1, MOST_LOOP_STEPS);
	asm_loop(code, STEP_SEND_PIECE, -8);
	asm_if_cell(code, WS(result), BPF_JNE, 0, lost);
	asm_copy(code, WS(capture.end), WS(capture.start));

	asm_place(code, &is_one_piece);
	asm_update(code, BPF_OR, WS(hit.flags), HIT_IS_CAPTURED);
	asm_load(code, R0, WS(capture.end));
	asm_load(code, R1, WS(end));
	asm_op(code, BPF_SUB, R0, R1);
	emit_growth(code, WS(hit.stack_size));
}

static void emit_stack(const struct dispatcher *dispatcher, struct label *lost)
{
	struct code *code = dispatcher->code;
	const struct stack_request *stack = &dispatcher->options->stack;
	struct label done = { 0 };
	if (dispatcher->emitter->in_kernel) {
		emit_chain(dispatcher, 0, WS(hit.kernel_chain_size));
		emit_task_word(dispatcher->emitter, "task_struct.mm");
		asm_if_constant(code, R0, BPF_JEQ, 0, &done);
	}
	if (stack->mode != STACK_FP) {
		emit_user_registers(dispatcher, &done);
		if (stack->may_be_captured)
			emit_stack_capture(dispatcher, lost);
		else
			emit_stack_copy(dispatcher);
	}
	/* The unwinder turns to the frame pointers' chain only where the copy fails it. */
	if (stack->may_be_captured && !dispatcher->options->has_trampolines)
		asm_if_cell(code, WS(capture.is_shallow), BPF_JEQ, false, &done);
	else if (stack->mode == STACK_TRUE && !dispatcher->options->has_trampolines)
		asm_if_cell(code, WS(hit.stack_size), BPF_JLT, stack->copy_size, &done);
	if (stack->mode != STACK_DWARF)
		emit_chain(dispatcher, BPF_F_USER_STACK, WS(hit.user_chain_size));
	asm_place(code, &done);
}

static void unless_action(struct code *code, unsigned flag, struct label *then)
{
	asm_load(code, R0, WS(action.flags));
	asm_op_constant(code, BPF_AND, R0, flag);
	asm_if_constant(code, R0, BPF_JEQ, 0, then);
}

/* R9 is the record's size. */
static void emit_holding(struct code *code, struct label *held)
{
	struct label not_held = { 0 };
	unless_action(code, ACTION_MAY_BE_HELD, &not_held);
	asm_if_constant(code, R9, BPF_JGT, HELD_SIZE, &not_held);
	asm_if_cell(code, WS(key.call), BPF_JEQ, (uint32_t)NO_CALL, &not_held);
	asm_map(code, R1, MAP_HELD);
	asm_point(code, R2, WORKSPACE, WS_OFFSET(key));
	asm_point(code, R3, WORKSPACE, WS_OFFSET(hit));
	asm_set(code, R4, BPF_NOEXIST);
	asm_helper(code, BPF_FUNC_map_update_elem);
	asm_if_constant(code, R0, BPF_JEQ, 0, held);
	asm_place(code, &not_held);
}

/* The time is taken last, since the thread may have slept over a read. */
static void emit_output(const struct dispatcher *dispatcher, struct label *lost)
{
	struct code *code = dispatcher->code;
	struct label done = { 0 };
	asm_helper(code, BPF_FUNC_ktime_get_ns);
	asm_store(code, WS(hit.time), R0);
	asm_load(code, R9, WS(end));
	asm_op_constant(code, BPF_SUB, R9, WS_OFFSET(hit));
	asm_if_constant(code, R9, BPF_JGT,
			emitter_workspace_size(dispatcher->emitter) - WS_OFFSET(hit), lost);
	if (dispatcher->emitter->held_calls)
		emit_holding(code, &done);
	asm_point(code, R8, WORKSPACE, WS_OFFSET(hit));
	emit_ring_output(code, dispatcher->options->ring_size);
	asm_if_constant(code, R0, BPF_JNE, 0, lost);
	asm_place(code, &done);
}

static void emit_send(const struct dispatcher *dispatcher, struct label *lost)
{
	struct code *code = dispatcher->code;
	struct label with_stack = { 0 }, whole = { 0 };
	asm_copy(code, WS(hit.ip), word_at(CONTEXT, kernel_pc_offset(dispatcher->types)));
	emit_hit_header(dispatcher->emitter);
	if (dispatcher->options->stack.mode != STACK_NONE)
		asm_if_cell(code, WS(action.flags), BPF_JSET, ACTION_HAS_STACK, &with_stack);
	asm_goto(code, &whole);
	asm_place(code, &with_stack);
	emit_stack(dispatcher, lost);
	asm_place(code, &whole);
	emit_output(dispatcher, lost);
}

/* Calls the one of the functions from `first` up to `end` whose number is in R0. */
static void emit_switch(struct code *code, unsigned first, unsigned end, struct label *done)
{
	struct label upper = { 0 };
	unsigned middle = first + (end - first) / 2;
	if (middle == first) {
		emit_call(code, first);
		asm_goto(code, done);
		return;
	}
	asm_if_constant(code, R0, BPF_JGE, middle, &upper);
	emit_switch(code, first, middle, done);
	asm_place(code, &upper);
	emit_switch(code, middle, end, done);
}

static void emit_action_start(const struct dispatcher *dispatcher, struct label *stop)
{
	struct code *code = dispatcher->code;
	asm_load(code, R1, WS(next_action));
	asm_if_constant(code, R1, BPF_JGT, dispatcher->emitter->constants.count, stop);
	asm_map_value(code, R0, MAP_CONSTANTS);
	asm_op(code, BPF_ADD, R0, R1);
	for (int offset = 0; offset < (int)sizeof(struct action_entry); offset += 8)
		asm_copy(code, word_at(WORKSPACE, WS_OFFSET(action) + offset), word_at(R0, offset));
	asm_update(code, BPF_ADD, WS(next_action), sizeof(struct action_entry));
	asm_store_constant(code, WS(steps), 0);
	asm_store_constant(code, WS(hit.flags), dispatcher->emitter->in_kernel ? HIT_IN_KERNEL : 0);
}

static void emit_action_step(const struct dispatcher *dispatcher, unsigned function_count)
{
	struct code *code = dispatcher->code;
	struct label call = { 0 }, called = { 0 }, not_sent = { 0 }, lost = { 0 }, next = { 0 },
		     goes_on = { 0 }, stop = { 0 };
	code->is_callback = true;
	asm_load(code, WORKSPACE, CELL(R2, struct loop_frame, workspace));
	asm_load(code, CONTEXT, CELL(R2, struct loop_frame, context));
	asm_if_cell(code, WS(resume), BPF_JNE, 0, &call);
	emit_action_start(dispatcher, &stop);
	asm_place(code, &call);
	asm_load(code, R0, WS(action.function));
	emit_switch(code, FIRST_ACTION_FUNCTION, function_count, &called);
	asm_place(code, &called);
	asm_op_constant(code, BPF_AND, R0, UINT8_MAX);
	asm_if_constant(code, R0, BPF_JEQ, VERDICT_CALL_AGAIN, &goes_on);
	asm_if_constant(code, R0, BPF_JEQ, VERDICT_SKIP, &next);
	asm_if_constant(code, R0, BPF_JEQ, VERDICT_LOST, &lost);
	emit_send(dispatcher, &not_sent);
	asm_goto(code, &next);

	asm_place(code, &not_sent);
	unless_action(code, ACTION_CARRIES_CALL, &lost);
	asm_update(code, BPF_OR, WS(call.flags), CALL_IS_LOST);
	emit_call(code, ROUTINE_KEEP_CALL);
	asm_place(code, &lost);
	unless_action(code, ACTION_IS_SHOWN, &next);
	emit_loss(code, CELL(R1, struct losses, hits));

	asm_place(code, &next);
	asm_store_constant(code, WS(resume), 0);
	asm_if_cell(code, WS(action.flags), BPF_JSET, ACTION_IS_LAST, &stop);
	asm_place(code, &goes_on);
	asm_return(code, LOOP_GOES_ON);
	asm_place(code, &stop);
	asm_return(code, LOOP_STOPS);
}

/* Each CPU tries its own workspace first. The index is out of range while none is taken. */
static void emit_claim_step(const struct dispatcher *dispatcher)
{
	struct code *code = dispatcher->code;
	struct cell index = CELL(R7, struct claim_frame, index);
	struct label goes_on = { 0 };
	code->is_callback = true;
	asm_move(code, R7, R2);
	asm_load(code, R0, CELL(R7, struct claim_frame, cpu));
	asm_op(code, BPF_ADD, R0, R1);
	asm_op_constant(code, BPF_AND, R0, dispatcher->workspace_count - 1);
	asm_store(code, index, R0);
	asm_lookup(code, MAP_WORKSPACES, index, &goes_on);
	asm_set(code, R1, true);
	asm_atomic(code, BPF_XCHG, CELL(R0, struct workspace, is_taken), R1);
	asm_if_constant(code, R1, BPF_JNE, false, &goes_on);
	asm_return(code, LOOP_STOPS);
	asm_place(code, &goes_on);
	asm_store_constant(code, index, (int32_t)dispatcher->workspace_count);
	asm_return(code, LOOP_GOES_ON);
}

static void emit_site_key(const struct dispatcher *dispatcher, enum site_class class)
{
	struct emitter *emitter = dispatcher->emitter;
	struct code *code = dispatcher->code;
	asm_load(code, R1, LOCAL(loop.context));
	if (class == KERNEL_SITES) {
		asm_load(code, R0, word_at(R1, kernel_pc_offset(dispatcher->types)));
	} else if (class == KERNEL_RETURN_SITES) {
		asm_helper(code, BPF_FUNC_get_func_ip);
	} else if (class == WATCHED_SITES) {
		asm_load(code, R0,
			 word_at(R1, kernel_offset(dispatcher->types, "bpf_perf_event_data.addr")));
		asm_store(code, LOCAL(address), R0);
	} else {
		/* While a user probe's handler runs, this word points at what it is about. */
		emit_task_word(emitter, "task_struct.utask");
		emit_kernel_word(emitter, kernel_offset(dispatcher->types, "uprobe_task.vaddr"));
		asm_move(code, R7, R0);
		emit_kernel_word(emitter,
				 kernel_offset(dispatcher->types, "uprobe_dispatch_data.bp_addr"));
		asm_store(code, LOCAL(address), R0);
		asm_move(code, R0, R7);
		emit_kernel_word(emitter,
				 kernel_offset(dispatcher->types, "uprobe_dispatch_data.tu"));
	}
	asm_store(code, LOCAL(key), R0);
}

/* It returns 0, so that the perf events write no sample. */
static void emit_main(const struct dispatcher *dispatcher, enum site_class class)
{
	struct emitter *emitter = dispatcher->emitter;
	struct code *code = dispatcher->code;
	struct label lost = { 0 }, done = { 0 };
	asm_store(code, LOCAL(loop.context), R1);
	if (class != WATCHED_SITES) {
		emit_per_cpu_offset(emitter, &done);
		asm_op_constant(code, BPF_ADD, R0, dispatcher->options->active_events);
		emit_kernel_word(emitter, 0);
		asm_if_constant(code, R0, BPF_JEQ, 0, &done);
	}
	emit_site_key(dispatcher, class);
	asm_lookup(code, MAP_SITES, LOCAL(key), &done);
	asm_move(code, R8, R0);

	asm_helper(code, BPF_FUNC_get_smp_processor_id);
	asm_store(code, LOCAL(claim.cpu), R0);
	asm_store_constant(code, LOCAL(claim.index), (int32_t)dispatcher->workspace_count);
	asm_set(code, R1, dispatcher->workspace_count);
	asm_loop(code, STEP_CLAIM, LOCAL(claim).offset);
	asm_lookup(code, MAP_WORKSPACES, LOCAL(claim.index), &lost);
	asm_move(code, WORKSPACE, R0);
	asm_copy(code, WS(index), LOCAL(claim.index));

	asm_copy(code, WS(next_action), CELL(R8, struct site_entry, actions));
	asm_store_constant(code, WS(resume), 0);
	if (!emitter->in_kernel) {
		asm_load(code, R0, LOCAL(address));
		asm_load(code, R1, CELL(R8, struct site_entry, link_address));
		asm_op(code, BPF_SUB, R0, R1);
		asm_store(code, WS(hit.bias), R0);
	}
	asm_load(code, R1, LOCAL(loop.context));
	/* A perf event's context starts with the registers, but on some CPUs not all of them. */
	int32_t regs_size =
		class == WATCHED_SITES
			? kernel_offset(dispatcher->types, "bpf_perf_event_data.sample_period")
			: kernel_size(dispatcher->types, "pt_regs");
	for (int offset = 0; offset < MIN(regs_size, REGS_ROOM); offset += 8)
		asm_copy(code, word_at(WORKSPACE, WS_OFFSET(regs) + offset), word_at(R1, offset));
	asm_store(code, LOCAL(loop.workspace), WORKSPACE);
	asm_set(code, R1, MOST_LOOP_STEPS);
	asm_loop(code, STEP_ACTION, LOCAL(loop).offset);
	asm_set(code, R1, false);
	asm_atomic(code, BPF_XCHG, WS(is_taken), R1);
	asm_goto(code, &done);

	asm_place(code, &lost);
	emit_loss(code, CELL(R1, struct losses, hits));
	emit_loss(code, CELL(R1, struct losses, unseen));
	asm_place(code, &done);
	asm_return(code, 0);
}

void emit_dispatch(struct emitter *emitter, const struct dispatch_options *options,
		   enum site_class class, uint32_t workspace_count, struct codes *functions)
{
	struct dispatcher dispatcher = { emitter, options, emitter->kernel->types,
					 .workspace_count = workspace_count };
	start(&dispatcher, &functions->at[FUNCTION_MAIN]);
	emit_main(&dispatcher, class);
	start(&dispatcher, &functions->at[STEP_CLAIM]);
	emit_claim_step(&dispatcher);
	start(&dispatcher, &functions->at[STEP_ACTION]);
	emit_action_step(&dispatcher, (unsigned)functions->count);
	if (options->stack.mode == STACK_NONE || !options->stack.may_be_captured)
		return;
	start(&dispatcher, &functions->at[STEP_SEND_PIECE]);
	emit_piece_step(&dispatcher);
	emit_capture(&(struct capture_setup){ .kernel = emitter->kernel,
					      .workspace_size = emitter_workspace_size(emitter),
					      .state_offset = WS_OFFSET(capture),
					      .first_function = FUNCTION_CAPTURE,
					      .first_map = MAP_CAPTURE },
		     functions->at);
}
