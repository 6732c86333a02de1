#include "session/diff.h"
#include "cmd/view_flags.h"

enum { FLAG_ABSOLUTE = FLAG_FIRST_LONG, FLAG_NOISE };

static const struct flag flags[] = {
	{ FLAG_ABSOLUTE, "absolute", NULL,
	  "compare times or counts, not shares, and show the totals" },
	{ FLAG_NOISE, "noise", NULL,
	  "mark changes that are within sampling noise, as --absolute does" },
	{ 'c', "compute", "HOW", "delta-abs (the default), delta, ratio or wdiff:W1,W2" },
	{ FLAG_SORT, "sort", "KEY,...", "what to compare by (default dso,sym)", 's' },
	{ 'o', "order", "N", "sort by the change in the Nth file; 0 is the baseline" },
	{ 'b', "baseline-only", NULL, "only what the baseline has" },
	{ 'p', "period", NULL, "add columns of summed periods" },
	{ FLAG_SEPARATOR, "field-separator", "TEXT", "put this between columns", 't' },
	{ FLAG_PERCENTAGE, "percentage", "absolute|relative",
	  "shares of all, or of what filters keep" },
	{ FLAG_ONLY_COMMS, "comms", "NAME,...", "only these commands", 'C' },
	{ FLAG_ONLY_DSOS, "dsos", "NAME,...", "only these programs and libraries", 'd' },
	{ FLAG_ONLY_SYMBOLS, "symbols", "NAME,...", "only these functions", 'S' },
	{ FLAG_ONLY_CPUS, "cpu", "LIST", "only these CPUs" },
	VIEW_INLINE_SELF_FLAG,
	VIEW_INLINE_FLAGS,
	VIEW_NARROWING_FLAGS,
	VIEW_STATE_FLAG,
	VIEW_FILE_FLAGS,
	VIEW_SYMBOL_FLAGS,
};

static struct error *take_flag(const struct given_flag *given, size_t file_count, struct view *view,
			       struct comparison_style *style)
{
	if (given->id == 'c')
		return comparison_parse(style, given->value);
	if (given->id == 'o') {
		uint64_t order;
		TRY(flag_number(given, 0, file_count - 1, &order));
		style->order = order;
	}
	style->baseline_only |= given->id == 'b';
	style->absolute |= given->id == FLAG_ABSOLUTE;
	style->marks_noise |= given->id == FLAG_ABSOLUTE || given->id == FLAG_NOISE;
	style->with_period |= given->id == 'p';
	return view_flag(view, given);
}

static struct error *run(struct invocation *call)
{
	AUTO(strings) paths = { 0 };
	if (call->operand_count < 2)
		vec_push(&paths, "perf.data.old");
	for (size_t i = 0; i < call->operand_count; i++)
		vec_push(&paths, call->operands[i]);
	if (!call->operand_count)
		vec_push(&paths, "perf.data");

	AUTO(view) view = diff_defaults(call->as_perf);
	struct comparison_style style = { .order = 1 };
	vec_each (given, &call->flags)
		TRY(take_flag(given, paths.count, &view, &style));
	if (style.marks_noise && style.computation == COMPUTE_WEIGHTED)
		return error_new(ERR_USAGE, "-c wdiff cannot be used with --absolute or --noise");
	style.quiet = view.display.table.quiet;
	style.separator = view.display.table.separator;

	return diff_run(&view, &paths, &style);
}

const struct command command_diff = {
	.name = "diff",
	.summary = "Compare two or more recordings",
	.usage = "[OPTION...] [[OLD] NEW [NEWER...]]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.perf_only = "-D --dump-raw-trace -F --formula -m --modules --cycles-hist --stream",
	.run = run,
};
