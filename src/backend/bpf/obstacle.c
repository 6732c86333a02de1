#include "backend/bpf/obstacle.h"

#include <unistd.h>

#include "base/file.h"
#include "ebpf/kernel_types.h"
#include "ebpf/loader.h"

static void emit_nothing(UNUSED struct code *code)
{
}

static void emit_kernel_read(struct code *code)
{
	asm_point(code, R1, FRAME, -8);
	asm_set(code, R2, sizeof(uint64_t));
	asm_set(code, R3, 0);
	asm_helper(code, BPF_FUNC_probe_read_kernel);
}

/* A machine whose compiler of BPF lacks one of these refuses the program. */
static void emit_loop_and_exchange(struct code *code)
{
	asm_set(code, R1, 0);
	asm_store(code, word_at(FRAME, -8), R1);
	asm_atomic(code, BPF_XCHG, word_at(FRAME, -8), R1);
	asm_loop(code, 1, -8);
}

/* Each needs those before it. */
static const struct feature {
	const char *absence;
	void (*emit)(struct code *code);
	enum bpf_prog_type type;
	bool is_sleepable;
} features[] = {
	{ "this kernel runs no BPF programs at probes (CONFIG_BPF_EVENTS)", emit_nothing,
	  BPF_PROG_TYPE_KPROBE },
	{ "this kernel does not let BPF programs read its memory, as under lockdown",
	  emit_kernel_read, BPF_PROG_TYPE_KPROBE },
	{ "this kernel has no sleepable BPF programs for user probes (Linux 6.0)", emit_nothing,
	  BPF_PROG_TYPE_KPROBE, .is_sleepable = true },
	{ "this kernel does not compile BPF's loops and atomic exchanges (net.core.bpf_jit_enable)",
	  emit_loop_and_exchange, BPF_PROG_TYPE_KPROBE },
};

static struct error *try_feature(const struct feature *feature)
{
	struct code functions[] = { { .is_callback = false }, { .is_callback = true } };
	feature->emit(&functions[0]);
	asm_return(&functions[0], 0);
	asm_return(&functions[1], LOOP_STOPS);
	AUTO_FD program = -1;
	size_t count = feature->emit == emit_loop_and_exchange ? COUNT(functions) : 1;
	struct error *err = loader_load(
		&(struct program_parts){ feature->type, feature->is_sleepable, functions, count },
		&program);
	code_drop(&functions[0]);
	code_drop(&functions[1]);
	return err;
}

bool bpf_has_growing_maps(void)
{
	AUTO_FD map = -1;
	AUTO_FD program = -1;
	AUTO(code) code = { 0 };
	asm_map(&code, R1, 0);
	asm_return(&code, 0);
	const struct map_shape shape = {
		"sonde_trial",	  BPF_MAP_TYPE_HASH, sizeof(uint32_t), sizeof(uint32_t), 1,
		BPF_F_NO_PREALLOC
	};
	const struct program_parts parts = { BPF_PROG_TYPE_KPROBE, .is_sleepable = true,
					     .functions = &code, .function_count = 1,
					     .maps = &map };
	return error_tolerate(loader_make_map(shape, &map) ?: loader_load(&parts, &program));
}

const char *bpf_obstacle(UNUSED struct arena *arena, const struct plan *plan)
{
	for (size_t i = 0; plan && i < plan->breakpoints.count; i++) {
		if (plan->breakpoints.at[i]->site.watched && arch_host()->watchpoints_trap_early)
			return "on this CPU a watchpoint traps before the write, and cannot see its value";
	}
	for (size_t i = 0; i < COUNT(features); i++) {
		AUTO(error) *err = try_feature(&features[i]);
		if (err && err->kind == ERR_PERMISSION)
			return "this user may not load BPF programs (CAP_BPF and CAP_PERFMON)";
		if (err)
			return features[i].absence;
	}
	if (access(KERNEL_BTF, R_OK) != 0)
		return "this kernel does not describe its types in BTF (CONFIG_DEBUG_INFO_BTF)";
	return NULL;
}
