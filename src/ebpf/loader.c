#include "ebpf/loader.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>

#include "base/file.h"
#include "base/log.h"

#define LOG_SIZE ((size_t)16 << 20)
#define LOG_VARIABLE "SONDE_VERIFIER_LOG"
#define LOG_END_SHOWN 4000

/* The kernel lends the helpers that read memory only to programs under such a licence. */
#define LICENCE "Dual MIT/GPL"

DEFINE_VEC(function_infos, struct bpf_func_info)

struct linker {
	const struct program_parts *parts;
	struct bpf_instructions instructions;
	struct numbers starts; /* by function; 0 until it is added */
	struct function_infos infos;
	struct btf *btf;
	uint32_t function_type, callback_type;
};

static void linker_drop(struct linker *linker)
{
	bpf_instructions_drop(&linker->instructions);
	numbers_drop(&linker->starts);
	function_infos_drop(&linker->infos);
	btf__free(linker->btf);
}

/* The verifier goes through a global function once, however often it is called. It wants only
 * the size of what the argument points at. */
static void describe_functions(struct linker *linker)
{
	struct btf *btf = linker->btf = btf__new_empty();
	int result = btf__add_int(btf, "int", sizeof(int), BTF_INT_SIGNED);
	int pointer = btf__add_ptr(
		btf, btf__add_struct(btf, "workspace", MAX(linker->parts->workspace_size, 1)));
	int prototype = btf__add_func_proto(btf, result);
	btf__add_func_param(btf, "workspace", pointer);
	linker->function_type = (uint32_t)btf__add_func(btf, "part", BTF_FUNC_GLOBAL, prototype);
	linker->callback_type = (uint32_t)btf__add_func(btf, "sonde", BTF_FUNC_STATIC,
							btf__add_func_proto(btf, result));
}

static void add_function(struct linker *linker, size_t number)
{
	const struct code *code = &linker->parts->functions[number];
	linker->starts.at[number] = linker->instructions.count;
	vec_push(&linker->infos,
		 (struct bpf_func_info){ (uint32_t)linker->instructions.count,
					 number && !code->is_callback ? linker->function_type
								      : linker->callback_type });
	vec_each (instruction, &code->instructions)
		vec_push(&linker->instructions, *instruction);
}

static void resolve(struct linker *linker, size_t index)
{
	struct bpf_insn instruction = linker->instructions.at[index];
	bool is_wide = instruction.code == (BPF_LD | BPF_DW);
	if (!instruction.src_reg || (!is_wide && instruction.code != (BPF_JMP | BPF_CALL)))
		return;
	size_t number = (size_t)instruction.imm;
	if (is_wide && instruction.src_reg != BPF_PSEUDO_FUNC) {
		linker->instructions.at[index].imm = linker->parts->maps[number];
		return;
	}
	if (!linker->starts.at[number])
		add_function(linker, number);
	linker->instructions.at[index].imm = (int32_t)(linker->starts.at[number] - index - 1);
}

static int load(const struct linker *linker, char *log)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options,
		    .prog_flags = linker->parts->is_sleepable ? BPF_F_SLEEPABLE : 0,
		    .log_size = log ? LOG_SIZE : 0, .log_level = log != NULL);
	options.log_buf = log;
	options.expected_attach_type = linker->parts->attach_type;
	options.attach_btf_id = linker->parts->attach_id;
	if (linker->btf) {
		options.prog_btf_fd = (uint32_t)btf__fd(linker->btf);
		options.func_info = linker->infos.at;
		options.func_info_cnt = (uint32_t)linker->infos.count;
		options.func_info_rec_size = sizeof *linker->infos.at;
	}
	return bpf_prog_load(linker->parts->type, "sonde", LICENCE, linker->instructions.at,
			     linker->instructions.count, &options);
}

static void log_objection(const struct linker *linker)
{
	if (!getenv(LOG_VARIABLE)) {
		log_debug("The kernel refused a BPF program; with " LOG_VARIABLE
			  "=1, -v shows why");
		return;
	}
	AUTO_FREE char *log = NEW_ARRAY(char, LOG_SIZE);
	UNUSED AUTO_FD fd = load(linker, log);
	size_t size = strlen(log);
	log_debug("The verifier's log ends:\n%s", log + size - MIN(size, LOG_END_SHOWN));
}

