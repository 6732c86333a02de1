/* sonde probe -a and -D. */
#include <errno.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "cmd/probe.h"
#include "kernel/probe_notes.h"
#include "kernel/probes.h"
#include "kernel/uprobe_strings.h"

#define MAX_NUMBERED_EVENTS 999
#define NAME_COLUMN_WIDTH 22

DEFINE_STRING_TABLE(taken_names, bool) /* true if the event is in the kernel already */

struct addition {
	struct probe_events events;
	struct definitions installed, definitions;
	struct taken_names taken;
};

static void addition_drop(struct addition *addition)
{
	probe_events_drop(&addition->events);
	definitions_drop(&addition->installed);
	definitions_drop(&addition->definitions);
	taken_names_drop(&addition->taken);
}

static const char *full_name(struct arena *arena, const char *group, const char *event)
{
	return arena_printf(arena, "%s/%s", group, event);
}

/* Overloads under one glob share a name, and are numbered unasked. */
static struct error *settle_name(struct probe_job *job, struct addition *addition,
				 struct probe_event *event)
{
	const char *plain = event->name;
	bool is_sibling = event > addition->events.at && event[-1].spec == event->spec;
	for (int number = 1;; number++) {
		bool is_free;
		bool is_installed =
			taken_names_insert(&addition->taken,
					   full_name(&job->arena, event->group, event->name),
					   &is_free)
				->value;
		if (is_free)
			return NULL;
		if ((!job->force && (is_installed || !is_sibling)) || number > MAX_NUMBERED_EVENTS)
			return error_hint(
				error_new(ERR_EXISTS, "Error: event \"%s\" already exists.", plain),
				"remove it with 'sonde probe -d %s:%s', name this one (NAME=%s), or add -f to number it",
				event->group, plain, event->spec->point_text);
		const char *suffix = arena_printf(&job->arena, "_%d", number);
		event->name = arena_printf(&job->arena, "%.*s%s",
					   MAX_EVENT_NAME - (int)strlen(suffix), plain, suffix);
	}
}

static void warn_of_return_probes(const struct probe_events *events)
{
	vec_each (event, events) {
		if (event->probed->kind == PROBED_USER && event->spec->point == POINT_RETURN) {
			log_warning(
				"the kernel's return probe rewrites the program's stack, which can break fibers, signal stacks, exceptions and pthread_exit; 'sonde trace --probe' sees returns without that");
			return;
		}
	}
}

static struct error *define(struct probe_job *job, struct addition *addition)
{
	struct spec *specs = ARENA_ARRAY(&job->arena, struct spec, job->requests.count);
	for (size_t i = 0; i < job->requests.count; i++)
		TRY(spec_parse(&job->arena, job->requests.at[i].text, &specs[i]));
	for (size_t i = 0; i < job->requests.count; i++) {
		struct probe_binary *probed;
		TRY(probe_binaries_get(&job->binaries, job->requests.at[i].path,
				       job->requests.at[i].module, &probed));
		TRY(probe_binaries_find_events(&job->binaries, probed, &job->arena, &specs[i],
					       &job->listing.sites, &addition->events));
	}
	vec_each (known, &addition->installed)
		taken_names_insert(&addition->taken,
				   full_name(&job->arena, known->group, known->event), NULL)
			->value = true;
	vec_each (event, &addition->events) {
		TRY(settle_name(job, addition, event));
		TRY(probe_event_define(&job->arena, event, job->as_perf, &addition->definitions));
	}
	return NULL;
}

struct error *probe_print_definitions(struct probe_job *job)
{
	AUTO(addition) addition = { 0 };
	TRY(define(job, &addition));
	AUTO(text) lines = { 0 };
	vec_each (definition, &addition.definitions) {
		if (definition->kind == PROBE_USER && path_needs_link(definition->path) &&
		    (definition == addition.definitions.at ||
		     !string_equal(definition[-1].path, definition->path)))
			log_warning(
				"tracefs would split the path %s: add the probe with -a, or define it on a link",
				definition->path);
		AUTO(text) line = { 0 };
		definition_print(definition, &line);
		text_add_printable(&lines, line.at, line.count);
		text_add_char(&lines, '\n');
	}
	TRY(print_text(&lines));
	warn_of_return_probes(&addition.events);
	return NULL;
}

