/* list:  item {"," item}
 * item:  event | [NAME] "{" event {"," event} "}" [":" modifiers]
 * event: (NAME | rHEX | PMU | GROUP ":" NAME | "mem:" ADDRESS ["/" SIZE] [":" ACCESS])
 *        ["/" terms "/"] [[":"] modifiers] */
#include <ctype.h>
#include <linux/hw_breakpoint.h>

#include "base/words.h"
#include "kernel/event_names.h"
#include "kernel/event_terms.h"
#include "kernel/pmu.h"

#define SPACES " \t\r\n"

struct parser {
	const char *text, *at;
	struct arena *arena;
	struct tracefs **tracefs;
	struct event_requests *out;
};

/* The requests that one piece of the text stands for: those from `first` on. */
#define each_request_from(request, parser, first)                         \
	for (struct event_request *request = (parser)->out->at + (first); \
	     request < (parser)->out->at + (parser)->out->count; request++)

/* Says where in the text `err`, which may be NULL, arose. */
static struct error *at_column(const struct parser *p, const char *where, struct error *err)
{
	if (!err)
		return NULL;
	err->kind = ERR_USAGE;
	return error_wrap(err, "event syntax error: '%s', column %td", p->text,
			  where - p->text + 1);
}

static struct error *expected(const struct parser *p, const char *what)
{
	return at_column(p, p->at, error_new(ERR_USAGE, "expected %s", what));
}

static bool take(struct parser *p, char c)
{
	p->at += strspn(p->at, SPACES);
	if (*p->at != c)
		return false;
	p->at++;
	return true;
}

static const char *take_until(struct parser *p, const char *stops)
{
	size_t size = strcspn(p->at, stops);
	p->at += size;
	return string_trim(p->arena, p->at - size, size);
}

static const char *take_word(struct parser *p)
{
	p->at += strspn(p->at, SPACES);
	return take_until(p, ",:/{}=" SPACES);
}

static struct event_request *add_request(struct parser *p)
{
	vec_push(p->out,
		 (struct event_request){ .attr = { .size = sizeof(struct perf_event_attr) } });
	return vec_last(p->out);
}

static struct error *hint_near(const char *wanted, const struct strings *names, struct error *err)
{
	struct near_names near = { .wanted = wanted };
	vec_each (name, names)
		near_names_offer(&near, *name);
	return error_hint(near_names_hint(&near, err), "'sonde list' shows the events");
}

static struct error *unknown_event(const char *name)
{
	AUTO(arena) scratch = { 0 };
	AUTO(named_events) events = { 0 };
	AUTO(strings) names = { 0 };
	named_events_list(&scratch, &events);
	vec_each (event, &events) {
		vec_push(&names, event->name);
		if (event->alias)
			vec_push(&names, event->alias);
	}
	pmu_list(&scratch, &names);
	return hint_near(name, &names, error_new(ERR_USAGE, "unknown event '%s'", name));
}

static struct error *unknown_tracepoint(struct tracefs *tracefs, const char *group,
					const char *name)
{
	AUTO(arena) scratch = { 0 };
	AUTO(strings) names = { 0 };
	TRY(tracepoints_list(tracefs, "*", "*", &scratch, &names));
	const char *wanted = arena_printf(&scratch, "%s:%s", group, name);
	struct error *err = error_new(ERR_USAGE, "unknown tracepoint '%s'", wanted);
	if (starts_with(group, "probe"))
		err = error_hint(err,
				 "'sonde probe' adds a probe, and 'sonde probe -l' lists them");
	return hint_near(wanted, &names, err);
}

static struct error *add_tracepoints(struct parser *p, const char *group, const char *name)
{
	if (!*p->tracefs)
		TRY(tracefs_open(p->tracefs));
	AUTO(strings) names = { 0 };
	TRY(tracepoints_list(*p->tracefs, group, name, p->arena, &names));
	if (!names.count)
		return unknown_tracepoint(*p->tracefs, group, name);
	vec_each (each, &names)
		TRY(tracepoint_describe(*p->tracefs, *each, p->arena, add_request(p)));
	return NULL;
}

