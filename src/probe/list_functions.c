#include "probe/listings.h"
#include "probe/markers.h"

struct error *list_functions(struct probe_binary *probed, const struct name_filter *filter,
			     bool demangled, bool markers, struct text *out)
{
	AUTO(arena) scratch = { 0 };
	AUTO(strings) names = { 0 };
	AUTO(markers) found = { 0 };
	if (markers && probed->kind == PROBED_USER)
		markers_read(probed->bin, &found);
	vec_each (marker, &found)
		vec_push(&names,
			 arena_printf(&scratch, "%%sdt_%s:%s", marker->provider, marker->name));
	const struct symbols *symbols =
		markers ? &(struct symbols){ 0 } : probe_binary_symbols(probed);
	vec_each (symbol, symbols) {
		if (symbol->kind != SYMBOL_DATA)
			vec_push(&names,
				 demangled ? demangle(&scratch, symbol->name, DEMANGLE_SIGNATURE)
					   : symbol->name);
	}
	if (!names.count)
		return error_new(ERR_NOT_FOUND, "%s has no %s", probed->name,
				 markers ? "SDT markers" : "symbols");
	size_t kept = 0;
	vec_each (name, &names) {
		if (name_filter_accepts(filter, *name))
			names.at[kept++] = *name;
	}
	names.count = kept;
	strings_sort_unique(&names);
	vec_each (name, &names) {
		text_add_name(out, *name);
		text_add_char(out, '\n');
	}
	return NULL;
}
