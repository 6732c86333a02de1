#include "cmd/complete.h"

#include "base/file.h"
#include "base/words.h"
#include "selftest/child.h"

struct completion {
	struct arena arena;
	const struct command *command;
	const char *word; /* being typed */
	const char *part; /* its end, which is what gets completed */
	const char *binary; /* given with -x */
	struct text offers;
};

static void completion_drop(struct completion *completion)
{
	text_drop(&completion->offers);
	arena_drop(&completion->arena);
}

static void offer(struct completion *completion, const char *candidate, const char *description)
{
	if (!starts_with(candidate, completion->part))
		return;
	text_add_bytes(&completion->offers, completion->word,
		       (size_t)(completion->part - completion->word));
	text_add_name(&completion->offers, candidate);
	text_printf(&completion->offers, "%s%s\n", description ? "\t" : "", description ?: "");
}

/* Offers what another sonde prints. Its failures are not for the middle of a command line. */
static void offer_output(struct completion *completion, const char *const *words,
			 const char *separators)
{
	AUTO(child) child = { 0 };
	if (!error_tolerate(child_run(words, NULL, &child)))
		return;
	AUTO(strings) names = { 0 };
	string_split(&completion->arena, text_string(&child.output), separators, &names);
	strings_sort_unique(&names);
	vec_each (name, &names)
		offer(completion, *name, NULL);
}

static void offer_events(struct completion *completion)
{
	for (const char *at = completion->part; *at; at++) {
		if (*at == ',' || *at == '{')
			completion->part = at + 1;
	}
	offer_output(completion, (const char *[]){ "list", "--raw-dump", NULL }, " \n");
}

static void offer_functions(struct completion *completion)
{
	const char *name = strchr(completion->part, '='); /* after EVENT= */
	completion->part = name ? name + 1 : completion->part;
	/* The filter brings in names with a leading underscore, which -F alone leaves out. */
	const char *filter = *completion->part == '_' ? "--filter=_*" : "--filter=!_*";
	const char *words[] = {
		"probe", filter, "-F", completion->binary ? "-x" : NULL, completion->binary, NULL
	};
	setenv("DEBUGINFOD_URLS", "", true);
	offer_output(completion, words, "\n");
}

static bool is_command(const struct completion *completion, const char *name)
{
	return strcmp(completion->command->name, name) == 0;
}

static void offer_value(struct completion *completion, const struct flag *flag)
{
	if (string_equal(flag->name, "event") || string_equal(flag->name, "del"))
		offer_events(completion);
	else if (string_equal(flag->name, "probe") ||
		 (is_command(completion, "probe") && flag_letter(flag) &&
		  strchr("aDLV", flag_letter(flag))))
		offer_functions(completion);
}

static void offer_flags(struct completion *completion)
{
	for (size_t i = 0; i < completion->command->flag_count; i++) {
		const struct flag *flag = &completion->command->flags[i];
		if (flag->help && flag->name)
			offer(completion, flag_spelling(flag).text, flag->help);
		if (flag->help && flag_letter(flag))
			offer(completion, (char[]){ '-', flag_letter(flag), '\0' }, flag->help);
	}
}

/* The flag in `word` that takes a value, if any. `*value` is what the word holds of it, or NULL. */
static const struct flag *flag_with_value(const struct command *command, const char *word,
					  const char **value)
{
	bool is_long = starts_with(word, "--");
	for (const char *letter = word + 1; *word == '-' && *letter; letter++) {
		for (size_t i = 0; i < command->flag_count; i++) {
			const struct flag *flag = &command->flags[i];
			size_t length = strcspn(word + 2, "=");
			bool matches = is_long ? flag->name && strlen(flag->name) == length &&
							 !strncmp(flag->name, word + 2, length)
					       : flag_letter(flag) == *letter;
			if (!matches || !flag->value)
				continue;
			const char *rest = is_long ? word + 2 + length : letter + 1;
			*value = *rest ? rest + is_long : NULL;
			return flag;
		}
		if (is_long)
			break;
	}
	return NULL;
}

static void complete_arguments(struct completion *completion, char **words, size_t last)
{
	const struct command *command = completion->command;
	const struct flag *pending = NULL;
	const char *value = NULL;
	for (size_t i = 0; i < last; i++) {
		const struct flag *flag = pending;
		value = words[i];
		if (!pending && command->runs_command &&
		    (*words[i] != '-' || !strcmp(words[i], "--")))
			return; /* the rest belongs to the workload */
		if (!pending)
			flag = flag_with_value(command, words[i], &value);
		if (flag && flag->id == 'x' && value)
			completion->binary = value;
		pending = flag && !value && !flag_value_is_optional(flag) ? flag : NULL;
	}
	const struct flag *own = flag_with_value(command, completion->word, &value);
	if (pending) {
		offer_value(completion, pending);
	} else if (own && value) {
		completion->part = value;
		offer_value(completion, own);
	} else if (*completion->word == '-') {
		offer_flags(completion);
	} else if (is_command(completion, "probe")) {
		offer_functions(completion);
	}
}

struct error *complete(const struct command *const *commands, size_t command_count, char **words,
		       size_t word_count)
{
	const char *word = word_count ? words[word_count - 1] : "";
	AUTO(completion) completion = { .word = word, .part = word };
	bool wants_command = word_count < 2 || (word_count == 2 && !strcmp(words[0], "help"));
	if (word_count < 2)
		offer(&completion, "help", "List a command's options");
	for (size_t i = 0; i < command_count; i++) {
		if (wants_command)
			offer(&completion, commands[i]->name, commands[i]->summary);
		else if (strcmp(commands[i]->name, words[0]) == 0)
			completion.command = commands[i];
	}
	if (completion.command)
		complete_arguments(&completion, words + 1, word_count - 2);
	return print_text(&completion.offers);
}
