#include "profile/groups.h"

#include "base/words.h"
#include "profile/item_values.h"
#include "value/codec.h"

/* What a key starts with in the table of keys. */
struct key_prefix {
	const struct group_table *table;
	const struct stack *stack;
};

void groups_drop(struct groups *groups)
{
	vec_each (table, &groups->tables) {
		vec_each (group, &(*table)->groups)
			histogram_drop(&(*group)->measured);
		group_list_drop(&(*table)->groups);
	}
	group_tables_drop(&groups->tables);
	group_tables_by_event_drop(&groups->by_event);
	interner_drop(&groups->keys);
	group_list_drop(&groups->by_key);
	tally_owners_drop(&groups->tally_owners);
	arena_drop(&groups->scratch);
	text_drop(&groups->key);
	*groups = (struct groups){ groups->stacks };
}

static struct group_table *table_of(struct groups *groups, const struct question *question,
				    const struct trace_item *item)
{
	struct arena *arena = &groups->keys.arena;
	struct group_table **table =
		&group_tables_by_event_insert(&groups->by_event,
					      item->hit->probe_index << 2 | item->kind, NULL)
			 ->value;
	if (!*table) {
		const struct asked *measure = question_find(question, FOR_MEASURE);
		struct group_table made = {
			arena_strdup(arena, item->hit->event), question,
			.measures_time = measure && string_equal(measure->expr->name, DURATION)
		};
		vec_push(&groups->tables, *table = ARENA_COPY(arena, &made, 1));
	}
	return *table;
}

static struct group *add_group(struct groups *groups, struct group_table *table, struct group group)
{
	vec_push(&table->groups, ARENA_COPY(&groups->keys.arena, &group, 1));
	return *vec_last(&table->groups);
}

static struct group *group_of(struct groups *groups, struct group_table *table,
			      const struct stack *stack)
{
	struct bytes key = { (const uint8_t *)groups->key.at, groups->key.count };
	const uint32_t *known = item_ids_find(&groups->keys.ids, key);
	if (known)
		return groups->by_key.at[*known];
	if (groups->by_key.count == MAX_GROUPS)
		return table->rest = table->rest
					     ?: add_group(groups, table,
							  (struct group){ .is_rest = true });
	uint32_t id = interner_add_text(&groups->keys, &groups->key);
	key = (struct bytes){ groups->keys.items.at[id].at + sizeof(struct key_prefix),
			      key.size - sizeof(struct key_prefix) };
	vec_push(&groups->by_key, add_group(groups, table, (struct group){ key, stack }));
	return groups->by_key.at[id];
}

struct group *groups_add(struct groups *groups, const struct question *question,
			 const struct trace_item *item)
{
	struct group_table *table = table_of(groups, question, item);
	const struct key_prefix prefix = { table, stack_store_keep(groups->stacks, item) };
	struct value measure = { VALUE_UNAVAILABLE };
	arena_clear(&groups->scratch);
	groups->key.count = 0;
	text_add_bytes(&groups->key, &prefix, sizeof prefix);
	vec_each (asked, &question->asked) {
		if (asked->purpose == FOR_SPAN)
			continue;
		struct value value = asked->is_late ? item_evaluate(item, groups->stacks->machine,
								    asked->expr, &groups->scratch)
						    : item->hit->asked[asked - question->asked.at];
		value.name = asked->name;
		value.is_from_entry = false;
		if (asked->purpose == FOR_MEASURE)
			measure = value;
		else
			value_encode(&value, SIZE_MAX, &groups->key);
	}
	struct group *group = group_of(groups, table, prefix.stack);
	table->count++;
	group->count++;
	if (value_is_integer(&measure))
		histogram_add(&group->measured, value_integer(&measure));
	if (item->hit->tally) {
		vec_grow_to(&groups->tally_owners, item->hit->tally + 1);
		groups->tally_owners.at[item->hit->tally] = (struct tally_owner){ table, group };
	}
	return group;
}

_Static_assert(TALLY_BITS > HISTOGRAM_STEP_BITS, "a tally must lie within one bucket");

void groups_add_tallies(struct groups *groups, const struct hit_tallies *tallies)
{
	vec_each (tally, tallies) {
		struct tally_owner owner = groups->tally_owners.at[tally->number];
		struct histogram *measured = &owner.group->measured;
		owner.table->count += tally->count;
		owner.group->count += tally->count;
		if (!tally->is_measured)
			continue;
		histogram_add_totals(measured, tally->count, tally->sum, tally->least, tally->most);
		histogram_add_to_bucket(measured, histogram_bucket_of(tally->least), tally->count);
	}
	groups->tally_owners.count = 0;
}

static int compare_groups(struct group *const *a, struct group *const *b)
{
	return COMPARE((*a)->is_rest, (*b)->is_rest) ?: COMPARE((*b)->measured.sum, (*a)->measured.sum) ?: COMPARE((*b)->count, (*a)->count);
}

DEFINE_SORT(sort_groups, struct group *, compare_groups)

void groups_sort(struct groups *groups)
{
	vec_each (table, &groups->tables)
		sort_groups((*table)->groups.at, (*table)->groups.count);
}

struct value group_key(const struct group *group, struct arena *arena)
{
	struct values members = { 0 };
	for (struct cursor c = cursor_over(group->key, false); c.left && !c.failed;)
		vec_push_in(arena, &members, value_decode(&c, arena));
	return (struct value){ VALUE_RECORD, .items = members.at, .count = members.count };
}
