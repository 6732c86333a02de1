#include "text/frames.h"

#include "base/words.h"

#define ADDRESS_WIDTH 16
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
	if (name && style->symbol_offset)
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
	text_add_char(out, ')');
}

static void add_source_line(const struct frame_style *style, struct frame frame,
			    const struct source_frame *source, struct text *out)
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

static void add_inlined_frame(const struct frame_style *style, struct frame frame,
			      const struct source_frame *source, struct text *out)
{
	text_add_char(out, '\t');
	add_address_and_name(style, frame, source->function, out);
	if (style->source_line)
		add_source_line(style, frame, source, out);
	text_add(out, " (inlined)\n");
}

static void format_frame(struct frame_printer *printer, struct frame frame, bool in_stack,
			 struct text *out)
{
	const struct frame_style *style = &printer->style;
	bool inlined = in_stack && style->inlined && frame.place->symbol;
	struct source_frames sources = { 0 };
	if (style->source_line)
		sources = machine_source(printer->machine, frame.place);
	else if (inlined)
		sources = machine_inlined(printer->machine, frame.place);
	size_t level = 0;
	for (; inlined && level + 1 < sources.count; level++)
		add_inlined_frame(style, frame, &sources.at[level], out);

	text_add(out, in_stack ? "\t" : "");
	add_address_and_name(style, frame, frame.place->symbol, out);
	add_file(style, frame, out);
	if (style->source_line)
		add_source_line(style, frame, &sources.at[level], out);
	text_add(out, in_stack ? "\n" : "");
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
	} else if (cached->address != frame.address) {
		move_to_address(printer, cached, frame.address, in_stack);
	}
	text_add_bytes(out, cached->text, cached->size);
}

void frame_print_stack(struct frame_printer *printer, struct stack stack, struct text *out)
{
	vec_each (frame, &stack)
		print_cached(printer, *frame, true, out);
	/* Shaped as a frame, so that flame graphs show the cut where a false root would be. */
	if (stack.cut)
		text_printf(out, "\tffffffffffffffff [truncated]%s\n",
			    printer->style.file ? " (" UNKNOWN ")" : "");
}

void frame_print(struct frame_printer *printer, struct frame frame, struct text *out)
{
	print_cached(printer, frame, false, out);
}

static const char *name_kernel_address(struct kernel_namer *base, uint64_t address,
				       uint64_t *offset)
{
	struct machine_namer *namer = CONTAINER_OF(base, struct machine_namer, namer);
	struct record sample = { .type = PERF_RECORD_SAMPLE,
				 .misc = PERF_RECORD_MISC_KERNEL,
				 .event = namer->recording->events.at[0],
				 .sample.ip = address };
	const struct place *place = machine_frame(namer->machine, &sample).place;
	*offset = place->symbol_offset;
	return place->symbol;
}

struct machine_namer machine_namer(struct machine *machine, const struct recording *recording)
{
	return (struct machine_namer){ { name_kernel_address }, machine, recording };
}
