#include "backend/bpf/obstacle.h"

#include "base/file.h"
#include "ebpf/features.h"
#include "ebpf/loader.h"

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

const char *bpf_obstacle(struct arena *arena, const struct plan *plan)
{
	for (size_t i = 0; plan && i < plan->breakpoints.count; i++) {
		if (plan->breakpoints.at[i]->site.watched && arch_host()->watchpoints_trap_early)
			return "on this CPU a watchpoint traps before the write, and cannot see its value";
	}
	AUTO(error) *lack = ebpf_require(EBPF_SLEEPING_PROBES);
	return lack ? arena_strdup(arena, lack->text) : NULL;
}
