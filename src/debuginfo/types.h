/* debuginfo/types.h: the types of a program, whether from DWARF or BTF.
 * A type's parts are read on first use. All live as long as their `struct types`. */
#pragma once

#include "base/table.h"
#include "base/vec.h"
#include "debuginfo/debuginfo.h"
#include "debuginfo/language.h"

struct scope;

enum type_kind {
	TYPE_OPAQUE, /* void, a function, and whatever has no value to show */
	TYPE_INTEGER,
	TYPE_BOOL,
	TYPE_FLOAT,
	TYPE_ENUM,
	TYPE_POINTER,
	TYPE_REFERENCE, /* C++'s, and Rust's thin ones */
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
};

/* Of a float that is wider than a double. */
enum float_format {
	FLOAT_BY_SIZE, /* a float or a double; or else one that cannot be read */
	FLOAT_X87,
	FLOAT_QUAD,
};

struct member {
	const char *name; /* NULL for a base class, or an anonymous struct or union */
	struct type *type;
	uint64_t offset; /* in bits, in the order of memory */
	unsigned bits; /* 0 unless it is a bitfield */
	/* It is, or lies `offset` into, a virtual base. The distance to that from the class at
	 * `holder_offset` is kept `table_slot` bytes before where the class's first word points. */
	bool is_virtual_base;
	uint64_t holder_offset, table_slot; /* the slot is 0 if it is not known */
	bool is_embedded; /* in Go: its members can be named as those of its holder */
	bool has_dynamic_offset; /* in an Ada record whose layout varies */
};

struct enumerator {
	const char *name;
	uint64_t value;
};

/* One case of a Rust enum with fields. */
struct variant {
	struct member member; /* has its name, and a struct of its fields */
	uint64_t discriminant;
	bool is_default; /* it holds when no other's discriminant does */
};

DEFINE_VEC(members, struct member)
DEFINE_VEC(variants, struct variant)
DEFINE_VEC(enumerators, struct enumerator)

/* Typedefs and qualifiers are seen through; a typedef leaves its name. */
struct type {
	enum type_kind kind;
	const char *name; /* as declared: "size_t", "struct conn*" */
	const char *tag; /* the name of the struct, union or enum itself; or NULL */
	uint64_t size;
	enum language language; /* of the unit that describes it */
	enum float_format float_format;
	bool is_function; /* tells a function from void: both are opaque, and have no size */
	bool is_signed;
	bool is_error_number; /* that of errno */
	bool is_guess; /* only its size is known */
	bool may_point_to_text; /* a word that is shown as text where it leads to a plausible one */
	bool is_character; /* char, as opposed to uint8_t */
	bool is_text_byte; /* any one-byte integer, which :string accepts */
	bool is_passed_oddly; /* a SIMD vector, or aligned beyond a word */

	/* The rest is valid after type_complete. */
	struct type *target; /* what a pointer points to, or an array holds */
	uint64_t count; /* of an array's elements; 0 if unknown */
	/* The index of an array's first element. Dimensions nest in the order of memory, so that
	 * Fortran's a(2,3) is three arrays of two. */
	int64_t lower_bound;
	/* An array that the above do not describe: it has a descriptor, a stride of its own, or
	 * bounds that are known only at run time. See debuginfo/bounds.h. */
	bool is_dynamic;
	struct members members;
	struct enumerators enumerators;
	struct variants variants;
	struct member discriminant; /* has no type if there is only one variant */
	bool is_declaration; /* a struct whose definition is nowhere to be found */
	bool has_virtual_table; /* of a declaration: a library has one for it */
	bool is_of_library; /* it was defined only in another file */
	bool has_methods; /* so C++ may pass it by hidden reference */

	struct types *owner;
	void (*complete)(struct type *type); /* NULL once done */
	const char *qualified_name; /* NULL until it is asked for */
	struct die die;
	uint32_t btf_id;
};

DEFINE_NUMBER_TABLE(types_by_origin, struct type *)

/* Set `word_size` and the sources, and zero the rest. */
struct types {
	unsigned word_size;
	struct debuginfo *info;
	bool uses_btf; /* of the running kernel; loaded on first use */
	const char *btf_module; /* a loaded one, whose BTF lies on top; or NULL */
	struct strings library_paths; /* where else C++ classes may be defined; borrowed */

	bool tried_btf;
	struct btf *btf, *base_btf;
	struct arena arena;
	struct types_by_origin from_dwarf, from_btf;
	struct library *libraries; /* one for each path; NULL until they are needed */
	struct class_index *classes; /* likewise */
	const struct dynamic_types *go_types, *rust_vtables; /* NULL until they are asked for */
};

void types_drop(struct types *types);

/* The type that `die` has through DW_AT_type; void if it has none. */
struct type *type_of_entry(struct types *types, const struct die *die);
struct type *type_new(struct types *types, enum type_kind kind, const char *name, uint64_t size);
struct type *type_new_integer(struct types *types, uint64_t size, bool is_signed);
struct type *type_new_character(struct types *types); /* unsigned */
/* For a number whose type is not known. */
struct type *type_new_word(struct types *types);
struct type *type_new_pointer(struct types *types, struct type *target);
struct type *type_new_array(struct types *types, struct type *element, uint64_t count);
/* A copy under a typedef's name. */
struct type *type_renamed(struct type *type, const char *name);

/* The type that code in `scope` means by `name`: a tag with or without its keyword, a typedef or a
 * base type, with as many of its namespaces as set it apart. The function's blocks come first, then
 * its unit, the whole file, and BTF. `scope` may be NULL. C's integer types other than plain char
 * need no debug info. ERR_NOT_FOUND if there is none, and ERR_INVALID if it could be several. */
MUST_USE struct error *type_named(struct types *types, const struct scope *scope, const char *name,
				  struct type **out);

/* Adds a hint to the error of a name that was not found. It looks through the whole file. */
MUST_USE struct error *type_hint_near_names(struct types *types, const char *name,
					    struct error *err);

struct enum_constant {
	struct type *type;
	uint64_t value;
};

/* In the same way: RED, Colour::Red, shop::Colour::Red. */
MUST_USE struct error *enumerator_named(struct types *types, const struct scope *scope,
					const char *name, struct enum_constant *out);

/* The tag with its namespaces and classes, whatever typedef led to it: "alloc::string::String".
 * For a type without a tag, its name. */
const char *type_qualified_name(struct type *type);
/* Counts only the arguments that are types, from 0. NULL past the last. */
struct type *type_template_argument(struct type *type, size_t index);
/* Its first template argument that is a number. */
bool type_template_number(struct type *type, uint64_t *out);

/* Reads its parts, and returns it. */
struct type *type_complete(struct type *type);

static inline bool type_is_aggregate(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

/* Looks in anonymous members and base classes too; the offset counts from the start of `type`. */
bool type_find_member(struct type *type, const char *name, struct member *out);
/* Every name that type_find_member would find. */
void type_member_names(struct type *type, struct strings *out);
