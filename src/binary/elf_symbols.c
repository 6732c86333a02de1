/* Gathering a binary's symbols from all the tables that it has. */
#include "base/table.h"
#include "base/words.h"
#include "binary/go_table.h"
#include "binary/internal.h"

#define VERSION_HIDDEN 0x8000 /* in .gnu.version: not the default */
/* In a stripped file, nameless functions may follow one without a size, such as s390x's _start. */
#define STRIPPED_REACH 96
#define SYMBOLS_PER_RELEASE 32768

DEFINE_NUMBER_TABLE(version_names, const char *)

static void read_version_names(const struct binary *bin, struct version_names *out)
{
	const struct elf_section *section = section_of_type(bin, SHT_GNU_verdef);
	if (!section)
		return;
	struct bytes strings = string_table_of(bin, section->header.sh_link);
	for (struct cursor next = binary_cursor(bin, section->stored); !next.failed;) {
		struct cursor definition = next, names = next;
		cursor_take(&definition, offsetof(Elf64_Verdef, vd_ndx), 1);
		uint16_t index = cursor_u16(&definition);
		cursor_take(&definition, sizeof(uint16_t) + sizeof(uint32_t), 1); /* count, hash */
		cursor_take(&names, cursor_u32(&definition), 1);
		version_names_insert(out, index, NULL)->value =
			string_table_get(strings, cursor_u32(&names));
		uint32_t step = cursor_u32(&definition);
		if (!step)
			break;
		cursor_take(&next, step, 1);
	}
}

static bool names_nothing(const struct binary *bin, const struct elf_symbol *symbol)
{
	const char *prefix = bin->arch ? bin->arch->mapping_symbol_prefix : NULL;
	if (GELF_ST_TYPE(symbol->info) != STT_NOTYPE)
		return !*symbol->name;
	return !*symbol->name || starts_with(symbol->name, ".L") ||
	       (prefix && starts_with(symbol->name, prefix));
}

static bool convert(const struct binary *file, const struct elf_symbol *symbol, struct symbol *out)
{
	if (symbol->section == SHN_UNDEF || symbol->section >= SHN_LORESERVE ||
	    symbol->section >= file->sections.count || names_nothing(file, symbol))
		return false;
	const GElf_Shdr *section = &file->sections.at[symbol->section].header;
	if (!(section->sh_flags & SHF_ALLOC))
		return false;
	uint8_t binding = GELF_ST_BIND(symbol->info);
	*out = (struct symbol){
		.address = symbol->value + (binary_is_relocatable(file) ? section->sh_addr : 0),
		.size = symbol->size,
		.name = symbol->name,
		.binding = binding == STB_LOCAL	 ? SYMBOL_LOCAL
			   : binding == STB_WEAK ? SYMBOL_WEAK
						 : SYMBOL_GLOBAL,
	};
	if (file->arch && file->arch->local_entry_offset)
		out->local_entry = (uint8_t)file->arch->local_entry_offset(symbol->other);
	switch (GELF_ST_TYPE(symbol->info)) {
	case STT_FUNC:
		out->kind = SYMBOL_FUNCTION;
		return true;
	case STT_GNU_IFUNC:
		out->kind = SYMBOL_IFUNC;
		return true;
	case STT_NOTYPE:
		out->kind = section->sh_flags & SHF_EXECINSTR ? SYMBOL_LABEL : SYMBOL_DATA;
		return true;
	case STT_OBJECT:
		out->kind = SYMBOL_DATA;
		return true;
	default:
		return false;
	}
}

/* Each name is looked at once, and a large file has tens of megabytes of them. */
static struct elf_symbol pass_symbol(struct binary *bin, const struct symbol_table *table,
				     size_t index)
{
	if (index && index % SYMBOLS_PER_RELEASE == 0)
		binary_release_pages(bin);
	return symbol_table_get(table, index);
}

