/* binary/linkage.h: what the dynamic linker makes of a file: the symbols that it offers to others,
 * and what fills its global offset table. Each table is indexed on first use. */
#pragma once

#include "binary/binary.h"

/* With none, the slot is none of the table's. */
struct slot_content {
	const char *name; /* of a symbol, which any file may define; or NULL */
	uint64_t address; /* in this very file; or 0 */
	uint64_t resolver; /* of an IFUNC in this very file, which chooses the content; or 0 */
};

struct slot_content binary_slot_content(struct binary *bin, uint64_t slot);

enum export_kind { EXPORT_NONE, EXPORT_FUNCTION, EXPORT_IFUNC /* in some version */, EXPORT_OTHER };

/* Appends the address of each version of the symbol. */
enum export_kind binary_find_export(struct binary *bin, const char *name, struct numbers *out);

struct linked_symbol {
	const char *name; /* NULL if there is no symbol */
	uint64_t value, size; /* a thread-local's value is its offset in the file's block */
	bool is_defined, is_thread_local;
};

/* False unless the file offers a variable, or a function, of that name. */
bool binary_exported_variable(struct binary *bin, const char *name, struct linked_symbol *out);
bool binary_exported_function(struct binary *bin, const char *name, struct linked_symbol *out);
/* From .symtab, which has those that the file keeps to itself too. `source` is the file name,
 * without folders, of the source whose static variable is meant; or NULL for an external one.
 * False if several may be it. */
bool binary_thread_local_named(struct binary *bin, const char *name, const char *source,
			       struct linked_symbol *out);

/* A word of the global offset table that the dynamic linker fills. */
struct linked_slot {
	uint64_t address, relocation, addend;
	struct linked_symbol symbol;
	bool may_be_lazy; /* it is filled at the first call */
};

DEFINE_VEC(linked_slots, struct linked_slot)

const struct linked_slots *binary_linked_slots(struct binary *bin);

/* The image of the file's thread-local block. */
struct tls_segment {
	uint64_t address, size, alignment; /* that is a power of two */
};

bool binary_tls_segment(struct binary *bin, struct tls_segment *out);
bool binary_is_program(struct binary *bin); /* and no library, though libc can be run too */
