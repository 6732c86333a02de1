/* text/trace_json.h: an item of a trace as one line of JSON. */
#pragma once

#include "process/trace_item.h"
#include "text/frames.h"

/* `stack` is NULL if none was asked for. */
void trace_add_json(const struct trace_item *item, const struct stack *stack,
		    struct frame_printer *frames, struct text *out);
/* Members of such an object, each after a comma: the paths of the values that are unavailable or
 * cut; and the stack, unless it is NULL. */
void trace_add_json_remarks(const struct hit *hit, struct text *out);
void trace_add_json_stack(const struct stack *stack, struct frame_printer *frames,
			  struct text *out);
