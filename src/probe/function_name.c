#include "probe/function_name.h"

#include "base/words.h"
#include "debuginfo/program.h"
#include "probe/spec.h"

struct function_name function_name_parse(struct arena *arena, const char *text, bool as_glob)
{
	struct function_name name = { arena, text, name_parse(arena, text), "", as_glob };
	if (name.parsed.parts.count)
		name.base = vec_last(&name.parsed.parts)->base;
	/* The longest plain word will do; an operator's name is abbreviated, and a closure has
	 * none. */
	size_t longest = 0, named = name.parsed.parts.count;
	while (named && name.parsed.parts.at[named - 1].base[0] == '{')
		named--;
	const char *at = named ? name.parsed.parts.at[named - 1].base : "";
	for (; *at != '<' && *at && *at != '[' && !starts_with(at, "operator"); at++) {
		size_t size = identifier_size(at);
		if (size > longest) {
			name.in_mangled = arena_strndup(arena, at, size);
			longest = size;
		}
	}
	return name;
}

const char *symbol_source_name(struct arena *arena, const char *symbol)
{
	return demangle(arena, arena_strndup(arena, symbol, symbol_stem_size(symbol)),
			DEMANGLE_NAME);
}

/* Rust writes a method as <Type>::name or <Type as Trait>::name, and people as Type::name. */
static const char *without_trait(struct arena *arena, const char *name)
{
	const char *end = name_skip_token(name, name), *as = strstr(name, " as ");
	if (name[0] != '<' || end == name + 1)
		return NULL;
	return arena_printf(arena, "%.*s%s", (int)((as && as < end ? as : end - 1) - name - 1),
			    name + 1, end);
}

static enum fit fit_of(const struct function_name *wanted, struct arena *scratch, const char *name)
{
	struct name candidate = name_parse(scratch, name);
	enum name_match match = name_match(&wanted->parsed, &candidate, wanted->is_glob);
	enum fit fit = match == NAME_SAME	  ? FIT_WHOLE
		       : match == NAME_ENDS_ALIKE ? FIT_END
						  : FIT_NONE;
	const char *plain = fit == FIT_WHOLE ? NULL : without_trait(scratch, name);
	enum fit plain_fit = plain ? fit_of(wanted, scratch, plain) : FIT_NONE;
	return MAX(fit, plain_fit);
}

static enum fit fit_of_mangled(const struct function_name *wanted, const char *symbol)
{
	if (wanted->in_mangled && !strstr(symbol, wanted->in_mangled))
		return FIT_NONE;
	AUTO(arena) scratch = { 0 };
	bool has_parameters = *wanted->parsed.parameters;
	bool is_thunk = starts_with(symbol, "_ZT"); /* it only leads on to the function */
	bool has_suffix = symbol[symbol_stem_size(symbol)];
	struct name signature =
		name_parse(&scratch, has_parameters || has_suffix || is_thunk
					     ? demangle(&scratch, symbol, DEMANGLE_SIGNATURE)
					     : "");
	if (strcmp(signature.squeezed, wanted->parsed.squeezed) == 0)
		return has_suffix || is_thunk ? FIT_ONE_SYMBOL : FIT_WHOLE;
	if (is_thunk || (has_parameters && !parameters_match(&wanted->parsed, &signature)))
		return FIT_NONE;
	return fit_of(wanted, &scratch, symbol_source_name(&scratch, symbol));
}

enum fit function_name_fits_symbol(const struct function_name *wanted, const char *symbol)
{
	if (!wanted->is_glob && symbol[0] == wanted->text[0] && starts_with(symbol, wanted->text)) {
		size_t size = strlen(wanted->text), stem = symbol_stem_size(symbol);
		if (size == stem)
			return FIT_WHOLE;
		if (!symbol[size])
			return FIT_ONE_SYMBOL;
	}
	if (name_is_mangled(symbol))
		return fit_of_mangled(wanted, symbol);
	if (!wanted->is_glob || (wanted->in_mangled && !strstr(symbol, wanted->in_mangled)))
		return FIT_NONE;
	AUTO(arena) scratch = { 0 };
	return glob_matches(wanted->text, symbol_source_name(&scratch, symbol)) ? FIT_WHOLE
										: FIT_NONE;
}

enum fit function_name_fits_entry(const struct function_name *wanted, const char *qualified,
				  const char *linkage_name)
{
	enum fit by_linkage =
		linkage_name ? function_name_fits_symbol(wanted, linkage_name) : FIT_NONE;
	if (*wanted->parsed.parameters && linkage_name)
		return by_linkage;
	if (strcmp(qualified, wanted->text) == 0)
		return FIT_WHOLE;
	AUTO(arena) scratch = { 0 };
	enum fit by_name = fit_of(wanted, &scratch, qualified);
	return MAX(by_name, by_linkage);
}
