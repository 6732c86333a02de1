#include "kernel/capturer.h"

#include <errno.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "ebpf/kernel_objects.h"

#define MOST_PIECES 1024
#define KEEP_SAMPLE 1

/* Deep copies can take longer than the time between two samples. So captures get half of a CPU's
 * time, and this much in advance. Past that, they are shallow. */
#define ADVANCE_NS (20 * NS_PER_MS)

struct capturer_workspace {
	uint64_t is_taken; /* a program that interrupts another one goes without */
	uint64_t began_ns;
	uint64_t paid_until_ns;
	uint64_t result;
	struct capture_state state;
	uint8_t piece[CAPTURE_ROOM];
};

/* On the stack of FUNCTION_CAPTURE_ALL, below the word that is for anyone's use. */
struct sending_frame {
	uint64_t context, workspace;
};

#define SENDING_FRAME (-8 - (int)sizeof(struct sending_frame))
#define OWN(member) CELL(R6, struct capturer_workspace, member)

enum { FUNCTION_OWN, FUNCTION_CAPTURE_ALL, FUNCTION_SEND, FUNCTION_CAPTURE };

static void emit_sending_step(struct code *code)
{
	struct label failed = { 0 }, stop = { 0 };
	code->is_callback = true;
	asm_load(code, R6, CELL(R2, struct sending_frame, workspace));
	asm_load(code, R7, CELL(R2, struct sending_frame, context));
	asm_move(code, R1, R6);
	asm_call(code, FUNCTION_CAPTURE + CAPTURE_ROUTINE);
	asm_move(code, R1, R7);
	asm_map(code, R2, CAPTURER_OUTPUTS);
	asm_set(code, R3, BPF_F_CURRENT_CPU);
	asm_point(code, R4, R6, offsetof(struct capturer_workspace, piece));
	asm_load(code, R5, OWN(state.end));
	asm_op_constant(code, BPF_SUB, R5, offsetof(struct capturer_workspace, piece));
	asm_if_constant(code, R5, BPF_JGT, CAPTURE_PIECE_SIZE, &stop);
	asm_helper(code, BPF_FUNC_perf_event_output);
	asm_if_constant(code, R0, BPF_JNE, 0, &failed);
	asm_if_cell(code, OWN(state.phase), BPF_JEQ, CAPTURE_IS_DONE, &stop);
	asm_return(code, LOOP_GOES_ON);
	asm_place(code, &failed);
	asm_if_constant(code, R0, BPF_JNE, (uint64_t)-ENOSPC, &stop);
	asm_store_constant(code, OWN(result), !KEEP_SAMPLE);
	asm_place(code, &stop);
	asm_return(code, LOOP_STOPS);
}

static void emit_depth(struct code *code)
{
	struct label recent = { 0 }, chosen = { 0 };
	asm_helper(code, BPF_FUNC_ktime_get_ns);
	asm_store(code, OWN(began_ns), R0);
	asm_load(code, R1, OWN(paid_until_ns));
	asm_if(code, R1, BPF_JGT, R0, &recent);
	asm_move(code, R1, R0);
	asm_store(code, OWN(paid_until_ns), R0);
	asm_place(code, &recent);
	asm_op(code, BPF_SUB, R1, R0);
	asm_map_value(code, R0, CAPTURER_DEPTH);
	asm_copy(code, OWN(state.most_stack), word_at(R0, 0));
	asm_if_constant(code, R1, BPF_JLT, ADVANCE_NS, &chosen);
	asm_store_constant(code, OWN(state.most_stack), CAPTURE_SHALLOW_STACK);
	asm_place(code, &chosen);
}

static void emit_payment(struct code *code)
{
	struct label done = { 0 };
	asm_if_cell(code, OWN(state.most_stack), BPF_JEQ, CAPTURE_SHALLOW_STACK, &done);
	asm_helper(code, BPF_FUNC_ktime_get_ns);
	asm_load(code, R1, OWN(began_ns));
	asm_op(code, BPF_SUB, R0, R1);
	asm_op(code, BPF_ADD, R0, R0);
	asm_atomic(code, BPF_ADD, OWN(paid_until_ns), R0);
	asm_place(code, &done);
}

