#include "annotation/holders.h"

void holders_drop(struct holders *holders)
{
	arena_drop(&holders->arena);
	holder_list_drop(&holders->by_frame);
	holder_table_drop(&holders->by_identity);
	holder_table_drop(&holders->by_start);
	holder_table_drop(&holders->by_name);
	holders_by_function_drop(&holders->by_function);
}

static void name_holder(struct holders *holders, const struct profile_frame *frame,
			struct holder *holder)
{
	const struct place *place = frame->place;
	const struct profile_function *function = holder->function = frame->function;
	struct holder_list *list =
		&holders_by_function_insert(&holders->by_function, function->id, NULL)->value;
	vec_push_in(&holders->arena, list, holder);
	uint64_t start = place->symbol ? place->address - place->symbol_offset : function->address;
	holder_table_insert(&holders->by_start, hash_pair(place->object->index, start), NULL)
		->value = holder;
	if (!place->symbol)
		return;
	bool added;
	struct holder_table_entry *entry =
		holder_table_insert(&holders->by_name, hash_string(place->symbol), &added);
	entry->value = added ? holder : NULL;
}

static void add_frame(struct holders *holders, uint32_t frame_id, uint32_t tally)
{
	struct holder **holder = &holders->by_frame.at[frame_id];
	if (!*holder) {
		const struct profile_frame *frame =
			profile_frame(holders->ranking->profile, frame_id);
		/* Scripts share one string for a name. */
		uint64_t identity =
			hash_pair((uintptr_t)frame->place->symbol ?: (uintptr_t)frame->function,
				  frame->place->object->index);
		struct holder **known =
			&holder_table_insert(&holders->by_identity, identity, NULL)->value;
		*holder = *known = *known ?: ARENA_NEW(&holders->arena, struct holder);
		vec_push_in(&holders->arena, &(*holder)->frames, frame);
		if (!(*holder)->function && !frame->function->inlined)
			name_holder(holders, frame, *holder);
	}
	struct ids *tallies = &(*holder)->tallies;
	if (!tallies->count || *vec_last(tallies) != tally)
		vec_push_in(&holders->arena, tallies, tally);
}

void holders_build(const struct ranking *ranking, bool with_stacks, struct holders *out)
{
	const struct profile *profile = ranking->profile;
	const struct row_filter *filter = &ranking->options.filter;
	*out = (struct holders){ .ranking = ranking };
	vec_grow_to(&out->by_frame, profile->frames.all.count);
	for (uint32_t i = 0; i < profile->tallies.count; i++) {
		const struct tally *tally = &profile->tallies.at[i];
		if (tally->key.event != ranking->group.at[0]->index ||
		    (filter->one_thread && tally->key.tid != filter->tid))
			continue;
		add_frame(out, tally->key.leaf, i);
		if (!with_stacks)
			continue;
		struct id_list stack = profile_stack(profile, tally);
		out->has_stacks |= stack.count > 0;
		vec_each (id, &stack)
			add_frame(out, *id, i);
	}
}

static bool inlines_any(const struct holders *holders, const struct holder *holder,
			const struct strings *names)
{
	vec_each (frame, &holder->frames) {
		struct logical_frames calls = holders_inlined_at(holders, *frame);
		vec_each (call, &calls) {
			if (call->function && strings_contain(names, call->function))
				return true;
		}
	}
	return false;
}

static int compare_holders(struct holder *const *a, struct holder *const *b)
{
	return COMPARE((*a)->frames.at[0]->place->address, (*b)->frames.at[0]->place->address);
}

DEFINE_SORT(sort_holders, struct holder *, compare_holders)

void holders_of(const struct holders *holders, const struct profile_function *function,
		struct holder_list *out, struct strings *names)
{
	if (!function->inlined) {
		const struct holder_list *list =
			holders_by_function_find(&holders->by_function, function->id);
		for (size_t i = 0; list && i < list->count; i++)
			vec_push(out, list->at[i]);
		return;
	}
	vec_push(names, function->name);
	vec_each (frame, &holders->ranking->profile->frames.all) {
		if ((*frame)->function != function)
			continue;
		struct logical_frames calls = holders_inlined_at(holders, *frame);
		const char *name =
			(*frame)->level < calls.count ? calls.at[(*frame)->level].function : NULL;
		if (name && !strings_contain(names, name))
			vec_push(names, name);
	}
	struct holder_table all = holders->by_identity;
	table_each (entry, &all) {
		if (entry->value->frames.at[0]->place->object == function->object &&
		    inlines_any(holders, entry->value, names))
			vec_push(out, entry->value);
	}
	sort_holders(out->at, out->count);
}

static const struct profile_function *function_in(const struct holder_table *table, uint64_t key)
{
	struct holder *const *holder = holder_table_find(table, key);
	return holder && *holder ? (*holder)->function : NULL;
}

const struct profile_function *holders_function_at(const struct holders *holders,
						   const struct object *object, uint64_t address)
{
	return function_in(&holders->by_start, hash_pair(object->index, address));
}

const struct profile_function *holders_function_named(const struct holders *holders,
						      const char *symbol)
{
	return function_in(&holders->by_name, hash_string(symbol));
}
