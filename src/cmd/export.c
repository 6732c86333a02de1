#include "session/export.h"
#include "base/words.h"
#include "cmd/view_flags.h"

enum {
	FLAG_FORMAT = FLAG_FIRST_LONG,
	FLAG_PERIOD,
	FLAG_DIFF,
	FLAG_ABSOLUTE,
	FLAG_INVERTED,
	FLAG_ICICLE,
	FLAG_TITLE,
};

static const struct flag flags[] = {
	{ FLAG_INPUT, "input", "FILE", "the recording (default perf.data); - is standard input",
	  'i' },
	{ 'o', "output", "FILE", "where to write (default standard output)" },
	{ FLAG_FORMAT, "format", "NAME",
	  "folded, svg, pprof, firefox or timeline (default: by -o's ending)" },
	{ FLAG_PERIOD, "period", NULL, "folded, svg: sum periods instead of counting samples" },
	{ FLAG_PERIOD, "periods", NULL, NULL },
	{ FLAG_DIFF, "diff", "OLD", "folded, svg: show the change since this recording" },
	{ FLAG_ABSOLUTE, "absolute", NULL, "--diff: compare times or counts, not shares" },
	{ FLAG_INVERTED, "inverted", NULL,
	  "folded, svg: start at the innermost frames, from the top" },
	{ FLAG_ICICLE, "icicle", NULL, "svg: draw from the top, without reversing the stacks" },
	{ FLAG_TITLE, "title", "TEXT", "svg: the heading" },
	{ 'e', "event", "NAME,...", "only these events" },
	{ FLAG_ONLY_COMMS, "comms", "NAME,...", "only these commands", 'c' },
	{ FLAG_ONLY_CPUS, "cpu", "LIST", "only these CPUs", 'C' },
	VIEW_NARROWING_FLAGS,
	VIEW_STATE_FLAG,
	VIEW_FILE_FLAGS,
	{ FLAG_ONLY_FRAMES, "max-stack", "N", "use the innermost N frames of each stack" },
	VIEW_WEIGHT_FLAG,
	VIEW_INLINE_FLAGS,
	INTERPRETER_FRAMES_FLAG,
	{ FLAG_VMLINUX, "vmlinux", "FILE", "the kernel's image", 'k' },
	VIEW_SYMBOL_FLAGS,
};

static const struct {
	const char *name;
	const char *endings[4];
	const char *other_names[2];
} formats[FORMATS] = {
	[FORMAT_FOLDED] = { "folded", { ".folded", ".collapsed", ".txt" } },
	[FORMAT_SVG] = { "svg", { ".svg" } },
	[FORMAT_PPROF] = { "pprof", { ".pprof", ".pb.gz", ".pprof.gz", ".pb" } },
	[FORMAT_FIREFOX] = { "firefox", { ".json" } },
	[FORMAT_TIMELINE] = { "timeline", { ".trace", ".perfetto" }, { "perfetto", "chrome" } },
};

static struct error *take_flag(const struct given_flag *given, struct view *view,
			       struct export_options *settings)
{
	switch (given->id) {
	case 'o':
		settings->output = given->value;
		break;
	case 'e':
		string_split(&view->arena, given->value, ",", &view->events);
		break;
	case FLAG_DIFF:
		settings->old = given->value;
		break;
	case FLAG_TITLE:
		settings->flame.title = given->value;
		break;
	default:
		settings->flame.periods |= given->id == FLAG_PERIOD || given->id == FLAG_ABSOLUTE;
		settings->flame.absolute |= given->id == FLAG_ABSOLUTE;
		settings->flame.icicle |= given->id == FLAG_ICICLE || given->id == FLAG_INVERTED;
		settings->inverted |= given->id == FLAG_INVERTED;
		return view_flag(view, given);
	}
	return NULL;
}

static bool has_ending_of(const char *path, enum export_format format)
{
	for (size_t i = 0; i < COUNT(formats->endings) && formats[format].endings[i]; i++) {
		const char *ending = formats[format].endings[i];
		size_t size = strlen(path), tail = strlen(ending);
		if (size >= tail && strcasecmp(path + size - tail, ending) == 0)
			return true;
	}
	return false;
}

static bool has_name(enum export_format format, const char *name)
{
	return string_equal(name, formats[format].name) ||
	       string_equal(name, formats[format].other_names[0]) ||
	       string_equal(name, formats[format].other_names[1]);
}

static struct error *choose_format(const char *name, struct export_options *settings)
{
	const char *path = settings->output;
	if (!name && (!path || strcmp(path, "-") == 0))
		name = formats[settings->old ? FORMAT_SVG : FORMAT_FOLDED].name;
	for (settings->format = 0; settings->format < FORMATS; settings->format++) {
		if (name ? has_name(settings->format, name) : has_ending_of(path, settings->format))
			return NULL;
	}
	return error_hint(
		name ? error_new(ERR_USAGE, "unknown format '%s'", name)
		     : error_new(ERR_USAGE, "the name '%s' does not tell the format", path),
		"--format takes folded, svg, pprof, firefox or timeline");
}

static struct error *check_flags(const struct invocation *call, enum export_format format)
{
	vec_each (given, &call->flags) {
		bool for_trees = given->id == FLAG_DIFF || given->id == FLAG_INVERTED ||
				 (given->id == FLAG_PERIOD && format != FORMAT_PPROF);
		bool for_svg = given->id == FLAG_ICICLE || given->id == FLAG_TITLE;
		bool for_stacks = given->id == FLAG_FOLD || given->id == FLAG_SHORT_NAMES;
		if ((for_svg && format != FORMAT_SVG) ||
		    (for_stacks && format == FORMAT_TIMELINE) ||
		    (for_trees && format != FORMAT_SVG && format != FORMAT_FOLDED))
			return error_new(ERR_USAGE, "%s does not apply to the %s format",
					 flag_spelling(given->flag).text, formats[format].name);
	}
	return NULL;
}

static struct error *run(struct invocation *call)
{
	AUTO(view) view = view_defaults(call->as_perf);
	struct export_options settings = { 0 };
	const char *format = NULL;
	vec_each (given, &call->flags) {
		format = given->id == FLAG_FORMAT ? given->value : format;
		TRY(take_flag(given, &view, &settings));
	}
	TRY(invocation_limit_operands(call, 0));
	if (settings.flame.absolute && !settings.old)
		return error_new(ERR_USAGE, "--absolute needs --diff");
	TRY(choose_format(format, &settings));
	TRY(check_flags(call, settings.format));
	return export_run(&view, &settings);
}

const struct command command_export = {
	.name = "export",
	.summary = "Write a flame graph, folded stacks, a timeline, or a pprof or Firefox profile",
	.usage = "[--format folded|svg|pprof|firefox|timeline] [-i FILE] [-o FILE] [OPTION...]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.run = run,
};
