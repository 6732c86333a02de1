#include "session/annotate.h"
#include "base/words.h"
#include "cmd/view_flags.h"

enum {
	FLAG_WITH_SOURCE = FLAG_FIRST_LONG,
	FLAG_NO_SOURCE,
	FLAG_SOURCE_ONLY,
	FLAG_BYTES,
	FLAG_NO_BYTES,
	FLAG_PERCENT_TYPE,
	FLAG_COLOUR,
};

static const struct flag flags[] = {
	{ FLAG_INPUT, "input", "FILE", "the recording (default perf.data); - is standard input",
	  'i' },
	{ 's', "symbol", "FUNCTION", "the same as giving FUNCTION as the argument" },
	{ FLAG_STDIO, "stdio", NULL, "print, even on a terminal" },
	{ FLAG_TUI, "tui", NULL, NULL },
	{ FLAG_SOURCE_ONLY, "source-only", NULL, "show the source without the instructions" },
	{ FLAG_WITH_SOURCE, "source", NULL, NULL },
	{ FLAG_NO_SOURCE, "no-source", NULL, "show the instructions without the source" },
	SOURCE_MAP_FLAG,
	{ 'l', "print-line", NULL, "put FILE:LINE after each instruction that has samples" },
	{ 'P', "full-paths", NULL, "show source files with their folders" },
	{ FLAG_BYTES, "asm-raw", NULL, "show each instruction's bytes too" },
	{ FLAG_NO_BYTES, "no-asm-raw", NULL, NULL },
	{ 'M', "disassembler-style", "att|intel", "the syntax of x86 instructions" },
	{ FLAG_CHILDREN, "children", NULL, "give each call the samples of what it called" },
	{ FLAG_NO_CHILDREN, "no-children", NULL, NULL },
	{ FLAG_SHOW_SAMPLES, "show-nr-samples", NULL, "show sample counts in place of shares",
	  'n' },
	{ FLAG_SHOW_PERIOD, "show-total-period", NULL, "show summed periods in place of shares" },
	{ FLAG_PERCENT_TYPE, "percent-type", "TYPE",
	  "local-period (default), global-period, local-hits or global-hits" },
	{ FLAG_PERCENT_LIMIT, "percent-limit", "PERCENT", "leave out functions below this share" },
	{ FLAG_ONLY_DSOS, "dsos", "NAME,...", "only these programs and libraries", 'd' },
	{ FLAG_ONLY_COMMS, "comms", "NAME,...", "only these commands", 'c' },
	{ FLAG_ONLY_CPUS, "cpu", "LIST", "only these CPUs", 'C' },
	VIEW_NARROWING_FLAGS,
	VIEW_FILE_FLAGS,
	{ FLAG_VMLINUX, "vmlinux", "FILE", "the kernel's image", 'k' },
	VIEW_SYMBOL_FLAGS,
	{ FLAG_ALWAYS_SO, "skip-missing", NULL, NULL },
	{ FLAG_ALWAYS_SO, "skip-empty", NULL, NULL },
	{ FLAG_COLOUR, "stdio-color", "[never]", NULL },
};

static struct error *take_percent_type(const char *text, struct annotation_style *style)
{
	if (!is_among_words(text, "local-period global-period local-hits global-hits"))
		return error_new(
			ERR_USAGE,
			"--percent-type takes local-period, global-period, local-hits or global-hits, not '%s'",
			text);
	style->of_whole = starts_with(text, "global");
	style->by_samples = ends_with(text, "hits");
	return NULL;
}

static struct error *take_flag(const struct given_flag *given, struct view *view)
{
	struct annotation_style *style = &view->display.listing.style;
	switch (given->id) {
	case FLAG_WITH_SOURCE:
	case FLAG_NO_SOURCE:
	case FLAG_SOURCE_ONLY:
		style->no_source = given->id == FLAG_NO_SOURCE;
		style->source_only = given->id == FLAG_SOURCE_ONLY;
		return NULL;
	case FLAG_BYTES:
	case FLAG_NO_BYTES:
		style->with_bytes = given->id == FLAG_BYTES;
		return NULL;
	case FLAG_SHOW_SAMPLES:
	case FLAG_SHOW_PERIOD:
		style->figure = given->id == FLAG_SHOW_SAMPLES ? SHOW_SAMPLES : SHOW_PERIOD;
		return NULL;
	case FLAG_PERCENT_TYPE:
		return take_percent_type(given->value, style);
	case 'M':
		view->display.listing.annotator.intel_syntax = string_equal(given->value, "intel");
		if (is_among_words(given->value, "att intel"))
			return NULL;
		return error_new(ERR_USAGE, "-M takes att or intel, not '%s'", given->value);
	case FLAG_COLOUR:
		if (string_equal(given->value, "never"))
			return NULL;
		return error_new(ERR_USAGE, "sonde supports only --stdio-color never");
	default:
		style->with_positions |= given->id == 'l';
		style->full_paths |= given->id == 'P';
		return view_flag(view, given);
	}
}

static struct error *run(struct invocation *call)
{
	AUTO(view) view = view_defaults(call->as_perf);
	view.children = false;
	const char *function = NULL;
	vec_each (given, &call->flags) {
		function = given->id == 's' ? given->value : function;
		TRY(take_flag(given, &view));
	}
	TRY(invocation_limit_operands(call, function ? 0 : 1));
	function = function ?: call->operands[0];
	if (function && !*function)
		return error_new(ERR_USAGE, "the function's name is empty");
	struct listing_options *listing = &view.display.listing;
	listing->annotator.no_lines = listing->style.no_source && !listing->style.with_positions &&
				      !view_uses_terminal(&view);
	return annotate_run(&view, function);
}

const struct command command_annotate = {
	.name = "annotate",
	.summary = "Show a function's source and instructions, with their samples",
	.usage = "[OPTION...] [FUNCTION]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.perf_only = "-D --dump-raw-trace -m --modules --addr2line --data-type --demangle-kernel "
		     "--group --gtk --ignore-vmlinux --insn-stat --itrace --objdump --prefix "
		     "--prefix-strip --stdio2 --type-stat",
	.run = run,
};
