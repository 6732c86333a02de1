/* libdw joins a skeleton only to a file that it opens by the name in that skeleton. It reads just
 * one of the sections that share a name, no package before 0.191, and would wait on a FIFO. So
 * sonde finds the content itself, writes it to a file in memory, and gives libdw a copy of the
 * skeleton that names that file. */
#include <dwarf.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "binary/split_internal.h"

#define MOST_ROOT_ATTRIBUTES 64

struct skeleton {
	struct dwo dwo; /* has no `info` if it was not found */
	struct binary *file; /* owned; or NULL, and then: */
	struct package *package;

	bool was_opened;
	struct text headers, info, abbrev; /* of the copy's file */
	Elf *elf;
	Dwarf *dwarf;
	struct split_unit unit;
};

DEFINE_NUMBER_TABLE(skeletons, struct skeleton *)
DEFINE_VEC(packages, struct package)

struct split_files {
	struct packages packages;
	struct skeletons skeletons;
};

static bool root_of(Dwarf_CU *unit, Dwarf_Die *out)
{
	return dwarf_cu_die(unit, out, NULL, NULL, NULL, NULL, NULL, NULL);
}

static const char *root_string(Dwarf_CU *unit, unsigned attribute)
{
	Dwarf_Die root;
	return root_of(unit, &root)
		       ? dwarf_formstring(dwarf_attr(&root, attribute, &(Dwarf_Attribute){ 0 }))
		       : NULL;
}

/* libdw's own opinion is wrong for a skeleton with children, as rustc's are. */
const char *skeleton_file_name(Dwarf_CU *unit)
{
	return root_string(unit, DW_AT_dwo_name) ?: root_string(unit, DW_AT_GNU_dwo_name);
}

static struct split_files *split_files_of(struct binary *bin)
{
	if (bin->split)
		return bin->split;
	bin->split = NEW(struct split_files);
	AUTO(arena) scratch = { 0 };
	AUTO(strings) places = { 0 };
	search_add_packages(&scratch, bin, &places);
	vec_each (place, &places) {
		struct binary *file = binary_try_mapped(*place);
		if (file)
			vec_push(&bin->split->packages, (struct package){ .file = file });
	}
	return bin->split;
}

static void find_content(struct binary *bin, Dwarf_CU *unit, uint64_t id, struct skeleton *out)
{
	vec_each (package, &bin->split->packages) {
		const struct packed_dwo *packed = package_find_unit(package, id);
		if (packed) {
			*out = (struct skeleton){ .dwo = packed->dwo, .package = package };
			return;
		}
	}
	AUTO(arena) scratch = { 0 };
	AUTO(strings) places = { 0 };
	AUTO(text) stored_id = { 0 };
	made_add_number(&stored_id, bin, id, sizeof id);
	search_add_dwo(&scratch, bin, root_string(unit, DW_AT_comp_dir), skeleton_file_name(unit),
		       &places);
	vec_each (place, &places) {
		AUTO(binary) *file = binary_try_mapped(*place);
		struct dwo dwo = file ? dwo_of_file(file) : (struct dwo){ 0 };
		/* The id is in the unit's header or in its root. libdw checks again, exactly. */
		if (dwo.info.size && memmem(dwo.info.at, dwo.info.size, stored_id.at, sizeof id)) {
			*out = (struct skeleton){ .dwo = dwo, .file = TAKE(file) };
			return;
		}
		if (file)
			log_debug("%s is not used: it is of another build", *place);
	}
}

static struct skeleton *skeleton_of(struct binary *bin, Dwarf_CU *unit)
{
	struct skeleton **skeleton =
		&skeletons_insert(&split_files_of(bin)->skeletons, (uintptr_t)unit, NULL)->value;
	uint64_t id;
	if (*skeleton)
		return *skeleton;
	*skeleton = ARENA_NEW(&bin->arena, struct skeleton);
	if (skeleton_file_name(unit) &&
	    dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0)
		find_content(bin, unit, id, *skeleton);
	return *skeleton;
}

const struct dwo *binary_find_dwo(struct binary *bin, Dwarf_CU *skeleton)
{
	const struct dwo *dwo = &skeleton_of(bin, skeleton)->dwo;
	return dwo->info.size ? dwo : NULL;
}

/* The sections of a made .dwo file are those of dwo_sections, and one that stays empty. */
enum { STRINGS_INDEX = DWO_SECTION_COUNT, PACKAGE_INDEX };
/* No section of a real file has both a buffer and this size. */
#define HOLDS_PACKAGE SIZE_MAX

