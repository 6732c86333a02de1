/* The steps that copy what process/python_frames.c reads: the thread's states in each interpreter,
 * their frames, and each frame's code with its names.
 *
 * The names go with every capture. Code is freed and its address reused, often with the addresses
 * of its strings, so nothing cheaper than their content shows that they are still the same. */
#include "ebpf/capture_code.h"
#include "ebpf/kernel_objects.h"

#define LAYOUT(self, member) STATE(self, python.layout.member)
#define CONTENT(offset) ((int)sizeof(struct capture_chunk) + (offset))

#define SMALLEST_OBJECT 33 /* empty bytes */
#define USUAL_STRING 160
#define USUAL_LINE_TABLE 512
#define MOST_FIELDS (UINT8_MAX + 8)
#define CONTROL_BLOCK_SIZE 4096 /* at most: what pthread_self() points at */

enum object_type { STRING, BYTES };

/* R0 becomes the member of the chunk's object that lies at `offset`. */
static void emit_field(struct code *code, struct cell offset, uint8_t size)
{
	asm_load(code, R0, offset);
	asm_op(code, BPF_ADD, R0, CHUNK);
	asm_load(code, R0, (struct cell){ R0, CONTENT(0), size });
}

/* R0 becomes the word at `offset` from the address in `base`. */
static void emit_word_in(struct code *code, enum bpf_register base, struct cell offset)
{
	asm_load(code, R3, offset);
	asm_op(code, BPF_ADD, R3, base);
	emit_user_word(code);
}

static void emit_stack_start(struct code *code, struct kernel_types *types)
{
	emit_kernel_member(code, types, "task_struct.mm");
	emit_kernel_member(code, types, "mm_struct.start_stack");
}

/* User space hears of a fork a moment later. Until then a child goes by its parent, if it has the
 * same stack, and so has started no other program. */
static void emit_find_process(const struct capture_code *self, struct label *absent)
{
	struct code *code = self->code;
	const struct kernel_facts *kernel = self->setup->kernel;
	unsigned map = self->setup->first_map + CAPTURE_PYTHONS;
	struct label unknown = { 0 }, found = { 0 };
	struct cell key = word_at(FRAME, -8); /* before Linux 6.2, none may be in the workspace */
	asm_copy(code, key, STATE(self, pid));
	asm_lookup(code, map, key, &unknown);
	asm_goto(code, &found);
	asm_place(code, &unknown);
	asm_helper(code, BPF_FUNC_get_current_task);
	emit_stack_start(code, kernel->types);
	asm_move(code, ADDRESS, R0);
	emit_current_member(code, kernel->types, "task_struct.real_parent");
	emit_stack_start(code, kernel->types);
	asm_if(code, R0, BPF_JNE, ADDRESS, absent);
	emit_current_id(code, kernel, ID_OF_PARENT, STATE(self, spare));
	asm_store(code, key, R0);
	asm_lookup(code, map, key, absent);
	asm_place(code, &found);
}

void emit_python_start(struct capture_code *self)
{
	struct code *code = self->code;
	struct label absent = { 0 };
	emit_find_process(self, &absent);
	for (int i = 0; i < (int)sizeof(struct python_process); i += 8)
		asm_copy(code, word_at(SPACE, STATE_OFFSET(self, python) + i), word_at(R0, i));
	for (int i = 0; i < CAPTURE_SEEN_COUNT; i++)
		asm_store_constant(code, word_at(SPACE, STATE_OFFSET(self, seen) + i * 8), 0);
	asm_store_constant(code, STATE(self, threads_left), PYTHON_MOST_THREADS);
	asm_store_constant(code, STATE(self, frames_left), PYTHON_MOST_FRAMES);
	asm_store_constant(code, STATE(self, has_one_interpreter), true);
	asm_load(code, ADDRESS, STATE(self, python.runtime));
	asm_set(code, SIZE, 0);
	emit_chunk_start(self, &absent);
	emit_chunk_end(self, CHUNK_PYTHON_RUNTIME);
	emit_word_in(code, ADDRESS, LAYOUT(self, runtime_interpreters));
	asm_store(code, STATE(self, interpreter), R0);
	emit_next_phase(self, CAPTURE_AT_INTERPRETER);
	asm_place(code, &absent);
	emit_next_phase(self, CAPTURE_IS_DONE);
}

static void emit_count_down(struct code *code, struct cell left, struct label *spent)
{
	asm_if_cell(code, left, BPF_JEQ, 0, spent);
	asm_update(code, BPF_SUB, left, 1);
}

