/* Opening an ELF file, and its sections and segments. */
#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/words.h"
#include "binary/internal.h"

/* Not zero, which DWARF uses for code that was discarded. */
#define RELOCATABLE_BASE 0x10000
/* A mapping would change, or fault, if its file were overwritten; so a small file is read whole. */
#define LARGEST_COPY (16 << 20)

static struct bytes bytes_part(struct bytes whole, uint64_t offset, uint64_t size)
{
	struct cursor c = cursor_from(whole, offset, false);
	return cursor_bytes(&c, size);
}

static struct error *damaged(const struct binary *bin)
{
	return error_new(ERR_INVALID, "%s is a damaged ELF file: %s", bin->path, elf_errmsg(-1));
}

static struct error *read_sections(struct binary *bin)
{
	size_t count, names = 0;
	if (elf_getshdrnum(bin->elf, &count) < 0 || (count && elf_getshdrstrndx(bin->elf, &names)))
		return damaged(bin);
	for (size_t i = 0; i < count; i++) {
		struct elf_section section = { .handle = elf_getscn(bin->elf, i) };
		if (!gelf_getshdr(section.handle, &section.header))
			return damaged(bin);
		if (section.header.sh_type != SHT_NOBITS)
			section.stored = bytes_part(bin->image, section.header.sh_offset,
						    section.header.sh_size);
		vec_push(&bin->sections, section);
	}
	struct bytes strings = string_table_of(bin, names);
	vec_each (section, &bin->sections)
		section->name = string_table_get(strings, section->header.sh_name);
	return NULL;
}

static void note_build_id(struct binary *bin, struct bytes notes)
{
	if (!bin->build_id.size)
		bin->build_id = build_id_in_notes(notes, binary_is_swapped(bin));
}

static void read_segments(struct binary *bin)
{
	size_t count = 0;
	GElf_Phdr header;
	elf_getphdrnum(bin->elf, &count);
	for (size_t i = 0; i < count && gelf_getphdr(bin->elf, (int)i, &header); i++) {
		if (header.p_type == PT_LOAD)
			vec_push(&bin->segments, (struct segment){ header.p_vaddr, header.p_offset,
								   header.p_filesz });
		else if (header.p_type == PT_NOTE)
			note_build_id(bin,
				      bytes_part(bin->image, header.p_offset, header.p_filesz));
	}
}

/* A module and its debug file have the same sections, so they get the same addresses. */
static void lay_out_sections(struct binary *bin)
{
	uint64_t next = RELOCATABLE_BASE;
	vec_each (section, &bin->sections) {
		GElf_Shdr *header = &section->header;
		if (!(header->sh_flags & SHF_ALLOC))
			continue;
		header->sh_addr = ROUND_UP(next, MAX(header->sh_addralign, 1));
		next = header->sh_addr + header->sh_size;
		section_rewrite(bin, section, header);
		vec_push(&bin->segments, (struct segment){ header->sh_addr, header->sh_offset,
							   section->stored.size });
	}
}

static struct error *read_headers(struct binary *bin)
{
	if (!bin->elf)
		return damaged(bin);
	if (elf_kind(bin->elf) != ELF_K_ELF)
		return error_new(ERR_INVALID, "%s is not an ELF file", bin->path);
	bin->image.at = (const uint8_t *)elf_rawfile(bin->elf, &bin->image.size);
	if (!bin->image.at || !gelf_getehdr(bin->elf, &bin->header))
		return damaged(bin);
	bin->arch = arch_by_elf_machine(bin->header.e_machine, (unsigned)binary_word_size(bin));
	if (bin->arch && bin->arch->big_endian != (bin->header.e_ident[EI_DATA] == ELFDATA2MSB))
		bin->arch = NULL;
	TRY(read_sections(bin));
	vec_each (section, &bin->sections) {
		if (section->header.sh_type == SHT_NOTE)
			note_build_id(bin, section->stored);
	}
	if (binary_is_relocatable(bin))
		lay_out_sections(bin);
	else
		read_segments(bin);
	return NULL;
}

static struct binary *binary_new(const char *path, const struct search *search)
{
	elf_version(EV_CURRENT);
	struct binary *bin = NEW(struct binary);
	bin->origin = bin->path = arena_strdup(&bin->arena, path);
	if (search)
		bin->search = *search;
	return bin;
}

struct error *binary_open_image(const char *name, struct bytes image, const struct search *search,
				struct binary **out)
{
	AUTO(binary) *bin = binary_new(name, search);
	if (is_packed(image))
		TRY(unpack(name, image, &bin->unpacked));
	else
		text_add_bytes(&bin->unpacked, image.at, image.size);
	bin->elf = elf_memory(bin->unpacked.at, bin->unpacked.count);
	TRY(read_headers(bin));
	*out = TAKE(bin);
	return NULL;
}

