/* Finding the definition of a struct that a unit only declares. Compilers describe a C++ class
 * only where its virtual table or its constructors are, which may be in another file. */
#include "base/text.h"
#include "base/words.h"
#include "debuginfo/classes.h"
#include "debuginfo/libdw.h"
#include "debuginfo/program.h"
#include "debuginfo/skim.h"
#include "debuginfo/type_sources.h"

struct library {
	struct binary *bin; /* NULL if it cannot be opened */
	struct program program;
	bool tried_dwarf;
};

void libraries_drop(struct types *types)
{
	for (size_t i = 0; types->libraries && i < types->library_paths.count; i++) {
		program_drop(&types->libraries[i].program);
		binary_free(types->libraries[i].bin);
	}
}

static void open_libraries(struct types *types)
{
	struct binary *own = debuginfo_binary(types->info);
	struct search search = *binary_search(own);
	search.offline = true;
	types->libraries = ARENA_ARRAY(&types->arena, struct library, types->library_paths.count);
	for (size_t i = 0; i < types->library_paths.count; i++) {
		struct binary *bin = NULL;
		if (strcmp(types->library_paths.at[i], binary_path(own)) != 0 &&
		    error_tolerate(binary_open(types->library_paths.at[i], &search, &bin)) &&
		    binary_arch(bin) == binary_arch(own))
			types->libraries[i].bin = TAKE(bin);
		binary_free(bin);
	}
}

/* Two that differ settle nothing. */
static bool find_in(struct debuginfo *info, struct type *type, struct die *out)
{
	AUTO(arena) scratch = { 0 };
	AUTO(skimmed_list) found = { 0 };
	const char *wanted = type_qualified_name(type);
	bool is_template = strchr(wanted, '<');
	if (strstr(wanted, UNKNOWN_ARGUMENT))
		return false;
	skim(info, &(struct skim_query){ SKIM_AGGREGATES, { &type->tag, 1 } }, &scratch, &found);
	*out = (struct die){ 0 };
	vec_each (entry, &found) {
		struct die other;
		/* With -gsimple-template-names, only its children tell which instance it is. */
		bool may_be_simple = is_template && !strchr(entry->name, '<');
		if (entry->is_declaration || (!may_be_simple && strcmp(entry->name, wanted) != 0) ||
		    !skimmed_die(entry, &other) ||
		    (may_be_simple && !string_equal(die_qualified_name(&scratch, &other), wanted)))
			continue;
		if (out->addr && !same_layout(out, &other))
			return false;
		*out = other;
	}
	return out->addr;
}

/* Whether a symbol's mangled name has the class in it. It notes a virtual table on the way. */
static bool mentions(struct binary *bin, struct type *type)
{
	AUTO(arena) scratch = { 0 };
	int size = (int)strcspn(type->tag, "<");
	const char *mangled = arena_printf(&scratch, "%d%.*s", size, size, type->tag);
	bool is_mentioned = false;
	vec_each (symbol, binary_symbols(bin)) {
		if (!starts_with(symbol->name, "_Z") || !strstr(symbol->name, mangled))
			continue;
		const char *class = class_of_virtual_table(&scratch, symbol->name);
		is_mentioned = true;
		type->has_virtual_table |=
			class && class_names_agree(class, type_qualified_name(type));
	}
	return is_mentioned;
}

static bool find_in_library(struct library *library, struct type *type, struct die *out)
{
	if (!library->bin || !mentions(library->bin, type))
		return false;
	if (!library->tried_dwarf)
		error_tolerate(program_load(library->bin, &library->program));
	library->tried_dwarf = true;
	if (!library->program.info || !find_in(library->program.info, type, out))
		return false;
	type->owner = &library->program.types;
	type->is_of_library = true;
	return true;
}

bool type_find_definition(struct type *type)
{
	struct types *types = type->owner;
	struct die definition;
	bool is_found = find_in(types->info, type, &definition);
	if (!is_found && type->language == LANGUAGE_CPP) {
		if (!types->libraries)
			open_libraries(types);
		for (size_t i = 0; !is_found && i < types->library_paths.count; i++)
			is_found = find_in_library(&types->libraries[i], type, &definition);
	}
	if (is_found)
		type->die = definition;
	return is_found;
}
