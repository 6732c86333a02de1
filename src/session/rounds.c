#include "session/rounds.h"

#include <inttypes.h>
#include <poll.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/words.h"
#include "kernel/loaded_files.h"
#include "kernel/processes.h"

/* /proc is polled, since any way to be told of an exec would cost every process on the machine. */
#define SHORTEST_PAUSE_NS (2 * NS_PER_MS)
#define PAUSE_PER_LOOK 9 /* times as long as the look took */
#define STRANGER_INTERVAL_NS (100 * NS_PER_MS)
#define RECORDS_BETWEEN_CHECKS 256
/* A new process is still loading its libraries, so what it lacks is not worth a word yet. */
#define PATIENCE_NS (200 * NS_PER_MS)

DEFINE_NUMBER_TABLE(followed_processes, bool)

struct rounds {
	struct source source;
	struct session *session;
	struct session_probes *probes;
	struct round_hooks *hooks;
	struct event_requests requests; /* the session's, before any round */
	struct stack_request stack; /* likewise */
	struct workload *workload; /* or NULL */
	struct text layout; /* of the first round's probes */
	size_t count;
	bool is_over;

	/* Between rounds. */
	uint64_t seen, tried; /* hashes of the processes and their files */
	uint64_t pause_ns, closed_ns, failed_ns;
	struct error *failure; /* of the latest try, until it has been told */

	/* Of the round that is open. */
	struct source *inner; /* or NULL */
	struct followed_processes followed;
	struct numbers strangers; /* at the last look */
	uint64_t records, next_look_ns;
	bool is_announced, is_cut_short;
	struct record record;
};

static struct rounds *rounds_of(struct source *source)
{
	return CONTAINER_OF(source, struct rounds, source);
}

static struct error *open_stages(struct session *session, struct session_probes *probes,
				 struct round_hooks *hooks)
{
	TRY(session_probes_prepare(probes, session));
	TRY(hooks->open(hooks));
	return session_probes_attach(probes, session);
}

static const char *names_text(struct arena *arena, const struct target *target)
{
	AUTO(text) list = { 0 };
	text_add_joined(&list, &target->names, " or ");
	return arena_strdup(arena, text_string(&list));
}

static void find_named(const struct target *target, struct numbers *out)
{
	out->count = 0;
	vec_each (name, &target->names)
		processes_named(*name, out);
	numbers_sort_unique(out);
}

/* Makes them the target. The newest come first, so that of two builds the new one is probed. */
static uint64_t look_for_processes(struct target *target)
{
	AUTO(numbers) found = { 0 };
	AUTO(arena) scratch = { 0 };
	AUTO(strings) files = { 0 };
	find_named(target, &found);
	target->pids.count = 0;
	uint64_t hash = 0;
	for (size_t i = found.count; i--;) {
		vec_push(&target->pids, found.at[i]);
		hash = hash_pair(hash, found.at[i]);
	}
	if (found.count && target->with_descendants)
		processes_add_descendants(&target->pids);
	error_tolerate(loaded_files(target, &scratch, &files));
	vec_each (file, &files)
		hash = hash_pair(hash, hash_string(*file));
	return hash;
}

/* Later stages know a probe by its index, and a recording has its values in fixed fields. */
static void describe_layout(const struct session_probes *probes, struct text *out)
{
	vec_each (probe, &probes->planner.plan.probes) {
		text_printf(out, "\n%s ", (*probe)->name);
		if (probes->for_recording)
			text_add_joined(out, &(*probe)->value_names, " ");
	}
}

static struct error *check_layout(struct rounds *rounds)
{
	AUTO(text) layout = { 0 };
	describe_layout(rounds->probes, rounds->count ? &layout : &rounds->layout);
	if (!rounds->count || strcmp(text_string(&layout), text_string(&rounds->layout)) == 0)
		return NULL;
	return error_new(
		ERR_INVALID,
		"the probes match other functions or values than at first, so sonde must be started anew");
}

