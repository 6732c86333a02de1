/* libelf wants a whole file, and both a core and the first pages within it may be cut short. */
#include "binary/core_file.h"

#include <elf.h>
#include <errno.h>
#include <sys/mman.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/words.h"

#define NOTE_ALIGNMENT 4
#define COMM_SIZE 16
#define COMMAND_LINE_SIZE 80

struct elf_header {
	uint8_t word_size;
	bool swap;
	uint16_t type, machine;
	struct cursor segments; /* the program headers */
};

struct program_header {
	uint32_t type, flags;
	uint64_t offset, address, file_size, memory_size;
};

static bool read_header(struct bytes file, struct elf_header *out)
{
	if (file.size < EI_NIDENT || memcmp(file.at, ELFMAG, SELFMAG) != 0)
		return false;
	uint8_t word = out->word_size = file.at[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	out->swap = (file.at[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
	struct cursor c = cursor_from(file, EI_NIDENT, out->swap);
	out->type = cursor_u16(&c);
	out->machine = cursor_u16(&c);
	cursor_take(&c, 1, sizeof(uint32_t) + word); /* version, entry */
	uint64_t segments = cursor_unsigned(&c, word), sections = cursor_unsigned(&c, word);
	cursor_take(&c, 1, sizeof(uint32_t) + 2 * sizeof(uint16_t)); /* flags, sizes */
	uint64_t count = cursor_u16(&c);
	if (count == PN_XNUM) {
		struct cursor first = cursor_from(file, sections, out->swap);
		cursor_take(&first, 1,
			    word == 8 ? offsetof(Elf64_Shdr, sh_info)
				      : offsetof(Elf32_Shdr, sh_info));
		count = cursor_u32(&first);
	}
	struct cursor table = cursor_from(file, segments, out->swap);
	out->segments =
		cursor_part(&table, count * (word == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr)));
	return !c.failed && !table.failed;
}

static bool next_segment(struct elf_header *header, struct program_header *out)
{
	struct cursor *c = &header->segments;
	uint8_t word = header->word_size;
	out->type = cursor_u32(c);
	out->flags = word == 8 ? cursor_u32(c) : 0;
	out->offset = cursor_unsigned(c, word);
	out->address = cursor_unsigned(c, word);
	cursor_unsigned(c, word);
	out->file_size = cursor_unsigned(c, word);
	out->memory_size = cursor_unsigned(c, word);
	out->flags |= word == 8 ? 0 : cursor_u32(c);
	cursor_unsigned(c, word);
	return !c->failed;
}

/* As much of it as the file has. */
static struct bytes segment_bytes(struct bytes file, const struct program_header *segment)
{
	struct cursor c = cursor_from(file, segment->offset, false);
	return cursor_bytes(&c, MIN(segment->file_size, c.left));
}

static struct build_id build_id_at(const struct core_file *core, uint64_t address)
{
	struct bytes start = core_file_bytes_at(core, address);
	struct elf_header header;
	struct build_id id = { 0 };
	if (!read_header(start, &header))
		return id;
	for (struct program_header segment; !id.size && next_segment(&header, &segment);) {
		if (segment.type == PT_NOTE)
			id = build_id_in_notes(segment_bytes(start, &segment), header.swap);
	}
	return id;
}

static const struct core_segment *segment_at(const struct core_file *core, uint64_t address)
{
	const struct core_segments *all = &core->segments;
	size_t after = PARTITION_POINT(i, all->count, all->at[i].start <= address);
	const struct core_segment *segment = after ? &all->at[after - 1] : NULL;
	return segment && address - segment->start < segment->size ? segment : NULL;
}

struct bytes core_file_bytes_at(const struct core_file *core, uint64_t address)
{
	const struct core_segment *segment = segment_at(core, address);
	if (!segment)
		return (struct bytes){ 0 };
	struct cursor c = cursor_from(segment->dumped, address - segment->start, false);
	return cursor_bytes(&c, c.left);
}

/* An elf_prstatus. */
static void read_thread(struct core_file *core, struct cursor c)
{
	size_t word = core->arch->word_size;
	cursor_take(&c, 3, sizeof(uint32_t));
	uint16_t signal = cursor_u16(&c);
	cursor_take(&c, 1, sizeof(uint16_t) + 2 * word); /* padding, two sets of signals */
	uint32_t tid = cursor_u32(&c);
	cursor_take(&c, 1, 3 * sizeof(uint32_t) + 8 * word); /* other ids, four times */
	if (!core->threads.count)
		core->signal = signal;
	if (!c.failed)
		vec_push(&core->threads, (struct core_thread){ tid, cursor_bytes(&c, c.left) });
}

/* An elf_prpsinfo. Its start differs between architectures, and its end does not. */
static void read_process(struct core_file *core, struct cursor c)
{
	cursor_take(&c, c.left - (4 * sizeof(uint32_t) + COMM_SIZE + COMMAND_LINE_SIZE), 1);
	core->pid = cursor_u32(&c);
	cursor_take(&c, 3, sizeof(uint32_t));
	const uint8_t *comm = cursor_take(&c, COMM_SIZE, 1);
	if (comm)
		core->comm = arena_strndup(&core->arena, (const char *)comm, COMM_SIZE);
}

/* A count, the unit of offsets, that many ranges, and then their paths. */
static void read_files(struct core_file *core, struct cursor c)
{
	size_t word = core->arch->word_size;
	uint64_t count = cursor_unsigned(&c, word), unit = cursor_unsigned(&c, word);
	struct cursor ranges = c;
	cursor_take(&c, count, 3 * word);
	struct core_mapping head = { 0 }; /* the latest that starts a file */
	for (; count && !c.failed; count--) {
		struct core_mapping mapping = { .path = cursor_string(&c) };
		mapping.start = cursor_unsigned(&ranges, word);
		mapping.end = cursor_unsigned(&ranges, word);
		mapping.offset = cursor_unsigned(&ranges, word) * unit;
		if (!mapping.offset) {
			mapping.build_id = build_id_at(core, mapping.start);
			head = mapping;
		} else if (string_equal(head.path, mapping.path)) {
			mapping.build_id = head.build_id;
		}
		/* gdb writes no segment for what can be read from the file. */
		const struct core_segment *segment = segment_at(core, mapping.start);
		if (!c.failed && mapping.start < mapping.end && (!segment || segment->is_code))
			vec_push(&core->code, mapping);
	}
}

static void read_vdso(struct core_file *core, struct cursor c)
{
	while (!c.failed) {
		uint64_t key = cursor_unsigned(&c, core->arch->word_size);
		uint64_t start = cursor_unsigned(&c, core->arch->word_size);
		const struct core_segment *segment = segment_at(core, start);
		if (key == AT_SYSINFO_EHDR && segment)
			vec_push(&core->code,
				 (struct core_mapping){ start, segment->start + segment->size, 0,
							"[vdso]", build_id_at(core, start) });
	}
}

static struct cursor note_part(struct cursor *c, uint64_t size)
{
	struct cursor part = cursor_part(c, size);
	cursor_take(c, MIN(ROUND_UP(size, NOTE_ALIGNMENT) - size, c->left), 1);
	return part;
}

static void read_notes(struct core_file *core, struct cursor c)
{
	while (c.left && !c.failed) {
		uint32_t name_size = cursor_u32(&c), size = cursor_u32(&c), type = cursor_u32(&c);
		struct cursor name = note_part(&c, name_size), content = note_part(&c, size);
		if (c.failed || strcmp(cursor_string(&name), "CORE") != 0)
			continue;
		if (type == NT_PRSTATUS)
			read_thread(core, content);
		else if (type == NT_PRPSINFO)
			read_process(core, content);
		else if (type == NT_FILE)
			read_files(core, content);
		else if (type == NT_AUXV)
			read_vdso(core, content);
	}
}

static int compare_segments(const struct core_segment *a, const struct core_segment *b)
{
	return COMPARE(a->start, b->start);
}

DEFINE_SORT(sort_segments, struct core_segment, compare_segments)

static void read_segments(struct core_file *core, struct elf_header header)
{
	for (struct program_header segment; next_segment(&header, &segment);) {
		struct bytes dumped = segment_bytes(core->file, &segment);
		core->is_cut_short |= dumped.size < segment.file_size;
		if (segment.type != PT_LOAD)
			continue;
		vec_push(&core->segments,
			 (struct core_segment){ segment.address, segment.memory_size,
						segment.flags & PF_X, dumped });
		/* The files that the notes name come later, and so take the place of these. */
		if (segment.flags & PF_X)
			vec_push(&core->code,
				 (struct core_mapping){ segment.address,
							segment.address + segment.memory_size,
							.path = "//anon" });
	}
	sort_segments(core->segments.at, core->segments.count);
}

static struct error *map_file(const char *path, struct bytes *out)
{
	struct stat info;
	AUTO_FD fd = -1;
	TRY(file_open_regular(path, &info, &fd));
	if (!info.st_size)
		return NULL;
	void *at = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (at == MAP_FAILED)
		return error_errno(errno, "cannot read %s", path);
	*out = (struct bytes){ at, (size_t)info.st_size };
	return NULL;
}

struct error *core_file_open(const char *path, struct core_file *out)
{
	TRY(map_file(path, &out->file));
	struct elf_header header;
	if (!read_header(out->file, &header) || header.type != ET_CORE)
		return error_new(ERR_INVALID, "%s is not a core file", path);
	out->arch = arch_by_elf_machine(header.machine, header.word_size);
	if (!out->arch || header.swap != (out->arch->big_endian != HOST_IS_BIG_ENDIAN))
		return error_new(ERR_UNSUPPORTED, "%s is of an unknown architecture", path);
	out->comm = "";
	read_segments(out, header);
	for (struct program_header segment; next_segment(&header, &segment);) {
		if (segment.type == PT_NOTE)
			read_notes(out,
				   cursor_over(segment_bytes(out->file, &segment), header.swap));
	}
	return out->threads.count ? NULL
				  : error_new(ERR_INVALID, "%s has no threads%s", path,
					      out->is_cut_short ? ": it is cut short" : "");
}

void core_file_drop(struct core_file *core)
{
	if (core->file.at)
		munmap((void *)core->file.at, core->file.size);
	core_threads_drop(&core->threads);
	core_mappings_drop(&core->code);
	core_segments_drop(&core->segments);
	arena_drop(&core->arena);
}
