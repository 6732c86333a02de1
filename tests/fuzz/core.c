/* Damaged core files. */
#include "binary/core_file.h"
#include "input_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(core_file) core = { 0 };
	if (!error_tolerate(core_file_open(input_file(data, size), &core)))
		return 0;
	vec_each (mapping, &core.code) {
		struct bytes dumped = core_file_bytes_at(&core, mapping->start);
		arena_copy(&core.arena, dumped.size ? dumped.at + dumped.size - 1 : data, 1, 1);
		arena_strdup(&core.arena, mapping->path);
	}
	return 0;
}
