/* The names that are not the program's: %di, $arg2, $stack, $pid, @symbol. */
#include <inttypes.h>

#include "base/words.h"
#include "probe/call_frames.h"
#include "probe/kernel_addresses.h"
#include "probe/markers.h"
#include "value/content.h"

static const struct term *register_named(const struct lookup *lookup, const char *name)
{
	const struct arch *arch = lookup->probed->arch;
	for (uint64_t number = 0; number < arch->reg_count; number++) {
		const struct reg *reg = arch_reg(arch, number);
		if (reg && reg->fetch_name &&
		    (strcmp(name + 1, reg->name) == 0 || strcmp(name + 1, reg->fetch_name) == 0))
			return term_register(lookup->arena, number);
	}
	return term_named(lookup->arena, name); /* the kernel knows more of them */
}

/* Only kernel probes have $argN, but the calling convention gives it to the others too. */
static struct error *numbered_argument(const struct lookup *lookup, uint64_t number,
				       const struct term **out)
{
	const struct arch *arch = lookup->probed->arch;
	struct arena *arena = lookup->arena;
	if (!number || number > MAX_ARGUMENTS)
		return error_new(ERR_INVALID, "arguments count from $arg1 to $arg%d",
				 MAX_ARGUMENTS);
	if (!lookup->site->scope.at_entry || site_is_inlined(lookup->site))
		return error_hint(
			error_new(ERR_INVALID,
				  "$arg%" PRIu64
				  " exists only where a function is called, and not at %s",
				  number, site_spelling(arena, lookup->site)),
			"name the parameter, or leave out inlined copies with --no-inlines");
	const char *doubt = lookup->trusts_convention
				    ? NULL
				    : site_arguments_doubt(lookup->probed, lookup->site);
	if (doubt || lookup->probed->kind != PROBED_USER) {
		*out = doubt ? term_unknown(arena, doubt)
			     : term_named(arena, arena_printf(arena, "$arg%" PRIu64, number));
		return NULL;
	}
	struct prototype words = { .result = type_new_word(&lookup->probed->program.types) };
	while (words.parameters.count < number)
		vec_push_in(arena, &words.parameters, (struct parameter){ .type = words.result });
	*out = location_read(arena, arch, prototype_argument(arena, arch, &words, number - 1), 0,
			     8u * arch->word_size);
	if (lookup->site->is_return)
		*out = term_at_entry(arena, *out);
	return NULL;
}

static struct error *word_named(const struct lookup *lookup, const char *name,
				const struct term **out)
{
	const struct arch *arch = lookup->probed->arch;
	struct arena *arena = lookup->arena;
	uint64_t number = 0;
	if (starts_with(name, "$arg") && string_to_unsigned(name + strlen("$arg"), &number))
		return numbered_argument(lookup, number, out);
	bool is_slot =
		starts_with(name, "$stack") && string_to_unsigned(name + strlen("$stack"), &number);
	if (*name == '%')
		*out = register_named(lookup, name);
	else if (is_slot &&
		 arch->word_size < sizeof(uint64_t)) /* the kernel would count its own words */
		*out = term_load(arena,
				 term_offset(arena, term_register(arena, arch->sp),
					     (int64_t)(number * arch->word_size)),
				 8u * arch->word_size);
	else if (is_slot || strcmp(name, "$stack") == 0)
		*out = term_named(arena, name);
	else
		return error_hint(
			error_new(ERR_INVALID, "there is no '%s' here", name),
			"there are: $params, $vars, $retval, $comm, $pid, $tid, $cpu, $goid, $caller, $stack, $stackN, $argN");
	return NULL;
}

/* ADDRESS, +OFFSET_IN_FILE or SYMBOL[+-OFFSET] */
static struct error *address_named(const struct lookup *lookup, const char *text,
				   const struct term **out)
{
	struct probe_binary *probed = lookup->probed;
	struct arena *arena = lookup->arena;
	uint64_t number;
	if (string_to_unsigned(text, &number)) {
		*out = term_constant(arena, number);
		return NULL;
	}
	if (*text == '+' && probed->kind == PROBED_USER && string_to_unsigned(text + 1, &number)) {
		/* The kernel counts from where the probe's own segment would put the file's start.
		 */
		uint64_t offset = 0;
		binary_address_to_offset(probed->bin, lookup->site->address, &offset);
		*out = term_address(arena, lookup->site->address - offset + number);
		return NULL;
	}
	const char *name = arena_strndup(arena, text, strcspn(text, "+-"));
	int64_t offset = 0;
	if (text[strlen(name)] && !string_to_signed(text + strlen(name), &offset))
		return error_new(ERR_INVALID, "'@%s' is not an address or a symbol", text);
	if (probed->kind == PROBED_USER)
		*out = data_symbol_address(probed->bin, arena, name);
	else if (lookup->target.binaries && kernel_addresses_are_known(probed))
		TRY(kernel_symbol_find(probed, arena, name, out));
	else
		*out = term_named(arena, arena_printf(arena, "@%s", name));
	if (!*out)
		return error_new(ERR_NOT_FOUND, "%s has no symbol '%s'", probed->name, name);
	*out = term_offset(arena, *out, offset);
	return NULL;
}