static void close_stages(struct rounds *rounds, struct source *stages)
{
	struct session *session = rounds->session;
	source_free(stages);
	session_probes_detach(rounds->probes);
	session->live = session->unwinding = rounds->inner = NULL;
	target_watch_drop(&session->target_watch);
	session->target_watch = (struct target_watch){ 0 };
	session->options.stack = rounds->stack;
	session->requests.count = 0;
	vec_each (request, &rounds->requests)
		vec_push(&session->requests, *request);
}

static struct error *open_round(struct rounds *rounds)
{
	struct session *session = rounds->session;
	struct source *outermost = TAKE(session->source);
	struct error *err = open_stages(session, rounds->probes, rounds->hooks);
	err = err ?: check_layout(rounds);
	err = err || !rounds->count ? err : live_start(session->live);
	rounds->inner = session->source;
	session->source = outermost;
	if (err) {
		close_stages(rounds, rounds->inner);
		return err;
	}
	rounds->count++;
	rounds->is_announced = false;
	return NULL;
}

static bool any_is_running(const struct numbers *pids)
{
	vec_each (pid, pids) {
		if (process_is_running(*pid))
			return true;
	}
	return false;
}

/* Once there are results, no error may cost them. */
static bool may_pass(const struct rounds *rounds, const struct error *err)
{
	const struct target *target = &rounds->session->options.target;
	return rounds->count || rounds->probes->lacks_file ||
	       (err->kind == ERR_NO_SITE && target->needs_addresses) ||
	       !any_is_running(&target->pids);
}

static void tell_failure(struct rounds *rounds)
{
	const struct numbers *pids = &rounds->session->options.target.pids;
	if (!rounds->failure || clock_now_ns() - rounds->failed_ns < PATIENCE_NS)
		return;
	AUTO(error) *err = TAKE(rounds->failure);
	AUTO(text) who = { 0 };
	processes_add_text(pids, &who);
	if (pids->count)
		log_warning("nothing is traced of %s until more is loaded, or after a restart: %s",
			    text_string(&who), err->text);
}

