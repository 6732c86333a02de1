/* debuginfo/language.h: the source languages whose ways sonde knows. */
#pragma once

#include <stdbool.h>

enum language {
	LANGUAGE_OTHER,
	LANGUAGE_C,
	LANGUAGE_CPP,
	LANGUAGE_RUST,
	LANGUAGE_GO,
	LANGUAGE_FORTRAN,
	LANGUAGE_ADA,
	LANGUAGE_PASCAL,
	LANGUAGE_ASSEMBLER,
};

/* Unless an array gives a lower bound of its own. */
static inline bool language_counts_from_one(enum language language)
{
	return language == LANGUAGE_FORTRAN || language == LANGUAGE_ADA ||
	       language == LANGUAGE_PASCAL;
}
