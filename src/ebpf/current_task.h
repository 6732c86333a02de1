/* ebpf/current_task.h: code that finds out about the thread that a program runs in.
 * Each piece leaves its result in R0, uses the word at FRAME - 8, and changes no register above R5.
 * `spare` is another word that it may use. */
#pragma once

#include "arch/arch.h"
#include "ebpf/kernel_types.h"

/* What all programs of a session know of the running kernel. */
struct kernel_facts {
	struct kernel_types *types;
	uint64_t per_cpu_word; /* for emit_cpu_offset */
	uint64_t pid_namespace; /* the address of sonde's */
	uint32_t pid_level; /* and its depth */
};

/* `path` is a member of task_struct, as for kernel_offset. */
void emit_current_member(struct code *code, struct kernel_types *types, const char *path);
/* `arch` is that of the thread's program. */
void emit_current_thread_pointer(struct code *code, struct kernel_types *types,
				 const struct arch *arch, struct cell spare, struct label *unknown);

enum task_id { ID_OF_THREAD, ID_OF_PROCESS, ID_OF_PARENT };

/* 0 for a task that is outside sonde's pid namespace, as in the kernel's own records. */
void emit_current_id(struct code *code, const struct kernel_facts *kernel, enum task_id which,
		     struct cell spare);
