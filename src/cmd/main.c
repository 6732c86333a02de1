#include <fcntl.h>
#include <nss.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "cmd/commands.h"
#include "cmd/complete.h"
#include "cmd/cut_files.h"
#include "cmd/ending.h"

#define ADDRESS_OF_COMMAND(name) &command_##name,
static const struct command *const commands[] = { EACH_COMMAND(ADDRESS_OF_COMMAND) };

static struct error *find_command(const char *name, struct invocation *call)
{
	struct near_names near = { .wanted = name };
	for (size_t i = 0; i < COUNT(commands); i++) {
		if (strcmp(commands[i]->name, name) == 0) {
			call->command = commands[i];
			return NULL;
		}
		near_names_offer(&near, commands[i]->name);
	}
	call->status = 1;
	return near_names_hint(&near, error_new(ERR_USAGE, "'%s' is not a sonde command", name));
}

static struct error *print_help(const struct command *command)
{
	AUTO(text) help = { 0 };
	if (command) {
		command_help(command, &help);
		return print_text(&help);
	}
	text_add(&help, "Usage: sonde [--buildid-dir FOLDER] COMMAND [OPTION...]\n\n"
			"Probe, trace and profile Linux programs and the kernel.\n\n");
	for (size_t i = 0; i < COUNT(commands); i++)
		text_printf(&help, "  %-15s%s\n", commands[i]->name, commands[i]->summary);
	text_add(&help, "\n'sonde help COMMAND' lists a command's options.\n");
	return print_text(&help);
}

/* Returns how many words they take up. sonde never starts a pager. */
static int take_global_options(int argc, char **argv)
{
	int at = 0;
	for (; at < argc; at++) {
		if (starts_with(argv[at], "--buildid-dir="))
			setenv("PERF_BUILDID_DIR", strchr(argv[at], '=') + 1, true);
		else if (!strcmp(argv[at], "--buildid-dir") && at + 1 < argc)
			setenv("PERF_BUILDID_DIR", argv[++at], true);
		else if (strcmp(argv[at], "--no-pager"))
			break;
	}
	return at;
}

/* The last one holds. */
static void choose_log_level(const struct given_flags *flags)
{
	vec_each (given, flags) {
		if (given->id == FLAG_QUIET)
			log_set_level(LOG_QUIET);
		else if (given->id == FLAG_VERBOSE)
			log_set_level(LOG_VERBOSE);
	}
}

static struct error *run(int argc, char **argv, struct invocation *call)
{
	int taken = take_global_options(argc, argv);
	argc -= taken;
	argv += taken;
	if (argc && !strcmp(argv[0], "complete"))
		return complete(commands, COUNT(commands), argv + 1, (size_t)argc - 1);
	if (!argc) {
		call->status = 1;
		return print_help(NULL);
	}
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "-v"))
		return command_version.run(call);
	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help")) {
		if (argc > 1)
			TRY(find_command(argv[1], call));
		return print_help(call->command);
	}
	TRY(find_command(argv[0], call));
	bool wants_help = false;
	TRY(command_parse(argc, argv, call, &wants_help));
	choose_log_level(&call->flags);
	return wants_help ? print_help(call->command) : call->command->run(call);
}

static void report(const struct error *err, const struct invocation *call)
{
	if (err->kind == ERR_CLOSED_PIPE) /* whoever closed it has seen enough */
		return;
	log_error("%s", err->text);
	log_hints(err->hint);
	if (err->kind == ERR_USAGE && !err->hint) {
		AUTO_FREE char *hint =
			memory_printf("see 'sonde help%s%s'", call->command ? " " : "",
				      call->command ? call->command->name : "");
		log_hints(hint);
	}
	if (call->as_perf && call->perf_closing_line && err->kind != ERR_USAGE)
		log_error("%s", call->perf_closing_line);
}

/* Else the first file that is opened would get sonde's notices. A stand-in can be neither read
 * nor written, and a command finds the descriptor closed, as it was. */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
			return;
	}
}

int main(int argc, char **argv)
{
	if (argc < 1)
		return 1;
	reserve_standard_descriptors();
	if (argc == 3 && !strcmp(argv[1], CLEAN_UP_OPTION))
		clean_up_and_exit((int)strtol(argv[2], NULL, 10));
	/* A closed pipe or a file size limit must come back as an error, so that probes are
	 * removed. */
	signal_disregard(SIGPIPE);
	signal_disregard(SIGXFSZ);
	cut_files_catch();

#ifdef SONDE_STATIC
	/* The server's own NSS modules would bring a second libc with them. */
	__nss_configure_lookup("passwd", "files");
#endif

	struct invocation call = { .as_perf = !strcmp(path_base(argv[0]), "perf"), .argv = argv };
	log_set_hints(!call.as_perf);
	AUTO(error) *err = run(argc - 1, argv + 1, &call);
	if (err) {
		report(err, &call);
		if (!call.status)
			call.status = err->kind == ERR_CLOSED_PIPE ? 128 + SIGPIPE : (int)err->kind;
	}
	given_flags_drop(&call.flags);
	free(call.operands);
	return call.status;
}
