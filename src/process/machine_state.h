/* process/machine_state.h: what the other stages of this folder need of a machine beyond its
 * contract. */
#pragma once

#include "process/image.h"
#include "process/sample_calls.h"

DEFINE_VEC(stack_frames, struct frame)

/* logical_frames.c: replaces `out` by the native frames with the interpreted ones, of which there
 * is at least one, among them. */
void logical_frames_join(struct images *images, const struct stack_frames *native,
			 const struct interpreted_calls *interpreted, bool shows_interpreter,
			 struct stack_frames *out);

struct images *machine_images(struct machine *machine);
/* What the process has mapped there; NULL if nothing. */
const struct mapping *machine_mapping_at(struct machine *machine, uint32_t pid, uint64_t address);

/* The address spaces that a sample of one process can fall in, as they were at one time. Any thread
 * may read it. A zeroed one may be dropped too. */
struct frozen_spaces {
	struct process process, kernel;
};

struct frozen_spaces machine_freeze_spaces(struct machine *machine, uint32_t pid);
/* On the thread of the machine that made them. */
void frozen_spaces_drop(struct frozen_spaces *spaces);
/* Whether giving it that record may let go of generated code that frozen spaces have. */
bool machine_would_forget_code(struct machine *machine, const struct record *record);

/* The sample's frames, unnamed, by `spaces` or else by the machine's own state. Marks as sampled
 * the images that they and its `ip` fall in. Valid until the next call. */
const struct sample_calls *machine_calls(struct machine *machine,
					 const struct frozen_spaces *spaces,
					 const struct record *sample, size_t limit);