bool may_be_overwritten(const char *path)
{
	bool packaged = strstr(path, "/usr/") || starts_with(path, "/lib");
	return !strstr(path, "/.build-id/") &&
	       (!packaged || strstr(path, "/usr/local/") || strstr(path, "/src/"));
}

static struct error *open_file(int fd, const char *path, const struct search *search,
			       off_t largest_copy, struct binary **out)
{
	AUTO(binary) *bin = binary_new(path, search);
	struct stat info;
	if (fstat(fd, &info) < 0)
		return error_errno(errno, "cannot open %s", path);
	if (!S_ISREG(info.st_mode) || info.st_size < EI_NIDENT)
		return error_new(ERR_INVALID, "%s is not an ELF file", path);
	/* A mapping is private, since headers are rewritten and a module is relocated in place. */
	bool copied = info.st_size <= largest_copy && may_be_overwritten(path);
	bin->elf = elf_begin(fd, copied ? ELF_C_READ : ELF_C_READ_MMAP_PRIVATE, NULL);
	if (bin->elf && elf_kind(bin->elf) == ELF_K_NONE) {
		struct bytes file = { 0 };
		file.at = (const uint8_t *)elf_rawfile(bin->elf, &file.size);
		if (is_packed(file))
			return binary_open_image(path, file, search, out);
	}
	TRY(read_headers(bin));
	/* A file that cannot be mapped is read into the heap, where no large block starts a page.
	 */
	bin->is_mapped = !copied && (uintptr_t)bin->image.at % (size_t)getpagesize() == 0;
	elf_cntl(bin->elf, ELF_C_FDDONE);
	*out = TAKE(bin);
	return NULL;
}

struct error *binary_open_fd(int fd, const char *path, const struct search *search,
			     struct binary **out)
{
	return open_file(fd, path, search, LARGEST_COPY, out);
}

struct binary *binary_try_mapped(const char *path)
{
	AUTO_FD fd = -1;
	struct binary *bin = NULL;
	if (access(path, F_OK) == 0 && error_tolerate(file_open_regular(path, NULL, &fd)))
		error_tolerate(open_file(fd, path, NULL, 0, &bin));
	return bin;
}

struct error *binary_open(const char *path, const struct search *search, struct binary **out)
{
	AUTO_FD fd = -1;
	TRY(file_open_regular(path, NULL, &fd));
	return binary_open_fd(fd, path, search, out);
}

struct error *binary_open_own_vdso(const struct search *search, struct binary **out)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number */
	const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return error_new(ERR_NOT_FOUND, "this kernel has no vDSO");
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return binary_open_image("[vdso]", (struct bytes){ (const uint8_t *)header, size }, search,
				 out);
}

void binary_free(struct binary *bin)
{
	if (!bin)
		return;
	split_files_free(bin->split);
	binary_close_dwarf(bin);
	vec_each (section, &bin->sections)
		inflation_free(section->inflation);
	binary_free(bin->separate);
	binary_free(bin->supplement);
	binary_free(bin->mini_debug);
	elf_end(bin->elf);
	free(bin->symbols.at);
	linkage_free(bin->linkage);
	elf_sections_drop(&bin->sections);
	segments_drop(&bin->segments);
	text_drop(&bin->unpacked);
	arena_drop(&bin->arena);
	free(bin);
}

/* Only the headers are ever written to, except in a relocatable file. */
void binary_release_pages(struct binary *bin)
{
	if (bin->separate)
		binary_release_pages(bin->separate);
	if (bin->supplement)
		binary_release_pages(bin->supplement);
	if (!bin->is_mapped || binary_is_relocatable(bin))
		return;
	size_t page = (size_t)getpagesize();
	size_t end = MIN(bin->header.e_shoff ?: bin->image.size, bin->image.size) / page * page;
	if (end > page)
		madvise((uint8_t *)bin->image.at + page, end - page, MADV_DONTNEED);
}

const char *binary_path(const struct binary *bin)
{
	return bin->path;
}

const struct search *binary_search(const struct binary *bin)
{
	return &bin->search;
}

const struct arch *binary_arch(const struct binary *bin)
{
	return bin->arch;
}

const struct build_id *binary_build_id(const struct binary *bin)
{
	return &bin->build_id;
}

bool binary_is_fixed(const struct binary *bin)
{
	return bin->header.e_type == ET_EXEC;
}

bool binary_is_relocatable(const struct binary *bin)
{
	return bin->header.e_type == ET_REL;
}

