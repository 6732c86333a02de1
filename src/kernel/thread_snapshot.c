#include "kernel/thread_snapshot.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/words.h"

struct task_path {
	char text[64];
};

static struct task_path task_path(const struct thread_snapshot *thread, const char *name)
{
	struct task_path path;
	snprintf(path.text, sizeof path.text, "/proc/%u/task/%u/%s", thread->pid, thread->tid,
		 name);
	return path;
}

/* The path is the kernel's own, so it needs none of file_read's care, which doubles the cost. */
static struct error *read_task_file(const struct thread_snapshot *thread, const char *name,
				    struct text *out)
{
	struct task_path path = task_path(thread, name);
	AUTO_FD fd = open(path.text, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? error_errno(errno, "cannot open %s", path.text)
		      : file_read_fd(fd, path.text, out);
}

static enum run_state state_of_letter(char letter)
{
	switch (letter) {
	case 'R':
		return THREAD_RUNNING;
	case 'D':
		return THREAD_UNINTERRUPTIBLE;
	case 'T':
	case 't':
		return THREAD_STOPPED;
	case 'X':
	case 'Z':
		return THREAD_EXITED;
	default:
		return THREAD_ASLEEP;
	}
}

static void read_status(struct thread_snapshot *thread)
{
	AUTO(text) status = { 0 };
	error_free(read_task_file(thread, "status", &status));
	thread->state = THREAD_EXITED;
	thread->switches = 0;
	thread->inner_tid = thread->tid;
	char *rest = text_string(&status);
	for (const char *line; (line = next_line(&rest));) {
		if (skip_prefix(&line, "State:\t"))
			thread->state = state_of_letter(*line);
		else if (starts_with(line, "NSpid:\t"))
			thread->inner_tid = (uint32_t)strtoul(strrchr(line, '\t'), NULL, 10);
		else if (skip_prefix(&line, "voluntary_ctxt_switches:") ||
			 skip_prefix(&line, "nonvoluntary_ctxt_switches:"))
			thread->switches += strtoull(line, NULL, 10);
	}
}

static void read_comm(struct thread_snapshot *thread)
{
	AUTO(text) comm = { 0 };
	AUTO(error) *err = read_task_file(thread, "comm", &comm);
	if (!err && comm.count) /* less its newline */
		snprintf(thread->comm, sizeof thread->comm, "%.*s", (int)comm.count - 1, comm.at);
}

static bool runs_32_bit_program(const struct thread_snapshot *thread)
{
	uint8_t start[EI_NIDENT];
	AUTO_FD fd = open(task_path(thread, "exe").text, O_RDONLY | O_CLOEXEC);
	return fd >= 0 && read(fd, start, sizeof start) == sizeof start &&
	       start[EI_CLASS] == ELFCLASS32;
}

static void set_register(struct thread_snapshot *thread, unsigned bit, uint64_t value)
{
	thread->register_mask |= UINT64_C(1) << bit;
	thread->registers[bit] = value;
}

/* "running", "-1 SP PC", or a call's number and arguments before those two. */
static void parse_syscall(struct thread_snapshot *thread, char *text)
{
	if (starts_with(text, "running")) {
		thread->state = THREAD_RUNNING;
		return;
	}
	int64_t number = strtoll(text, &text, 10);
	for (size_t i = 0; number >= 0 && i < SYSCALL_MAX_ARGUMENTS; i++)
		thread->arguments[i] = strtoull(text, &text, 16);
	uint64_t sp = strtoull(text, &text, 16), pc = strtoull(text, &text, 16);
	if (!sp && !pc) /* a thread of the kernel */
		return;
	const struct arch *arch = arch_host();
	thread->syscall = MAX(number, NO_SYSCALL);
	set_register(thread, arch->regs[arch->sp].perf_bit, sp);
	set_register(thread, arch->pc_perf_bit, pc);
}

struct error *thread_snapshot_take(struct thread_snapshot *thread)
{
	*thread = (struct thread_snapshot){ thread->pid, thread->tid, .syscall = NO_SYSCALL };
	read_comm(thread);
	thread->is_32_bit = arch_host()->compat && runs_32_bit_program(thread);
	read_status(thread);
	if (thread->state == THREAD_EXITED)
		return NULL;
	AUTO(text) call = { 0 };
	AUTO(error) *err = read_task_file(thread, "syscall", &call);
	if (!err)
		parse_syscall(thread, text_string(&call));
	if (thread->state == THREAD_RUNNING) { /* or it was, a moment before */
		thread->register_mask = 0;
		thread->syscall = NO_SYSCALL;
	}
	if (!err || err->kind != ERR_PERMISSION)
		return NULL;
	read_status(thread); /* root owns the files of a thread that has ended */
	return thread->state == THREAD_EXITED ? NULL : TAKE(err);
}

bool thread_snapshot_holds(const struct thread_snapshot *thread)
{
	/* A thread is marked as asleep before it leaves its CPU, and counted as it does. This file
	 * is read only once it has left. */
	AUTO(text) call = { 0 };
	error_free(read_task_file(thread, "syscall", &call));
	struct thread_snapshot now = { thread->pid, thread->tid };
	read_status(&now);
	return !starts_with(text_string(&call), "running") && now.state == thread->state &&
	       now.switches == thread->switches;
}

static uint64_t dumped_word(const struct arch *arch, struct bytes dump, unsigned slot)
{
	struct cursor c = cursor_from(dump, (uint64_t)slot * arch->word_size,
				      arch->big_endian != HOST_IS_BIG_ENDIAN);
	return cursor_unsigned(&c, arch->word_size);
}

bool thread_snapshot_set_registers(struct thread_snapshot *thread, const struct arch *arch,
				   struct bytes dump)
{
	const struct register_dump *layout = &arch->dump;
	if (dump.size < (size_t)layout->word_count * arch->word_size)
		return false;
	for (size_t i = 0; i < arch->reg_count; i++) {
		unsigned bit = arch->regs[i].perf_bit;
		if (arch->regs[i].name)
			set_register(thread, bit,
				     dumped_word(arch, dump,
						 layout->slots ? layout->slots[i]
							       : bit + layout->first_slot));
	}
	set_register(thread, arch->pc_perf_bit, dumped_word(arch, dump, layout->pc_slot));
	return true;
}

void thread_snapshot_set_syscall(struct thread_snapshot *thread, const struct arch *arch,
				 struct bytes dump)
{
	const struct register_dump *layout = &arch->dump;
	if (!layout->syscall_slot)
		return;
	int32_t number = (int32_t)dumped_word(arch, dump, layout->syscall_slot);
	thread->syscall = MAX(number, NO_SYSCALL);
	for (size_t i = 0; i < SYSCALL_MAX_ARGUMENTS; i++)
		thread->arguments[i] = dumped_word(arch, dump, layout->syscall_argument_slots[i]);
}

static struct bytes live_bytes_at(struct thread_memory *memory, uint64_t address)
{
	struct live_memory *live = CONTAINER_OF(memory, struct live_memory, memory);
	size_t offset = address % MEMORY_PIECE_SIZE;
	if (!live->has_piece || live->piece_address != address - offset) {
		live->piece_address = address - offset;
		struct iovec to = { live->piece, MEMORY_PIECE_SIZE };
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process */
		struct iovec from = { (void *)(uintptr_t)live->piece_address, MEMORY_PIECE_SIZE };
		live->has_piece = process_vm_readv((pid_t)live->tid, &to, 1, &from, 1, 0) ==
				  MEMORY_PIECE_SIZE;
	}
	return (struct bytes){ live->piece + offset,
			       live->has_piece ? MEMORY_PIECE_SIZE - offset : 0 };
}

struct thread_memory *live_memory_init(struct live_memory *live, uint32_t tid)
{
	live->memory = (struct thread_memory){ .bytes_at = live_bytes_at };
	live->tid = tid;
	live->has_piece = false;
	return &live->memory;
}
