#include "session/stacks.h"
#include "base/words.h"
#include "cmd/commands.h"

enum { FLAG_JSON = FLAG_FIRST_LONG, FLAG_NO_LINES, FLAG_STOP };

static const struct flag flags[] = {
	{ 'p', "pid", "PID", "the process, as with other commands" },
	{ FLAG_JSON, "json", NULL, "print one JSON object for each thread" },
	{ FLAG_STOP, "stop", "none|safe|any", "which threads may be stopped, as a last resort" },
	{ FLAG_NO_INLINE, "no-inline", NULL, "leave out inlined calls" },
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

static struct error *take_flag(struct stacks_options *options, const struct given_flag *given)
{
	uint64_t pid;
	switch (given->id) {
	case 'p':
		TRY(flag_number(given, 1, INT32_MAX, &pid));
		options->pid = (uint32_t)pid;
		return NULL;
	case FLAG_STOP:
		return set_stopping(given->value, &options->stopping);
	case FLAG_SYMFS:
		options->machine.search.symfs = given->value;
		return NULL;
	default:
		options->as_json |= given->id == FLAG_JSON;
		options->detail.inlined &= given->id != FLAG_NO_INLINE;
		options->detail.lines &= given->id != FLAG_NO_LINES;
		options->machine.no_demangle |= given->id == FLAG_NO_DEMANGLE;
		return NULL;
	}
}

static struct error *run(struct invocation *call)
{
	struct stacks_options options = { .detail = { .inlined = true, .lines = true } };
	vec_each (given, &call->flags)
		TRY(take_flag(&options, given));
	TRY(invocation_limit_operands(call, options.pid ? 0 : 1));
	const char *operand = call->operands[0];
	uint64_t pid;
	if (operand && string_to_unsigned(operand, &pid) && pid <= INT32_MAX)
		options.pid = (uint32_t)pid;
	else if (operand)
		options.core = operand;
	else if (!options.pid)
		return error_new(ERR_USAGE, "name a process by its id, or a core file");
	return stacks_run(&options);
}

const struct command command_stacks = {
	.name = "stacks",
	.summary = "Print the stack of every thread of a process or a core file",
	.usage = "[OPTION...] PID\n[OPTION...] CORE-FILE",
	.flags = flags,
	.flag_count = COUNT(flags),
	.run = run,
};
