/* profile/groups.h: the answer to --by and --measure: hits counted by their keys. */
#pragma once

#include "plan/plan.h"
#include "profile/histogram.h"
#include "profile/kept_items.h"

/* Past so many in all, further keys share one group for each event. */
#define MAX_GROUPS 262144

struct group {
	struct bytes key; /* see group_key */
	const struct stack *stack; /* or NULL */
	bool is_rest;
	uint64_t count;
	struct histogram measured; /* of the hits whose measure was available */
};

DEFINE_VEC(group_list, struct group *)

/* The groups of one event. */
struct group_table {
	const char *event;
	const struct question *question;
	bool measures_time;
	uint64_t count;
	struct group_list groups;
	struct group *rest; /* or NULL */
};

struct tally_owner {
	struct group_table *table;
	struct group *group;
};

DEFINE_VEC(tally_owners, struct tally_owner)
DEFINE_VEC(group_tables, struct group_table *)
DEFINE_NUMBER_TABLE(group_tables_by_event, struct group_table *)

/* Set `stacks`, and zero the rest. */
struct groups {
	struct stack_store *stacks;
	struct group_tables tables; /* in the order of their first hits */

	struct group_tables_by_event by_event;
	struct interner keys;
	struct group_list by_key;
	struct tally_owners tally_owners; /* by number */
	struct arena scratch;
	struct text key;
};

/* It can be used again, for the next interval. */
void groups_drop(struct groups *groups);

/* Counts the item, and gives its group. `question` must outlive `groups`. */
struct group *groups_add(struct groups *groups, const struct question *question,
			 const struct trace_item *item);
/* Adds each to the group of the hit that had its number. The numbers then start anew. */
void groups_add_tallies(struct groups *groups, const struct hit_tallies *tallies);
/* Puts the largest first: by sum if there is a measure, else by count. The rest comes last. */
void groups_sort(struct groups *groups);
/* A record with a member for each --by. */
struct value group_key(const struct group *group, struct arena *arena);
