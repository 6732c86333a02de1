#include "kernel/clock_programs.h"

#include <elf.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/file.h"
#include "base/log.h"
#include "ebpf/kernel_types.h"
#include "ebpf/loader.h"
#include "kernel/target.h"

#define RESUME_HOOK "sched_exit_tp"
#define FIRST_PID_NAMESPACE 0xeffffffc /* its inode */

/* The kernel's numbers. */
enum { TASK_UNINTERRUPTIBLE = 0x2, TASK_NOLOAD = 0x400 };
enum { SOFTIRQ_TIMER = 1, SOFTIRQ_NET_TX, SOFTIRQ_NET_RX, SOFTIRQ_BLOCK, SOFTIRQ_HRTIMER = 8 };
enum { PPC_TRAP_MASK = 0xffe0, PPC_TRAP_SC = 0xc00, PPC_TRAP_SCV = 0x3000, S390_IN_SYSCALL = 1 };

enum clock_phase { PHASE_NEW, PHASE_AWAITS_EXEC, PHASE_TICKS, PHASE_OVER };

/* MAP_INTERRUPTS has a word for each CPU, with a byte for each interrupt that it is handling:
 * its `enum waker_kind`, innermost lowest. */
enum { MAP_CLOCKS = CAPTURER_MAPS, MAP_SETTINGS, MAP_OUTPUT, MAP_INTERRUPTS, MAP_COUNT };

struct clock_settings {
	uint64_t period;
	uint32_t inherit, visit;
};

struct clock_programs {
	int maps[MAP_COUNT];
	struct capturer *capturer; /* or NULL */
	int timer, visitor;
	struct numbers links;
	struct clock_settings settings;
};

struct clock_writer {
	struct code *code;
	struct kernel_types *types;
	bool has_resume_hook, sees_all_pids, captures;
	bool misses_arrivals; /* for tests */
	enum waker_kind interrupt; /* of the hook that is being written */
};

#define CONTEXT R6
#define CLOCK R7
#define NOW R8
#define TASK R9
#define OF_CLOCK(member) CELL(CLOCK, struct thread_clock, member)

static struct cell argument(int index)
{
	return word_at(CONTEXT, index * (int)sizeof(uint64_t));
}

static void load_setting(struct code *code, enum bpf_register to, struct cell setting)
{
	asm_map_value(code, to, MAP_SETTINGS);
	setting.base = to;
	asm_load(code, to, setting);
}

#define LOAD_SETTING(code, to, member) \
	load_setting(code, to, CELL(R0, struct clock_settings, member))

static void take_current_task(struct code *code)
{
	asm_helper(code, BPF_FUNC_get_current_task_btf);
	asm_move(code, TASK, R0);
}

static void take_time(struct code *code)
{
	asm_helper(code, BPF_FUNC_ktime_get_ns);
	asm_move(code, NOW, R0);
}

static void find_any_clock(struct code *code, bool create, struct label *absent)
{
	asm_task_lookup(code, MAP_CLOCKS, TASK, create, absent);
	asm_move(code, CLOCK, R0);
}

static void find_clock(struct code *code, struct label *absent)
{
	find_any_clock(code, false, absent);
	asm_if_cell(code, OF_CLOCK(phase), BPF_JNE, PHASE_TICKS, absent);
}

/* As thread_clock_advance, up to R1. Leaves R1 at the time that passed, or 0. */
static void advance(struct code *code, enum run_state state)
{
	struct label none = { 0 }, old_enough = { 0 }, done = { 0 };
	asm_load(code, R0, OF_CLOCK(next_tick));
	asm_if(code, R1, BPF_JLT, R0, &none);
	LOAD_SETTING(code, R2, period);
	asm_move(code, R3, R1);
	asm_load(code, R4, OF_CLOCK(born));
	asm_op(code, BPF_SUB, R3, R4);
	asm_op_constant(code, BPF_RSH, R3, YOUTH_AGE_SHIFT);
	asm_move(code, R4, R2);
	asm_op_constant(code, BPF_RSH, R4, YOUTH_PERIOD_SHIFT);
	asm_if(code, R3, BPF_JGE, R4, &old_enough);
	asm_move(code, R3, R4);
	asm_place(code, &old_enough);
	asm_limit(code, R2, R3);

	asm_move(code, R3, R1);
	asm_op(code, BPF_SUB, R3, R0);
	asm_op(code, BPF_MOD, R3, R2);
	asm_op(code, BPF_SUB, R1, R3);
	asm_op(code, BPF_ADD, R2, R1);
	asm_store(code, OF_CLOCK(next_tick), R2);
	asm_load(code, R0, OF_CLOCK(tick));
	asm_store(code, OF_CLOCK(tick), R1);
	asm_op(code, BPF_SUB, R1, R0);
	struct cell sum = word_at(CLOCK, OF_CLOCK(ns[0]).offset + (int)(state * sizeof(uint64_t)));
	asm_load(code, R0, sum);
	asm_op(code, BPF_ADD, R0, R1);
	asm_store(code, sum, R0);
	asm_goto(code, &done);
	asm_place(code, &none);
	asm_set(code, R1, 0);
	asm_place(code, &done);
}

