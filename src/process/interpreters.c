#include "process/interpreters.h"

#include "base/log.h"
#include "process/python_frames.h"

void interpreters_add_frames(struct images *images, const struct mapping *mapping,
			     struct thread_memory *memory, struct sample_calls *found)
{
	struct image *image = mapping->image;
	struct loaded_python python = { &image->python, image->bin };
	if (image->python.support != PYTHON_KNOWN || !memory) {
		found->lacking = image;
		return;
	}
	/* Any part of the mapping tells the bias, as a file's code is loaded in one piece. */
	python_file_bias(python.file, mapping->start, mapping->end - mapping->start,
			 mapping->offset, &python.bias);
	python_frames_find(&python, memory, images->recording->interpreted, found);
}

void interpreters_tell(struct images *images)
{
	table_each (entry, &images->by_identity) {
		struct image *image = entry->value;
		if (!image->lacked_python_frames || image->was_told_of)
			continue;
		image->was_told_of = true;
		if (image->python.support == PYTHON_UNKNOWN)
			log_notice(
				"%s has only native frames: sonde reads those of CPython " PYTHON_KNOWN_VERSIONS
				", in 64-bit releases that have the GIL",
				image->object.path);
		else
			log_notice(
				"some stacks of %s have only native frames: Python's are read by BPF, which "
				"takes root and Linux 5.17, at samples and probes but not at tracepoints",
				image->object.path);
	}
}
