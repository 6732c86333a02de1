#include "ebpf/current_task.h"

#include <elf.h>

#include "ebpf/kernel_objects.h"

void emit_current_member(struct code *code, struct kernel_types *types, const char *path)
{
	asm_helper(code, BPF_FUNC_get_current_task);
	emit_kernel_member(code, types, path);
}

/* A 32-bit x86 program's is the base of its first segment descriptor. */
static void emit_segment_base(struct code *code, struct kernel_types *types)
{
	emit_current_member(code, types, "task_struct.thread.tls_array");
	asm_move(code, R1, R0);
	asm_op_constant(code, BPF_RSH, R1, 56);
	asm_op_constant(code, BPF_LSH, R1, 24);
	asm_op_constant(code, BPF_RSH, R0, 16);
	asm_op_constant(code, BPF_AND, R0, 0xffffff);
	asm_op(code, BPF_OR, R0, R1);
}

/* On s390x the kernel's copy dates from when the thread last slept, maybe in an earlier program.
 * A true thread pointer points at itself. */
static void emit_access_registers(struct code *code, struct kernel_types *types, struct cell spare,
				  struct label *unknown)
{
	emit_current_member(code, types, "task_struct.thread.acrs");
	asm_store(code, spare, R0);
	asm_move(code, R3, R0);
	asm_set(code, R2, sizeof(uint64_t));
	asm_point(code, R1, FRAME, -8);
	asm_helper(code, BPF_FUNC_probe_read_user);
	asm_if_constant(code, R0, BPF_JNE, 0, unknown);
	asm_load(code, R0, word_at(FRAME, -8));
	asm_load(code, R1, spare);
	asm_if(code, R0, BPF_JNE, R1, unknown);
}

void emit_current_thread_pointer(struct code *code, struct kernel_types *types,
				 const struct arch *arch, struct cell spare, struct label *unknown)
{
	switch (arch->elf_machine) {
	case EM_X86_64:
		emit_current_member(code, types, "task_struct.thread.fsbase");
		break;
	case EM_386:
		emit_segment_base(code, types);
		break;
	case EM_AARCH64: /* 0 from an exec until the thread first sleeps */
		emit_current_member(code, types, "task_struct.thread.uw.tp_value");
		break;
	case EM_PPC64:
		emit_current_member(code, types, "task_struct.thread.regs");
		emit_kernel_number(code, kernel_register_offset(types, "gpr13"), sizeof(uint64_t));
		break;
	default:
		emit_access_registers(code, types, spare, unknown);
	}
	asm_if_constant(code, R0, BPF_JEQ, 0, unknown);
}

static void emit_id_in_namespace(struct code *code, const struct kernel_facts *kernel,
				 enum task_id which, struct cell spare)
{
	struct kernel_types *types = kernel->types;
	struct label outside = { 0 }, done = { 0 };
	int32_t entry = kernel_offset(types, "pid.numbers") +
			(int32_t)kernel->pid_level * kernel_size(types, "upid");
	asm_helper(code, BPF_FUNC_get_current_task);
	if (which == ID_OF_PARENT)
		emit_kernel_member(code, types, "task_struct.real_parent");
	if (which != ID_OF_THREAD)
		emit_kernel_member(code, types, "task_struct.group_leader");
	emit_kernel_member(code, types, "task_struct.thread_pid");
	asm_store(code, spare, R0);
	emit_kernel_member(code, types, "pid.level");
	asm_if_constant(code, R0, BPF_JLT, kernel->pid_level, &outside);
	asm_load(code, R0, spare);
	emit_kernel_number(code, entry + kernel_offset(types, "upid.ns"), sizeof(uint64_t));
	asm_if_constant(code, R0, BPF_JNE, kernel->pid_namespace, &outside);
	asm_load(code, R0, spare);
	emit_kernel_number(code, entry + kernel_offset(types, "upid.nr"), sizeof(uint32_t));
	asm_goto(code, &done);
	asm_place(code, &outside);
	asm_set(code, R0, 0);
	asm_place(code, &done);
}

void emit_current_id(struct code *code, const struct kernel_facts *kernel, enum task_id which,
		     struct cell spare)
{
	if (kernel->pid_level || which == ID_OF_PARENT) {
		emit_id_in_namespace(code, kernel, which, spare);
		return;
	}
	asm_helper(code, BPF_FUNC_get_current_pid_tgid);
	if (which == ID_OF_THREAD)
		asm_op_constant(code, BPF_LSH, R0, 32);
	asm_op_constant(code, BPF_RSH, R0, 32);
}
