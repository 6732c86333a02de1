#include "cmd/probe.h"

#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "binary/kernel_files.h"
#include "cmd/commands.h"

enum {
	FLAG_EXTERNS = FLAG_FIRST_LONG,
	FLAG_RANGE,
	FLAG_NO_INLINES,
	FLAG_MAX_PROBES,
	FLAG_NAME_FILTER,
	FLAG_DEMANGLE_KERNEL,
	FLAG_TARGET_NS,
};

static const struct flag flags[] = {
	{ 'a', "add", "SPEC", "add a probe: [[GROUP:]EVENT=]PLACE [[NAME=]VALUE[:TYPE]]..." },
	{ 'd', "del", "[GROUP:]EVENT", "remove probes; globs are allowed" },
	{ 'l', "list", "[[GROUP:]EVENT]", "list the probes that the kernel has" },
	{ 'D', "definition", "SPEC", "print a probe's definition for tracefs, and add nothing" },
	{ 'L', "line", "FUNC|FILE[:LINES]", "show source, and number the lines that take a probe" },
	{ 'V', "vars", "PLACE", "list the variables that a probe there can read" },
	{ 'F', "funcs", "[FILTER]", "list functions; with '%*', SDT markers" },
	{ 'x', "exec", "FILE", "probe this program or library" },
	{ 'm', "module", "NAME|FILE", "probe this kernel module" },
	{ 'k', "vmlinux", "FILE", "the kernel's debug file" },
	{ 's', "source", "FOLDER", "where the source is" },
	DEBUG_DIR_FLAG,
	{ FLAG_SYMFS, "symfs", "FOLDER", "look for debug files under this folder" },
	{ FLAG_TARGET_NS, "target-ns", "PID", "take -x as this process sees it, in its container" },
	{ FLAG_EXTERNS, "externs", NULL, "with -V, list globals too" },
	{ FLAG_RANGE, "range", NULL, "with -V, show where each variable is live" },
	{ FLAG_NAME_FILTER, "filter", "FILTER", "with -V, -F or -l, only these names: 'a* & !*b'" },
	{ FLAG_NO_DEMANGLE, "no-demangle", NULL, "with -F, list names as the file has them" },
	{ FLAG_DEMANGLE, "demangle", NULL, NULL },
	{ FLAG_DEMANGLE_KERNEL, "demangle-kernel", NULL, NULL },
	{ FLAG_NO_INLINES, "no-inlines", NULL, "leave out inlined copies" },
	{ FLAG_MAX_PROBES, "max-probes", "N", "allow a spec this many sites (default 128)" },
	{ 'f', "force", NULL, "number an event whose name is taken" },
	{ 'n', "dry-run", NULL, "change nothing in the kernel" },
	{ 'v', "verbose", NULL, "say which files are read, and what is written" },
	{ 'q', "quiet", NULL, "print only errors" },
};

static struct error *show_lines(struct probe_job *job)
{
	AUTO(text) listing = { 0 };
	vec_each (request, &job->requests) {
		struct spec spec;
		struct probe_binary *probed;
		TRY(spec_parse_lines(&job->arena, request->text, &spec));
		TRY(probe_binaries_get(&job->binaries, request->path, request->module, &probed));
		TRY(list_lines(probed, &spec, &listing));
	}
	return print_text(&listing);
}

static struct error *show_variables(struct probe_job *job)
{
	TRY(name_filter_parse(&job->arena, job->filter ?: "!__k???tab_* & !__crc_*",
			      &job->listing.filter));
	job->listing.sites.only_to_list = true;
	AUTO(text) listing = { 0 };
	vec_each (request, &job->requests) {
		struct spec spec;
		struct probe_binary *probed;
		TRY(spec_parse(&job->arena, request->text, &spec));
		TRY(probe_binaries_get(&job->binaries, request->path, request->module, &probed));
		TRY(list_variables(probed, &spec, &job->listing, &listing));
	}
	return print_text(&listing);
}

static struct error *show_functions(struct probe_job *job)
{
	AUTO(text) listing = { 0 };
	vec_each (request, &job->requests) {
		const char *wanted = request->text ?: job->filter ?: "!_*";
		const struct name_filter *filter;
		struct probe_binary *probed;
		TRY(name_filter_parse(&job->arena, wanted, &filter));
		TRY(probe_binaries_get(&job->binaries, request->path, request->module, &probed));
		TRY(list_functions(probed, filter, !job->no_demangle, wanted[0] == '%', &listing));
	}
	return print_text(&listing);
}

static const struct action {
	int letter;
	const char *perf_closing_line;
	struct error *(*run)(struct probe_job *job);
} actions[] = {
	{ 'a', "  Error: Failed to add events.", probe_add },
	{ 'D', "  Error: Failed to add events.", probe_print_definitions },
	{ 'd', "  Error: Failed to delete events.", probe_delete },
	{ 'l', "  Error: Failed to show event list.", probe_list },
	{ 'L', "  Error: Failed to show lines.", show_lines },
	{ 'V', "  Error: Failed to show vars.", show_variables },
	{ 'F', "  Error: Failed to show functions.", show_functions },
};

