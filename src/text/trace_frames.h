/* text/trace_frames.h: stacks as `trace` shows them. Each place is formatted once. */
#pragma once

#include "base/text.h"
#include "process/machine.h"

enum frames_form {
	FRAMES_SOURCE, /* a line a frame: "\tname at file:line (object)" */
	FRAMES_PERF, /* a line a frame, as in `perf trace` */
	FRAMES_JSON, /* objects, with commas between them */
};

DEFINE_VEC(texts_by_place, struct bytes)

/* Set the first three members, and zero the rest. */
struct trace_frames {
	struct machine *machine;
	enum frames_form form;
	bool inlined; /* inlined calls get frames of their own */
	struct arena arena;
	struct texts_by_place texts;
};

void trace_frames_add(struct trace_frames *frames, struct stack stack, struct text *out);
void trace_frames_drop(struct trace_frames *frames);

/* Appends `"key":"string"`, or `"key":null`. */
void json_add_member(struct text *out, const char *key, const char *string);
