#include "backend/bpf/emitter.h"

#include <elf.h>

#include "kernel/feed.h"

#define WAKEUPS_A_RING 8

void emitter_drop(struct emitter *emitter)
{
	text_drop(&emitter->constants);
	remembered_list_drop(&emitter->remembered);
	error_free(emitter->error);
}

struct cell emitter_take_slot(struct emitter *emitter)
{
	size_t index = emitter->scope.slots++;
	emitter->code->is_too_large |= index >= SLOT_COUNT;
	return word_at(WORKSPACE, WS_OFFSET(slots) + (int)(index % SLOT_COUNT * sizeof(uint64_t)));
}

/* Equal constants get one offset, or else the functions that use them would differ. */
uint32_t emitter_add_constant(struct emitter *emitter, const void *bytes, size_t size)
{
	struct text *constants = &emitter->constants;
	const char *known =
		constants->at ? memmem(constants->at, constants->count, bytes, size) : NULL;
	if (known && (size_t)(known - constants->at) % sizeof(uint64_t) == 0)
		return (uint32_t)(known - constants->at);
	size_t offset = constants->count;
	text_add_bytes(constants, bytes, size);
	vec_grow_to(constants, ROUND_UP(constants->count, sizeof(uint64_t)));
	return (uint32_t)offset;
}

uint32_t emitter_workspace_size(const struct emitter *emitter)
{
	return MAX(emitter->texts_start, emitter->texts_end) + LONGEST_ACCESS;
}

void emit_function_start(struct code *code)
{
	struct label is_there = { 0 };
	asm_if_constant(code, R1, BPF_JNE, 0, &is_there);
	asm_return(code, 0);
	asm_place(code, &is_there);
	asm_move(code, WORKSPACE, R1);
}

void emit_map_function_start(struct code *code)
{
	struct label absent = { 0 }, found = { 0 };
	struct cell index = { FRAME, -8, sizeof(uint32_t) };
	asm_if_constant(code, R1, BPF_JEQ, 0, &absent);
	asm_copy(code, index, CELL(R1, struct workspace, index));
	asm_lookup(code, MAP_WORKSPACES, index, &absent);
	asm_goto(code, &found);
	asm_place(code, &absent);
	asm_return(code, 0);
	asm_place(code, &found);
	asm_move(code, WORKSPACE, R0);
}

void emit_call(struct code *code, unsigned function)
{
	asm_move(code, R1, WORKSPACE);
	asm_call(code, function);
}

void emit_reason(const struct emitter *emitter, const char *reason)
{
	if (emitter->counted)
		asm_store_constant(emitter->code, WS(reason),
				   (int32_t)counting_reason_index(emitter->counting, reason));
}

void emit_hit_header(struct emitter *emitter)
{
	struct code *code = emitter->code;
	asm_store_constant(code, WS(hit.type), (int32_t)FEED_RECORD);
	asm_copy(code, WS(hit.action), WS(action.id));
	emit_thread_id(emitter, CONTEXT_PID);
	asm_store(code, WS(hit.pid), R0);
	emit_thread_id(emitter, CONTEXT_TID);
	asm_store(code, WS(hit.tid), R0);
	asm_helper(code, BPF_FUNC_get_smp_processor_id);
	asm_store(code, WS(hit.cpu), R0);
	asm_copy(code, WS(hit.values_size), WS(end));
	asm_update(code, BPF_SUB, WS(hit.values_size), WS_OFFSET(hit));
	asm_store_constant(code, word_at(WORKSPACE, WS_OFFSET(hit.kernel_chain_size)), 0);
}

/* A wake-up costs the program time, so there is one only for each part of the ring that fills. */
void emit_ring_output(struct code *code, uint32_t ring_size)
{
	struct label quietly = { 0 };
	uint32_t part = ring_size / WAKEUPS_A_RING;
	asm_map(code, R1, MAP_RING);
	asm_set(code, R2, BPF_RB_PROD_POS);
	asm_helper(code, BPF_FUNC_ringbuf_query);
	asm_op_constant(code, BPF_AND, R0, part - 1);
	asm_op(code, BPF_ADD, R0, R9);
	asm_set(code, R4, BPF_RB_NO_WAKEUP);
	asm_if_constant(code, R0, BPF_JLT, part - BPF_RINGBUF_HDR_SZ, &quietly);
	asm_set(code, R4, BPF_RB_FORCE_WAKEUP);
	asm_place(code, &quietly);
	asm_map(code, R1, MAP_RING);
	asm_move(code, R2, R8);
	asm_move(code, R3, R9);
	asm_helper(code, BPF_FUNC_ringbuf_output);
}

void emit_workspace_pointer(const struct emitter *emitter, enum bpf_register reg,
			    struct label *outside)
{
	asm_if_constant(emitter->code, reg, BPF_JGT,
			emitter_workspace_size(emitter) - LONGEST_ACCESS, outside);
	asm_op(emitter->code, BPF_ADD, reg, WORKSPACE);
}

unsigned emitter_memory_flags(const struct emitter *emitter, bool in_user_memory)
{
	if (!emitter->in_kernel)
		return COPY_FROM_USER | (emitter->at_watchpoint ? COPY_ONLY_RESIDENT : 0);
	return COPY_ONLY_RESIDENT | (in_user_memory ? COPY_FROM_USER : 0);
}

void emit_read(const struct emitter *emitter, unsigned flags, struct label *failed)
{
	struct code *code = emitter->code;
	struct label from_user = { 0 }, done = { 0 };
	if (!(flags & COPY_FROM_USER)) {
		/* Only on s390x can one address be both the kernel's and the program's. */
		if (arch_host()->elf_machine != EM_S390)
			asm_if_constant(code, R3, BPF_JSGE, 0, &from_user);
		asm_helper(code, BPF_FUNC_probe_read_kernel);
		asm_goto(code, &done);
	}
	asm_place(code, &from_user);
	asm_helper(code,
		   flags & COPY_ONLY_RESIDENT ? BPF_FUNC_probe_read_user : BPF_FUNC_copy_from_user);
	asm_place(code, &done);
	asm_if_constant(code, R0, BPF_JNE, 0, failed);
}
