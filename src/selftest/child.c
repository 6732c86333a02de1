#include "selftest/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/child_exit.h"

/* Returns an errno, or 0. */
static int spawn(const char *const *words, int output, int errors,
		 const struct interrupts *interrupts, pid_t *pid)
{
	AUTO(strings) argv = { 0 };
	vec_push(&argv, "sonde");
	do
		vec_push(&argv, *words);
	while (*words++);

	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	if (interrupts) {
		posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
		posix_spawnattr_setsigmask(&attributes, &interrupts->mask_before);
	}
	int number = posix_spawn(pid, OWN_PROGRAM, &actions, &attributes, (char *const *)argv.at,
				 environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return number;
}

/* Until it has ended. Returns the last signal that was passed on. */
static int pass_interrupts(struct interrupts *interrupts, pid_t pid)
{
	AUTO_FD ended = child_exit_fd(pid);
	struct pollfd waits[] = { { ended, POLLIN }, { interrupts->fd, POLLIN } };
	int last = 0;
	while (ended >= 0 && !waits[0].revents && poll(waits, COUNT(waits), -1) > 0) {
		struct interrupt interrupt = interrupts_take(interrupts);
		last = interrupt.signal ?: last;
		if (interrupt.signal && !interrupt.from_terminal)
			kill(pid, interrupt.signal);
	}
	return last;
}

static struct error *read_back(int fd, struct text *out)
{
	lseek(fd, 0, SEEK_SET);
	return file_read_fd(fd, "what sonde printed", out);
}

struct error *child_run(const char *const *words, struct interrupts *interrupts, struct child *out)
{
	AUTO_FD output = memfd_create("output", MFD_CLOEXEC);
	AUTO_FD errors = memfd_create("errors", MFD_CLOEXEC);
	if (output < 0 || errors < 0)
		return error_errno(errno, "cannot run sonde %s", words[0]);
	signal(SIGCHLD, SIG_DFL); /* were it ignored, the status would be lost */
	pid_t pid;
	int number = spawn(words, output, errors, interrupts, &pid), status;
	if (number)
		return error_errno(number, "cannot run sonde %s", words[0]);
	out->interrupt = interrupts ? pass_interrupts(interrupts, pid) : 0;
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return error_errno(errno, "cannot wait for sonde %s", words[0]);
	out->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	out->output.count = out->errors.count = 0;
	TRY(read_back(output, &out->output));
	return read_back(errors, &out->errors);
}

void child_drop(struct child *child)
{
	text_drop(&child->output);
	text_drop(&child->errors);
}
