#include "profile/profile_frames.h"

#include <inttypes.h>

#include "base/words.h"
#include "binary/short_name.h"

void profile_frames_drop(struct profile_frames *frames)
{
	profile_frame_list_drop(&frames->all);
	owned_functions_drop(&frames->functions);
	arena_drop(&frames->arena);
	interner_drop(&frames->function_keys);
	interner_drop(&frames->expansions);
	ids_drop(&frames->place_expansions);
}

void frame_add_name(const struct profile_function *function, struct text *out)
{
	const char *object = function->object->short_name;
	if (function->name) {
		text_add(out, function->name);
		return;
	}
	text_add(out, object[0] == '[' ? "" : "[");
	text_add_name(out, object);
	text_add(out, object[0] == '[' ? "" : "]");
}

/* An interpreter's names, such as f.<locals>.g, have nothing to drop. */
static void add_short_name(const struct object *object, const char *name, struct text *out)
{
	if (object->kind == OBJECT_SOURCE)
		text_add(out, name);
	else
		short_name_add(name, out);
}

void frame_add_short_name(const struct profile_function *function, struct text *out)
{
	if (function->name)
		add_short_name(function->object, function->name, out);
	else
		frame_add_name(function, out);
}

/* Two static functions of one name stay apart, but the inlined copies of a function are one. */
static const struct profile_function *
find_function(struct profile_frames *frames, const struct frame *physical, const char *inlined_name)
{
	enum { BY_INLINED_NAME, BY_NAME, BY_SYMBOL, BY_ADDRESS, BY_START };
	const struct place *place = physical->place;
	uint64_t address = place->file_offset + physical->offset_bias;
	const char *name = inlined_name ? inlined_name : place->symbol;
	if (!name && frames->nameless == NAMELESS_BY_OBJECT)
		name = "[unknown]";
	AUTO(text) short_name = { 0 };
	if (name && frames->short_names) {
		add_short_name(place->object, name, &short_name);
		name = text_string(&short_name);
	}
	bool by_name = name && (inlined_name || frames->short_names);
	const char *made_up = !name && frames->nameless == NAMELESS_BY_FUNCTION
				      ? machine_made_up_name(frames->machine, place, &address)
				      : NULL;
	uint64_t identity[] = { place->object->index, made_up ? BY_START : BY_ADDRESS, address };
	if (name) {
		identity[1] = inlined_name ? BY_INLINED_NAME : by_name ? BY_NAME : BY_SYMBOL;
		identity[2] = by_name ? 0 : (uintptr_t)place->symbol;
	}
	AUTO(text) text = { 0 };
	text_add_bytes(&text, identity, sizeof identity);
	text_add(&text, by_name ? name : "");
	uint32_t id = interner_add_text(&frames->function_keys, &text);
	if (id < frames->functions.count)
		return frames->functions.at[id];

	struct profile_function *function = ARENA_NEW(&frames->arena, struct profile_function);
	*function = (struct profile_function){ .id = id,
					       .object = place->object,
					       .address = address,
					       .inlined = inlined_name,
					       .has_made_up_name = made_up };
	name = name ?: made_up;
	if (name) {
		text.count = 0;
		text_add_name(&text, name);
		function->name = arena_strdup(&frames->arena, text_string(&text));
	}
	vec_push(&frames->functions, function);
	return function;
}

static uint32_t add_frame(struct profile_frames *frames, const struct frame *physical,
			  const char *inlined_name, size_t level)
{
	const struct profile_function *function = find_function(frames, physical, inlined_name);
	if (!frames->by_address && function->id < frames->all.count)
		return function->id;
	struct profile_frame frame = { function, physical->place, (uint32_t)level,
				       physical->offset_bias };
	vec_push(&frames->all, ARENA_COPY(&frames->arena, &frame, 1));
	return (uint32_t)frames->all.count - 1;
}

uint32_t profile_frames_add_expansion(struct profile_frames *frames, const struct frame *physical,
				      bool expand, size_t slot)
{
	struct logical_frames logical = { .count = 1 };
	if (expand)
		logical = logical_frames_at(frames->machine, physical->place,
					    (struct frame_detail){ .inlined = true });
	AUTO(ids) ids = { 0 };
	size_t outermost = logical.count - 1;
	for (size_t level = 0; level < outermost; level++)
		vec_push(&ids, add_frame(frames, physical,
					 logical.at[level].function ?: "[unknown]", level));
	if (expand && !outermost)
		vec_push(&ids, *frames_of_expansion(frames,
						    profile_frames_expand(frames, physical, false))
					.at);
	else
		vec_push(&ids, add_frame(frames, physical, NULL, outermost));
	uint32_t expansion = interner_add_list(&frames->expansions, ids.at, ids.count);
	vec_grow_to(&frames->place_expansions, slot + 1);
	frames->place_expansions.at[slot] = expansion + 1;
	return expansion;
}

struct logical_frames profile_frame_lines(const struct profile_frames *frames,
					  const struct profile_frame *frame)
{
	return logical_frames_at(frames->machine, frame->place,
				 (struct frame_detail){ .inlined = true, .lines = true });
}

void profile_frame_add_line(const struct profile_frames *frames, const struct profile_frame *frame,
			    struct text *out)
{
	struct logical_frame source = profile_frame_source(frames, frame);
	if (source.file && source.line) {
		text_add_name(out, path_base(source.file));
		text_printf(out, ":%u", source.line);
	} else if (frame->function->name && !frame->function->has_made_up_name) {
		text_printf(out, "%s+%" PRIu64, frame->function->name, profile_frame_offset(frame));
	} else {
		text_add_name(out, frame->function->object->short_name);
		text_printf(out, "[%" PRIx64 "]",
			    frame->function->has_made_up_name
				    ? frame->place->file_offset + frame->offset_bias
				    : frame->function->address);
	}
}
