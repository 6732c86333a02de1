/* Lvalues as typed fetch arguments. */
#include "probe/fetch_lvalue.h"

#include <inttypes.h>

#include "base/words.h"
#include "value/content.h"

#define FETCHER_OF(lookup) (&(struct fetcher){ (lookup)->probed, (lookup)->arena, (lookup)->site })

static struct fetch refuse_type(const struct lookup *lookup, const struct type *type,
				const char *why)
{
	return fetch_refusal(arena_printf(lookup->arena, "of type %s, %s", type->name, why));
}

static char letter_of(const struct type *type)
{
	return type->is_signed ? 's' : 'x';
}

static const char *integer_type(const struct lookup *lookup, char letter, unsigned width)
{
	return letter == 'c' ? "char" : arena_printf(lookup->arena, "%c%u", letter, width);
}

static struct fetch fetch_bitfield(const struct lookup *lookup, const struct term *bits,
				   char letter)
{
	if (letter == 's')
		return fetch_refusal(
			"a signed bitfield, whose sign the kernel would lose (:u gives its bits)");
	const struct term *whole = bits->a;
	unsigned container = whole->width;
	struct fetch fetch;
	if (whole->kind == TERM_LOAD) {
		fetch = fetch_memory(FETCHER_OF(lookup), whole->a, whole->in_user_memory);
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
				 unsigned bits, unsigned width, char letter)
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
				   fetch_memory(FETCHER_OF(lookup), address, whole->in_user_memory),
				   integer_type(lookup, letter, bits));
	}
	struct fetch word = fetch_word(FETCHER_OF(lookup), whole);
	bool is_bitfield = number->kind == TERM_BITS && (shift || bits != width);
	if (is_bitfield && (word.text || whole->kind == TERM_LOAD))
		return fetch_bitfield(lookup, number, letter);
	return fetch_typed(FETCHER_OF(lookup), word, integer_type(lookup, letter, width));
}

static struct fetch fetch_integer(const struct lookup *lookup, struct lvalue path,
				  struct lvalue typed, const struct fetch_type *given)
{
	const struct value_context context = lookup_context(lookup);
	const struct type *type = path.type;
	if (given->kind == FETCH_NONE && type->kind == TYPE_FLOAT)
		return refuse_type(lookup, type,
				   "and the kernel has no such type (:x gives its bits)");
	if (!type_is_scalar(type) && !given->width)
		return refuse_type(lookup, type,
				   type_is_aggregate(type)
					   ? "which is no single value: name a member"
					   : "which has no value to show");
	if (!is_kernel_width(8 * (type_is_scalar(type) ? type : typed.type)->size))
		return refuse_type(lookup, type, "whose size the kernel has no type for");
	unsigned width = 8 * (unsigned)typed.type->size, bits = typed.bits ?: width;
	char letter = given->kind == FETCH_NONE ? letter_of(type) : given->letter;
	if (given->kind == FETCH_CHAR)
		letter = 'c';
	else if (letter == 's' && !typed.type->is_signed)
		letter = 'u';
	const struct term *number = lvalue_number(&context, typed);
	/* A bitfield of whole bytes is read as an integer of that size. */
	if (path.bits && is_kernel_width(bits) && number->kind == TERM_LOAD)
		width = bits;
	return fetch_number(lookup, number, bits, width, letter);
}

static struct fetch fetch_content(const struct lookup *lookup, struct lvalue first,
				  const char *type)
{
	const struct value_context context = lookup_context(lookup);
	first.bits = 0;
	first.offset -= first.offset % (8 * MAX(first.type->size, 1)) * (type[0] == 'b');
	const struct term *address = lvalue_address(&context, first);
	if (!address)
		return fetch_refusal(
			location_missing_reason(first.location)
				?: "not in memory, so the kernel can read only one element at a time");
	return fetch_typed(FETCHER_OF(lookup),
			   fetch_memory(FETCHER_OF(lookup), address, first.in_user_memory), type);
}

/* perf takes no other pointer for text, nor does the kernel know a length. */
static bool holds_text(const struct type *type)
{
	if (type->kind == TYPE_ARRAY)
		return type->target->is_text_byte;
	return type_holds_address(type) &&
	       (!type->target || type->target->is_text_byte || type_is_void(type->target));
}

static bool holds_strings(const struct type *type)
{
	return type->target ? type_holds_address(type->target) && holds_text(type->target)
			    : type_holds_address(type);
}

