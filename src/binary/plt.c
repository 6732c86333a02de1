/* Naming PLT stubs. Their order says nothing certain, so each is decoded to find the slot that it
 * jumps through, and the slot's relocation gives the name. */
#include <inttypes.h>

#include "base/table.h"
#include "binary/internal.h"

struct slot {
	const char *target; /* NULL until a relocation names it */
	const char *stub_name;
};

struct found_stub {
	uint64_t address;
	struct plt_stub stub;
};

DEFINE_NUMBER_TABLE(slots, struct slot)
DEFINE_VEC(found_stubs, struct found_stub)

static void find_stubs(const struct binary *bin, const struct plt_format *format,
		       const struct elf_section *section, struct found_stubs *out)
{
	const struct elf_section *got = section_find(bin, ".got.plt") ?: section_find(bin, ".got");
	if (!section || !(section->header.sh_flags & SHF_EXECINSTR))
		return;
	for (size_t offset = 0; offset < section->stored.size;) {
		struct bytes code = { section->stored.at + offset, section->stored.size - offset };
		struct found_stub found = { .address = section->header.sh_addr + offset };
		if (format->decode(code, found.address, got ? got->header.sh_addr : 0,
				   &found.stub)) {
			vec_push(out, found);
			offset += found.stub.size;
		} else {
			offset += format->alignment;
		}
	}
}

/* A slot that an IFUNC's resolver fills has no symbol, only that resolver's address. */
static const char *resolver_name(struct binary *bin, const struct symbols *ifuncs, uint64_t address)
{
	size_t found = PARTITION_POINT(i, ifuncs->count, ifuncs->at[i].address < address);
	if (found < ifuncs->count && ifuncs->at[found].address == address)
		return ifuncs->at[found].name;
	return arena_printf(&bin->arena, "*ABS*+0x%" PRIx64, address);
}

static void name_slots(struct binary *bin, const struct elf_section *relocations,
		       const struct symbols *ifuncs, struct slots *slots)
{
	if (!relocations)
		return;
	struct symbol_table table = symbol_table_of(bin, section_of_type(bin, SHT_DYNSYM));
	for (struct cursor c = binary_cursor(bin, relocations->stored); c.left && !c.failed;) {
		struct relocation relocation = relocation_read(bin, relocations, &c);
		struct slot *slot = slots_find(slots, relocation.place);
		if (slot && !slot->target && !c.failed)
			slot->target = relocation.symbol
					       ? symbol_table_get(&table, relocation.symbol).name
					       : resolver_name(bin, ifuncs, relocation.addend);
	}
}

static void name_all_slots(struct binary *bin, const struct symbols *symbols, struct slots *slots)
{
	static const char *const sections[] = { ".rela.plt", ".rela.iplt", ".rela.dyn", ".rel.plt",
						".rel.dyn" };
	struct symbols ifuncs = { 0 };
	vec_each (symbol, symbols) {
		if (symbol->kind == SYMBOL_IFUNC)
			vec_push(&ifuncs, *symbol);
	}
	symbols_sort(&ifuncs);
	for (size_t i = 0; i < COUNT(sections); i++)
		name_slots(bin, section_find(bin, sections[i]), &ifuncs, slots);
	free(ifuncs.at);
}

void plt_add_symbols(struct binary *bin, struct symbols *symbols)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	const struct plt_format *format = bin->arch ? &bin->arch->plt : NULL;
	if (!format || !format->decode || binary_is_relocatable(bin))
		return;
	AUTO(found_stubs) stubs = { 0 };
	for (size_t i = 0; i < COUNT(sections); i++)
		find_stubs(bin, format, section_find(bin, sections[i]), &stubs);
	if (format->among_code) {
		find_stubs(bin, format, section_find(bin, ".init"), &stubs);
		find_stubs(bin, format, section_find(bin, ".text"), &stubs);
	}
	if (!stubs.count)
		return;

	AUTO(slots) slots = { 0 };
	vec_each (found, &stubs)
		slots_insert(&slots, found->stub.slot, NULL);
	name_all_slots(bin, symbols, &slots);
	vec_each (found, &stubs) {
		struct slot *slot = slots_find(&slots, found->stub.slot);
		if (!slot->target || !*slot->target)
			continue;
		int length = (int)MIN(strcspn(slot->target, "@"), MADE_NAME_LIMIT);
		if (!slot->stub_name)
			slot->stub_name =
				arena_printf(&bin->arena, "%.*s@plt", length, slot->target);
		vec_push(symbols, (struct symbol){ .address = found->address,
						   .size = found->stub.size,
						   .name = slot->stub_name,
						   .kind = SYMBOL_PLT,
						   .binding = SYMBOL_GLOBAL });
	}
}
