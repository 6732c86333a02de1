/* Lists of names: kallsyms, and a JIT's in each of their forms. */
#include "base/file.h"
#include "binary/code_loads.h"
#include "binary/kernel_files.h"
#include "input_file.h"

static void look_up(const struct symbols *symbols)
{
	for (size_t i = 0; symbols && i < symbols->count; i++) {
		uint64_t address = symbols->at[i].address + symbols->at[i].size / 2;
		const struct symbol *found = symbols_at(symbols, address);
		if (found && (found->address > address || !strlen(found->name)))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = input_file(data, size);
	AUTO(kallsyms) *kallsyms = NULL;
	if (error_tolerate(kallsyms_load(path, &kallsyms))) {
		look_up(kallsyms_symbols(kallsyms, NULL));
		look_up(kallsyms_symbols(kallsyms, "ext4"));
	}
	AUTO_FD fd = -1;
	AUTO(code_loads) loads = { 0 };
	if (error_tolerate(jit_file_open(path, 0, &fd))) {
		error_tolerate(jit_map_read(fd, 0, true, &(struct jit_progress){ 0 }, &loads));
		error_tolerate(jit_dump_read(fd, &(struct jit_progress){ 0 }, &loads));
	}
	for (struct cursor c = { data, size }; code_load_take(&c, &loads);)
		continue;
	vec_each (each, &loads.all) {
		uint64_t address = (*each)->start + (*each)->size / 2;
		const struct code_load *found = code_loads_at(&loads, address, UINT64_MAX).load;
		if (!found || found->number < (*each)->number ||
		    address - found->start >= found->size)
			abort();
		code_load_line_at(found, address);
	}
	return 0;
}
