#include "ebpf/kernel_objects.h"

#include <bpf/bpf.h>

#include "base/file.h"
#include "ebpf/loader.h"

struct question {
	uint64_t address;
	uint64_t word, failure, task; /* the answer */
};

static void emit_reader(struct code *code)
{
	asm_move(code, R6, R1);
	asm_point(code, R1, FRAME, -8);
	asm_set(code, R2, sizeof(uint64_t));
	asm_load(code, R3, CELL(R6, struct question, address));
	asm_helper(code, BPF_FUNC_probe_read_kernel);
	asm_store(code, CELL(R6, struct question, failure), R0);
	asm_copy(code, CELL(R6, struct question, word), word_at(FRAME, -8));
	asm_helper(code, BPF_FUNC_get_current_task);
	asm_store(code, CELL(R6, struct question, task), R0);
	asm_return(code, 0);
}

static struct question ask(const struct kernel_reader *reader, uint64_t address)
{
	struct question question = { address, .failure = true };
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &question,
		    .ctx_size_in = sizeof question);
	bpf_prog_test_run_opts(reader->program, &options);
	return question;
}

struct error *kernel_reader_open(struct kernel_types *types, struct kernel_reader *out)
{
	AUTO(code) code = { 0 };
	emit_reader(&code);
	*out = (struct kernel_reader){ types, .program = -1 };
	TRY(loader_load(&(struct program_parts){ BPF_PROG_TYPE_SYSCALL, .is_sleepable = true,
						 .functions = &code, .function_count = 1 },
			&out->program));
	out->task = ask(out, 0).task;
	return NULL;
}

void kernel_reader_drop(struct kernel_reader *reader)
{
	if (reader->types)
		fd_drop(&reader->program);
}

struct error *kernel_reader_check(const struct kernel_reader *reader)
{
	TRY(kernel_types_check(reader->types));
	return reader->failed ? error_new(ERR_UNSUPPORTED, "cannot read this kernel's own memory")
			      : NULL;
}

static uint64_t read_word(struct kernel_reader *reader, uint64_t address)
{
	struct question answer = ask(reader, address);
	reader->failed |= answer.failure != 0;
	return answer.word;
}

static uint64_t offset_of(const struct kernel_reader *reader, const char *path)
{
	return (uint64_t)kernel_offset(reader->types, path);
}

static uint64_t member(struct kernel_reader *reader, uint64_t object, const char *path)
{
	return read_word(reader, object + offset_of(reader, path));
}

uint64_t kernel_pid_namespace(struct kernel_reader *reader, uint32_t *level)
{
	uint64_t pid = member(reader, reader->task, "task_struct.thread_pid");
	uint64_t word = member(reader, pid, "pid.level");
	memcpy(level, &word, sizeof *level);
	uint64_t entry = pid + offset_of(reader, "pid.numbers") +
			 *level * (uint64_t)kernel_size(reader->types, "upid");
	return member(reader, entry, "upid.ns");
}

static uint64_t object_behind(struct kernel_reader *reader, int fd)
{
	uint64_t files = member(reader, reader->task, "task_struct.files");
	uint64_t table = member(reader, member(reader, files, "files_struct.fdt"), "fdtable.fd");
	return member(reader, read_word(reader, table + (uint64_t)fd * sizeof(uint64_t)),
		      "file.private_data");
}

uint64_t kernel_per_cpu_value(struct kernel_reader *reader, int map)
{
	return member(reader, object_behind(reader, map), "bpf_array.pptrs");
}

static uint64_t trace_event_of(struct kernel_reader *reader, int event)
{
	return member(reader, object_behind(reader, event), "perf_event.tp_event");
}

uint64_t kernel_active_events(struct kernel_reader *reader, int event)
{
	return member(reader, trace_event_of(reader, event), "trace_event_call.perf_events");
}

void kernel_probe_sites(struct kernel_reader *reader, int event, bool in_kernel, size_t most,
			struct numbers *out)
{
	uint64_t head = trace_event_of(reader, event) -
			offset_of(reader, "trace_probe_event.call") +
			offset_of(reader, "trace_probe_event.probes");
	uint64_t link =
		offset_of(reader, in_kernel ? "trace_kprobe.tp.list" : "trace_uprobe.tp.list");
	for (uint64_t node = read_word(reader, head); node != head && most && !reader->failed;
	     node = read_word(reader, node), most--)
		vec_push(out, in_kernel ? member(reader, node - link, "trace_kprobe.rp.kp.addr")
					: node - link);
}

void emit_kernel_number(struct code *code, int32_t offset, uint8_t size)
{
	asm_point(code, R3, R0, offset);
	asm_set(code, R2, size);
	asm_point(code, R1, FRAME, -8);
	asm_helper(code, BPF_FUNC_probe_read_kernel);
	asm_load(code, R0, (struct cell){ FRAME, -8, size });
}

void emit_kernel_member(struct code *code, struct kernel_types *types, const char *path)
{
	struct cell cell = kernel_cell(types, R0, path);
	emit_kernel_number(code, cell.offset,
			   cell.size ?: (uint8_t)sizeof(uint64_t)); /* BTF gives an array none */
}

/* The verifier forgets that a word is a pointer once it has been in a map. */
void emit_cpu_offset(struct code *code, unsigned map, uint64_t per_cpu_value, struct label *unknown)
{
	struct cell index = { FRAME, -8, sizeof(uint32_t) };
	asm_store_constant(code, index, 0);
	asm_lookup(code, map, index, unknown);
	asm_store(code, word_at(R0, 0), R0);
	asm_load(code, R0, word_at(R0, 0));
	asm_op_constant(code, BPF_SUB, R0, per_cpu_value);
}
