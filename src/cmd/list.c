#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "cmd/commands.h"
#include "kernel/counter.h"
#include "kernel/event_names.h"
#include "kernel/pmu.h"

enum { FLAG_RAW_DUMP = FLAG_FIRST_LONG, FLAG_NO_DESC };

static const struct flag flags[] = {
	{ 'j', "json", NULL, "print a JSON array" },
	{ FLAG_RAW_DUMP, "raw-dump", NULL, "print only the names, on one line" },
	{ 'o', "output", "FILE", "write here" },
	/* sonde's events have no descriptions to show or hide. */
	{ 'd', "desc", NULL, NULL },
	{ FLAG_ALWAYS_SO, "long-desc", NULL, NULL, 'v' },
	{ FLAG_NO_DESC, "no-desc", NULL, NULL },
};

enum kind { HARDWARE, SOFTWARE, TOOL, CACHE, PMU, RAW, BREAKPOINT, TRACEPOINT, KIND_COUNT };

#define ALL_KINDS ((1U << KIND_COUNT) - 1)

static const char *const kind_labels[KIND_COUNT] = {
	[HARDWARE] = "Hardware event",
	[SOFTWARE] = "Software event",
	[TOOL] = "Tool event",
	[CACHE] = "Hardware cache event",
	[PMU] = "Kernel PMU event",
	[RAW] = "Raw event descriptor",
	[BREAKPOINT] = "Hardware breakpoint",
	[TRACEPOINT] = "Tracepoint event",
};

static const struct {
	const char *word;
	unsigned kinds;
} kind_words[] = {
	{ "hw", 1U << HARDWARE },
	{ "hardware", 1U << HARDWARE },
	{ "sw", 1U << SOFTWARE | 1U << TOOL },
	{ "software", 1U << SOFTWARE | 1U << TOOL },
	{ "cache", 1U << CACHE },
	{ "hwcache", 1U << CACHE },
	{ "pmu", 1U << PMU },
	{ "tracepoint", 1U << TRACEPOINT },
};

struct listed {
	const char *name, *alias;
	enum kind kind;
};

DEFINE_VEC(listing, struct listed)

/* What one operand asks for. */
struct query {
	unsigned kinds;
	const char *glob;
	struct arena *arena;
	struct listing *found;
};

static bool wants(const struct query *query, struct listed event)
{
	return (query->kinds & 1U << event.kind) &&
	       (glob_matches(query->glob, event.name) ||
		(event.alias && glob_matches(query->glob, event.alias)));
}

static void offer(const struct query *query, struct listed event)
{
	if (wants(query, event))
		vec_push(query->found, event);
}

static void find_named(const struct query *query)
{
	AUTO(named_events) events = { 0 };
	named_events_list(query->arena, &events);
	vec_each (event, &events) {
		enum kind kind = event->type == PERF_TYPE_HARDWARE   ? HARDWARE
				 : event->type == PERF_TYPE_HW_CACHE ? CACHE
				 : event->type == PERF_TYPE_SOFTWARE ? SOFTWARE
								     : TOOL;
		struct listed listed = { event->name, event->alias, kind };
		if (wants(query, listed) && (kind == SOFTWARE || kind == TOOL ||
					     event_is_available(event->type, event->config)))
			vec_push(query->found, listed);
	}
}

static void find_in_pmus(const struct query *query)
{
	AUTO(strings) pmus = { 0 };
	pmu_list(query->arena, &pmus);
	vec_each (pmu, &pmus) {
		AUTO(strings) events = { 0 };
		pmu_list_events(*pmu, query->arena, &events);
		vec_each (event, &events)
			offer(query,
			      (struct listed){ arena_printf(query->arena, "%s/%s/", *pmu, *event),
					       NULL, PMU });
	}
}

/* The forms that name an event by numbers. */
static void add_forms(const struct query *query)
{
	AUTO(strings) pmus = { 0 };
	pmu_list(query->arena, &pmus);
	offer(query, (struct listed){ "rNNN", NULL, RAW });
	vec_each (pmu, &pmus) {
		AUTO(strings) terms = { 0 };
		AUTO(text) list = { 0 };
		pmu_list_terms(*pmu, query->arena, &terms);
		text_add_joined(&list, &terms, "=N,");
		if (terms.count)
			offer(query, (struct listed){ arena_printf(query->arena, "%s/%s=N/modifier",
								   *pmu, text_string(&list)),
						      NULL, RAW });
	}
	offer(query, (struct listed){ "mem:<addr>[/len][:access]", NULL, BREAKPOINT });
}