/* All of a package's files share its strings. So those stay a hole, to be lent afterwards. */
static struct error *write_dwo(const struct binary *like, struct dwo dwo, int *out)
{
	struct made_section sections[PACKAGE_INDEX] = { [PACKAGE_INDEX - 1] = { ".package" } };
	for (size_t i = 0; i < DWO_SECTION_COUNT; i++)
		sections[i] = (struct made_section){ dwo_sections[i].name,
						     dwo_part(&dwo, &dwo_sections[i])->size };
	AUTO(text) image = { 0 };
	made_add_headers(&image, like, sections, COUNT(sections));
	for (size_t i = 0; i < STRINGS_INDEX - 1; i++)
		text_add_bytes(&image, dwo_part(&dwo, &dwo_sections[i])->at, sections[i].size);
	*out = memfd_create("sonde.dwo", MFD_CLOEXEC);
	if (*out < 0 || ftruncate(*out, (off_t)(image.count + dwo.str.size)) < 0)
		return error_errno(errno, "cannot make room for split debug info");
	return file_write_all(*out, "split debug info", image.at, image.count);
}

/* An entry leads to its file's handle and no further, so the handle carries the package. */
static bool complete_dwo(Dwarf *dwarf, const struct dwo *dwo, struct package *package)
{
	Elf *elf = dwarf_getelf(dwarf);
	return made_lend(elf, STRINGS_INDEX, dwo->str) &&
	       made_lend(elf, PACKAGE_INDEX, (struct bytes){ (uint8_t *)package, HOLDS_PACKAGE });
}

static struct package *package_of(Dwarf_CU *unit)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit));
	const Elf_Data *data = elf_getdata(elf_getscn(elf, PACKAGE_INDEX), NULL);
	return data && data->d_size == HOLDS_PACKAGE ? data->d_buf : NULL;
}

static void add_leb(struct text *out, int64_t number)
{
	for (; number < -0x40 || number >= 0x40; number >>= 7)
		vec_push(out, (char)(number | 0x80));
	vec_push(out, (char)(number & 0x7f));
}

/* The root's own, but childless and with another name in front, where libdw finds it first. */
static void copy_abbreviation(Dwarf_Die *root, struct text *out)
{
	const uint8_t start[] = { 1, DW_TAG_compile_unit, DW_CHILDREN_no, DW_AT_dwo_name,
				  DW_FORM_string };
	text_add_bytes(out, start, sizeof start);
	unsigned name, form;
	Dwarf_Sword value;
	for (size_t i = 0;
	     i < MOST_ROOT_ATTRIBUTES &&
	     dwarf_getabbrevattr_data(root->abbrev, i, &name, &form, &value, NULL) == 0;
	     i++) {
		add_leb(out, name);
		add_leb(out, form);
		if (form == DW_FORM_implicit_const)
			add_leb(out, value);
	}
	text_add_repeated(out, '\0', 3);
}

static bool copy_skeleton(struct binary *file, Dwarf_CU *unit, const char *path,
			  struct skeleton *out)
{
	Dwarf_Die root;
	Dwarf_Half version;
	Dwarf_Off next;
	uint64_t id;
	uint8_t address_size, offset_size;
	if (dwarf_cu_info(unit, &version, NULL, &root, NULL, &id, &address_size, &offset_size) ||
	    dwarf_tag(&root) == DW_TAG_invalid ||
	    dwarf_nextcu(file->dwarf, dwarf_dieoffset(&root) - dwarf_cuoffset(&root), &next, NULL,
			 NULL, NULL, NULL))
		return false;
	copy_abbreviation(&root, &out->abbrev);

	AUTO(text) body = { 0 };
	made_add_number(&body, file, version, 2);
	if (version >= 5)
		text_add_bytes(&body, (uint8_t[]){ DW_UT_skeleton, address_size }, 2);
	made_add_number(&body, file, 0, offset_size); /* where its abbreviations are */
	made_add_number(&body, file, version >= 5 ? id : address_size, version >= 5 ? 8 : 1);
	add_leb(&body, 1);
	text_add_bytes(&body, path, strlen(path) + 1);
	struct cursor section = cursor_from(binary_section_bytes(file, ".debug_info"),
					    dwarf_dieoffset(&root), false);
	struct cursor entry = cursor_part(&section, next - dwarf_dieoffset(&root));
	cursor_uleb(&entry);
	text_add_bytes(&body, entry.at, entry.left);

