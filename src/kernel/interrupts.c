#include "kernel/interrupts.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/patience.h"

/* nohup and a shell's background jobs ask for some to be ignored. */
static void add_unless_ignored(sigset_t *signals, int number)
{
	struct sigaction action;
	if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
		sigaddset(signals, number);
}

static void list_signals(sigset_t *out)
{
	static const int others[] = { SIGHUP,  SIGQUIT, SIGUSR1, SIGALRM,   SIGVTALRM,
				      SIGPROF, SIGIO,	SIGPWR,	 SIGSTKFLT, SIGXCPU };
	sigemptyset(out);
	sigaddset(out, SIGINT);
	sigaddset(out, SIGTERM);
	for (size_t i = 0; i < COUNT(others); i++)
		add_unless_ignored(out, others[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		add_unless_ignored(out, number);
}

struct error *interrupts_open(struct interrupts **out)
{
	sigset_t signals;
	list_signals(&signals);
	int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		return error_errno(errno, "cannot wait for signals");
	*out = NEW(struct interrupts);
	(*out)->fd = fd;
	pthread_sigmask(SIG_BLOCK, &signals, &(*out)->mask_before);
	sigdelset(&signals, SIGINT); /* after Ctrl-C, a pager may still be showing the output */
	patience_start(&signals);
	return NULL;
}

struct interrupt interrupts_take(struct interrupts *interrupts)
{
	struct signalfd_siginfo info;
	if (read(interrupts->fd, &info, sizeof info) != sizeof info)
		return (struct interrupt){ 0 };
	patience_note_signal((int)info.ssi_signo);
	return (struct interrupt){ (int)info.ssi_signo, info.ssi_code == SI_KERNEL };
}

void interrupts_expect_requests(struct interrupts *interrupts)
{
	sigemptyset(&interrupts->requests);
	sigaddset(&interrupts->requests, SIGUSR2);
	pthread_sigmask(SIG_BLOCK, &interrupts->requests, NULL);
}

bool interrupts_take_request(struct interrupts *interrupts)
{
	return sigtimedwait(&interrupts->requests, NULL, &(struct timespec){ 0 }) > 0;
}

void interrupts_release(struct interrupts *interrupts)
{
	while (interrupts_take(interrupts).signal)
		; /* they ask for what is already under way */
	pthread_sigmask(SIG_SETMASK, &interrupts->mask_before, NULL);
}

void interrupts_free(struct interrupts *interrupts)
{
	if (!interrupts)
		return;
	patience_stop();
	interrupts_release(interrupts);
	close(interrupts->fd);
	free(interrupts);
}
