/* profile/call_tree.h: the stacks of one or two profiles merged by name into a tree, under the
 * command that ran them: what folded stacks and flame graphs show. */
#pragma once

#include "profile/profile.h"

enum frame_kind {
	FRAME_LABEL, /* no code: a command, an event, or the mark of a cut stack */
	FRAME_PROGRAM,
	FRAME_LIBRARY,
	FRAME_KERNEL,
	FRAME_INLINED,
	FRAME_JIT,
	FRAME_UNKNOWN,
	FRAME_INTERPRETED,
	/* No code either: a thread's state, above its innermost frame. */
	FRAME_RUNNING,
	FRAME_RUNNABLE,
	FRAME_ASLEEP,
	FRAME_UNINTERRUPTIBLE,
	FRAME_KINDS,
};

/* Stands in for the missing root of a stack. */
#define CUT_STACK_LABEL "[stack cut]"

enum frame_kind frame_kind_of(const struct profile_function *function);
enum frame_kind frame_kind_of_object(const struct object *object);
const char *frame_kind_name(enum frame_kind kind);
/* For a tally of the wall clock: appends a name such as "[sleeping in read]". */
enum frame_kind frame_of_state(const struct tally_key *key, struct text *name);
/* Whether stacks need their event as a root, to stay apart. */
bool profile_mixes_events(const struct profile *profile);

enum side { SIDE_NEW, SIDE_OLD, SIDES };

struct call_node {
	uint32_t name; /* in `names` */
	enum frame_kind kind;
	uint32_t parent, depth;
	struct weight total[SIDES], self[SIDES];
};

/* Most nodes have only one child, which is found without a hash table. */
struct first_child {
	uint32_t key, node;
};

DEFINE_VEC(first_children, struct first_child)
DEFINE_VEC(call_nodes, struct call_node)
DEFINE_NUMBER_TABLE(call_children, uint32_t)

/* Set the first two members, and zero the rest. Names are printable. */
struct call_tree {
	bool from_leaves; /* stacks are merged innermost frame first */
	bool by_name_alone; /* frames of different kinds merge too, and keep the first kind */
	bool has_old;
	const char *same_comms[SIDES]; /* if both are set, the old one goes by the new name */
	struct call_nodes nodes; /* the root is first */
	struct interner names;
	struct first_children first_children; /* by node */
	struct call_children children; /* the others: by parent, name and kind */
};

void call_tree_drop(struct call_tree *tree);
/* With `under_events`, each stack starts with its event's name. */
void call_tree_add(struct call_tree *tree, const struct profile *profile, enum side side,
		   bool under_events);
/* Appends every node, parents before their children and siblings by name. */
void call_tree_order(const struct call_tree *tree, struct ids *out);

/* Whether the names of that kind are those of compiled functions, which have short forms. */
static inline bool frame_kind_is_compiled(enum frame_kind kind)
{
	return kind > FRAME_LABEL && kind < FRAME_INTERPRETED;
}

static inline uint64_t weight_in(struct weight weight, bool periods)
{
	return periods ? weight.period : weight.samples;
}
