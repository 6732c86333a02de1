/* The skimmer, over damaged units, abbreviations and strings. */
#include "debuginfo/skim.h"
#include "sections.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct named_section sections[] = {
		{ ".debug_info" }, { ".debug_abbrev" }, { ".debug_str" }, { ".debug_str_offsets" }
	};
	struct bytes rest = { data, size };
	for (size_t i = 0; i < COUNT(sections); i++)
		sections[i].content = next_section(&rest);
	AUTO(binary) *bin = binary_of_sections(sections, COUNT(sections));
	AUTO(debuginfo) *info = NULL;
	if (!bin || !error_tolerate(debuginfo_open(bin, &info)))
		return 0;
	const char *names[] = { "add", "total", "cart" }, *glob = "*a*";
	for (enum skim_kind kind = SKIM_FUNCTIONS; kind <= SKIM_ENUMERATORS; kind++) {
		AUTO(arena) arena = { 0 };
		AUTO(skimmed_list) found = { 0 };
		skim(info, &(struct skim_query){ kind, { names, COUNT(names) } }, &arena, &found);
		skim(info, &(struct skim_query){ kind, { &glob, 1 }, true }, &arena, &found);
		vec_each (entry, &found) {
			if (!entry->name || entry->offset >= sections[0].content.size)
				abort();
		}
	}
	return 0;
}
