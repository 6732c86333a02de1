/* Lvalues as typed fetch arguments. */
#include <inttypes.h>

#include "probe/fetch_lvalue.h"

static struct fetch refuse_type(const struct lookup *lookup, const struct type *type,
				const char *why)
{
	return fetch_refusal(arena_printf(lookup->arena, "of type %s, %s", type->name, why));
}

static char letter_of(const struct type *type)
{
	return type->is_signed ? 's' : 'x';
}

static bool is_scalar(const struct type *type)
{
	return type->kind != TYPE_OPAQUE && type->kind != TYPE_ARRAY && !type_is_aggregate(type);
}

static const char *integer_type(const struct lookup *lookup, char letter, unsigned width)
{
	return letter == 'c' ? "char" : arena_printf(lookup->arena, "%c%u", letter, width);
}

static struct fetch fetch_bitfield(const struct lookup *lookup, const struct term *bits,
				   char letter, bool in_user_memory)
{
	if (letter == 's')
		return fetch_refusal(
			"a signed bitfield, whose sign the kernel would lose (:u gives its bits)");
	const struct term *whole = bits->a;
	unsigned container = whole->width;
	struct fetch fetch;
	if (whole->kind == TERM_LOAD) {
		fetch = fetch_memory(FETCHER_OF(lookup), whole->a, in_user_memory);
	} else {
		fetch = fetch_word(FETCHER_OF(lookup), whole);
		container = bits->number + bits->width > 32 ? 64 : 32;
	}
	fetch = fetch_typed(FETCHER_OF(lookup), fetch,
			    arena_printf(lookup->arena, "b%u@%u/%u", bits->width,
					 (unsigned)bits->number, container));
	fetch.field_type = integer_type(lookup, 'u', container);
	return fetch;
}

/* `number` has `bits` bits, and its field `width`. */
static struct fetch fetch_number(const struct lookup *lookup, const struct term *number,
				 unsigned bits, unsigned width, char letter, bool in_user_memory)
{
	if (number->kind == TERM_CONSTANT && letter == 's')
		number = term_sign_extend(lookup->arena, number, bits);
	const struct term *whole = number->kind == TERM_BITS ? number->a : number;
	unsigned shift = number->kind == TERM_BITS ? (unsigned)number->number : 0;
	if (number->kind == TERM_BITS || number->kind == TERM_LOAD)
		bits = number->width;
	if (whole->kind == TERM_LOAD && shift % 8 == 0 && is_kernel_width(bits) &&
	    shift + bits <= whole->width) {
		unsigned skipped =
			lookup->probed->arch->big_endian ? whole->width - shift - bits : shift;
		/* A narrower load that was widened has no sign. */
		if (letter == 's' && number->kind == TERM_LOAD && bits < width)
			letter = 'u';
		const struct term *address = term_offset(lookup->arena, whole->a, skipped / 8);
		return fetch_typed(FETCHER_OF(lookup),
				   fetch_memory(FETCHER_OF(lookup), address, in_user_memory),
				   integer_type(lookup, letter, bits));
	}
	struct fetch word = fetch_word(FETCHER_OF(lookup), whole);
	bool is_bitfield = number->kind == TERM_BITS && (shift || bits != width);
	if (is_bitfield && (word.text || whole->kind == TERM_LOAD))
		return fetch_bitfield(lookup, number, letter, in_user_memory);
	return fetch_typed(FETCHER_OF(lookup), word, integer_type(lookup, letter, width));
}

static struct fetch fetch_integer(const struct lookup *lookup, struct lvalue lvalue,
				  const struct cast *cast)
{
	const struct type *type = lvalue.type;
	if (cast->kind == CAST_NONE && type->kind == TYPE_FLOAT)
		return refuse_type(lookup, type,
				   "and the kernel has no such type (:x gives its bits)");
	if (!is_scalar(type) && !cast->width)
		return refuse_type(lookup, type,
				   type_is_aggregate(type)
					   ? "which is no single value: name a member"
					   : "which has no value to show");
	if (!is_scalar(type)) /* its first bytes */
		lvalue.type = type_new_integer(
			type->owner,
			type->size ? MIN(cast->width / 8, type->size) : cast->width / 8, false);
	if (!is_kernel_width(8 * lvalue.type->size))
		return refuse_type(lookup, type, "whose size the kernel has no type for");
	/* A cast never reads past the variable: those bits would be anything. */
	unsigned own = 8 * (unsigned)lvalue.type->size;
	unsigned width = cast->width ? MIN(cast->width, own) : own;
	unsigned bits = MIN(lvalue.bits ?: width, width);
	char letter = cast->kind == CAST_NONE ? letter_of(type) : cast->letter;
	if (cast->kind == CAST_CHAR)
		letter = 'c';
	else if (letter == 's' && !type->is_signed && (cast->width > own || lvalue.bits))
		letter = 'u';
	const struct term *number =
		term_bits(lookup->arena, lvalue_number(lookup, lvalue), 0, bits);
	if (cast->kind == CAST_BITFIELD && cast->field_shift + cast->field_width > bits)
		return refuse_type(lookup, type, "which has too few bits for that bitfield");
	if (cast->kind == CAST_BITFIELD) {
		bits = cast->field_width;
		number = term_bits(lookup->arena, number, cast->field_shift, bits);
	}
	/* A bitfield of whole bytes is read as an integer of that size. */
	if (lvalue.bits && is_kernel_width(bits) && number->kind == TERM_LOAD)
		width = bits;
	return fetch_number(lookup, number, bits, width, letter, lvalue.in_user_memory);
}

