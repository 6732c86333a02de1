/* Whole programs with damaged ELF and DWARF, under specs of each kind. */
#include "probing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const specs[] = {
		"shop::cart::add $vars *this total cells[1]",
		"weigh $params *c c->next->name:string c->low total",
		"weigh%return $retval $params",
		"weigh",
		"weigh:3 $vars",
		"weigh+4 %di",
		"fuzzed.cpp:29 $vars",
		"*a* $params",
		"%sdt_shop:sold",
		"wiegh",
	};
	AUTO(probe_binary) *probed = probe_binary_of_image((struct bytes){ data, size });
	for (size_t i = 0; probed && i < COUNT(specs); i++)
		try_spec(probed, specs[i]);
	return 0;
}