static void emit_capture_all(struct code *code, struct kernel_types *types)
{
	const struct arch *arch = arch_host();
	struct cell cpu = { FRAME, -8, sizeof(uint32_t) };
	struct label none = { 0 };
	code->is_callback = true; /* so that it can be given the context */
	asm_store(code,
		  word_at(FRAME, SENDING_FRAME + (int)offsetof(struct sending_frame, context)), R1);
	asm_helper(code, BPF_FUNC_get_smp_processor_id);
	asm_store(code, cpu, R0);
	asm_lookup(code, CAPTURER_WORKSPACES, cpu, &none);
	asm_move(code, R6, R0);
	asm_set(code, R1, true);
	asm_atomic(code, BPF_XCHG, OWN(is_taken), R1);
	asm_if_constant(code, R1, BPF_JNE, false, &none);
	asm_store(code,
		  word_at(FRAME, SENDING_FRAME + (int)offsetof(struct sending_frame, workspace)),
		  R6);

	emit_depth(code);
	asm_helper(code, BPF_FUNC_get_current_task_btf);
	asm_move(code, R1, R0);
	asm_helper(code, BPF_FUNC_task_pt_regs);
	emit_kernel_number(code, kernel_register_offset(types, arch->regs[arch->sp].fetch_name),
			   sizeof(uint64_t));
	asm_store(code, OWN(state.at), R0);
	asm_store_constant(code, OWN(state.phase), CAPTURE_BEGINS);
	asm_store_constant(code, OWN(state.start), offsetof(struct capturer_workspace, piece));
	asm_store_constant(code, OWN(result), KEEP_SAMPLE);
	asm_set(code, R1, MOST_PIECES);
	asm_loop(code, FUNCTION_SEND, SENDING_FRAME);
	emit_payment(code);
	asm_load(code, R0, OWN(result));
	asm_store_constant(code, OWN(is_taken), false);
	asm_if_constant(code, R0, BPF_JEQ, KEEP_SAMPLE, &none);
	asm_return(code, !KEEP_SAMPLE);
	asm_place(code, &none);
	asm_return(code, KEEP_SAMPLE);
}

void capturer_emit_call(struct code *code, struct label *no_room)
{
	asm_call(code, FUNCTION_CAPTURE_ALL);
	asm_if_constant(code, R0, BPF_JNE, KEEP_SAMPLE, no_room);
}

struct error *capturer_load(struct capturer *capturer, struct program_parts parts, int *out)
{
	struct codes *functions = &capturer->functions;
	functions->at[FUNCTION_OWN] = parts.functions[0];
	parts.functions = functions->at;
	parts.function_count = functions->count;
	parts.workspace_size = sizeof(struct capturer_workspace);
	struct error *err = loader_load(&parts, out);
	functions->at[FUNCTION_OWN] = (struct code){ 0 };
	return err;
}

static struct error *write_functions(struct codes *functions)
{
	AUTO(kernel_types) *types = NULL;
	AUTO(kernel_reader) reader = { 0 };
	TRY(kernel_types_open(&types));
	TRY(kernel_reader_open(types, &reader));
	struct kernel_facts kernel = { types };
	kernel.pid_namespace = kernel_pid_namespace(&reader, &kernel.pid_level);
	vec_grow_to(functions, FUNCTION_CAPTURE + CAPTURE_FUNCTIONS);
	emit_capture_all(&functions->at[FUNCTION_CAPTURE_ALL], types);
	emit_sending_step(&functions->at[FUNCTION_SEND]);
	emit_capture(
		&(struct capture_setup){ .kernel = &kernel,
					 .workspace_size = sizeof(struct capturer_workspace),
					 .state_offset = offsetof(struct capturer_workspace, state),
					 .first_function = FUNCTION_CAPTURE },
		functions->at);
	return kernel_reader_check(&reader);
}

static struct error *make_parts(struct capturer *capturer)
{
	uint32_t cpus, key = sizeof(uint32_t);
	TRY(cpus_limit(&cpus));
	const struct map_shape shapes[CAPTURER_MAPS] = {
		[CAPTURER_OUTPUTS] = { "sonde_outputs", BPF_MAP_TYPE_PERF_EVENT_ARRAY, key,
				       sizeof(int), cpus },
		[CAPTURER_WORKSPACES] = { "sonde_captures", BPF_MAP_TYPE_ARRAY, key,
					  sizeof(struct capturer_workspace), cpus },
		[CAPTURER_DEPTH] = { "sonde_depth", BPF_MAP_TYPE_ARRAY, key, sizeof(uint64_t), 1 },
	};
	for (size_t map = CAPTURE_MAPS; map < CAPTURER_MAPS; map++)
		TRY(loader_make_map(shapes[map], &capturer->maps[map]));
	TRY(write_functions(&capturer->functions));

	AUTO(code) own = { 0 };
	struct label no_room = { 0 };
	capturer_emit_call(&own, &no_room);
	asm_return(&own, KEEP_SAMPLE);
	asm_place(&own, &no_room);
	asm_return(&own, !KEEP_SAMPLE);
	return capturer_load(capturer,
			     (struct program_parts){ .type = BPF_PROG_TYPE_PERF_EVENT,
						     .functions = &own,
						     .maps = capturer->maps },
			     &capturer->program);
}

