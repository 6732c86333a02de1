#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "kernel/thread_registers.h"

#define PATIENCE_NS NS_PER_S
#define POLL_US 50
#define DUMP_SIZE_LIMIT 512

/* A thread that does not stop cannot be let go either, until sonde ends. */
static struct error *await_stop(pid_t tid, int *status)
{
	uint64_t deadline = clock_now_ns() + PATIENCE_NS;
	pid_t found;
	while (!(found = waitpid(tid, status, __WALL | WNOHANG)) && clock_now_ns() < deadline)
		usleep(POLL_US);
	return found > 0 && WIFSTOPPED(*status)
		       ? NULL
		       : error_new(ERR_FAILED, "thread %d did not stop", tid);
}

struct error *thread_stop_begin(struct thread_snapshot *thread, struct thread_stop *out)
{
	pid_t tid = (pid_t)thread->tid;
	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0 ||
	    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0)
		return error_errno(errno, "cannot stop thread %d", tid);
	int status = 0;
	TRY(await_stop(tid, &status));
	bool is_for_signal = status >> 16 == 0;
	*out = (struct thread_stop){ thread->tid, is_for_signal ? WSTOPSIG(status) : 0 };

	uint8_t dump[DUMP_SIZE_LIMIT];
	struct iovec room = { dump, sizeof dump };
	if (ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &room) != 0)
		return error_errno(errno, "cannot read the registers of thread %d", tid);
	const struct arch *arch = thread->is_32_bit ? arch_host()->compat : arch_host();
	if (!thread_snapshot_set_registers(thread, arch, (struct bytes){ dump, room.iov_len }))
		return error_new(ERR_UNSUPPORTED, "thread %d has registers of another kind", tid);
	return NULL;
}

void thread_stop_drop(struct thread_stop *stop)
{
	if (stop->tid)
		ptrace(PTRACE_DETACH, (pid_t)stop->tid, NULL, (long)stop->signal);
}