	if (offset_size == 8)
		made_add_number(&out->info, file, UINT32_MAX, 4);
	made_add_number(&out->info, file, body.count, offset_size);
	text_add_bytes(&out->info, body.at, body.count);
	return !entry.failed;
}

static struct bytes bytes_of(const struct text *text)
{
	return (struct bytes){ (const uint8_t *)text->at, text->count };
}

/* Every section but the first two is that of the real skeleton's file. */
static bool open_copy(struct binary *file, struct skeleton *skeleton)
{
	static const struct made_section sections[] = {
		{ ".debug_info" },     { ".debug_abbrev" },   { ".debug_addr" },
		{ ".debug_line" },     { ".debug_line_str" }, { ".debug_ranges" },
		{ ".debug_rnglists" }, { ".debug_str" },      { ".debug_str_offsets" },
	};
	const struct bytes own[] = { bytes_of(&skeleton->info), bytes_of(&skeleton->abbrev) };
	made_add_headers(&skeleton->headers, file, sections, COUNT(sections));
	skeleton->elf = elf_memory(skeleton->headers.at, skeleton->headers.count);
	for (size_t i = 0; i < COUNT(sections); i++) {
		if (!made_lend(skeleton->elf, i + 1,
			       i < COUNT(own) ? own[i]
					      : binary_section_bytes(file, sections[i].name)))
			return false;
	}
	skeleton->dwarf = dwarf_begin_elf(skeleton->elf, DWARF_C_READ, NULL);
	return skeleton->dwarf;
}

static void join(struct binary *file, Dwarf_CU *unit, struct skeleton *skeleton)
{
	AUTO_FD fd = -1;
	if (!error_warn(write_dwo(file, skeleton->dwo, &fd)))
		return;
	AUTO_FREE char *path = memory_printf("/proc/thread-self/fd/%d", fd);
	Dwarf_CU *copy;
	Dwarf_Die content = { 0 };
	uint8_t type;
	if (copy_skeleton(file, unit, path, skeleton) && open_copy(file, skeleton) &&
	    dwarf_get_units(skeleton->dwarf, NULL, &copy, NULL, &type, NULL, &content) == 0 &&
	    type == DW_UT_skeleton && content.addr &&
	    complete_dwo(dwarf_cu_getdwarf(content.cu), &skeleton->dwo, skeleton->package))
		skeleton->unit = (struct split_unit){ .content = content.cu, .skeleton = copy };
}

bool binary_open_split_unit(struct binary *bin, Dwarf_CU *unit, struct split_unit *out)
{
	struct skeleton *skeleton = skeleton_of(bin, unit);
	if (!skeleton->was_opened && skeleton->dwo.info.size)
		join(binary_debug_file(bin), unit, skeleton);
	skeleton->was_opened = true;
	*out = skeleton->unit;
	return out->content;
}

/* Types need nothing from a skeleton. */
static Dwarf *open_types(struct package *package, const struct dwo *dwo)
{
	AUTO_FD fd = -1;
	Dwarf *dwarf = error_warn(write_dwo(package->file, *dwo, &fd))
			       ? dwarf_begin(fd, DWARF_C_READ)
			       : NULL;
	if (dwarf && complete_dwo(dwarf, dwo, package) &&
	    elf_cntl(dwarf_getelf(dwarf), ELF_C_FDDONE) == 0)
		return dwarf;
	dwarf_end(dwarf);
	return NULL;
}

Dwarf_CU *split_unit_with_type(Dwarf_CU *user, struct bytes signature)
{
	struct package *package = package_of(user);
	if (!package)
		return NULL;
	struct cursor c = binary_cursor(package->file, signature);
	struct packed_dwo *packed = package_find_type(package, cursor_u64(&c));
	if (!packed)
		return NULL;
	packed->types = packed->types ?: open_types(package, &packed->dwo);
	packed->is_damaged = !packed->types;
	Dwarf_CU *unit;
	return dwarf_get_units(packed->types, NULL, &unit, NULL, NULL, NULL, NULL) == 0 ? unit
											: NULL;
}

void split_files_free(struct split_files *files)
{
	if (!files)
		return;
	table_each (entry, &files->skeletons) {
		struct skeleton *skeleton = entry->value;
		dwarf_end(skeleton->dwarf);
		elf_end(skeleton->elf);
		text_drop(&skeleton->headers);
		text_drop(&skeleton->info);
		text_drop(&skeleton->abbrev);
		binary_free(skeleton->file);
	}
	vec_each (package, &files->packages)
		package_drop(package);
	packages_drop(&files->packages);
	skeletons_drop(&files->skeletons);
	free(files);
}