/* With one interpreter a thread has one state, which an earlier capture may have noted. */
void emit_python_interpreter(struct capture_code *self)
{
	struct code *code = self->code;
	struct label several = { 0 }, ready = { 0 }, done = { 0 };
	asm_load(code, ADDRESS, STATE(self, interpreter));
	asm_if_constant(code, ADDRESS, BPF_JEQ, 0, &done);
	emit_count_down(code, STATE(self, threads_left), &done);
	emit_word_in(code, ADDRESS, LAYOUT(self, interpreter_threads));
	asm_store(code, STATE(self, thread), R0);
	asm_store_constant(code, STATE(self, first_thread), 0);
	emit_word_in(code, ADDRESS, LAYOUT(self, interpreter_next));
	asm_store(code, STATE(self, interpreter), R0);
	asm_if_constant(code, R0, BPF_JNE, 0, &several);
	asm_if_cell(code, STATE(self, has_one_interpreter), BPF_JEQ, false, &ready);
	emit_notes(self, &ready);
	asm_load(code, R1, CELL(R0, struct capture_notes, tid));
	asm_load(code, R2, STATE(self, tid));
	asm_if(code, R1, BPF_JNE, R2, &ready);
	asm_copy(code, STATE(self, first_thread), STATE(self, thread));
	asm_copy(code, STATE(self, thread), CELL(R0, struct capture_notes, python_thread));
	asm_goto(code, &ready);
	asm_place(code, &several);
	asm_store_constant(code, STATE(self, has_one_interpreter), false);
	asm_place(code, &ready);
	emit_next_phase(self, CAPTURE_AT_THREAD);
	asm_place(code, &done);
	emit_next_phase(self, CAPTURE_IS_DONE);
}

/* Goes on if the state in the chunk is this thread's and has a frame, which is then in R0. */
static void emit_thread_test(const struct capture_code *self, struct label *other)
{
	struct code *code = self->code;
	struct label direct = { 0 };
	emit_field(code, LAYOUT(self, thread_id), sizeof(uint64_t));
	asm_load(code, R1, STATE(self, thread_pointer));
	asm_op(code, BPF_SUB, R1, R0);
	asm_if_constant(code, R1, BPF_JGT, arch_host()->tls.pointer_bias + CONTROL_BLOCK_SIZE,
			other);
	emit_field(code, LAYOUT(self, thread_frame), sizeof(uint64_t));
	asm_if_cell(code, LAYOUT(self, cframe_frame), BPF_JEQ, PYTHON_ABSENT, &direct);
	emit_word_in(code, R0, LAYOUT(self, cframe_frame));
	asm_place(code, &direct);
	asm_if_constant(code, R0, BPF_JEQ, 0, other);
}

void emit_python_thread(struct capture_code *self)
{
	struct code *code = self->code;
	struct label other = { 0 }, found = { 0 }, ended = { 0 };
	asm_load(code, ADDRESS, STATE(self, thread));
	asm_if_constant(code, ADDRESS, BPF_JEQ, 0, &ended);
	emit_count_down(code, STATE(self, threads_left), &ended);
	emit_chunk_start(self, &ended);
	asm_store_constant(code, STATE(self, thread), 0);
	asm_load(code, SIZE, LAYOUT(self, thread_size));
	emit_chunk_read(self, MOST_FIELDS, &other);
	emit_field(code, LAYOUT(self, thread_next), sizeof(uint64_t));
	asm_store(code, STATE(self, thread), R0);
	emit_thread_test(self, &other);
	asm_store(code, STATE(self, frame), R0);
	emit_chunk_end(self, CHUNK_PYTHON_THREAD);
	asm_if_cell(code, STATE(self, has_one_interpreter), BPF_JEQ, false, &found);
	asm_store_constant(code, STATE(self, thread), 0);
	emit_notes(self, &found);
	asm_copy(code, CELL(R0, struct capture_notes, tid), STATE(self, tid));
	asm_store(code, CELL(R0, struct capture_notes, python_thread), ADDRESS);
	asm_place(code, &found);
	emit_next_phase(self, CAPTURE_AT_FRAME);

	asm_place(code, &other);
	asm_if_cell(code, STATE(self, first_thread), BPF_JEQ, 0, &self->next);
	asm_copy(code, STATE(self, thread), STATE(self, first_thread));
	asm_store_constant(code, STATE(self, first_thread), 0);
	asm_goto(code, &self->next);
	asm_place(code, &ended);
	emit_next_phase(self, CAPTURE_AT_INTERPRETER);
}

/* Starts a chunk for the object at ADDRESS, unless the capture is known to have it. */
static void emit_object_start(const struct capture_code *self, struct label *needless)
{
	struct code *code = self->code;
	struct cell seen = word_at(R0, STATE_OFFSET(self, seen));
	asm_move(code, R0, ADDRESS);
	asm_op_constant(code, BPF_MUL, R0, UINT64_C(0x9e3779b97f4a7c15));
	asm_op_constant(code, BPF_RSH, R0, 64 - (unsigned)__builtin_ctz(CAPTURE_SEEN_COUNT));
	asm_op_constant(code, BPF_LSH, R0, 3);
	asm_op(code, BPF_ADD, R0, SPACE);
	asm_load(code, R1, seen);
	asm_if(code, R1, BPF_JEQ, ADDRESS, needless);
	asm_store(code, seen, ADDRESS);
	emit_chunk_start(self, needless);
}

