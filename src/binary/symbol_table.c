/* ELF's symbol, string and relocation tables, of either class and byte order, read in place. */
#include "binary/internal.h"

struct bytes string_table_of(const struct binary *bin, size_t index)
{
	if (index >= bin->sections.count || !bin->sections.at[index].stored.size)
		return (struct bytes){ 0 };
	struct bytes stored = bin->sections.at[index].stored;
	const uint8_t *last = memrchr(stored.at, '\0', stored.size);
	return (struct bytes){ stored.at, last ? (size_t)(last - stored.at) + 1 : 0 };
}

const char *string_table_get(struct bytes strings, uint64_t offset)
{
	return offset < strings.size ? (const char *)strings.at + offset : "";
}

static size_t entry_size(const struct binary *bin)
{
	return binary_word_size(bin) == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

struct symbol_table symbol_table_of(const struct binary *bin, const struct elf_section *section)
{
	if (!section)
		return (struct symbol_table){ .bin = bin };
	return (struct symbol_table){
		.bin = bin,
		.entries = section->stored,
		.names = string_table_of(bin, section->header.sh_link),
		.count = section->stored.size / entry_size(bin),
	};
}

struct elf_symbol symbol_table_get(const struct symbol_table *table, uint64_t index)
{
	struct cursor c = binary_cursor(table->bin, table->entries);
	bool wide = binary_word_size(table->bin) == 8;
	cursor_take(&c, index, entry_size(table->bin));
	struct elf_symbol symbol = { .name = string_table_get(table->names, cursor_u32(&c)) };
	if (!wide) {
		symbol.value = cursor_u32(&c);
		symbol.size = cursor_u32(&c);
	}
	symbol.info = cursor_u8(&c);
	symbol.other = cursor_u8(&c);
	symbol.section = cursor_u16(&c);
	if (wide) {
		symbol.value = cursor_u64(&c);
		symbol.size = cursor_u64(&c);
	}
	return c.failed ? (struct elf_symbol){ .name = "" } : symbol;
}

struct relocation relocation_read(const struct binary *bin, const struct elf_section *section,
				  struct cursor *c)
{
	size_t word = binary_word_size(bin);
	unsigned type_bits = word == 8 ? 32 : 8;
	uint64_t place = cursor_unsigned(c, word), info = cursor_unsigned(c, word);
	return (struct relocation){ place, info >> type_bits, low_bits(info, type_bits),
				    section->header.sh_type == SHT_RELA ? cursor_unsigned(c, word)
									: 0 };
}
