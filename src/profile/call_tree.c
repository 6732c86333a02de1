#include "profile/call_tree.h"

#include "base/words.h"

#define KIND_BITS 4

enum frame_kind frame_kind_of(const struct profile_function *function)
{
	return function->inlined ? FRAME_INLINED : frame_kind_of_object(function->object);
}

enum frame_kind frame_kind_of_object(const struct object *object)
{
	if (object_in_kernel(object))
		return FRAME_KERNEL;
	if (object->kind == OBJECT_SOURCE)
		return FRAME_INTERPRETED;
	if (object->kind != OBJECT_USER)
		return object->kind == OBJECT_JIT ? FRAME_JIT : FRAME_UNKNOWN;
	const char *name = object->short_name;
	bool is_library =
		ends_with(name, ".so") || strstr(name, ".so.") || starts_with(name, "[vdso");
	return is_library ? FRAME_LIBRARY : FRAME_PROGRAM;
}

const char *frame_kind_name(enum frame_kind kind)
{
	static const char *const names[FRAME_KINDS] = {
		"label", "program", "library", "kernel", "inlined", "jit", "unknown", "interpreted",
	};
	return names[kind] ?: run_state_name(THREAD_RUNNING + (kind - FRAME_RUNNING));
}

enum frame_kind frame_of_state(const struct tally_key *key, struct text *name)
{
	if (key->state == THREAD_UNKNOWN) {
		text_add(name, "[state unknown]");
		return FRAME_LABEL;
	}
	text_printf(name, "[%s%s%s]", run_state_name(key->state), *key->syscall ? " in " : "",
		    key->syscall);
	return FRAME_RUNNING + (key->state - THREAD_RUNNING);
}

bool profile_mixes_events(const struct profile *profile)
{
	vec_each (tally, &profile->tallies) {
		if (tally->key.event != profile->tallies.at->key.event)
			return true;
	}
	return false;
}

void call_tree_drop(struct call_tree *tree)
{
	call_nodes_drop(&tree->nodes);
	interner_drop(&tree->names);
	call_children_drop(&tree->children);
	first_children_drop(&tree->first_children);
}

/* A step is a name and a kind in one number. */
static uint32_t step_of(struct call_tree *tree, const struct text *name, enum frame_kind kind)
{
	return interner_add_text(&tree->names, name) << KIND_BITS | kind;
}

static uint32_t label_step(struct call_tree *tree, const char *label)
{
	AUTO(text) name = { 0 };
	text_add_name(&name, label[0] ? label : "[unnamed]");
	return step_of(tree, &name, FRAME_LABEL);
}

static uint32_t add_node(struct call_tree *tree, uint32_t parent, uint32_t step)
{
	vec_push(&tree->nodes, (struct call_node){
				       .name = step >> KIND_BITS,
				       .kind = step & ((1 << KIND_BITS) - 1),
				       .parent = parent,
				       .depth = tree->nodes.at[parent].depth + 1,
			       });
	vec_push(&tree->first_children, (struct first_child){ 0 });
	return (uint32_t)tree->nodes.count - 1;
}

static uint32_t find_child(struct call_tree *tree, uint32_t parent, uint32_t step)
{
	struct first_child first = tree->first_children.at[parent];
	uint32_t key = tree->by_name_alone ? step >> KIND_BITS : step;
	if (!first.node) {
		first = (struct first_child){ key, add_node(tree, parent, step) };
		tree->first_children.at[parent] = first;
	}
	if (first.key == key)
		return first.node;
	bool added;
	struct call_children_entry *child =
		call_children_insert(&tree->children, (uint64_t)parent << 32 | key, &added);
	if (added)
		child->value = add_node(tree, parent, step);
	return child->value;
}