static struct error *add_breakpoint(struct parser *p)
{
	struct perf_event_attr *attr = &add_request(p)->attr;
	uint64_t address, size = 0;
	const char *start = p->at;
	if (!string_to_unsigned(take_word(p), &address))
		return at_column(p, start, error_new(ERR_USAGE, "expected an address"));
	if (p->at[0] == '/' && isdigit((unsigned char)p->at[1])) {
		start = ++p->at;
		if (!string_to_unsigned(take_word(p), &size) || !size || size > HW_BREAKPOINT_LEN_8)
			return at_column(p, start, error_new(ERR_USAGE, "the size is 1 to 8"));
	}
	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_addr = address;
	attr->bp_type = HW_BREAKPOINT_RW;
	if (p->at[0] == ':' && strspn(p->at + 1, "rwx")) {
		attr->bp_type = 0;
		for (p->at++; *p->at && strchr("rwx", *p->at); p->at++)
			attr->bp_type |= *p->at == 'r'	 ? HW_BREAKPOINT_R
					 : *p->at == 'w' ? HW_BREAKPOINT_W
							 : HW_BREAKPOINT_X;
	}
	/* x86 wants the size of a long for any instruction; elsewhere instructions have four. */
#ifdef __x86_64__
	const uint64_t instruction_size = sizeof(long);
#else
	const uint64_t instruction_size = HW_BREAKPOINT_LEN_4;
#endif
	if (!size)
		size = attr->bp_type == HW_BREAKPOINT_X ? instruction_size : HW_BREAKPOINT_LEN_4;
	attr->bp_len = size;
	return NULL;
}

static bool add_builtin(struct parser *p, const char *name)
{
	struct perf_event_attr *attr = &add_request(p)->attr;
	if (named_event_find(name, attr))
		return true;
	uint64_t config;
	const char *digits = name + (starts_with(name, "r0x") ? 3 : 1);
	if (name[0] == 'r' && string_to_unsigned(arena_printf(p->arena, "0x%s", digits), &config)) {
		attr->type = PERF_TYPE_RAW;
		attr->config = config;
		return true;
	}
	p->out->count--;
	return false;
}

/* A PMU's named event may be given without the PMU. It then means that of each PMU that has it. */
static struct error *add_pmu_events(struct parser *p, const char *name)
{
	AUTO(strings) pmus = { 0 };
	size_t before = p->out->count;
	pmu_list(p->arena, &pmus);
	vec_each (pmu, &pmus) {
		if (pmu_event_terms(*pmu, name, p->arena) &&
		    pmu_select(*pmu, p->arena, add_request(p)))
			TRY(event_apply_term(vec_last(p->out), *pmu, name, NULL, p->arena));
	}
	return p->out->count > before ? NULL : unknown_event(name);
}

/* A group of probes may have any name, even that of an event ("dummy") or a raw one ("race"). */
static bool is_tracepoint_group(struct parser *p, const char *word)
{
	if (*p->at != ':' || strchr(",}" SPACES, p->at[1 + strspn(p->at + 1, EVENT_MODIFIERS)]))
		return false;
	return (*p->tracefs || error_tolerate(tracefs_open(p->tracefs))) &&
	       tracefs_has(*p->tracefs, arena_printf(p->arena, "events/%s", word));
}

