/* debuginfo/globals.h: variables outside functions. */
#pragma once

#include "debuginfo/scope.h"
#include "debuginfo/skim.h"

struct global {
	const char *name;
	struct type *type;
	const struct location *location;
	bool is_ambiguous; /* several other units have a static of this name */
	const char *foreign_symbol; /* if it is only declared here, and no address is known */
};

DEFINE_VEC(globals, struct global)

/* Picks from `found`, the skimmed variables of one name, the one that code in `scope` means.
 * `scope` may be NULL. False if there is none. */
bool global_choose(struct program *program, struct arena *arena, const struct scope *scope,
		   const struct skimmed_list *found, struct global *out);
/* Those that the scope's unit defines or declares. */
void globals_in_unit(struct program *program, struct arena *arena, const struct scope *scope,
		     struct globals *out);
/* Where the data symbol `name` is at run time; NULL if there is none. */
const struct term *data_symbol_address(struct binary *bin, struct arena *arena, const char *name);
