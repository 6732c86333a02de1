#include "cmd/viewing.h"
#include "export/firefox.h"
#include "export/flame.h"
#include "export/folded.h"
#include "export/pprof.h"

enum {
	FLAG_FORMAT = FLAG_FIRST_LONG,
	FLAG_PERIOD,
	FLAG_DIFF,
	FLAG_INVERTED,
	FLAG_ICICLE,
	FLAG_TITLE,
};

static const struct flag flags[] = {
	{ 'i', "input", "FILE", "the recording (default perf.data); - is standard input" },
	{ 'o', "output", "FILE", "where to write (default standard output)" },
	{ FLAG_FORMAT, "format", "NAME",
	  "folded, svg, pprof or firefox (default: by -o's ending)" },
	{ FLAG_PERIOD, "period", NULL, "folded, svg: sum periods instead of counting samples" },
	{ FLAG_PERIOD, "periods", NULL, NULL },
	{ FLAG_DIFF, "diff", "OLD", "folded, svg: show the change since this recording" },
	{ FLAG_INVERTED, "inverted", NULL,
	  "folded, svg: start at the innermost frames, from the top" },
	{ FLAG_ICICLE, "icicle", NULL, "svg: draw from the top, without reversing the stacks" },
	{ FLAG_TITLE, "title", "TEXT", "svg: the heading" },
	{ 'e', "event", "NAME,...", "only these events" },
	{ 'c', "comms", "NAME,...", "only these commands" },
	{ 'C', "cpu", "LIST", "only these CPUs" },
	VIEWING_FILE_FLAGS,
	{ FLAG_VIEWING, "max-stack", "N", "use the innermost N frames of each stack" },
	VIEWING_INLINE_FLAGS,
	{ 'k', "vmlinux", "FILE", "the kernel's image" },
	VIEWING_SYMBOL_FLAGS,
};

enum format { FORMAT_FOLDED, FORMAT_SVG, FORMAT_PPROF, FORMAT_FIREFOX, FORMATS };

static const struct {
	const char *name;
	const char *endings[4];
} formats[FORMATS] = {
	[FORMAT_FOLDED] = { "folded", { ".folded", ".collapsed", ".txt" } },
	[FORMAT_SVG] = { "svg", { ".svg" } },
	[FORMAT_PPROF] = { "pprof", { ".pprof", ".pb.gz", ".pprof.gz", ".pb" } },
	[FORMAT_FIREFOX] = { "firefox", { ".json" } },
};

struct settings {
	const char *output, *format_name, *old;
	enum format format;
	bool inverted;
	struct flame_style flame;
};

static struct error *take_flag(const struct given_flag *given, struct viewing *viewing,
			       struct settings *settings)
{
	switch (given->id) {
	case 'o':
		settings->output = given->value;
		break;
	case 'e':
		string_split(&viewing->arena, given->value, ",", &viewing->events);
		break;
	case FLAG_FORMAT:
		settings->format_name = given->value;
		break;
	case FLAG_DIFF:
		settings->old = given->value;
		break;
	case FLAG_TITLE:
		settings->flame.title = given->value;
		break;
	default:
		settings->flame.periods |= given->id == FLAG_PERIOD;
		settings->flame.icicle |= given->id == FLAG_ICICLE || given->id == FLAG_INVERTED;
		settings->inverted |= given->id == FLAG_INVERTED;
		return viewing_flag(viewing, given);
	}
	return NULL;
}

static bool has_ending_of(const char *path, enum format format)
{
	for (size_t i = 0; i < COUNT(formats->endings) && formats[format].endings[i]; i++) {
		const char *ending = formats[format].endings[i];
		size_t size = strlen(path), tail = strlen(ending);
		if (size >= tail && strcasecmp(path + size - tail, ending) == 0)
			return true;
	}
	return false;
}

static struct error *choose_format(struct settings *settings)
{
	const char *name = settings->format_name, *path = settings->output;
	if (!name && (!path || strcmp(path, "-") == 0))
		name = formats[settings->old ? FORMAT_SVG : FORMAT_FOLDED].name;
	for (settings->format = 0; settings->format < FORMATS; settings->format++) {
		if (name ? strcmp(name, formats[settings->format].name) == 0
			 : has_ending_of(path, settings->format))
			return NULL;
	}
	return error_hint(
		name ? error_new(ERR_USAGE, "unknown format '%s'", name)
		     : error_new(ERR_USAGE, "the name '%s' does not tell the format", path),
		"--format takes folded, svg, pprof or firefox");
}

static struct error *check_flags(const struct invocation *call, enum format format)
{
	vec_each (given, &call->flags) {
		bool for_trees = given->id == FLAG_DIFF || given->id == FLAG_INVERTED ||
				 (given->id == FLAG_PERIOD && format != FORMAT_PPROF);
		bool for_svg = given->id == FLAG_ICICLE || given->id == FLAG_TITLE;
		if (format != FORMAT_SVG && (for_svg || (for_trees && format != FORMAT_FOLDED)))
			return error_new(ERR_USAGE, "%s does not apply to the %s format",
					 flag_spelling(given->flag).text, formats[format].name);
	}
	return NULL;
}

static bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;
	return first && second && !stat(first, &a) && !stat(second, &b) && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static struct error *check_events(const struct viewing *viewing, const struct reading *reading)
{
	vec_each (pattern, &viewing->events) {
		bool found = false;
		vec_each (event, &reading->source->recording->events)
			found |= event_matches(*event, *pattern);
		if (!found)
			return error_hint(error_new(ERR_NOT_FOUND, "%s has no event '%s'",
						    reading->path, *pattern),
					  "'sonde evlist' lists its events");
	}
	return NULL;
}

