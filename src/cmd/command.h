/* cmd/command.h: a command is a table of flags and a function. The table gives parsing, help and
 * completion. The function goes through the flags that were given, and switches on their ids.
 * It passes the ids that it does not know to the functions that fill shared settings, such as
 * session_flag and view_flag. Those pass over what they do not know. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* A flag's id says what it means. Most are the flag's letter. These are for the flags that several
 * commands have, with no letter or with different ones. */
enum {
	/* These two have set the level of the log before a command runs. */
	FLAG_QUIET = 'q',
	FLAG_VERBOSE = 'v',

	FLAG_ALWAYS_SO = 256, /* asks for what sonde does anyway */

	/* What is watched */
	FLAG_ALL_KERNEL,
	FLAG_ALL_USER,
	FLAG_CALL_GRAPH,
	FLAG_DESCENDANTS,
	FLAG_FILTER,
	FLAG_MAX_STACK,
	FLAG_NO_INHERIT,
	FLAG_WAIT,

	/* Probes */
	FLAG_DEPTH,
	FLAG_DURATION,
	FLAG_ENGINE,
	FLAG_MAX_OVERHEAD,
	FLAG_KEY,
	FLAG_MAX_BYTES,
	FLAG_MAX_ITEMS,
	FLAG_MAX_SITES,
	FLAG_MODULE,
	FLAG_NOT_INLINED,
	FLAG_PROBE,
	FLAG_RETURN_PROBES,
	FLAG_SNAPSHOT_ON,
	FLAG_SOURCE,
	FLAG_WATCH,
	FLAG_WATCH_READS,
	FLAG_TREE,
	FLAG_UNTIL,
	FLAG_WITHIN,

	/* Files and names */
	FLAG_DEBUG_DIR,
	FLAG_DEMANGLE,
	FLAG_NO_DEMANGLE,
	FLAG_FORCE,
	FLAG_INLINE,
	FLAG_NO_INLINE,
	FLAG_INTERPRETER_FRAMES,
	FLAG_INPUT,
	FLAG_KALLSYMS,
	FLAG_SOURCE_MAP,
	FLAG_SYMFS,
	FLAG_VMLINUX,

	/* Which samples are shown */
	FLAG_ONLY_COMMS,
	FLAG_ONLY_CPUS,
	FLAG_ONLY_DSOS,
	FLAG_ONLY_FRAMES,
	FLAG_ONLY_PIDS,
	FLAG_ONLY_STATES,
	FLAG_ONLY_SYMBOLS,
	FLAG_ONLY_SYMBOLS_WITH,
	FLAG_ONLY_TIDS,
	FLAG_ONLY_TIMES,

	/* Narrowing */
	FLAG_FOCUS,
	FLAG_FOLD,
	FLAG_IGNORE,
	FLAG_INLINE_SELF,
	FLAG_SHORT_NAMES,

	/* Tables */
	FLAG_CHILDREN,
	FLAG_NO_CHILDREN,
	FLAG_COLUMNS,
	FLAG_COLUMN_WIDTHS,
	FLAG_PERCENTAGE,
	FLAG_PERCENT_LIMIT,
	FLAG_SEPARATOR,
	FLAG_SHOW_PERIOD,
	FLAG_SHOW_SAMPLES,
	FLAG_SORT,
	FLAG_STDIO,
	FLAG_TUI,
	FLAG_WEIGHT,

	FLAG_FIRST_LONG, /* a command's own count up from here */
};

struct flag {
	int id;
	const char *name; /* without dashes; or NULL */
	const char *value; /* its name in the help, in brackets if it may be left out; or NULL */
	const char *help; /* NULL hides it */
	char letter; /* if it has one, and its id is not that */
};

#define INTERPRETER_FRAMES_FLAG                                      \
	{                                                            \
		FLAG_INTERPRETER_FRAMES, "interpreter-frames", NULL, \
			"keep the native frames that run Python's"   \
	}
#define DEBUG_DIR_FLAG                                                                 \
	{                                                                              \
		FLAG_DEBUG_DIR, "debug-dir", "FOLDER", "look for debug files here too" \
	}

/* 0 if it has none. */
static inline char flag_letter(const struct flag *flag)
{
	return (char)(flag->id < FLAG_ALWAYS_SO ? flag->id : flag->letter);
}

struct given_flag {
	int id;
	const struct flag *flag;
	const char *value; /* NULL if it has none */
};

DEFINE_VEC(given_flags, struct given_flag)

struct invocation {
	const struct command *command;
	bool as_perf; /* called through a link named perf */
	struct given_flags flags; /* in the order given */
	char **operands; /* ends in NULL */
	size_t operand_count;
	char **argv; /* the whole command line */
	/* The exit status. If it is 0 and the command fails, the error's kind decides. */
	int status;
	/* What perf says last when this fails; shown only under its name. */
	const char *perf_closing_line;
};

struct command {
	const char *name, *summary;
	const char *usage; /* what follows "sonde NAME", one form a line */
	const struct flag *flags;
	size_t flag_count;
	/* perf's flags that sonde lacks, to be refused by name: "-b --branch-any --vcpu". */
	const char *perf_only;
	bool runs_command; /* flags end at the first operand */
	MUST_USE struct error *(*run)(struct invocation *call);
};

/* `argv[0]` is the command's name. -h and --help, unless the table has them, set `*wants_help`. */
MUST_USE struct error *command_parse(int argc, char **argv, struct invocation *call,
				     bool *wants_help);
void command_help(const struct command *command, struct text *out);

/* "--name", or "-x" for a flag that has none. */
struct flag_spelling {
	char text[48];
};
struct flag_spelling flag_spelling(const struct flag *flag);

/* True for "[FILTER]", but not for "[GROUP:]EVENT". */
bool flag_value_is_optional(const struct flag *flag);

MUST_USE struct error *flag_number(const struct given_flag *given, uint64_t least, uint64_t most,
				   uint64_t *out);
/* A number of bytes with the suffix B, K, M or G. */
MUST_USE struct error *flag_size(const struct given_flag *given, uint64_t *out);
/* Appends the name of a folder, which must exist. The list grows in the arena. */
MUST_USE struct error *flag_folder(const struct given_flag *given, struct arena *arena,
				   struct strings *out);
/* Appends a list of process or thread ids, which may be empty. */
MUST_USE struct error *flag_ids(const struct given_flag *given, struct numbers *out);
/* A usage error unless there are at most `most` operands. */
MUST_USE struct error *invocation_limit_operands(const struct invocation *call, size_t most);
