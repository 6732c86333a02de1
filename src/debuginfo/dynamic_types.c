#include "debuginfo/dynamic_types.h"

#include "arch/arch.h"
#include "base/words.h"
#include "binary/symbols.h"
#include "debuginfo/expression.h"
#include "debuginfo/libdw.h"
#include "debuginfo/skim.h"
#include "debuginfo/type_sources.h"

#define GO_KIND_MASK 31
#define GO_DIRECT 32 /* beside the kind; since Go 1.26, among the flags */
#define VTABLE_SUFFIX ">::{vtable}"

unsigned go_kind_of(const struct type *type)
{
	return type->die.addr ? (unsigned)die_number(&type->die, GO_AT_KIND, 0) : 0;
}

struct type *type_of_dynamic(struct types *types, const struct dynamic_type *dynamic)
{
	return type_from_dwarf(types, &dynamic->die, die_language(&dynamic->die));
}

static struct cursor cursor_at(struct types *types, uint64_t address)
{
	return cursor_over(binary_bytes_at(debuginfo_binary(types->info), address),
			   debuginfo_is_swapped(types->info));
}

/* False unless the record in the file agrees with the debug info. */
static bool read_go_type(struct types *types, uint64_t start, struct dynamic_type *type)
{
	unsigned word = types->word_size;
	struct cursor c = cursor_at(types, type->address);
	cursor_take(&c, GO_TYPE_FLAGS(word), 1);
	uint64_t flags = cursor_unsigned(&c, 1);
	cursor_take(&c, 2, 1);
	uint64_t kind = cursor_unsigned(&c, 1);
	cursor_take(&c, 2, word);
	struct cursor name = cursor_at(types, start + cursor_unsigned(&c, 4));
	cursor_take(&name, 1, 1);
	uint64_t size = cursor_uleb(&name), star = flags >> GO_EXTRA_STAR_BIT & 1;
	const char *text = (const char *)cursor_take(&name, size, 1);
	if (c.failed || name.failed || size <= star ||
	    (kind & GO_KIND_MASK) != die_number(&type->die, GO_AT_KIND, 0))
		return false;
	type->name = arena_strndup(&types->arena, text + star, size - star);
	type->is_direct = (flags | kind) & GO_DIRECT;
	return true;
}

static void add_go_types(struct types *types, const struct die *unit, struct dynamic_types *out)
{
	die_each_child (child, unit) {
		Dwarf_Attribute attribute;
		struct dynamic_type type = { .die = child };
		if (dwarf_formaddr(dwarf_attr(LIBDW(&child), GO_AT_RUNTIME_TYPE, &attribute),
				   &type.address) != 0 ||
		    !type.address)
			continue;
		/* Some releases give an address, and others an offset. */
		if (type.address < out->end - out->start)
			type.address += out->start;
		if (read_go_type(types, out->start, &type))
			vec_push_in(&types->arena, out, type);
	}
}

const struct dynamic_types *go_runtime_types(struct types *types)
{
	if (types->go_types)
		return types->go_types;
	struct dynamic_types *all = ARENA_NEW(&types->arena, struct dynamic_types);
	types->go_types = all;
	vec_each (symbol, binary_symbols(debuginfo_binary(types->info))) {
		if (strcmp(symbol->name, "runtime.types") == 0)
			all->start = symbol->address;
		else if (strcmp(symbol->name, "runtime.etypes") == 0)
			all->end = symbol->address;
	}
	Dwarf_Die root;
	for (Dwarf_CU *unit = NULL; all->start && all->start < all->end &&
				    dwarf_get_units(debuginfo_dwarf(types->info), unit, &unit, NULL,
						    NULL, &root, NULL) == 0;) {
		struct die die;
		/* The linker puts all types in one of the runtime's units. */
		if (root.addr && die_from_libdw(&root, &die) &&
		    string_equal(die_name(&die), "runtime"))
			add_go_types(types, &die, all);
	}
	return all;
}

