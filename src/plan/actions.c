/* Which actions a probe takes: at its sites, and at the entries and exits of their calls. */
#include "plan/planner.h"

#include "base/log.h"
#include "base/words.h"
#include "plan/display.h"
#include "probe/hazards.h"

/* Each reads all the code of two files. */
#define MAX_CALLER_SEARCHES 16

DEFINE_NUMBER_TABLE(entries_by_address, struct action *)

/* The planning of one event. */
struct event_planner {
	struct planner *planner;
	struct probe_plan *probe;
	struct display_maker maker;
	struct lookup lookup;
	struct entries_by_address entries; /* that sites within a function share */
};

static void event_planner_drop(struct event_planner *p)
{
	display_maker_drop(&p->maker);
	lookup_drop(&p->lookup);
	entries_by_address_drop(&p->entries);
}

/* The kernel's return probe runs once the return has taken its address off the stack. */
static struct call_frame frame_at(struct event_planner *p, const struct site *site,
				  bool by_kernel_return)
{
	struct probe_binary *probed = p->lookup.probed;
	const struct arch *arch = probed->arch;
	struct arena *arena = p->planner->arena;
	struct call_frame frame = { term_constant(arena, 0),
				    term_offset(arena, term_register(arena, arch->sp),
						site->is_return && arch->link == ARCH_NO_REG
							? 0
							: arch->entry_cfa_offset) };
	if (!site->is_return && probed->kind == PROBED_USER)
		frame = call_frame_at(probed, arena, site);
	else if (!site->is_return && site->has_scope)
		frame.frame = scope_frame(&probed->program, arena, &site->scope);
	if (by_kernel_return)
		frame.owner = term_context(arena, CONTEXT_TID);
	return frame;
}

static struct action *add_at_point(struct planner *planner, const struct call_plan *call,
				   const struct call_point *point)
{
	static const enum action_kind kinds[] = {
		[CALL_RETURN] = ACTION_RETURN,
		[CALL_TAIL_JUMP] = ACTION_HAND_OVER,
		[CALL_BLIND_JUMP] = ACTION_HAND_OVER,
		[CALL_TAIL_RETURN] = ACTION_TAIL_RETURN,
		[CALL_LOOP] = ACTION_LOOP,
		[CALL_LOOP_END] = ACTION_LOOP_END,
		[CALL_RESUME] = ACTION_TAIL_RETURN,
	};
	struct site site = { point->symbol ? point->symbol->name : call->probe->name,
			     point->address, point->symbol, .scope.address = point->address };
	struct action action = { .kind = kinds[point->kind],
				 .probe = call->probe,
				 .call = call,
				 .frame = point->frame,
				 .guard = point->guard,
				 .is_blind = point->kind == CALL_BLIND_JUMP,
				 .reenters = point->reenters };
	if (call->by_kernel_return)
		action.frame.owner = term_context(planner->arena, CONTEXT_TID);
	return planner_add_action(planner, point->probed, &site, action);
}

static void show_at(struct planner *planner, struct action *action, const struct display *display,
		    bool with_stack)
{
	action->display = display;
	action->filter = display->condition;
	action->with_stack = with_stack;
	display_add_needs(display, false, planner->arena, &action->needs);
}

static struct call_plan *new_call(struct event_planner *p)
{
	struct call_plans *calls = &p->planner->plan.calls;
	struct call_plan call = { calls->count, p->probe, .probed = p->lookup.probed };
	vec_push_in(p->planner->arena, calls, ARENA_COPY(p->planner->arena, &call, 1));
	return *vec_last(calls);
}

static struct action *add_entry(struct event_planner *p, struct call_plan *call,
				const struct site *entry, const struct call_points *loops)
{
	call->has_loops = loops->count;
	vec_each (loop, loops)
		add_at_point(p->planner, call, loop);
	struct action action = { .kind = ACTION_ENTRY,
				 .probe = p->probe,
				 .call = call,
				 .frame = frame_at(p, entry, call->by_kernel_return) };
	return planner_add_action(p->planner, p->lookup.probed, entry, action);
}

static void find_loops(struct event_planner *p, const struct site *entry, struct call_points *out)
{
	if (p->lookup.probed->kind == PROBED_USER && !entry->provider)
		call_loops_find(p->lookup.probed, p->planner->arena, entry, out);
}

static void keep(struct arena *arena, struct call_plan *call, struct action *entry,
		 const struct terms *wanted)
{
	vec_each (term, wanted) {
		needs_add_term(&entry->needs, arena, *term);
		if (!term_is_text(*term))
			terms_add_once(arena, &call->kept, *term);
	}
}

