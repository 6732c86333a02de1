/* text/frames.h: stacks as text or JSON, in the layouts of `script` and `trace`.
 * Each place is formatted once. A printer serves one thread, and borrows its machine. */
#pragma once

#include "base/text.h"
#include "process/logical_frames.h"

enum frames_form {
	FRAMES_SCRIPT, /* "\tADDRESS name+0xOFFSET (object)\n", as in `perf script` */
	FRAMES_SOURCE, /* "\tname at file:line (object)\n" */
	FRAMES_PERF_TRACE, /* as in `perf trace` */
	FRAMES_JSON, /* objects, with commas between them */
};

struct frame_style {
	enum frames_form form;
	struct frame_detail detail;
	/* Of FRAMES_SCRIPT: what follows a frame's address. */
	bool symbol, symbol_offset;
	bool file, file_offset;
	bool module_path; /* rather than [NAME] */
	bool full_source_path;
};

struct frame_printer;

struct frame_printer *frame_printer_new(struct machine *machine, const struct frame_style *style);
void frame_printer_free(struct frame_printer *printer); /* accepts NULL */
DEFINE_DROP(frame_printer)

/* Except in JSON, a cut stack ends in a line that says [truncated]. */
void frame_print_stack(struct frame_printer *printer, struct stack stack, struct text *out);
/* Of FRAMES_SCRIPT: one frame without its inlined calls, its tab and its newline. */
void frame_print(struct frame_printer *printer, struct frame frame, struct text *out);
