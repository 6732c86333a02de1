#include "ebpf/features.h"

#include <unistd.h>

#include "base/file.h"
#include "ebpf/kernel_types.h"
#include "ebpf/loader.h"

#define NEWER_KERNEL "boot a newer kernel"

enum trial { TRIAL_EMPTY, TRIAL_KERNEL_READ, TRIAL_SLEEPING, TRIAL_LOOP };

static struct error *load_trial(enum trial trial)
{
	struct code functions[] = { { .is_callback = false }, { .is_callback = true } };
	struct code *code = &functions[0];
	if (trial == TRIAL_KERNEL_READ) {
		asm_point(code, R1, FRAME, -8);
		asm_set(code, R2, sizeof(uint64_t));
		asm_set(code, R3, 0);
		asm_helper(code, BPF_FUNC_probe_read_kernel);
	} else if (trial == TRIAL_LOOP) { /* not every CPU's compiler of BPF has both */
		asm_set(code, R1, 0);
		asm_store(code, word_at(FRAME, -8), R1);
		asm_atomic(code, BPF_XCHG, word_at(FRAME, -8), R1);
		asm_loop(code, 1, -8);
	}
	asm_return(code, 0);
	asm_return(&functions[1], LOOP_STOPS);
	AUTO_FD program = -1;
	struct error *err = loader_load(
		&(struct program_parts){ .type = BPF_PROG_TYPE_KPROBE,
					 .is_sleepable = trial == TRIAL_SLEEPING,
					 .functions = functions,
					 .function_count =
						 trial == TRIAL_LOOP ? COUNT(functions) : 1 },
		&program);
	code_drop(&functions[0]);
	code_drop(&functions[1]);
	return err;
}

static struct error *lack(const char *absence, const char *remedy)
{
	return error_hint(error_new(ERR_UNSUPPORTED, "this kernel %s", absence), "%s", remedy);
}

static struct error *require_trial(enum trial trial, const char *absence, const char *remedy)
{
	AUTO(error) *err = load_trial(trial);
	if (err && err->kind == ERR_PERMISSION)
		return error_hint(
			error_new(ERR_PERMISSION,
				  "this user may not load BPF programs (CAP_BPF and CAP_PERFMON)"),
			"run as root");
	return err ? lack(absence, remedy) : NULL;
}

static struct error *require_thread_visits(void)
{
	AUTO(kernel_types) *types = NULL;
	TRY(error_hint(kernel_types_open(&types), NEWER_KERNEL));
	return kernel_has(types, "bpf_iter_aux_info.task")
		       ? NULL
		       : lack("does not let BPF programs visit one thread (Linux 6.1)",
			      NEWER_KERNEL);
}

/* Of what a newer kernel would bring, the newest is named. */
struct error *ebpf_require(enum ebpf_level level)
{
	TRY(require_trial(TRIAL_EMPTY, "runs no BPF programs at probes (CONFIG_BPF_EVENTS)",
			  "boot a kernel that has it, as those of the main distributions do"));
	if (level != EBPF_THREAD_VISITS)
		TRY(require_trial(
			TRIAL_KERNEL_READ,
			"does not let BPF programs read its memory, as under lockdown or before Linux 5.5",
			"boot a newer kernel, or with lockdown=integrity or lockdown=none"));
	if (access(KERNEL_BTF, R_OK) != 0)
		return lack("does not describe its types in BTF (CONFIG_DEBUG_INFO_BTF)",
			    "boot a kernel that has it, as those of the main distributions do");
	if (level == EBPF_THREAD_VISITS)
		return require_thread_visits();
	if (level == EBPF_SLEEPING_PROBES)
		TRY(require_trial(TRIAL_SLEEPING,
				  "has no sleepable BPF programs for user probes (Linux 6.0)",
				  NEWER_KERNEL));
	return require_trial(
		TRIAL_LOOP,
		"does not compile BPF's loops and atomic exchanges (Linux 5.17, net.core.bpf_jit_enable)",
		"boot a newer kernel that has CONFIG_BPF_JIT, or: sudo sysctl net.core.bpf_jit_enable=1");
}

struct error *ebpf_explain(struct error *err, enum ebpf_level level)
{
	struct error *missing = err ? ebpf_require(level) : NULL;
	if (!missing)
		return err;
	error_free(err);
	return missing;
}
