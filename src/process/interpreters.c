#include "process/interpreters.h"

#include <inttypes.h>

#include "base/log.h"
#include "process/python_frames.h"

static bool passes_through_loop(const struct loaded_python *python, const struct calls *calls)
{
	uint64_t start = python->file->loop_address + python->bias;
	vec_each (call, calls) {
		if (call->address - !call->exact - start < python->file->loop_size)
			return true;
	}
	return false;
}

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
	if (thread_memory_is_whole(memory) ||
	    memory->python_runtime == python.file->runtime + python.bias) {
		python_frames_find(&python, memory, images->recording->interpreted, found);
	} else if (passes_through_loop(&python, &found->calls)) {
		found->lacking = image;
		found->is_early = true;
	}
}

void interpreters_tell(struct images *images)
{
	table_each (entry, &images->by_identity) {
		struct image *image = entry->value;
		uint64_t early = atomic_exchange(&image->early_stacks, 0);
		if (early)
			log_notice("%s has only native frames in %" PRIu64
				   " of its stacks: sonde had not yet seen it start",
				   image->object.path, early);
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
