#include "base/log.h"
#include "cmd/viewing.h"
#include "text/comparison.h"

static const struct flag flags[] = {
	{ 'c', "compute", "HOW", "delta-abs (the default), delta, ratio or wdiff:W1,W2" },
	{ 's', "sort", "KEY,...", "what to compare by (default dso,sym)" },
	{ 'o', "order", "N", "sort by the change in the Nth file; 0 is the baseline" },
	{ 'b', "baseline-only", NULL, "only what the baseline has" },
	{ 'p', "period", NULL, "add columns of summed periods" },
	{ 't', "field-separator", "TEXT", "put this between columns" },
	{ FLAG_VIEWING, "percentage", "absolute|relative",
	  "shares of all, or of what filters keep" },
	{ 'C', "comms", "NAME,...", "only these commands" },
	{ 'd', "dsos", "NAME,...", "only these programs and libraries" },
	{ 'S', "symbols", "NAME,...", "only these functions" },
	{ FLAG_VIEWING, "cpu", "LIST", "only these CPUs" },
	VIEWING_FILE_FLAGS,
	VIEWING_SYMBOL_FLAGS,
};

struct input {
	struct columns columns;
	struct reading reading;
};

DEFINE_VEC(input_list, struct input)

struct inputs {
	struct input_list list;
};

static void inputs_drop(struct inputs *inputs)
{
	vec_each (input, &inputs->list) {
		reading_drop(&input->reading);
		columns_drop(&input->columns);
	}
	input_list_drop(&inputs->list);
}

static struct error *take_flag(const struct given_flag *given, size_t file_count,
			       struct viewing *viewing, struct comparison_style *style)
{
	if (given->id == 'c')
		return comparison_parse(style, given->value);
	if (given->id == 'o') {
		uint64_t order;
		TRY(flag_number(given, 0, file_count - 1, &order));
		style->order = order;
	}
	style->baseline_only |= given->id == 'b';
	style->with_period |= given->id == 'p';
	return viewing_flag(viewing, given);
}

static struct error *load(struct viewing *viewing, const char *path, struct input *input)
{
	TRY(reading_open(viewing, path, &input->reading));
	TRY(viewing_choose_columns(viewing, input->reading.source->recording, &input->columns));
	TRY(reading_finish(viewing, &input->reading));
	reading_report_losses(&input->reading);
	return reading_need_samples(&input->reading);
}

/* The event of that name or, failing that, one that counts the same under other modifiers. */
static const struct event *find_counterpart(const struct recording *recording,
					    const struct event *wanted)
{
	const struct event *alike = NULL;
	vec_each (event, &recording->events) {
		if (strcmp((*event)->name, wanted->name) == 0)
			return *event;
		if (!alike && !wanted->tracepoint && (*event)->attr.type == wanted->attr.type &&
		    (*event)->attr.config == wanted->attr.config)
			alike = *event;
	}
	return alike;
}

static struct error *compare_event(const struct viewing *viewing, const struct input_list *inputs,
				   const struct event *wanted, const struct comparison_style *style,
				   struct output *output)
{
	AUTO_FREE struct compared *files = NEW_ARRAY(struct compared, inputs->count);
	for (size_t i = 0; i < inputs->count; i++) {
		const struct reading *reading = &inputs->at[i].reading;
		const struct event *event =
			i ? find_counterpart(reading->source->recording, wanted) : wanted;
		struct ranking_options options = viewing->view.ranking;
		options.columns = &inputs->at[i].columns;
		files[i].path = reading->path;
		if (event)
			files[i].ranking = ranking_new(reading->profile,
						       (struct event_group){ &event, 1 }, &options);
		else
			log_warning("%s has no event '%s' to compare", reading->path, wanted->name);
	}
	struct error *err = comparison_write(files, inputs->count, style, output);
	for (size_t i = 0; i < inputs->count; i++)
		ranking_free(files[i].ranking);
	return err;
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

	AUTO(viewing) viewing = viewing_defaults(call);
	viewing.sort = "dso,symbol";
	viewing.children = false;
	viewing.as_text = true;
	viewing.profile.merge_nameless = true; /* addresses do not match from build to build */
	viewing.view.table.graph.layout = LAYOUT_NONE;
	struct comparison_style style = { .order = 1 };
	vec_each (given, &call->flags)
		TRY(take_flag(given, paths.count, &viewing, &style));
	style.quiet = viewing.view.table.quiet;
	style.separator = viewing.view.table.separator;

	AUTO(inputs) inputs = { 0 };
	vec_grow_to(&inputs.list, paths.count);
	for (size_t i = 0; i < paths.count; i++)
		TRY(load(&viewing, paths.at[i], &inputs.list.at[i]));

	AUTO(output) output = { .fd = -1 };
	TRY(output_open(NULL, &output));
	const struct profile *baseline = inputs.list.at->reading.profile;
	const char *gap = "";
	vec_each (event, &baseline->recording->events) {
		if (!profile_total(baseline, (*event)->index).samples)
			continue;
		text_add(&output.text, gap);
		gap = "\n";
		TRY(compare_event(&viewing, &inputs.list, *event, &style, &output));
	}
	return output_flush(&output);
}

const struct command command_diff = {
	.name = "diff",
	.summary = "Compare the shares of two or more recordings",
	.usage = "[OPTION...] [[OLD] NEW [NEWER...]]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.perf_only = "-D --dump-raw-trace -F --formula -m --modules --cycles-hist --stream",
	.run = run,
};
