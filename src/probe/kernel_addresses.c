#include "probe/kernel_addresses.h"

#define PER_CPU_SECTION ".data..percpu"

bool kernel_addresses_are_known(struct probe_binary *probed)
{
	const struct kallsyms *kallsyms = probe_binary_kallsyms(probed);
	return kallsyms && !kallsyms_hidden(kallsyms);
}

/* Returns how many have that name. `symbols` may be NULL. */
static size_t find_named(const struct symbols *symbols, const char *name, uint64_t *out)
{
	size_t count = 0;
	for (size_t i = 0; symbols && i < symbols->count; i++) {
		if (symbols->at[i].name[0] == name[0] && strcmp(symbols->at[i].name, name) == 0) {
			*out = symbols->at[i].address;
			count++;
		}
	}
	return count;
}

static size_t find_running(struct probe_binary *probed, const char *module, const char *name,
			   uint64_t *out)
{
	return find_named(kallsyms_symbols(probed->kallsyms, module), name, out);
}

static const struct term *running_address(struct arena *arena, uint64_t address, bool is_per_cpu)
{
	return is_per_cpu ? term_with(arena, OP_ADD, term_context(arena, CONTEXT_PER_CPU_OFFSET),
				      address)
			  : term_constant(arena, address);
}

/* Each section of a module is loaded by itself. */
static bool find_section_bias(struct probe_binary *probed, const struct section *section,
			      uint64_t *out)
{
	const struct symbols *symbols = probe_binary_symbols(probed);
	vec_each (symbol, symbols) {
		uint64_t own;
		if (symbol->address - section->address < section->size &&
		    find_running(probed, probed->name, symbol->name, out) == 1 &&
		    find_named(symbols, symbol->name, &own) == 1) {
			*out -= own;
			return true;
		}
	}
	return false;
}

const struct term *kernel_address_of(struct probe_binary *probed, struct arena *arena,
				     uint64_t address)
{
	struct section section = { 0 };
	bool is_per_cpu = binary_section_named(probed->bin, PER_CPU_SECTION, &section) &&
			  address - section.address < section.size;
	/* Until Linux 6.15, x86 numbers its per-CPU variables from zero, and they do not move. */
	if (probed->kind == PROBED_KERNEL)
		return running_address(arena,
				       address + (is_per_cpu && !section.address
							  ? 0
							  : probe_binary_kernel_slide(probed)),
				       is_per_cpu);
	uint64_t bias;
	if (!binary_section_at(probed->bin, address, &section) ||
	    !find_section_bias(probed, &section, &bias))
		return term_unknown(arena, "in a part of the module that kallsyms does not list");
	return running_address(arena, address + bias, is_per_cpu);
}

static bool is_per_cpu_address(struct probe_binary *probed, uint64_t address)
{
	uint64_t start, end;
	return find_running(probed, NULL, "__per_cpu_start", &start) &&
	       find_running(probed, NULL, "__per_cpu_end", &end) && address - start < end - start;
}

struct error *kernel_symbol_find(struct probe_binary *probed, struct arena *arena, const char *name,
				 const struct term **out)
{
	uint64_t address;
	size_t count = probed->bin ? find_named(probe_binary_symbols(probed), name, &address) : 0;
	if (count == 1) {
		*out = kernel_address_of(probed, arena, address);
		return NULL;
	}
	if (!count && probed->kind == PROBED_MODULE)
		count = find_running(probed, probed->name, name, &address);
	count = count ?: find_running(probed, NULL, name, &address);
	const char *module = count ? NULL : probe_binary_module_with(probed, name);
	if (module)
		count = find_running(probed, module, name, &address);
	if (count != 1)
		return error_new(count ? ERR_INVALID : ERR_NOT_FOUND,
				 "the kernel has %s named '%s'",
				 count ? "several symbols" : "no symbol", name);
	*out = running_address(arena, address, is_per_cpu_address(probed, address));
	return NULL;
}