static struct error *find_tracepoints(const struct query *query)
{
	AUTO(tracefs) *tracefs = NULL;
	AUTO(strings) names = { 0 };
	TRY(tracefs_open(&tracefs));
	const char *colon = strchr(query->glob, ':');
	const char *group =
		colon ? arena_strndup(query->arena, query->glob, (size_t)(colon - query->glob))
		      : "*";
	TRY(tracepoints_list(tracefs, group, "*", query->arena, &names));
	vec_each (name, &names)
		offer(query, (struct listed){ *name, NULL, TRACEPOINT });
	return NULL;
}

/* An operand is a kind, GROUP:NAME, or part of a name. NULL is everything. */
static struct error *find(const char *operand, struct arena *arena, struct listing *found)
{
	struct query query = { ALL_KINDS, "*", arena, found };
	for (size_t i = 0; operand && i < COUNT(kind_words); i++) {
		if (!strcmp(operand, kind_words[i].word))
			query.kinds = kind_words[i].kinds;
	}
	if (operand && strchr(operand, ':'))
		query = (struct query){ 1U << TRACEPOINT, operand, arena, found };
	else if (operand && query.kinds == ALL_KINDS)
		query.glob = arena_printf(arena, "*%s*", operand);

	find_named(&query);
	find_in_pmus(&query);
	if (!operand)
		add_forms(&query);
	if (query.kinds == 1U << TRACEPOINT)
		return find_tracepoints(&query);
	if (query.kinds & 1U << TRACEPOINT)
		error_warn(error_wrap(find_tracepoints(&query), "tracepoints are left out"));
	return NULL;
}

static void print_table(const struct listing *listing, struct output *out)
{
	if (out->is_terminal)
		text_add(&out->text, "\nList of pre-defined events (to be used in -e):\n\n");
	vec_each (event, listing) {
		AUTO_FREE char *names =
			memory_printf("%s%s%s", event->name, event->alias ? " OR " : "",
				      event->alias ? event->alias : "");
		text_printf(&out->text, "  %-50s [%s]\n", names, kind_labels[event->kind]);
	}
}

static void print_json(const struct listing *listing, struct output *out)
{
	text_add_char(&out->text, '[');
	vec_each (event, listing) {
		text_printf(&out->text,
			    "%s\n{\n\t\"EventName\": ", event == listing->at ? "" : ",");
		text_add_json(&out->text, event->name, strlen(event->name));
		if (event->alias)
			text_printf(&out->text, ",\n\t\"EventAlias\": \"%s\"", event->alias);
		text_printf(&out->text, ",\n\t\"EventType\": \"%s\"\n}", kind_labels[event->kind]);
	}
	text_add(&out->text, "\n]\n");
}

static void print_names(const struct listing *listing, struct output *out)
{
	vec_each (event, listing) {
		if (event->kind != RAW && event->kind != BREAKPOINT)
			text_printf(&out->text, "%s ", event->alias ? event->alias : event->name);
	}
	text_add_char(&out->text, '\n');
}

static struct error *run(struct invocation *call)
{
	void (*print)(const struct listing *, struct output *) = print_table;
	const char *path = NULL;
	vec_each (given, &call->flags) {
		if (given->id == 'j')
			print = print_json;
		else if (given->id == FLAG_RAW_DUMP)
			print = print_names;
		else if (given->id == 'o')
			path = given->value;
	}
	AUTO(arena) arena = { 0 };
	AUTO(listing) listing = { 0 };
	for (size_t i = 0; i < MAX(call->operand_count, 1); i++)
		TRY(find(call->operands[i], &arena, &listing));
	AUTO(output) out = { .fd = -1 };
	TRY(output_open(path, &out));
	print(&listing, &out);
	return output_flush(&out);
}

const struct command command_list = {
	.name = "list",
	.summary = "List the events that this machine has",
	.usage = "[OPTION...] [hw|sw|cache|pmu|tracepoint|GROUP:GLOB|PART-OF-A-NAME]...",
	.flags = flags,
	.flag_count = COUNT(flags),
	.perf_only = "--debug --deprecated --details --unit --cputype",
	.run = run,
};
