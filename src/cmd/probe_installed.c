/* sonde probe -l and -d. */
#include "base/file.h"
#include "base/log.h"
#include "cmd/probe.h"
#include "kernel/probe_notes.h"
#include "kernel/probes.h"

/* The probes that any of the requests picks; all if there is none. */
static struct error *pick(struct probe_job *job, struct tracefs *tracefs, struct definitions *out)
{
	AUTO(text) any = { 0 };
	vec_each (request, &job->requests)
		text_printf(&any, job->requests.count > 1 ? "%s(%s)" : "%s%s", any.count ? "|" : "",
			    request->text);
	const char *wanted = any.count ? text_string(&any) : job->filter;
	const struct name_filter *filter;
	TRY(name_filter_parse(&job->arena, wanted ?: "*", &filter));
	TRY(probes_list(tracefs, PROBE_KERNEL, &job->arena, out));
	TRY(probes_list(tracefs, PROBE_USER, &job->arena, out));
	size_t kept = 0;
	vec_each (probe, out) {
		if (name_filter_accepts_event(filter, probe->group, probe->event))
			out->at[kept++] = *probe;
	}
	out->count = kept;
	return NULL;
}

static int compare_events(const struct definition *a, const struct definition *b)
{
	return COMPARE(a->kind, b->kind) ?: strcmp(a->group, b->group) ?: strcmp(a->event, b->event);
}

DEFINE_SORT(sort_by_event, struct definition, compare_events)

struct error *probe_delete(struct probe_job *job)
{
	AUTO(tracefs) *tracefs = NULL;
	AUTO(definitions) probes = { 0 };
	vec_each (request, &job->requests) {
		if (!*request->text) /* most likely an unset variable; it would pick them all */
			return error_hint(error_new(ERR_USAGE, "-d needs the name of an event"),
					  "to remove all probes: sonde probe -d '*'");
	}
	TRY(tracefs_open(&tracefs));
	TRY(pick(job, tracefs, &probes));
	if (!probes.count)
		return error_hint(error_new(ERR_NOT_FOUND, "\"%s\" does not hit any event.",
					    job->requests.at[0].text),
				  "list them with: sonde probe -l");
	sort_by_event(probes.at, probes.count);
	AUTO(error) *failure = NULL;
	for (size_t first = 0, end; first < probes.count; first = end) {
		for (end = first;
		     end < probes.count && same_event(&probes.at[first], &probes.at[end]);)
			end++;
		struct error *err =
			job->dry_run ? NULL
				     : probes_remove(tracefs, probes.at + first, end - first);
		if (!err)
			log_notice("Removed event: %s:%s", probes.at[first].group,
				   probes.at[first].event);
		else if (failure)
			error_warn(err);
		else
			failure = err;
	}
	return TAKE(failure);
}

static void list_probe(struct probe_job *job, const struct definition *probe, const char *noted,
		       struct text *out)
{
	const char *colon = probe->kind == PROBE_KERNEL ? strchr(probe->place, ':') : NULL;
	const char *module =
		colon ? arena_strndup(&job->arena, probe->place, (size_t)(colon - probe->place))
		      : NULL;
	struct probe_binary *probed = NULL;
	if (!noted)
		error_tolerate(probe_binaries_get(&job->binaries, probe->path, module, &probed));
	text_printf(out, "  %-20s (on ",
		    arena_printf(&job->arena, "%s:%s", probe->group, probe->event));
	if (noted)
		text_add_name(out, noted);
	else
		describe_place(probed, probe, out);
	if (probe->path || module) {
		text_add(out, " in ");
		text_add_name(out, probe->path ?: module);
	}
	text_add(out, *probe->arguments ? " with" : "");
	for (const char *at = probe->arguments; *at; at += 1 + strcspn(at + 1, " "))
		text_add_printable(out, at, 1 + strcspn(at + 1, "= "));
	text_add(out, ")\n");
}

struct error *probe_list(struct probe_job *job)
{
	AUTO(tracefs) *tracefs = NULL;
	AUTO(definitions) probes = { 0 };
	TRY(tracefs_open(&tracefs));
	TRY(pick(job, tracefs, &probes));
	sort_by_event(probes.at, probes.count);
	AUTO(text) lines = { 0 };
	const char *noted = NULL;
	vec_each (probe, &probes) {
		if (probe == probes.at || !same_event(probe - 1, probe))
			noted = noted_place(&job->arena, probe);
		list_probe(job, probe, noted, &lines);
	}
	return print_text(&lines);
}
