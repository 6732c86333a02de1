#include "process/logical_frames.h"

#include "process/machine_state.h"
#include "process/places.h"

static struct inlines *image_inlines(struct images *images, struct image *image)
{
	if (image->inlines_sought || !image_binary(images, image))
		return image->inlines;
	image->inlines_sought = true;
	struct error *err = inlines_open(image->bin, !images->options.no_demangle, &image->inlines);
	if (err && err->kind != ERR_NOT_FOUND)
		error_warn(error_wrap(err, "no inlined frames or lines in %s", image->object.path));
	else
		error_tolerate(err);
	return image->inlines;
}

static struct logical_frames expand(struct images *images, struct known_place *known,
				    bool with_lines)
{
	if (known->expanded.count && (known->has_lines || !with_lines))
		return known->expanded;
	const struct place *place = &known->place;
	struct source_frames source = { &(struct source_frame){ .function = place->symbol }, 1 };
	struct inlines *inlines = image_inlines(images, known->image);
	uint64_t address;
	if (inlines && image_file_address(images, known->image, place->file_offset, &address))
		source = inlines_at(inlines, address, place->symbol, with_lines);
	struct logical_frame *frames =
		ARENA_ARRAY(&images->arena, struct logical_frame, source.count);
	for (size_t i = 0; i < source.count; i++)
		frames[i] = (struct logical_frame){ source.at[i].function, source.at[i].file,
						    source.at[i].line,
						    .is_inlined = i + 1 < source.count };
	known->has_lines = with_lines;
	return known->expanded = (struct logical_frames){ frames, source.count };
}

struct logical_frames logical_frames_at(struct machine *machine, const struct place *place,
					struct frame_detail detail)
{
	LOCKED_IMAGES(images, machine_images(machine));
	struct known_place *known = CONTAINER_OF(place, struct known_place, place);
	if (detail.inlined)
		return expand(images, known, detail.lines);
	struct logical_frame *frame = known->unexpanded[detail.lines];
	if (!frame) {
		frame = known->unexpanded[detail.lines] =
			ARENA_NEW(&images->arena, struct logical_frame);
		if (detail.lines)
			*frame = *expand(images, known, true).at;
		frame->function = place->symbol;
		frame->is_inlined = false;
	}
	return (struct logical_frames){ frame, 1 };
}