/* The entry of the function that holds `site`, which knows what that was called with; or NULL. */
static struct action *entry_above(struct event_planner *p, const struct site *site)
{
	struct probe_binary *probed = p->lookup.probed;
	struct function function = { site->name, .is_described = true };
	if (!site->has_scope ||
	    !instance_of(&probed->program, &site->scope.function.holder, NULL, &function.instance))
		return NULL;
	function.address = function.instance.entry;
	bool is_new;
	struct action **known =
		&entries_by_address_insert(&p->entries, function.address, &is_new)->value;
	function.symbol = symbols_at(probe_binary_symbols(probed), function.address);
	struct site entry = site_of_function(&function);
	if (is_new && error_tolerate(hazards_check(probed, &entry))) {
		AUTO(call_points) loops = { 0 };
		find_loops(p, &entry, &loops);
		*known = add_entry(p, new_call(p), &entry, &loops);
	}
	return *known;
}

static void plan_hit(struct event_planner *p, const struct site *site)
{
	struct planner *planner = p->planner;
	p->lookup.site = site;
	const struct display *display = display_make(&p->maker, &p->lookup);
	AUTO(call_points) loops = { 0 };
	if (p->maker.event->spec->point == POINT_ENTRY)
		find_loops(p, site, &loops);
	if (loops.count) {
		show_at(planner, add_entry(p, new_call(p), site, &loops), display,
			p->probe->with_stack);
		return;
	}
	struct action hit = { .kind = ACTION_HIT, .probe = p->probe };
	show_at(planner, &hit, display, p->probe->with_stack);
	struct action *entry = hit.needs.at_entry.count ? entry_above(p, site) : NULL;
	if (entry) {
		hit.call = entry->call;
		hit.frame = frame_at(p, site, false);
		keep(planner->arena, planner->plan.calls.at[entry->call->index], entry,
		     &hit.needs.at_entry);
	}
	planner_add_action(planner, p->lookup.probed, site, hit);
}

/* As much of a condition as the entry decides; or NULL. */
static const struct term *entry_part(struct arena *arena, const struct term *condition)
{
	if (!condition || condition->kind != TERM_AND)
		return condition && condition->kind == TERM_AT_ENTRY ? condition->a : NULL;
	const struct term *a = entry_part(arena, condition->a),
			  *b = entry_part(arena, condition->b);
	return a && b ? term_make(arena, (struct term){ TERM_AND, .a = a, .b = b }) : a ?: b;
}

/* Some compilers give a parameter its place only after the prologue. */
static struct site entry_of(struct event_planner *p, const struct site *end)
{
	struct site entry = *end;
	entry.is_return = false;
	if (end->has_scope &&
	    (p->maker.names.count || p->maker.condition || p->maker.question->asked.count)) {
		scope_reach_parameters(&p->lookup.probed->program, p->planner->arena, &entry.scope);
		if (entry.scope.address != end->scope.address)
			entry.address = entry.scope.address;
	}
	return entry;
}

static void show_end(struct planner *planner, struct action *action, const struct call_plan *call)
{
	bool is_own = action->breakpoint->probed == call->probed;
	show_at(planner, action, is_own ? call->display : call->display_elsewhere,
		call->probe->with_stack && !planner->options->stacks_at_entry);
}

static bool leaves_by_jump(const struct call_points *exits)
{
	vec_each (exit, exits) {
		if (exit->kind != CALL_RETURN)
			return true;
	}
	return false;
}

/* A function that only ever returns by itself needs no entry, unless something is wanted from it.
 */
static bool needs_entry(const struct event_planner *p, const struct call_plan *call,
			const struct needs *at_end, const struct call_points *exits)
{
	bool is_needed = p->probe->is_timed ||
			 (p->probe->with_stack && p->planner->options->stacks_at_entry) ||
			 at_end->at_entry.count;
	for (size_t i = 0; i < call->display->count; i++)
		is_needed |= call->display->values[i].at_entry;
	return is_needed || leaves_by_jump(exits);
}

/* A call that jumps to unknown code is next seen at its return address. Those that are not known
 * now get their breakpoints while the session runs, too late for the first calls. */
static void find_resumptions(struct event_planner *p, const struct site *entry,
			     struct call_points *exits)
{
	struct planner *planner = p->planner;
	struct probe_binary *probed = p->lookup.probed, *program;
	bool is_blind = false;
	vec_each (exit, exits)
		is_blind |= exit->kind == CALL_BLIND_JUMP;
	if (!is_blind || planner->caller_searches++ >= MAX_CALLER_SEARCHES)
		return;
	call_resume_points_find(probed, probed, planner->arena, entry, exits);
	if (planner->files->count &&
	    error_tolerate(
		    probe_binaries_get(planner->binaries, planner->files->at[0], NULL, &program)) &&
	    program->arch == probed->arch && strcmp(program->name, probed->name) != 0)
		call_resume_points_find(program, probed, planner->arena, entry, exits);
}