static void add_path(struct call_tree *tree, const struct ids *steps, enum side side,
		     struct weight weight)
{
	uint32_t node = 0;
	for (size_t i = 0; i < steps->count; i++)
		node = find_child(tree, node,
				  steps->at[tree->from_leaves ? i : steps->count - 1 - i]);
	weight_add(&tree->nodes.at[node].self[side], weight);
}

/* Children come after their parents. */
static void sum_totals(struct call_tree *tree, enum side side)
{
	vec_each (node, &tree->nodes)
		node->total[side] = node->self[side];
	for (const struct call_node *node = vec_last(&tree->nodes); node->depth; node--)
		weight_add(&tree->nodes.at[node->parent].total[side], node->total[side]);
}

void call_tree_add(struct call_tree *tree, const struct profile *profile, enum side side,
		   bool under_events)
{
	if (!tree->nodes.count)
		vec_push(&tree->nodes,
			 (struct call_node){ .name = interner_add_string(&tree->names, "all") });
	vec_grow_to(&tree->first_children, tree->nodes.count);
	tree->has_old |= side == SIDE_OLD;

	AUTO(ids) frame_steps = { 0 };
	AUTO(text) name = { 0 };
	vec_each (frame, &profile->frames.all) {
		name.count = 0;
		frame_add_name((*frame)->function, &name);
		vec_push(&frame_steps, step_of(tree, &name, frame_kind_of((*frame)->function)));
	}
	AUTO(ids) steps = { 0 }; /* innermost first */
	const char *comm = NULL;
	uint32_t comm_step = 0;
	vec_each (tally, &profile->tallies) {
		struct id_list stack = profile_stack(profile, tally);
		steps.count = name.count = 0;
		if (tally->key.syscall) {
			enum frame_kind kind = frame_of_state(&tally->key, &name);
			vec_push(&steps, step_of(tree, &name, kind));
		}
		vec_each (frame, &stack)
			vec_push(&steps, frame_steps.at[*frame]);
		if (tally->key.cut)
			vec_push(&steps, label_step(tree, CUT_STACK_LABEL));
		if (tally->key.comm != comm) {
			comm = tally->key.comm;
			const char *new_name =
				comm == tree->same_comms[side] ? tree->same_comms[SIDE_NEW] : NULL;
			comm_step = label_step(tree, new_name ?: comm);
		}
		vec_push(&steps, comm_step);
		const struct event *event = profile->recording->events.at[tally->key.event];
		if (under_events)
			vec_push(&steps, label_step(tree, event->name));
		add_path(tree, &steps, side, tally->weight);
	}
	sum_totals(tree, side);
}

struct child {
	uint32_t node;
	const char *name;
};

static int compare_children(const struct child *a, const struct child *b)
{
	return strcmp(a->name, b->name);
}

DEFINE_SORT(sort_children, struct child, compare_children)

void call_tree_order(const struct call_tree *tree, struct ids *out)
{
	/* A counting sort by parent: its children lie from starts[parent] to starts[parent + 1]. */
	size_t count = tree->nodes.count;
	AUTO_FREE uint32_t *starts = NEW_ARRAY(uint32_t, count + 1);
	AUTO_FREE struct child *children = NEW_ARRAY(struct child, count);
	for (size_t i = 1; i < count; i++)
		starts[tree->nodes.at[i].parent]++;
	for (size_t i = 1; i <= count; i++)
		starts[i] += starts[i - 1];
	for (uint32_t i = (uint32_t)count - 1; i > 0; i--) {
		const struct call_node *node = &tree->nodes.at[i];
		children[--starts[node->parent]] =
			(struct child){ i, interner_string(&tree->names, node->name) };
	}

	AUTO(ids) pending = { 0 };
	vec_push(&pending, 0);
	while (pending.count) {
		uint32_t node = pending.at[--pending.count];
		vec_push(out, node);
		sort_children(children + starts[node], starts[node + 1] - starts[node]);
		for (size_t end = starts[node + 1]; end > starts[node]; end--)
			vec_push(&pending, children[end - 1].node);
	}
}
