/* Damaged .dwp packages and .dwo files. The programs that split.seeds leaves in HOME have links to
 * the input in place of both. */
#include "input_file.h"
#include "probing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const programs[] = { "gcc4", "clang5" };
	static const char *const specs[] = { "second *order $vars total", "add amount",
					     "two_units.cpp:40 $vars ((Item *)order)->weight" };
	input_file(data, size);
	for (size_t i = 0; i < COUNT(programs); i++) {
		AUTO_FREE char *path = memory_printf("%s/%s", getenv("HOME"), programs[i]);
		AUTO(probe_binary) *probed = NULL;
		if (!error_tolerate(
			    probe_binary_open(&(struct probe_binary_options){ path }, &probed)))
			abort();
		/* Most inputs are of the other program, or of neither. */
		uint64_t address = probe_binary_symbol_named(probed, "_Z6secondP5Orderi")->address;
		if (!function_holding(probed, address).is_described)
			continue;
		for (size_t spec = 0; spec < COUNT(specs); spec++)
			try_spec(probed, specs[spec]);
	}
	return 0;
}
