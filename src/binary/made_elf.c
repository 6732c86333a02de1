#include "binary/split_internal.h"

void made_add_number(struct text *out, const struct binary *like, uint64_t number, size_t size)
{
	bool big_endian = like->header.e_ident[EI_DATA] == ELFDATA2MSB;
	for (size_t i = 0; i < size; i++)
		vec_push(out, (char)(number >> 8 * (big_endian ? size - 1 - i : i)));
}

struct field {
	uint64_t value;
	size_t size;
};

static void add_fields(struct text *out, const struct binary *like, const struct field *fields,
		       size_t count)
{
	for (size_t i = 0; i < count; i++)
		made_add_number(out, like, fields[i].value, fields[i].size);
}

static void add_section_header(struct text *out, const struct binary *like, GElf_Shdr header)
{
	size_t word = binary_word_size(like);
	const struct field fields[] = {
		{ header.sh_name, 4 },	       { header.sh_type, 4 },
		{ header.sh_flags, word },     { header.sh_addr, word },
		{ header.sh_offset, word },    { header.sh_size, word },
		{ header.sh_link, 4 },	       { header.sh_info, 4 },
		{ header.sh_addralign, word }, { header.sh_entsize, word },
	};
	add_fields(out, like, fields, COUNT(fields));
}

void made_add_headers(struct text *out, const struct binary *like,
		      const struct made_section *sections, size_t count)
{
	size_t word = binary_word_size(like), names_size = 1, total = count + 2;
	size_t file_header = word == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	size_t section_header = word == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	const struct field fields[] = {
		{ ET_REL, 2 },
		{ like->header.e_machine, 2 },
		{ EV_CURRENT, 4 },
		{ 0, word }, /* entry */
		{ 0, word }, /* program headers */
		{ file_header, word }, /* section headers */
		{ 0, 4 }, /* flags */
		{ file_header, 2 },
		{ 0, 4 }, /* the size and number of program headers */
		{ section_header, 2 },
		{ total, 2 },
		{ total - 1, 2 }, /* the names come last */
	};
	text_add_bytes(out, like->header.e_ident, EI_NIDENT);
	add_fields(out, like, fields, COUNT(fields));

	for (size_t i = 0; i < count; i++)
		names_size += strlen(sections[i].name) + 1;
	uint64_t names = file_header + total * section_header;
	GElf_Shdr header = { .sh_name = 1,
			     .sh_type = SHT_PROGBITS,
			     .sh_offset = names + names_size };
	add_section_header(out, like, (GElf_Shdr){ 0 });
	for (size_t i = 0; i < count; i++) {
		header.sh_size = sections[i].size;
		add_section_header(out, like, header);
		header.sh_name += (uint32_t)strlen(sections[i].name) + 1;
		header.sh_offset += header.sh_size;
	}
	add_section_header(
		out, like,
		(GElf_Shdr){ .sh_type = SHT_STRTAB, .sh_offset = names, .sh_size = names_size });
	vec_push(out, '\0');
	for (size_t i = 0; i < count; i++)
		text_add_bytes(out, sections[i].name, strlen(sections[i].name) + 1);
}

bool made_lend(Elf *elf, size_t index, struct bytes content)
{
	Elf_Scn *section = elf_getscn(elf, index);
	Elf_Data *views[] = { elf_rawdata(section, NULL), elf_getdata(section, NULL) };
	for (size_t i = 0; i < COUNT(views); i++) {
		if (!views[i])
			return false;
		memcpy(&views[i]->d_buf, &content.at, sizeof content.at); /* it is only read */
		views[i]->d_size = content.size;
	}
	return true;
}
