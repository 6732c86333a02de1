#include "base/log.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define PROGRESS_DELAY_NS (500 * NS_PER_MS)
#define PROGRESS_INTERVAL_NS (100 * NS_PER_MS)
#define ERASE_LINE "\r\033[K"

static enum log_level current_level = LOG_NORMAL;
static bool hints_shown = true;
static atomic_bool progress_drawn;

void log_set_level(enum log_level level)
{
	current_level = level;
}

enum log_level log_level(void)
{
	return current_level;
}

void log_set_hints(bool shown)
{
	hints_shown = shown;
}

static void erase_progress(void)
{
	if (atomic_exchange(&progress_drawn, false))
		fputs(ERASE_LINE, stderr);
}

PRINTF(2, 0) static void print(const char *prefix, const char *format, va_list list)
{
	AUTO_FREE char *message = memory_vprintf(format, list);
	AUTO(text) line = { 0 };
	text_add(&line, prefix);
	text_add_printable_lines(&line, message, strlen(message));
	text_add_char(&line, '\n');
	erase_progress();
	file_write_fully(STDERR_FILENO, line.at, line.count);
}

#define DEFINE_LOG(name, level, prefix)      \
	void name(const char *format, ...)   \
	{                                    \
		if (current_level < (level)) \
			return;              \
		va_list list;                \
		va_start(list, format);      \
		print(prefix, format, list); \
		va_end(list);                \
	}

DEFINE_LOG(log_error, LOG_QUIET, "")
DEFINE_LOG(log_notice, LOG_NORMAL, "")
DEFINE_LOG(log_warning, LOG_NORMAL, "Warning: ")
DEFINE_LOG(log_debug, LOG_VERBOSE, "")

void log_hints(const char *lines)
{
	while (hints_shown && lines && *lines) {
		size_t size = strcspn(lines, "\n");
		log_notice("  hint: %.*s", (int)size, lines);
		lines += size + (lines[size] != '\0');
	}
}

/* A pager that shows the output, or the shell's prompt, turns line editing off. */
static bool terminal_is_taken(void)
{
	struct termios modes;
	return tcgetattr(STDERR_FILENO, &modes) != 0 || !(modes.c_lflag & ICANON);
}

void progress_update(struct progress *progress, uint64_t done, uint64_t total)
{
	uint64_t now = clock_now_ns();
	if (now < progress->next_draw_ns)
		return;
	if (!progress->next_draw_ns) {
		bool wanted = current_level > LOG_QUIET && isatty(STDERR_FILENO);
		progress->next_draw_ns = wanted ? now + PROGRESS_DELAY_NS : UINT64_MAX;
		return;
	}
	progress->next_draw_ns = now + PROGRESS_INTERVAL_NS;
	if (terminal_is_taken())
		return;
	if (total)
		fprintf(stderr, ERASE_LINE "%s: %.0f%%", progress->what,
			100.0 * (double)done / (double)total);
	else
		fprintf(stderr, ERASE_LINE "%s: %" PRIu64 " MiB", progress->what, done >> 20);
	progress_drawn = true;
}

void progress_drop(struct progress *progress UNUSED)
{
	erase_progress();
}