/* Keeps each sample's time in `moments`, if given. */
static struct error *load(const struct viewing *viewing, struct reading *reading,
			  struct moments *moments)
{
	TRY(check_events(viewing, reading));
	for (;;) {
		const struct record *sample;
		TRY(reading_next(viewing, reading, &sample));
		if (!sample)
			break;
		if (moments)
			vec_push(moments,
				 (struct moment){ sample->time, sample->sample.period, sample->tid,
						  profile_latest_tally(reading->profile) });
	}
	reading_report_losses(reading);
	TRY(reading_need_samples(reading));
	if (!reading->profile->tallies.count)
		return error_new(ERR_NOT_FOUND, "no sample in %s passes the filters",
				 reading->path);
	return NULL;
}

static bool has_waits(const struct profile *profile)
{
	vec_each (tally, &profile->tallies) {
		if (event_counts_waiting_time(profile->recording->events.at[tally->key.event]))
			return true;
	}
	return false;
}

static bool has_only_times(const struct profile *profile)
{
	vec_each (tally, &profile->tallies) {
		const struct event *event = profile->recording->events.at[tally->key.event];
		if (!event_counts_waiting_time(event) && !event_counts_processor_time(event))
			return false;
	}
	return true;
}

static struct error *export_tree(struct viewing *viewing, const struct settings *settings,
				 struct reading *reading, struct output *output)
{
	AUTO(reading) old = { 0 };
	TRY(load(viewing, reading, NULL));
	if (settings->old) {
		TRY(reading_open(viewing, settings->old, &old));
		TRY(load(viewing, &old, NULL));
	}
	AUTO(call_tree) tree = { .from_leaves = settings->inverted,
				 .by_name_alone = settings->format == FORMAT_FOLDED };
	bool mixed = profile_mixes_events(reading->profile) ||
		     (old.profile && profile_mixes_events(old.profile));
	call_tree_add(&tree, reading->profile, SIDE_NEW, mixed);
	if (old.profile)
		call_tree_add(&tree, old.profile, SIDE_OLD, mixed);

	TRY(output_open(settings->output, output));
	if (settings->format == FORMAT_FOLDED)
		return folded_write(&tree, settings->flame.periods, output);
	struct flame_style style = settings->flame;
	style.periods |= has_waits(reading->profile); /* how long matters, not how often */
	const struct profile *profile = reading->profile;
	style.periods_are_time = has_only_times(profile);
	if (!style.title)
		style.title =
			mixed ? "Flame graph"
			      : profile->recording->events.at[profile->tallies.at->key.event]->name;
	return flame_write(&tree, &style, output);
}

static struct error *export_pprof(struct viewing *viewing, const struct settings *settings,
				  struct reading *reading, struct output *output)
{
	bool with_inlined = viewing->profile.inlining != INLINE_NEVER;
	viewing->profile.inlining = INLINE_NEVER;
	viewing->profile.by_address = true;
	TRY(load(viewing, reading, NULL));
	TRY(output_open(settings->output, output));
	if (output->is_terminal)
		return error_hint(error_new(ERR_USAGE, "pprof is binary, and this is a terminal"),
				  "name a file: -o profile.pb.gz");
	return pprof_write(reading->profile, with_inlined, output);
}

static struct error *export_firefox(struct viewing *viewing, const struct settings *settings,
				    struct reading *reading, struct output *output)
{
	AUTO(columns) columns = { 0 };
	TRY(columns_parse(&columns, reading->source->recording, "pid,trace"));
	columns_configure(&columns, 0, &viewing->profile);
	AUTO(moments) moments = { 0 };
	TRY(load(viewing, reading, &moments));
	TRY(output_open(settings->output, output));
	return firefox_write(reading->profile, &moments, output);
}

static struct error *run(struct invocation *call)
{
	AUTO(viewing) viewing = viewing_defaults(call);
	struct settings settings = { 0 };
	vec_each (given, &call->flags)
		TRY(take_flag(given, &viewing, &settings));
	TRY(invocation_limit_operands(call, 0));
	TRY(choose_format(&settings));
	TRY(check_flags(call, settings.format));
	viewing.profile.leaf_as_stack = true;
	viewing.profile.max_stack = MAX(viewing.profile.max_stack, 1);

	AUTO(reading) reading = { 0 };
	TRY(reading_open(&viewing, viewing.reader.path, &reading));
	if (is_same_file(settings.output, reading.path) ||
	    is_same_file(settings.output, settings.old))
		return error_new(ERR_USAGE, "%s is the recording: give -o another name",
				 settings.output);
	/* Each format opens it only once all is read, so that a failure spoils no earlier file. */
	AUTO(output) output = { .fd = -1 };
	if (settings.format == FORMAT_PPROF)
		TRY(export_pprof(&viewing, &settings, &reading, &output));
	else if (settings.format == FORMAT_FIREFOX)
		TRY(export_firefox(&viewing, &settings, &reading, &output));
	else
		TRY(export_tree(&viewing, &settings, &reading, &output));
	return output_flush(&output);
}

const struct command command_export = {
	.name = "export",
	.summary = "Write a flame graph, folded stacks, or a pprof or Firefox profile",
	.usage = "[--format folded|svg|pprof|firefox] [-i FILE] [-o FILE] [OPTION...]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.run = run,
};
