/* annotation/annotator_state.h: what the files of the annotator share. */
#pragma once

#include "annotation/annotator.h"
#include "annotation/disassembler.h"
#include "annotation/holders.h"

DEFINE_NUMBER_TABLE(demangled_names, const char *)
DEFINE_NUMBER_TABLE(disassemblers, struct disassembler *)
DEFINE_NUMBER_TABLE(inlined_functions, const struct profile_function *)

struct annotator {
	struct annotator_options options;
	struct holders holders;
	struct source_files sources;
	struct disassemblers disassemblers; /* by architecture; NULL if there is none for it */
	struct demangled_names names; /* by where the mangled one lies */
	struct inlined_functions inlined;
	struct arena arena;
};

/* One for each object and name, whether or not the profile has inlined frames. */
const struct profile_function *annotator_inlined(struct annotator *annotator,
						 const struct object *object, const char *name);

/* The code of one holder. */
struct held_code {
	const struct holder *holder;
	struct mapped_code code;
};

/* instructions.c: appends every instruction, with its text and what it refers to. */
void annotator_decode(struct annotator *annotator, const struct held_code *held,
		      struct arena *arena, struct annotated_instructions *out);
/* Turns jumps among these instructions, which are in order, into references to labels. */
void label_jumps(struct annotated_instructions *instructions);
/* NULL if none of them, in order, has a byte there. */
struct annotated_instruction *instruction_holding(const struct annotated_instructions *instructions,
						  uint64_t address);