static void set_running(struct code *code)
{
	asm_store_constant(code, OF_CLOCK(state), THREAD_RUNNING);
	asm_store_constant(code, OF_CLOCK(woken), 0);
}

/* The part of a wait before the thread was woken; all of it if that was not seen. */
static void end_sleep(struct code *code)
{
	struct label was_woken = { 0 }, uninterruptible = { 0 }, slept = { 0 };
	asm_load(code, R1, OF_CLOCK(woken));
	asm_if_constant(code, R1, BPF_JNE, 0, &was_woken);
	asm_move(code, R1, NOW);
	asm_place(code, &was_woken);
	asm_if_cell(code, OF_CLOCK(state), BPF_JEQ, THREAD_UNINTERRUPTIBLE, &uninterruptible);
	advance(code, THREAD_ASLEEP);
	asm_goto(code, &slept);
	asm_place(code, &uninterruptible);
	advance(code, THREAD_UNINTERRUPTIBLE);
	asm_place(code, &slept);
	asm_copy(code, OF_CLOCK(slept_until), OF_CLOCK(tick));
}

/* For a thread on its CPU. If its arrival was missed, the time since its waking is unknown. */
static void run_until_now(struct clock_writer *writer)
{
	struct code *code = writer->code;
	struct label awake = { 0 }, runs = { 0 };
	take_time(code);
	asm_if_cell(code, OF_CLOCK(state), BPF_JEQ, THREAD_RUNNING, &runs);
	asm_if_cell(code, OF_CLOCK(state), BPF_JEQ, THREAD_RUNNABLE, &awake);
	asm_if_cell(code, OF_CLOCK(woken), BPF_JEQ, 0, &awake);
	end_sleep(code);
	asm_place(code, &awake);
	asm_move(code, R1, NOW);
	advance(code, THREAD_UNKNOWN);
	if (writer->has_resume_hook) /* the report with the wait's stack counts as lost */
		asm_update(code, BPF_ADD, OF_CLOCK(reports), 1);
	set_running(code);
	asm_place(code, &runs);
	asm_move(code, R1, NOW);
	advance(code, THREAD_RUNNING);
}

static void output(struct clock_writer *writer, struct cell start, size_t size)
{
	struct code *code = writer->code;
	struct label no_room = { 0 };
	if (writer->captures) {
		asm_move(code, R1, CONTEXT);
		capturer_emit_call(code, &no_room);
	}
	asm_move(code, R1, CONTEXT);
	asm_map(code, R2, MAP_OUTPUT);
	asm_set(code, R3, BPF_F_CURRENT_CPU);
	asm_point(code, R4, start.base, start.offset);
	asm_set(code, R5, size);
	asm_helper(code, BPF_FUNC_perf_event_output);
	asm_place(code, &no_room);
}

/* From the registers at R1, the number of the system call in progress to R0; negative if none is.
 */
