/* debuginfo/inlines.h: the inlined calls, the file and the line at an address.
 * A unit or a function is read once, when an address first falls in it. One thread at a time. */
#pragma once

#include "binary/binary.h"

/* One level of the source at an address. */
struct source_frame {
	const char *function; /* NULL if unknown */
	const char *file; /* as a full path where known; NULL if unknown */
	unsigned line;
};

/* The inlined calls, innermost first, then the function that holds them. */
struct source_frames {
	const struct source_frame *at;
	size_t count;
};

struct inlines;

/* Borrows `bin`, which must outlive `*out`. ERR_NOT_FOUND if it has no debug info. */
MUST_USE struct error *inlines_open(struct binary *bin, bool demangled, struct inlines **out);
void inlines_free(struct inlines *inlines); /* accepts NULL; ends the life of every result */
DEFINE_DROP(inlines)

/* Never empty. The last frame's name is `holder`, unless that is NULL.
 * Line tables are read only `with_lines`. */
struct source_frames inlines_at(struct inlines *inlines, uint64_t address, const char *holder,
				bool with_lines);
/* The MD5 that DWARF 5 may have of a file that is named at `address`; or NULL. */
const uint8_t *inlines_checksum(struct inlines *inlines, uint64_t address, const char *file);