static struct fetch fetch_special_text(const struct lookup *lookup, const struct content *content)
{
	const struct term *text = content->text;
	if (text && text->kind == TERM_COMM)
		return (struct fetch){ "$comm", .field_type = "string" };
	bool is_plain = text && text->kind == TERM_LITERAL && strlen(text->name) == text->number;
	for (const char *at = is_plain ? text->name : ""; *at; at++)
		is_plain &= (unsigned char)*at > ' ' && *at != '#' && *at != '"';
	if (!is_plain)
		return fetch_refusal(
			"of type text or list, which the kernel cannot make in that way");
	return (struct fetch){ arena_printf(lookup->arena, "\\\"%s\"", text->name),
			       .field_type = "string" };
}

static struct fetch fetch_string(const struct lookup *lookup, struct lvalue path,
				 struct lvalue typed, const struct fetch_type *given)
{
	const struct value_context context = lookup_context(lookup);
	struct content content;
	if (given->count && !holds_strings(path.type))
		return refuse_type(lookup, path.type, "not an array of strings");
	if ((!given->count && !holds_text(path.type)) || !content_of(&context, typed, &content))
		return refuse_type(lookup, path.type,
				   "not a string: that takes a char * or an array of char");
	const char *name =
		content.item.in_user_memory || content.item.points_to_user ? "ustring" : "string";
	content.item.in_user_memory = false;
	return fetch_content(
		lookup, content.item,
		given->count ? arena_printf(lookup->arena, "%s[%u]", name, given->count) : name);
}

static struct fetch fetch_own_array(const struct lookup *lookup, struct lvalue array)
{
	const struct value_context context = lookup_context(lookup);
	const struct type *type = array.type, *element = type->target;
	if (!type_is_scalar(element) || element->kind == TYPE_FLOAT ||
	    !is_kernel_width(8 * element->size))
		return refuse_type(lookup, type,
				   "whose elements the kernel has no type for: name one");
	if (!type->count || type->count > MAX_FETCH_ELEMENTS)
		return refuse_type(lookup, type,
				   element->is_text_byte
					   ? "too long to show as numbers: add :string"
					   : "too long: give a count of up to 64, as in :u32[8]");
	return fetch_content(lookup, lvalue_target(&context, array),
			     arena_printf(lookup->arena, "%c%" PRIu64 "[%" PRIu64 "]",
					  letter_of(element), 8 * element->size, type->count));
}

static struct fetch fetch_array(const struct lookup *lookup, const struct type *own,
				const struct content *array, const struct fetch_type *given)
{
	if (given->kind == FETCH_INTEGER && !given->width && !own->is_guess &&
	    (!own->target || !is_kernel_width(8 * own->target->size)))
		return refuse_type(lookup, own, "so the size of an element must be given");
	if (array->length->number < given->count)
		return fetch_refusal(arena_printf(
			lookup->arena, "%" PRIu64 " bytes long, less than that array", own->size));
	return fetch_content(lookup, array->item,
			     given->kind == FETCH_INTEGER
				     ? arena_printf(lookup->arena, "%c%" PRIu64 "[%u]",
						    given->letter, 8 * array->item.type->size,
						    given->count)
				     : given->text);
}

struct fetch fetch_lvalue(const struct lookup *lookup, struct lvalue path, struct lvalue typed,
			  const struct fetch_type *type)
{
	const struct value_context context = lookup_context(lookup);
	if (path.content)
		return fetch_special_text(lookup, path.content);
	if (path.type->kind == TYPE_REFERENCE &&
	    (type_is_scalar(path.type->target) || path.type->target->kind == TYPE_ARRAY)) {
		path = lvalue_target(&context, path);
		typed = type->kind == FETCH_NONE ? lvalue_target(&context, typed) : typed;
	}
	const char *missing = location_missing_reason(path.location);
	if (missing)
		return fetch_refusal(missing);
	if (type->kind == FETCH_STRING)
		return fetch_string(lookup, path, typed, type);
	if (type->count)
		return fetch_array(lookup, path.type, typed.content, type);
	if (type->kind == FETCH_NONE && type_complete(path.type)->kind == TYPE_ARRAY)
		return fetch_own_array(lookup, typed);
	if (type->kind != FETCH_ADDRESS)
		return fetch_integer(lookup, path, typed, type);
	if (!type_holds_address(path.type))
		return refuse_type(lookup, path.type, "which is no address");
	return fetch_typed(FETCHER_OF(lookup),
			   fetch_word(FETCHER_OF(lookup), lvalue_number(&context, typed)),
			   type->text);
}

bool fetch_reaches(const struct lookup *lookup, struct lvalue lvalue)
{
	if (!type_is_aggregate(lvalue.type) && lvalue.type->kind != TYPE_ARRAY &&
	    lvalue.type->kind != TYPE_FLOAT)
		return fetch_lvalue(lookup, lvalue, lvalue, &(struct fetch_type){ FETCH_NONE })
			.text;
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