/* The function that the site's copy was inlined into. NULL if that is the function itself, whose
 * rest the compiler had split off and then taken back in. */
static const char *name_of_host(const struct lookup *lookup)
{
	const struct instance *copy = &lookup->site->scope.function;
	struct die host = { 0 }, latest = copy->holder, at = latest;
	for (int depth = 0; at.addr != copy->die.addr && depth < DIE_MAX_DEPTH &&
			    die_child_toward(&at, &copy->die, &at);
	     depth++) {
		struct instance inner;
		if (die_tag(&at) != DW_TAG_inlined_subroutine ||
		    (instance_of(&lookup->probed->program, &at, &copy->holder, &inner) &&
		     inner.is_remainder))
			continue;
		host = latest;
		latest = at;
	}
	return host.addr ? die_qualified_name(lookup->arena, &host) ?: "" : NULL;
}

bool caller_is_pc(const struct probe_binary *probed, const struct site *site)
{
	return site->is_return && probed->kind != PROBED_USER && probed->arch->pc_fetch_name;
}

static const struct term *caller_name(const struct lookup *lookup)
{
	struct arena *arena = lookup->arena;
	const struct site *site = lookup->site;
	const char *name = site_is_inlined(site) ? name_of_host(lookup) : NULL;
	if (name)
		return term_literal(arena, string_bytes(name));
	const struct term *address =
		caller_is_pc(lookup->probed, site)
			? term_named(arena, arena_printf(arena, "%%%s",
							 lookup->probed->arch->pc_fetch_name))
			: call_frame_at(lookup->probed, arena, site).return_address;
	return term_make(arena, (struct term){ TERM_CALLER, .a = address });
}

static struct error *goroutine_id(const struct lookup *lookup, struct lvalue *out)
{
	const struct value_context context = lookup_context(lookup);
	struct probe_binary *probed = lookup->probed;
	struct type *record;
	if (!frame_maker_for(probed, lookup->arena, lookup->site).is_go)
		return error_new(ERR_INVALID, "$goid exists only in functions written in Go");
	TRY(probe_binary_need_dwarf(probed));
	TRY(type_named(context.types, NULL, "runtime.g", &record));
	const struct term *goroutine = call_frame_at(probed, lookup->arena, lookup->site).owner;
	return lvalue_find(&context, lvalue_in_memory(&context, record, goroutine), "goid", out)
		       ? NULL
		       : error_new(ERR_INVALID, "this Go runtime's goroutines have no 'goid'");
}

struct error *lookup_special(const struct lookup *lookup, const char *name, struct lvalue *out)
{
	static const char *const contexts[] = {
		[CONTEXT_PID] = "$pid", [CONTEXT_TID] = "$tid", [CONTEXT_CPU] = "$cpu"
	};
	const struct value_context context = lookup_context(lookup);
	struct type *word = type_new_word(context.types);
	const struct term *term = NULL;
	for (enum context which = 0; which < COUNT(contexts); which++) {
		if (strcmp(name, contexts[which]) == 0) {
			*out = lvalue_of_number(&context, type_new_integer(context.types, 4, true),
						term_context(lookup->arena, which));
			return NULL;
		}
	}
	if (strcmp(name, "$goid") == 0)
		return goroutine_id(lookup, out);
	if (lookup->site->marker_arguments && starts_with(name, "$arg"))
		return marker_argument_named(lookup, name + 1, out);
	if (strcasecmp(name, "$comm") == 0)
		term = term_make(lookup->arena, (struct term){ TERM_COMM });
	else if (strcmp(name, "$caller") == 0)
		term = caller_name(lookup);
	if (term) {
		*out = lvalue_of_content(&context, (struct content){ CONTENT_TEXT, .text = term });
	} else if (*name == '@') {
		TRY(address_named(lookup, name + 1, &term));
		*out = lvalue_in_memory(&context, word, term);
	} else {
		TRY(word_named(lookup, name, &term));
		*out = lvalue_of_number(&context, word, term);
	}
	return NULL;
}
