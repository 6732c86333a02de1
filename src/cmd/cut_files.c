#include "cmd/cut_files.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/maps.h"
#include "cmd/ending.h"
#include "tui/screen.h"

/* NULL if there is none. The name lies in `maps`. */
static const char *file_mapped_at(uintptr_t address, struct text *maps)
{
	error_tolerate(file_read("/proc/self/maps", maps));
	char *rest = text_string(maps);
	for (struct maps_line line; maps_next(&rest, &line);) {
		if (address >= line.start && address < line.end && line.inode)
			return line.path;
	}
	return NULL;
}

/* The fault comes from this thread's own read of a file, never from within malloc, so the handler
 * may allocate. It cannot return: what was checked in that file no longer holds. */
static void on_bus_error(int number, siginfo_t *info, void *context UNUSED)
{
	static atomic_flag is_reported = ATOMIC_FLAG_INIT;
	AUTO(text) maps = { 0 };
	const char *path = info->si_code == BUS_ADRERR
				   ? file_mapped_at((uintptr_t)info->si_addr, &maps)
				   : NULL;
	if (!path)
		exit_abruptly(W_EXITCODE(0, number));
	while (atomic_flag_test_and_set(&is_reported))
		pause(); /* another thread is ending the process */
	screen_abandon();
	log_error("%s was cut short, or became unreadable, while sonde was reading it", path);
	log_hints("try again when nothing is writing to it, or work on a copy");
	exit_abruptly(W_EXITCODE(ERR_INVALID, 0));
}

void cut_files_catch(void)
{
	sigaction(SIGBUS,
		  &(struct sigaction){ .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO },
		  NULL);
}