static void find_syscall(struct code *code, struct kernel_types *types)
{
	struct label in_call = { 0 }, done = { 0 };
	asm_set(code, R0, (uint64_t)-1);
	switch (arch_host()->elf_machine) {
	case EM_PPC64:
		asm_load(code, R2, kernel_cell(types, R1, "pt_regs.trap"));
		asm_op_constant(code, BPF_AND, R2, PPC_TRAP_MASK);
		asm_if_constant(code, R2, BPF_JEQ, PPC_TRAP_SC, &in_call);
		asm_if_constant(code, R2, BPF_JNE, PPC_TRAP_SCV, &done);
		asm_place(code, &in_call);
		asm_load(code, R0, word_at(R1, kernel_register_offset(types, "gpr0")));
		break;
	case EM_S390:
		asm_load(code, R2, kernel_cell(types, R1, "pt_regs.flags"));
		asm_op_constant(code, BPF_AND, R2, S390_IN_SYSCALL);
		asm_if_constant(code, R2, BPF_JEQ, 0, &done);
		asm_load(code, R0, kernel_cell(types, R1, "pt_regs.int_code"));
		asm_op_constant(code, BPF_AND, R0, UINT16_MAX);
		break;
	case EM_AARCH64:
		asm_load(code, R0, kernel_cell(types, R1, "pt_regs.syscallno"));
		break;
	default:
		asm_load(code, R0, kernel_cell(types, R1, "pt_regs.orig_ax"));
	}
	asm_place(code, &done);
	asm_op_constant(code, BPF_LSH, R0, 32);
	asm_op_constant(code, BPF_ARSH, R0, 32);
}

static void note_syscall(struct clock_writer *writer)
{
	struct code *code = writer->code;
	asm_move(code, R1, TASK);
	asm_helper(code, BPF_FUNC_task_pt_regs);
	asm_move(code, R1, R0);
	find_syscall(code, writer->types);
	asm_store(code, OF_CLOCK(syscall), R0);
	asm_load(code, R0, kernel_cell(writer->types, TASK, "task_struct.mm"));
	asm_copy(code, OF_CLOCK(address_limit),
		 kernel_cell(writer->types, R0, "mm_struct.task_size"));
}

static void report(struct clock_writer *writer, enum clock_occasion occasion)
{
	struct code *code = writer->code;
	note_syscall(writer);
	asm_store_constant(code, OF_CLOCK(occasion), (int32_t)occasion);
	asm_update(code, BPF_ADD, OF_CLOCK(reports), 1);
	output(writer, OF_CLOCK(ns[0]), sizeof(struct thread_clock));
	asm_store_constant(code, OF_CLOCK(waker_kind), WAKER_UNKNOWN);
}

/* Sets the state of a thread that is off its CPU, from the kernel's own in R1. */
static void set_resting_state(struct code *code)
{
	struct label done = { 0 };
	asm_store(code, OF_CLOCK(left), NOW);
	asm_set(code, R0, THREAD_RUNNABLE);
	asm_if_constant(code, R1, BPF_JEQ, 0, &done);
	asm_set(code, R0, THREAD_ASLEEP);
	asm_op_constant(code, BPF_AND, R1, TASK_UNINTERRUPTIBLE | TASK_NOLOAD);
	asm_if_constant(code, R1, BPF_JNE, TASK_UNINTERRUPTIBLE, &done);
	asm_set(code, R0, THREAD_UNINTERRUPTIBLE);
	asm_place(code, &done);
	asm_store(code, OF_CLOCK(state), R0);
}

static void start_clock(struct clock_writer *writer, enum run_state state, bool is_newborn)
{
	struct code *code = writer->code;
	take_time(code);
	asm_store(code, OF_CLOCK(tick), NOW);
	asm_store_constant(code, OF_CLOCK(state), (int32_t)state);
	asm_copy(code, OF_CLOCK(key), kernel_cell(writer->types, TASK, "task_struct.pid"));
	asm_helper(code, BPF_FUNC_get_prandom_u32);
	LOAD_SETTING(code, R1, period);
	if (is_newborn) {
		asm_store(code, OF_CLOCK(born), NOW);
		asm_op_constant(code, BPF_RSH, R1, YOUTH_PERIOD_SHIFT);
	}
	asm_op(code, BPF_MOD, R0, R1);
	asm_op(code, BPF_ADD, R0, NOW);
	asm_store(code, OF_CLOCK(next_tick), R0);
	asm_store_constant(code, OF_CLOCK(phase), PHASE_TICKS);
}

static void write_departure(struct clock_writer *writer)
{
	struct code *code = writer->code;
	struct label done = { 0 }, preempted = { 0 };
	asm_load(code, TASK, argument(1));
	find_clock(code, &done);
	run_until_now(writer);
	asm_set(code, R1, 0);
	asm_if_cell(code, argument(0), BPF_JNE, 0, &preempted);
	asm_load(code, R1, argument(3));
	asm_place(code, &preempted);
	set_resting_state(code);
	if (!writer->has_resume_hook)
		report(writer, OCCASION_LEAVES);
	asm_place(code, &done);
}

