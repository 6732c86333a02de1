#include "session/stat.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"

#define INTERVALS_PER_HEADING 25

static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

struct error *stat_choose_events(struct session *session, const struct stat_options *options)
{
	if (options->counts_nothing) {
		session->requests.count = 0;
		return NULL;
	}
	if (!session->requests.count) {
		TRY(session_add_events(session, target_is_cpus(&session->options.target)
							? "cpu-clock"
							: "task-clock"));
		TRY(session_add_events(session, "context-switches,cpu-migrations,page-faults,"
						"cycles,instructions,branches,branch-misses"));
	}
	for (size_t i = 0; i < MIN(options->detail, COUNT(detailed_events)); i++)
		TRY(session_add_events(session, detailed_events[i]));
	session_settle_events(session);
	return NULL;
}

/* As in file_create, a link is followed only if it is the user's own or root's. */
static bool can_append(const char *path, int *how)
{
	struct stat info;
	if (lstat(path, &info) != 0)
		return false;
	bool follows = S_ISLNK(info.st_mode) && (info.st_uid == 0 || info.st_uid == geteuid());
	*how = O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC | (follows ? 0 : O_NOFOLLOW);
	return (!follows || stat(path, &info) == 0) && S_ISREG(info.st_mode);
}

static struct error *open_output(const struct stat_options *options, struct output *out)
{
	if (!options->path) {
		int fd = options->log_fd ? (int)options->log_fd : STDERR_FILENO;
		*out = output_on(fd, options->log_fd ? "the --log-fd" : "standard error");
		int mode = fcntl(fd, F_GETFL);
		return mode < 0 || (mode & O_ACCMODE) == O_RDONLY
			       ? error_errno(EBADF, "cannot write to %s", out->name)
			       : NULL;
	}
	int how;
	if (options->append && can_append(options->path, &how)) {
		int fd = open(options->path, how);
		if (fd < 0)
			return error_errno(errno, "cannot append to %s", options->path);
		*out = output_on(fd, options->path);
		out->owns_fd = true;
	} else {
		TRY(output_open(options->path, out));
	}
	char date[32];
	if (!options->style.json)
		text_printf(&out->text, "# started on %s\n",
			    ctime_r(&(time_t){ time(NULL) }, date));
	return NULL;
}

static struct error *print_intervals(struct counting *counting, const struct stat_options *options,
				     uint64_t limit_ns, struct output *out)
{
	AUTO(counts) counts = { 0 };
	uint64_t step = options->interval_ms * NS_PER_MS, start = options->delay_ms * NS_PER_MS;
	uint64_t last = start;
	for (uint64_t done = 0, due = start + step;; done++) {
		bool goes_on = counting_wait(counting, MIN(due, limit_ns)) && due < limit_ns;
		uint64_t now = counting_result(counting).elapsed_ns;
		AUTO(count_table) table = { 0 };
		counting_read(counting, &counts);
		count_table_add(&table, &counts, now - MIN(last, now - 1));
		if (done % INTERVALS_PER_HEADING == 0)
			counts_print_interval_heading(&options->style, &out->text);
		count_table_print(&table, &options->style, now, &out->text);
		TRY(output_flush(out));
		if (!goes_on || done + 1 == options->interval_count)
			return NULL;
		last = now;
		due = start + ROUND_UP(now + 1 - start, step);
	}
}

static struct error *run_once(struct session *session, const struct stat_options *options,
			      struct output *out, struct count_table *table,
			      struct counting_result *result)
{
	if (options->sync)
		sync();
	AUTO(counting) *counting = NULL;
	TRY(counting_start(&session->requests, &options->counting, &session->arena, &counting));
	uint64_t delay_ns = options->delay_ms * NS_PER_MS;
	uint64_t limit_ns =
		options->timeout_ms ? delay_ns + options->timeout_ms * NS_PER_MS : UINT64_MAX;
	if (delay_ns && counting_wait(counting, delay_ns))
		counting_enable(counting);
	if (options->interval_ms)
		TRY(print_intervals(counting, options, limit_ns, out));
	else
		counting_wait(counting, limit_ns);
	counting_stop(counting);
	*result = counting_result(counting);

	/* A run that was interrupted would spoil the mean of the whole ones. */
	if (result->signal && table->elapsed_ns.count > 0)
		return NULL;
	AUTO(counts) counts = { 0 };
	counting_read(counting, &counts);
	count_table_add(table, &counts,
			result->elapsed_ns - (result->elapsed_ns > delay_ns ? delay_ns : 0));
	return NULL;
}

struct error *stat_run(struct session *session, struct stat_options *options,
		       struct counting_result *result)
{
	const struct target *target = &session->options.target;
	AUTO(output) out = { .fd = -1 };
	AUTO(count_table) table = { 0 };
	TRY(open_output(options, &out));
	TRY(session_hold_interrupts(session));
	options->style.shows_noise = options->runs != 1 && !options->interval_ms;
	options->counting.target = target;
	options->counting.interrupts = session->interrupts;
	options->counting.split = options->style.split;
	options->counting.starts_stopped = options->delay_ms > 0;
	for (uint64_t done = 0; !result->signal && (!options->runs || done < options->runs);
	     done++) {
		TRY(run_once(session, options, &out, &table, result));
		if (WIFSIGNALED(result->command_status))
			log_notice("%s: %s", target->command[0],
				   strsignal(WTERMSIG(result->command_status)));
	}
	if (options->interval_ms)
		return NULL;
	counts_print_title(&table, &options->style, target, &out.text);
	count_table_print(&table, &options->style, 0, &out.text);
	counts_print_times(&table, &options->style, target_is_command(target) ? result : NULL,
			   &out.text);
	return output_flush(&out);
}
