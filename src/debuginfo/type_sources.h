/* debuginfo/type_sources.h: what the readers of DWARF and BTF give to the rest of this folder. */
#pragma once

#include "base/text.h"
#include "debuginfo/die.h"
#include "debuginfo/types.h"

/* Go's own attributes. */
#define GO_AT_KIND 0x2900
#define GO_AT_EMBEDDED_FIELD 0x2903
#define GO_AT_RUNTIME_TYPE 0x2904

/* For a pointer to it, or an array of it. A name of thousands of bytes is cut, and ends in "...".
 */
const char *type_name_with_suffix(const struct type *type, const char *suffix);
struct type *type_new_function(struct types *types);

/* The type that `die` itself describes. `language` holds if its unit names none. */
struct type *type_from_dwarf(struct types *types, const struct die *die, enum language language);
/* Whether two structs, unions or enums have the same size, and the same parts in the same places.
 */
bool same_layout(const struct die *a, const struct die *b);

/* Gives a struct that is only declared the entry, and if need be the owner, of its definition. */
bool type_find_definition(struct type *type);
void libraries_drop(struct types *types);
void class_index_drop(struct class_index *index);

/* Stands in a name for a template argument that cannot be spelled. */
#define UNKNOWN_ARGUMENT "?"

/* Its name, with its template arguments even if the compiler left them out. It must have one. */
void die_add_full_name(struct text *out, const struct die *die, unsigned depth);
/* The same, with its namespaces and classes. */
void die_add_qualified_name(struct text *out, const struct die *die, unsigned depth);
/* What follows the last :: outside template arguments. */
const char *name_last_part(const char *name);

struct member member_from_dwarf(struct types *types, const struct die *die);
/* Whether the entry has it, and not as a constant. */
bool attribute_is_dynamic(const struct die *die, unsigned attribute);

#define MAX_DIMENSIONS 32

/* The subranges of an array type. The one whose elements are next to each other comes first. */
struct array_ranges {
	struct die at[MAX_DIMENSIONS];
	size_t count;
};

struct array_ranges array_ranges_of(const struct die *array, enum language language);

DEFINE_VEC(type_list, struct type *)

/* These append the module's if it has any, else the kernel's. */
void btf_types_named(struct types *types, const char *name, struct type_list *out);
void btf_enums_with(struct types *types, const char *enumerator, struct type_list *out);
void btf_unload(struct types *types);