/* Adds at least one request. Sets `*pmu` if the name is that of a PMU. */
static struct error *parse_name(struct parser *p, const char **pmu)
{
	const char *start = p->at, *word = take_word(p);
	if (!*word)
		return expected(p, "an event");
	if (!strcmp(word, "mem") && take(p, ':'))
		return add_breakpoint(p);
	if (!is_tracepoint_group(p, word) && add_builtin(p, word))
		return NULL;
	if (*p->at == '/') {
		if (pmu_select(word, p->arena, add_request(p))) {
			*pmu = word;
			return NULL;
		}
		p->out->count--;
	}
	if (*p->at != ':')
		return at_column(p, start, add_pmu_events(p, word));
	const char *colon = p->at++, *name = take_word(p);
	if (!*name)
		return expected(p, "the name of a tracepoint");
	if (!name[strspn(name, EVENT_MODIFIERS)]) {
		AUTO(error) *not_of_a_pmu = add_pmu_events(p, word);
		if (!not_of_a_pmu) {
			p->at = colon;
			return NULL;
		}
	}
	struct error *err = add_tracepoints(p, word, name);
	if (err && err->kind != ERR_USAGE) {
		err->kind = ERR_USAGE; /* perf's status for any event that it cannot look up */
		return error_wrap(err, "cannot look up %s:%s", word, name);
	}
	return at_column(p, start, err);
}

static struct error *parse_value(struct parser *p, const char **out)
{
	if (!take(p, '\'')) {
		*out = take_until(p, ",/");
		return NULL;
	}
	*out = take_until(p, "'");
	return take(p, '\'') ? NULL : expected(p, "a closing quote");
}

static struct error *parse_terms(struct parser *p, size_t first, const char *pmu)
{
	if (take(p, '/'))
		return NULL;
	do {
		const char *start = p->at, *term = take_word(p), *value = NULL;
		if (!*term)
			return expected(p, "a term");
		if (take(p, '='))
			TRY(parse_value(p, &value));
		each_request_from (request, p, first)
			TRY(at_column(p, start,
				      event_apply_term(request, pmu, term, value, p->arena)));
	} while (take(p, ','));
	return take(p, '/') ? NULL : expected(p, "',' or the closing '/'");
}

static struct error *parse_modifiers(struct parser *p, size_t first)
{
	const char *start = p->at;
	p->at += strspn(p->at, EVENT_MODIFIERS);
	if (p->at == start || isalnum((unsigned char)*p->at))
		return expected(p, "a modifier, one of " EVENT_MODIFIERS);
	const char *letters = arena_strndup(p->arena, start, (size_t)(p->at - start));
	each_request_from (request, p, first)
		TRY(at_column(p, start, event_apply_modifiers(request, letters)));
	return NULL;
}

static struct error *parse_event(struct parser *p)
{
	p->at += strspn(p->at, SPACES);
	const char *start = p->at, *pmu = NULL;
	size_t first = p->out->count;
	TRY(parse_name(p, &pmu));
	if (take(p, '/'))
		TRY(parse_terms(p, first, pmu));
	if (take(p, ':') || (p->at[-1] == '/' && isalpha((unsigned char)*p->at)))
		TRY(parse_modifiers(p, first));
	each_request_from (request, p, first) {
		if (!request->name)
			request->name = string_trim(p->arena, start, (size_t)(p->at - start));
	}
	return NULL;
}

static struct error *parse_item(struct parser *p)
{
	const char *start = p->at;
	take_word(p); /* a group's name, which nothing shows */
	if (!take(p, '{')) {
		p->at = start;
		return parse_event(p);
	}
	size_t first = p->out->count;
	do
		TRY(parse_event(p));
	while (take(p, ','));
	if (!take(p, '}'))
		return expected(p, "',' or '}'");
	each_request_from (member, p, first + 1)
		member->in_group = true;
	return take(p, ':') ? parse_modifiers(p, first) : NULL;
}

struct error *event_requests_parse(struct arena *arena, const char *text, struct tracefs **tracefs,
				   struct event_requests *out)
{
	struct parser p = { text, text, arena, tracefs, out };
	do
		TRY(parse_item(&p));
	while (take(&p, ','));
	return *p.at ? expected(&p, "',' or the end") : NULL;
}
