#include "kernel/drain_thread.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "kernel/drain.h"
#include "kernel/late_cpus.h"

/* The kernel wakes the thread only for mappings and for a ring that is filling up, as a wake-up
 * costs the watched program time. Otherwise a record waits for at most two ticks. */
#define TICK_MS 25
#define BACKLOG_TICK_MS 2
#define SECOND_SIGNAL_MS 2000
#define TURN_NS (100 * NS_PER_MS)
#define FALLEN_BEHIND ((size_t)8 << 20)

/* The first descriptors that are polled, each of which ends the session. The rings follow. */
enum { POLL_STOP, POLL_INTERRUPT, POLL_COMMAND, POLL_FIRST_RING };

DEFINE_VEC(poll_set, struct pollfd)

struct drain_thread {
	struct drain_inputs inputs;
	pthread_t thread;
	int stop_fd;
	atomic_bool is_freed;
	/* The thread's own, until it has ended. */
	struct poll_set polled;
	pid_t reader_tid; /* 0 once it has been favoured */
	uint64_t start_ns;
	size_t toggles_done, fds_ended;
	struct ending ending;
	struct drain drain;
};

/* Starts or stops the events when that is due. Gives the time to wait, at most `ms`. */
static int toggle_when_due(struct drain_thread *drainer, int ms)
{
	const struct numbers *times = &drainer->inputs.options->toggle_ms;
	for (; drainer->toggles_done < times->count; drainer->toggles_done++) {
		uint64_t now = (clock_now_ns() - drainer->start_ns) / NS_PER_MS;
		uint64_t due = times->at[drainer->toggles_done];
		if (due > now)
			return (int)MIN((uint64_t)ms, due - now);
		sampler_enable(drainer->inputs.sampler, drainer->toggles_done % 2 == 0);
	}
	return ms;
}

static void wait_for_work(struct drain_thread *drainer, bool keeping_up)
{
	/* Rings that are not being emptied would always be ready. */
	poll(drainer->polled.at, keeping_up ? drainer->polled.count : POLL_FIRST_RING,
	     toggle_when_due(drainer, keeping_up ? TICK_MS : BACKLOG_TICK_MS));
}

static bool is_over(struct drain_thread *drainer)
{
	const struct drain_inputs *inputs = &drainer->inputs;
	for (size_t i = 0; i < POLL_FIRST_RING; i++) {
		if (drainer->polled.at[i].revents)
			return true;
	}
	return target_names_threads(&inputs->options->target) &&
	       counter_has_ended(&inputs->sampler->tracker, &drainer->fds_ended);
}

/* The queue's reader may be stuck on a pipe that nobody reads. Once the first signal has had
 * time to work, another one is given its usual effect. Both may come after the session's end. */
static void await_second_signal(struct drain_thread *drainer)
{
	struct pollfd *stop = &drainer->polled.at[POLL_STOP];
	eventfd_read(stop->fd, &(eventfd_t){ 0 }); /* the next stop is that of drain_thread_free */
	if (drainer->is_freed)
		return;
	if (!drainer->ending.interrupt.signal)
		TEMP_FAILURE_RETRY(poll(drainer->polled.at, POLL_INTERRUPT + 1, -1));
	if (poll(stop, 1, SECOND_SIGNAL_MS) != 0)
		return;
	interrupts_release(drainer->inputs.interrupts);
	TEMP_FAILURE_RETRY(poll(stop, 1, -1));
}

/* The clocks when the thread's priority was last chosen. */
struct turn {
	uint64_t wall_ns, cpu_ns;
};

/* Where that is allowed, the thread runs ahead of the programs whose records it must make room
 * for. But its own samples can keep it busy for good: after a turn without rest, it yields one. */
static void choose_priority(struct turn *turn)
{
	uint64_t wall_ns = clock_now_ns() - turn->wall_ns;
	if (wall_ns < TURN_NS)
		return;
	uint64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - turn->cpu_ns;
	bool rested = cpu_ns < wall_ns - wall_ns / 8;
	pthread_setschedparam(pthread_self(), rested ? SCHED_FIFO : SCHED_OTHER,
			      &(struct sched_param){ rested });
	*turn = (struct turn){ turn->wall_ns + wall_ns, turn->cpu_ns + cpu_ns };
}

