/* process/interpreters.h: the images that run interpreted code, and their frames in a stack. */
#pragma once

#include "process/image.h"
#include "process/sample_calls.h"

static inline bool image_is_interpreter(struct images *images, struct image *image)
{
	if (!image->python_sought && image->kind == IMAGE_FILE && image_binary(images, image)) {
		image->python = python_file_examine(image->bin);
		image->python_sought = true;
	}
	return image->python.support != PYTHON_NONE;
}

/* `found` was unwound, and passes through that mapping of an interpreter. `memory` may be NULL. */
void interpreters_add_frames(struct images *images, const struct mapping *mapping,
			     struct thread_memory *memory, struct sample_calls *found);
void interpreters_tell(struct images *images); /* as machine_tell_of_runtimes */
