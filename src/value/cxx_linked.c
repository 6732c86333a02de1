/* C++'s containers of nodes: lists, trees and hash tables. */
#include "value/cxx.h"

#include "base/words.h"

#define MAX_HOLDERS 256 /* that are searched: damaged types may be circular */
#define MAX_TREE_HEIGHT 128 /* a red-black tree that is higher would not fit in memory */
#define STEPS_PER_TREE_NODE 3

enum linking {
	LINKS_RING, /* back to `end` */
	LINKS_LINE, /* up to a null pointer; a hash table has all its nodes in one */
	LINKS_TREE, /* `end` is the root's parent */
};

/* Its members are paths for cxx_find, which name libstdc++'s and then libc++'s. */
static const struct linked_layout {
	enum linking linking;
	const char *nodes[2]; /* their stems */
	const char *inner; /* the member that has the rest; or NULL */
	const char *first, *end, *size;
} list = { LINKS_RING,
	   { "_List_node", "__list_node" },
	   .first = "_M_impl._M_node._M_next __end_.__next_",
	   .end = "_M_impl._M_node __end_",
	   .size = "_M_impl._M_node._M_size __size_alloc_ __size_" },
  forward_list = { LINKS_LINE,
		   { "_Fwd_list_node", "__forward_list_node" },
		   .first = "_M_impl._M_head._M_next __before_begin_.__next_" },
  tree = { LINKS_TREE,
	   { "_Rb_tree_node", "__tree_node" },
	   .inner = "_M_t __tree_",
	   .first = "_M_impl._M_header._M_left __begin_node_",
	   .end = "_M_impl._M_header __pair1_ __end_node_",
	   .size = "_M_impl._M_node_count __pair3_ __size_" },
  hash_table = { LINKS_LINE,
		 { "_Hash_node", "__hash_node" },
		 .inner = "_M_h __table_",
		 .first = "_M_before_begin._M_nxt __p1_.__next_ __first_node_.__next_",
		 .size = "_M_element_count __p2_ __size_" };

static const struct container {
	const char *stem;
	const struct linked_layout *layout;
	enum { KEYS_NONE, KEYS_UNIQUE, KEYS_REPEAT } keys;
} containers[] = {
	{ "list", &list },
	{ "forward_list", &forward_list },
	{ "set", &tree },
	{ "multiset", &tree },
	{ "map", &tree, KEYS_UNIQUE },
	{ "multimap", &tree, KEYS_REPEAT },
	{ "unordered_set", &hash_table },
	{ "unordered_multiset", &hash_table },
	{ "unordered_map", &hash_table, KEYS_UNIQUE },
	{ "unordered_multimap", &hash_table, KEYS_REPEAT },
};

/* What is not the library's own, such as a hash function, may hold other containers. */
static bool may_name_nodes(const struct type *type)
{
	return type_is_aggregate(type) &&
	       (!type->tag || *type->tag == '_' || strstr(type->tag, "alloc") ||
		strstr(type->tag, "_node"));
}

/* Links point to the base class of the nodes. Only their allocator names their own type. */
static struct type *node_type(struct type *holder, const struct linked_layout *layout,
			      unsigned *visits)
{
	vec_each (member, &type_complete(holder)->members) {
		if (!may_name_nodes(member->type) || ++*visits > MAX_HOLDERS)
			continue;
		struct type *node = type_template_argument(member->type, 0);
		if (!node ||
		    (!cxx_type_is(node, layout->nodes[0]) && !cxx_type_is(node, layout->nodes[1])))
			node = node_type(member->type, layout, visits);
		if (node)
			return node;
	}
	return NULL;
}

