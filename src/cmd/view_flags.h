/* cmd/view_flags.h: the flags that the commands which show samples share. */
#pragma once

#include "cmd/command.h"
#include "session/view.h"

/* clang-format off */
#define VIEW_SYMBOL_FLAGS \
	{ FLAG_SYMFS, "symfs", "FOLDER", "look for binaries under this folder" }, \
	DEBUG_DIR_FLAG, \
	{ FLAG_KALLSYMS, "kallsyms", "FILE", "the kernel's symbols" }, \
	{ FLAG_DEMANGLE, "demangle", NULL, NULL }, \
	{ FLAG_NO_DEMANGLE, "no-demangle", NULL, "show names as the symbol table has them" }, \
	{ 'v', "verbose", NULL, "say more of what is done" }

#define SOURCE_MAP_FLAG \
	{ FLAG_SOURCE_MAP, "source-map", "OLD=NEW", "source that was compiled under OLD is now under NEW" }

#define VIEW_FILE_FLAGS \
	{ FLAG_ONLY_PIDS, "pid", "PID,...", "only these processes" }, \
	{ FLAG_ONLY_TIDS, "tid", "TID,...", "only these threads" }, \
	{ FLAG_ONLY_TIMES, "time", "START,STOP", "only this time; or a share, such as 10%/2" }, \
	{ FLAG_FORCE, "force", NULL, "read files that belong to another user", 'f' }, \
	{ 'q', "quiet", NULL, "print no headings and no warnings" }

#define VIEW_STATE_FLAG \
	{ FLAG_ONLY_STATES, "state", "STATE,...", "of --wall: only running, runnable, sleeping or uninterruptible" }

#define VIEW_WEIGHT_FLAG \
	{ FLAG_WEIGHT, "weight", "VALUE", "weigh each sample by this value of it, such as size or $duration" }

#define VIEW_INLINE_FLAGS \
	{ FLAG_INLINE, "inline", NULL, NULL }, \
	{ FLAG_NO_INLINE, "no-inline", NULL, "leave inlined calls out of stacks" }

#define VIEW_NARROWING_FLAGS \
	{ FLAG_FOCUS, "focus", "REGEX", "only stacks that pass through such a function" }, \
	{ FLAG_IGNORE, "ignore", "REGEX", "no stacks that pass through such a function" }, \
	{ FLAG_FOLD, "fold", "REGEX", "count such functions as part of their callers" }, \
	{ FLAG_SHORT_NAMES, "short-names", NULL, "drop templates, parameters, hashes and versions" }

#define VIEW_INLINE_SELF_FLAG \
	{ FLAG_INLINE_SELF, "inline-self", NULL, "give an inlined function its own samples" }

#define VIEW_TABLE_FLAGS \
	{ FLAG_SORT, "sort", "KEY,...", "comm, pid, dso, sym, srcline, cpu, a probe's argument, ...", 's' }, \
	{ FLAG_SHOW_SAMPLES, "show-nr-samples", NULL, "add a column of sample counts", 'n' }, \
	{ FLAG_SHOW_PERIOD, "show-total-period", NULL, "add a column of summed periods" }, \
	{ FLAG_CHILDREN, "children", NULL, NULL }, \
	{ FLAG_NO_CHILDREN, "no-children", NULL, "count a sample only for its own function" }, \
	VIEW_INLINE_SELF_FLAG, \
	{ FLAG_PERCENT_LIMIT, "percent-limit", "PERCENT", "hide rows and branches below this share" }, \
	{ FLAG_PERCENTAGE, "percentage", "absolute|relative", "shares of all, or of what filters keep" }, \
	{ FLAG_COLUMN_WIDTHS, "column-widths", "N,...", "fix the widths of the columns", 'w' }, \
	{ FLAG_STDIO, "stdio", NULL, "print the table, even on a terminal" }, \
	{ FLAG_TUI, "tui", NULL, NULL }
/* clang-format on */

/* Passes over a flag that is not one of the shared ones. */
MUST_USE struct error *view_flag(struct view *view, const struct given_flag *given);
