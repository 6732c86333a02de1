/* kernel/interrupts.h: the signals that end a session in good order. */
#pragma once

#include <signal.h>

#include "base/error.h"

/* While these are open, SIGINT, SIGTERM and the other signals that are sent to end a process make
 * `fd` readable instead. That holds only if every other thread blocks them, as those started later
 * do. Faults, SIGPIPE, SIGXFSZ and SIGUSR2 are left alone. */
struct interrupts {
	int fd;
	sigset_t mask_before, requests;
};

struct interrupt {
	int signal; /* 0: none */
	bool from_terminal; /* so the command got it too */
};

MUST_USE struct error *interrupts_open(struct interrupts **out);
struct interrupt interrupts_take(struct interrupts *interrupts);
/* From here on, SIGUSR2 is kept for interrupts_take_request. Call it before starting threads. */
void interrupts_expect_requests(struct interrupts *interrupts);
bool interrupts_take_request(struct interrupts *interrupts); /* does not wait */
/* Lets later signals through to the calling thread. */
void interrupts_release(struct interrupts *interrupts);
void interrupts_free(struct interrupts *interrupts); /* accepts NULL */
DEFINE_DROP(interrupts)

/* Whether a command can be expected to take the signal as a request to end. */
static inline bool signal_asks_to_end(int number)
{
	return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}
