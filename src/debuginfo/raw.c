#include "debuginfo/raw.h"

#include <dwarf.h>
#include <gelf.h>

#include "base/words.h"

static struct bytes *section_slot(struct raw_sections *sections, const char *name)
{
	const struct {
		const char *name;
		struct bytes *slot;
	} wanted[] = {
		{ "info", &sections->info },
		{ "abbrev", &sections->abbrev },
		{ "types", &sections->types },
		{ "line", &sections->line },
		{ "str", &sections->str },
		{ "line_str", &sections->line_str },
		{ "str_offsets", &sections->str_offsets },
	};
	if (!starts_with(name, ".debug_") && !starts_with(name, ".zdebug_"))
		return NULL;
	name = strchr(name, '_') + 1;
	for (size_t i = 0; i < COUNT(wanted); i++) {
		if (!starts_with(name, wanted[i].name))
			continue;
		const char *rest = name + strlen(wanted[i].name);
		if (!*rest || strcmp(rest, ".dwo") == 0)
			return wanted[i].slot;
	}
	return NULL;
}

static struct raw_sections own_sections(Dwarf *dwarf)
{
	struct raw_sections sections = { 0 };
	Elf *elf = dwarf_getelf(dwarf);
	const char *identity = elf_getident(elf, NULL);
	size_t names;
	if (!identity || elf_getshdrstrndx(elf, &names) != 0)
		return sections;
	sections.swap = (identity[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) ||
		    header.sh_flags & (SHF_COMPRESSED | SHF_GROUP))
			continue;
		const char *name = elf_strptr(elf, names, header.sh_name);
		struct bytes *slot = name ? section_slot(&sections, name) : NULL;
		const Elf_Data *data = slot && !slot->at ? elf_getdata(section, NULL) : NULL;
		if (data && data->d_buf)
			*slot = (struct bytes){ data->d_buf, data->d_size };
	}
	return sections;
}

struct raw_sections raw_sections_of(Dwarf *dwarf)
{
	struct raw_sections sections = own_sections(dwarf);
	Dwarf *supplement = dwarf_getalt(dwarf);
	if (supplement)
		sections.supplement_str = own_sections(supplement).str;
	return sections;
}

size_t raw_form_size(const struct raw_unit *unit, uint64_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sup8:
	case DW_FORM_ref_sig8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return unit->address_size;
	case DW_FORM_ref_addr:
		return unit->version == 2 ? unit->address_size : unit->offset_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return unit->offset_size;
	default:
		return FORM_SIZE_VARIES;
	}
}

static uint64_t read_three_bytes(struct cursor *c)
{
	uint64_t first = cursor_u8(c), rest = cursor_u16(c);
	return c->swap != HOST_IS_BIG_ENDIAN ? first << 16 | rest : rest << 8 | first;
}

uint64_t raw_read_number(const struct raw_unit *unit, uint64_t form, struct cursor *c)
{
	if (form == DW_FORM_indirect)
		form = cursor_uleb(c);
	switch (form) {
	case DW_FORM_udata:
	case DW_FORM_sdata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		return cursor_uleb(c);
	case DW_FORM_string:
		cursor_string(c);
		return 0;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		cursor_take(c, cursor_uleb(c), 1);
		return 0;
	case DW_FORM_block1:
	case DW_FORM_block2:
	case DW_FORM_block4:
		cursor_take(c,
			    cursor_unsigned(c, form == DW_FORM_block1	? 1
					       : form == DW_FORM_block2 ? 2
									: 4),
			    1);
		return 0;
	default:
		break;
	}
	size_t size = raw_form_size(unit, form);
	if (size == 0 || size == 16) {
		cursor_take(c, size, 1);
		return 0;
	}
	return size == 3 ? read_three_bytes(c) : cursor_unsigned(c, size);
}

static const char *string_at(struct bytes section, uint64_t offset)
{
	/* A section that ends in a NUL holds no string that runs past it. */
	if (offset >= section.size || section.at[section.size - 1])
		return NULL;
	return (const char *)section.at + offset;
}

static const char *indexed_string(const struct raw_unit *unit, uint64_t index)
{
	struct cursor offsets = cursor_from(unit->sections->str_offsets, unit->str_offsets_base,
					    unit->sections->swap);
	cursor_take(&offsets, index, unit->offset_size);
	uint64_t offset = cursor_unsigned(&offsets, unit->offset_size);
	return offsets.failed ? NULL : string_at(unit->sections->str, offset);
}

const char *raw_read_string(const struct raw_unit *unit, uint64_t form, struct cursor *c)
{
	if (form == DW_FORM_string)
		return cursor_string(c);
	uint64_t number = raw_read_number(unit, form, c);
	switch (form) {
	case DW_FORM_strp:
		return string_at(unit->sections->str, number);
	case DW_FORM_line_strp:
		return string_at(unit->sections->line_str, number);
	case DW_FORM_GNU_strp_alt:
		return string_at(unit->sections->supplement_str, number);
	case DW_FORM_strx:
	case DW_FORM_strx1:
	case DW_FORM_strx2:
	case DW_FORM_strx3:
	case DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		return indexed_string(unit, number);
	default:
		return NULL;
	}
}
