#include <unistd.h>

#include "ebpf/kernel_types.h"
#include "ebpf/loader.h"
#include "kernel/thread_registers.h"

#define MOST_DUMPED_WORDS 44

/* What the program writes. */
struct saved_thread {
	uint64_t on_cpu, switches;
	uint64_t dump[MOST_DUMPED_WORDS];
};

#define SAVED_AT (-(int)sizeof(struct saved_thread))
#define SAVED(member) word_at(FRAME, SAVED_AT + (int)offsetof(struct saved_thread, member))

static void emit_program(struct code *code, struct kernel_types *types)
{
	const enum bpf_register context = R6, task = R7;
	const struct register_dump *layout = &arch_host()->dump;
	struct label done = { 0 };
	asm_move(code, context, R1);
	asm_load(code, task, word_at(context, kernel_offset(types, "bpf_iter__task.task")));
	asm_if_constant(code, task, BPF_JEQ, 0, &done);

	/* The kernel's own array starts as the dump does. The registers are read first: they are
	 * good if the thread is then still off its CPU. */
	asm_move(code, R1, task);
	asm_helper(code, BPF_FUNC_task_pt_regs);
	asm_point(code, R3, R0, kernel_pc_offset(types) - layout->pc_slot * (int)sizeof(uint64_t));
	for (int i = 0; i < MOST_DUMPED_WORDS; i++)
		asm_store_constant(code, word_at(FRAME, SAVED(dump).offset + i * 8), 0);
	asm_point(code, R1, FRAME, SAVED(dump).offset);
	asm_set(code, R2,
		MIN(layout->word_count * sizeof(uint64_t), (size_t)kernel_size(types, "pt_regs")));
	asm_helper(code, BPF_FUNC_probe_read_kernel);
	asm_if_constant(code, R0, BPF_JNE, 0, &done);

	asm_copy(code, SAVED(on_cpu), kernel_cell(types, task, "task_struct.on_cpu"));
	asm_load(code, R1, kernel_cell(types, task, "task_struct.nvcsw"));
	asm_load(code, R2, kernel_cell(types, task, "task_struct.nivcsw"));
	asm_op(code, BPF_ADD, R1, R2);
	asm_store(code, SAVED(switches), R1);
	loader_emit_visit_output(code, context, SAVED_AT, sizeof(struct saved_thread));
	asm_place(code, &done);
	asm_return(code, 0);
}

static struct error *load_program(int *out)
{
	AUTO(kernel_types) *types = NULL;
	TRY(kernel_types_open(&types));
	AUTO(code) code = { 0 };
	emit_program(&code, types);
	struct program_parts parts = { .type = BPF_PROG_TYPE_TRACING,
				       .functions = &code,
				       .function_count = 1,
				       .attach_type = BPF_TRACE_ITER,
				       .attach_id = kernel_task_iterator_id(types) };
	TRY(kernel_types_check(types));
	return loader_load(&parts, out);
}

void saved_registers_drop(struct saved_registers *reader)
{
	if (reader->is_loaded)
		close(reader->program);
}

bool saved_registers_read(struct saved_registers *reader, struct thread_snapshot *thread)
{
	if (!reader->was_tried)
		reader->is_loaded = error_tolerate(load_program(&reader->program));
	reader->was_tried = true;
	AUTO(text) written = { 0 };
	struct saved_thread saved;
	if (!reader->is_loaded ||
	    !error_tolerate(loader_visit_tasks(
		    reader->program, (struct task_choice){ .tid = thread->tid }, &written)) ||
	    written.count != sizeof saved)
		return false;
	memcpy(&saved, written.at, sizeof saved);
	if (saved.on_cpu || saved.switches != thread->switches ||
	    !saved.dump[arch_host()->dump.pc_slot]) /* a thread of the kernel */
		return false;
	if (thread->state == THREAD_RUNNING)
		thread->state = THREAD_RUNNABLE;
	return thread_snapshot_set_registers(
		thread, arch_host(),
		(struct bytes){ (const uint8_t *)saved.dump, sizeof saved.dump });
}
