#include "text/frames.h"

#include <inttypes.h>

#include "base/words.h"
#include "text/json.h"

#define ADDRESS_WIDTH 16
#define PERF_TRACE_INDENT 39
#define UNKNOWN "[unknown]"

/* The text of one place, with the address that it was last printed at. */
struct cached_frame {
	char *text; /* NULL until it is first printed */
	size_t size;
	uint64_t address;
};

DEFINE_VEC(cached_frames, struct cached_frame)

struct frame_printer {
	struct machine *machine;
	struct frame_style style;
	struct arena arena;
	struct cached_frames in_stacks, alone; /* by place, then by offset bias */
	struct text scratch;
};

struct frame_printer *frame_printer_new(struct machine *machine, const struct frame_style *style)
{
	struct frame_printer *printer = NEW(struct frame_printer);
	printer->machine = machine;
	printer->style = *style;
	return printer;
}

void frame_printer_free(struct frame_printer *printer)
{
	if (!printer)
		return;
	cached_frames_drop(&printer->in_stacks);
	cached_frames_drop(&printer->alone);
	text_drop(&printer->scratch);
	arena_drop(&printer->arena);
	free(printer);
}

static void add_offset(uint64_t offset, struct text *out)
{
	text_add(out, "+0x");
	text_add_hex(out, offset, 0, ' ');
}

static void add_address_and_name(const struct frame_style *style, struct frame frame,
				 const char *name, struct text *out)
{
	text_add_hex(out, frame.address, ADDRESS_WIDTH, ' ');
	if (!style->symbol)
		return;
	text_add_char(out, ' ');
	text_add_name(out, name ? name : UNKNOWN);
	if (name && style->symbol_offset && frame.place->object->kind != OBJECT_SOURCE)
		add_offset(frame.place->symbol_offset + frame.offset_bias, out);
}

static void add_file(const struct frame_style *style, struct frame frame, struct text *out)
{
	const struct object *object = frame.place->object;
	if (!style->file)
		return;
	text_add(out, " (");
	/* perf knows a module by its file if the recording has its build id. */
	bool by_name =
		object->kind == OBJECT_MODULE && !object->build_id.size && !style->module_path;
	text_add_name(out, by_name ? object->short_name : object->path);
	if (style->file_offset && (object->kind == OBJECT_USER || object->kind == OBJECT_JIT))
		add_offset(frame.place->file_offset + frame.offset_bias, out);
	if (object->kind == OBJECT_SOURCE && frame.place->address)
		text_printf(out, ":%" PRIu64, frame.place->address);
	text_add_char(out, ')');
}

static void add_source_line(const struct frame_style *style, struct frame frame,
			    const struct logical_frame *source, struct text *out)
{
	const struct object *object = frame.place->object;
	if (object->kind == OBJECT_UNKNOWN)
		return;
	text_add(out, "\n  ");
	if (source->file) {
		text_add_name(out,
			      style->full_source_path ? source->file : path_base(source->file));
		text_add_char(out, ':');
		text_add_decimal(out, source->line, 0, ' ');
	} else {
		text_add_name(out, object->short_name);
		text_add_char(out, '[');
		text_add_hex(out, frame.place->address + frame.offset_bias, 0, ' ');
		text_add_char(out, ']');
	}
}

static void add_script_line(const struct frame_style *style, struct frame frame,
			    const struct logical_frame *source, struct text *out)
{
	add_address_and_name(style, frame,
			     source->is_inlined ? source->function : frame.place->symbol, out);
	if (!source->is_inlined)
		add_file(style, frame, out);
	if (style->detail.lines)
		add_source_line(style, frame, source, out);
	text_add(out, source->is_inlined ? " (inlined)" : "");
}

static void add_json_frame(const struct place *place, const struct logical_frame *source,
			   struct text *out)
{
	text_add(out, out->count ? ",{" : "{");
	json_add_member(out, "function", source->function);
	text_add_char(out, ',');
	json_add_member(out, "file", source->file);
	if (source->file && source->line)
		text_printf(out, ",\"line\":%u", source->line);
	else
		text_add(out, ",\"line\":null");
	text_printf(out, ",\"inlined\":%s,", source->is_inlined ? "true" : "false");
	json_add_member(out, "object", place->object->path);
	text_printf(out, ",\"address\":\"0x%" PRIx64 "\"}", place->address);
}

