#include <elf.h>
#include <link.h>
#include <string.h>

#include "arch/tables.h"

#define ADDRESS_OF_ARCH(name) &arch_##name,
static const struct arch *const arches[] = { EACH_ARCH(ADDRESS_OF_ARCH) };

const struct arch *arch_by_index(size_t index)
{
	return index < COUNT(arches) ? arches[index] : NULL;
}

const struct arch *arch_by_elf_machine(uint16_t machine, unsigned word_size)
{
	for (size_t i = 0; i < COUNT(arches); i++) {
		if (arches[i]->elf_machine == machine && arches[i]->word_size == word_size)
			return arches[i];
	}
	return NULL;
}

const struct arch *arch_by_name(const char *name)
{
	for (size_t i = 0; i < COUNT(arches); i++) {
		const char *other = arches[i]->other_name;
		if (strcmp(arches[i]->name, name) == 0 || (other && strcmp(other, name) == 0))
			return arches[i];
	}
	return NULL;
}

const struct arch *arch_host(void)
{
	/* The linker gives this name to the program's own ELF header. */
	extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");
	return arch_by_elf_machine(own_header.e_machine, sizeof(void *));
}

const struct reg *arch_reg(const struct arch *arch, uint64_t number)
{
	return number < arch->reg_count && arch->regs[number].name ? &arch->regs[number] : NULL;
}

const char *arch_perf_reg_name(const struct arch *arch, unsigned bit)
{
	if (arch && arch->vector_length.name && bit == arch->vector_length.number)
		return arch->vector_length.name;
	return arch && bit < arch->perf_reg_count ? arch->perf_reg_names[bit] : NULL;
}

uint64_t arch_vector_length_mask(const struct arch *arch)
{
	return arch->vector_length.name ? UINT64_C(1) << arch->vector_length.number : 0;
}

uint64_t arch_perf_reg_mask(const struct arch *arch)
{
	uint64_t mask = UINT64_C(1) << arch->pc_perf_bit;
	for (size_t i = 0; i < arch->reg_count; i++) {
		if (arch->regs[i].name)
			mask |= UINT64_C(1) << arch->regs[i].perf_bit;
	}
	return mask;
}