static void write_arrival(struct clock_writer *writer)
{
	struct code *code = writer->code;
	struct label runnable = { 0 }, no_tick = { 0 };
	asm_load(code, R1, OF_CLOCK(next_tick));
	asm_if(code, NOW, BPF_JLT, R1, &no_tick);
	asm_if_cell(code, OF_CLOCK(state), BPF_JEQ, THREAD_RUNNABLE, &runnable);
	end_sleep(code);
	asm_place(code, &runnable);
	asm_move(code, R1, NOW);
	advance(code, THREAD_RUNNABLE);
	asm_copy(code, OF_CLOCK(queued_until), OF_CLOCK(tick));
	asm_store_constant(code, OF_CLOCK(owes_report), writer->has_resume_hook);
	asm_place(code, &no_tick);
	set_running(code);
}

static void write_switch(struct clock_writer *writer, struct label *done)
{
	struct code *code = writer->code;
	struct label has_time = { 0 };
	asm_set(code, NOW, 0);
	write_departure(writer);
	if (writer->misses_arrivals)
		return;
	asm_load(code, TASK, argument(2));
	find_clock(code, done);
	asm_if_constant(code, NOW, BPF_JNE, 0, &has_time);
	take_time(code);
	asm_place(code, &has_time);
	write_arrival(writer);
}

/* Some kernels do not run the program of every switch, so the arrival may be yet to be noted. */
static void write_resumption(struct clock_writer *writer, struct label *done)
{
	struct code *code = writer->code;
	struct label has_arrived = { 0 };
	take_current_task(code);
	find_clock(code, done);
	asm_if_cell(code, OF_CLOCK(state), BPF_JEQ, THREAD_RUNNING, &has_arrived);
	asm_store_constant(code, OF_CLOCK(owes_report), true); /* it keeps the timer out */
	take_time(code);
	write_arrival(writer);
	asm_place(code, &has_arrived);
	asm_if_cell(code, OF_CLOCK(owes_report), BPF_JEQ, 0, done);
	report(writer, OCCASION_RESUMES);
	asm_store_constant(code, OF_CLOCK(owes_report), 0);
}

static void write_timer(struct clock_writer *writer, struct label *done)
{
	struct code *code = writer->code;
	take_current_task(code);
	find_clock(code, done);
	asm_if_cell(code, OF_CLOCK(owes_report), BPF_JNE, 0, done);
	run_until_now(writer);
	asm_load(code, R1, OF_CLOCK(ns[THREAD_RUNNING]));
	asm_load(code, R2, OF_CLOCK(sampled_ns));
	asm_if(code, R1, BPF_JEQ, R2, done);
	asm_store(code, OF_CLOCK(sampled_ns), R1);
	report(writer, OCCASION_RUNS);
}

static void find_interrupts(struct code *code, struct label *absent)
{
	const struct cell key = { FRAME, -4, sizeof(uint32_t) };
	asm_store_constant(code, key, 0);
	asm_lookup(code, MAP_INTERRUPTS, key, absent);
}

/* This runs in the waker, perhaps before the thread has left its CPU. */
static void write_waking(struct clock_writer *writer, struct label *done)
{
	struct code *code = writer->code;
	asm_load(code, TASK, argument(0));
	find_clock(code, done);
	take_time(code);
	asm_store(code, OF_CLOCK(woken), NOW);
	asm_load(code, R1, OF_CLOCK(next_tick));
	asm_if(code, NOW, BPF_JLT, R1, done);
	asm_if_cell(code, OF_CLOCK(state), BPF_JLT, THREAD_ASLEEP, done);

	find_interrupts(code, done);
	asm_load(code, R1, word_at(R0, 0));
	asm_op_constant(code, BPF_AND, R1, UINT8_MAX);
	asm_store(code, OF_CLOCK(waker_kind), R1);
	asm_if_constant(code, R1, BPF_JNE, 0, done);

	/* An idle CPU wakes a thread only in an interrupt, here one without a tracepoint. */
	take_current_task(code);
	asm_store_constant(code, OF_CLOCK(waker_kind), WAKER_INTERRUPT);
	asm_load(code, R1, kernel_cell(writer->types, TASK, "task_struct.pid"));
	asm_if_constant(code, R1, BPF_JEQ, 0, done);
	asm_store_constant(code, OF_CLOCK(waker_kind), WAKER_THREAD);
	if (writer->sees_all_pids)
		asm_store(code, OF_CLOCK(waker_tid), R1);
	asm_point(code, R1, CLOCK, OF_CLOCK(waker_comm[0]).offset);
	asm_set(code, R2, sizeof((struct thread_clock){ 0 }).waker_comm);
	asm_helper(code, BPF_FUNC_get_current_comm);

	const struct cell note = { FRAME, -8, sizeof(struct waker_note) };
	asm_copy(code, note, OF_CLOCK(key));
	find_clock(code, done); /* the stack of any other thread is not ours to take */
	output(writer, note, sizeof(struct waker_note));
}

