#include "selftest/trial.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "kernel/probes.h"

#define MAX_LINES_SHOWN 24

struct error *trial_open(struct interrupts *interrupts, struct trial *out)
{
	struct arena *arena = &out->arena;
	const char *parent = getenv("TMPDIR");
	char *folder =
		arena_printf(arena, "%s/sonde-test.XXXXXX", parent && *parent ? parent : "/tmp");
	if (!mkdtemp(folder))
		return error_errno(errno, "cannot create %s", folder);
	out->interrupts = interrupts;
	out->folder = folder;
	out->recording = arena_printf(arena, "%s/perf.data", folder);
	out->group = probes_own_group(arena);
	return NULL;
}

bool trial_has_events(struct trial *trial)
{
	AUTO(tracefs) *tracefs = NULL;
	return error_tolerate(tracefs_open(&tracefs)) &&
	       tracefs_has(tracefs, arena_printf(&trial->arena, "events/%s", trial->group));
}

/* Not through `sonde probe -d`, which may be what is broken. */
static void remove_leftovers(void)
{
	AUTO(tracefs) *tracefs = NULL;
	if (error_tolerate(tracefs_open(&tracefs)))
		probes_sweep(tracefs, true);
}

void trial_drop(struct trial *trial)
{
	if (trial->folder) {
		remove_leftovers();
		unlink(trial->recording);
		rmdir(trial->folder);
	}
	child_drop(&trial->last);
	arena_drop(&trial->arena);
}

struct error *trial_needs(struct trial *trial, struct error *lack)
{
	trial->skipped = lack;
	return lack;
}

static void add_indented(const struct text *printed, struct text *out)
{
	AUTO(arena) scratch = { 0 };
	char *rest = printed->count ? arena_strndup(&scratch, printed->at, printed->count) : NULL;
	size_t shown = 0;
	for (const char *line; rest && (line = next_line(&rest));) {
		if (*line && ++shown <= MAX_LINES_SHOWN)
			text_printf(out, "\n  | %s", line + strspn(line, "\t"));
	}
	if (shown > MAX_LINES_SHOWN)
		text_printf(out, "\n  | (%zu more lines)", shown - MAX_LINES_SHOWN);
}

static const char *outcome(struct trial *trial)
{
	AUTO(text) lines = { 0 };
	text_printf(&lines, "status %d from: %s", trial->last.status, trial->last_line);
	add_indented(&trial->last.errors, &lines);
	add_indented(&trial->last.output, &lines);
	return arena_strdup(&trial->arena, text_string(&lines));
}

struct error *trial_try(struct trial *trial, const char *const *words)
{
	AUTO(text) line = { 0 };
	text_add(&line, "sonde");
	for (const char *const *word = words; *word; word++)
		text_printf(&line, strpbrk(*word, " *>$") ? " '%s'" : " %s", *word);
	trial->last_line = arena_strdup(&trial->arena, text_string(&line));

	TRY(child_run(words, trial->interrupts, &trial->last));
	log_debug("%s", outcome(trial));
	trial->interrupt = trial->last.interrupt;
	return trial->interrupt ? error_new(ERR_FAILED, "interrupted") : NULL;
}

struct error *trial_run(struct trial *trial, const char *const *words)
{
	TRY(trial_try(trial, words));
	return trial->last.status ? trial_expected(trial, "status 0") : NULL;
}

struct error *trial_record(struct trial *trial, const char *const *words)
{
	AUTO(strings) all = { 0 };
	for (const char *const *word = WORDS("record", "-N", "-o", trial->recording); *word; word++)
		vec_push(&all, *word);
	do
		vec_push(&all, *words);
	while (*words++);
	unlink(trial->recording);
	TRY(trial_try(trial, all.at));
	return access(trial->recording, F_OK) < 0 ? trial_expected(trial, "a recording") : NULL;
}

struct error *trial_expected(struct trial *trial, const char *format, ...)
{
	va_list list;
	va_start(list, format);
	AUTO_FREE char *expected = memory_vprintf(format, list);
	va_end(list);
	return error_new(ERR_FAILED, "expected: %s\nactual: %s", expected, outcome(trial));
}

struct error *trial_expect_text(struct trial *trial, const char *wanted)
{
	if (strstr(text_string(&trial->last.output), wanted) ||
	    strstr(text_string(&trial->last.errors), wanted))
		return NULL;
	return trial_expected(trial, "the text: %s", wanted);
}

struct error *trial_remove_probes(struct trial *trial)
{
	TRY(trial_run(trial,
		      WORDS("probe", "-d", arena_printf(&trial->arena, "%s:*", trial->group))));
	TRY(trial_expect_text(trial,
			      arena_printf(&trial->arena, "Removed event: %s:", trial->group)));
	return trial_has_events(trial) ? trial_expected(trial, "no event to be left") : NULL;
}
