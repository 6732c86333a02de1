/* binary/linkage.h: what the dynamic linker makes of a file: the symbols that it offers to others,
 * and what fills its global offset table. Each table is indexed on first use. */
#pragma once

#include "binary/binary.h"

/* With neither, the slot is none of the table's, or only running code can fill it. */
struct slot_content {
	const char *name; /* of a symbol, which any file may define; or NULL */
	uint64_t address; /* in this very file; or 0 */
};

struct slot_content binary_slot_content(struct binary *bin, uint64_t slot);

enum export_kind { EXPORT_NONE, EXPORT_FUNCTION, EXPORT_OTHER /* an IFUNC, or data */ };

/* Appends the address of each version of the symbol. */
enum export_kind binary_find_export(struct binary *bin, const char *name, struct numbers *out);
