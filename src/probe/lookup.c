/* The resolver of expressions: which variable a name is, and when it is taken. */
#include "probe/lookup.h"

#include "base/words.h"

static struct lookup *lookup_of(struct resolver *resolver)
{
	return CONTAINER_OF(resolver, struct lookup, resolver);
}

struct value_context lookup_context(const struct lookup *lookup)
{
	return (struct value_context){ lookup->arena, lookup->probed->arch,
				       &lookup->probed->program.types, lookup->limits };
}

static bool is_special(const char *name)
{
	return strchr("$%@", *name) && strcmp(name, RETVAL) != 0;
}

static struct error *find(struct lookup *lookup, const struct site *site, const char *name,
			  struct lvalue *out)
{
	const struct site *own = lookup->site;
	lookup->site = site;
	struct error *err = is_special(name) ? lookup_special(lookup, name, out)
					     : lookup_variable(lookup, name, out);
	lookup->site = own;
	return err;
}

static const struct term *recall_address(struct term_rewriter *rewriter, const struct term *part)
{
	return part->kind == TERM_ADDRESS ? term_at_entry(rewriter->arena, part) : part;
}

/* Where a call ends in another file, only its entry knows where its own file is mapped. */
static const struct location *seen_from_elsewhere(struct arena *arena,
						  const struct location *location)
{
	struct location *copy = ARENA_NEW(arena, struct location);
	vec_each (piece, location) {
		vec_push_in(arena, copy, *piece);
		if (piece->term)
			vec_last(copy)->term = term_rewrite(
				&(struct term_rewriter){ arena, recall_address }, piece->term);
	}
	return copy;
}

static struct error *resolve_variable(struct resolver *resolver, const char *name, bool at_return,
				      struct operand *out)
{
	struct lookup *lookup = lookup_of(resolver);
	if (at_return && !lookup->entry)
		return error_hint(
			error_new(ERR_INVALID,
				  "@return needs a call's entry and its end, which %s is not",
				  site_spelling(lookup->arena, lookup->site)),
			"use it with sonde trace --probe FUNCTION");
	out->moment = MOMENT_HIT;
	if (lookup_named_result(lookup, name, &out->lvalue))
		return NULL;
	bool all_at_entry = lookup->all_at_entry && !at_return;
	bool is_of_call = starts_with(name, "$arg") || strcmp(name, "$caller") == 0;
	bool at_entry = lookup->entry && strcmp(name, RETVAL) != 0 &&
			(all_at_entry || is_of_call || !is_special(name));
	TRY(find(lookup, at_entry ? lookup->entry : lookup->site, name, &out->lvalue));
	at_entry &= all_at_entry || !location_is_static(out->lvalue.location);
	out->moment = at_entry ? MOMENT_ENTRY : MOMENT_HIT;
	if (!at_entry && lookup->ends_elsewhere)
		out->lvalue.location = seen_from_elsewhere(lookup->arena, out->lvalue.location);
	return NULL;
}

static const struct scope *scope_for_types(struct lookup *lookup)
{
	probe_binary_has_dwarf(lookup->probed);
	return lookup->site->has_scope ? &lookup->site->scope : NULL;
}

static struct error *resolve_type(struct resolver *resolver, const char *name, struct type **out)
{
	struct lookup *lookup = lookup_of(resolver);
	return type_named(&lookup->probed->program.types, scope_for_types(lookup), name, out);
}

static struct error *resolve_enumerator(struct resolver *resolver, const char *name,
					struct enum_constant *out)
{
	struct lookup *lookup = lookup_of(resolver);
	return enumerator_named(&lookup->probed->program.types, scope_for_types(lookup), name, out);
}

struct binder lookup_binder(struct lookup *lookup)
{
	lookup->resolver = (struct resolver){ resolve_variable, resolve_type, resolve_enumerator };
	return (struct binder){ lookup_context(lookup), &lookup->resolver };
}
