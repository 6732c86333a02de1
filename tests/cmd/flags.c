#include "base/words.h"
#include "cmd/commands.h"
#include "cmd/released_flags.h"
#include "unit.h"

#define ADDRESS_OF_COMMAND(name) &command_##name,
static const struct command *const commands[] = { EACH_COMMAND(ADDRESS_OF_COMMAND) };

DEFINE_VEC(flag_table, struct flag)

/* The full name of the flag that --WORD is taken for; NULL if it is refused. */
static const char *meaning(const struct command *command, const char *word)
{
	AUTO_FREE char *argument = memory_printf("--%s", word);
	char *argv[] = { (char[]){ "command" }, argument, (char[]){ "1" }, NULL };
	struct invocation call = { .command = command };
	bool wants_help = false;
	error_free(command_parse(COUNT(argv) - 1, argv, &call, &wants_help));
	const char *name = call.flags.count ? call.flags.at[0].flag->name : NULL;
	given_flags_drop(&call.flags);
	free(call.operands);
	return wants_help ? "help" : name;
}

static size_t check_abbreviations(const struct command *command, const struct strings *names)
{
	size_t checked = 0;
	AUTO(arena) arena = { 0 };
	vec_each (name, names) {
		if (!meaning(command, *name)) {
			const char *refused = arena_printf(&arena, " %s ", command->perf_only);
			if (!strstr(refused, arena_printf(&arena, " --%s ", *name)))
				fail_msg("%s --%s is gone", command->name, *name);
			continue;
		}
		for (size_t size = 1; size <= strlen(*name); size++) {
			const char *word = arena_strndup(&arena, *name, size);
			size_t sharing = 0;
			vec_each (other, names)
				sharing += starts_with(*other, word);
			if (sharing > 1 && size < strlen(*name))
				continue;
			if (!string_equal(meaning(command, word), *name))
				fail_msg("%s --%s is no longer --%s", command->name, word, *name);
			checked++;
		}
	}
	return checked;
}

/* Each released flag gets a rival that shares all of its abbreviations. */
static size_t check_release(const struct command *command, const struct released_flags *release)
{
	AUTO(arena) arena = { 0 };
	AUTO(strings) names = { 0 };
	AUTO(flag_table) flags = { 0 };
	string_split(&arena, release->names, " ", &names);
	vec_each (name, &names)
		vec_push(&flags, (struct flag){ .id = FLAG_ALWAYS_SO,
						.name = arena_printf(&arena, "%s-later", *name) });
	for (size_t i = 0; i < command->flag_count; i++)
		vec_push(&flags, command->flags[i]);
	struct command later = *command;
	later.flags = flags.at;
	later.flag_count = flags.count;
	return check_abbreviations(&later, &names);
}

TEST(released_abbreviations_keep_their_meaning)
{
	for (size_t row = 0; row < released_flags_count; row++) {
		size_t checked = 0;
		for (size_t i = 0; i < COUNT(commands); i++) {
			if (strcmp(commands[i]->name, released_flags[row].command) == 0)
				checked = check_release(commands[i], &released_flags[row]);
		}
		if (!checked)
			fail_msg("%s is gone", released_flags[row].command);
	}
	assert_string_equal(meaning(&command_trace, "with"), "with-summary");
	assert_string_equal(meaning(&command_report, "stat"), "stats");
	assert_null(meaning(&command_trace, "max"));
}

TEST(no_flag_is_hidden_by_another_or_by_an_abbreviation)
{
	for (size_t i = 0; i < COUNT(commands); i++) {
		const struct flag *flags = commands[i]->flags;
		for (size_t k = 0; k < commands[i]->flag_count; k++) {
			if (flags[k].name && meaning(commands[i], flags[k].name) != flags[k].name)
				fail_msg("%s --%s", commands[i]->name, flags[k].name);
			for (size_t j = 0; j < k && flag_letter(&flags[k]); j++) {
				if (flag_letter(&flags[j]) == flag_letter(&flags[k]) &&
				    flags[j].id != flags[k].id)
					fail_msg("%s -%c", commands[i]->name,
						 flag_letter(&flags[k]));
			}
		}
	}
}

RUN_TESTS(cmocka_unit_test(released_abbreviations_keep_their_meaning),
	  cmocka_unit_test(no_flag_is_hidden_by_another_or_by_an_abbreviation))
