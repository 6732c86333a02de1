#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "cmd/commands.h"
#include "selftest/cases.h"

/* Scripts choose by number: a new test goes last. */
static const struct self_test tests[] = {
	{ "Test dwarf unwind", test_dwarf_unwind },
	{ "probe libc's inet_pton & backtrace it with ping", test_inet_pton },
	{ "Add vfs_getname probe to get syscall args filenames", test_vfs_getname_probe },
	{ "Use vfs_getname probe to get syscall args filenames", test_vfs_getname_recording },
	{ "Refuse to probe a blacklisted function", test_blacklist },
	{ "Refuse to probe a bogus variable", test_bogus_variable },
	{ "Refuse to probe a bogus member", test_bogus_member },
};

static const struct flag flags[] = {
	{ 's', "skip", "TEST,...", "skip these, by number or by part of a name" },
	{ 'v', "verbose", NULL, "show each command that is run, and what it prints" },
	{ 'w', "workload", "NAME", "run what a test watches: chain, lookup FILE... or landlock" },
	/* These ask for what sonde does anyway, or make no difference to the results. */
	{ 'S', "sequential", NULL, NULL },
	{ 'p', "parallel", NULL, NULL },
	{ 'F', "dont-fork", NULL, NULL },
};

struct choice {
	bool tests[COUNT(tests)];
};

static struct error *choose(const char *word, struct choice *choice)
{
	uint64_t number;
	bool by_number = string_to_unsigned(word, &number), found = false;
	for (size_t i = 0; i < COUNT(tests); i++) {
		if (by_number ? number == i + 1 : strcasestr(tests[i].name, word) != NULL)
			found = choice->tests[i] = true;
	}
	return found ? NULL
		     : error_hint(error_new(ERR_USAGE, "no test matches '%s'", word),
				  "list them: sonde test list");
}

static struct error *choose_listed(const char *list, struct choice *choice)
{
	AUTO(arena) scratch = { 0 };
	AUTO(strings) words = { 0 };
	string_split(&scratch, list, ",", &words);
	vec_each (word, &words)
		TRY(choose(*word, choice));
	return NULL;
}

static void add_title(size_t index, struct text *out)
{
	size_t width = 0;
	for (size_t i = 0; i < COUNT(tests); i++)
		width = MAX(width, strlen(tests[i].name));
	text_printf(out, "%3zu: %-*s : ", index + 1, (int)width, tests[index].name);
}

/* `err` is NULL for a test that passed. */
static void add_verdict(struct error *err, bool skipped, struct text *out)
{
	if (!err) {
		text_add(out, "Ok\n");
	} else if (skipped) {
		text_add(out, "Skip (");
		text_add_name(out, err->text);
		text_add(out, ")\n");
	} else {
		text_add(out, "FAILED!\n");
		char *rest = err->text;
		for (const char *line; (line = next_line(&rest));) {
			text_add(out, "     ");
			text_add_name(out, line);
			text_add_char(out, '\n');
		}
	}
}

/* Sets the status if the test fails, and `*interrupt` if a signal cuts it short. */
static void run_test(size_t index, struct interrupts *interrupts, struct invocation *call,
		     int *interrupt, struct text *out)
{
	AUTO(trial) trial = { 0 };
	log_debug("--- %zu: %s ---", index + 1, tests[index].name);
	AUTO(error) *err = trial_open(interrupts, &trial) ?: tests[index].run(&trial);
	*interrupt = trial.interrupt ?: interrupts_take(interrupts).signal;
	if (*interrupt)
		return;
	if (err && !trial.skipped)
		call->status = 1;
	add_title(index, out);
	add_verdict(err, trial.skipped, out);
}

static struct error *run_tests(const struct choice *chosen, const struct choice *skipped,
			       struct invocation *call, struct output *output)
{
	AUTO(interrupts) *interrupts = NULL;
	TRY(interrupts_open(&interrupts));
	int interrupt = 0;
	for (size_t i = 0; i < COUNT(tests) && !interrupt; i++) {
		if (chosen->tests[i] && skipped->tests[i]) {
			add_title(i, &output->text);
			text_add(&output->text, "Skip (user override)\n");
		} else if (chosen->tests[i]) {
			run_test(i, interrupts, call, &interrupt, &output->text);
		}
		TRY(output_flush(output));
	}
	if (!interrupt)
		return NULL;
	call->status = 128 + interrupt;
	return error_new(ERR_FAILED, "stopped by a signal: %s", strsignal(interrupt));
}

static struct error *run(struct invocation *call)
{
	struct choice chosen = { 0 }, skipped = { 0 };
	vec_each (given, &call->flags) {
		if (given->id == 'w')
			return test_workload_run(given->value, call->operands);
		if (given->id == 's')
			TRY(choose_listed(given->value, &skipped));
	}
	bool listing = call->operand_count && strcmp(call->operands[0], "list") == 0;
	if (call->operand_count == listing)
		TRY(choose("", &chosen));
	for (char **word = call->operands + listing; *word; word++)
		TRY(choose(*word, &chosen));

	/* Scripts that were written for perf read the results from standard error. */
	AUTO(output) output = call->as_perf ? output_on(STDERR_FILENO, "standard error")
					    : output_on(STDOUT_FILENO, "standard output");
	if (!listing)
		return run_tests(&chosen, &skipped, call, &output);
	for (size_t i = 0; i < COUNT(tests); i++) {
		if (chosen.tests[i])
			text_printf(&output.text, "%3zu: %s\n", i + 1, tests[i].name);
	}
	return output_flush(&output);
}

const struct command command_test = {
	.name = "test",
	.summary = "Check that sonde works on this machine",
	.usage = "[-v] [-s TEST,...] [NUMBER|PART-OF-NAME...]\nlist [PART-OF-NAME...]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.perf_only = "--dso --objdump",
	.run = run,
};
