#include <sys/utsname.h>
#include <unistd.h>

#include "backend/backend.h"
#include "base/file.h"
#include "base/words.h"
#include "binary/binary.h"
#include "binary/cache.h"
#include "cmd/commands.h"
#include "kernel/abilities.h"
#include "selftest/debug_info.h"

#define NAME_WIDTH 28

static struct error *has_debuginfod(void)
{
	TRY(debuginfod_check());
	const char *servers = getenv("DEBUGINFOD_URLS");
	if (servers && *servers)
		return NULL;
	return error_hint(error_new(ERR_NOT_FOUND, "no server is set"),
			  "export DEBUGINFOD_URLS=URL, with your distribution's server; "
			  "sudo -E keeps it");
}

static struct error *has_cache(void)
{
	AUTO(arena) scratch = { 0 };
	const char *folder = cache_folder(&scratch);
	if (folder && access(access(folder, F_OK) == 0 ? folder : path_folder(&scratch, folder),
			     W_OK | X_OK) == 0)
		return NULL;
	return error_hint(error_new(ERR_PERMISSION, "%s, so a rebuild spoils a recording",
				    folder ? arena_printf(&scratch, "cannot write to %s", folder)
					   : "there is none"),
			  "export PERF_BUILDID_DIR=FOLDER");
}

static const struct check {
	const char *name;
	MUST_USE struct error *(*run)(void);
} checks[] = {
	{ "Profile your own programs", can_sample_own_programs },
	{ "Profile the kernel", can_sample_kernel },
	{ "Watch all processes", can_watch_all_processes },
	{ "Hardware counters", can_count_hardware },
	{ "Large ring buffers", can_lock_large_buffers },
	{ "Count every lost sample", can_count_all_losses },
	{ "Follow children fully", can_read_counts_of_children },
	{ "Deep and Python stacks", can_capture_stacks },
	{ "Wakers under --wall", can_visit_threads },
	{ "Tracepoints", can_use_tracepoints },
	{ "System calls' data", can_copy_syscall_data },
	{ "Probes in programs", can_probe_programs },
	{ "Probes in the kernel", can_probe_kernel },
	{ "Kernel symbols", can_name_kernel_code },
	{ "Kernel types (BTF)", has_kernel_btf },
	{ "Kernel debug info", has_kernel_debug_info },
	{ "Debug info for libc", has_libc_debug_info },
	{ "Downloads from debuginfod", has_debuginfod },
	{ "Build-id cache", has_cache },
};

static void add_verdict(const struct check *check, struct text *out)
{
	AUTO(error) *lack = check->run();
	text_printf(out, "%-*s%s", NAME_WIDTH, check->name, lack ? "no: " : "yes");
	text_add_name(out, lack ? lack->text : "");
	text_add_char(out, '\n');
	char *rest = lack ? lack->hint : NULL;
	for (const char *fix; rest && (fix = next_line(&rest));) {
		text_printf(out, "%*sfix: ", NAME_WIDTH, "");
		text_add_name(out, fix);
		text_add_char(out, '\n');
	}
}

static void add_engine(struct text *out)
{
	AUTO(arena) scratch = { 0 };
	const struct backend *backend;
	const char *passed_over;
	AUTO(error) *lack = can_probe_programs();
	if (!lack)
		lack = backend_choose(&scratch, "auto", NULL, &backend, &passed_over);
	text_printf(out, "\n%-*s%s", NAME_WIDTH, "Engine for --probe",
		    lack ? "none" : backend->name);
	text_add(out, ", since ");
	text_add_name(out, lack ? lack->text : passed_over ?: "the kernel allows all that it needs");
	text_add_char(out, '\n');
}

static struct error *run(struct invocation *call)
{
	TRY(invocation_limit_operands(call, 0));
	struct utsname system = { 0 };
	uname(&system);
	AUTO(text) report = { 0 };
	text_printf(&report, "sonde " SONDE_VERSION " on Linux %s, %s, as %s\n\n", system.release,
		    system.machine, geteuid() == 0 ? "root" : "an ordinary user");
	for (size_t i = 0; i < COUNT(checks); i++)
		add_verdict(&checks[i], &report);
	add_engine(&report);
	return print_text(&report);
}

static const struct flag flags[] = {
	{ 'v', "verbose", NULL, "say which files are tried" },
};

const struct command command_doctor = {
	.name = "doctor",
	.summary = "Say what this machine allows, and how to fix each lack",
	.usage = "[-v]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.run = run,
};
