#include "process/places.h"

#include "base/clock.h"
#include "process/image_files.h"
#include "process/kernel_names.h"

#define GENERATED_KEY (UINT64_C(1) << 63) /* no address of a process has this bit */

bool image_file_address(struct images *images, struct image *image, uint64_t offset, uint64_t *out)
{
	if (!image_binary(images, image))
		return false;
	if (image->kind == IMAGE_KERNEL || image->kind == IMAGE_MODULE)
		return kernel_file_address(images, image, offset, out);
	return binary_offset_to_address(
		image->bin, offset + binary_offset_shift(image->bin, image->fixed_mapping), out);
}

static const char *symbol_name(struct images *images, struct image *image,
			       const struct symbol *symbol)
{
	const char **name = &symbol_names_insert(&image->names, symbol->address, NULL)->value;
	if (*name)
		return *name;
	*name = images->options.no_demangle
			? symbol->name
			: demangle(&images->arena, symbol->name, DEMANGLE_SIGNATURE);
	/* Static functions of one name share its string, and sinks tell symbols by pointer. */
	if (*name == symbol->name)
		*name = arena_strdup(&images->arena, symbol->name);
	return *name;
}

/* One stack may need the symbols of several large files, and sorting them reads all their names. */
static const struct symbols *file_symbols(const struct images *images, struct image *image)
{
	if (!image->symbols_sought && images->shedding.now_ns) {
		uint64_t start = clock_now_ns();
		binary_symbols(image->bin);
		binary_release_pages(image->bin);
		image->load_ns += clock_now_ns() - start;
	}
	image->symbols_sought = true;
	return binary_symbols(image->bin);
}

static void name_place(struct images *images, struct image *image, struct place *place)
{
	const struct symbol *symbol = NULL;
	switch (image->kind) {
	case IMAGE_JIT:
		break;
	case IMAGE_SOURCE: {
		struct interpreted_line line = { "" };
		interpreted_line_at(images->recording->interpreted, place->file_offset, &line);
		place->symbol = *line.function ? line.function : NULL;
		place->address = line.line;
		break;
	}
	case IMAGE_KERNEL_SYMBOL:
		place->symbol = image->object.path;
		place->symbol_offset = place->file_offset;
		break;
	case IMAGE_KERNEL:
	case IMAGE_MODULE:
		symbol = kernel_symbol_at(images, image, place->file_offset, &place->symbol_offset);
		break;
	default:
		if (image_file_address(images, image, place->file_offset, &place->address))
			symbol = symbols_at(file_symbols(images, image), place->address);
	}
	if (!symbol)
		return;
	place->symbol = symbol_name(images, image, symbol);
	if (image->kind != IMAGE_KERNEL && image->kind != IMAGE_MODULE)
		place->symbol_offset = place->address - symbol->address;
}

static struct known_place *place_new(struct images *images, struct image *image, uint64_t offset)
{
	struct known_place *known = ARENA_NEW(&images->arena, struct known_place);
	known->image = image;
	known->place = (struct place){
		.index = images->place_count++,
		.object = &image->object,
		.file_offset = offset,
		.address = offset,
	};
	return known;
}

const struct place *image_generated_place(struct images *images, struct image *image,
					  uint64_t address, const struct code_load *load)
{
	if (!load)
		return image_place(images, image, address);
	/* The address alone tells neither one function nor one place from another. */
	const struct code_line *line = code_load_line_at(load, address);
	struct symbol symbol = { hash_pair(hash_string(load->name), load->start),
				 .name = load->name };
	uint64_t key = hash_pair(hash_pair(symbol.address, address), line ? line->line : 0);
	struct known_place **known =
		&places_by_offset_insert(&image->places, key | GENERATED_KEY, NULL)->value;
	if (*known)
		return &(*known)->place;
	*known = place_new(images, image, address);
	struct place *place = &(*known)->place;
	place->symbol = symbol_name(images, image, &symbol);
	place->symbol_offset = address - load->start;
	if (line) {
		struct logical_frame own = { place->symbol,
					     arena_strdup(&images->arena, line->file), line->line };
		(*known)->expanded =
			(struct logical_frames){ ARENA_COPY(&images->arena, &own, 1), 1 };
		(*known)->has_lines = true;
	}
	return place;
}

