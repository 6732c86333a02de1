/* text/frames.h: frames as lines of text, in the layout of `perf script`.
 * Each place is formatted once. A printer serves one thread, and borrows its machine. */
#pragma once

#include "base/text.h"
#include "perfdata/tracepoint.h"
#include "process/machine.h"

/* What follows a frame's address. */
struct frame_style {
	bool symbol, symbol_offset;
	bool file, file_offset;
	bool module_path; /* rather than [NAME] */
	bool source_line, full_source_path; /* on a line of its own */
	bool inlined; /* inlined calls get frames of their own */
};

struct frame_printer;

struct frame_printer *frame_printer_new(struct machine *machine, const struct frame_style *style);
void frame_printer_free(struct frame_printer *printer); /* accepts NULL */
DEFINE_DROP(frame_printer)

/* A line a frame, "\tADDRESS name+0xOFFSET (file)\n"; a last one, [truncated], if it is cut. */
void frame_print_stack(struct frame_printer *printer, struct stack stack, struct text *out);
/* One frame without its inlined calls, its tab and its newline. */
void frame_print(struct frame_printer *printer, struct frame frame, struct text *out);

/* Names kernel addresses for a tracepoint printer. */
struct machine_namer {
	struct kernel_namer namer;
	struct machine *machine;
	const struct recording *recording;
};

struct machine_namer machine_namer(struct machine *machine, const struct recording *recording);
