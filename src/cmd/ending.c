#include "cmd/ending.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel/probes.h"

static volatile pid_t guarded_pid; /* 0 while there is nothing to clean up */

__attribute__((noreturn)) static void exit_now(int status)
{
	if (WIFSIGNALED(status)) {
		sigset_t only;
		sigemptyset(&only);
		sigaddset(&only, WTERMSIG(status));
		signal(WTERMSIG(status), SIG_DFL);
		raise(WTERMSIG(status));
		pthread_sigmask(SIG_UNBLOCK, &only, NULL);
	}
	_exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

void exit_abruptly(int status)
{
	if (guarded_pid != getpid())
		exit_now(status);
	/* A copy of the process leaves the core dump, if one is due. */
	pid_t copy = WIFSIGNALED(status) ? _Fork() : -1;
	if (copy == 0)
		exit_now(status);
	if (copy > 0)
		waitpid(copy, NULL, 0);
	char digits[] = "00000";
	for (int at = sizeof digits - 2, rest = status; at >= 0; at--, rest /= 10)
		digits[at] = (char)('0' + rest % 10);
	execl("/proc/self/exe", "sonde", CLEAN_UP_OPTION, digits, NULL);
	exit_now(status);
}

void clean_up_and_exit(int status)
{
	struct tracefs *tracefs = NULL;
	if (error_tolerate(tracefs_open(&tracefs)))
		probes_sweep(tracefs, true);
	prctl(PR_SET_DUMPABLE, 0);
	exit_now(status);
}

static void do_nothing(int number UNUSED)
{
}

void signal_disregard(int number)
{
	if (signal(number, do_nothing) == SIG_IGN)
		signal(number, SIG_IGN);
}

static void on_fatal_signal(int number)
{
	exit_abruptly(W_EXITCODE(0, number));
}

static void on_library_exit(int code, void *argument UNUSED)
{
	if (guarded_pid)
		exit_abruptly(W_EXITCODE(code & 0xff, 0));
}

static bool kills_by_default(int number)
{
	return number != SIGCHLD && number != SIGCONT && number != SIGURG && number != SIGWINCH &&
	       number != SIGTSTP && number != SIGTTIN && number != SIGTTOU;
}

void guard_probes(void)
{
	static char spare_stack[64 << 10]; /* the usual one may be what has run out */
	stack_t stack;
	if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
		sigaltstack(&(stack_t){ .ss_sp = spare_stack, .ss_size = sizeof spare_stack },
			    NULL);
	guarded_pid = getpid();
	on_exit(on_library_exit, NULL);
	signal_disregard(SIGUSR2);
	struct sigaction fatal = { .sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK }, before;
	sigfillset(&fatal.sa_mask);
	for (int number = 1; number <= SIGRTMAX; number++) {
		if (kills_by_default(number) && sigaction(number, NULL, &before) == 0 &&
		    before.sa_handler == SIG_DFL)
			sigaction(number, &fatal, NULL);
	}
}

void unguard_probes(void)
{
	guarded_pid = 0;
}

void exit_like(struct invocation *call, int status)
{
	call->status = WEXITSTATUS(status);
	if (!WIFSIGNALED(status))
		return;
	prctl(PR_SET_DUMPABLE, 0); /* the core to look at, if any, is the command's */
	exit_now(status);
}
