#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/words.h"
#include "cmd/viewing.h"
#include "text/header.h"

enum {
	FLAG_HEADER = FLAG_FIRST_LONG,
	FLAG_HEADER_ONLY,
	FLAG_STATS,
	FLAG_GROUP,
	FLAG_NO_GROUP,
	FLAG_CPU_MODES,
	FLAG_TIME_QUANTUM,
	FLAG_COLOUR,
};

static const struct flag flags[] = {
	{ 'i', "input", "FILE", "the recording (default perf.data); - is standard input" },
	VIEWING_TABLE_FLAGS,
	{ 'F', "fields", "KEY,...", "the columns: sort keys, overhead, sample, period" },
	{ FLAG_CPU_MODES, "show-cpu-utilization", NULL, "split each share into kernel and user" },
	{ FLAG_CPU_MODES, "showcpuutilization", NULL, NULL },
	{ 't', "field-separator", "TEXT", "put this between columns" },
	{ 'g', "call-graph", "[STYLE]",
	  "graph|flat|folded|fractal|none, threshold, caller|callee" },
	{ 'G', "inverted", NULL, "start call graphs at the outermost caller" },
	{ FLAG_VIEWING, "max-stack", "N", "use the innermost N frames of each stack" },
	VIEWING_INLINE_FLAGS,
	{ FLAG_GROUP, "group", NULL, "show all events side by side" },
	{ FLAG_NO_GROUP, "no-group", NULL, "show the events of a group one by one" },
	{ FLAG_TIME_QUANTUM, "time-quantum", "TIME", "the step of -s time (default 100ms)" },
	{ 'c', "comms", "NAME,...", "only these commands" },
	{ 'd', "dsos", "NAME,...", "only these programs and libraries" },
	{ 'S', "symbols", "NAME,...", "only these functions" },
	{ FLAG_VIEWING, "symbol-filter", "TEXT", "only functions whose names hold this" },
	{ 'U', "hide-unresolved", NULL, "only addresses that have a name" },
	{ 'C', "cpu", "LIST", "only these CPUs" },
	VIEWING_FILE_FLAGS,
	{ FLAG_HEADER, "header", NULL, "first describe the recording" },
	{ FLAG_HEADER_ONLY, "header-only", NULL, "only describe the recording" },
	{ FLAG_STATS, "stats", NULL, "only count the records, by type" },
	{ 'k', "vmlinux", "FILE", "the kernel's image" },
	VIEWING_SYMBOL_FLAGS,
	{ FLAG_COLOUR, "stdio-color", "[never]", NULL },
};

struct settings {
	bool header, header_only, stats;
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

static struct error *take_flag(const struct given_flag *given, struct viewing *viewing,
			       struct settings *settings)
{
	struct browser_options *view = &viewing->view;
	switch (given->id) {
	case 'g':
		return graph_style_parse(&view->table.graph, given->value ? given->value : "graph");
	case 'G':
		view->table.graph.order = ORDER_CALLER;
		return NULL;
	case 'U':
		view->ranking.focus.hide_unresolved = true;
		return NULL;
	case FLAG_CPU_MODES:
		view->table.with_cpu_modes = true;
		return NULL;
	case FLAG_GROUP:
	case FLAG_NO_GROUP:
		view->grouping = given->id == FLAG_GROUP ? GROUP_ALL : GROUP_NONE;
		return NULL;
	case FLAG_TIME_QUANTUM:
		return take_time_quantum(given->value, &viewing->time_step);
	case FLAG_COLOUR:
		if (string_equal(given->value, "never"))
			return NULL;
		return error_new(ERR_USAGE, "sonde supports only --stdio-color never");
	default:
		settings->header |= given->id == FLAG_HEADER;
		settings->header_only |= given->id == FLAG_HEADER_ONLY;
		settings->stats |= given->id == FLAG_STATS;
		return viewing_flag(viewing, given);
	}
}

static struct error *write_stats(struct source *source, struct output *output)
{
	AUTO(record_counts) record_counts = { 0 };
	for (;;) {
		const struct record *record;
		TRY(source->next(source, &record));
		if (!record)
			break;
		if (record->type != RECORD_IDLE)
			record_counts_add(&record_counts, record);
	}
	record_counts_print(&record_counts, source->recording, &output->text);
	return NULL;
}

static void add_hidden_column(const struct viewing *viewing, enum column_kind kind,
			      const char *title, const struct strings *values, struct text *out)
{
	if (!(viewing->view.table.hidden >> kind & 1))
		return;
	text_printf(out, "# %s: ", title);
	text_add_name(out, values->at[0]);
	text_add_char(out, '\n');
}

static struct error *write_tables(const struct viewing *viewing, const struct reading *reading,
				  struct output *output)
{
	const struct browser_options *view = &viewing->view;
	struct text *out = &output->text;
	if (!view->table.quiet) {
		add_hidden_column(viewing, COLUMN_DSO, "dso", &view->ranking.focus.dsos, out);
		add_hidden_column(viewing, COLUMN_COMM, "comm", &viewing->threads.comms, out);
		add_hidden_column(viewing, COLUMN_SYMBOL, "symbol", &view->ranking.focus.symbols,
				  out);
		text_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
			    record_counts_lost(&reading->record_counts));
	}
	AUTO(arena) scratch = { 0 };
	const char *note =
		viewing->time ? arena_printf(&scratch, " (time slices: %s)", viewing->time) : "";
	AUTO(event_groups) groups = { 0 };
	event_groups_find(&scratch, reading->profile, view->grouping, &groups);
	vec_each (group, &groups) {
		AUTO(ranking) *ranking = ranking_new(reading->profile, *group, &view->ranking);
		TRY(report_write(ranking, &view->table, note, output));
	}
	return NULL;
}