/* Takes what ends the whole session, if that comes within the time. */
static bool ends_within(struct rounds *rounds, uint64_t ns)
{
	struct pollfd ends[] = {
		{ .fd = rounds->workload ? rounds->workload->exit_fd : -1, .events = POLLIN },
		{ .fd = rounds->inner ? -1 : rounds->session->interrupts->fd, .events = POLLIN },
	};
	struct timespec timeout = { (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
	rounds->is_over |=
		rounds->session->is_stopped || ppoll(ends, COUNT(ends), &timeout, NULL) > 0;
	return rounds->is_over;
}

/* Tries a round once the processes' files have stayed the same from one look to the next. */
static struct error *wait_a_moment(struct rounds *rounds)
{
	struct target *target = &rounds->session->options.target;
	if (ends_within(rounds, rounds->pause_ns))
		return NULL;
	uint64_t start = clock_now_ns(), before = rounds->seen;
	rounds->seen = look_for_processes(target);
	rounds->pause_ns = MAX(SHORTEST_PAUSE_NS, PAUSE_PER_LOOK * (clock_now_ns() - start));
	if (rounds->seen != before) {
		rounds->pause_ns = SHORTEST_PAUSE_NS;
		return NULL;
	}
	if (!target->pids.count || rounds->seen == rounds->tried) {
		tell_failure(rounds);
		return NULL;
	}
	rounds->tried = rounds->seen;
	error_free(rounds->failure);
	rounds->failure = open_round(rounds);
	rounds->failed_ns = clock_now_ns();
	return !rounds->failure || may_pass(rounds, rounds->failure) ? NULL : TAKE(rounds->failure);
}

static void announce(struct rounds *rounds)
{
	const struct target *target = &rounds->session->options.target;
	AUTO(arena) scratch = { 0 };
	AUTO(text) who = { 0 };
	processes_add_text(&target->pids, &who);
	uint64_t age_ns = 0;
	vec_each (pid, &target->pids)
		age_ns = MAX(age_ns, process_age_ns(*pid));
	uint64_t gap_ns = clock_now_ns() - rounds->closed_ns;
	if (rounds->is_cut_short && gap_ns < age_ns)
		log_notice("%s: %s; attaching anew missed what happened in the last %.2f s",
			   names_text(&scratch, target), text_string(&who),
			   (double)gap_ns / NS_PER_S);
	else
		log_notice(
			"%s: %s; what happened in the first %.2f s, before sonde attached, is not seen",
			names_text(&scratch, target), text_string(&who), (double)age_ns / NS_PER_S);
	rounds->is_announced = true;
	rounds->is_cut_short = false;
}

/* A process of the name that has no events: it is no heir of those that have. The record of a fork
 * takes a moment to arrive, so it must be found twice. */
static bool finds_stranger(struct rounds *rounds)
{
	uint64_t start = clock_now_ns();
	if (start < rounds->next_look_ns)
		return false;
	AUTO(numbers) before = rounds->strangers;
	AUTO(numbers) named = { 0 };
	rounds->strangers = (struct numbers){ 0 };
	find_named(&rounds->session->options.target, &named);
	uint64_t now = clock_now_ns();
	rounds->next_look_ns = now + MAX(STRANGER_INTERVAL_NS, PAUSE_PER_LOOK * (now - start));
	vec_each (pid, &named) {
		if (followed_processes_find(&rounds->followed, *pid))
			continue;
		if (numbers_contain(&before, *pid))
			return true;
		vec_push(&rounds->strangers, *pid);
	}
	return false;
}

static void watch_over(struct rounds *rounds, const struct record *record)
{
	struct session *session = rounds->session;
	bool ends_watchpoints = record->type == PERF_RECORD_COMM &&
				record->misc & PERF_RECORD_MISC_COMM_EXEC &&
				session->options.target.needs_addresses;
	if (record->type == PERF_RECORD_FORK && record->task.pid == record->task.tid)
		followed_processes_insert(&rounds->followed, record->task.pid, NULL);
	else if (record->type == PERF_RECORD_EXIT && record->task.pid == record->task.tid)
		followed_processes_remove(&rounds->followed, record->task.pid);
	else if (ends_watchpoints)
		followed_processes_remove(&rounds->followed, record->comm.pid);
	/* Only an idle source is sure to have given the forks so far. */
	bool is_idle = record->type == RECORD_IDLE;
	if (rounds->is_cut_short || (!is_idle && ++rounds->records % RECORDS_BETWEEN_CHECKS))
		return;
	if (ends_within(rounds, 0) || session->target_watch.is_outdated ||
	    (is_idle && finds_stranger(rounds))) {
		rounds->is_cut_short = true;
		rounds->closed_ns = clock_now_ns();
		live_stop(session->live);
	}
}

/* False if it cannot be written anew, as it must be with the ids of a later round. */
static bool relabel(struct rounds *rounds, const struct record *given)
{
	struct record *record = &rounds->record;
	*record = *given;
	if (!given->event)
		return true;
	record->event = rounds->source.recording->events.at[given->event->index];
	if (rounds->count == 1)
		return true;
	record->bytes = (struct bytes){ 0 };
	record->id = *vec_last(&record->event->ids);
	if (record->type == PERF_RECORD_LOST)
		record->lost.id = record->id;
	switch (record->type) {
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
	case PERF_RECORD_READ:
		return false;
	default:
		return true;
	}
}

static void end_round(struct rounds *rounds)
{
	struct session *session = rounds->session;
	struct live_result result = live_result(session->live);
	if (rounds->hooks->ended)
		rounds->hooks->ended(rounds->hooks);
	session_report_losses(session, NULL);
	session_probes_report(rounds->probes);
	session->past.lost += result.lost;
	session->past.end_time = result.end_time;
	session->past.signal = result.signal;
	rounds->is_over |= result.signal || session->is_stopped;
	close_stages(rounds, rounds->inner);
	followed_processes_drop(&rounds->followed);
	rounds->strangers.count = rounds->tried = rounds->seen = rounds->pause_ns = 0;
	AUTO(arena) scratch = { 0 };
	if (!rounds->is_cut_short && !ends_within(rounds, 0))
		log_notice("waiting for %s to start again",
			   names_text(&scratch, &session->options.target));
}

static void finish(struct rounds *rounds)
{
	struct live_result *result = &rounds->session->past;
	struct interrupt interrupt = interrupts_take(rounds->session->interrupts);
	interrupt.signal = result->signal = result->signal ?: interrupt.signal;
	if (rounds->workload)
		live_end_command(rounds->workload, &rounds->session->options, interrupt, result);
}

static struct error *rounds_next(struct source *source, const struct record **out)
{
	struct rounds *rounds = rounds_of(source);
	while (rounds->inner) {
		if (!rounds->is_announced)
			announce(rounds);
		const struct record *record;
		TRY(rounds->inner->next(rounds->inner, &record));
		if (!record) {
			end_round(rounds);
			break;
		}
		watch_over(rounds, record);
		*out = &rounds->record;
		if (relabel(rounds, record))
			return NULL;
	}
	rounds->record = (struct record){ .type = RECORD_IDLE };
	*out = rounds->is_over ? NULL : &rounds->record;
	if (*out)
		return wait_a_moment(rounds);
	finish(rounds);
	return NULL;
}

static void rounds_release(struct source *source)
{
	struct rounds *rounds = rounds_of(source);
	source_free(rounds->inner);
	workload_free(rounds->workload);
	recording_free(source->recording);
	event_requests_drop(&rounds->requests);
	followed_processes_drop(&rounds->followed);
	numbers_drop(&rounds->strangers);
	text_drop(&rounds->layout);
	error_free(rounds->failure);
	free(rounds);
}

/* The command only sets the duration, which is that of all rounds. */
static struct error *start_command(struct rounds *rounds)
{
	struct target *target = &rounds->session->options.target;
	if (!target->command)
		return NULL;
	TRY(workload_fork(target, rounds->session->interrupts, &rounds->workload));
	target->command = NULL;
	return workload_start(rounds->workload);
}

struct error *rounds_open(struct session *session, struct session_probes *probes,
			  struct round_hooks *hooks)
{
	struct target *target = &session->options.target;
	if (!target->waits)
		return open_stages(session, probes, hooks);
	/* The end of a round removes all of sonde's probes from the kernel. */
	if (session->has_probes && probes->requests.count)
		return error_new(ERR_USAGE, "--wait cannot trace probes and system calls together");
	TRY(session_probes_check(probes, session));
	TRY(session_hold_interrupts(session));
	struct rounds *rounds = NEW(struct rounds);
	*rounds = (struct rounds){ { NULL, rounds_next, rounds_release }, session, probes, hooks };
	session->source = &rounds->source;
	rounds->stack = session->options.stack;
	vec_each (request, &session->requests)
		vec_push(&rounds->requests, *request);
	const char *names = names_text(&session->arena, target);
	rounds->seen = look_for_processes(target);
	if (!target->pids.count)
		log_notice("waiting for %s to start", names);
	TRY(start_command(rounds));
	while (!rounds->inner && !rounds->is_over)
		TRY(wait_a_moment(rounds));
	if (rounds->inner) {
		rounds->source.recording = recording_copy(rounds->inner->recording);
		return NULL;
	}
	finish(rounds);
	return error_new(ERR_FAILED, "the wait for %s ended before anything was traced", names);
}