static void push_interrupt(struct code *code, enum bpf_register kind, struct label *done)
{
	find_interrupts(code, done);
	asm_load(code, R1, word_at(R0, 0));
	asm_op_constant(code, BPF_LSH, R1, 8);
	asm_op(code, BPF_OR, R1, kind);
	asm_store(code, word_at(R0, 0), R1);
}

static void write_interrupt_entry(struct clock_writer *writer, struct label *done)
{
	asm_set(writer->code, R7, writer->interrupt);
	push_interrupt(writer->code, R7, done);
}

static void write_softirq_entry(struct clock_writer *writer, struct label *done)
{
	static const enum waker_kind kinds[] = {
		[SOFTIRQ_TIMER] = WAKER_TIMER,	  [SOFTIRQ_NET_TX] = WAKER_NETWORK,
		[SOFTIRQ_NET_RX] = WAKER_NETWORK, [SOFTIRQ_BLOCK] = WAKER_DISK,
		[SOFTIRQ_HRTIMER] = WAKER_TIMER,
	};
	struct code *code = writer->code;
	struct label known = { 0 };
	asm_load(code, R1, argument(0));
	for (size_t number = 0; number < COUNT(kinds); number++) {
		if (!kinds[number])
			continue;
		asm_set(code, R7, kinds[number]);
		asm_if_constant(code, R1, BPF_JEQ, number, &known);
	}
	asm_set(code, R7, WAKER_INTERRUPT);
	asm_place(code, &known);
	push_interrupt(code, R7, done);
}

static void write_interrupt_exit(struct clock_writer *writer, struct label *done)
{
	find_interrupts(writer->code, done);
	asm_update(writer->code, BPF_RSH, word_at(R0, 0), 8);
}

static void write_fork(struct clock_writer *writer, struct label *done)
{
	struct code *code = writer->code;
	LOAD_SETTING(code, R1, inherit);
	asm_if_constant(code, R1, BPF_JEQ, 0, done);
	asm_load(code, TASK, argument(0));
	find_clock(code, done);
	asm_load(code, TASK, argument(1));
	find_any_clock(code, true, done);
	start_clock(writer, THREAD_RUNNABLE, true);
}

static void write_exec(struct clock_writer *writer, struct label *done)
{
	take_current_task(writer->code);
	find_any_clock(writer->code, false, done);
	asm_if_cell(writer->code, OF_CLOCK(phase), BPF_JNE, PHASE_AWAITS_EXEC, done);
	start_clock(writer, THREAD_RUNNING, true);
}

static void write_exit(struct clock_writer *writer, struct label *done)
{
	take_current_task(writer->code);
	find_clock(writer->code, done);
	asm_store_constant(writer->code, OF_CLOCK(phase), PHASE_OVER);
	run_until_now(writer);
	report(writer, OCCASION_EXITS);
}

