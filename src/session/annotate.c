#include "session/annotate.h"

#include "base/words.h"
#include "session/replay.h"

struct annotate_job {
	struct view *view;
	const char *name; /* or NULL */
	struct annotator *annotator;
	struct output output;
	size_t chosen, shown;
	struct error *failure; /* the first */
	struct near_names near;
	struct interner warned; /* of these causes */
};

static void annotate_job_drop(struct annotate_job *job)
{
	annotator_free(job->annotator);
	output_drop(&job->output);
	error_free(job->failure);
	interner_drop(&job->warned);
}

static void choose(struct annotate_job *job, const struct ranking *ranking,
		   struct profile_functions *out)
{
	annotator_use(job->annotator, ranking);
	if (job->name)
		annotator_find(job->annotator, job->name, out);
	vec_each (row, &ranking->rows) {
		const struct profile_function *function = row->frame->function;
		if (!function->name || function->inlined)
			continue;
		if (job->name)
			near_names_offer(&job->near, function->name);
		else if (row_share(row) >= job->view->display.table.percent_limit)
			vec_push(out, function);
	}
	job->chosen += out->count;
}

/* One cause, such as a kernel without its file, may hold for hundreds of functions. */
static void pass_over(struct annotate_job *job, const struct profile_function *function,
		      struct error *cause)
{
	bool is_new;
	interner_add(&job->warned, cause->text, strlen(cause->text), &is_new);
	AUTO(error) *err = error_wrap(cause, "cannot annotate %s", function->name);
	if (!is_new)
		return;
	error_warn(TAKE(job->failure));
	job->failure = TAKE(err);
}

static struct error *print(struct annotate_job *job, const struct profile_function *function)
{
	AUTO(annotation) annotation = { 0 };
	struct error *err = annotator_make(job->annotator, function, &annotation);
	const struct annotation_style *style = &job->view->display.listing.style;
	if (!err && style->source_only && !annotation.lines.count)
		err = error_new(ERR_NOT_FOUND, "%s has no lines for it, which take debug info (-g)",
				function->object->short_name);
	if (err) {
		pass_over(job, function, err);
		return NULL;
	}
	AUTO(annotation_text) text = { 0 };
	annotation_text_make(&annotation, style, &text);
	annotation_text_print(&text, &job->output.text);
	job->shown++;
	return output_drain(&job->output);
}

/* False if the terminal cannot show it. */
static bool browse(struct annotate_job *job, const struct profile *profile, size_t event,
		   const struct profile_functions *functions)
{
	struct browser_options options = job->view->display;
	options.first_group = event;
	bool is_only = job->name && functions->count == 1;
	if (job->name && !is_only && !functions->at[0]->inlined)
		options.ranking.filter.symbol_part = job->name;
	AUTO(browser) *browser = NULL;
	if (!error_warn(browser_open(profile, &options, &browser)))
		return false;
	browser_update(browser, "");
	job->failure = browser_annotate(browser, functions->at[0], is_only);
	if (!job->failure)
		browser_interact(browser);
	return true;
}

static struct error *nothing_chosen(const struct annotate_job *job, const struct replay *replay)
{
	if (!job->name)
		return error_new(
			ERR_NOT_FOUND, "%s has no samples in a known function%s", replay->path,
			job->view->display.table.percent_limit > 0 ? " over the limit" : "");
	struct error *err =
		near_names_hint(&job->near, error_new(ERR_NOT_FOUND, "%s has no samples in '%s'",
						      replay->path, job->name));
	if (!job->view->children)
		err = error_hint(err, "with --children, samples in what it calls count too");
	return error_hint(err, "list the functions that have some: sonde report");
}

struct error *annotate_run(struct view *view, const char *function)
{
	AUTO(columns) columns = { 0 };
	AUTO(replay) replay = { 0 };
	TRY(replay_open(view, view->reader.path, &replay));
	view->sort = "dso,symbol";
	view->display.grouping = GROUP_NONE;
	view->display.table.graph.layout = LAYOUT_NONE;
	view->profile.by_address = true;
	if (!view->profile.narrowing.effects) /* debug info is then read only for what is shown */
		view->profile.inlining = INLINE_NEVER;
	TRY(view_choose_columns(view, replay.source->recording, &columns));
	view->display.listing.annotator.no_stacks = !view->children;
	TRY(replay_finish(view, &replay));
	replay_report_losses(&replay);
	TRY(replay_need_samples(&replay));

	AUTO(annotate_job) job = { .view = view,
				   .name = function,
				   .annotator = annotator_new(&view->display.listing.annotator),
				   .output.fd = -1,
				   .near.wanted = function };
	TRY(output_open(NULL, &job.output));
	AUTO(arena) scratch = { 0 };
	AUTO(event_groups) groups = { 0 };
	event_groups_find(&scratch, replay.profile, GROUP_NONE, &groups);
	bool may_browse = view_uses_terminal(view);
	for (size_t i = 0; i < groups.count; i++) {
		AUTO(ranking) *ranking =
			ranking_new(replay.profile, groups.at[i], &view->display.ranking);
		AUTO(profile_functions) functions = { 0 };
		choose(&job, ranking, &functions);
		if (may_browse && functions.count) {
			if (browse(&job, replay.profile, i, &functions))
				break;
			may_browse = false;
		}
		vec_each (chosen, &functions)
			TRY(print(&job, *chosen));
	}
	TRY(output_flush(&job.output));
	if (!job.chosen)
		return nothing_chosen(&job, &replay);
	if (job.shown)
		error_warn(TAKE(job.failure));
	return TAKE(job.failure);
}
