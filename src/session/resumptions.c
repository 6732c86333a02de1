#include "session/resumptions.h"

/* Each takes descriptors in every thread, and time to remove. */
#define MAX_RESUMPTIONS 64

static struct error *open_caller(const struct resumptions *resumptions, const struct object *object,
				 uint32_t pid, struct probe_binary **out)
{
	struct planner *planner = resumptions->planner;
	const char *paths[] = { object->path, arena_printf(planner->arena, "/proc/%u/root%s", pid,
							   object->path) };
	for (size_t i = 0; i < COUNT(paths) && object->kind == OBJECT_USER && object->build_id.size;
	     i++) {
		if (error_tolerate(probe_binaries_get(planner->binaries, paths[i], NULL, out)) &&
		    build_id_equal(binary_build_id((*out)->bin), &object->build_id))
			return NULL;
	}
	return error_new(ERR_NOT_FOUND, "the caller's file, %s, is not at hand", object->path);
}

static bool was_planned(const struct call_plan *call, const struct place *place)
{
	const struct object *object = place->object;
	vec_each (action, &call->resumptions) {
		const struct probe_binary *probed = (*action)->breakpoint->probed;
		if ((*action)->frame.return_address->number == place->address &&
		    (object->build_id.size
			     ? build_id_equal(&object->build_id, binary_build_id(probed->bin))
			     : strcmp(object->path, probed->name) == 0))
			return true;
	}
	return false;
}

static struct error *add(struct resumptions *resumptions, const struct action *blind,
			 const struct record *sample, const struct place *place,
			 const struct breakpoint **out)
{
	struct probe_binary *probed = NULL;
	const struct breakpoint *breakpoint;
	TRY(open_caller(resumptions, place->object, sample->pid, &probed));
	TRY(planner_add_resumption(resumptions->planner, blind, probed, place->address,
				   &breakpoint));
	TRY(resumptions->attachment->extend(resumptions->attachment, breakpoint, sample->pid));
	*out = breakpoint;
	return NULL;
}

static bool is_followed(struct blind_listener *listener, const struct action *blind,
			const struct record *sample, uint64_t return_address)
{
	struct resumptions *resumptions = CONTAINER_OF(listener, struct resumptions, listener);
	uint64_t key = hash_pair(hash_pair(sample->pid, blind->call->index), return_address);
	const struct breakpoint **known = resumptions_by_caller_find(&resumptions->added, key);
	if (known)
		return *known && proven_breakpoints_find(&resumptions->proven, (*known)->index);
	struct record there = *sample;
	there.sample.ip = return_address;
	const struct place *place = machine_frame(resumptions->machine, &there).place;
	if (was_planned(blind->call, place))
		return true;
	if (resumptions->added.count < MAX_RESUMPTIONS)
		error_tolerate(
			add(resumptions, blind, sample, place,
			    &resumptions_by_caller_insert(&resumptions->added, key, NULL)->value));
	return false;
}

struct resumptions resumptions_for(struct planner *planner, struct attachment *attachment,
				   struct machine *machine)
{
	return (struct resumptions){
		{ is_followed }, planner, attachment, machine, planner->plan.breakpoints.count
	};
}

void resumptions_drop(struct resumptions *resumptions)
{
	resumptions_by_caller_drop(&resumptions->added);
	proven_breakpoints_drop(&resumptions->proven);
}

void resumptions_note_hit(struct resumptions *resumptions, const struct breakpoint *breakpoint)
{
	if (breakpoint->index >= resumptions->first_breakpoint)
		proven_breakpoints_insert(&resumptions->proven, breakpoint->index, NULL);
}
