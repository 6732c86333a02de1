#include "kernel/loader_stop.h"

#include <elf.h>
#include <errno.h>
#include <link.h>
#include <linux/hw_breakpoint.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/maps.h"
#include "base/words.h"
#include "binary/symbols.h"
#include "kernel/counter.h"
#include "kernel/system_files.h"

#define EXEC_STOP (SIGTRAP | PTRACE_EVENT_EXEC << 8)
#define WORDS_BEFORE_STATE 3 /* in a struct r_debug */

/* What the loader offers debuggers, at run time. */
struct loader_hooks {
	uint64_t function; /* it calls this before and after it changes the list of files; or 0 */
	uint64_t state; /* says which of the two; 0 for a loader that calls it just once */
};

struct error *loader_stop_seize(int pid)
{
	if (ptrace(PTRACE_SEIZE, pid, 0L, (long)(PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL)) == 0)
		return NULL;
	return error_hint(error_errno(errno, "cannot stop it at its start with ptrace"),
			  "start it yourself, and attach with -p");
}

/* Other signals are passed on. */
static struct error *await_stop(int pid, int wanted)
{
	for (;;) {
		siginfo_t info;
		if (TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT)) != 0 ||
		    info.si_code != CLD_TRAPPED)
			return error_new(ERR_NOT_FOUND, "it ended before its files were loaded");
		if (info.si_status == wanted)
			return NULL;
		ptrace(PTRACE_CONT, pid, 0L, (long)(info.si_status >> 8 ? 0 : info.si_status));
	}
}

/* 0 if it has no such entry. */
static uint64_t auxiliary_value(int pid, const struct arch *arch, uint64_t type)
{
	AUTO_FREE char *path = memory_printf("/proc/%d/auxv", pid);
	AUTO(text) pairs = { 0 };
	error_tolerate(file_read(path, &pairs));
	struct cursor c =
		cursor_over((struct bytes){ (const uint8_t *)pairs.at, pairs.count }, false);
	while (c.left && !c.failed) {
		uint64_t key = arch->word_size == 8 ? cursor_u64(&c) : cursor_u32(&c);
		uint64_t value = arch->word_size == 8 ? cursor_u64(&c) : cursor_u32(&c);
		if (key == type)
			return value;
	}
	return 0;
}

static struct loader_hooks hooks_in(struct binary *loader, uint64_t bias)
{
	struct loader_hooks hooks = { 0 };
	const struct symbols *symbols = binary_symbols(loader);
	vec_each (symbol, symbols) {
		if (starts_with(symbol->name, "_dl_debug_state"))
			hooks.function = bias + symbol->address + symbol->local_entry;
		else if (strcmp(symbol->name, "_r_debug") == 0 ||
			 starts_with(symbol->name, "_r_debug@"))
			hooks.state = bias + symbol->address +
				      (uint64_t)WORDS_BEFORE_STATE * binary_arch(loader)->word_size;
	}
	return hooks;
}

/* None for a static program. */
static struct loader_hooks find_hooks(int pid)
{
	AUTO(text) maps = { 0 };
	error_tolerate(process_maps((uint64_t)pid, &maps));
	char *rest = text_string(&maps);
	for (struct maps_line line; maps_next(&rest, &line);) {
		AUTO(binary) *bin = NULL;
		if (line.path[0] == '/' && !line.offset &&
		    error_tolerate(binary_open(line.path, &(struct search){ 0 }, &bin)) &&
		    binary_arch(bin) &&
		    auxiliary_value(pid, binary_arch(bin), AT_BASE) == line.start)
			return hooks_in(bin, line.start);
	}
	return (struct loader_hooks){ 0 };
}

static int open_trap(int pid, uint64_t address)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = address,
		.bp_len = arch_host()->instruction_sizes_vary ? sizeof(long) : HW_BREAKPOINT_LEN_4,
		.sample_period = 1,
		.exclude_kernel = true,
		.exclude_hv = true,
		.remove_on_exec = true,
		.sigtrap = true,
	};
	return event_open(&attr, pid, -1, -1, 0);
}

/* The kernel would silently run it without its privileges. */
static struct error *check_privileges(int pid)
{
	AUTO_FREE char *path = memory_printf("/proc/%d/exe", pid);
	struct stat program;
	if (geteuid() && (stat(path, &program) != 0 || program.st_mode & (S_ISUID | S_ISGID)))
		return error_new(ERR_PERMISSION,
				 "only root can stop a setuid, setgid or unreadable program");
	return NULL;
}

struct error *loader_stop_reach(int pid)
{
	TRY(await_stop(pid, EXEC_STOP));
	TRY(check_privileges(pid));
	struct loader_hooks hooks = find_hooks(pid);
	/* Without the trap, it stays at the loader's own start, where only the program is mapped.
	 */
	AUTO_FD trap = hooks.function ? open_trap(pid, hooks.function) : -1;
	for (uint64_t state = RT_ADD; trap >= 0 && state != RT_CONSISTENT;) {
		ptrace(PTRACE_CONT, pid, 0L, 0L);
		TRY(await_stop(pid, SIGTRAP));
		if (!hooks.state ||
		    !process_read_number((uint64_t)pid, hooks.state, sizeof(int), &state))
			break;
	}
	return NULL;
}

void loader_stop_release(int pid)
{
	ptrace(PTRACE_DETACH, pid, 0L, 0L);
}