bool binary_is_swapped(const struct binary *bin)
{
	return (bin->header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
}

uint64_t binary_entry_point(const struct binary *bin)
{
	return bin->header.e_entry;
}

bool binary_segment(const struct binary *bin, uint32_t type, struct segment *out)
{
	GElf_Phdr header;
	for (int i = 0; gelf_getphdr(bin->elf, i, &header); i++) {
		if (header.p_type == type) {
			*out = (struct segment){ header.p_vaddr, header.p_offset, header.p_filesz };
			return true;
		}
	}
	return false;
}

Elf *binary_elf(const struct binary *bin)
{
	return bin->elf;
}

struct bytes binary_image(const struct binary *bin)
{
	return bin->image;
}

bool section_is_named(const struct elf_section *section, const char *name)
{
	return !strcmp(section->name, name) ||
	       (starts_with(section->name, ".zdebug_") && name[0] == '.' &&
		!strcmp(section->name + 2, name + 1));
}

struct elf_section *section_find(const struct binary *bin, const char *name)
{
	vec_each (section, &bin->sections) {
		if (section_is_named(section, name))
			return section;
	}
	return NULL;
}

struct elf_section *section_of_type(const struct binary *bin, uint32_t type)
{
	vec_each (section, &bin->sections) {
		if (section->header.sh_type == type && section->stored.size)
			return section;
	}
	return NULL;
}

void section_rewrite(struct binary *bin, const struct elf_section *section, GElf_Shdr *header)
{
	gelf_update_shdr(section->handle, header);
	bin->rewritten = true;
}

bool binary_has_dwarf(const struct binary *bin)
{
	const struct elf_section *info = section_find(bin, ".debug_info");
	return info && info->stored.size;
}

bool binary_has_symtab(const struct binary *bin)
{
	return section_of_type(bin, SHT_SYMTAB);
}

static struct section describe(const struct elf_section *section)
{
	return (struct section){
		.name = section->name,
		.address = section->header.sh_addr,
		.size = section->header.sh_size,
		.executable = section->header.sh_flags & SHF_EXECINSTR,
	};
}

bool binary_section_named(struct binary *bin, const char *name, struct section *out)
{
	const struct elf_section *section = section_find(bin, name);
	if (section)
		*out = describe(section);
	return section;
}

bool binary_section_at(struct binary *bin, uint64_t address, struct section *out)
{
	vec_each (section, &bin->sections) {
		const GElf_Shdr *header = &section->header;
		/* .tbss takes no room: its addresses belong to the next section. */
		bool is_tbss = header->sh_flags & SHF_TLS && header->sh_type == SHT_NOBITS;
		if (header->sh_flags & SHF_ALLOC && !is_tbss &&
		    address - header->sh_addr < header->sh_size) {
			*out = describe(section);
			return true;
		}
	}
	return false;
}

struct bytes binary_section_bytes(struct binary *bin, const char *name)
{
	struct elf_section *section = section_find(bin, name);
	struct bytes content = { 0 };
	struct Dwarf *relocated;
	if (section && binary_is_relocatable(bin) && starts_with(name, ".debug_") &&
	    !error_tolerate(binary_dwarf(bin, &relocated)))
		return content;
	if (section)
		error_tolerate(inflation_finish(bin, section, &content));
	return content;
}

static const struct segment *segment_at(const struct binary *bin, uint64_t address)
{
	vec_each (segment, &bin->segments) {
		if (address - segment->address < segment->size)
			return segment;
	}
	return NULL;
}

struct bytes binary_bytes_at(struct binary *bin, uint64_t address)
{
	const struct segment *segment = segment_at(bin, address);
	if (!segment)
		return (struct bytes){ 0 };
	struct bytes content = bytes_part(bin->image, segment->offset, segment->size);
	uint64_t skipped = address - segment->address;
	return bytes_part(content, skipped, segment->size - skipped);
}

bool binary_offset_to_address(const struct binary *bin, uint64_t offset, uint64_t *out)
{
	vec_each (segment, &bin->segments) {
		if (offset - segment->offset < segment->size) {
			*out = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

uint64_t binary_offset_shift(const struct binary *bin, struct segment mapped)
{
	uint64_t shift = 0;
	GElf_Phdr header;
	for (int i = 0; mapped.size && binary_is_fixed(bin) && gelf_getphdr(bin->elf, i, &header);
	     i++) {
		if (header.p_type != PT_LOAD ||
		    (header.p_vaddr - mapped.address >= mapped.size &&
		     mapped.address - header.p_vaddr >= header.p_filesz))
			continue;
		uint64_t own =
			(header.p_offset - header.p_vaddr) - (mapped.offset - mapped.address);
		if (!own)
			return 0;
		if (!shift && header.p_flags & PF_X)
			shift = own;
	}
	return shift;
}

bool binary_address_to_offset(const struct binary *bin, uint64_t address, uint64_t *out)
{
	const struct segment *segment = segment_at(bin, address);
	if (segment)
		*out = address - segment->address + segment->offset;
	return segment;
}