struct error *loader_load(const struct program_parts *parts, int *out)
{
	AUTO(linker) linker = { parts };
	vec_grow_to(&linker.starts, parts->function_count);
	if (parts->function_count > 1) {
		describe_functions(&linker);
		int failure = btf__load_into_kernel(linker.btf);
		if (failure)
			return error_errno(-failure, "cannot describe a BPF program to the kernel");
	}
	add_function(&linker, 0);
	for (size_t i = 0; i < linker.instructions.count; i++)
		resolve(&linker, i);
	*out = load(&linker, NULL);
	if (*out >= 0)
		return NULL;
	if (log_level() == LOG_VERBOSE)
		log_objection(&linker);
	/* The verifier says EACCES, which is not about the user's rights. */
	return *out == -EPERM || *out == -ENOMEM || *out == -ENOSYS
		       ? error_errno(-*out, "cannot load a BPF program")
		       : error_new(ERR_UNSUPPORTED,
				   "the kernel did not accept sonde's BPF program");
}

struct error *loader_make_map(struct map_shape shape, int *out)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = shape.flags);
	*out = bpf_map_create(shape.type, shape.name, shape.key_size, shape.value_size, shape.count,
			      &options);
	return *out < 0 ? error_errno(-*out, "cannot make the BPF map %s", shape.name) : NULL;
}

struct error *loader_make_task_storage(const char *name, uint32_t value_size, int *out)
{
	struct btf *btf = btf__new_empty();
	int key = btf__add_int(btf, "int", sizeof(int), BTF_INT_SIGNED);
	int value = btf__add_struct(btf, name, value_size);
	*out = btf__load_into_kernel(btf);
	if (!*out) {
		LIBBPF_OPTS(bpf_map_create_opts, options, .btf_fd = (uint32_t)btf__fd(btf),
			    .btf_key_type_id = (uint32_t)key, .btf_value_type_id = (uint32_t)value,
			    .map_flags = BPF_F_NO_PREALLOC);
		*out = bpf_map_create(BPF_MAP_TYPE_TASK_STORAGE, name, sizeof(int), value_size, 0,
				      &options);
	}
	btf__free(btf);
	return *out < 0 ? error_errno(-*out, "cannot make the BPF map %s", name) : NULL;
}

struct error *loader_set(int map, uint32_t key, const void *value)
{
	int failure = bpf_map_update_elem(map, &key, value, BPF_ANY);
	return failure ? error_errno(-failure, "cannot fill a BPF map") : NULL;
}

uint64_t loader_misses(int program)
{
	struct bpf_prog_info info = { 0 };
	bpf_obj_get_info_by_fd(program, &info, &(uint32_t){ sizeof info });
	return info.recursion_misses;
}

void loader_remove(int map, uint32_t key)
{
	bpf_map_delete_elem(map, &key);
}

struct error *loader_attach(int program, int *out)
{
	*out = bpf_raw_tracepoint_open(NULL, program);
	return *out < 0 ? error_errno(-*out, "cannot attach a BPF program") : NULL;
}

struct error *loader_visit_tasks(int program, struct task_choice choice, struct text *out)
{
	union bpf_iter_link_info which = { .task = { .tid = choice.tid, .pid = choice.pid } };
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &which,
		    .iter_info_len = sizeof which);
	AUTO_FD link = bpf_link_create(program, 0, BPF_TRACE_ITER, &options);
	AUTO_FD visit = link < 0 ? link : bpf_iter_create(link);
	if (visit < 0)
		return error_errno(-visit, "cannot visit threads with a BPF program");
	return file_read_fd(visit, "what a BPF program wrote", out);
}

void loader_emit_visit_output(struct code *code, enum bpf_register context, int offset, size_t size)
{
	/* Every iterator's context starts with its metadata, and that with its file. */
	asm_load(code, R1, word_at(context, 0));
	asm_load(code, R1, word_at(R1, 0));
	asm_point(code, R2, FRAME, offset);
	asm_set(code, R3, size);
	asm_helper(code, BPF_FUNC_seq_write);
}
