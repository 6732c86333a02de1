#include "session/report.h"
#include "base/clock.h"
#include "base/words.h"
#include "cmd/view_flags.h"

enum {
	FLAG_HEADER = FLAG_FIRST_LONG,
	FLAG_HEADER_ONLY,
	FLAG_STATS,
	FLAG_GROUP,
	FLAG_NO_GROUP,
	FLAG_CPU_MODES,
	FLAG_TIME_QUANTUM,
	FLAG_COLOUR,
	FLAG_WAKERS,
	FLAG_JSON,
};

static const struct flag flags[] = {
	{ FLAG_INPUT, "input", "FILE", "the recording (default perf.data); - is standard input",
	  'i' },
	VIEW_TABLE_FLAGS,
	{ FLAG_COLUMNS, "fields", "KEY,...", "the columns: sort keys, overhead, sample, period",
	  'F' },
	{ 'H', "hierarchy", NULL, "nest the rows by their keys, with the sums at each level" },
	{ FLAG_JSON, "json", NULL, "print the rows as JSON" },
	{ FLAG_CPU_MODES, "show-cpu-utilization", NULL, "split each share into kernel and user" },
	{ FLAG_CPU_MODES, "showcpuutilization", NULL, NULL },
	{ FLAG_SEPARATOR, "field-separator", "TEXT", "put this between columns", 't' },
	{ 'g', "call-graph", "[STYLE]",
	  "graph|flat|folded|fractal|none, threshold, caller|callee" },
	{ 'G', "inverted", NULL, "start call graphs at the outermost caller" },
	{ FLAG_ONLY_FRAMES, "max-stack", "N", "use the innermost N frames of each stack" },
	{ FLAG_WAKERS, "wakers", NULL, "of --wall: show what ended each wait" },
	VIEW_WEIGHT_FLAG,
	VIEW_INLINE_FLAGS,
	INTERPRETER_FRAMES_FLAG,
	{ FLAG_GROUP, "group", NULL, "show all events side by side" },
	{ FLAG_NO_GROUP, "no-group", NULL, "show the events of a group one by one" },
	{ FLAG_TIME_QUANTUM, "time-quantum", "TIME", "the step of -s time (default 100ms)" },
	{ FLAG_ONLY_COMMS, "comms", "NAME,...", "only these commands", 'c' },
	{ FLAG_ONLY_DSOS, "dsos", "NAME,...", "only these programs and libraries", 'd' },
	{ FLAG_ONLY_SYMBOLS, "symbols", "NAME,...", "only these functions", 'S' },
	{ FLAG_ONLY_SYMBOLS_WITH, "symbol-filter", "TEXT", "only functions whose names hold this" },
	{ 'U', "hide-unresolved", NULL, "only addresses that have a name" },
	{ FLAG_ONLY_CPUS, "cpu", "LIST", "only these CPUs", 'C' },
	VIEW_NARROWING_FLAGS,
	VIEW_STATE_FLAG,
	VIEW_FILE_FLAGS,
	{ FLAG_HEADER, "header", NULL, "first describe the recording" },
	{ FLAG_HEADER_ONLY, "header-only", NULL, "only describe the recording" },
	{ FLAG_STATS, "stats", NULL, "only count the records, by type" },
	{ FLAG_VMLINUX, "vmlinux", "FILE", "the kernel's image", 'k' },
	SOURCE_MAP_FLAG,
	VIEW_SYMBOL_FLAGS,
	{ FLAG_COLOUR, "stdio-color", "[never]", NULL },
};

static struct error *take_time_quantum(const char *text, uint64_t *out)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "s", NS_PER_S }, { "ms", NS_PER_MS }, { "us", NS_PER_US }, { "ns", 1 }, { "", 1 }
	};
	char *unit;
	uint64_t count = strtoull(text, &unit, 10);
	for (size_t i = 0; count && i < COUNT(units); i++) {
		if (!strcmp(unit + strspn(unit, " "), units[i].name) &&
		    !__builtin_mul_overflow(count, units[i].ns, out))
			return NULL;
	}
	return error_new(ERR_USAGE, "--time-quantum takes a time such as 10ms, not '%s'", text);
}

static struct error *take_flag(const struct given_flag *given, struct view *view,
			       struct report_options *settings)
{
	struct browser_options *display = &view->display;
	switch (given->id) {
	case 'g':
		return graph_style_parse(&display->table.graph,
					 given->value ? given->value : "graph");
	case 'G':
		display->table.graph.order = ORDER_CALLER;
		return NULL;
	case 'U':
		display->ranking.filter.hide_unresolved = true;
		return NULL;
	case FLAG_WAKERS:
		view->with_wakers = true;
		return NULL;
	case FLAG_CPU_MODES:
		display->table.with_cpu_modes = true;
		return NULL;
	case FLAG_GROUP:
	case FLAG_NO_GROUP:
		display->grouping = given->id == FLAG_GROUP ? GROUP_ALL : GROUP_NONE;
		return NULL;
	case FLAG_TIME_QUANTUM:
		return take_time_quantum(given->value, &view->time_step);
	case FLAG_COLOUR:
		if (string_equal(given->value, "never"))
			return NULL;
		return error_new(ERR_USAGE, "sonde supports only --stdio-color never");
	default:
		settings->header |= given->id == FLAG_HEADER;
		settings->header_only |= given->id == FLAG_HEADER_ONLY;
		settings->hierarchy |= given->id == 'H';
		settings->json |= given->id == FLAG_JSON;
		settings->stats |= given->id == FLAG_STATS;
		return view_flag(view, given);
	}
}

static struct error *check_layout(const struct view *view, const struct report_options *settings)
{
	bool has_no_rows = settings->header_only || settings->stats || view->with_wakers;
	if (settings->json && (has_no_rows || settings->header || settings->hierarchy))
		return error_new(
			ERR_USAGE,
			"--json cannot be used with --header, --stats, --wakers or --hierarchy");
	if (settings->hierarchy &&
	    (view->with_wakers || view->fields || view->display.table.separator))
		return error_new(
			ERR_USAGE,
			"--hierarchy cannot be used with --wakers, --fields or --field-separator");
	return NULL;
}

static struct error *run(struct invocation *call)
{
	AUTO(view) view = view_defaults(call->as_perf);
	struct report_options settings = { 0 };
	vec_each (given, &call->flags)
		TRY(take_flag(given, &view, &settings));
	TRY(check_layout(&view, &settings));
	TRY(invocation_limit_operands(call, 1));
	if (call->operand_count)
		view.display.ranking.filter.symbol_part = call->operands[0];
	return report_run(&view, &settings);
}

const struct command command_report = {
	.name = "report",
	.summary = "Show where the samples of a recording fell",
	.usage = "[OPTION...] [PART-OF-A-NAME]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.perf_only =
		"-b --branch-stack -D --dump-raw-trace -I --show-info -M "
		"--disassembler-style -m --modules -p --parent -T --threads -x --exclude-other "
		"--addr2line --asm-raw --branch-history --demangle-kernel --disable-order "
		"--full-source-path --group-sort-idx --gtk --ignore-callees --ignore-vmlinux --itrace "
		"--mem-mode --mmaps --ns --objdump --percent-type --prefix --prefix-strip --pretty "
		"--raw-trace --samples --show-on-off-events --show-ref-call-graph --skip-empty "
		"--no-skip-empty --socket-filter --source --stitch-lbr --switch-off --switch-on --tasks "
		"--total-cycles",
	.run = run,
};