static struct error *plan_call(struct event_planner *p, const struct site *end)
{
	struct planner *planner = p->planner;
	struct arena *arena = planner->arena;
	struct probe_binary *probed = p->lookup.probed;
	struct call_plan *call = new_call(p);
	struct site entry = entry_of(p, end);
	AUTO(call_points) exits = { 0 };
	AUTO(call_points) loops = { 0 };
	call->has_exits = true;
	call->by_kernel_return = planner_uses_kernel_return(planner, probed);
	if (!call->by_kernel_return)
		TRY(call_exits_find(planner->binaries, planner->files, probed, arena, &entry,
				    &exits));
	if (p->probe->role == ROLE_PATH && !leaves_by_jump(&exits))
		return NULL;
	find_resumptions(p, &entry, &exits);

	struct needs at_end = { 0 };
	p->lookup.site = end;
	p->lookup.entry = &entry;
	p->lookup.ends_elsewhere = false;
	call->display = call->display_elsewhere = display_make(&p->maker, &p->lookup);
	vec_each (exit, &exits)
		p->lookup.ends_elsewhere |= exit->probed != probed || exit->kind == CALL_BLIND_JUMP;
	if (p->lookup.ends_elsewhere) {
		call->display_elsewhere = display_make(&p->maker, &p->lookup);
		display_add_needs(call->display_elsewhere, false, arena, &at_end);
	}
	display_add_needs(call->display, false, arena, &at_end);

	bool has_entry = needs_entry(p, call, &at_end, &exits);
	if (has_entry) {
		/* The kernel's return probe takes each turn of a loop for a call, and ends them
		 * all. */
		if (!call->by_kernel_return)
			find_loops(p, &entry, &loops);
		struct action *start = add_entry(p, call, &entry, &loops);
		start->filter = entry_part(arena, call->display->condition);
		start->with_stack = p->probe->with_stack && planner->options->stacks_at_entry;
		keep(arena, call, start, &at_end.at_entry);
		display_add_needs(call->display, true, arena, &start->needs);
	}
	size_t first = planner->plan.actions.count;
	if (call->by_kernel_return)
		planner_add_action(planner, probed, end,
				   (struct action){ .kind = ACTION_RETURN,
						    .probe = p->probe,
						    .call = call,
						    .frame = frame_at(p, end, true) });
	vec_each (exit, &exits) {
		struct action *action = add_at_point(planner, call, exit);
		if (exit->kind == CALL_RESUME)
			vec_push_in(arena, &call->resumptions, action);
	}
	for (size_t i = first; i < planner->plan.actions.count; i++) {
		struct action *action = planner->plan.actions.at[i];
		if (action->kind != ACTION_HAND_OVER)
			show_end(planner, action, call);
		action->call = has_entry ? call : NULL;
	}
	return NULL;
}

struct error *planner_add_resumption(struct planner *planner, const struct action *blind,
				     struct probe_binary *probed, uint64_t return_address,
				     const struct breakpoint **out)
{
	struct call_point point;
	TRY(call_resume_point(probed, planner->arena, return_address, &point));
	struct action *action = add_at_point(planner, blind->call, &point);
	show_end(planner, action, blind->call);
	action->with_stack = false;
	*out = action->breakpoint;
	planner_drop(planner);
	return NULL;
}

struct error *planner_add_sites(struct planner *planner, const struct probe_event *event,
				struct probe_plan *probe, const struct expr *condition,
				bool was_entry)
{
	const struct question *question = probe->question;
	AUTO(event_planner) p = {
		planner,
		probe,
		{ event, probe->value_names, condition, probe->is_timed, question,
		  .only_span_keys = probe->role == ROLE_SPAN_END,
		  .is_unseen = (question->is_grouped || planner->options->groups_all) &&
			       !question->has_spans && !probe->tells_beginnings },
		{ event->probed, planner->arena, .all_at_entry = was_entry,
		  .limits = planner->options->limits,
		  .target = { planner->binaries, planner->files } },
	};
	vec_each (site, &event->sites) {
		if (probe->is_return)
			TRY(plan_call(&p, site));
		else
			plan_hit(&p, site);
	}
	return display_maker_finish(&p.maker);
}
