#include "debuginfo/globals.h"

#include <gelf.h>

#include "base/words.h"
#include "binary/linkage.h"

/* False unless the entry is a variable. */
static bool read_variable(Elf_Scn *table, size_t index, GElf_Sym *out)
{
	return index && gelf_getsym(elf_getdata(table, NULL), (int)index, out) &&
	       GELF_ST_TYPE(out->st_info) == STT_OBJECT;
}

static bool has_name(Elf *elf, Elf_Scn *table, const GElf_Sym *symbol, const char *name)
{
	GElf_Shdr header;
	return gelf_getshdr(table, &header) &&
	       string_equal(elf_strptr(elf, header.sh_link, symbol->st_name), name);
}

/* 0 unless the table defines it. */
static uint64_t exported_address(Elf *elf, Elf_Scn *table, const char *name)
{
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Sym symbol;
	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_shndx != SHN_UNDEF &&
		    has_name(elf, table, &symbol, name))
			return symbol.st_value;
	}
	return 0;
}

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *out)
{
	GElf_Rel plain;
	if (!gelf_getrel(data, index, &plain))
		return gelf_getrela(data, index, out);
	*out = (GElf_Rela){ plain.r_offset, plain.r_info };
	return true;
}

/* The loader may move a library's variable into the program, and leave the original stale. The
 * library's own code finds the live one through a slot of its global offset table, which may go by
 * an alias: `__environ` for `environ`. */
static const struct term *address_through_table(struct binary *bin, struct arena *arena,
						const char *name)
{
	struct section slots;
	if (!binary_section_named(bin, ".got", &slots))
		return NULL;
	Elf *elf = binary_elf(bin);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_RELA && header.sh_type != SHT_REL) ||
		    !(header.sh_flags & SHF_ALLOC))
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		Elf_Scn *table = elf_getscn(elf, header.sh_link);
		uint64_t original = exported_address(elf, table, name);
		GElf_Rela entry;
		for (int i = 0; read_relocation(data, i, &entry); i++) {
			GElf_Sym symbol;
			if (entry.r_offset - slots.address < slots.size && !entry.r_addend &&
			    read_variable(table, GELF_R_SYM(entry.r_info), &symbol) &&
			    (has_name(elf, table, &symbol, name) ||
			     (original && symbol.st_value == original)))
				return term_load(arena, term_address(arena, entry.r_offset),
						 8u * binary_arch(bin)->word_size);
		}
	}
	return NULL;
}

const struct term *data_symbol_address(struct binary *bin, struct arena *arena, const char *name)
{
	const struct term *address = address_through_table(bin, arena, name);
	const struct symbol *best = NULL;
	vec_each (symbol, address ? &(const struct symbols){ 0 } : binary_symbols(bin)) {
		if (symbol->kind == SYMBOL_DATA && starts_with(symbol->name, name) &&
		    strchr("@", symbol->name[strlen(name)]) &&
		    (!best || symbol->binding > best->binding))
			best = symbol;
	}
	return best ? term_address(arena, best->address) : address;
}

static struct global describe(struct program *program, struct arena *arena, const struct die *die)
{
	struct global global = { die_name(die), type_of_entry(&program->types, die) };
	const char *symbol = die_linkage_name(die) ? die_linkage_name(die) : global.name;
	struct expression_site anywhere = { arena, program->info };
	global.location = locate_variable(&anywhere, die, global.type->size, false).location;
	if (!symbol || !die_flag(die, DW_AT_external))
		return global;
	const struct term *address =
		die_has_own(die, DW_AT_declaration) && location_missing_reason(global.location)
			? data_symbol_address(program->bin, arena, symbol)
			: address_through_table(program->bin, arena, symbol);
	if (address)
		global.location = location_in_memory(arena, address);
	else if (die_has_own(die, DW_AT_declaration) && location_missing_reason(global.location))
		global.foreign_symbol = symbol;
	return global;
}

static struct Dwarf_CU *home_unit(const struct die *die)
{
	return die_origin(die).cu; /* with LTO, that of the source rather than that of the code */
}

/* gcc gives thread-local variables no location on arm64. Their symbols have it. */
static void locate_thread_local(struct program *program, struct arena *arena, const struct die *die,
				struct global *global)
{
	const char *name = die_linkage_name(die) ?: global->name, *source = NULL;
	struct die origin = die_origin(die), unit;
	if (!die_flag(die, DW_AT_external)) {
		if (!die_unit(&origin, &unit) || !(source = die_name(&unit)))
			return;
		source = path_base(source);
	}
	struct linked_symbol symbol;
	if (!name || !binary_thread_local_named(program->bin, name, source, &symbol) ||
	    symbol.size != type_complete(global->type)->size)
		return;
	global->foreign_symbol = NULL;
	global->location = location_in_memory(
		arena, term_operation(arena, OP_ADD, term_context(arena, CONTEXT_TLS_BLOCK),
				      term_constant(arena, symbol.value)));
}

bool global_choose(struct program *program, struct arena *arena, const struct scope *scope,
		   const struct skimmed_list *found, struct global *out)
{
	enum { NONE, DECLARED, FOREIGN_STATIC, EXTERNAL, OWN_GONE, OWN } best = NONE;
	struct die function = scope ? scope->function.die : (struct die){ 0 }, chosen = { 0 };
	size_t foreign_statics = 0;
	bool is_defined = false;
	vec_each (entry, found) {
		struct die die;
		if (!skimmed_die(entry, &die) ||
		    (die_tag(&die) == DW_TAG_member && !entry->is_declaration))
			continue;
		bool own =
			scope && (home_unit(&die) == home_unit(&function) || die.cu == function.cu);
		bool external = die_flag(&die, DW_AT_external);
		unsigned rank = entry->is_concrete ? (own	 ? OWN
						      : external ? EXTERNAL
								 : FOREIGN_STATIC)
				: own && !external ? OWN_GONE
						   : DECLARED;
		foreign_statics += rank == FOREIGN_STATIC;
		is_defined |= external && !entry->is_declaration;
		if (rank > best) {
			best = rank;
			chosen = die;
		}
	}
	if (best == NONE)
		return false;
	*out = describe(program, arena, &chosen);
	if ((is_defined || !out->foreign_symbol) && !die_has(&chosen, DW_AT_location) &&
	    location_missing_reason(out->location))
		locate_thread_local(program, arena, &chosen, out);
	out->is_ambiguous = best == FOREIGN_STATIC && foreign_statics > 1;
	return true;
}

static void add_globals(struct program *program, struct arena *arena, const struct die *parent,
			unsigned depth, struct globals *out)
{
	die_each_child (child, parent) {
		if (die_tag(&child) == DW_TAG_namespace && depth < DIE_MAX_DEPTH)
			add_globals(program, arena, &child, depth + 1, out);
		else if (die_tag(&child) == DW_TAG_variable && die_name(&child))
			vec_push(out, describe(program, arena, &child));
	}
}

void globals_in_unit(struct program *program, struct arena *arena, const struct scope *scope,
		     struct globals *out)
{
	struct die holder = scope->function.holder, root;
	if (die_unit(&holder, &root))
		add_globals(program, arena, &root, 0, out);
}
