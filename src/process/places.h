/* process/places.h: what is at one offset of an image: its name and its rule for unwinding. */
#pragma once

#include "binary/code_loads.h"
#include "process/image.h"
#include "process/logical_frames.h"

/* A place, with what is cached of it. */
struct known_place {
	struct place place;
	struct image *image;
	struct known_place *next_unnamed;
	/* Unset until asked for. */
	struct logical_frames expanded;
	struct logical_frame *unexpanded[2]; /* without its line, and with it */
	bool has_lines; /* in `expanded` */
	enum { ROLE_UNSET, ROLE_ONLY_CALLS, ROLE_WORKS } role : 8; /* in an interpreter */
};

const struct place *image_place(struct images *images, struct image *image, uint64_t offset);
/* In generated code, while `load`, which may be NULL, is what lies there. */
const struct place *image_generated_place(struct images *images, struct image *image,
					  uint64_t address, const struct code_load *load);
/* Of one of the recording's interpreted lines. Its address is the line in its file. */
const struct place *images_interpreted_place(struct images *images, uint32_t number);
void images_name_kernel(struct images *images); /* the places whose names were postponed */
/* False unless the image's file is at hand and loads that offset. */
bool image_file_address(struct images *images, struct image *image, uint64_t offset, uint64_t *out);
/* NULL without debug info. */
struct inlines *image_inlines(struct images *images, struct image *image);
/* NULL if the image holds no code. For generated code, see process/generated_code.h. */
const struct rule *image_rule(struct images *images, struct image *image, uint64_t offset);
/* False if no call can return there. */
bool image_may_return_to(struct images *images, struct image *image, uint64_t offset);
/* Where the function that holds it starts in its file, by the call frame information. */
bool image_function_start(struct images *images, struct image *image, uint64_t offset,
			  uint64_t *out);
/* As rules_stack_depth. */
bool image_stack_depth(struct images *images, struct image *image, uint64_t offset, bool is_exact,
		       uint64_t *out);
