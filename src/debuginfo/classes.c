#include "debuginfo/classes.h"

#include "base/text.h"
#include "base/words.h"
#include "binary/symbols.h"
#include "debuginfo/skim.h"
#include "debuginfo/type_sources.h"

#define ANONYMOUS "(anonymous namespace)::"
#define MAX_ANCESTORS 256 /* that one search visits: damaged classes may be circular */

struct class_entry {
	const char *name;
	const struct symbol *table;
	struct die die; /* its definition; or none */
	bool has_namesake; /* in another unit's anonymous namespace */
};

DEFINE_VEC(class_entries, struct class_entry)
DEFINE_STRING_TABLE(class_positions, size_t)

/* It lives in the arena of its types. */
struct class_index {
	struct class_entries entries;
	struct class_positions by_name, by_tag;
};

void class_index_drop(struct class_index *index)
{
	class_positions_drop(&index->by_name);
	class_positions_drop(&index->by_tag);
}

const char *class_of_virtual_table(struct arena *arena, const char *symbol)
{
	if (!starts_with(symbol, "_ZTV"))
		return NULL;
	const char *name =
		demangle(arena, arena_strndup(arena, symbol, strcspn(symbol, ".@")), DEMANGLE_NAME);
	return skip_prefix(&name, "vtable for ") ? name : NULL;
}

static const char *plain_name(struct arena *arena, const char *name)
{
	char *copy = arena_strdup(arena, name), *to = copy;
	while (*name) {
		if (!skip_prefix(&name, " ") && !skip_prefix(&name, ANONYMOUS))
			*to++ = *name++;
	}
	*to = '\0';
	return copy;
}

bool class_names_agree(const char *a, const char *b)
{
	AUTO(arena) scratch = { 0 };
	return strcmp(plain_name(&scratch, a), plain_name(&scratch, b)) == 0;
}

static void add_tables(struct types *types, struct class_index *index, struct strings *stems)
{
	struct arena *arena = &types->arena;
	vec_each (symbol, binary_symbols(debuginfo_binary(types->info))) {
		const char *name = symbol->kind == SYMBOL_DATA
					   ? class_of_virtual_table(arena, symbol->name)
					   : NULL;
		if (!name)
			continue;
		bool is_new;
		size_t *position =
			&class_positions_insert(&index->by_name, plain_name(arena, name), &is_new)
				 ->value;
		if (!is_new) {
			struct class_entry *first = &index->entries.at[*position];
			first->has_namesake |= first->table->address != symbol->address;
			continue;
		}
		*position = index->entries.count;
		vec_push_in(arena, &index->entries, (struct class_entry){ name, symbol });
		const char *last = name_last_part(name);
		vec_push(stems, arena_strndup(arena, last, strcspn(last, "<")));
	}
}

/* Compilers spell template arguments as they please, but a method's mangled name is the ABI's. */
static const char *name_by_methods(struct arena *arena, const struct die *class)
{
	die_each_child (child, class) {
		const char *mangled =
			die_tag(&child) == DW_TAG_subprogram ? die_linkage_name(&child) : NULL;
		if (!mangled || starts_with(die_name(&child) ?: "", "operator"))
			continue;
		const char *method = demangle(arena, mangled, DEMANGLE_NAME);
		const char *last = name_last_part(method);
		if (last != method)
			return arena_strndup(arena, method, (size_t)(last - method) - 2);
	}
	return "";
}

static size_t *position_of(struct class_index *index, struct arena *scratch, const char *name)
{
	return class_positions_find(&index->by_name, plain_name(scratch, name));
}

static void add_definition(struct class_index *index, struct arena *scratch,
			   const struct skimmed *found)
{
	size_t *position = position_of(index, scratch, found->name);
	struct die die;
	if ((position && index->entries.at[*position].die.addr) || !skimmed_die(found, &die) ||
	    !die_has_own(&die, DW_AT_containing_type))
		return;
	if (!position)
		position = position_of(index, scratch, name_by_methods(scratch, &die))
				   ?: position_of(index, scratch,
						  die_qualified_name(scratch, &die) ?: "");
	if (!position || index->entries.at[*position].has_namesake)
		return;
	index->entries.at[*position].die = die;
	class_positions_insert(&index->by_tag, die_name(&die) ?: "", NULL)->value = *position;
}

static struct class_index *index_of(struct types *types)
{
	if (types->classes)
		return types->classes;
	struct class_index *index = types->classes = ARENA_NEW(&types->arena, struct class_index);
	AUTO(arena) scratch = { 0 };
	AUTO(strings) stems = { 0 };
	AUTO(skimmed_list) found = { 0 };
	add_tables(types, index, &stems);
	strings_sort(&stems);
	if (stems.count)
		skim(types->info, &(struct skim_query){ SKIM_AGGREGATES, stems, .is_sorted = true },
		     &scratch, &found);
	vec_each (entry, &found) {
		if (!entry->is_declaration && !entry->holder)
			add_definition(index, &scratch, entry);
	}
	return index;
}

bool type_is_polymorphic(struct type *type)
{
	if (type->kind != TYPE_STRUCT || type->language != LANGUAGE_CPP || !type->tag ||
	    !type_complete(type)->die.addr)
		return false;
	return type->is_declaration ? type->has_virtual_table
				    : die_has_own(&type->die, DW_AT_containing_type);
}

struct ancestry {
	struct class_index *index;
	const struct type *base;
	unsigned visits;
};

/* It goes by tags alone, which is cheap. A class too many does no harm: its virtual table never
 * turns up. */
static bool may_derive(struct ancestry *search, struct die class)
{
	for (unsigned i = 0; i < DIE_MAX_DEPTH && die_tag(&class) == DW_TAG_typedef; i++)
		die_reference(&class, DW_AT_type, &class);
	die_reference(&class, DW_AT_signature, &class);
	const char *tag = die_name(&class) ?: "";
	if (strcmp(tag, search->base->tag) == 0)
		return true;
	if (++search->visits > MAX_ANCESTORS)
		return false;
	if (die_has_own(&class, DW_AT_declaration)) {
		size_t *position = class_positions_find(&search->index->by_tag, tag);
		/* A library's class, such as std::runtime_error, may derive from another. */
		if (!position)
			return search->base->is_declaration || search->base->is_of_library;
		class = search->index->entries.at[*position].die;
	}
	die_each_child (child, &class) {
		struct die parent;
		if (die_tag(&child) == DW_TAG_inheritance &&
		    die_reference(&child, DW_AT_type, &parent) && may_derive(search, parent))
			return true;
	}
	return false;
}

void classes_derived_from(struct types *types, struct type *base, size_t most, struct arena *arena,
			  struct derived_classes *out)
{
	if (!types->info)
		return;
	struct class_index *index = index_of(types);
	vec_each (entry, &index->entries) {
		if (entry->die.addr &&
		    (out->count < most || string_equal(die_name(&entry->die), base->tag)) &&
		    may_derive(&(struct ancestry){ index, base }, entry->die))
			vec_push_in(arena, out,
				    (struct derived_class){
					    entry->name,
					    type_from_dwarf(types, &entry->die, LANGUAGE_CPP),
					    entry->table->address, entry->table->size });
	}
}