static void add_symtab(struct binary *bin, const struct binary *file)
{
	struct symbol_table table = symbol_table_of(file, section_of_type(file, SHT_SYMTAB));
	vec_reserve(&bin->symbols, table.count);
	for (size_t i = 0; i < table.count; i++) {
		struct elf_symbol entry = pass_symbol(bin, &table, i);
		bin->symbols.count += convert(file, &entry, &bin->symbols.at[bin->symbols.count]);
	}
}

static void add_dynsym(struct binary *bin)
{
	struct symbol_table table = symbol_table_of(bin, section_of_type(bin, SHT_DYNSYM));
	const struct elf_section *section = section_of_type(bin, SHT_GNU_versym);
	struct cursor versions =
		binary_cursor(bin, section ? section->stored : (struct bytes){ 0 });
	AUTO(version_names) names = { 0 };
	read_version_names(bin, &names);
	for (size_t i = 0; i < table.count; i++) {
		struct elf_symbol entry = pass_symbol(bin, &table, i);
		uint16_t version = cursor_u16(&versions);
		struct symbol symbol;
		if (!convert(bin, &entry, &symbol))
			continue;
		const char **old = version & VERSION_HIDDEN
					   ? version_names_find(&names, version ^ VERSION_HIDDEN)
					   : NULL;
		if (old)
			symbol.name = arena_printf(&bin->arena, "%.*s@%.*s", MADE_NAME_LIMIT,
						   symbol.name, MADE_NAME_LIMIT, *old);
		vec_push(&bin->symbols, symbol);
	}
}

static void add_go_functions(struct binary *bin)
{
	struct go_table table = go_table_of(bin);
	struct go_function function;
	for (size_t i = 0; i < table.count; i++) {
		if (go_function_by_index(&table, i, &function) && *function.name)
			vec_push(&bin->symbols, (struct symbol){ function.address, function.size,
								 function.name, SYMBOL_FUNCTION });
	}
}

static const struct binary *file_with_symtab(struct binary *bin)
{
	/* A partly stripped file keeps some symbols, and links to the rest. */
	if (binary_has_symtab(bin) &&
	    (binary_has_dwarf(bin) || !section_find(bin, ".gnu_debuglink")))
		return bin;
	const struct binary *separate = binary_separate_file(bin);
	if (separate && binary_has_symtab(separate))
		return separate;
	const struct elf_section *packed = section_find(bin, ".gnu_debugdata");
	if (packed && !binary_has_symtab(bin) &&
	    error_tolerate(binary_open_image(bin->path, packed->stored, NULL, &bin->mini_debug)))
		return bin->mini_debug;
	return bin;
}

/* A symbol with no size ends with its alias or the function around it; or else at the next
 * symbol, or the end of its section; but within `reach` bytes. */
static void fill_sizes(struct binary *bin, uint64_t reach)
{
	struct symbol *at = bin->symbols.at;
	struct section section = { 0 };
	uint64_t covered_to = 0;
	for (size_t i = 0, next = 0; i < bin->symbols.count; i++) {
		uint64_t address = at[i].address;
		if (at[i].size) {
			covered_to = MAX(covered_to, address + at[i].size);
			continue;
		}
		if (address - section.address >= section.size &&
		    !binary_section_at(bin, address, &section))
			continue;
		while (next < bin->symbols.count && at[next].address <= address)
			next++;
		uint64_t end = covered_to > address ? covered_to : section.address + section.size;
		if (next < bin->symbols.count)
			end = MIN(end, at[next].address);
		at[i].size = MIN(end - address, reach);
	}
}

const struct symbols *binary_symbols(struct binary *bin)
{
	if (!bin->loaded_symbols) {
		bin->loaded_symbols = true;
		add_symtab(bin, file_with_symtab(bin));
		bool is_stripped = !bin->symbols.count;
		if (is_stripped)
			add_go_functions(bin);
		add_dynsym(bin);
		plt_add_symbols(bin, &bin->symbols);
		symbols_sort(&bin->symbols);
		fill_sizes(bin, is_stripped ? STRIPPED_REACH : UINT64_MAX);
	}
	return &bin->symbols;
}
