#include "text/trace_frames.h"

#include <inttypes.h>

#include "base/words.h"

#define PERF_INDENT 39

void json_add_member(struct text *out, const char *key, const char *string)
{
	text_add_char(out, '"');
	text_add(out, key);
	text_add(out, "\":");
	if (string)
		text_add_json(out, string, strlen(string));
	else
		text_add(out, "null");
}

static void add_json(const struct place *place, const struct source_frame *source, bool is_inlined,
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
	text_printf(out, ",\"inlined\":%s,", is_inlined ? "true" : "false");
	json_add_member(out, "object", place->object->path);
	text_printf(out, ",\"address\":\"0x%" PRIx64 "\"}", place->address);
}

static void add_line(enum frames_form form, struct frame frame, const struct source_frame *source,
		     bool is_inlined, struct text *out)
{
	const struct place *place = frame.place;
	bool as_perf = form == FRAMES_PERF;
	text_add_repeated(out, as_perf ? ' ' : '\t', as_perf ? PERF_INDENT : 1);
	if (source->function)
		text_add_name(out, source->function);
	else
		text_printf(out, as_perf ? "[0x%" PRIx64 "]" : "0x%" PRIx64,
			    place->address + frame.offset_bias);
	if (!as_perf && source->file && source->line) {
		text_add(out, " at ");
		text_add_name(out, path_base(source->file));
		text_printf(out, ":%u", source->line);
	} else if (!as_perf && !is_inlined && place->symbol) {
		text_printf(out, "+0x%" PRIx64, place->symbol_offset + frame.offset_bias);
	}
	text_add(out, " (");
	text_add_name(out, is_inlined ? "inlined"
			   : as_perf  ? place->object->path
				      : place->object->short_name);
	text_add(out, ")\n");
}

static struct bytes format_frame(struct trace_frames *frames, struct frame frame)
{
	const struct place *place = frame.place;
	struct source_frames sources = { &(struct source_frame){ place->symbol }, 1 };
	if (frames->form != FRAMES_PERF)
		sources = machine_source(frames->machine, place);
	else if (frames->inlined)
		sources = machine_inlined(frames->machine, place);
	AUTO(text) text = { 0 };
	for (size_t i = 0; i < sources.count; i++) {
		bool is_inlined = i + 1 < sources.count;
		if (frames->form == FRAMES_JSON)
			add_json(place, &sources.at[i], is_inlined, &text);
		else
			add_line(frames->form, frame, &sources.at[i], is_inlined, &text);
	}
	return (struct bytes){ arena_copy(&frames->arena, text.at, text.count, 1), text.count };
}

void trace_frames_add(struct trace_frames *frames, struct stack stack, struct text *out)
{
	for (size_t i = 0; i < stack.count; i++) {
		size_t index = frame_number(&stack.at[i]);
		vec_grow_to(&frames->texts, index + 1);
		struct bytes *text = &frames->texts.at[index];
		if (!text->at)
			*text = format_frame(frames, stack.at[i]);
		if (i && frames->form == FRAMES_JSON)
			text_add_char(out, ',');
		text_add_bytes(out, text->at, text->size);
	}
	if (stack.cut && frames->form != FRAMES_JSON)
		text_printf(out, "%*s[truncated]\n", frames->form == FRAMES_PERF ? PERF_INDENT : 1,
			    frames->form == FRAMES_PERF ? "" : "\t");
}

void trace_frames_drop(struct trace_frames *frames)
{
	arena_drop(&frames->arena);
	texts_by_place_drop(&frames->texts);
}
