/* The resolver of expressions: which variable a name is, and when it is taken. */
#include "probe/lookup.h"

#include "base/words.h"
#include "probe/kernel_addresses.h"
#include "probe/linked_names.h"
#include "probe/thread_locals.h"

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

/* Where a call ends in another file, only its entry knows where its own file is mapped. */
static const struct term *recall_address(struct term_rewriter *rewriter, const struct term *part)
{
	return part->kind == TERM_ADDRESS ? term_at_entry(rewriter->arena, part) : part;
}

/* Turns the addresses that debug info gives into those of the session's target. */
struct placer {
	struct term_rewriter rewriter;
	const struct lookup *lookup;
	uint64_t tls_offset; /* of the variable at hand */
};

static const struct term *place_part(struct term_rewriter *rewriter, const struct term *part)
{
	const struct placer *placer = CONTAINER_OF(rewriter, struct placer, rewriter);
	struct probe_binary *probed = placer->lookup->probed;
	struct arena *arena = rewriter->arena;
	if (part->kind == TERM_ADDRESS && probed->kind != PROBED_USER &&
	    kernel_addresses_are_known(probed))
		return kernel_address_of(probed, arena, part->number);
	if (part->kind != TERM_CONTEXT || part->number != CONTEXT_TLS_BLOCK)
		return part;
	const struct tls_finder finder = { arena, &placer->lookup->target, probed };
	return term_with(
		arena, OP_SUBTRACT,
		thread_local_at(&finder, mapped_file_own(arena, probed), placer->tls_offset),
		placer->tls_offset);
}

static const struct location *placed(const struct lookup *lookup, const struct location *location)
{
	int64_t offset = 0;
	if (location_is_static(location))
		term_base(location->at[0].term, &offset);
	struct placer placer = { { lookup->arena, place_part }, lookup, (uint64_t)offset };
	return location_rewrite(&placer.rewriter, location);
}

/* Only what outlasts a call is found without the registers. */
static bool lasts(const struct location *location)
{
	const struct piece *piece = location->at;
	return location->count == 1 && piece->kind == PIECE_MEMORY &&
	       !term_part_of_kind(piece->term, TERM_REGISTER) &&
	       !term_part_of_kind(piece->term, TERM_NAMED);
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
	if (strcmp(name, DURATION) == 0) {
		const struct value_context context = lookup_context(lookup);
		*out = (struct operand){
			lvalue_of_number(&context, type_new_integer(context.types, 8, false),
					 term_make(lookup->arena, (struct term){ TERM_DURATION })),
			MOMENT_HIT
		};
		return lookup->entry
			       ? NULL
			       : error_hint(
					 error_new(
						 ERR_INVALID,
						 DURATION
						 " is known only of a call or a span, and %s is neither",
						 site_spelling(lookup->arena, lookup->site)),
					 "probe a function, or add --until");
	}
	bool all_at_entry = lookup->all_at_entry && !at_return;
	bool is_of_call = starts_with(name, "$arg") || strcmp(name, "$caller") == 0;
	bool at_entry = lookup->entry && strcmp(name, RETVAL) != 0 &&
			(all_at_entry || is_of_call || !is_special(name));
	at_entry &= all_at_entry || strcmp(name, "$caller") != 0 ||
		    !caller_is_pc(lookup->probed, lookup->site);
	AUTO(error) *err =
		find(lookup, at_entry ? lookup->entry : lookup->site, name, &out->lvalue);
	if (err && (err->kind != ERR_NOT_FOUND || is_special(name) ||
		    !lookup_linked(lookup, name, NULL, &out->lvalue)))
		return TAKE(err);
	if (strcmp(name, "errno") == 0 && out->lvalue.type->is_signed) {
		out->lvalue.type = type_renamed(out->lvalue.type, out->lvalue.type->name);
		out->lvalue.type->is_error_number = true;
	}
	at_entry &= all_at_entry || !lasts(out->lvalue.location);
	if (lookup->target.binaries)
		out->lvalue.location = placed(lookup, out->lvalue.location);
	out->moment = at_entry ? MOMENT_ENTRY : MOMENT_HIT;
	if (!at_entry && lookup->ends_elsewhere)
		out->lvalue.location =
			location_rewrite(&(struct term_rewriter){ lookup->arena, recall_address },
					 out->lvalue.location);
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
	AUTO(error) *err = enumerator_named(&lookup->probed->program.types, scope_for_types(lookup),
					    name, out);
	return err && err->kind == ERR_NOT_FOUND && lookup_error_number(lookup, name, out)
		       ? NULL
		       : TAKE(err);
}

struct binder lookup_binder(struct lookup *lookup)
{
	lookup->resolver = (struct resolver){ resolve_variable, resolve_type, resolve_enumerator };
	return (struct binder){ lookup_context(lookup), &lookup->resolver };
}
