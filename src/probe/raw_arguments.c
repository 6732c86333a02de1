/* Arguments in the kernel's own syntax: %di, +8($stack), @symbol, \42. */
#include <ctype.h>
#include <inttypes.h>

#include "base/words.h"
#include "probe/lvalues.h"

#define MAX_NESTING 16

struct raw_value {
	const struct term *term;
	bool is_address; /* the value is what lies there */
	bool in_user_memory;
};

static struct error *parse_value(const struct lookup *lookup, const char *text, unsigned depth,
				 struct raw_value *out);

static struct error *parse_register(const struct lookup *lookup, const char *name,
				    struct raw_value *out)
{
	const struct arch *arch = lookup->probed->arch;
	for (uint64_t number = 0; number < arch->reg_count; number++) {
		const struct reg *reg = arch_reg(arch, number);
		if (reg && reg->fetch_name &&
		    (strcmp(name, reg->name) == 0 || strcmp(name, reg->fetch_name) == 0)) {
			out->term = term_register(lookup->arena, number);
			return NULL;
		}
	}
	if (!*name || name[identifier_size(name)])
		return error_new(ERR_INVALID, "'%%%s' is not a register", name);
	/* The kernel knows more of them. */
	out->term = term_named(lookup->arena, arena_printf(lookup->arena, "%%%s", name));
	return NULL;
}

/* Only kernel probes have $argN, but the calling convention gives it to the others too. */
static struct error *parse_numbered_argument(const struct lookup *lookup, uint64_t number,
					     struct raw_value *out)
{
	const struct arch *arch = lookup->probed->arch;
	if (!number || number > MAX_ARGUMENTS)
		return error_new(ERR_INVALID, "arguments count from $arg1 to $arg%d",
				 MAX_ARGUMENTS);
	if (!lookup->site->scope.at_entry || site_is_inlined(lookup->site))
		return error_hint(
			error_new(ERR_INVALID,
				  "$arg%" PRIu64
				  " exists only where a function is called, and not at %s",
				  number, site_spelling(lookup->arena, lookup->site)),
			"name the parameter, or leave out inlined copies with --no-inlines");
	if (lookup->probed->kind != PROBED_USER) {
		out->term = term_named(lookup->arena,
				       arena_printf(lookup->arena, "$arg%" PRIu64, number));
		return NULL;
	}
	struct prototype words = { .result = type_new_word(&lookup->probed->program.types) };
	while (words.parameters.count < number)
		vec_push_in(lookup->arena, &words.parameters,
			    (struct parameter){ .type = words.result });
	out->term = location_read(lookup->arena, arch,
				  prototype_argument(lookup->arena, arch, &words, number - 1), 0,
				  8u * arch->word_size);
	if (lookup->site->is_return)
		out->term = term_at_entry(lookup->arena, out->term);
	return NULL;
}

static struct error *parse_dollar(const struct lookup *lookup, const char *text,
				  struct raw_value *out)
{
	const struct arch *arch = lookup->probed->arch;
	uint64_t number = 0;
	if (starts_with(text, "$arg") && string_to_unsigned(text + strlen("$arg"), &number))
		return parse_numbered_argument(lookup, number, out);
	bool is_slot =
		starts_with(text, "$stack") && string_to_unsigned(text + strlen("$stack"), &number);
	/* In a 32-bit program the kernel would count its own words. */
	if (is_slot && arch->word_size < sizeof(uint64_t))
		out->term =
			term_load(lookup->arena,
				  term_offset(lookup->arena, term_register(lookup->arena, arch->sp),
					      (int64_t)(number * arch->word_size)),
				  8u * arch->word_size);
	else if (strcmp(text, RETVAL) == 0 && lookup->site->is_return)
		out->term = term_register(lookup->arena, arch->convention.results[0]);
	else if (is_slot || strcmp(text, "$stack") == 0)
		out->term = term_named(lookup->arena, text);
	else
		return error_hint(
			error_new(ERR_INVALID, "there is no '%s' here", text),
			"there are: $params, $vars, $retval, $comm, $stack, $stackN, $argN");
	return NULL;
}

