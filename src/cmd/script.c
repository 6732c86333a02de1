#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/view_flags.h"
#include "session/script.h"

enum {
	FLAG_FULL_SOURCE_PATH = FLAG_FIRST_LONG,
	FLAG_SHOW_KERNEL_PATH,
	FLAG_NS,
	FLAG_RELTIME,
	FLAG_DELTATIME,
	FLAG_HEADER,
	FLAG_HEADER_ONLY,
	FLAG_SHOW_LOST,
	FLAG_SHOW_MMAP,
	FLAG_SHOW_TASK,
	FLAG_SHOW_SWITCH,
};

static const struct flag flags[] = {
	{ FLAG_INPUT, "input", "FILE", "the recording (default perf.data; - is standard input)",
	  'i' },
	{ 'F', "fields", "FIELD,...", "the fields to print; +FIELD adds, -FIELD removes" },
	{ 'G', "hide-call-graph", NULL, "print no stacks" },
	{ FLAG_ONLY_FRAMES, "max-stack", "N", "print at most N physical frames of each stack" },
	VIEW_INLINE_FLAGS,
	{ FLAG_DEMANGLE, "demangle", NULL, NULL },
	{ FLAG_NO_DEMANGLE, "no-demangle", NULL, "show names as the symbol table has them" },
	{ FLAG_FULL_SOURCE_PATH, "full-source-path", NULL, "show the folders of source files" },
	{ FLAG_SHOW_KERNEL_PATH, "show-kernel-path", NULL, "show modules by their files" },
	{ FLAG_NS, "ns", NULL, "show times to the nanosecond" },
	{ FLAG_RELTIME, "reltime", NULL, "count time from the first sample" },
	{ FLAG_DELTATIME, "deltatime", NULL, "count time from the sample before" },
	{ FLAG_HEADER, "header", NULL, "first print what the recording says of itself" },
	{ FLAG_HEADER_ONLY, "header-only", NULL, "print only that" },
	{ FLAG_ONLY_COMMS, "comms", "NAME,...", "only threads with these names", 'c' },
	{ FLAG_ONLY_PIDS, "pid", "PID,...", "only these processes" },
	{ FLAG_ONLY_TIDS, "tid", "TID,...", "only these threads" },
	{ FLAG_ONLY_CPUS, "cpu", "CPU,...", "only these CPUs, such as 0,2-5", 'C' },
	{ FLAG_ONLY_TIMES, "time", "START,STOP", "only this time; or a share, such as 10%/2" },
	{ FLAG_ONLY_SYMBOLS, "symbols", "NAME,...", "only samples in these functions", 'S' },
	{ FLAG_ONLY_DSOS, "dsos", "FILE,...", "only samples in these binaries" },
	{ FLAG_SHOW_LOST, "show-lost-events", NULL, "show where events were lost" },
	{ FLAG_SHOW_MMAP, "show-mmap-events", NULL, "show files being mapped" },
	{ FLAG_SHOW_TASK, "show-task-events", NULL, "show forks, new names and exits" },
	{ FLAG_SHOW_SWITCH, "show-switch-events", NULL, "show context switches" },
	DEBUG_DIR_FLAG,
	{ FLAG_SYMFS, "symfs", "FOLDER", "look for binaries under this folder" },
	{ FLAG_VMLINUX, "vmlinux", "FILE", "the kernel's image", 'k' },
	{ FLAG_KALLSYMS, "kallsyms", "FILE", "the kernel's symbols" },
	{ FLAG_ALWAYS_SO, "no-itrace", NULL, NULL }, /* sonde never decodes hardware traces */
	{ FLAG_FORCE, "force", NULL, "read files that belong to another user", 'f' },
	{ 'v', "verbose", NULL, "say more of what is done" },
};

static struct error *set_time_origin(struct script_options *script, enum time_origin origin)
{
	if (script->time_origin != TIME_FROM_BOOT && script->time_origin != origin)
		return error_new(ERR_USAGE, "--reltime and --deltatime cannot be used together");
	script->time_origin = origin;
	return NULL;
}

static struct error *take_flag(const struct given_flag *given, struct view *view,
			       struct script_request *request)
{
	struct script_options *script = &request->format;
	switch (given->id) {
	case 'F':
		return script_fields_parse(&script->fields, given->value);
	case FLAG_RELTIME:
		return set_time_origin(script, TIME_FROM_FIRST_SAMPLE);
	case FLAG_DELTATIME:
		return set_time_origin(script, TIME_FROM_PREVIOUS_SAMPLE);
	case FLAG_ONLY_TIMES: /* here it may be repeated */
		return filter_add_times(&view->window, given->value);
	case 'G':
		script->hide_stacks = true;
		break;
	case FLAG_FULL_SOURCE_PATH:
		script->full_source_path = true;
		break;
	case FLAG_SHOW_KERNEL_PATH:
		script->module_paths = true;
		break;
	case FLAG_NS:
		script->nanoseconds = true;
		break;
	case FLAG_HEADER:
		request->header = true;
		break;
	case FLAG_HEADER_ONLY:
		request->header = request->header_only = true;
		break;
	case FLAG_SHOW_LOST:
		script->side_bands |= SIDE_BAND_LOST;
		break;
	case FLAG_SHOW_MMAP:
		script->side_bands |= SIDE_BAND_MMAP;
		break;
	case FLAG_SHOW_TASK:
		script->side_bands |= SIDE_BAND_TASK;
		break;
	case FLAG_SHOW_SWITCH:
		script->side_bands |= SIDE_BAND_SWITCH;
		break;
	default:
		return view_flag(view, given);
	}
	return NULL;
}

static struct error *run(struct invocation *call)
{
	AUTO(view) view = view_defaults(call->as_perf);
	view.machine.shows_interpreter = true;
	struct script_request request = { 0 };
	vec_each (given, &call->flags)
		TRY(take_flag(given, &view, &request));
	TRY(invocation_limit_operands(call, 0));

	AUTO(output) output = output_on(STDOUT_FILENO, "standard output");
	view.reader.no_progress = output.is_terminal;
	AUTO(source) *source = NULL;
	struct error *err = reader_open(&view.reader, &source);
	if (err) {
		call->status = ERR_FAILED;
		return err;
	}
	return script_run(source, &view, &request, &output);
}

const struct command command_script = {
	.name = "script",
	.summary = "Print a recording's samples, with their values and stacks",
	.usage = "[OPTION...]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.perf_only =
		"-a --all-cpus -d --debug-mode -D --dump-raw-trace -g --gen-script -I --show-info "
		"-L --Latency -l --list -s --script --addr-range --addr2line --call-ret-trace "
		"--call-trace --demangle-kernel --dlarg --dlfilter --dump-unsorted-raw-trace "
		"--graph-function --guest-code --guestkallsyms --guestmodules --guestmount "
		"--guestvmlinux --insn-trace --itrace --list-dlfilters --max-blocks "
		"--per-event-dump --show-bpf-events --show-cgroup-events "
		"--show-namespace-events --show-on-off-events --show-round-events "
		"--show-text-poke-events --stitch-lbr --stop-bt --switch-off --switch-on --xed",
	.run = run,
};
