#include "process/mapped_code.h"

#include "process/machine_state.h"
#include "process/places.h"

static struct image *image_of(const struct place *place)
{
	return CONTAINER_OF(place, struct known_place, place)->image;
}

bool place_file_address(struct machine *machine, const struct place *place, uint64_t *out)
{
	LOCKED_IMAGES(images, machine_images(machine));
	return image_file_address(images, image_of(place), place->file_offset, out);
}

static struct error *no_file(const struct image *image)
{
	if (image->kind == IMAGE_KERNEL || image->kind == IMAGE_MODULE)
		return error_hint(
			error_new(ERR_NOT_FOUND, "the file of %s is not at hand",
				  image->object.short_name),
			"install the kernel's debug package, or name its vmlinux with -k");
	if (image->kind == IMAGE_FILE || image->kind == IMAGE_VDSO)
		return error_new(ERR_NOT_FOUND, "the recorded %s is not at hand",
				 image->object.path);
	return error_new(ERR_NOT_FOUND, "its machine code is in no file");
}

static bool find_extent(struct images *images, const struct place *place, uint64_t address,
			struct cfi_extent *out)
{
	struct image *image = image_of(place);
	const struct symbol *symbol = symbols_at(binary_symbols(image->bin), address);
	if (symbol) {
		*out = (struct cfi_extent){ .start = symbol->address, .size = symbol->size };
		return true;
	}
	return image_function_start(images, image, place->file_offset, &out->start) &&
	       rules_extent_at(image->rules, address, out);
}

struct error *mapped_code_at(struct machine *machine, const struct place *place,
			     bool with_debug_info, struct mapped_code *out)
{
	LOCKED_IMAGES(images, machine_images(machine));
	struct image *image = image_of(place);
	uint64_t address;
	struct cfi_extent extent;
	if (!image_binary(images, image))
		return no_file(image);
	const char *path = binary_path(image->bin);
	if (!binary_arch(image->bin))
		return error_new(ERR_UNSUPPORTED, "%s is of an unknown architecture", path);
	if (!image_file_address(images, image, place->file_offset, &address) ||
	    !find_extent(images, place, address, &extent))
		return error_new(ERR_NOT_FOUND, "%s does not say where this function starts", path);
	uint64_t size = extent.size;
	struct bytes rest = binary_bytes_at(image->bin, extent.start);
	if (rest.size < size)
		return error_new(ERR_NOT_FOUND, "%s lacks this function's machine code", path);
	if (size > LARGEST_MAPPED_CODE)
		return error_new(ERR_LIMIT, "it has over %d MiB of code",
				 LARGEST_MAPPED_CODE >> 20);
	*out = (struct mapped_code){ .bin = image->bin,
				     .inlines =
					     with_debug_info ? image_inlines(images, image) : NULL,
				     .address = extent.start,
				     .bytes = { rest.at, size } };
	return NULL;
}
