#include "binary/linkage.h"

#include "base/table.h"
#include "binary/internal.h"

struct export
{
	struct numbers addresses;
	enum export_kind kind;
	struct linked_symbol variable, function;
};

DEFINE_NUMBER_TABLE(slot_contents, struct slot_content)
DEFINE_STRING_TABLE(exports, struct export)

struct linkage {
	bool has_slots, has_exports, has_linked;
	struct linked_slots linked; /* in the binary's arena */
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
		else if (relocation.type == bin->arch->plt.resolver_relocation)
			content->resolver = relocation.addend;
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

static struct linked_symbol linked_symbol_of(struct elf_symbol symbol)
{
	return (struct linked_symbol){ symbol.name, symbol.value, symbol.size,
				       .is_defined = symbol.section != SHN_UNDEF,
				       .is_thread_local = GELF_ST_TYPE(symbol.info) == STT_TLS };
}

static void index_exports(struct binary *bin, struct exports *exports)
{
	struct symbol_table table = symbol_table_of(bin, section_of_type(bin, SHT_DYNSYM));
	for (size_t i = 0; i < table.count; i++) {
		struct elf_symbol symbol = symbol_table_get(&table, i);
		if (symbol.section == SHN_UNDEF || GELF_ST_BIND(symbol.info) == STB_LOCAL)
			continue;
		struct export *export = &exports_insert(exports, symbol.name, NULL)->value;
		unsigned type = GELF_ST_TYPE(symbol.info);
		enum export_kind kind = type == STT_FUNC	? EXPORT_FUNCTION
					: type == STT_GNU_IFUNC ? EXPORT_IFUNC
								: EXPORT_OTHER;
		export->kind = MAX(export->kind, kind);
		vec_push_in(&bin->arena, &export->addresses, symbol.value);
		/* The name of a version is an object too, but has no size. */
		if ((type == STT_OBJECT || type == STT_TLS) && symbol.size)
			export->variable = linked_symbol_of(symbol);
		if (type == STT_FUNC)
			export->function = linked_symbol_of(symbol);
	}
}

static const struct export *export_named(struct binary *bin, const char *name)
{
	struct linkage *linkage = linkage_of(bin);
	if (!linkage->has_exports) {
		linkage->has_exports = true;
		index_exports(bin, &linkage->exports);
	}
	return exports_find(&linkage->exports, name);
}

enum export_kind binary_find_export(struct binary *bin, const char *name, struct numbers *out)
{
	const struct export *export = export_named(bin, name);
	if (!export)
		return EXPORT_NONE;
	vec_each (address, &export->addresses)
		vec_push(out, *address);
	return export->kind;
}

bool binary_exported_variable(struct binary *bin, const char *name, struct linked_symbol *out)
{
	const struct export *export = export_named(bin, name);
	*out = export ? export->variable : (struct linked_symbol){ 0 };
	return out->name;
}

bool binary_exported_function(struct binary *bin, const char *name, struct linked_symbol *out)
{
	const struct export *export = export_named(bin, name);
	*out = export ? export->function : (struct linked_symbol){ 0 };
	return out->name;
}

bool binary_thread_local_named(struct binary *bin, const char *name, const char *source,
			       struct linked_symbol *out)
{
	const struct binary *holder = binary_has_symtab(bin) ? bin : binary_separate_file(bin);
	struct symbol_table table = { 0 };
	if (holder)
		table = symbol_table_of(holder, section_of_type(holder, SHT_SYMTAB));
	const char *file = ""; /* that the local symbols from here on came from */
	size_t count = 0;
	for (size_t i = 0; i < table.count; i++) {
		struct elf_symbol symbol = symbol_table_get(&table, i);
		if (GELF_ST_TYPE(symbol.info) == STT_FILE)
			file = symbol.name;
		if (GELF_ST_TYPE(symbol.info) != STT_TLS || symbol.section == SHN_UNDEF ||
		    strcmp(symbol.name, name) != 0)
			continue;
		if (source && (GELF_ST_BIND(symbol.info) != STB_LOCAL || strcmp(file, source) != 0))
			continue;
		*out = linked_symbol_of(symbol);
		if (!source && GELF_ST_BIND(symbol.info) != STB_LOCAL)
			return true;
		count++; /* the linker makes a hidden variable local */
	}
	return count == 1;
}

/* On ppc64, .plt is a table of addresses too. */
static void add_linked_slots(struct binary *bin, const struct elf_section *relocations,
			     struct linked_slots *out)
{
	const struct elf_section *got = section_find(bin, ".got"), *plt = section_find(bin, ".plt"),
				 *lazy = section_find(bin, ".got.plt");
	struct symbol_table symbols = symbol_table_of(bin, section_of_type(bin, SHT_DYNSYM));
	for (struct cursor c = binary_cursor(bin, relocations->stored); c.left && !c.failed;) {
		struct relocation relocation = relocation_read(bin, relocations, &c);
		struct linked_slot slot = { relocation.place, relocation.type, relocation.addend,
					    .may_be_lazy = strstr(relocations->name, ".plt") };
		if (c.failed ||
		    !(section_holds(got, slot.address) || section_holds(plt, slot.address) ||
		      section_holds(lazy, slot.address)))
			continue;
		if (relocation.symbol)
			slot.symbol =
				linked_symbol_of(symbol_table_get(&symbols, relocation.symbol));
		vec_push_in(&bin->arena, out, slot);
	}
}

const struct linked_slots *binary_linked_slots(struct binary *bin)
{
	struct linkage *linkage = linkage_of(bin);
	if (linkage->has_linked)
		return &linkage->linked;
	linkage->has_linked = true;
	vec_each (section, &bin->sections) {
		uint32_t type = section->header.sh_type;
		if ((type == SHT_RELA || type == SHT_REL) && section->header.sh_flags & SHF_ALLOC)
			add_linked_slots(bin, section, &linkage->linked);
	}
	return &linkage->linked;
}

bool binary_tls_segment(struct binary *bin, struct tls_segment *out)
{
	GElf_Phdr header;
	for (int i = 0; gelf_getphdr(bin->elf, i, &header); i++) {
		*out = (struct tls_segment){ header.p_vaddr, header.p_memsz, header.p_align ?: 1 };
		if (header.p_type == PT_TLS)
			return !(out->alignment & (out->alignment - 1));
	}
	return false;
}

bool binary_is_program(struct binary *bin)
{
	const struct elf_section *dynamic = section_of_type(bin, SHT_DYNAMIC);
	struct cursor c = binary_cursor(bin, dynamic ? dynamic->stored : (struct bytes){ 0 });
	while (c.left && !c.failed) {
		uint64_t tag = cursor_unsigned(&c, binary_word_size(bin));
		uint64_t value = cursor_unsigned(&c, binary_word_size(bin));
		if (tag == DT_DEBUG || (tag == DT_FLAGS_1 && value & DF_1_PIE))
			return true;
	}
	return binary_is_fixed(bin);
}