const struct place *image_place(struct images *images, struct image *image, uint64_t offset)
{
	struct known_place **known = &places_by_offset_insert(&image->places, offset, NULL)->value;
	if (*known)
		return &(*known)->place;
	*known = place_new(images, image, offset);
	struct place *place = &(*known)->place;
	if (images->postpones_kernel_names &&
	    (image->kind == IMAGE_KERNEL || image->kind == IMAGE_MODULE)) {
		kernel_names_prepare(images);
		(*known)->next_unnamed = images->unnamed;
		images->unnamed = *known;
	} else {
		name_place(images, image, place);
	}
	return place;
}

const struct place *images_interpreted_place(struct images *images, uint32_t number)
{
	struct interpreted_places *places = &images->interpreted;
	if (number < places->count && places->at[number])
		return places->at[number];
	const char *unknown = images->unknown->object.path;
	struct interpreted_line line;
	if (!interpreted_line_at(images->recording->interpreted, number, &line))
		return image_place(images, images_source(images, unknown), UINT64_MAX);
	vec_grow_to(places, (size_t)number + 1);
	return places->at[number] = image_place(
		       images, images_source(images, *line.file ? line.file : unknown), number);
}

void images_name_kernel(struct images *images)
{
	images->postpones_kernel_names = false;
	for (struct known_place *known = TAKE(images->unnamed); known; known = known->next_unnamed)
		name_place(images, known->image, &known->place);
}

/* NULL unless the image's file is at hand and has code at `offset`. */
static struct rules *rules_at(struct images *images, struct image *image, uint64_t offset,
			      uint64_t *address)
{
	if (!image_file_address(images, image, offset, address) || !binary_arch(image->bin))
		return NULL;
	if (!image->rules)
		image->rules = rules_new(image->bin, image->kind == IMAGE_VDSO);
	return image->rules;
}

/* The first slot has the trampoline of return probes. In the others, threads step over copies of
 * the instructions that breakpoints replaced. */
static const struct rule *probe_area_rule(const struct arch *arch, uint64_t offset)
{
	enum { WIDE_SLOT = 128, NARROW_SLOT = 4 };
	uint64_t slot_size = !arch || arch->instruction_sizes_vary ? WIDE_SLOT : NARROW_SLOT;
	return rule_of_kind(offset < slot_size ? RULE_RETURN_PROBE : RULE_OUT_OF_LINE);
}

const struct rule *image_rule(struct images *images, struct image *image, uint64_t offset)
{
	switch (image->kind) {
	case IMAGE_PROBE_AREA:
		return probe_area_rule(images->recording->arch, offset);
	case IMAGE_FILE:
	case IMAGE_VDSO: {
		uint64_t address;
		struct rules *rules = rules_at(images, image, offset, &address);
		return rules ? rules_find(rules, address) : rule_of_kind(RULE_UNKNOWN);
	}
	default:
		return NULL;
	}
}

bool image_may_return_to(struct images *images, struct image *image, uint64_t offset)
{
	uint64_t address;
	struct rules *rules = rules_at(images, image, offset, &address);
	return rules ? rules_may_return_to(rules, address) : image->kind != IMAGE_DATA;
}

bool image_function_start(struct images *images, struct image *image, uint64_t offset,
			  uint64_t *out)
{
	uint64_t address;
	struct cfi_extent extent;
	struct rules *rules = rules_at(images, image, offset, &address);
	if (!rules || !rules_extent_at(rules, address, &extent))
		return false;
	*out = extent.start;
	return true;
}

bool image_stack_depth(struct images *images, struct image *image, uint64_t offset, bool is_exact,
		       uint64_t *out)
{
	uint64_t address;
	struct rules *rules = rules_at(images, image, offset, &address);
	return rules && rules_stack_depth(rules, address, is_exact, out);
}
