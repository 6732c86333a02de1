#include "probe/linked_names.h"

#include <errno.h>

#include "base/words.h"
#include "probe/thread_locals.h"

#define LAST_ERROR_NUMBER 255

/* NULL unless the file has debug info that describes it. */
static struct type *described_type(struct arena *arena, struct probe_binary *probed,
				   const char *name)
{
	AUTO(skimmed_list) found = { 0 };
	struct global global;
	if (!probe_binary_has_dwarf(probed))
		return NULL;
	skim(probed->program.info, &(struct skim_query){ SKIM_VARIABLES, { &name, 1 } }, arena,
	     &found);
	return global_choose(&probed->program, arena, NULL, &found, &global) && !global.is_ambiguous
		       ? global.type
		       : NULL;
}

static struct type *type_of_symbol(const struct lookup *lookup, struct probe_binary *holder,
				   const struct linked_symbol *symbol)
{
	struct types *types = &lookup->probed->program.types;
	if (strcmp(symbol->name, "errno") == 0)
		return type_new_integer(types, symbol->size, true);
	struct type *type = described_type(lookup->arena, holder, symbol->name);
	if (type && type_complete(type)->size == symbol->size)
		return type;
	if (symbol->size > sizeof(uint64_t) || symbol->size & (symbol->size - 1))
		return type_new_array(types, type_new_integer(types, 1, false), symbol->size);
	type = type_new_integer(types, symbol->size, false);
	type->is_guess = true;
	return type;
}

/* The loader may have moved a library's variable into the program. The slots of those who use it
 * lead to the live one. */
static const struct term *global_address(struct arena *arena, struct probe_binary *from,
					 struct mapped_file file,
					 const struct linked_symbol *symbol)
{
	const struct term *address = data_symbol_address(from->bin, arena, symbol->name);
	if (address)
		return address;
	address = data_symbol_address(file.probed->bin, arena, symbol->name);
	return address && address->kind == TERM_LOAD
		       ? mapped_file_word(arena, file, address->a->number)
		       : term_offset(arena, file.bias, (int64_t)symbol->value);
}

bool lookup_linked(const struct lookup *lookup, const char *name, struct type *type,
		   struct lvalue *out)
{
	struct arena *arena = lookup->arena;
	struct probe_binary *probed = lookup->probed;
	if (!lookup->target.binaries || probed->kind != PROBED_USER)
		return false;
	const struct tls_finder finder = { arena, &lookup->target, probed };
	const struct term *address = thread_local_imported(&finder, name);
	struct mapped_file file = mapped_file_own(arena, probed);
	struct linked_symbol symbol;
	/* A static program has its own errno. */
	bool is_found = (strcmp(name, "errno") == 0 && binary_is_program(probed->bin) &&
			 binary_thread_local_named(probed->bin, name, NULL, &symbol)) ||
			mapped_file_exporting(&lookup->target, arena, probed, name, &file, &symbol);
	if (!is_found && !(address && type))
		return false;
	if (!address)
		address = symbol.is_thread_local ? thread_local_at(&finder, file, symbol.value)
						 : global_address(arena, probed, file, &symbol);
	const struct value_context context = lookup_context(lookup);
	type = type ?: type_of_symbol(lookup, file.probed, &symbol);
	*out = address->kind == TERM_UNKNOWN ? lvalue_unknown(&context, type, address->reason)
					     : lvalue_in_memory(&context, type, address);
	return true;
}

bool lookup_error_number(const struct lookup *lookup, const char *name, struct enum_constant *out)
{
	static const struct enumerator aliases[] = { { "EWOULDBLOCK", EWOULDBLOCK },
						     { "ENOTSUP", ENOTSUP },
						     { "EDEADLOCK", EDEADLOCK } };
	*out = (struct enum_constant){ type_new_integer(&lookup->probed->program.types, sizeof(int),
							true) };
	for (size_t i = 0; i < COUNT(aliases); i++)
		out->value = strcmp(name, aliases[i].name) == 0 ? aliases[i].value : out->value;
	for (int number = 1; number <= LAST_ERROR_NUMBER && !out->value; number++)
		out->value = string_equal(name, strerrorname_np(number)) ? (uint64_t)number : 0;
	return out->value && lookup->target.binaries;
}
