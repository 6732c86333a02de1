#include "session/stacks.h"

#include <errno.h>
#include <unistd.h>

#include "base/words.h"
#include "cmd/commands.h"
#include "cmd/session_flags.h"

enum { FLAG_JSON = FLAG_FIRST_LONG, FLAG_NO_LINES, FLAG_STOP };

static const struct flag flags[] = {
	{ 'p', "pid", "PID|NAME,...", "these processes, as with other commands" },
	{ FLAG_DESCENDANTS, "descendants", NULL, "also their children, and theirs" },
	{ FLAG_JSON, "json", NULL, "print one JSON object for each thread" },
	{ FLAG_STOP, "stop", "none|safe|any", "which threads may be stopped, as a last resort" },
	{ FLAG_NO_INLINE, "no-inline", NULL, "leave out inlined calls" },
	INTERPRETER_FRAMES_FLAG,
	{ FLAG_NO_LINES, "no-lines", NULL, "leave out source lines" },
	{ FLAG_NO_DEMANGLE, "no-demangle", NULL, "show names as the symbol table has them" },
	{ FLAG_SYMFS, "symfs", "FOLDER", "look for a core's binaries under this folder" },
	{ 'q', "quiet", NULL, "print no warnings" },
	{ 'v', "verbose", NULL, "say more of what is done" },
};

static struct error *set_stopping(const char *name, enum stopping *out)
{
	static const char *const names[] = {
		[STOP_NONE] = "none", [STOP_UNNOTICED] = "safe", [STOP_ANY] = "any"
	};
	for (size_t i = 0; i < COUNT(names); i++) {
		if (!strcmp(name, names[i])) {
			*out = (enum stopping)i;
			return NULL;
		}
	}
	return error_new(ERR_USAGE, "--stop takes none, safe or any, not '%s'", name);
}

static struct error *take_flag(struct stacks_options *options, struct session *session,
			       const struct given_flag *given)
{
	switch (given->id) {
	case 'p':
	case FLAG_DESCENDANTS:
		return session_flag(session, given);
	case FLAG_STOP:
		return set_stopping(given->value, &options->stopping);
	case FLAG_SYMFS:
		options->machine.search.symfs = given->value;
		return NULL;
	default:
		options->as_json |= given->id == FLAG_JSON;
		options->detail.inlined &= given->id != FLAG_NO_INLINE;
		options->detail.lines &= given->id != FLAG_NO_LINES;
		options->machine.shows_interpreter |= given->id == FLAG_INTERPRETER_FRAMES;
		options->machine.no_demangle |= given->id == FLAG_NO_DEMANGLE;
		return NULL;
	}
}

static struct error *run(struct invocation *call)
{
	AUTO(session) session = { 0 };
	struct target *target = &session.options.target;
	struct stacks_options options = { target, .detail = { .inlined = true, .lines = true } };
	vec_each (given, &call->flags)
		TRY(take_flag(&options, &session, given));
	bool has_processes = target->pids.count || target->names.count;
	TRY(invocation_limit_operands(call, has_processes ? 0 : 1));
	const char *operand = call->operands[0];
	uint64_t pid;
	if (operand && string_to_unsigned(operand, &pid) && pid <= INT32_MAX)
		vec_push(&target->pids, pid);
	else if (operand && !strchr(operand, '/') && access(operand, F_OK) != 0)
		return error_hint(error_errno(errno, "cannot open %s", operand),
				  "for the processes of that name, use -p");
	else if (operand)
		options.core = operand;
	else if (!has_processes)
		return error_new(ERR_USAGE, "name a process by its id, or a core file");
	if (options.core && target->with_descendants)
		return error_new(ERR_USAGE, "--descendants needs a process, not a core file");
	TRY(target_search(target));
	return stacks_run(&options);
}

const struct command command_stacks = {
	.name = "stacks",
	.summary = "Print the stack of every thread of a process or a core file",
	.usage = "[OPTION...] PID | -p PID|NAME,...\n[OPTION...] CORE-FILE",
	.flags = flags,
	.flag_count = COUNT(flags),
	.run = run,
};
