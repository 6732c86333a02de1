#include "session/top.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "profile/live_profile.h"
#include "session/wall_clock.h"

#define FIRST_DELAY (NS_PER_S / 2)
#define KEY_INTERVAL (20 * NS_PER_MS)
#define SAMPLES_BETWEEN_CLOCK_READS 64
/* The bound on memory: the profile is trimmed to half of this whenever it gets there. */
#define MOST_TALLIES ((size_t)1 << 16)
/* Past this, symbols and debug info are let go. Loading a large program's goes well over it. */
#define MEMORY_BUDGET ((size_t)48 << 20)
#define BACKLOG_PER_CPU ((size_t)2 << 20)
/* A full ring is copied whole. A quarter of it is the deepest stack. */
#define LARGEST_RING ((size_t)8 << 20)
#define DEFAULT_TEXT_ROWS 20
#define TEXT_HEADING_ROWS 9

void top_drop(struct top *top)
{
	browser_free(top->browser);
	output_drop(&top->output);
	profile_free(top->profile);
	machine_free(top->machine);
	columns_drop(&top->columns);
	view_drop(&top->view);
	session_drop(&top->session);
}

static struct error *open_session(struct top *top)
{
	/* Small pieces, so that each update has nearly all of a long wait so far. */
	return top->wall ? wall_clock_open(&top->session, top->delay / 8)
			 : session_open(&top->session);
}

/* The command is forked as the session opens, and must not share the browser's keys and screen. */
static struct error *open_away_from_terminal(struct top *top)
{
	AUTO_FD null = open("/dev/null", O_RDWR | O_CLOEXEC);
	AUTO_FD input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	AUTO_FD output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (null < 0 || input < 0 || output < 0)
		return error_errno(errno, "cannot set the terminal aside");
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	struct error *err = open_session(top);
	dup2(input, STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	return err;
}

static struct error *start(struct top *top)
{
	struct view *view = &top->view;
	bool browsing = view_uses_terminal(view);
	view->machine.live = view->display.live = true;
	size_t cpus = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
	top->session.options.most_backlog = MIN(MAX(cpus, 4), 128) * BACKLOG_PER_CPU;
	top->session.options.largest_ring = LARGEST_RING;
	top->session.naming = &view->machine;
	TRY(browsing ? open_away_from_terminal(top) : open_session(top));
	const struct recording *recording = top->session.source->recording;
	const struct target *target = &top->session.options.target;
	TRY(filter_prepare(&view->window, recording));
	if (!view->sort && !view->fields && !top->wall && !recording->events.at[0]->tracepoint)
		view->sort = target->system_wide ? "comm,dso,symbol" : "dso,symbol";
	TRY(view_choose_columns(view, recording, &top->columns));
	/* The wall clock's samples come late, when the session's machine has moved on. */
	top->machine = top->wall ? machine_new_beside(top->session.machine) : NULL;
	top->profile = profile_new(recording, top->machine ?: top->session.machine, &view->profile);
	TRY(output_open(NULL, &top->output));
	TRY(live_start(top->session.live));
	if (browsing && error_warn(browser_open(top->profile, &view->display, &top->browser)))
		browser_update(top->browser, "");
	top->next_update =
		clock_now_ns() + (top->browser ? MIN(top->delay, FIRST_DELAY) : top->delay);
	return NULL;
}

static size_t rows_that_fit(const struct output *output)
{
	struct winsize size;
	if (ioctl(output->fd, TIOCGWINSZ, &size) != 0 || size.ws_row <= TEXT_HEADING_ROWS)
		return DEFAULT_TEXT_ROWS;
	return size.ws_row - TEXT_HEADING_ROWS;
}

static struct error *print_tables(struct top *top, const char *note)
{
	const struct browser_options *display = &top->view.display;
	struct table_style style = display->table;
	style.row_limit = style.row_limit ? style.row_limit : rows_that_fit(&top->output);
	AUTO(arena) scratch = { 0 };
	AUTO(event_groups) groups = { 0 };
	event_groups_find(&scratch, top->profile, display->grouping, &groups);
	if (!groups.count)
		text_add(&top->output.text, "# No samples\n\n");
	vec_each (group, &groups) {
		AUTO(ranking) *ranking = ranking_new(top->profile, *group, &display->ranking);
		TRY(report_write(ranking, &style, note, &top->output));
	}
	return output_flush(&top->output);
}

static struct error *show(struct top *top)
{
	uint64_t lost = live_result(top->session.live).lost;
	AUTO_FREE char *note = memory_printf(", lost: %" PRIu64, lost);
	if (!top->browser)
		return print_tables(top, lost ? note : "");
	browser_update(top->browser, lost ? note : "");
	return NULL;
}

static struct error *attend_to_user(struct top *top)
{
	uint64_t now = clock_now_ns();
	if (now >= top->next_update) {
		TRY(show(top));
		profile_fade(top->profile, top->kept_eighths);
		top->next_update = clock_now_ns() + top->delay;
	}
	if (top->browser && now >= top->next_keys) {
		top->quit = !browser_interact(top->browser);
		top->next_keys = now + KEY_INTERVAL;
	}
	return NULL;
}

static struct error *watch(struct top *top)
{
	struct source *source = top->session.source;
	for (uint64_t count = 0; !top->quit; count++) {
		const struct record *record;
		TRY(source->next(source, &record));
		if (!record)
			break;
		if (top->machine)
			machine_apply(top->machine, record);
		if (record->type == PERF_RECORD_SAMPLE)
			view_add_sample(&top->view, top->profile, record);
		machine_shed(top->session.machine, MEMORY_BUDGET);
		if (top->profile->tallies.count >= MOST_TALLIES)
			profile_trim(top->profile, MOST_TALLIES / 2);
		if (record->type == RECORD_IDLE || count % SAMPLES_BETWEEN_CLOCK_READS == 0)
			TRY(attend_to_user(top));
	}
	return NULL;
}

/* Says why the view ended, and passes on the command's failure. */
static int report_end(const struct live_result *result)
{
	int status = result->command_status;
	if (WIFSIGNALED(status))
		log_notice("the command was ended by a signal: %s", strsignal(WTERMSIG(status)));
	else if (status)
		log_notice("the command exited with status %d", WEXITSTATUS(status));
	else if (result->signal)
		log_notice("stopped by a signal: %s", strsignal(result->signal));
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

struct error *top_run(struct top *top, int *exit_code)
{
	TRY(start(top));
	TRY(watch(top));
	if (top->browser)
		top->view.display.table.graph.layout = LAYOUT_NONE; /* one screen's worth */
	browser_free(TAKE(top->browser));
	if (top->quit)
		return NULL;
	TRY(show(top)); /* what was last seen stays on the terminal */
	session_report_losses(&top->session, NULL);
	struct live_result result = live_result(top->session.live);
	*exit_code = report_end(&result);
	return NULL;
}