static void write_visit(struct clock_writer *writer, struct label *done)
{
	struct code *code = writer->code;
	struct kernel_types *types = writer->types;
	struct label reads = { 0 }, found = { 0 }, now = { 0 }, shown = { 0 };
	asm_load(code, TASK, word_at(CONTEXT, kernel_offset(types, "bpf_iter__task.task")));
	asm_if_constant(code, TASK, BPF_JEQ, 0, done);
	asm_if_cell(code, kernel_cell(types, TASK, "task_struct.mm"), BPF_JEQ, 0, done);
	LOAD_SETTING(code, NOW, visit);
	asm_if_constant(code, NOW, BPF_JEQ, VISIT_READS, &reads);
	find_any_clock(code, true, done);
	asm_if_cell(code, OF_CLOCK(phase), BPF_JNE, PHASE_NEW, &found);
	asm_if_constant(code, NOW, BPF_JEQ, VISIT_STARTS, &now);
	asm_store_constant(code, OF_CLOCK(phase), PHASE_AWAITS_EXEC);
	asm_goto(code, &shown);
	asm_place(code, &now);
	start_clock(writer, THREAD_RUNNING, false);
	asm_goto(code, &found);
	asm_place(code, &reads);
	find_clock(code, done);

	/* It left its CPU before it had a clock. A race here is put right at its next tick. */
	asm_place(code, &found);
	asm_if_cell(code, OF_CLOCK(state), BPF_JNE, THREAD_RUNNING, &shown);
	take_time(code);
	asm_if_cell(code, kernel_cell(types, TASK, "task_struct.on_cpu"), BPF_JNE, 0, &shown);
	asm_load(code, R1, kernel_cell(types, TASK, "task_struct.__state"));
	set_resting_state(code);

	asm_place(code, &shown);
	const int copy = -(int)sizeof(struct thread_clock);
	for (int offset = 0; offset < -copy; offset += (int)sizeof(uint64_t))
		asm_copy(code, word_at(FRAME, copy + offset), word_at(CLOCK, offset));
	loader_emit_visit_output(code, CONTEXT, copy, sizeof(struct thread_clock));
}

typedef void write_program(struct clock_writer *writer, struct label *done);

static struct error *load(struct clock_programs *programs, struct clock_writer *writer,
			  write_program *write_body, struct program_parts parts, int *out)
{
	AUTO(code) code = { 0 };
	struct label done = { 0 };
	writer->code = &code;
	asm_move(&code, CONTEXT, R1);
	write_body(writer, &done);
	asm_place(&code, &done);
	asm_return(&code, 0);
	writer->code = NULL;
	TRY(kernel_types_check(writer->types));
	parts.functions = &code;
	parts.function_count = 1;
	parts.maps = programs->maps;
	return programs->capturer ? capturer_load(programs->capturer, parts, out)
				  : loader_load(&parts, out);
}

/* An interrupt's exit comes before its entry, so that no entry goes without one. */
static const struct {
	const char *tracepoint;
	write_program *write_body;
	enum waker_kind interrupt;
} hooks[] = {
	{ "irq_handler_exit", write_interrupt_exit },
	{ "irq_handler_entry", write_interrupt_entry, WAKER_INTERRUPT },
	{ "hrtimer_expire_exit", write_interrupt_exit },
	{ "hrtimer_expire_entry", write_interrupt_entry, WAKER_TIMER },
	{ "softirq_exit", write_interrupt_exit },
	{ "softirq_entry", write_softirq_entry },
	{ "sched_process_exit", write_exit },
	{ "sched_process_exec", write_exec },
	{ "sched_process_fork", write_fork },
	{ "sched_waking", write_waking },
	{ "sched_switch", write_switch },
	{ RESUME_HOOK, write_resumption },
};

static struct error *attach_hooks(struct clock_programs *programs, struct clock_writer *writer)
{
	for (size_t i = 0; i < COUNT(hooks); i++) {
		if (hooks[i].write_body == write_resumption && !writer->has_resume_hook)
			continue;
		writer->interrupt = hooks[i].interrupt;
		struct program_parts parts = {
			.type = BPF_PROG_TYPE_TRACING,
			.attach_type = BPF_TRACE_RAW_TP,
			.attach_id = kernel_tracepoint_id(writer->types, hooks[i].tracepoint),
		};
		AUTO_FD program = -1;
		int link;
		TRY(load(programs, writer, hooks[i].write_body, parts, &program));
		TRY(loader_attach(program, &link));
		vec_push(&programs->links, (uint64_t)link);
	}
	return NULL;
}

