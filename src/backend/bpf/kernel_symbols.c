#include "backend/bpf/kernel_symbols.h"

/* False unless just one symbol has that name. */
static bool find_address(struct probe_binary *probed, const char *module, const char *name,
			 uint64_t *out)
{
	const struct kallsyms *kallsyms = probe_binary_kallsyms(probed);
	const struct symbols *symbols =
		kallsyms && !kallsyms_hidden(kallsyms) ? kallsyms_symbols(kallsyms, module) : NULL;
	size_t count = 0;
	for (size_t i = 0; symbols && i < symbols->count; i++) {
		if (strcmp(symbols->at[i].name, name) == 0) {
			*out = symbols->at[i].address;
			count++;
		}
	}
	return count == 1;
}

bool kernel_symbol_address(struct probe_binary *probed, const char *name, uint64_t *out)
{
	return (probed->kind == PROBED_MODULE && find_address(probed, probed->name, name, out)) ||
	       find_address(probed, NULL, name, out);
}

/* The kernel moves as a whole, but each section of a module by itself. */
bool kernel_bias_at(struct probe_binary *probed, uint64_t address, uint64_t *out)
{
	if (probed->kind == PROBED_KERNEL) {
		const struct symbol *start = probe_binary_text_start(probed);
		if (!start || !find_address(probed, NULL, start->name, out))
			return false;
		/* Until Linux 6.15, x86 numbers its per-CPU variables from zero. */
		*out = address < start->address ? 0 : *out - start->address;
		return true;
	}
	struct section section;
	if (!probed->bin || !binary_section_at(probed->bin, address, &section))
		return false;
	vec_each (symbol, probe_binary_symbols(probed)) {
		if (symbol->address - section.address < section.size &&
		    find_address(probed, probed->name, symbol->name, out)) {
			*out -= symbol->address;
			return true;
		}
	}
	return false;
}
