/* debuginfo/program.h: a binary seen as functions, each with the copies that the compiler made. */
#pragma once

#include "binary/symbols.h"
#include "debuginfo/die.h"
#include "debuginfo/lines.h"
#include "debuginfo/types.h"

struct program {
	struct binary *bin; /* borrowed; NULL for a kernel known only by its kallsyms */
	struct debuginfo *info; /* NULL if there is none, and then nothing below may be called */
	struct line_tables *lines;
	struct ranges_by_unit *ranges; /* of the functions in the units that were searched */
	struct types types;
};

/* Fails, and leaves `info` NULL, if `bin` has no usable debug info. */
MUST_USE struct error *program_load(struct binary *bin, struct program *out);
void program_drop(struct program *program);

/* One copy of a function: out of line, cloned, or inlined. */
struct instance {
	struct die die;
	struct die holder; /* the subprogram whose frame it runs in; `die` unless it is inlined */
	uint64_t entry;
	bool is_inlined;
	/* The rest of a function that was split: a call gets here after entering another copy. */
	bool is_remainder;
};

DEFINE_VEC(instances, struct instance)

/* False if `die` has no code that was kept. `holder` is ignored for a subprogram. */
bool instance_of(struct program *program, const struct die *die, const struct die *holder,
		 struct instance *out);
/* The out-of-line copy that covers `address`. */
bool instance_holding(struct program *program, uint64_t address, struct instance *out);
/* Whether two entries are copies of one function of the source, or of one template. */
bool same_function(struct program *program, const struct die *a, const struct die *b);
bool is_written_in_assembler(struct program *program, uint64_t address);

/* The length of a symbol's name without @VERSION and suffixes such as .isra.0 and .cold. */
size_t symbol_stem_size(const char *name);
/* Whether ".WORD" is a whole part of it. */
bool symbol_has_suffix(const char *name, const char *word);
/* Whether it names a piece that a function jumps to: its .cold, or a .__part of clang's. */
bool symbol_is_cold(const char *name);
/* Whether it names such a piece, or the .part that a function calls. */
bool symbol_is_fragment(const char *name);
