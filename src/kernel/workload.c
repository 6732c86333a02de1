#include "kernel/workload.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "kernel/child_exit.h"
#include "kernel/loader_stop.h"

/* How long a command may take to end: by itself after an interrupt, and after sonde's signal. */
#define TERMINAL_GRACE_MS 1000
#define GROUP_GRACE_MS 50
#define SIGNAL_GRACE_MS 3000

/* A byte on the channel means go. The channel then closes on exec, or carries exec's errno. */
__attribute__((noreturn)) static void run_child(char *const *command, int channel,
						const sigset_t *mask)
{
	prctl(PR_SET_NAME, WORKLOAD_FIRST_NAME);
	char go;
	if (read(channel, &go, 1) == 1) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(command[0], command);
		int number = errno;
		send(channel, &number, sizeof number, MSG_NOSIGNAL);
	}
	_exit(127);
}

static struct error *let_go(const struct workload *workload)
{
	return send(workload->channel, "", 1, MSG_NOSIGNAL) == 1
		       ? NULL
		       : error_errno(ESRCH, "cannot run '%s'", workload->name);
}

static struct error *await_exec(struct workload *workload)
{
	AUTO_FD channel = fd_take(&workload->channel);
	int number = 0;
	if (TEMP_FAILURE_RETRY(read(channel, &number, sizeof number)) <= 0)
		return NULL;
	return error_errno(number, "cannot run '%s'", workload->name);
}

static struct error *hold_at_start(struct workload *workload)
{
	TRY(error_wrap(loader_stop_seize(workload->pid), "cannot watch %s", workload->name));
	TRY(let_go(workload));
	workload->is_held = true;
	AUTO(error) *err = loader_stop_reach(workload->pid);
	TRY(await_exec(workload));
	return error_wrap(TAKE(err), "cannot watch %s", workload->name);
}

struct error *workload_fork(const struct target *target, const struct interrupts *interrupts,
			    struct workload **out)
{
	char *const *command = target->command;
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno(errno, "cannot start %s", command[0]);
	AUTO_FD ours = ends[0];
	AUTO_FD theirs = ends[1];
	int pid = fork();
	if (pid < 0)
		return error_errno(errno, "cannot start %s", command[0]);
	if (pid == 0) {
		close(ours);
		if (target->output_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		run_child(command, theirs, &interrupts->mask_before);
	}
	signal(SIGCHLD, SIG_DFL); /* were it ignored, the status would be lost */
	fd_drop(&theirs);
	AUTO(workload) *workload = NEW(struct workload);
	*workload = (struct workload){ .name = command[0],
				       .pid = pid,
				       .channel = fd_take(&ours),
				       .exit_fd = child_exit_fd(pid) };
	if (workload->exit_fd < 0)
		return error_errno(errno, "cannot wait for %s", command[0]);
	if (target_is_command(target) && target->needs_addresses)
		TRY(hold_at_start(workload));
	*out = TAKE(workload);
	return NULL;
}

struct error *workload_start(struct workload *workload)
{
	if (!workload->is_held) {
		TRY(let_go(workload));
		return await_exec(workload);
	}
	workload->is_held = false;
	loader_stop_release(workload->pid);
	return NULL;
}

static bool ends_within(const struct workload *workload, int ms)
{
	struct pollfd ended = { .fd = workload->exit_fd, .events = POLLIN };
	return TEMP_FAILURE_RETRY(poll(&ended, 1, ms)) > 0;
}

void workload_finish(struct workload *workload, struct interrupt cause, int signal)
{
	if (workload->finished)
		return;
	workload->finished = true;
	/* A signal from another process may have gone to the whole process group. */
	int grace = cause.from_terminal ? TERMINAL_GRACE_MS : cause.signal ? GROUP_GRACE_MS : 0;
	if (workload->channel >= 0 || workload->is_held) {
		kill(workload->pid, SIGKILL); /* none of the command has run */
	} else if (!ends_within(workload, grace)) {
		workload->was_ended = true;
		kill(workload->pid, signal);
		if (!ends_within(workload, SIGNAL_GRACE_MS)) {
			log_warning("%s (process %d) did not end on SIG%s, and still runs",
				    workload->name, workload->pid, sigabbrev_np(signal));
			return;
		}
	}
	TEMP_FAILURE_RETRY(wait4(workload->pid, &workload->status, 0, &workload->usage));
}

void workload_free(struct workload *workload)
{
	if (!workload)
		return;
	workload_finish(workload, (struct interrupt){ 0 }, SIGTERM);
	fd_drop(&workload->channel);
	fd_drop(&workload->exit_fd);
	free(workload);
}
