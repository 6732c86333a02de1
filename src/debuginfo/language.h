/* debuginfo/language.h: the source languages whose ways sonde knows. */
#pragma once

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