static const struct action *action_of(int letter)
{
	for (size_t i = 0; i < COUNT(actions); i++) {
		if (actions[i].letter == letter)
			return &actions[i];
	}
	return NULL;
}

struct parsing {
	struct probe_job *job;
	const struct action *action;
};

static struct error *add_request(struct parsing *parsing, int letter, const char *text)
{
	if (parsing->action && parsing->action->letter != letter)
		return error_new(ERR_USAGE, "Error: switch `%c' cannot be used with switch `%c'",
				 letter, parsing->action->letter);
	parsing->action = action_of(letter);
	if (text || letter != 'l')
		probe_requests_add(&parsing->job->requests, text);
	return NULL;
}

static struct error *take_flag(struct parsing *parsing, const struct given_flag *given)
{
	struct probe_job *job = parsing->job;
	struct probe_binary_options *options = &job->binaries.options;
	uint64_t number;
	switch (given->id) {
	case 'x':
	case 'm':
		probe_requests_set_file(&job->requests, given->value, given->id == 'm');
		break;
	case 'k':
		options->vmlinux = given->value;
		break;
	case 's':
		options->source_tree = given->value;
		break;
	case FLAG_DEBUG_DIR:
		return flag_folder(given, &job->arena, &options->debug_folders);
	case FLAG_SYMFS:
		options->symfs = given->value;
		break;
	case FLAG_TARGET_NS:
		TRY(flag_number(given, 1, INT32_MAX, &number));
		options->namespace_pid = (int)number;
		break;
	case FLAG_MAX_PROBES:
		TRY(flag_number(given, 0, MOST_SITES, &number));
		job->listing.sites.most = number ?: DEFAULT_MAX_SITES;
		break;
	case FLAG_NAME_FILTER:
		job->filter = given->value;
		break;
	case FLAG_DEMANGLE:
	case FLAG_NO_DEMANGLE:
		job->no_demangle = given->id == FLAG_NO_DEMANGLE;
		break;
	case 'q':
	case 'v':
		if (log_level() == (given->id == 'q' ? LOG_VERBOSE : LOG_QUIET))
			return error_new(ERR_USAGE, "Error: -v and -q are exclusive.");
		break;
	default:
		job->listing.with_globals |= given->id == FLAG_EXTERNS;
		job->listing.with_ranges |= given->id == FLAG_RANGE;
		job->listing.sites.no_inlines |= given->id == FLAG_NO_INLINES;
		job->force |= given->id == 'f';
		job->dry_run |= given->id == 'n';
	}
	return action_of(given->id) ? add_request(parsing, given->id, given->value) : NULL;
}

/* The operands are one spec, after an absolute path that stands for -x or -m. */
static struct error *take_operands(struct parsing *parsing, char *const *operands)
{
	if (*operands && operands[0][0] == '/' && access(*operands, F_OK) == 0) {
		probe_requests_set_file(&parsing->job->requests, *operands,
					is_module_file(*operands));
		operands++;
	}
	if (!*operands)
		return NULL;
	if (parsing->action && parsing->action->letter != 'a')
		return error_hint(error_new(ERR_USAGE, "Error: unexpected argument '%s' after -%c",
					    *operands, parsing->action->letter),
				  "put quotes around a spec that has spaces");
	AUTO(text) spec = { 0 };
	for (; *operands; operands++)
		text_printf(&spec, "%s%s", spec.count ? " " : "", *operands);
	return add_request(parsing, 'a', arena_strdup(&parsing->job->arena, text_string(&spec)));
}

static void probe_job_drop(struct probe_job *job)
{
	probe_binaries_drop(&job->binaries);
	probe_requests_drop(&job->requests);
	arena_drop(&job->arena);
}

static struct error *run(struct invocation *call)
{
	AUTO(probe_job) job = { .listing.sites.most = DEFAULT_MAX_SITES, .as_perf = call->as_perf };
	struct parsing parsing = { &job };
	vec_each (given, &call->flags)
		TRY(take_flag(&parsing, given));
	TRY(take_operands(&parsing, call->operands));
	if (!parsing.action) {
		AUTO(text) help = { 0 };
		command_help(call->command, &help);
		return error_new(ERR_USAGE, "%s", text_string(&help));
	}
	int letter = parsing.action->letter;
	if (!probe_requests_finish(&job.requests) && letter != 'd' && letter != 'l')
		return error_new(ERR_USAGE, "Error: no probe follows the last -x or -m");
	job.binaries.options.must_be_running = letter == 'a' || letter == 'l';
	call->perf_closing_line = parsing.action->perf_closing_line;
	return parsing.action->run(&job);
}

const struct command command_probe = {
	.name = "probe",
	.summary = "Define probes on functions and lines, with their variables",
	.usage =
		"[OPTION...] [-a] SPEC\n[OPTION...] -d [GROUP:]EVENT\n[OPTION...] -l | -F | -L FUNC | -V PLACE | -D SPEC",
	.flags = flags,
	.flag_count = COUNT(flags),
	.perf_only = "--cache --bootconfig",
	.run = run,
};
