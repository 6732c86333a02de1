/* The code for what a term starts from: registers, addresses, and facts about the thread. */
#include "backend/bpf/emitter.h"
#include "base/words.h"
#include "ebpf/kernel_objects.h"

void emit_kernel_word(struct emitter *emitter, int32_t offset)
{
	emit_kernel_number(emitter->code, offset, sizeof(uint64_t));
}

void emit_task_word(struct emitter *emitter, const char *path)
{
	emit_current_member(emitter->code, emitter->kernel->types, path);
}

void emit_per_cpu_offset(struct emitter *emitter, struct label *unknown)
{
	emit_cpu_offset(emitter->code, MAP_PER_CPU, emitter->kernel->per_cpu_word, unknown);
}

void emit_thread_pointer(struct emitter *emitter, const struct arch *arch, struct label *unknown)
{
	emit_current_thread_pointer(emitter->code, emitter->kernel->types, arch, WS(result),
				    unknown);
}

void emit_thread_id(struct emitter *emitter, enum context which)
{
	emit_current_id(emitter->code, emitter->kernel,
			which == CONTEXT_PID ? ID_OF_PROCESS : ID_OF_THREAD, WS(result));
}

static const struct arch *probed_arch(const struct emitter *emitter)
{
	return emitter->action->breakpoint->probed->arch;
}

static void emit_context(struct emitter *emitter, enum context which, struct label *unknown)
{
	if (which == CONTEXT_PID || which == CONTEXT_TID)
		emit_thread_id(emitter, which);
	else if (which == CONTEXT_CPU)
		asm_helper(emitter->code, BPF_FUNC_get_smp_processor_id);
	else if (which == CONTEXT_THREAD_POINTER)
		emit_thread_pointer(emitter, probed_arch(emitter), unknown);
	else if (which == CONTEXT_PER_CPU_OFFSET)
		emit_per_cpu_offset(emitter, unknown);
	else
		asm_goto(emitter->code, unknown);
}

static void refuse(struct emitter *emitter, struct error *err, struct label *unknown)
{
	if (emitter->error)
		error_free(err);
	else
		emitter->error = err;
	asm_goto(emitter->code, unknown);
}

static void emit_named_register(struct emitter *emitter, const char *name, struct label *unknown)
{
	int32_t offset = kernel_register_offset(emitter->kernel->types, name);
	if (offset < 0) {
		refuse(emitter, error_new(ERR_INVALID, "'%%%s' is not a register", name), unknown);
		return;
	}
	struct cell saved = word_at(WORKSPACE, WS_OFFSET(regs) + offset);
	saved.size = probed_arch(emitter)->word_size; /* only x86 has narrower programs */
	asm_load(emitter->code, R0, saved);
}

static void emit_register(struct emitter *emitter, uint64_t number, struct label *unknown)
{
	const struct arch *arch = probed_arch(emitter);
	const struct reg *reg = arch_reg(arch, number);
	if (!reg || !reg->fetch_name) {
		asm_goto(emitter->code, unknown);
		return;
	}
	emit_named_register(emitter, reg->fetch_name, unknown);
	if (number == arch->sp)
		asm_point(emitter->code, R0, R0, -emitter->action->breakpoint->sp_delta);
}

static void emit_stack_word(struct emitter *emitter, uint64_t offset, struct label *unknown)
{
	const struct term sp = { TERM_REGISTER, .number = probed_arch(emitter)->sp };
	const struct term distance = { TERM_CONSTANT, .number = offset };
	const struct term address = { TERM_OPERATION, OP_ADD, .a = &sp, .b = &distance };
	emit_number(emitter, &(struct term){ TERM_LOAD, .width = 64, .a = &address }, unknown);
}

static void emit_argument(struct emitter *emitter, uint64_t index, struct label *unknown)
{
	const struct convention *convention = &probed_arch(emitter)->convention;
	if (index < convention->argument_count) {
		emit_register(emitter, convention->arguments[index], unknown);
		return;
	}
	index -= convention->argument_count;
	emit_stack_word(emitter, convention->first_stack_argument + index * sizeof(uint64_t),
			unknown);
}

static bool is_numbered(const char *name, const char *prefix, uint64_t *number)
{
	return starts_with(name, prefix) && string_to_unsigned(name + strlen(prefix), number);
}

static void emit_named(struct emitter *emitter, const char *name, struct label *unknown)
{
	struct probe_binary *probed = emitter->action->breakpoint->probed;
	uint64_t number;
	if (name[0] == '%')
		emit_named_register(emitter, name + 1, unknown);
	else if (strcmp(name, "$stack") == 0)
		emit_register(emitter, probed->arch->sp, unknown);
	else if (is_numbered(name, "$stack", &number))
		emit_stack_word(emitter, number * sizeof(uint64_t), unknown);
	else if (is_numbered(name, "$arg", &number))
		emit_argument(emitter, number - 1, unknown);
	else
		refuse(emitter,
		       error_new(ERR_NOT_FOUND, "the kernel does not say where %s is", name),
		       unknown);
}

const char *why_input_is_unknown(const struct term *input)
{
	if (input->kind == TERM_REGISTER)
		return "in a register that a probe cannot read";
	return input->kind == TERM_NAMED
		       ? BAD_POINTER
		       : "found through a thread pointer that the kernel has not seen";
}

void emit_input(struct emitter *emitter, const struct term *term, struct label *unknown)
{
	emit_reason(emitter, why_input_is_unknown(term));
	if (term->kind == TERM_REGISTER)
		emit_register(emitter, term->number, unknown);
	else if (term->kind == TERM_NAMED)
		emit_named(emitter, term->name, unknown);
	else
		emit_context(emitter, (enum context)term->number, unknown);
}

/* The kernel's addresses are constants in a plan, unless kallsyms hides them. */
void emit_file_address(struct emitter *emitter, uint64_t address, struct label *unknown)
{
	if (!emitter->in_kernel) {
		asm_load(emitter->code, R0, WS(hit.bias));
		asm_op_constant(emitter->code, BPF_ADD, R0, address);
	} else {
		emit_reason(emitter, NOT_WORKED_OUT);
		asm_goto(emitter->code, unknown);
	}
}
