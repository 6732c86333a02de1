#include "cmd/command.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/words.h"
#include "cmd/released_flags.h"

#define HELP_COLUMN 30

/* What getopt_long returns for a long name: its flag's index, or one of these, from here up. */
#define FIRST_LONG_CODE 0x1000
enum { CODE_HELP = FIRST_LONG_CODE - 2, CODE_PERF_ONLY };

DEFINE_VEC(long_options, struct option)

struct getopt_tables {
	struct arena arena;
	struct strings perf_only;
	struct text letters;
	struct long_options names;
};

static void getopt_tables_drop(struct getopt_tables *tables)
{
	arena_drop(&tables->arena);
	strings_drop(&tables->perf_only);
	text_drop(&tables->letters);
	long_options_drop(&tables->names);
}

bool flag_value_is_optional(const struct flag *flag)
{
	return flag->value && flag->value[0] == '[' && ends_with(flag->value, "]");
}

static void build_tables(const struct command *command, struct getopt_tables *tables)
{
	text_add(&tables->letters, command->runs_command ? "+:" : "-:");
	for (size_t i = 0; i < command->flag_count; i++) {
		const struct flag *flag = &command->flags[i];
		int colons = flag_value_is_optional(flag) ? optional_argument : flag->value != NULL;
		if (flag_letter(flag)) {
			text_add_char(&tables->letters, flag_letter(flag));
			text_add_repeated(&tables->letters, ':', (size_t)colons);
		}
		if (flag->name)
			vec_push(&tables->names, (struct option){ flag->name, colons, NULL,
								  FIRST_LONG_CODE + (int)i });
	}
	/* Listed, so that none of them passes for the start of one of ours. */
	string_split(&tables->arena, command->perf_only ? command->perf_only : "", " ",
		     &tables->perf_only);
	vec_each (name, &tables->perf_only) {
		if (starts_with(*name, "--"))
			vec_push(&tables->names, (struct option){ *name + 2, optional_argument,
								  NULL, CODE_PERF_ONLY });
	}
	vec_push(&tables->names, (struct option){ "help", no_argument, NULL, CODE_HELP });
}

/* The one of `names` that is `word`, or else starts with it; or NULL. */
static const char *sole_match(struct arena *arena, const char *names, const char *word)
{
	AUTO(strings) all = { 0 };
	string_split(arena, names, " ", &all);
	const char *match = NULL;
	size_t count = 0;
	vec_each (name, &all) {
		if (strcmp(*name, word) == 0)
			return *name;
		if (starts_with(*name, word) && !count++)
			match = *name;
	}
	return count == 1 ? match : NULL;
}

/* If a release took `word` for a flag, makes it another name of that, ahead of all others. */
static void keep_abbreviation(const struct command *command, const char *word,
			      struct getopt_tables *tables)
{
	if (!skip_prefix(&word, "--") || !*word)
		return;
	word = arena_strndup(&tables->arena, word, strcspn(word, "="));
	const char *meant = NULL;
	for (size_t i = 0; i < released_flags_count && !meant; i++) {
		if (strcmp(released_flags[i].command, command->name) == 0)
			meant = sole_match(&tables->arena, released_flags[i].names, word);
	}
	vec_each (option, &tables->names) {
		if (string_equal(option->name, meant) && strcmp(word, meant) != 0) {
			struct option alias = { word, option->has_arg, NULL, option->val };
			vec_push(&tables->names, alias);
			memmove(tables->names.at + 1, tables->names.at,
				(tables->names.count - 1) * sizeof alias);
			tables->names.at[0] = alias;
			return;
		}
	}
}

static const struct flag *flag_by_code(const struct command *command, int code)
{
	if (code >= FIRST_LONG_CODE)
		return &command->flags[code - FIRST_LONG_CODE];
	for (size_t i = 0; i < command->flag_count; i++) {
		if (flag_letter(&command->flags[i]) == code)
			return &command->flags[i];
	}
	return NULL;
}

static struct error *refuse(const struct command *command, struct getopt_tables *tables,
			    const char *word)
{
	const char *name = arena_strndup(&tables->arena, word, strcspn(word, "="));
	if (strings_contain(&tables->perf_only, name))
		return error_new(ERR_USAGE, "perf's %s is not supported by sonde %s", name,
				 command->name);
	struct near_names near = { .wanted = name };
	for (size_t i = 0; i < command->flag_count; i++) {
		if (command->flags[i].name)
			near_names_offer(&near, arena_printf(&tables->arena, "--%s",
							     command->flags[i].name));
	}
	return near_names_hint(&near, error_new(ERR_USAGE, "unknown option '%s'", word));
}

