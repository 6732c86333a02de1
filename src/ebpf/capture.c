/* The maps, the steps' loop, and the copy of the native stack. */
#include <bpf/bpf.h>
#include <elf.h>

#include "base/cursor.h"
#include "base/file.h"
#include "ebpf/capture_code.h"
#include "ebpf/kernel_objects.h"
#include "ebpf/loader.h"

#define NOTED_THREADS 1024
#define MOST_PYTHONS 8192 /* past that, those that were least recently sampled are forgotten */
#define PAGE 4096 /* no machine has smaller ones */
#define MOST_STEPS 65536

/* A step is begun only while the piece is smaller. The largest adds a frame with all its names. */
#define FULL_PIECE (CAPTURE_PIECE_SIZE - PYTHON_LONGEST_LINE_TABLE - 8 * PYTHON_LONGEST_NAME - 2048)

bool capture_add_piece(struct text *capture, struct bytes piece)
{
	struct cursor c = cursor_from(piece, offsetof(struct capture_chunk, kind), false);
	bool is_first = cursor_u32(&c) == CHUNK_START && !c.failed;
	if (is_first)
		capture->count = 0;
	text_add_bytes(capture, piece.at, piece.size);
	return is_first;
}

struct error *capture_guide_open(struct capture_guide *guide)
{
	if (guide->is_open)
		return NULL;
	AUTO_FD notes = -1;
	TRY(loader_make_map((struct map_shape){ "sonde_notes", BPF_MAP_TYPE_ARRAY, sizeof(uint32_t),
						sizeof(struct capture_notes), NOTED_THREADS },
			    &notes));
	TRY(loader_make_map((struct map_shape){ "sonde_pythons", BPF_MAP_TYPE_LRU_HASH,
						sizeof(uint64_t), sizeof(struct python_process),
						MOST_PYTHONS },
			    &guide->maps[CAPTURE_PYTHONS]));
	guide->maps[CAPTURE_NOTES] = fd_take(&notes);
	guide->is_open = true;
	return NULL;
}

void capture_guide_drop(struct capture_guide *guide)
{
	for (size_t i = 0; guide->is_open && i < CAPTURE_MAPS; i++)
		fd_drop(&guide->maps[i]);
	guide->is_open = false;
}

void capture_guide_set_gaps(const struct capture_guide *guide, uint32_t tid,
			    const struct stack_gaps *gaps)
{
	if (guide->is_open)
		error_tolerate(loader_set(guide->maps[CAPTURE_NOTES], tid % NOTED_THREADS,
					  &(struct capture_notes){ .gaps = *gaps }));
}

void capture_guide_set_python(const struct capture_guide *guide, uint32_t pid,
			      const struct python_process *python)
{
	if (guide->is_open)
		bpf_map_update_elem(guide->maps[CAPTURE_PYTHONS], &(uint64_t){ pid }, python,
				    BPF_ANY);
}

void capture_guide_fork(const struct capture_guide *guide, uint32_t pid, uint32_t parent_pid)
{
	struct python_process python;
	int map = guide->maps[CAPTURE_PYTHONS];
	if (guide->is_open && bpf_map_lookup_elem(map, &(uint64_t){ parent_pid }, &python) == 0)
		capture_guide_set_python(guide, pid, &python);
}

static void emit_chunk_at(const struct capture_code *self, enum bpf_register to, struct cell offset,
			  struct label *failed)
{
	asm_load(self->code, to, offset);
	asm_if_constant(self->code, to, BPF_JGT,
			self->setup->workspace_size - (CAPTURE_ROOM - CAPTURE_PIECE_SIZE), failed);
	asm_op(self->code, BPF_ADD, to, SPACE);
}

void emit_chunk_start(const struct capture_code *self, struct label *failed)
{
	emit_chunk_at(self, CHUNK, STATE(self, end), failed);
}

static void emit_read_at(struct code *code, int offset, uint32_t most, struct label *failed)
{
	asm_if_constant(code, SIZE, BPF_JGT, most, failed);
	asm_point(code, R1, CHUNK, offset);
	asm_move(code, R2, SIZE);
	asm_move(code, R3, ADDRESS);
	asm_helper(code, BPF_FUNC_probe_read_user);
	asm_if_constant(code, R0, BPF_JNE, 0, failed);
}

void emit_chunk_read(const struct capture_code *self, uint32_t most, struct label *failed)
{
	emit_read_at(self->code, sizeof(struct capture_chunk), most, failed);
}

