/* text/stacks_text.h: the output of `stacks`. */
#pragma once

#include "base/text.h"
#include "process/logical_frames.h"
#include "process/process_dump.h"

/* Threads that are alike are shown once, after any deadlocks. */
void stacks_add_text(const struct process_dump *dump, struct machine *machine,
		     struct frame_detail detail, struct text *out);
/* One object a line, for each thread. */
void stacks_add_json(const struct process_dump *dump, struct machine *machine,
		     struct frame_detail detail, struct text *out);
