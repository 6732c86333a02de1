#include "profile/profile_frames.h"

#include <inttypes.h>

#include "base/words.h"

void spots_drop(struct spots *spots)
{
	spot_list_drop(&spots->all);
	function_list_drop(&spots->functions);
	arena_drop(&spots->arena);
	interner_drop(&spots->function_keys);
	interner_drop(&spots->shapes);
	ids_drop(&spots->place_shapes);
}

/* Two static functions of one name stay apart, but the inlined copies of a function are one. */
static const struct function *find_function(struct spots *spots, const struct frame *frame,
					    const char *inlined_name)
{
	enum { BY_NAME, BY_SYMBOL, BY_ADDRESS };
	const struct place *place = frame->place;
	uint64_t address = place->file_offset + frame->offset_bias;
	const char *name = inlined_name ? inlined_name : place->symbol;
	if (!name && spots->merge_nameless)
		name = "[unknown]";
	uint64_t identity[] = { place->object->index, BY_ADDRESS, address };
	if (name) {
		identity[1] = inlined_name ? BY_NAME : BY_SYMBOL;
		identity[2] = inlined_name ? 0 : (uintptr_t)place->symbol;
	}
	AUTO(text) text = { 0 };
	text_add_bytes(&text, identity, sizeof identity);
	text_add(&text, inlined_name ? inlined_name : "");
	uint32_t id = interner_add_text(&spots->function_keys, &text);
	if (id < spots->functions.count)
		return spots->functions.at[id];

	struct function *function = ARENA_NEW(&spots->arena, struct function);
	*function = (struct function){
		.id = id, .object = place->object, .address = address, .inlined = inlined_name
	};
	if (name) {
		text.count = 0;
		text_add_name(&text, name);
		function->name = arena_strdup(&spots->arena, text_string(&text));
	}
	vec_push(&spots->functions, function);
	return function;
}

static uint32_t add_spot(struct spots *spots, const struct frame *frame, const char *inlined_name,
			 size_t level)
{
	const struct function *function = find_function(spots, frame, inlined_name);
	if (!spots->by_address && function->id < spots->all.count)
		return function->id;
	struct spot *spot = ARENA_NEW(&spots->arena, struct spot);
	*spot = (struct spot){ function, frame->place, (uint32_t)level, frame->offset_bias };
	vec_push(&spots->all, spot);
	return (uint32_t)spots->all.count - 1;
}

uint32_t spots_add_shape(struct spots *spots, const struct frame *frame, bool expand, size_t slot)
{
	struct source_frames source = { .count = 1 };
	if (expand)
		source = machine_inlined(spots->machine, frame->place);
	AUTO(ids) ids = { 0 };
	size_t outermost = source.count - 1;
	for (size_t level = 0; level < outermost; level++) {
		const char *name = source.at[level].function;
		vec_push(&ids, add_spot(spots, frame, name ? name : "[unknown]", level));
	}
	if (expand && !outermost)
		vec_push(&ids, *spots_of_shape(spots, spots_shape(spots, frame, false)).at);
	else
		vec_push(&ids, add_spot(spots, frame, NULL, outermost));
	uint32_t shape = interner_add_list(&spots->shapes, ids.at, ids.count);
	vec_grow_to(&spots->place_shapes, slot + 1);
	spots->place_shapes.at[slot] = shape + 1;
	return shape;
}

struct source_frame spot_source(const struct spots *spots, const struct spot *spot)
{
	return machine_source(spots->machine, spot->place).at[spot->level];
}

void spot_add_line(const struct spots *spots, const struct spot *spot, struct text *out)
{
	struct source_frame source = spot_source(spots, spot);
	if (source.file && source.line) {
		text_add_name(out, path_base(source.file));
		text_printf(out, ":%u", source.line);
	} else if (spot->function->name) {
		text_printf(out, "%s+%" PRIu64, spot->function->name,
			    spot->place->symbol_offset + spot->offset_bias);
	} else {
		text_add_name(out, spot->function->object->short_name);
		text_printf(out, "[%" PRIx64 "]", spot->function->address);
	}
}