/* What an array holds, a pointer points to, or else the lvalue's own bytes. */
static struct fetch fetch_content(const struct lookup *lookup, struct lvalue lvalue,
				  const char *type)
{
	const struct term *address = holds_address(lookup, lvalue.type)
					     ? lvalue_number(lookup, lvalue)
					     : lvalue_address(lookup, lvalue);
	const char *missing = location_missing_reason(lvalue.location);
	if (!address)
		return fetch_refusal(
			missing ?: "not in memory, so the kernel can read only one element at a time");
	return fetch_typed(FETCHER_OF(lookup),
			   fetch_memory(FETCHER_OF(lookup), address, lvalue.in_user_memory), type);
}

static bool holds_text(const struct lookup *lookup, const struct type *type)
{
	if (type->kind == TYPE_ARRAY)
		return type->target->is_text_byte;
	return holds_address(lookup, type) &&
	       (!type->target || type->target->is_text_byte ||
		(type->target->kind == TYPE_OPAQUE && !type->target->size));
}

static bool holds_strings(const struct lookup *lookup, const struct type *type)
{
	if (!type->target)
		return holds_address(lookup, type);
	return holds_address(lookup, type->target) && holds_text(lookup, type->target);
}

static struct fetch fetch_string(const struct lookup *lookup, struct lvalue lvalue,
				 const struct cast *cast)
{
	const struct type *type = lvalue.type;
	if (cast->count && !holds_strings(lookup, type))
		return refuse_type(lookup, type, "not an array of strings");
	if (!cast->count && !holds_text(lookup, type))
		return refuse_type(lookup, type,
				   "not a string: that takes a char * or an array of char");
	const char *name = cast->letter == 'u' || lvalue.in_user_memory ? "ustring" : "string";
	lvalue.in_user_memory = false;
	return fetch_content(lookup, lvalue,
			     cast->count ? arena_printf(lookup->arena, "%s[%u]", name, cast->count)
					 : name);
}

static struct fetch fetch_array(const struct lookup *lookup, struct lvalue lvalue, struct cast cast,
				const char *cast_text)
{
	const struct type *type = lvalue.type, *element = type->target;
	if (cast.kind == CAST_NONE) {
		if (!is_scalar(element) || element->kind == TYPE_FLOAT ||
		    !is_kernel_width(8 * element->size))
			return refuse_type(lookup, type,
					   "whose elements the kernel has no type for: name one");
		if (!type->count || type->count > MAX_CAST_ELEMENTS)
			return refuse_type(
				lookup, type,
				element->is_text_byte
					? "too long to show as numbers: add :string"
					: "too long: give a count of up to 64, as in :u32[8]");
		cast = (struct cast){ CAST_INTEGER, letter_of(element),
				      .count = (unsigned)type->count };
	}
	if (cast.kind == CAST_INTEGER && !cast.width) {
		if (!element || !is_kernel_width(8 * element->size))
			return refuse_type(lookup, type, "so the size of an element must be given");
		cast.width = 8 * (unsigned)element->size;
	}
	bool is_open =
		holds_address(lookup, type) || (type->kind == TYPE_ARRAY && type->count <= 1);
	if (!is_open && (uint64_t)cast.count * (cast.width ?: 64) / 8 > type->size)
		return fetch_refusal(arena_printf(
			lookup->arena, "%" PRIu64 " bytes long, less than that array", type->size));
	return fetch_content(lookup, lvalue,
			     cast.kind == CAST_INTEGER
				     ? arena_printf(lookup->arena, "%c%u[%u]", cast.letter,
						    cast.width, cast.count)
				     : cast_text);
}

struct fetch fetch_lvalue(const struct lookup *lookup, struct lvalue lvalue, const char *cast_text)
{
	if (lvalue.special)
		return (struct fetch){ lvalue.special, .field_type = "string" };
	struct cast cast;
	cast_parse(cast_text, &cast);
	if (lvalue.type->kind == TYPE_REFERENCE &&
	    (is_scalar(lvalue.type->target) || lvalue.type->target->kind == TYPE_ARRAY))
		lvalue = lvalue_element(lookup, lvalue, 0);
	const char *missing = location_missing_reason(lvalue.location);
	if (missing)
		return fetch_refusal(missing);
	if (cast.kind == CAST_STRING)
		return fetch_string(lookup, lvalue, &cast);
	if (cast.count || (cast.kind == CAST_NONE && lvalue.type->kind == TYPE_ARRAY))
		return fetch_array(lookup, lvalue, cast, cast_text);
	if (cast.kind != CAST_OTHER)
		return fetch_integer(lookup, lvalue, &cast);
	if (!holds_address(lookup, lvalue.type))
		return refuse_type(lookup, lvalue.type, "which is no address");
	return fetch_typed(FETCHER_OF(lookup),
			   fetch_word(FETCHER_OF(lookup), lvalue_number(lookup, lvalue)),
			   cast_text);
}

bool fetch_reaches(const struct lookup *lookup, struct lvalue lvalue)
{
	if (!type_is_aggregate(lvalue.type) && lvalue.type->kind != TYPE_ARRAY &&
	    lvalue.type->kind != TYPE_FLOAT)
		return fetch_lvalue(lookup, lvalue, NULL).text;
	vec_each (piece, lvalue.location) {
		if (piece->kind == PIECE_BYTES ||
		    (piece->kind == PIECE_VALUE &&
		     fetch_word(FETCHER_OF(lookup), piece->term).text) ||
		    (piece->kind == PIECE_MEMORY &&
		     fetch_memory(FETCHER_OF(lookup), piece->term, false).text))
			return true;
	}
	return false;
}
