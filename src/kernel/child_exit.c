#include "kernel/child_exit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/threads.h"

#define STOP_CHECK_US 1000

struct child_waiter {
	int pid, fd;
};

static void *await_exit(void *argument)
{
	AUTO_FREE struct child_waiter *waiter = argument;
	siginfo_t info;
	/* The stops of a child that is traced are reported too, until their status is collected. */
	while (TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)waiter->pid, &info, WEXITED | WNOWAIT)) ==
		       0 &&
	       info.si_code == CLD_TRAPPED)
		usleep(STOP_CHECK_US);
	eventfd_write(waiter->fd, 1);
	close(waiter->fd);
	return NULL;
}

/* pidfd_open came in Linux 5.3, and the system call filters of older containers refuse it. */
int child_exit_fd(int pid)
{
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (pidfd >= 0)
		return pidfd;
	AUTO_FD ended = eventfd(0, EFD_CLOEXEC);
	int copy = ended < 0 ? -1 : fcntl(ended, F_DUPFD_CLOEXEC, 0);
	if (copy < 0)
		return -1;
	struct child_waiter *waiter = NEW(struct child_waiter);
	*waiter = (struct child_waiter){ .pid = pid, .fd = copy };
	pthread_t thread;
	if (!thread_start(&thread, await_exit, waiter)) {
		close(copy);
		free(waiter);
		errno = EAGAIN;
		return -1;
	}
	pthread_detach(thread);
	return fd_take(&ended);
}
