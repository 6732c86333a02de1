/* debuginfo/scope.h: the variables that can be named at one address, and where they are. */
#pragma once

#include "debuginfo/expression.h"
#include "debuginfo/program.h"
#include "debuginfo/prototype.h"

struct scope {
	struct instance function;
	uint64_t address;
	unsigned line; /* that the user asked for; 0 if none */
	bool at_entry; /* parameters are as they were passed */
};

struct variable {
	const char *name;
	struct die die;
	struct die block; /* that it is declared in */
	size_t position; /* among the parameters */
	bool is_parameter;
};

DEFINE_VEC(variables, struct variable)

enum language scope_language(const struct scope *scope);

/* Appends the parameters in their order, then the locals from the outermost block in. With
 * `whole_function`, also those of blocks that do not hold the address. */
void scope_variables(const struct scope *scope, bool whole_function, struct variables *out);
/* Never NULL, but it may be unknown. */
const struct location *scope_locate(struct program *program, struct arena *arena,
				    const struct scope *scope, struct variable *variable);
/* Whether the source declares it only after the scope's line. */
bool scope_precedes(const struct scope *scope, struct variable *variable);
struct expression_site scope_site(struct program *program, struct arena *arena,
				  const struct scope *scope);
/* The canonical frame address. */
const struct term *scope_frame(struct program *program, struct arena *arena,
			       const struct scope *scope);

/* Moves a scope at an unoptimised function's entry past the prologue, if only then its parameters
 * can be had. */
void scope_reach_parameters(struct program *program, struct arena *arena, struct scope *scope);

struct prototype prototype_of_function(struct program *program, struct arena *arena,
				       const struct die *function);
