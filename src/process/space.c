/* A treap whose nodes are copied when a sharer changes them.
 * A function that is given a node takes over that reference to it. */
#include "process/space.h"

#include "base/table.h"

struct space_node {
	struct mapping mapping;
	struct space_node *left, *right;
	uint32_t priority, references;
};

static struct space_node *node_new(const struct mapping *mapping)
{
	struct space_node *node = NEW(struct space_node);
	node->mapping = *mapping;
	/* The heap's address is random, so a recording cannot choose the tree's shape. */
	node->priority = (uint32_t)hash_pair((uintptr_t)node, mapping->start);
	node->references = 1;
	return node;
}

static struct space_node *node_share(struct space_node *node)
{
	if (node)
		node->references++;
	return node;
}

static void node_release(struct space_node *node)
{
	if (!node || --node->references)
		return;
	node_release(node->left);
	node_release(node->right);
	free(node);
}

/* The node itself, or a copy if it is shared. */
static struct space_node *node_own(struct space_node *node)
{
	if (node->references == 1)
		return node;
	node->references--;
	struct space_node *copy = NEW(struct space_node);
	*copy = *node;
	copy->references = 1;
	node_share(copy->left);
	node_share(copy->right);
	return copy;
}

/* All of `low` lies below all of `high`. */
static struct space_node *join(struct space_node *low, struct space_node *high)
{
	if (!low || !high)
		return low ? low : high;
	if (low->priority > high->priority) {
		low = node_own(low);
		low->right = join(low->right, high);
		return low;
	}
	high = node_own(high);
	high->left = join(low, high->left);
	return high;
}

/* Parts the mappings by their start. One that reaches past `address` is cut short there, and
 * the rest of it is left in `overhang`. */
static void part(struct space_node *node, uint64_t address, struct space_node **low,
		 struct space_node **high, struct mapping *overhang)
{
	if (!node) {
		*low = *high = NULL;
		return;
	}
	node = node_own(node);
	if (node->mapping.start >= address) {
		*high = node;
		part(node->left, address, low, &node->left, overhang);
		return;
	}
	if (node->mapping.end > address) {
		*overhang = node->mapping;
		overhang->offset += address - overhang->start;
		overhang->start = node->mapping.end = address;
	}
	*low = node;
	part(node->right, address, &node->right, high, overhang);
}

static void split(struct space_node *node, uint64_t address, struct space_node **low,
		  struct space_node **high)
{
	struct mapping overhang = { 0 };
	part(node, address, low, high, &overhang);
	if (overhang.image)
		*high = join(node_new(&overhang), *high);
}

void space_map(struct space *space, const struct mapping *mapping)
{
	if (mapping->start >= mapping->end)
		return;
	struct space_node *below, *rest, *replaced, *above;
	split(space->root, mapping->start, &below, &rest);
	split(rest, mapping->end, &replaced, &above);
	node_release(replaced);
	if (mapping->image)
		below = join(below, node_new(mapping));
	space->root = join(below, above);
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	const struct space_node *node = space->root;
	while (node && (address < node->mapping.start || address >= node->mapping.end))
		node = address < node->mapping.start ? node->left : node->right;
	return node ? &node->mapping : NULL;
}

const struct mapping *space_find_image(const struct space *space, const struct image *image)
{
	const struct mapping *found = NULL;
	for (const struct space_node *node = space->root; node && !found; node = node->right)
		found = node->mapping.image == image
				? &node->mapping
				: space_find_image(&(struct space){ node->left }, image);
	return found;
}

void space_list_images(const struct space *space, struct image_list *out)
{
	for (const struct space_node *node = space->root; node; node = node->right) {
		space_list_images(&(struct space){ node->left }, out);
		vec_push(out, node->mapping.image);
	}
}

struct space space_copy(const struct space *space)
{
	return (struct space){ node_share(space->root) };
}

void space_drop(struct space *space)
{
	node_release(TAKE(space->root));
}