static void emit_add(struct code *code, struct cell cell, enum bpf_register amount)
{
	asm_load(code, R0, cell);
	asm_op(code, BPF_ADD, R0, amount);
	asm_store(code, cell, R0);
}

void emit_chunk_end(const struct capture_code *self, int32_t kind)
{
	struct code *code = self->code;
	asm_store(code, CELL(CHUNK, struct capture_chunk, address), ADDRESS);
	asm_store(code, CELL(CHUNK, struct capture_chunk, size), SIZE);
	asm_store_constant(code, CELL(CHUNK, struct capture_chunk, kind), kind);
	asm_point(code, R1, SIZE, sizeof(struct capture_chunk) + 7);
	asm_op_constant(code, BPF_AND, R1, ~UINT64_C(7));
	emit_add(code, STATE(self, end), R1);
}

void emit_limit_to_page(struct code *code)
{
	asm_move(code, R0, ADDRESS);
	asm_op_constant(code, BPF_OR, R0, (uint64_t)-PAGE);
	asm_negate(code, R0);
	asm_limit(code, SIZE, R0);
}

void emit_user_word(struct code *code)
{
	asm_point(code, R1, FRAME, -8);
	asm_set(code, R2, sizeof(uint64_t));
	asm_helper(code, BPF_FUNC_probe_read_user);
	asm_load(code, R0, word_at(FRAME, -8));
}

void emit_notes(const struct capture_code *self, struct label *failed)
{
	struct cell key = { FRAME, -8, sizeof(uint32_t) };
	asm_load(self->code, R0, STATE(self, tid));
	asm_op_constant(self->code, BPF_AND, R0, NOTED_THREADS - 1);
	asm_store(self->code, key, R0);
	asm_lookup(self->code, self->setup->first_map + CAPTURE_NOTES, key, failed);
}

void emit_next_phase(struct capture_code *self, enum capture_phase phase)
{
	asm_store_constant(self->code, STATE(self, phase), (int32_t)phase);
	asm_goto(self->code, &self->next);
}

static void emit_thread_facts(const struct capture_code *self)
{
	struct code *code = self->code;
	const struct kernel_facts *kernel = self->setup->kernel;
	struct label unknown = { 0 };
	emit_current_id(code, kernel, ID_OF_PROCESS, STATE(self, spare));
	asm_store(code, STATE(self, pid), R0);
	emit_current_id(code, kernel, ID_OF_THREAD, STATE(self, spare));
	asm_store(code, STATE(self, tid), R0);
	asm_store_constant(code, STATE(self, thread_pointer), 0);
	emit_current_thread_pointer(code, kernel->types, arch_host(), STATE(self, spare), &unknown);
	asm_store(code, STATE(self, thread_pointer), R0);
	asm_place(code, &unknown);
}

/* No stack goes on past the main one's start, or past its thread's control block. Only that of a
 * later thread reaches its block: what lies below the first thread's is no part of a stack. */
static void emit_top(struct capture_code *self, struct label *no_memory)
{
	struct code *code = self->code;
	struct kernel_types *types = self->setup->kernel->types;
	struct label is_first = { 0 }, sized = { 0 };
	emit_current_member(code, types, "task_struct.mm");
	asm_if_constant(code, R0, BPF_JEQ, 0, no_memory);
	emit_kernel_member(code, types, "mm_struct.start_stack");
	asm_point(code, SIZE, R0, sizeof(uint64_t));
	asm_op(code, BPF_SUB, SIZE, ADDRESS);
	asm_load(code, R1, STATE(self, thread_pointer));
	asm_op(code, BPF_SUB, R1, ADDRESS);
	asm_load(code, R2, STATE(self, pid));
	asm_load(code, R3, STATE(self, tid));
	asm_if(code, R2, BPF_JEQ, R3, &is_first);
	asm_limit(code, SIZE, R1);
	asm_place(code, &is_first);

	asm_store_constant(code, STATE(self, is_shallow), false);
	asm_load(code, R2, STATE(self, most_stack));
	asm_if(code, SIZE, BPF_JLE, R2, &sized);
	asm_store_constant(code, STATE(self, is_shallow), true);
	asm_set(code, SIZE, CAPTURE_SHALLOW_STACK);
	asm_limit(code, SIZE, R1);
	asm_limit(code, SIZE, R2);
	asm_place(code, &sized);
	asm_op_constant(code, BPF_AND, SIZE, ~UINT64_C(7));
	asm_op(code, BPF_ADD, SIZE, ADDRESS);
	asm_store(code, STATE(self, top), SIZE);
}