struct error *command_parse(int argc, char **argv, struct invocation *call, bool *wants_help)
{
	const struct command *command = call->command;
	AUTO(getopt_tables) tables = { 0 };
	build_tables(command, &tables);
	for (int i = 1; i < argc; i++)
		keep_abbreviation(command, argv[i], &tables);
	vec_push(&tables.names, (struct option){ 0 });
	call->operands = NEW_ARRAY(char *, (size_t)argc + 1);
	optind = 0;
	opterr = 0;
	for (int code; (code = getopt_long(argc, argv, text_string(&tables.letters),
					   tables.names.at, NULL)) != -1;) {
		if (code == 1) {
			call->operands[call->operand_count++] = optarg;
		} else if (code == CODE_HELP || (code == '?' && optopt == 'h')) {
			*wants_help = true;
		} else if (code == ':') {
			const char *word = argv[optind - 1];
			bool is_long = starts_with(word, "--");
			return error_new(ERR_USAGE, "Error: %s `%s' requires a value",
					 is_long ? "option" : "switch",
					 is_long ? word + 2 : (char[]){ (char)optopt, '\0' });
		} else if (code == '?' && optopt >= CODE_HELP) {
			return error_new(ERR_USAGE, "option '%s' takes no value", argv[optind - 1]);
		} else if (code == '?' && optopt) {
			return refuse(command, &tables, (char[]){ '-', (char)optopt, '\0' });
		} else if (code == '?' || code == CODE_PERF_ONLY) {
			return refuse(command, &tables, argv[optind - 1]);
		} else {
			const struct flag *flag = flag_by_code(command, code);
			const char *value = optarg;
			/* As in perf, a value that may be left out is the next word, if no flag. */
			if (!value && flag_value_is_optional(flag) && optind < argc &&
			    argv[optind][0] != '-' && !command->runs_command)
				value = argv[optind++];
			vec_push(&call->flags, (struct given_flag){ flag->id, flag, value });
		}
	}
	while (optind < argc)
		call->operands[call->operand_count++] = argv[optind++];
	return NULL;
}

static void add_flag_help(const struct flag *flag, struct text *out)
{
	size_t start = out->count;
	if (flag_letter(flag))
		text_printf(out, "  -%c%s", flag_letter(flag), flag->name ? ", " : "");
	else
		text_add(out, "      ");
	if (flag->name)
		text_printf(out, "--%s", flag->name);
	if (flag_value_is_optional(flag)) /* it must be joined to the flag */
		text_printf(out, "[%s%s", flag->name ? "=" : "", flag->value + 1);
	else if (flag->value)
		text_printf(out, " %s", flag->value);
	if (out->count - start + 2 > HELP_COLUMN) {
		text_add_char(out, '\n');
		start = out->count;
	}
	text_add_repeated(out, ' ', HELP_COLUMN - (out->count - start));
	text_printf(out, "%s\n", flag->help);
}

void command_help(const struct command *command, struct text *out)
{
	AUTO_FREE char *forms = memory_strdup(command->usage);
	const char *label = "Usage:";
	for (char *rest = forms, *form; (form = strsep(&rest, "\n")); label = "   or:")
		text_printf(out, "%s %s %s %s\n", label, program_invocation_short_name,
			    command->name, form);
	text_printf(out, "\n%s.\n%s", command->summary, command->flag_count ? "\n" : "");
	for (size_t i = 0; i < command->flag_count; i++) {
		if (command->flags[i].help)
			add_flag_help(&command->flags[i], out);
	}
}

struct flag_spelling flag_spelling(const struct flag *flag)
{
	struct flag_spelling spelling;
	if (flag->name)
		snprintf(spelling.text, sizeof spelling.text, "--%s", flag->name);
	else
		snprintf(spelling.text, sizeof spelling.text, "-%c", flag_letter(flag));
	return spelling;
}

struct error *flag_number(const struct given_flag *given, uint64_t least, uint64_t most,
			  uint64_t *out)
{
	AUTO(arena) scratch = { 0 };
	const char *value = string_trim(&scratch, given->value, strlen(given->value));
	if (string_to_unsigned(value, out) && *out >= least && *out <= most)
		return NULL;
	return error_new(ERR_USAGE, "%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			 flag_spelling(given->flag).text, least, most, given->value);
}

struct error *flag_folder(const struct given_flag *given, struct arena *arena, struct strings *out)
{
	if (access(arena_printf(arena, "%s/.", given->value), F_OK) != 0 || !*given->value)
		return error_new(ERR_USAGE, "%s takes a folder, and '%s' is none: %s",
				 flag_spelling(given->flag).text, given->value,
				 strerror(*given->value ? errno : ENOENT));
	vec_push_in(arena, out, given->value);
	return NULL;
}

struct error *flag_size(const struct given_flag *given, uint64_t *out)
{
	static const char units[] = "BKMG";
	AUTO(arena) scratch = { 0 };
	char *text = string_trim(&scratch, given->value, strlen(given->value));
	char *suffix = text + strspn(text, "0123456789");
	const char *unit =
		*suffix && !suffix[1] ? strchr(units, toupper((unsigned char)*suffix)) : NULL;
	*suffix = '\0';
	if (unit && string_to_unsigned(text, out) &&
	    !__builtin_mul_overflow(*out, UINT64_C(1) << 10 * (unit - units), out))
		return NULL;
	return error_new(ERR_USAGE, "%s takes a size that ends in B, K, M or G, not '%s'",
			 flag_spelling(given->flag).text, given->value);
}

struct error *flag_ids(const struct given_flag *given, struct numbers *out)
{
	AUTO(arena) scratch = { 0 };
	AUTO(strings) words = { 0 };
	string_split(&scratch, given->value, ", \t\r\n", &words);
	vec_each (word, &words) {
		uint64_t id;
		TRY(flag_number(&(struct given_flag){ given->id, given->flag, *word }, 1, INT32_MAX,
				&id));
		vec_push(out, id);
	}
	return NULL;
}

struct error *invocation_limit_operands(const struct invocation *call, size_t most)
{
	if (call->operand_count <= most)
		return NULL;
	return error_new(ERR_USAGE, "unexpected argument '%s'", call->operands[most]);
}
