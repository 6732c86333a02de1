#include "probe/markers.h"

#include <ctype.h>

#include "base/words.h"

#define SDT_NOTE_TYPE 3
#define LOWEST_ADDRESS 0x10000
#define NOT_UNDERSTOOD "given by an operand that sonde does not understand"

void markers_read(struct binary *bin, struct markers *out)
{
	size_t word = binary_arch(bin)->word_size;
	struct section base;
	bool has_base = binary_section_named(bin, ".stapsdt.base", &base);
	struct cursor notes =
		cursor_over(binary_section_bytes(bin, ".note.stapsdt"), binary_is_swapped(bin));
	while (notes.left && !notes.failed) {
		uint64_t name_size = cursor_u32(&notes);
		uint64_t size = cursor_u32(&notes);
		uint64_t type = cursor_u32(&notes);
		cursor_take(&notes, ROUND_UP(name_size, 4), 1);
		struct cursor c = cursor_part(&notes, ROUND_UP(size, 4));
		struct marker marker = { .address = cursor_unsigned(&c, word) };
		/* A prelinker moves the code, and leaves the notes as they were. */
		uint64_t noted_base = cursor_unsigned(&c, word);
		uint64_t moved = has_base ? base.address - noted_base : 0;
		marker.semaphore = cursor_unsigned(&c, word);
		marker.provider = cursor_string(&c);
		marker.name = cursor_string(&c);
		marker.arguments = cursor_string(&c);
		marker.address += moved;
		marker.semaphore += marker.semaphore ? moved : 0;
		if (type == SDT_NOTE_TYPE && !c.failed)
			vec_push(out, marker);
	}
}

struct error *marker_sites_find(struct probe_binary *probed, struct arena *arena,
				const struct spec *spec, struct sites *out)
{
	AUTO(markers) markers = { 0 };
	if (probed->kind == PROBED_USER)
		markers_read(probed->bin, &markers);
	struct near_names near = { .wanted = spec->name };
	vec_each (marker, &markers) {
		struct section section;
		near_names_offer(&near, marker->name);
		if (!glob_matches(spec->name, marker->name) ||
		    (spec->provider && !glob_matches(spec->provider, marker->provider)) ||
		    !binary_section_at(probed->bin, marker->address, &section) ||
		    !section.executable)
			continue;
		/* The debug info is read only if a variable is asked for. */
		struct site site = { .address = marker->address,
				     .symbol = symbols_at(probe_binary_symbols(probed),
							  marker->address) };
		if (spec->arguments.count)
			site = site_at(probed, marker->address);
		site.name = arena_strdup(arena, marker->name);
		site.provider = marker->provider;
		site.marker_arguments = marker->arguments;
		site.semaphore = marker->semaphore;
		vec_push(out, site);
	}
	if (out->count)
		return NULL;
	struct error *err = error_new(ERR_NO_SITE, "Probe point '%s' not found.", spec->point_text);
	if (!markers.count)
		return error_hint(err, "%s has no SDT markers; name a program or a library with -x",
				  probed->name);
	return probe_binary_hint_listing(probed, near_names_hint(&near, err),
					 "list the markers with", "-F", "%*");
}

/* Assemblers have names for the low parts of a register too: eax, al, r8d, sil, w0. */
static bool names_part_of(const char *name, const struct reg *reg)
{
	size_t size = strlen(name), whole = strlen(reg->fetch_name);
	if (strcmp(name, reg->name) == 0 || strcmp(name + (name[0] == 'e'), reg->fetch_name) == 0)
		return true;
	if (size == whole + 1 && starts_with(name, reg->fetch_name) && strchr("dwbl", name[whole]))
		return true;
	return (size == 2 && name[1] == 'l' && name[0] == reg->fetch_name[0] &&
		reg->fetch_name[1] == 'x') ||
	       (name[0] == 'w' && reg->name[0] == 'x' && strcmp(name + 1, reg->name + 1) == 0);
}

static const struct term *parse_register(const struct lookup *lookup, const char *text)
{
	const struct arch *arch = lookup->probed->arch;
	const char *name = text + (*text == '%');
	uint64_t given = UINT64_MAX;
	if (!arch->numbers_name_registers || !string_to_unsigned(name, &given))
		given = UINT64_MAX;
	for (uint64_t number = 0; number < arch->reg_count; number++) {
		const struct reg *reg = arch_reg(arch, number);
		if (reg && reg->fetch_name && (number == given || names_part_of(name, reg)))
			return term_register(lookup->arena, number);
	}
	return term_unknown(lookup->arena, strstr(name, "mm") ? IN_FLOAT_REGISTER : NOT_UNDERSTOOD);
}

/* A sum of numbers and at most one symbol; it may be empty. */
static const struct term *parse_displacement(const struct lookup *lookup, const char *text)
{
	struct arena *arena = lookup->arena;
	const struct term *sum = term_constant(arena, 0);
	for (size_t size; *text; text += size) {
		size = 1 + strcspn(text + 1, "+-");
		const char *part = arena_strndup(arena, text, size);
		int64_t number;
		const struct term *value = string_to_signed(part, &number)
						   ? term_constant(arena, (uint64_t)number)
						   : data_symbol_address(lookup->probed->bin, arena,
									 part + (*part == '+'));
		sum = term_operation(arena, OP_ADD, sum,
				     value ?: term_unknown(arena, NOT_UNDERSTOOD));
	}
	return sum;
}

