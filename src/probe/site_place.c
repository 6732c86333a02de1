#include "probe/site_place.h"

#include <inttypes.h>

static bool is_only_one_named(struct probe_binary *probed, const struct symbol *symbol)
{
	const struct symbols *symbols = probe_binary_symbols(probed);
	vec_each (other, symbols) {
		if (other != symbol && other->name[0] == symbol->name[0] &&
		    strcmp(other->name, symbol->name) == 0)
			return false;
	}
	return true;
}

/* A name that two functions share would be refused, or taken for the wrong one. */
static const char *kernel_place(struct arena *arena, struct probe_binary *probed,
				const struct site *site)
{
	const struct symbol *base = site->symbol;
	if (probed->kind == PROBED_MODULE) {
		struct section section = { 0 };
		if (probed->bin)
			binary_section_at(probed->bin, site->address, &section);
		for (const struct symbol *other = base;
		     other >= probe_binary_symbols(probed)->at && other->address >= section.address;
		     other--) {
			if (other->kind == SYMBOL_FUNCTION && is_only_one_named(probed, other)) {
				base = other;
				break;
			}
		}
		return arena_printf(arena, "%s:%s+%" PRIu64, probed->name, base->name,
				    site->address - base->address);
	}
	const struct symbol *start = probe_binary_text_start(probed);
	bool counts_from_start = (probed->bin && probed->is_running) || site_is_inlined(site) ||
				 !is_only_one_named(probed, base);
	if (start && start->address && counts_from_start)
		base = start;
	return arena_printf(arena, "%s+%" PRIu64, base->name, site->address - base->address);
}

struct definition site_place(struct arena *arena, struct probe_binary *probed,
			     const struct site *site)
{
	struct definition definition = { PROBE_KERNEL, site->is_return, .arguments = "" };
	if (probed->kind != PROBED_USER) {
		definition.place = kernel_place(arena, probed, site);
		definition.optional_as = site_is_inlined(site) ? site_spelling(arena, site) : NULL;
		return definition;
	}
	uint64_t offset = 0, semaphore;
	binary_address_to_offset(probed->bin, site->address, &offset);
	definition.kind = PROBE_USER;
	definition.path = probed->name;
	definition.place = arena_printf(arena, "0x%" PRIx64, offset);
	if (site->semaphore && binary_address_to_offset(probed->bin, site->semaphore, &semaphore))
		definition.place =
			arena_printf(arena, "%s(0x%" PRIx64 ")", definition.place, semaphore);
	return definition;
}
