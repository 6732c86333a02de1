/* process/mapped_code.h: the machine code of the function that holds a place, as its file has it.
 * Addresses are the file's own. Use it only while no other thread uses the machine's images. */
#pragma once

#include "debuginfo/inlines.h"
#include "process/machine.h"

#define LARGEST_MAPPED_CODE (4 << 20)

struct mapped_code {
	struct binary *bin; /* of a known architecture */
	struct inlines *inlines; /* NULL without debug info, or if it was not asked for */
	uint64_t address;
	struct bytes bytes;
};

/* The function is a symbol, or else an entry of the call frame information. */
MUST_USE struct error *mapped_code_at(struct machine *machine, const struct place *place,
				      bool with_debug_info, struct mapped_code *out);
/* False unless the place's file is at hand, and has it. */
bool place_file_address(struct machine *machine, const struct place *place, uint64_t *out);