/* SIZE becomes that of the object whose start is in the chunk. */
static void emit_object_size(const struct capture_code *self, enum object_type type)
{
	struct code *code = self->code;
	struct label ascii = { 0 };
	asm_load(code, SIZE, word_at(CHUNK, CONTENT(PYTHON_LENGTH)));
	asm_set(code, R0, type == BYTES ? PYTHON_LONGEST_LINE_TABLE : PYTHON_LONGEST_NAME);
	asm_limit(code, SIZE, R0);
	if (type == BYTES) {
		asm_op_constant(code, BPF_ADD, SIZE, PYTHON_BYTES);
		return;
	}
	asm_load(code, R0, LAYOUT(self, ascii_size));
	asm_load(code, R1, (struct cell){ CHUNK, CONTENT(PYTHON_STRING_STATE), 1 });
	asm_if_constant(code, R1, BPF_JSET, PYTHON_IS_ASCII, &ascii);
	asm_op_constant(code, BPF_RSH, R1, PYTHON_KIND_SHIFT);
	asm_op_constant(code, BPF_AND, R1, PYTHON_KIND_MASK);
	asm_op(code, BPF_MUL, SIZE, R1);
	asm_load(code, R0, LAYOUT(self, compact_size));
	asm_place(code, &ascii);
	asm_op(code, BPF_ADD, SIZE, R0);
}

/* A read costs more than its bytes do, so the first is long enough for most objects. It stops at
 * the end of its page, since the next one may not be there. */
static void emit_object(const struct capture_code *self, struct cell address, enum object_type type)
{
	struct code *code = self->code;
	uint32_t usual = type == BYTES ? USUAL_LINE_TABLE : USUAL_STRING;
	uint32_t most = type == BYTES ? PYTHON_BYTES + PYTHON_LONGEST_LINE_TABLE
				      : UINT8_MAX + 4 * PYTHON_LONGEST_NAME;
	struct label sized = { 0 }, whole = { 0 }, done = { 0 };
	asm_load(code, ADDRESS, address);
	emit_object_start(self, &done);
	asm_set(code, SIZE, usual);
	emit_limit_to_page(code);
	asm_if_constant(code, SIZE, BPF_JGE, SMALLEST_OBJECT, &sized);
	asm_set(code, SIZE, SMALLEST_OBJECT);
	asm_place(code, &sized);
	asm_store(code, STATE(self, spare), SIZE);
	emit_chunk_read(self, usual, &done);
	emit_object_size(self, type);
	asm_load(code, R0, STATE(self, spare));
	asm_if(code, SIZE, BPF_JLE, R0, &whole);
	emit_chunk_read(self, most, &done);
	asm_place(code, &whole);
	emit_chunk_end(self, CHUNK_OBJECT);
	asm_place(code, &done);
}

static void emit_code_object(struct capture_code *self)
{
	struct code *code = self->code;
	const struct {
		struct cell offset, address;
		enum object_type type;
	} names[] = {
		{ LAYOUT(self, code_name), STATE(self, names[0]), STRING },
		{ LAYOUT(self, code_file), STATE(self, names[1]), STRING },
		{ LAYOUT(self, code_lines), STATE(self, names[2]), BYTES },
	};
	emit_object_start(self, &self->next);
	asm_load(code, SIZE, LAYOUT(self, code_size));
	emit_chunk_read(self, MOST_FIELDS, &self->next);
	emit_chunk_end(self, CHUNK_OBJECT);
	for (size_t i = 0; i < COUNT(names); i++) {
		emit_field(code, names[i].offset, sizeof(uint64_t));
		asm_store(code, names[i].address, R0);
	}
	for (size_t i = 0; i < COUNT(names); i++)
		emit_object(self, names[i].address, names[i].type);
}

void emit_python_frame(struct capture_code *self)
{
	struct code *code = self->code;
	struct label ended = { 0 };
	asm_load(code, ADDRESS, STATE(self, frame));
	asm_if_constant(code, ADDRESS, BPF_JEQ, 0, &ended);
	emit_count_down(code, STATE(self, frames_left), &ended);
	emit_chunk_start(self, &ended);
	asm_load(code, SIZE, LAYOUT(self, frame_size));
	emit_chunk_read(self, MOST_FIELDS, &ended);
	emit_chunk_end(self, CHUNK_OBJECT);
	emit_field(code, LAYOUT(self, frame_previous), sizeof(uint64_t));
	asm_store(code, STATE(self, frame), R0);
	emit_field(code, LAYOUT(self, frame_owner), 1);
	asm_if_constant(code, R0, BPF_JGE, PYTHON_OWNED_BY_C, &self->next);
	emit_field(code, LAYOUT(self, frame_code), sizeof(uint64_t));
	asm_move(code, ADDRESS, R0);
	asm_op_constant(code, BPF_AND, ADDRESS, ~(uint64_t)PYTHON_POINTER_TAGS);
	emit_code_object(self);
	asm_goto(code, &self->next);
	asm_place(code, &ended);
	emit_next_phase(self, CAPTURE_AT_THREAD);
}
