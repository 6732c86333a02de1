#include "process/logical_frames.h"

#include "base/clock.h"
#include "base/threads.h"
#include "process/image_files.h"
#include "process/machine_state.h"
#include "process/places.h"
#include "process/python_frames.h"

/* A recording of more is of many programs, and has work for the CPUs anyway. */
#define FEW_FILES 16

struct inlines *image_inlines(struct images *images, struct image *image)
{
	if (image->inlines_sought || !image_binary(images, image))
		return image->inlines;
	image->inlines_sought = true;
	uint64_t start = clock_now_ns();
	struct error *err = inlines_open(image->bin, !images->options.no_demangle, &image->inlines);
	image->load_ns += clock_now_ns() - start;
	if (err && err->kind != ERR_NOT_FOUND)
		error_warn(error_wrap(err, "no inlined frames or lines in %s", image->object.path));
	else
		error_tolerate(err);
	return image->inlines;
}

void logical_frames_prepare(struct machine *machine, enum inlining inlining)
{
	LOCKED_IMAGES(images, machine_images(machine));
	const struct recording *recording = images->recording;
	bool is_wanted = false;
	vec_each (event, &recording->events)
		is_wanted |= inlining_applies(inlining, *event) && event_has_stacks(*event);
	if (!is_wanted || recording->file_ids.count > FEW_FILES || usable_cpus() == 1 ||
	    debuginfod_may_be_asked(&images->options.search))
		return;
	vec_each (file, &recording->file_ids) {
		struct image *image = file->path[0] == '/' && !file->in_kernel
					      ? images_listed_file(images, file)
					      : NULL;
		/* A failure is told of when a sample falls in the file. */
		if (image && !image->bin && error_tolerate(image_find_file(images, image)))
			binary_prefetch_dwarf(image->bin);
	}
}

static const char *lasting(struct images *images, const struct place *place, const char *name)
{
	if (!name || name == place->symbol || !images->options.live)
		return name;
	bool added;
	struct source_names_entry *entry = source_names_insert(&images->source_names, name, &added);
	if (added)
		entry->key = arena_strdup(&images->arena, name);
	return entry->key;
}

static struct logical_frames expand(struct images *images, struct known_place *known,
				    bool with_lines)
{
	if (known->expanded.count && (known->has_lines || !with_lines))
		return known->expanded;
	const struct place *place = &known->place;
	struct source_frame own = { .function = place->symbol };
	if (place->object->kind == OBJECT_SOURCE && place->symbol) {
		own.file = place->object->path;
		own.line = (unsigned)place->address;
	}
	struct source_frames source = { &own, 1 };
	struct inlines *inlines = image_inlines(images, known->image);
	uint64_t address;
	if (inlines && image_file_address(images, known->image, place->file_offset, &address))
		source = inlines_at(inlines, address, place->symbol, with_lines);
	struct logical_frame *frames =
		ARENA_ARRAY(&images->arena, struct logical_frame, source.count);
	for (size_t i = 0; i < source.count; i++)
		frames[i] = (struct logical_frame){ lasting(images, place, source.at[i].function),
						    lasting(images, place, source.at[i].file),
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
	if (detail.inlined || place->object->kind == OBJECT_SOURCE)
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

/* In a stripped interpreter, a caller of interpreted code that has no name tells nothing. The
 * innermost frame stays, as its own time is spent there. */
static bool only_calls(const struct place *place, bool is_innermost, bool is_caller)
{
	struct known_place *known = CONTAINER_OF(place, struct known_place, place);
	if (!place->symbol)
		return is_caller;
	if (known->role == ROLE_UNSET)
		known->role = python_only_calls(place->symbol) ? ROLE_ONLY_CALLS : ROLE_WORKS;
	return known->role == ROLE_ONLY_CALLS && !is_innermost;
}

void logical_frames_join(struct images *images, const struct stack_frames *native,
			 const struct interpreted_calls *interpreted, bool shows_interpreter,
			 struct stack_frames *out)
{
	size_t first_host = interpreted->at[0].host, next = 0;
	const struct object *interpreter = native->at[first_host].place->object;
	bool calls_host = false;
	out->count = 0;
	for (size_t i = 0; i < native->count; i++) {
		bool is_host = false;
		for (; next < interpreted->count && interpreted->at[next].host == i; next++) {
			const struct place *place =
				images_interpreted_place(images, interpreted->at[next].line);
			vec_push(out, (struct frame){ .place = place,
						      .place_index = (uint32_t)place->index });
			is_host = true;
		}
		/* Under -X perf, each call goes through a trampoline in generated code. */
		const struct place *place = native->at[i].place;
		bool is_hidden =
			is_host || (calls_host && place->object->kind == OBJECT_JIT) ||
			(place->object == interpreter &&
			 only_calls(place, !i || native->at[i - 1].in_kernel, i > first_host));
		if (!is_hidden || shows_interpreter)
			vec_push(out, native->at[i]);
		calls_host = is_host;
	}
}
