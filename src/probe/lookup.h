/* probe/lookup.h: what names mean at one site: variables, types, registers, $retval. */
#pragma once

#include "debuginfo/globals.h"
#include "expr/bind.h"
#include "probe/other_files.h"
#include "probe/sites.h"

struct named_lvalue {
	const char *name;
	struct lvalue lvalue;
	bool is_parameter;
};

DEFINE_VEC(named_lvalues, struct named_lvalue)
DEFINE_STRING_TABLE(skimmed_by_name, struct skimmed_list)

/* Set the first two, and `site` before each use. Results live in the arena. */
struct lookup {
	struct probe_binary *probed;
	struct arena *arena;
	const struct site *site;

	/* If the site ends a call whose entry is probed too, that entry; else NULL. Parameters are
	 * taken there, and with `all_at_entry` all else but the result. */
	const struct site *entry;
	bool all_at_entry;
	bool ends_elsewhere; /* the call ends in another file */
	struct value_limits limits;
	/* Set if the probe lasts only as long as a session, so that its terms may depend on where
	 * things are in that target and that kernel. */
	struct target_files target;
	/* As perf does: $retval and $argN are the registers, though the compiler may not use them.
	 */
	bool trusts_convention;

	struct resolver resolver;
	struct skimmed_by_name globals; /* each name is searched for once */
};

void lookup_drop(struct lookup *lookup);

struct value_context lookup_context(const struct lookup *lookup);
/* For expressions at the site. It borrows `lookup`. */
struct binder lookup_binder(struct lookup *lookup);

/* Appends what can be named at the site, parameters first and each name once, globals aside.
 * Fails if there is no debug info, but not for a function that is written in assembler. */
MUST_USE struct error *lookup_locals(const struct lookup *lookup, struct named_lvalues *out);
/* One of those. An error of kind ERR_NOT_FOUND means that there is none of that name. */
MUST_USE struct error *lookup_local(const struct lookup *lookup, const char *name,
				    struct lvalue *out);
/* A local, a member of `this`, a global or $retval. An error of kind ERR_NOT_FOUND means that
 * there is no such variable; one that is optimised out is no error. */
MUST_USE struct error *lookup_variable(struct lookup *lookup, const char *name, struct lvalue *out);
/* At the return of a Go function, the result of that name. */
bool lookup_named_result(const struct lookup *lookup, const char *name, struct lvalue *out);
/* Any other name that starts with $, % or @. */
MUST_USE struct error *lookup_special(const struct lookup *lookup, const char *name,
				      struct lvalue *out);
/* Whether the site is a return probe in the kernel, at which the program counter is the caller's.
 * At its entry, the return address may have been replaced already. */
bool caller_is_pc(const struct probe_binary *probed, const struct site *site);
