/* ebpf/kernel_types.h: where the running kernel's structs keep their members, from its BTF.
 * Failure sticks: ask for all that is needed, then check once. */
#pragma once

#include "base/error.h"
#include "ebpf/assembler.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

struct kernel_types;

MUST_USE struct error *kernel_types_open(struct kernel_types **out);
void kernel_types_free(struct kernel_types *types); /* accepts NULL */
DEFINE_DROP(kernel_types)

/* In bytes. `path` is such as "task_struct.thread.fsbase", and must outlive `types`. */
int32_t kernel_offset(struct kernel_types *types, const char *path);
/* A member that is a number or a pointer, in the struct that `base` points at. */
struct cell kernel_cell(struct kernel_types *types, enum bpf_register base, const char *path);
int32_t kernel_size(struct kernel_types *types, const char *name);
/* What a program is loaded for, to run at a tracepoint with typed arguments, or over tasks. */
uint32_t kernel_tracepoint_id(struct kernel_types *types, const char *name);
uint32_t kernel_task_iterator_id(struct kernel_types *types);
/* For what only some kernels have. These are no failure. */
bool kernel_has(struct kernel_types *types, const char *path);
bool kernel_has_tracepoint(struct kernel_types *types, const char *name);
/* Names the first struct or member that was asked for in vain. */
MUST_USE struct error *kernel_types_check(const struct kernel_types *types);

/* The offset in pt_regs of the register that tracefs calls `name`; negative if there is none. */
int32_t kernel_register_offset(struct kernel_types *types, const char *name);
int32_t kernel_pc_offset(struct kernel_types *types);