static bool find_item(const struct value_context *context, struct lvalue node,
		      const struct container *container, struct content *out)
{
	if (lvalue_find(context, node, "_M_storage", &out->item))
		out->item.type = type_template_argument(out->item.type, 0);
	else if (!lvalue_find(context, node, "__value_", &out->item))
		return false;
	if (!out->item.type || container->keys == KEYS_NONE)
		return out->item.type;
	out->keys_repeat = container->keys == KEYS_REPEAT;
	return cxx_find(context, out->item, "first __cc_.first __cc.first", &out->key) &&
	       cxx_find(context, out->item, "second __cc_.second __cc.second", &out->item);
}

/* In order, with no stack. The state is a node; the child that the walk came up from, or 0 on the
 * way down; and the steps since the last item. A node is an item when its left side is done. */
static bool walk_tree(const struct value_context *context, struct lvalue node, struct content *out)
{
	struct arena *arena = context->arena;
	struct walk *walk = out->walk;
	const struct term *left, *right, *parent;
	if (!cxx_find_number(context, node, "_M_left __left_", &left) ||
	    !cxx_find_number(context, node, "_M_right __right_", &right) ||
	    !cxx_find_number(context, node, "_M_parent __parent_", &parent))
		return false;
	const struct term *at = term_cursor(arena, walk, 0), *from = term_cursor(arena, walk, 1),
			  *idle = term_cursor(arena, walk, 2), *zero = term_constant(arena, 0);
	walk->has_item = term_operation(arena, OP_EQUAL, left, from);
	const struct term *below =
		term_choice(arena, walk->has_item, right, term_choice(arena, from, zero, left));
	walk->state_count = 3;
	walk->start[1] = walk->start[2] = zero;
	walk->next[0] = term_choice(arena, below, below, parent);
	walk->next[1] = term_choice(arena, below, zero, at);
	walk->next[2] = term_choice(arena, walk->has_item, zero, term_offset(arena, idle, 1));
	walk->goes_on = term_provided(arena, term_with(arena, OP_BELOW, idle, MAX_TREE_HEIGHT),
				      walk->goes_on, LINKS_FORM_A_RING);
	out->steps_per_item = STEPS_PER_TREE_NODE;
	out->spare_steps = 2 * MAX_TREE_HEIGHT;
	return true;
}

static bool linked_content(const struct value_context *context, struct lvalue lvalue,
			   const struct container *container, struct content *out)
{
	struct arena *arena = context->arena;
	const struct linked_layout *layout = container->layout;
	struct walk *walk = ARENA_NEW(arena, struct walk);
	const struct term *at = term_cursor(arena, walk, 0);
	struct lvalue end;
	*walk = (struct walk){ .state_count = 1, .goes_on = at };
	*out = (struct content){ CONTENT_WALK, .walk = walk };
	if ((layout->inner && !cxx_find(context, lvalue, layout->inner, &lvalue)) ||
	    !cxx_find_number(context, lvalue, layout->first, &walk->start[0]) ||
	    (layout->end && !cxx_find(context, lvalue, layout->end, &end)))
		return false;
	if (layout->end)
		walk->goes_on = term_operation(
			arena, OP_UNEQUAL, at,
			lvalue_address(context, end)
				?: term_unknown(arena,
						"in a container whose address is not known"));
	/* The lists of libstdc++'s old ABI do not know their size. */
	if (layout->size)
		cxx_find_number(context, lvalue, layout->size, &out->length);
	struct type *type = node_type(lvalue.type, layout, &(unsigned){ 0 });
	if (!type)
		return false;
	struct lvalue node = lvalue_in_memory(context, type, at);
	if (!find_item(context, node, container, out))
		return false;
	return layout->linking == LINKS_TREE
		       ? walk_tree(context, node, out)
		       : cxx_find_number(context, node, "_M_next _M_nxt __next_", &walk->next[0]);
}

bool cxx_linked(const struct value_context *context, struct lvalue lvalue, struct content *out)
{
	for (size_t i = 0; i < COUNT(containers); i++) {
		if (cxx_type_is(lvalue.type, containers[i].stem))
			return linked_content(context, lvalue, &containers[i], out);
	}
	return false;
}