static void drop_parts(struct capturer *capturer)
{
	fd_drop(&capturer->program);
	for (size_t map = CAPTURE_MAPS; map < CAPTURER_MAPS; map++)
		fd_drop(&capturer->maps[map]);
	vec_each (function, &capturer->functions)
		code_drop(function);
	codes_drop(&capturer->functions);
}

struct error *capturer_open(struct capturer *capturer)
{
	if (capturer->is_open)
		return NULL;
	TRY(capture_guide_open(&capturer->guide));
	capturer->program = -1;
	memset(capturer->maps, -1, sizeof capturer->maps);
	memcpy(capturer->maps, capturer->guide.maps, sizeof capturer->guide.maps);
	struct error *err = make_parts(capturer);
	capturer->is_open = !err;
	if (err)
		drop_parts(capturer);
	return err;
}

void capturer_drop(struct capturer *capturer)
{
	if (capturer->is_open)
		drop_parts(capturer);
	capturer->is_open = false;
	capture_guide_drop(&capturer->guide);
}

struct error *capturer_connect(const struct capturer *capturer, const struct perf_event_attr *like,
			       struct rings *rings, struct counter *out)
{
	struct event_request request = {
		.name = "bpf-output",
		.output_map = &capturer->maps[CAPTURER_OUTPUTS],
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .size = sizeof request.attr,
			  .config = PERF_COUNT_SW_BPF_OUTPUT,
			  .sample_period = 1,
			  .sample_type = like->sample_type | PERF_SAMPLE_RAW,
			  .read_format = like->read_format,
			  .sample_id_all = true,
			  .use_clockid = like->use_clockid,
			  .clockid = like->clockid },
	};
	AUTO(coverage) coverage = { 0 };
	AUTO(arena) scratch = { 0 };
	vec_each (ring, rings)
		vec_push(&coverage.cpus, (uint64_t)ring->cpu);
	TRY(counter_open(&request, &coverage, NULL, &scratch, out));
	TRY(rings_attach(rings, out));
	TRY(counter_find_ids(out));
	for (size_t i = 0; i < rings->count; i++) {
		struct ring_pieces *pieces = &rings->at[i].pieces;
		pieces->id = out->fds.at[i].id;
		pieces->raw_offset =
			sizeof(struct perf_event_header) +
			sizeof(uint64_t) * (size_t)__builtin_popcountll(like->sample_type);
	}
	uint64_t depth = MIN(CAPTURE_MOST_STACK, rings->at[0].size / 4);
	return loader_set(capturer->maps[CAPTURER_DEPTH], 0, &depth);
}

void capturer_disconnect(const struct capturer *capturer, struct counter *outputs)
{
	each_open_fd (opened, outputs)
		loader_remove(capturer->maps[CAPTURER_OUTPUTS], (uint32_t)opened->cpu);
	counter_drop(outputs);
}

static void add_piece(struct ring_pieces *pieces, struct bytes record)
{
	struct cursor c = cursor_from(record, pieces->raw_offset, false);
	struct bytes piece = cursor_bytes(&c, cursor_u32(&c) & ~UINT32_C(7)); /* less the padding */
	if (capture_add_piece(&pieces->capture, piece))
		pieces->taker = 0;
}

/* One event can interrupt another between its pieces and its sample. The thread's memory is then
 * the same for both, so the later capture serves both. */
bool capturer_take(const struct recording *recording, struct ring *ring, struct bytes record,
		   struct bytes *capture)
{
	struct ring_pieces *pieces = &ring->pieces;
	*capture = (struct bytes){ 0 };
	if (!pieces->id)
		return false;
	struct cursor c = cursor_over(record, false);
	uint32_t type = cursor_u32(&c);
	cursor_u32(&c);
	uint64_t id = cursor_u64(&c);
	if (type == PERF_RECORD_LOST)
		pieces->capture.count = 0;
	if (type != PERF_RECORD_SAMPLE)
		return false;
	if (id == pieces->id) {
		pieces->thread = cursor_u64(&c);
		add_piece(pieces, record);
		return true;
	}
	cursor_u64(&c); /* the program counter */
	struct event *const *event = events_by_id_find(&recording->events_by_id, id);
	if (cursor_u64(&c) != pieces->thread || id == pieces->taker || !event ||
	    !(*event)->is_captured)
		return false;
	pieces->taker = id;
	*capture = (struct bytes){ (const uint8_t *)pieces->capture.at, pieces->capture.count };
	return false;
}
