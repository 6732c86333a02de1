/* cmd/viewing.h: what report, top, export and diff share: flags, and a recording as a profile. */
#pragma once

#include "cmd/command.h"
#include "profile/filter.h"
#include "profile/record_counts.h"
#include "tui/browser.h"

/* These flags go by their long names, since perf's commands give them different letters.
 * Any that has no letter takes this id. */
#define FLAG_VIEWING (FLAG_FIRST_LONG + 0x200)

/* clang-format off */
#define VIEWING_SYMBOL_FLAGS \
	{ FLAG_VIEWING, "symfs", "FOLDER", "look for binaries under this folder" }, \
	{ FLAG_VIEWING, "kallsyms", "FILE", "the kernel's symbols" }, \
	{ FLAG_VIEWING, "demangle", NULL, NULL }, \
	{ FLAG_VIEWING, "no-demangle", NULL, "show names as the symbol table has them" }, \
	{ 'v', "verbose", NULL, "say more of what is done" }

#define VIEWING_FILE_FLAGS \
	{ FLAG_VIEWING, "pid", "PID,...", "only these processes" }, \
	{ FLAG_VIEWING, "tid", "TID,...", "only these threads" }, \
	{ FLAG_VIEWING, "time", "START,STOP", "only this time; or a share, such as 10%/2" }, \
	{ 'f', "force", NULL, "read files that belong to another user" }, \
	{ 'q', "quiet", NULL, "print no headings and no warnings" }

#define VIEWING_INLINE_FLAGS \
	{ FLAG_VIEWING, "inline", NULL, NULL }, \
	{ FLAG_VIEWING, "no-inline", NULL, "leave inlined calls out of stacks" }

#define VIEWING_TABLE_FLAGS \
	{ 's', "sort", "KEY,...", "comm, pid, dso, sym, srcline, cpu, a probe's argument, ..." }, \
	{ 'n', "show-nr-samples", NULL, "add a column of sample counts" }, \
	{ FLAG_VIEWING, "show-total-period", NULL, "add a column of summed periods" }, \
	{ FLAG_VIEWING, "children", NULL, NULL }, \
	{ FLAG_VIEWING, "no-children", NULL, "count a sample only for its own function" }, \
	{ FLAG_VIEWING, "percent-limit", "PERCENT", "hide rows and branches below this share" }, \
	{ FLAG_VIEWING, "percentage", "absolute|relative", "shares of all, or of what filters keep" }, \
	{ 'w', "column-widths", "N,...", "fix the widths of the columns" }, \
	{ FLAG_VIEWING, "stdio", NULL, "print the table, even on a terminal" }, \
	{ FLAG_VIEWING, "tui", NULL, NULL }
/* clang-format on */

/* What the user asked for. A command may change it before it loads. */
struct viewing {
	struct arena arena;
	struct reader_options reader;
	struct machine_options machine;
	struct profile_options profile;
	/* As in perf, samples outside the window do not exist, while those of other threads still
	 * count towards the whole that shares are of. */
	struct filter window, threads;
	struct strings events; /* patterns; samples of any other do not exist */
	const char *sort, *fields, *time; /* as given; or NULL */
	uint64_t time_step;
	enum inlining usual_inlining;
	struct browser_options view;
	bool children, as_text;
};

struct viewing viewing_defaults(const struct invocation *call);
void viewing_drop(struct viewing *viewing);
/* Passes over a flag that is not one of the shared ones. */
MUST_USE struct error *viewing_flag(struct viewing *viewing, const struct given_flag *given);
bool viewing_uses_terminal(const struct viewing *viewing);

/* Parses the sort keys for `recording`, and makes the profile and the view fit them. */
MUST_USE struct error *viewing_choose_columns(struct viewing *viewing,
					      const struct recording *recording,
					      struct columns *out);

/* Applies the filters. True if the sample passed them. */
bool viewing_add_sample(const struct viewing *viewing, struct profile *profile,
			const struct record *sample);

/* A recording being read. */
struct reading {
	struct source *source;
	struct machine *machine;
	struct profile *profile;
	struct record_counts record_counts;
	const char *path; /* for messages */
};

void reading_drop(struct reading *reading);
/* `path` may be NULL, for the usual one. */
MUST_USE struct error *reading_open(struct viewing *viewing, const char *path, struct reading *out);
/* Adds records to the profile up to the next sample that passes the filters, and gives that.
 * `*sample` is NULL at the end. */
MUST_USE struct error *reading_next(const struct viewing *viewing, struct reading *reading,
				    const struct record **sample);
MUST_USE struct error *reading_finish(const struct viewing *viewing, struct reading *reading);
/* Warns of lost samples and cut stacks. */
void reading_report_losses(const struct reading *reading);
/* Fails, as perf words it, if the recording has no samples at all. */
MUST_USE struct error *reading_need_samples(const struct reading *reading);