/* False if the terminal cannot show it. */
static bool browse(const struct viewing *viewing, const struct reading *reading)
{
	AUTO(browser) *browser = NULL;
	if (!error_warn(browser_open(reading->profile, &viewing->view, &browser)))
		return false;
	uint64_t lost = record_counts_lost(&reading->record_counts);
	AUTO_FREE char *note = memory_printf(", lost: %" PRIu64, lost);
	browser_update(browser, lost ? note : "");
	browser_interact(browser);
	return true;
}

static struct error *report(struct viewing *viewing, const struct settings *settings,
			    struct output *output)
{
	AUTO(columns) columns = { 0 };
	AUTO(reading) reading = { 0 };
	TRY(reading_open(viewing, viewing->reader.path, &reading));
	if (settings->header || settings->header_only)
		header_print(reading.source->recording, &output->text);
	if (settings->header_only)
		return NULL;
	if (settings->stats)
		return write_stats(reading.source, output);

	TRY(viewing_choose_columns(viewing, reading.source->recording, &columns));
	TRY(reading_finish(viewing, &reading));
	reading_report_losses(&reading);
	AUTO(error) *empty = reading_need_samples(&reading);
	if (!empty && viewing_uses_terminal(viewing) && browse(viewing, &reading))
		return NULL;
	if (!settings->header && !viewing->view.table.quiet)
		text_add(
			&output->text,
			"# To display the perf.data header info, please use --header/--header-only options.\n#\n");
	if (!empty)
		return write_tables(viewing, &reading, output);
	log_error("%s", empty->text); /* perf still succeeds */
	return NULL;
}

static struct error *run(struct invocation *call)
{
	AUTO(viewing) viewing = viewing_defaults(call);
	struct settings settings = { 0 };
	vec_each (given, &call->flags)
		TRY(take_flag(given, &viewing, &settings));
	TRY(invocation_limit_operands(call, 1));
	if (call->operand_count)
		viewing.view.ranking.focus.symbol_part = call->operands[0];
	viewing.as_text |= settings.header;

	AUTO(output) output = { .fd = -1 };
	TRY(output_open(NULL, &output));
	TRY(report(&viewing, &settings, &output));
	return output_flush(&output);
}

const struct command command_report = {
	.name = "report",
	.summary = "Show where the samples of a recording fell",
	.usage = "[OPTION...] [PART-OF-A-NAME]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.perf_only =
		"-b --branch-stack -D --dump-raw-trace -H --hierarchy -I --show-info -M "
		"--disassembler-style -m --modules -p --parent -T --threads -x --exclude-other "
		"--addr2line --asm-raw --branch-history --demangle-kernel --disable-order "
		"--full-source-path --group-sort-idx --gtk --ignore-callees --ignore-vmlinux --itrace "
		"--mem-mode --mmaps --ns --objdump --percent-type --prefix --prefix-strip --pretty "
		"--raw-trace --samples --show-on-off-events --show-ref-call-graph --skip-empty "
		"--no-skip-empty --socket-filter --source --stitch-lbr --switch-off --switch-on --tasks "
		"--total-cycles",
	.run = run,
};
