#include "process/places.h"

#include <elf.h>

#include "base/clock.h"
#include "base/words.h"
#include "process/image_files.h"
#include "process/kernel_names.h"

#define PYTHON_STUB_PREFIX "py::"

bool image_file_address(struct images *images, struct image *image, uint64_t offset, uint64_t *out)
{
	if (!image_binary(images, image))
		return false;
	if (image->kind == IMAGE_KERNEL || image->kind == IMAGE_MODULE)
		return kernel_file_address(images, image, offset, out);
	return binary_offset_to_address(image->bin, offset, out);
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

static const struct symbol *jit_symbol_at(struct images *images, struct image *image,
					  uint64_t address)
{
	struct jit_map *jit = &image->jit;
	const struct symbol *symbol = symbols_at(&jit->symbols, address);
	bool is_first = !jit->next_load_ns;
	uint64_t start = clock_now_ns();
	if (symbol || (!is_first && (!images->options.live || start < jit->next_load_ns)))
		return symbol;

	struct error *err = image_load_jit_map(images, image);
	if (err && is_first && err->kind != ERR_NOT_FOUND)
		error_warn(err);
	else
		error_tolerate(err);
	/* A running program adds to its map. Reading it anew may take a tenth of the time. */
	jit->next_load_ns = start + (clock_now_ns() - start) * 10;
	return symbols_at(&jit->symbols, address);
}

static void name_place(struct images *images, struct image *image, struct place *place)
{
	const struct symbol *symbol = NULL;
	switch (image->kind) {
	case IMAGE_JIT:
		symbol = jit_symbol_at(images, image, place->address);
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
			symbol = symbols_at(binary_symbols(image->bin), place->address);
	}
	if (!symbol)
		return;
	place->symbol = symbol_name(images, image, symbol);
	if (image->kind != IMAGE_KERNEL && image->kind != IMAGE_MODULE)
		place->symbol_offset = place->address - symbol->address;
}

const struct place *image_place(struct images *images, struct image *image, uint64_t offset)
{
	struct known_place **known = &places_by_offset_insert(&image->places, offset, NULL)->value;
	if (*known)
		return &(*known)->place;
	*known = ARENA_NEW(&images->arena, struct known_place);
	(*known)->image = image;
	struct place *place = &(*known)->place;
	*place = (struct place){
		.index = images->place_count++,
		.object = &image->object,
		.file_offset = offset,
		.address = offset,
	};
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

/* Under -X perf, Python calls each function through a stub. On x86-64 the first releases' stub
 * keeps no frame pointer, but moves the stack pointer around the call. It is known by its size,
 * with or without endbr64. */
static const struct rule *generated_rule(struct images *images, struct image *image,
					 uint64_t address)
{
	enum { STUB_SIZE = 11, ENDBR_SIZE = 4, CALL_FROM_END = 7, RETURN_FROM_END = 1 };
	const struct arch *arch = images->recording->arch;
	struct jit_map *jit = &image->jit;
	if (!arch || arch->elf_machine != EM_X86_64 ||
	    (jit->symbols.count && !starts_with(jit->symbols.at[0].name, PYTHON_STUB_PREFIX)))
		return rule_of_kind(RULE_FRAME_POINTER);
	if (jit->symbols.count)
		jit->next_load_ns = 1; /* a rule is kept, so it cannot wait for the next load */
	const struct symbol *stub = jit_symbol_at(images, image, address);
	if (!stub || !starts_with(stub->name, PYTHON_STUB_PREFIX) ||
	    (stub->size != STUB_SIZE && stub->size != STUB_SIZE + ENDBR_SIZE))
		return rule_of_kind(RULE_FRAME_POINTER);
	static const struct rule in_call = { RULE_CALL, .cfa = { .reg = 7, .offset = 16 },
					     .return_address = { SAVE_AT_OFFSET, .number = -8 } };
	uint64_t from_end = stub->address + stub->size - address;
	return from_end <= CALL_FROM_END && from_end > RETURN_FROM_END
		       ? &in_call
		       : rule_of_kind(RULE_AS_AT_ENTRY);
}

const struct rule *image_rule(struct images *images, struct image *image, uint64_t offset)
{
	switch (image->kind) {
	case IMAGE_JIT:
		return generated_rule(images, image, offset);
	case IMAGE_PROBE_AREA:
		return rule_of_kind(RULE_RETURN_PROBE);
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