/* From a hit until the kernel has found its probe, the program counter is past the breakpoint. */
static void emit_breakpoint(struct capture_code *self)
{
	enum { INT3 = 0xcc };
	struct code *code = self->code;
	struct label none = { 0 };
	if (arch_host()->elf_machine != EM_X86_64)
		return;
	emit_current_member(code, self->setup->kernel->types, "task_struct.utask");
	asm_if_constant(code, R0, BPF_JEQ, 0, &none);
	asm_helper(code, BPF_FUNC_get_current_task_btf);
	asm_move(code, R1, R0);
	asm_helper(code, BPF_FUNC_task_pt_regs);
	emit_kernel_number(code, kernel_pc_offset(self->setup->kernel->types), sizeof(uint64_t));
	asm_point(code, ADDRESS, R0, -1);
	asm_move(code, R3, ADDRESS);
	emit_user_word(code);
	asm_op_constant(code, BPF_AND, R0, UINT8_MAX);
	asm_if_constant(code, R0, BPF_JNE, INT3, &none);
	emit_chunk_start(self, &none);
	emit_chunk_end(self, CHUNK_BREAKPOINT);
	asm_place(code, &none);
}

static void emit_stepped_instruction(struct capture_code *self)
{
	struct code *code = self->code;
	struct kernel_types *types = self->setup->kernel->types;
	if (!kernel_has(types, "uprobe_task.xol_vaddr"))
		return;
	const struct {
		int32_t offset, kind;
	} words[] = { { kernel_offset(types, "uprobe_task.xol_vaddr"), CHUNK_STEPPED_COPY },
		      { kernel_offset(types, "uprobe_task.vaddr"), CHUNK_STEPPED } };
	struct label none = { 0 };
	emit_breakpoint(self);
	for (size_t i = 0; i < COUNT(words); i++) {
		emit_current_member(code, types, "task_struct.utask");
		asm_if_constant(code, R0, BPF_JEQ, 0, &none);
		emit_kernel_number(code, words[i].offset, sizeof(uint64_t));
		asm_if_constant(code, R0, BPF_JEQ, 0, &none);
		asm_move(code, ADDRESS, R0);
		emit_chunk_start(self, &none);
		emit_chunk_end(self, words[i].kind);
	}
	asm_place(code, &none);
	asm_load(code, ADDRESS, STATE(self, at));
}

static void emit_beginning(struct capture_code *self)
{
	struct code *code = self->code;
	struct label done = { 0 };
	asm_load(code, ADDRESS, STATE(self, at));
	asm_op_constant(code, BPF_AND, ADDRESS, ~UINT64_C(7));
	asm_store(code, STATE(self, at), ADDRESS);
	asm_store_constant(code, STATE(self, next_gap), 0);
	asm_set(code, SIZE, 0);
	emit_chunk_start(self, &done);
	emit_chunk_end(self, CHUNK_START);
	emit_stepped_instruction(self);
	emit_thread_facts(self);
	emit_top(self, &done);
	emit_next_phase(self, CAPTURE_AT_STACK);
	asm_place(code, &done);
	emit_next_phase(self, CAPTURE_IS_DONE);
}

/* Ends the step at a gap, past it if it holds; else keeps SIZE short of the next one. */
static void emit_gap(struct capture_code *self)
{
	struct code *code = self->code;
	const enum bpf_register gap = CHUNK;
	struct label ahead = { 0 }, none = { 0 };
	emit_notes(self, &none);
	asm_load(code, gap, STATE(self, next_gap));
	asm_if_constant(code, gap, BPF_JGT, sizeof(struct stack_gaps) - sizeof(struct stack_gap),
			&none);
	asm_op(code, BPF_ADD, gap, R0);
	asm_load(code, R1, CELL(gap, struct stack_gap, from));
	asm_if_constant(code, R1, BPF_JEQ, 0, &none);
	asm_if(code, R1, BPF_JGT, ADDRESS, &ahead);
	asm_update(code, BPF_ADD, STATE(self, next_gap), sizeof(struct stack_gap));
	asm_if(code, R1, BPF_JNE, ADDRESS, &self->next);
	asm_load(code, R3, CELL(gap, struct stack_gap, slot));
	emit_user_word(code);
	asm_load(code, R1, CELL(gap, struct stack_gap, return_address));
	asm_if(code, R0, BPF_JNE, R1, &self->next);
	asm_copy(code, STATE(self, at), CELL(gap, struct stack_gap, to));
	asm_store_constant(code, STATE(self, last_run), 0);
	asm_goto(code, &self->next);

	asm_place(code, &ahead);
	asm_op(code, BPF_SUB, R1, ADDRESS);
	asm_limit(code, SIZE, R1);
	asm_place(code, &none);
}

