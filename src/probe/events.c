#include "probe/events.h"
#include "binary/nameless.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/words.h"
#include "probe/names.h"
#include "probe/site_place.h"

#define ROOM_FOR_NUMBER 4 /* _1, to tell events of one name apart */

static const char *default_group(struct arena *arena, const struct probe_binary *probed,
				 const struct site *site)
{
	if (site->provider)
		return name_for_kernel(arena, arena_printf(arena, "sdt_%s", site->provider),
				       MAX_EVENT_NAME);
	if (probed->kind != PROBED_USER)
		return "probe";
	const char *base = path_base(probed->name);
	int size = 0;
	while (isascii(base[size]) && (isalnum(base[size]) || base[size] == '_') &&
	       size < MAX_EVENT_NAME - (int)strlen("probe_"))
		size++;
	return arena_printf(arena, "probe_%.*s", size, base);
}

static const char *event_name(struct arena *arena, const struct spec *spec, const struct site *site)
{
	const char *suffix = site->is_return ? RETURN_SUFFIX : "";
	if (spec->event)
		return arena_printf(arena, "%.*s%s", MAX_EVENT_NAME - (int)strlen(suffix),
				    spec->event, suffix);
	if (spec->point == POINT_LINE && spec->number)
		suffix = arena_printf(arena, "_L%" PRIu64, spec->number);
	struct nameless nameless;
	if (nameless_parse(arena, site->name, &nameless))
		return arena_printf(arena, "abs_%" PRIx64 "%s", nameless.address, suffix);
	AUTO(text) plain = { 0 };
	struct name name =
		name_parse(arena, arena_strndup(arena, site->name, symbol_stem_size(site->name)));
	vec_each (part, &name.parts)
		text_printf(&plain, "%s%s", plain.count ? "." : "", part->base);
	/* Of a long name, the end says the most. */
	size_t most = MAX_EVENT_NAME - ROOM_FOR_NUMBER - strlen(suffix);
	const char *end = text_string(&plain) + (plain.count > most ? plain.count - most : 0);
	return arena_printf(arena, "%s%s", name_for_kernel(arena, end, most), suffix);
}

static const char *own_name(struct arena *arena, const struct argument *argument)
{
	if (argument->name)
		return argument->name;
	const char *name = argument_default_name(arena, argument);
	return name ? name_for_kernel(arena, name, MAX_ARGUMENT_NAME) : NULL;
}

static bool is_taken(const struct wanted_list *list, const char *name)
{
	static const char *const reserved[] = { "common_type",		"common_flags",
						"common_preempt_count", "common_pid",
						"common_tgid",		"__probe_ip",
						"__probe_ret_ip",	"__probe_func" };
	for (size_t i = 0; i < COUNT(reserved); i++) {
		if (strcmp(reserved[i], name) == 0)
			return true;
	}
	vec_each (wanted, list) {
		if (string_equal(wanted->name, name))
			return true;
	}
	return false;
}

static struct error *add_wanted(struct arena *arena, const struct argument *argument,
				bool is_implied, struct wanted_list *list)
{
	const char *plain = own_name(arena, argument), *name = plain;
	if (argument->name && is_taken(list, name))
		return error_new(ERR_INVALID,
				 "the argument name '%s' is used twice, or is the kernel's own",
				 name);
	for (int number = 1; name && is_taken(list, name); number++)
		name = arena_printf(arena, "%.*s_%d", MAX_ARGUMENT_NAME - ROOM_FOR_NUMBER, plain,
				    number);
	vec_push_in(arena, list, (struct wanted){ *argument, name, is_implied });
	return NULL;
}

static bool is_wanted(const struct wanted_list *list, const char *variable)
{
	vec_each (wanted, list) {
		if (wanted->is_implied && strcmp(wanted->argument.text, variable) == 0)
			return true;
	}
	return false;
}

/* All that any of the sites has. */
static struct error *add_implied(struct arena *arena, struct probe_event *event,
				 bool only_parameters)
{
	AUTO(lookup) lookup = { event->probed, arena };
	vec_each (site, &event->sites) {
		AUTO(named_lvalues) locals = { 0 };
		lookup.site = site;
		TRY(lookup_locals(&lookup, &locals));
		vec_each (local, &locals) {
			struct expr name = { EXPR_NAME, local->name, local->name,
					     strchr(local->name, '\0'), .name = local->name };
			struct argument argument = { ARGUMENT_VALUE, local->name,
						     .expr = ARENA_COPY(arena, &name, 1) };
			if ((local->is_parameter || !only_parameters) &&
			    !is_wanted(&event->wanted, local->name))
				TRY(add_wanted(arena, &argument, true, &event->wanted));
		}
	}
	return NULL;
}

static struct error *list_wanted(struct arena *arena, struct probe_event *event)
{
	const struct arguments *arguments = &event->spec->arguments;
	if (!arguments->count && event->spec->point == POINT_MARKER)
		return add_implied(arena, event, true);
	vec_each (argument, arguments) {
		if (argument->kind != ARGUMENT_VALUE)
			TRY(add_implied(arena, event, argument->kind == ARGUMENT_PARAMS));
		else
			TRY(add_wanted(arena, argument, false, &event->wanted));
	}
	return NULL;
}

struct error *probe_events_find(struct probe_binary *probed, struct arena *arena,
				const struct spec *spec, const struct site_options *options,
				struct probe_events *out)
{
	AUTO(sites) sites = { 0 };
	TRY(sites_find(probed, arena, spec, options, &sites));
	for (size_t first = 0, end; first < sites.count; first = end) {
		const struct site *site = &sites.at[first];
		for (end = first + 1; end < sites.count &&
				      (spec->event || strcmp(sites.at[end].name, site->name) == 0);)
			end++;
		struct probe_event event = { probed,
					     spec,
					     spec->group ?: default_group(arena, probed, site),
					     event_name(arena, spec, site),
					     { ARENA_COPY(arena, sites.at + first, end - first),
					       end - first } };
		if (spec->event)
			sites_drop_shared_addresses(&event.sites);
		TRY(list_wanted(arena, &event));
		vec_push(out, event);
	}
	return NULL;
}

struct error *wanted_bind(struct lookup *lookup, struct binder *binder, const struct wanted *wanted,
			  const struct expr *expr, struct operand *out)
{
	if (wanted->is_implied) {
		struct lookup own = { lookup->probed, lookup->arena, lookup->site };
		enum log_level level = log_level();
		log_set_level(LOG_QUIET); /* binding it warns again */
		struct error *err = lookup_local(&own, expr->name, &out->lvalue);
		log_set_level(level);
		TRY(err);
	}
	return bind_value(binder, expr, out);
}

struct definition site_definition(struct arena *arena, const struct probe_event *event,
				  const struct site *site)
{
	struct definition definition = site_place(arena, event->probed, site);
	definition.group = event->group;
	definition.event = event->name;
	return definition;
}