static struct error *make_maps(struct clock_programs *programs)
{
	uint32_t cpus;
	TRY(cpus_limit(&cpus));
	const struct map_shape shapes[MAP_COUNT] = {
		[MAP_SETTINGS] = { "settings", BPF_MAP_TYPE_ARRAY, sizeof(uint32_t),
				   sizeof(struct clock_settings), 1 },
		[MAP_OUTPUT] = { "output", BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(uint32_t),
				 sizeof(int), cpus },
		[MAP_INTERRUPTS] = { "interrupts", BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(uint32_t),
				     sizeof(uint64_t), 1 },
	};
	for (int map = MAP_SETTINGS; map < MAP_COUNT; map++)
		TRY(loader_make_map(shapes[map], &programs->maps[map]));
	return loader_make_task_storage("thread_clock", sizeof(struct thread_clock),
					&programs->maps[MAP_CLOCKS]);
}

static struct error *store_settings(const struct clock_programs *programs)
{
	return loader_set(programs->maps[MAP_SETTINGS], 0, &programs->settings);
}

struct error *clock_programs_open(uint64_t period, struct capturer *capturer,
				  struct clock_programs **out)
{
	AUTO(clock_programs) *programs = NEW(struct clock_programs);
	*programs = (struct clock_programs){
		.capturer = capturer, .timer = -1, .visitor = -1, .settings.period = period
	};
	memset(programs->maps, -1, sizeof programs->maps);
	if (capturer)
		memcpy(programs->maps, capturer->maps, sizeof capturer->maps);
	TRY(make_maps(programs));
	TRY(store_settings(programs));
	AUTO(kernel_types) *types = NULL;
	TRY(kernel_types_open(&types));
	if (!kernel_has(types, "bpf_iter_aux_info.task"))
		return error_new(ERR_UNSUPPORTED, "the kernel is older than Linux 6.1");
	struct stat pid_namespace;
	struct clock_writer writer = {
		.types = types,
		.captures = capturer,
		.has_resume_hook = kernel_has_tracepoint(types, RESUME_HOOK) &&
				   !getenv("SONDE_NO_RESUME_HOOK"),
		.misses_arrivals = getenv("SONDE_MISS_ARRIVALS"),
		.sees_all_pids = stat("/proc/self/ns/pid", &pid_namespace) == 0 &&
				 pid_namespace.st_ino == FIRST_PID_NAMESPACE,
	};
	if (!writer.has_resume_hook)
		log_debug("without " RESUME_HOOK ", a stack is copied at every context switch");
	TRY(load(programs, &writer, write_timer,
		 (struct program_parts){ .type = BPF_PROG_TYPE_PERF_EVENT }, &programs->timer));
	TRY(load(programs, &writer, write_visit,
		 (struct program_parts){ .type = BPF_PROG_TYPE_TRACING,
					 .attach_type = BPF_TRACE_ITER,
					 .attach_id = kernel_task_iterator_id(types) },
		 &programs->visitor));
	TRY(attach_hooks(programs, &writer));
	*out = TAKE(programs);
	return NULL;
}

void clock_programs_free(struct clock_programs *programs)
{
	if (!programs)
		return;
	vec_each (link, &programs->links)
		close((int)*link);
	numbers_drop(&programs->links);
	fd_drop(&programs->timer);
	fd_drop(&programs->visitor);
	for (int map = MAP_CLOCKS; map < MAP_COUNT; map++)
		fd_drop(&programs->maps[map]);
	free(programs);
}

const int *clock_programs_for_timer(const struct clock_programs *programs)
{
	return &programs->timer;
}

const int *clock_programs_output(const struct clock_programs *programs)
{
	return &programs->maps[MAP_OUTPUT];
}

struct error *clock_programs_set_inherit(struct clock_programs *programs, bool inherit)
{
	programs->settings.inherit = inherit;
	return store_settings(programs);
}

void clock_programs_set_period(struct clock_programs *programs, uint64_t period)
{
	programs->settings.period = period;
	error_warn(store_settings(programs));
}

bool clock_programs_visit(struct clock_programs *programs, uint32_t tid, enum clock_visit visit,
			  struct thread_clock *out)
{
	if (programs->settings.visit != visit) {
		programs->settings.visit = visit;
		error_warn(store_settings(programs));
	}
	AUTO(text) written = { 0 };
	if (!error_tolerate(loader_visit_tasks(programs->visitor,
					       (struct task_choice){ .tid = tid }, &written)) ||
	    written.count != sizeof *out)
		return false;
	memcpy(out, written.at, sizeof *out);
	return out->phase != PHASE_OVER;
}