/* Copies up to a page, to the end of the last chunk if it follows on from that. */
static void emit_stack_step(struct capture_code *self)
{
	struct code *code = self->code;
	struct label new_run = { 0 }, untouched = { 0 }, done = { 0 };
	asm_load(code, ADDRESS, STATE(self, at));
	asm_load(code, SIZE, STATE(self, top));
	asm_if(code, ADDRESS, BPF_JGE, SIZE, &done);
	asm_op(code, BPF_SUB, SIZE, ADDRESS);
	emit_limit_to_page(code);
	emit_gap(self);
	emit_add(code, STATE(self, at), SIZE);
	emit_chunk_start(self, &done);
	asm_if_cell(code, STATE(self, last_run), BPF_JEQ, 0, &new_run);
	emit_read_at(code, 0, PAGE, &untouched);
	emit_add(code, STATE(self, end), SIZE);
	emit_chunk_at(self, CHUNK, STATE(self, last_run), &done);
	emit_add(code, CELL(CHUNK, struct capture_chunk, size), SIZE);
	asm_goto(code, &self->next);

	asm_place(code, &new_run);
	emit_chunk_read(self, PAGE, &untouched);
	asm_copy(code, STATE(self, last_run), STATE(self, end));
	emit_chunk_end(self, CHUNK_STACK);
	asm_goto(code, &self->next);

	/* Without a known top, what lies past a hole may be anything. */
	asm_place(code, &untouched);
	asm_store_constant(code, STATE(self, last_run), 0);
	asm_if_cell(code, STATE(self, is_shallow), BPF_JEQ, false, &self->next);
	asm_place(code, &done);
	emit_python_start(self);
}

static void emit_step(struct capture_code *self)
{
	static void (*const phases[])(struct capture_code * self) = {
		[CAPTURE_BEGINS] = emit_beginning,
		[CAPTURE_AT_STACK] = emit_stack_step,
		[CAPTURE_AT_INTERPRETER] = emit_python_interpreter,
		[CAPTURE_AT_THREAD] = emit_python_thread,
		[CAPTURE_AT_FRAME] = emit_python_frame,
	};
	struct code *code = self->code;
	struct label stop = { 0 };
	code->is_callback = true;
	asm_load(code, SPACE, word_at(R2, 0));
	asm_load(code, R0, STATE(self, end));
	asm_load(code, R1, STATE(self, start));
	asm_op(code, BPF_SUB, R0, R1);
	asm_if_constant(code, R0, BPF_JGE, FULL_PIECE, &stop);
	for (size_t phase = 0; phase < COUNT(phases); phase++) {
		struct label other = { 0 };
		asm_if_cell(code, STATE(self, phase), BPF_JNE, phase, &other);
		phases[phase](self);
		asm_place(code, &other);
	}
	asm_place(code, &stop);
	asm_return(code, LOOP_STOPS);
	asm_place(code, &self->next);
	asm_return(code, LOOP_GOES_ON);
}

static void emit_routine(const struct capture_code *self)
{
	struct code *code = self->code;
	struct label done = { 0 };
	asm_if_constant(code, R1, BPF_JEQ, 0, &done);
	asm_move(code, SPACE, R1);
	asm_copy(code, STATE(self, end), STATE(self, start));
	asm_store_constant(code, STATE(self, last_run), 0);
	asm_store(code, word_at(FRAME, -8), SPACE);
	asm_set(code, R1, MOST_STEPS);
	asm_loop(code, self->setup->first_function + CAPTURE_STEP, -8);
	asm_place(code, &done);
	asm_return(code, 0);
}

void emit_capture(const struct capture_setup *setup, struct code *functions)
{
	struct code *own = functions + setup->first_function;
	emit_routine(&(struct capture_code){ setup, &own[CAPTURE_ROUTINE] });
	emit_step(&(struct capture_code){ setup, &own[CAPTURE_STEP] });
}
