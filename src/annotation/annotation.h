/* annotation/annotation.h: one function's instructions and source lines, each with its samples.
 * Names are as the files have them, and need escaping. */
#pragma once

#include "annotation/source_files.h"
#include "profile/profile.h"

/* The samples of an instruction, a line or a function. */
struct heat {
	struct weight self; /* taken there; for a line, not in a call that is inlined there */
	struct weight children; /* those too that were taken in what it calls */
	const struct tally *last_tally; /* in `children`, which counts recursion once */
};

struct annotated_line {
	const struct source_file *file;
	unsigned number;
	const char *inlined; /* the function that it is in; NULL if that is the annotated one */
	struct heat heat;
	/* What its hottest instruction calls, or is an inlined copy of; or NULL. */
	const struct profile_function *callee;
	uint64_t callee_period;
};

/* One level of the source of an instruction. */
struct source_step {
	const char *inlined; /* NULL for the first */
	struct annotated_line *line; /* NULL if it has none */
};

/* What an operand of an instruction stands for. */
struct reference {
	enum {
		REFERS_TO_NOTHING,
		REFERS_TO_LABEL, /* it jumps to an instruction of the annotation */
		REFERS_TO_CODE,
		REFERS_TO_DATA,
		REFERS_TO_IMPORT, /* it calls through the global offset table */
		REFERS_TO_UNLINKED, /* in a kernel module: the file has only a blank there */
	} kind;
	uint64_t address;
	const char *name; /* NULL if unknown */
	uint64_t offset; /* from that name */
	bool is_jump; /* and no call */
	uint32_t label;
};

struct annotated_instruction {
	uint64_t address;
	struct bytes bytes; /* empty where there is no machine code, only lines */
	const char *text; /* NULL if it is not known */
	const char *starts; /* the name of the function that holds it, if it is the first shown */
	bool follows_gap; /* other code lies before it, as between the parts of an inlined call */
	bool is_indirect_call;
	uint32_t label; /* from 1 up, if something jumps here */
	struct reference reference;
	const struct source_step *steps; /* outermost first */
	size_t step_count;
	struct heat heat;
	/* Of those with samples: the function that it names, or else was most often seen in. */
	const struct profile_function *callee;
	uint64_t callee_period;
};

DEFINE_VEC(annotated_instructions, struct annotated_instruction)
DEFINE_VEC(annotated_lines, struct annotated_line *)
DEFINE_VEC(source_file_list, const struct source_file *)

/* It borrows from its annotator. */
struct annotation {
	struct arena arena;
	const struct profile_function *function;
	const struct event *event;
	struct weight whole; /* of the event */
	bool has_stacks;
	struct heat heat;
	struct annotated_instructions instructions;
	struct error *no_code; /* why they have no bytes; or NULL */
	/* The lines with samples, by file and number. The function's own file comes first. */
	struct annotated_lines lines;
	struct source_file_list files; /* of all lines */
};

static inline void annotation_drop(struct annotation *annotation)
{
	error_free(annotation->no_code);
	annotated_instructions_drop(&annotation->instructions);
	annotated_lines_drop(&annotation->lines);
	source_file_list_drop(&annotation->files);
	arena_drop(&annotation->arena);
}
