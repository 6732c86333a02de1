/* process/image_files.h: getting at the very file that was mapped. */
#pragma once

#include "process/image.h"

/* Opens the file of a mapping that was made a moment ago, while `process` still leads to it, and
 * learns its build id. A failure leaves the image as it is. */
void image_hold_file(struct images *images, struct image *image, const struct record_mmap *mmap,
		     const struct process *process);
/* Sets `image->bin`, if the image is of a kind that has a file. */
MUST_USE struct error *image_find_file(struct images *images, struct image *image);

/* Whether the recording was made on the kernel that runs here, though maybe in another boot. */
bool images_kernel_runs_here(const struct images *images);
/* Without the brackets. */
const char *image_module_name(struct arena *arena, const struct image *module);