static void describe_event(const struct probe_event *event, struct text *out)
{
	const struct spec *spec = event->spec;
	const char *point = spec->point_text;
	bool is_file = (spec->point == POINT_LINE || spec->point == POINT_PATTERN) && *spec->name &&
		       !spec->file && !is_glob(spec->name) &&
		       strcmp(event->sites.at[0].name, spec->name) != 0;
	size_t start = out->count;
	text_printf(out, "  %s:%s", event->group, event->name);
	text_pad_to(out, start + NAME_COLUMN_WIDTH);
	text_printf(out, " (on %s%s", is_file ? "@" : "", point);
	if (event->probed->kind != PROBED_KERNEL)
		text_printf(out, " in %s", event->probed->name);
	vec_each (wanted, &event->wanted) {
		const struct argument *argument = &wanted->argument;
		bool shows_name = !argument->name && wanted->name &&
				  argument_path(argument)->kind != EXPR_NAME;
		text_printf(out, "%s %s%s%s", wanted == event->wanted.at ? " with" : "",
			    shows_name ? wanted->name : "", shows_name ? "=" : "", argument->text);
	}
	text_add(out, ")\n");
}

static void announce(const struct addition *addition)
{
	AUTO(text) lines = { 0 };
	const struct probe_event *event = addition->events.at;
	vec_each (definition, &addition->definitions) {
		while (!same_event(definition, &(struct definition){ .group = event->group,
								     .event = event->name }))
			event++;
		describe_event(event, &lines);
	}
	log_notice(
		"Added new event%s:\n%s\nYou can now use it in all perf tools, such as:\n\n\t%s record -e %s:%s -aR sleep 1\n",
		addition->definitions.count > 1 ? "s" : "", text_string(&lines),
		program_invocation_short_name, event->group, event->name);
}

/* An event gets a note if all its sites are one place in the source. */
static void note_event(const struct probe_event *event, const struct definition *first)
{
	AUTO(text) place = { 0 };
	AUTO(text) other = { 0 };
	bool is_one = event->sites.at[0].has_scope &&
		      (event->spec->point == POINT_ENTRY || event->sites.at[0].scope.line);
	describe_site(event->probed, event->sites.at, &place);
	const char *text = text_string(&place);
	for (size_t i = 1; is_one && i < event->sites.count; i++) {
		other.count = 0;
		describe_site(event->probed, &event->sites.at[i], &other);
		/* Units spell the path of one header in several ways. */
		is_one = strncmp(text, text_string(&other), strcspn(text, "@") + 1) == 0 &&
			 strcmp(path_base(text), path_base(other.at)) == 0;
	}
	note_place(first, is_one ? text : NULL);
}

static void note_events(const struct addition *addition)
{
	const struct probe_event *event = addition->events.at;
	vec_each (site, &addition->definitions) {
		if (site == addition->definitions.at || !same_event(site - 1, site))
			note_event(event++, site);
	}
}

static void warn_of_strings(const struct definitions *definitions)
{
	struct utsname system = { 0 };
	uname(&system);
	vec_each (site, definitions) {
		if (!fetches_user_string(site) || release_bounds_user_strings(system.release))
			continue;
		log_warning("%s:%s fetches a string, and Linux %s may lack the fix for "
			    "CVE-2024-50067: a long string could then overwrite kernel memory",
			    site->group, site->event, system.release);
		if (log_level() > LOG_QUIET)
			log_hints("'sonde trace --probe' reads text safely on any kernel");
		return;
	}
}

struct error *probe_add(struct probe_job *job)
{
	AUTO(tracefs) *tracefs = NULL;
	AUTO(addition) addition = { 0 };
	AUTO(error) *no_access = tracefs_open(&tracefs);
	for (enum probe_kind kind = PROBE_KERNEL; kind <= PROBE_USER && !no_access; kind++)
		no_access = probes_list(tracefs, kind, &job->arena, &addition.installed);
	if (!job->dry_run)
		TRY(TAKE(no_access));
	TRY(define(job, &addition));
	warn_of_strings(&addition.definitions);
	if (!job->dry_run) {
		TRY(probes_add(tracefs, &addition.definitions));
		note_events(&addition);
	}
	announce(&addition);
	warn_of_return_probes(&addition.events);
	return NULL;
}