/* DISPLACEMENT(BASE, INDEX, SCALE), or [BASE, DISPLACEMENT] */
static const struct term *parse_address(const struct lookup *lookup, char *text)
{
	struct arena *arena = lookup->arena;
	bool is_square = *text == '[';
	const struct term *address = parse_displacement(lookup, strsep(&text, "(["));
	const char *base = strsep(&text, ",)]"), *second = strsep(&text, ",)]"),
		   *scale = strsep(&text, ")]");
	if (*base && strcmp(base, "%rip") != 0)
		address = term_operation(arena, OP_ADD, parse_register(lookup, base), address);
	second = second ? second + strspn(second, " #") : "";
	if (!*second)
		return address;
	bool is_number = is_square && !isalpha((unsigned char)*second);
	const struct term *index =
		is_number ? parse_displacement(lookup, second) : parse_register(lookup, second);
	if (scale && *scale)
		index = term_operation(arena, OP_MULTIPLY, index,
				       parse_displacement(lookup, scale));
	return term_operation(arena, OP_ADD, address, index);
}

static const struct location *parse_operand(const struct lookup *lookup, char *text, uint64_t size)
{
	int64_t number;
	if (strpbrk(text, "(["))
		return location_in_memory(lookup->arena, parse_address(lookup, text));
	bool is_marked = *text == '$' || *text == 'i' || *text == '#';
	bool is_constant = (is_marked || !lookup->probed->arch->numbers_name_registers) &&
			   string_to_signed(text + is_marked, &number);
	return location_of_value(lookup->arena,
				 is_constant ? term_constant(lookup->arena, (uint64_t)number)
					     : parse_register(lookup, text),
				 8 * size);
}

/* [-]SIZE[f]@OPERAND, where a minus means signed. Old markers have only the operand. */
static struct lvalue parse_argument(const struct lookup *lookup, char *text)
{
	char *operand = strchr(text, '@');
	long size = operand ? labs(strtol(text, NULL, 10)) : lookup->probed->arch->word_size;
	bool is_valid = size == 1 || size == 2 || size == 4 || size == 8;
	struct type *type =
		type_new_integer(&lookup->probed->program.types, is_valid ? (uint64_t)size : 8,
				 operand && *text == '-');
	if (operand && operand > text && operand[-1] == 'f')
		type->kind = TYPE_FLOAT;
	if (!is_valid)
		return (struct lvalue){ type, location_unknown(lookup->arena, NOT_UNDERSTOOD) };
	return (struct lvalue){ type,
				parse_operand(lookup, operand ? operand + 1 : text, type->size) };
}

/* A pointer to anything but bytes, or a number. */
static bool is_surely_no_text(struct type *type)
{
	if (type->kind != TYPE_POINTER)
		return !type_is_aggregate(type);
	return !type_is_void(type->target) && !type->target->is_text_byte;
}

/* The compiler mostly hands the marker a variable where that is anyway, so its type tells. Else
 * only what the argument points to can. */
static void check_for_text(const struct lookup *lookup, struct lvalue *argument)
{
	const struct value_context context = lookup_context(lookup);
	const struct term *number = lvalue_number(&context, *argument);
	if (argument->type->kind != TYPE_INTEGER || argument->type->is_signed ||
	    argument->type->size != context.arch->word_size || number->kind == TERM_UNKNOWN)
		return;
	struct site site = site_at(lookup->probed, lookup->site->address);
	AUTO(lookup) plain = { lookup->probed, lookup->arena, &site };
	AUTO(named_lvalues) locals = { 0 };
	if (site.has_scope && number->kind != TERM_CONSTANT)
		error_tolerate(lookup_locals(&plain, &locals));
	bool may_be_text = number->kind != TERM_CONSTANT || number->number >= LOWEST_ADDRESS;
	vec_each (local, &locals) {
		struct type *type = type_complete(local->lvalue.type);
		if (type->size != argument->type->size || type->kind == TYPE_ARRAY ||
		    !term_equal(lvalue_number(&context, local->lvalue), number))
			continue;
		if (type->kind == TYPE_POINTER && type->target->is_character) {
			argument->type = type;
			return;
		}
		may_be_text &= !is_surely_no_text(type);
	}
	argument->type->may_point_to_text = may_be_text;
}

void marker_arguments(const struct lookup *lookup, const char *wanted, struct named_lvalues *out)
{
	const char *at = lookup->site->marker_arguments;
	for (size_t number = 1, size; *(at += strspn(at, " ")); at += size, number++) {
		for (size = strcspn(at, " "); at[size] && at[size - 1] == ',';)
			size += 1 + strcspn(at + size + 1, " ");
		struct named_lvalue argument = {
			arena_printf(lookup->arena, "arg%zu", number),
			parse_argument(lookup, arena_strndup(lookup->arena, at, size)), true
		};
		if (lookup->target.binaries && string_equal(argument.name, wanted))
			check_for_text(lookup, &argument.lvalue);
		vec_push(out, argument);
	}
}

struct error *marker_argument_named(const struct lookup *lookup, const char *name,
				    struct lvalue *out)
{
	AUTO(named_lvalues) arguments = { 0 };
	marker_arguments(lookup, name, &arguments);
	vec_each (argument, &arguments) {
		if (strcmp(argument->name, name) == 0) {
			*out = argument->lvalue;
			return NULL;
		}
	}
	return error_new(ERR_INVALID, "the marker %s has %zu argument%s, and no $%s",
			 lookup->site->name, arguments.count, arguments.count == 1 ? "" : "s",
			 name);
}
