/* process/space.h: an address space. A zeroed one is empty.
 * Copies share their mappings, so a fork costs nothing, and a change or a look-up O(log n). */
#pragma once

#include "base/vec.h"

struct mapping {
	uint64_t start, end;
	uint64_t offset; /* of `start` in the image */
	struct image *image;
};

DEFINE_VEC(image_list, struct image *)

struct space {
	struct space_node *root;
};

/* Replaces whatever lay in the mapping's range; with nothing, if its image is NULL. */
void space_map(struct space *space, const struct mapping *mapping);
/* NULL if nothing is mapped there. Valid until the space changes. */
const struct mapping *space_find(const struct space *space, uint64_t address);
/* Any one of the image's mappings; NULL if it has none. */
const struct mapping *space_find_image(const struct space *space, const struct image *image);
void space_list_images(const struct space *space, struct image_list *out); /* one a mapping */
struct space space_copy(const struct space *space);
void space_drop(struct space *space);
