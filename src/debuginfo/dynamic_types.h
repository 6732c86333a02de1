/* debuginfo/dynamic_types.h: which type is meant by the record that a Go interface or a Rust trait
 * object points to. The lists are read on first use, and live as long as their `struct types`. */
#pragma once

#include "debuginfo/types.h"

/* The numbers of DW_AT_go_kind, which are those of Go's reflect.Kind. */
enum go_kind { GO_KIND_SLICE = 23, GO_KIND_STRING = 24 };

/* Of a struct; 0 if it is not Go's. */
unsigned go_kind_of(const struct type *type);

/* The runtime's record of a type has two words, a hash, four bytes, two words, and the offset of
 * its name from `start`. A name is a byte of flags, a length, and the text. */
#define GO_TYPE_FLAGS(word) (2 * (word) + 4)
#define GO_TYPE_NAME(word) (4 * (word) + 8)
#define GO_EXTRA_STAR_BIT 1 /* of the flags: the name has a * that does not belong to it */

struct dynamic_type {
	uint64_t address; /* of Go's record, or of Rust's vtable */
	const char *name; /* Go: as %T prints it. Rust: of the trait, with its modules */
	struct die die;
	bool is_direct; /* Go: an interface has the value itself in the place of a pointer */
};

struct dynamic_types {
	struct dynamic_type *at;
	size_t count, capacity;
	uint64_t start, end; /* Go: all its records lie between these */
};

const struct dynamic_types *go_runtime_types(struct types *types);
/* Appends those that the program converts to the interface of that name. */
void go_implementers(struct types *types, const char *interface, struct numbers *positions);
/* A vtable that the linker made serve several types is left out. */
const struct dynamic_types *rust_vtables(struct types *types);

struct type *type_of_dynamic(struct types *types, const struct dynamic_type *dynamic);