static void add_trace_line(enum frames_form form, struct frame frame,
			   const struct logical_frame *source, struct text *out)
{
	const struct place *place = frame.place;
	bool as_perf = form == FRAMES_PERF_TRACE;
	text_add_repeated(out, as_perf ? ' ' : '\t', as_perf ? PERF_TRACE_INDENT : 1);
	bool is_interpreted = place->object->kind == OBJECT_SOURCE;
	if (source->function || is_interpreted)
		text_add_name(out, source->function ?: UNKNOWN);
	else
		text_printf(out, as_perf ? "[0x%" PRIx64 "]" : "0x%" PRIx64,
			    place->address + frame.offset_bias);
	if (!as_perf && source->file && source->line) {
		text_add(out, " at ");
		text_add_name(out, path_base(source->file));
		text_printf(out, ":%u", source->line);
	} else if (!as_perf && !source->is_inlined && !is_interpreted && place->symbol) {
		text_printf(out, "+0x%" PRIx64, place->symbol_offset + frame.offset_bias);
	}
	text_add(out, " (");
	text_add_name(out, source->is_inlined ? "inlined"
			   : as_perf	      ? place->object->path
			   : is_interpreted   ? "python"
					      : place->object->short_name);
	text_add(out, ")\n");
}

static void format_frame(struct frame_printer *printer, struct frame frame, bool in_stack,
			 struct text *out)
{
	const struct frame_style *style = &printer->style;
	struct frame_detail detail = style->detail;
	/* perf looks for inlined calls only within a symbol. */
	detail.inlined &= in_stack && (frame.place->symbol || style->form != FRAMES_SCRIPT);
	struct logical_frames sources = logical_frames_at(printer->machine, frame.place, detail);
	vec_each (source, &sources) {
		if (style->form == FRAMES_JSON) {
			add_json_frame(frame.place, source, out);
		} else if (style->form == FRAMES_SCRIPT) {
			text_add(out, in_stack ? "\t" : "");
			add_script_line(style, frame, source, out);
			text_add(out, in_stack ? "\n" : "");
		} else {
			add_trace_line(style->form, frame, source, out);
		}
	}
}

/* Another process has the same file elsewhere. Names are printable, so a tab starts an address. */
static void move_to_address(struct frame_printer *printer, struct cached_frame *cached,
			    uint64_t address, bool in_stack)
{
	struct text *digits = &printer->scratch;
	digits->count = 0;
	text_add_hex(digits, address, ADDRESS_WIDTH, ' ');
	cached->address = address;
	if (!in_stack)
		memcpy(cached->text, digits->at, ADDRESS_WIDTH);
	const char *end = cached->text + cached->size;
	for (char *at = cached->text; in_stack && (at = memchr(at, '\t', (size_t)(end - at)));)
		memcpy(++at, digits->at, ADDRESS_WIDTH);
}

static inline void print_cached(struct frame_printer *printer, struct frame frame, bool in_stack,
				struct text *out)
{
	struct cached_frames *cache = in_stack ? &printer->in_stacks : &printer->alone;
	size_t index = frame_number(&frame);
	vec_grow_to(cache, index + 1);
	struct cached_frame *cached = &cache->at[index];
	if (!cached->text) {
		struct text *text = &printer->scratch;
		text->count = 0;
		format_frame(printer, frame, in_stack, text);
		*cached = (struct cached_frame){ ARENA_COPY(&printer->arena, text->at, text->count),
						 text->count, frame.address };
	} else if (cached->address != frame.address && printer->style.form == FRAMES_SCRIPT) {
		move_to_address(printer, cached, frame.address, in_stack);
	}
	text_add_bytes(out, cached->text, cached->size);
}

void frame_print_stack(struct frame_printer *printer, struct stack stack, struct text *out)
{
	enum frames_form form = printer->style.form;
	vec_each (frame, &stack) {
		if (form == FRAMES_JSON && frame != stack.at)
			text_add_char(out, ',');
		print_cached(printer, *frame, true, out);
	}
	if (!stack.cut)
		return;
	/* Shaped as a frame, so that flame graphs show the cut where a false root would be. */
	if (form == FRAMES_SCRIPT)
		text_printf(out, "\tffffffffffffffff [truncated]%s\n",
			    printer->style.file ? " (" UNKNOWN ")" : "");
	else if (form == FRAMES_PERF_TRACE)
		text_printf(out, "%*s[truncated]\n", PERF_TRACE_INDENT, "");
	else if (form == FRAMES_SOURCE)
		text_add(out, "\t[truncated]\n");
}

void frame_print(struct frame_printer *printer, struct frame frame, struct text *out)
{
	print_cached(printer, frame, false, out);
}
