#include "session/diff.h"

#include "base/log.h"
#include "profile/change.h"
#include "session/replay.h"

struct input {
	struct columns columns;
	struct replay replay;
};

DEFINE_VEC(input_list, struct input)

struct inputs {
	struct input_list list;
};

static void inputs_drop(struct inputs *inputs)
{
	vec_each (input, &inputs->list) {
		replay_drop(&input->replay);
		columns_drop(&input->columns);
	}
	input_list_drop(&inputs->list);
}

static struct error *load(struct view *view, const char *path, struct input *input)
{
	TRY(replay_open(view, path, &input->replay));
	TRY(view_choose_columns(view, input->replay.source->recording, &input->columns));
	TRY(replay_finish(view, &input->replay));
	replay_report_losses(&input->replay);
	return replay_need_samples(&input->replay);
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

static struct error *compare_event(const struct view *view, const struct input_list *inputs,
				   const struct event *wanted, const struct comparison_style *style,
				   struct output *output)
{
	AUTO_FREE struct compared *files = NEW_ARRAY(struct compared, inputs->count);
	for (size_t i = 0; i < inputs->count; i++) {
		const struct replay *replay = &inputs->at[i].replay;
		const struct event *event =
			i ? find_counterpart(replay->source->recording, wanted) : wanted;
		struct ranking_options options = view->display.ranking;
		options.columns = &inputs->at[i].columns;
		files[i].path = replay->path;
		if (event)
			files[i].ranking = ranking_new(replay->profile,
						       (struct event_group){ &event, 1 }, &options);
		else
			log_warning("%s has no event '%s' to compare", replay->path, wanted->name);
	}
	struct error *err = comparison_write(files, inputs->count, style, output);
	for (size_t i = 0; i < inputs->count; i++)
		ranking_free(files[i].ranking);
	return err;
}

static void match_inlined(const struct input_list *inputs)
{
	AUTO_FREE struct profile **profiles = NEW_ARRAY(struct profile *, inputs->count);
	for (size_t i = 0; i < inputs->count; i++)
		profiles[i] = inputs->at[i].replay.profile;
	profiles_match_inlined(profiles, inputs->count);
}

struct view diff_defaults(bool as_perf)
{
	struct view view = view_defaults(as_perf);
	view.sort = "dso,symbol";
	view.children = false;
	view.as_text = true;
	view.profile.nameless = NAMELESS_BY_OBJECT; /* addresses do not match from build to build */
	view.profile.leaf_as_stack = true; /* for the calls that are inlined there */
	if (as_perf)
		view.profile.inlining = INLINE_NEVER;
	view.display.table.graph.layout = LAYOUT_NONE;
	return view;
}

struct error *diff_run(struct view *view, const struct strings *paths,
		       const struct comparison_style *style)
{
	AUTO(inputs) inputs = { 0 };
	vec_grow_to(&inputs.list, paths->count);
	for (size_t i = 0; i < paths->count; i++)
		TRY(load(view, paths->at[i], &inputs.list.at[i]));
	if (!view->profile.by_address)
		match_inlined(&inputs.list);
	narrowing_warn_of_misses(&view->profile.narrowing);

	AUTO(output) output = { .fd = -1 };
	TRY(output_open(NULL, &output));
	const struct profile *baseline = inputs.list.at->replay.profile;
	const char *gap = "";
	vec_each (event, &baseline->recording->events) {
		if (!profile_total(baseline, (*event)->index).samples)
			continue;
		text_add(&output.text, gap);
		gap = "\n";
		TRY(compare_event(view, &inputs.list, *event, style, &output));
	}
	return output_flush(&output);
}
