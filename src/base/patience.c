#include "base/patience.h"

#include <stdatomic.h>

#include "base/clock.h"

#define TICK_SIGNAL SIGURG /* which does nothing by default */
#define TICK_NS (250 * NS_PER_MS)
#define MOST_STALLS 8

static sigset_t ending_signals;
static timer_t timer;
static atomic_bool is_ticking, was_asked_to_end, has_given_up;

static void interrupt_call(int number UNUSED)
{
}

/* While it is blocked, a tick stays pending, and the timer costs nothing. */
static void mask_ticks(int how)
{
	sigset_t tick;
	sigemptyset(&tick);
	sigaddset(&tick, TICK_SIGNAL);
	pthread_sigmask(how, &tick, NULL);
}

void patience_start(const sigset_t *enders)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = TICK_SIGNAL };
	if (is_ticking || timer_create(CLOCK_MONOTONIC, &event, &timer) != 0)
		return;
	ending_signals = *enders;
	mask_ticks(SIG_BLOCK);
	sigaction(TICK_SIGNAL, &(struct sigaction){ .sa_handler = interrupt_call }, NULL);
	timer_settime(timer, 0, &(struct itimerspec){ { 0, TICK_NS }, { 0, TICK_NS } }, NULL);
	is_ticking = true;
}

void patience_stop(void)
{
	if (atomic_exchange(&is_ticking, false))
		timer_delete(timer);
}

void patience_note_signal(int number)
{
	if (sigismember(&ending_signals, number) == 1)
		was_asked_to_end = true;
}

struct patience patience_begin(void)
{
	struct patience patience = { is_ticking };
	if (patience.is_limited)
		mask_ticks(SIG_UNBLOCK);
	return patience;
}

static bool is_asked_to_end(void)
{
	sigset_t pending;
	sigpending(&pending);
	for (int number = 1; number <= SIGRTMAX; number++) {
		if (sigismember(&pending, number) == 1)
			patience_note_signal(number);
	}
	return was_asked_to_end;
}

bool patience_is_over(struct patience *patience)
{
	if (!patience->is_limited || !is_asked_to_end())
		return false;
	/* Each line of the log may be stuck in turn. */
	if (++patience->stalls == MOST_STALLS)
		has_given_up = true;
	return has_given_up;
}

void patience_drop(struct patience *patience)
{
	if (patience->is_limited)
		mask_ticks(SIG_BLOCK);
}
