#include "binary/linkage.h"

#include "base/table.h"
#include "binary/internal.h"

struct export
{
	struct numbers addresses;
	enum export_kind kind;
};

DEFINE_NUMBER_TABLE(slot_contents, struct slot_content)
DEFINE_STRING_TABLE(exports, struct export)

struct linkage {
	bool has_slots, has_exports;
	struct slot_contents slots; /* those that have a relocation */
	struct exports exports;
};

static struct linkage *linkage_of(struct binary *bin)
{
	if (!bin->linkage)
		bin->linkage = NEW(struct linkage);
	return bin->linkage;
}

void linkage_free(struct linkage *linkage)
{
	if (!linkage)
		return;
	slot_contents_drop(&linkage->slots);
	exports_drop(&linkage->exports);
	free(linkage);
}

static bool section_holds(const struct elf_section *section, uint64_t address)
{
	return section && address - section->header.sh_addr < section->header.sh_size;
}

static uint64_t stored_word(struct binary *bin, uint64_t address)
{
	struct cursor c = binary_cursor(bin, binary_bytes_at(bin, address));
	return cursor_unsigned(&c, binary_word_size(bin));
}

static void index_slots(struct binary *bin, const struct elf_section *relocations,
			const struct elf_section *const tables[2])
{
	struct symbol_table symbols = symbol_table_of(bin, section_of_type(bin, SHT_DYNSYM));
	for (struct cursor c = binary_cursor(bin, relocations->stored); c.left && !c.failed;) {
		struct relocation relocation = relocation_read(bin, relocations, &c);
		if (!section_holds(tables[0], relocation.place) &&
		    !section_holds(tables[1], relocation.place))
			continue;
		struct slot_content *content =
			&slot_contents_insert(&bin->linkage->slots, relocation.place, NULL)->value;
		if (relocation.symbol)
			content->name = symbol_table_get(&symbols, relocation.symbol).name;
		else if (relocation.type == bin->arch->plt.relative_relocation)
			content->address = relocation.addend ?: stored_word(bin, relocation.place);
	}
}

struct slot_content binary_slot_content(struct binary *bin, uint64_t slot)
{
	const struct elf_section *const tables[] = { section_find(bin, ".got"),
						     section_find(bin, ".got.plt") };
	if (!section_holds(tables[0], slot) && !section_holds(tables[1], slot))
		return (struct slot_content){ 0 };
	struct linkage *linkage = linkage_of(bin);
	if (!linkage->has_slots) {
		linkage->has_slots = true;
		vec_each (section, &bin->sections) {
			uint32_t type = section->header.sh_type;
			if ((type == SHT_RELA || type == SHT_REL) &&
			    section->header.sh_flags & SHF_ALLOC)
				index_slots(bin, section, tables);
		}
	}
	const struct slot_content *content = slot_contents_find(&linkage->slots, slot);
	return content ? *content : (struct slot_content){ .address = stored_word(bin, slot) };
}

static void index_exports(struct binary *bin, struct exports *exports)
{
	struct symbol_table table = symbol_table_of(bin, section_of_type(bin, SHT_DYNSYM));
	for (size_t i = 0; i < table.count; i++) {
		struct elf_symbol symbol = symbol_table_get(&table, i);
		if (symbol.section == SHN_UNDEF || GELF_ST_BIND(symbol.info) == STB_LOCAL)
			continue;
		struct export *export = &exports_insert(exports, symbol.name, NULL)->value;
		bool is_function = GELF_ST_TYPE(symbol.info) == STT_FUNC;
		export->kind = MAX(export->kind, is_function ? EXPORT_FUNCTION : EXPORT_OTHER);
		vec_push_in(&bin->arena, &export->addresses, symbol.value);
	}
}

enum export_kind binary_find_export(struct binary *bin, const char *name, struct numbers *out)
{
	struct linkage *linkage = linkage_of(bin);
	if (!linkage->has_exports) {
		linkage->has_exports = true;
		index_exports(bin, &linkage->exports);
	}
	const struct export *export = exports_find(&linkage->exports, name);
	if (!export)
		return EXPORT_NONE;
	vec_each (address, &export->addresses)
		vec_push(out, *address);
	return export->kind;
}
