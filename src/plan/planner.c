/* From what the user orders to probes: their names, and whether they time calls. */
#include "plan/planner.h"

#include "base/log.h"
#include "plan/display.h"
#include "probe/hazards.h"

static const char *probe_name(struct planner *planner, const struct probe_event *event,
			      const struct probe_order *order)
{
	size_t size = strlen(event->name);
	if (order->spec->point != event->spec->point)
		size -= strlen(RETURN_SUFFIX);
	const char *plain = arena_strndup(planner->arena, event->name, size), *name = plain;
	if (order->role >= ROLE_SPAN_END)
		return name;
	for (int number = 1; probe_names_find(&planner->names, name); number++)
		name = arena_printf(planner->arena, "%s_%d", plain, number);
	probe_names_insert(&planner->names, name, NULL);
	return name;
}

/* What needs the end of a span is computed once that is there. */
static void settle_span(struct arena *arena, const struct probe_plan *probe,
			struct question *question)
{
	vec_each (name, &probe->value_names) {
		if (probe->role == ROLE_SPAN_END && !strings_contain(&question->end_names, *name))
			vec_push_in(arena, &question->end_names, *name);
	}
	vec_each (asked, &question->asked) {
		if (probe->role != ROLE_SPAN_START || asked->purpose == FOR_SPAN)
			continue;
		asked->is_late |= expr_contains(asked->expr, EXPR_NAME, DURATION);
		vec_each (name, &question->end_names)
			asked->is_late |= !strings_contain(&probe->value_names, *name) &&
					  expr_contains(asked->expr, EXPR_NAME, *name);
	}
}

static struct error *plan_event(struct planner *planner, const struct probe_event *event,
				const struct probe_order *order, const struct expr *condition,
				bool is_timed)
{
	const struct plan_options *options = planner->options;
	struct arena *arena = planner->arena;
	struct probe_plan probe = {
		planner->plan.probes.count,
		event->group,
		probe_name(planner, event, order),
		display_names(arena, event),
		.is_return = event->spec->point == POINT_RETURN,
		.is_timed = is_timed,
		.tells_beginnings =
			is_timed && (order->role == ROLE_PATH ||
				     (order->role == ROLE_PLAIN && options->tells_beginnings)),
		.with_stack = order->role < ROLE_SPAN_END &&
			      (options->with_stacks || order->question->within.count),
		.batch = order->batch,
		.role = order->role,
		.question = order->question,
		.path = order->path,
	};
	probe.needs_only_totals = options->takes_totals && probe.role == ROLE_PLAIN &&
				  (probe.question->is_grouped || options->groups_all) &&
				  !probe.with_stack && !probe.tells_beginnings;
	order->question->is_across_processes |= event->probed->kind != PROBED_USER;
	settle_span(arena, &probe, order->question);
	vec_push_in(arena, &planner->plan.probes, ARENA_COPY(arena, &probe, 1));
	return planner_add_sites(planner, event, *vec_last(&planner->plan.probes), condition,
				 order->spec->point == POINT_ENTRY);
}

static bool can_be_timed(struct planner *planner, struct probe_binary *probed,
			 const struct spec *spec)
{
	AUTO(sites) sites = { 0 };
	AUTO(call_points) exits = { 0 };
	struct site_options options = { .only_to_list = true, .once_a_call = true };
	bool can = error_tolerate(sites_find(probed, planner->arena, spec, &options, &sites));
	vec_each (site, &sites)
		can = can && !site_is_inlined(site) &&
		      (planner_uses_kernel_return(planner, probed)
			       ? hazards_allow_return(probed, site)
			       : error_tolerate(call_exits_find(planner->binaries, planner->files,
								probed, planner->arena, site,
								&exits)));
	if (!can && sites.count)
		log_notice(
			"%s is only counted: it is inlined, or its returns cannot be probed safely; --duration 0 times it or says why not",
			spec->name);
	return can;
}

static bool needs_timing(const struct expr *expr, const struct probe_order *order)
{
	return (order->spec->point == POINT_ENTRY && expr_contains(expr, EXPR_AT_RETURN, NULL)) ||
	       (order->role == ROLE_PLAIN && expr_contains(expr, EXPR_NAME, DURATION));
}

/* The time that counts for a span is its own, not that of the functions at its ends. */
static bool is_timed(struct planner *planner, const struct probe_order *order,
		     const struct expr *condition)
{
	const struct spec *spec = order->spec;
	enum call_timing timing =
		order->question->has_own_duration ? TIME_ALWAYS : planner->options->timing;
	timing = order->role == ROLE_PLAIN ? timing : TIME_IF_ASKED;
	bool is_asked =
		timing == TIME_ALWAYS || order->role == ROLE_PATH || needs_timing(condition, order);
	vec_each (argument, &spec->arguments)
		is_asked |= needs_timing(argument->expr, order);
	vec_each (asked, &order->question->asked)
		is_asked |= order->role != ROLE_SPAN_END && needs_timing(asked->expr, order);
	if (spec->point == POINT_ENTRY)
		return is_asked ||
		       (timing == TIME_IF_POSSIBLE && can_be_timed(planner, order->probed, spec));
	if (spec->point != POINT_RETURN && timing == TIME_ALWAYS)
		log_notice(
			"%s is not a function's entry, so it has no duration: all its hits are shown",
			spec->point_text);
	return spec->point == POINT_RETURN && (is_asked || timing == TIME_IF_POSSIBLE);
}

struct error *planner_add(struct planner *planner, const struct probe_order *order)
{
	const struct expr *condition = NULL;
	if (order->condition)
		TRY(error_wrap(expr_parse(planner->arena, order->condition, &condition),
			       "--filter"));
	bool times_calls = is_timed(planner, order, condition);
	struct spec *spec = ARENA_NEW(planner->arena, struct spec);
	*spec = *order->spec;
	spec->point = times_calls ? POINT_RETURN : spec->point;
	struct site_options options = planner->options->sites;
	options.once_a_call = true;
	options.reads_values = condition || order->question->asked.count;
	options.no_inlines |= order->role == ROLE_PATH;
	options.by_exits = !planner_uses_kernel_return(planner, order->probed);
	AUTO(probe_events) events = { 0 };
	TRY(probe_events_find(order->probed, planner->arena, spec, &options, &events));
	vec_each (event, &events) {
		struct error *err = plan_event(planner, event, order, condition, times_calls);
		/* One function that cannot be followed does not spoil a pattern. */
		if (err && (err->kind != ERR_UNSUPPORTED || events.count == 1))
			return err;
		error_warn(err);
	}
	return NULL;
}