/* The symbol of each pair's table of methods is go:itab.TYPE,INTERFACE. */
void go_implementers(struct types *types, const char *interface, struct numbers *positions)
{
	const struct dynamic_types *all = go_runtime_types(types);
	vec_each (symbol, binary_symbols(debuginfo_binary(types->info))) {
		const char *pair = symbol->name;
		if ((!skip_prefix(&pair, "go:itab.") && !skip_prefix(&pair, "go.itab.")) ||
		    strlen(pair) <= strlen(interface) || !ends_with(pair, interface))
			continue;
		size_t size = strlen(pair) - strlen(interface) - 1;
		for (size_t i = 0; pair[size] == ',' && i < all->count; i++) {
			const char *name = die_name(&all->at[i].die) ?: "";
			if (strncmp(name, pair, size) == 0 && !name[size])
				vec_push(positions, i);
		}
	}
}

/* The variable is named <TYPE as TRAIT>::{vtable}. */
static const char *trait_of(struct arena *arena, const char *name)
{
	size_t depth = 0;
	for (const char *at = name; *at && ends_with(name, VTABLE_SUFFIX); at++) {
		depth += (size_t)((*at == '<') - (*at == '>' && at > name && at[-1] != '-'));
		const char *trait = at;
		if (depth == 1 && skip_prefix(&trait, " as "))
			return arena_strndup(arena, trait, strlen(trait) - strlen(VTABLE_SUFFIX));
	}
	return NULL;
}

static bool read_vtable(struct types *types, struct arena *scratch, const struct die *variable,
			struct dynamic_type *out)
{
	struct expression_site anywhere = { scratch, types->info };
	const struct location *location = locate_variable(&anywhere, variable, 0, false).location;
	if (!location_is_static(location) || !die_reference(variable, DW_AT_type, &out->die) ||
	    !die_reference(&out->die, DW_AT_containing_type, &out->die))
		return false;
	out->address = location->at->term->number;
	out->name = trait_of(&types->arena, die_name(variable) ?: "");
	return out->name && range_is_live(out->address, out->address + 1);
}

static int compare_addresses(const void *one, const void *other)
{
	const struct dynamic_type *a = one, *b = other;
	return (a->address > b->address) - (a->address < b->address);
}

/* Each unit describes a type anew. */
static bool are_of_one_type(struct types *types, const struct dynamic_type *a,
			    const struct dynamic_type *b)
{
	return strcmp(type_qualified_name(type_of_dynamic(types, a)),
		      type_qualified_name(type_of_dynamic(types, b))) == 0;
}

const struct dynamic_types *rust_vtables(struct types *types)
{
	if (types->rust_vtables)
		return types->rust_vtables;
	struct dynamic_types *kept = ARENA_NEW(&types->arena, struct dynamic_types), all = { 0 };
	types->rust_vtables = kept;
	AUTO(arena) scratch = { 0 };
	AUTO(skimmed_list) found = { 0 };
	const char *pattern = "*" VTABLE_SUFFIX;
	skim(types->info, &(struct skim_query){ SKIM_VARIABLES, { &pattern, 1 }, .globs = true },
	     &scratch, &found);
	vec_each (entry, &found) {
		struct die variable;
		struct dynamic_type vtable = { 0 };
		if (skimmed_die(entry, &variable) &&
		    read_vtable(types, &scratch, &variable, &vtable))
			vec_push_in(&scratch, &all, vtable);
	}
	if (all.count)
		qsort(all.at, all.count, sizeof *all.at, compare_addresses);
	for (size_t first = 0, end; first < all.count; first = end) {
		bool is_shared = false;
		for (end = first + 1;
		     end < all.count && all.at[end].address == all.at[first].address; end++)
			is_shared |= !are_of_one_type(types, &all.at[first], &all.at[end]);
		for (size_t i = first; !is_shared && i < end; i++) {
			if (i == first || strcmp(all.at[i].name, all.at[i - 1].name) != 0)
				vec_push_in(&types->arena, kept, all.at[i]);
		}
	}
	return kept;
}