/* @ADDRESS, @+OFFSET_IN_FILE or @SYMBOL[+-OFFSET] */
static struct error *parse_memory(const struct lookup *lookup, const char *text,
				  struct raw_value *out)
{
	struct probe_binary *probed = lookup->probed;
	uint64_t number;
	out->is_address = true;
	if (string_to_unsigned(text, &number)) {
		out->term = term_constant(lookup->arena, number);
		return NULL;
	}
	if (*text == '+' && probed->kind == PROBED_USER && string_to_unsigned(text + 1, &number)) {
		/* The kernel counts from where the probe's own segment would put the file's start.
		 */
		uint64_t offset = 0;
		binary_address_to_offset(probed->bin, lookup->site->address, &offset);
		out->term = term_address(lookup->arena, lookup->site->address - offset + number);
		return NULL;
	}
	const char *name = arena_strndup(lookup->arena, text, strcspn(text, "+-"));
	int64_t offset = 0;
	if (text[strlen(name)] && !string_to_signed(text + strlen(name), &offset))
		return error_new(ERR_INVALID, "'@%s' is not an address or a symbol", text);
	out->term = probed->kind == PROBED_USER
			    ? data_symbol_address(probed->bin, lookup->arena, name)
			    : term_named(lookup->arena, arena_printf(lookup->arena, "@%s", name));
	if (!out->term)
		return error_new(ERR_NOT_FOUND, "%s has no symbol '%s'", probed->name, name);
	out->term = term_offset(lookup->arena, out->term, offset);
	return NULL;
}

/* +OFFSET(VALUE) or -OFFSET(VALUE), with a 'u' after the sign for user memory */
static struct error *parse_dereference(const struct lookup *lookup, const char *text,
				       unsigned depth, struct raw_value *out)
{
	struct arena *arena = lookup->arena;
	const char *open = strchr(text, '('), *digits = text + 1 + (text[1] == 'u');
	uint64_t offset;
	if (!open || !ends_with(open, ")") || depth > MAX_NESTING ||
	    !string_to_unsigned(arena_strndup(arena, digits, (size_t)(open - digits)), &offset))
		return error_new(ERR_INVALID, "'%s' is not of the form +OFFSET(VALUE)", text);
	struct raw_value inner = { 0 };
	TRY(parse_value(lookup, arena_strndup(arena, open + 1, strlen(open) - 2), depth + 1,
			&inner));
	if (inner.is_address)
		inner.term = inner.in_user_memory
				     ? term_make(arena, (struct term){ TERM_LOAD, .width = 64,
								       .in_user_memory = true,
								       .a = inner.term })
				     : term_load(arena, inner.term,
						 8u * lookup->probed->arch->word_size);
	*out = (struct raw_value){ term_offset(arena, inner.term,
					       (int64_t)(*text == '-' ? -offset : offset)),
				   true, text[1] == 'u' };
	return NULL;
}

static struct error *parse_value(const struct lookup *lookup, const char *text, unsigned depth,
				 struct raw_value *out)
{
	int64_t number;
	uint64_t large;
	switch (*text) {
	case '%':
		return parse_register(lookup, text + 1, out);
	case '$':
		return parse_dollar(lookup, text, out);
	case '@':
		return parse_memory(lookup, text + 1, out);
	case '+':
	case '-':
		return parse_dereference(lookup, text, depth, out);
	case '\\':
		if (string_to_signed(text + 1, &number))
			large = (uint64_t)number;
		else if (!string_to_unsigned(text + 1, &large))
			break;
		out->term = term_constant(lookup->arena, large);
		return NULL;
	default:
		break;
	}
	return error_new(ERR_INVALID, "'%s' is not a register, an address or a number", text);
}

/* The type that makes a cast mean what it does to the kernel. */
static struct type *type_for(struct types *types, const struct cast *cast, bool in_memory)
{
	struct type *type = cast->width
				    ? type_new_integer(types, cast->width / 8, cast->letter == 's')
				    : type_new_word(types);
	if (cast->kind == CAST_STRING && in_memory && !cast->count)
		return type_new_array(types, type_new_integer(types, 1, false), 0);
	return cast->count && in_memory ? type_new_array(types, type, cast->count) : type;
}

struct error *lookup_raw(const struct lookup *lookup, const struct argument *argument,
			 struct lvalue *out)
{
	const char *text = argument->path;
	struct types *types = &lookup->probed->program.types;
	struct cast cast;
	cast_parse(argument->cast, &cast);
	bool is_text = starts_with(text, "\\\"") && strlen(text) > 2 && ends_with(text, "\"") &&
		       !strchr(text, '#');
	if (is_text || strcasecmp(text, "$comm") == 0) {
		*out = (struct lvalue){ .special = is_text ? text : "$comm" };
		if (cast.kind != CAST_NONE && (cast.kind != CAST_STRING || cast.count))
			return error_new(ERR_INVALID, "%s is a string, and takes no other type",
					 text);
		return NULL;
	}
	struct raw_value value = { 0 };
	TRY(parse_value(lookup, text, 0, &value));
	struct type *type = type_for(types, &cast, value.is_address);
	*out = (struct lvalue){
		type,
		value.is_address ? location_in_memory(lookup->arena, value.term)
				 : location_of_value(lookup->arena, value.term, 8 * type->size),
		.in_user_memory = value.in_user_memory || argument->in_user_memory
	};
	return NULL;
}
