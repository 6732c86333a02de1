/* cmd/view_flags.h: the flags that report, top, export and diff share. */
#pragma once

#include "cmd/command.h"
#include "session/view.h"

/* These flags go by their long names, since perf's commands give them different letters.
 * Any that has no letter takes this id. */
#define FLAG_VIEW (FLAG_FIRST_LONG + 0x200)

/* clang-format off */
#define VIEW_SYMBOL_FLAGS \
	{ FLAG_VIEW, "symfs", "FOLDER", "look for binaries under this folder" }, \
	{ FLAG_VIEW, "kallsyms", "FILE", "the kernel's symbols" }, \
	{ FLAG_VIEW, "demangle", NULL, NULL }, \
	{ FLAG_VIEW, "no-demangle", NULL, "show names as the symbol table has them" }, \
	{ 'v', "verbose", NULL, "say more of what is done" }

#define VIEW_FILE_FLAGS \
	{ FLAG_VIEW, "pid", "PID,...", "only these processes" }, \
	{ FLAG_VIEW, "tid", "TID,...", "only these threads" }, \
	{ FLAG_VIEW, "time", "START,STOP", "only this time; or a share, such as 10%/2" }, \
	{ 'f', "force", NULL, "read files that belong to another user" }, \
	{ 'q', "quiet", NULL, "print no headings and no warnings" }

#define VIEW_INLINE_FLAGS \
	{ FLAG_VIEW, "inline", NULL, NULL }, \
	{ FLAG_VIEW, "no-inline", NULL, "leave inlined calls out of stacks" }

#define VIEW_TABLE_FLAGS \
	{ 's', "sort", "KEY,...", "comm, pid, dso, sym, srcline, cpu, a probe's argument, ..." }, \
	{ 'n', "show-nr-samples", NULL, "add a column of sample counts" }, \
	{ FLAG_VIEW, "show-total-period", NULL, "add a column of summed periods" }, \
	{ FLAG_VIEW, "children", NULL, NULL }, \
	{ FLAG_VIEW, "no-children", NULL, "count a sample only for its own function" }, \
	{ FLAG_VIEW, "percent-limit", "PERCENT", "hide rows and branches below this share" }, \
	{ FLAG_VIEW, "percentage", "absolute|relative", "shares of all, or of what filters keep" }, \
	{ 'w', "column-widths", "N,...", "fix the widths of the columns" }, \
	{ FLAG_VIEW, "stdio", NULL, "print the table, even on a terminal" }, \
	{ FLAG_VIEW, "tui", NULL, NULL }
/* clang-format on */

/* Passes over a flag that is not one of the shared ones. */
MUST_USE struct error *view_flag(struct view *view, const struct given_flag *given);