/* Among many busy threads, the queue's reader gets too small a share of a CPU to keep up with
 * them. Where that is allowed, it is put ahead of them once it has fallen behind. */
static void favour_reader(struct drain_thread *drainer)
{
	if (drainer->reader_tid && queue_backlog(drainer->inputs.queue) >= FALLEN_BEHIND) {
		setpriority(PRIO_PROCESS, (id_t)drainer->reader_tid, PRIO_MIN);
		drainer->reader_tid = 0;
	}
}

static void *drain_until_over(void *argument)
{
	struct drain_thread *drainer = argument;
	struct turn turn = { 0 };
	do {
		choose_priority(&turn);
		favour_reader(drainer);
		late_cpus_follow(drainer->inputs.sampler);
		wait_for_work(drainer, drain_rings(&drainer->drain));
	} while (!is_over(drainer));
	drainer->ending.interrupt = interrupts_take(drainer->inputs.interrupts);
	sampler_stop(drainer->inputs.sampler);
	drainer->ending.time = clock_read_ns(drainer->inputs.options->clock);
	drain_finish(&drainer->drain);
	sampler_close(drainer->inputs.sampler);
	if (drainer->inputs.feed)
		drainer->inputs.feed->close(drainer->inputs.feed);
	await_second_signal(drainer);
	return NULL;
}

static void add_polled(struct drain_thread *drainer, int fd)
{
	vec_push(&drainer->polled, (struct pollfd){ .fd = fd, .events = POLLIN });
}

static void release(struct drain_thread *drainer)
{
	close(drainer->stop_fd);
	poll_set_drop(&drainer->polled);
	free(drainer);
}

struct error *drain_thread_start(const struct drain_inputs *inputs, struct drain_thread **out)
{
	int stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (stop_fd < 0)
		return error_errno(errno, "cannot start to read the ring buffers");
	struct drain_thread *drainer = NEW(struct drain_thread);
	drainer->inputs = *inputs;
	drainer->stop_fd = stop_fd;
	drainer->reader_tid = gettid();
	drainer->start_ns = clock_now_ns();
	struct drain *drain = &drainer->drain;
	drain->recording = inputs->recording;
	drain->tracking = &inputs->sampler->tracking_rings;
	drain->samples = &inputs->sampler->sample_rings;
	drain->queue = inputs->queue;
	drain->listener = inputs->listener;
	drain->feed = inputs->feed;
	drain->gap_clock = inputs->options->has_clock ? &inputs->options->clock : NULL;
	drain->most_backlog = inputs->options->most_backlog;
	if (drain->most_backlog)
		queue_keep_less(drain->queue, drain->most_backlog / 4);

	add_polled(drainer, stop_fd);
	add_polled(drainer, inputs->interrupts->fd);
	add_polled(drainer, inputs->workload ? inputs->workload->exit_fd : -1);
	if (drain->feed)
		add_polled(drainer, drain->feed->fd);
	vec_each (ring, drain->tracking)
		add_polled(drainer, ring->fd);
	vec_each (ring, drain->samples)
		add_polled(drainer, ring->fd);

	int failure = pthread_create(&drainer->thread, NULL, drain_until_over, drainer);
	if (failure) {
		release(drainer);
		return error_errno(failure, "cannot start a thread to read the ring buffers");
	}
	*out = drainer;
	return NULL;
}

void drain_thread_stop(struct drain_thread *drainer)
{
	eventfd_write(drainer->stop_fd, 1);
}

struct ending drain_thread_ending(const struct drain_thread *drainer)
{
	return drainer->ending;
}

void drain_thread_free(struct drain_thread *drainer)
{
	if (!drainer)
		return;
	drainer->is_freed = true;
	drain_thread_stop(drainer);
	pthread_join(drainer->thread, NULL);
	release(drainer);
}
