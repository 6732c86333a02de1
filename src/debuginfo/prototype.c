#include "debuginfo/prototype.h"

#include "debuginfo/triviality.h"

#define MAX_CLASSIFIED_DEPTH 16
#define MAX_CLASSIFIED_PARTS 1024

/* What a value is made of, as far as conventions care. */
struct makeup {
	bool uncertain; /* long double, packing and the like */
	bool needs_address; /* it has constructors that must run */
	size_t parts, leaves, floats;
	uint64_t float_size; /* if all its floats have one size */
	bool has_union_or_array, has_empty_class;
	bool word_has_integer[2]; /* of its first two */
	uint64_t word_float_bytes[2];
};

/* How much of the convention's registers and stack the earlier arguments took. */
struct passing {
	struct arena *arena;
	const struct arch *arch;
	size_t integers, floats;
	uint64_t stack;
};

static void add_makeup(struct makeup *makeup, struct type *type, uint64_t offset, unsigned depth)
{
	makeup->uncertain |= depth > MAX_CLASSIFIED_DEPTH ||
			     ++makeup->parts > MAX_CLASSIFIED_PARTS || type->is_passed_oddly;
	if (makeup->uncertain)
		return;
	makeup->has_union_or_array |= type->kind == TYPE_UNION || type->kind == TYPE_ARRAY;
	if (type_is_aggregate(type)) {
		bool is_empty = !type_complete(type)->members.count;
		makeup->has_empty_class |= is_empty;
		makeup->uncertain |= is_empty && (!depth || type->language != LANGUAGE_CPP);
		vec_each (member, &type->members)
			add_makeup(makeup, member->type,
				   offset + (member->bits ? member->offset / 64 * 8
							  : member->offset / 8),
				   depth + 1);
	} else if (type->kind == TYPE_ARRAY) {
		/* Past sixteen elements, more of the same changes nothing. */
		for (uint64_t i = 0; i < MIN(type->count, 16); i++)
			add_makeup(makeup, type->target, offset + i * type->target->size,
				   depth + 1);
	} else if (type->kind == TYPE_OPAQUE || !type->size || type->size > 8 ||
		   offset % type->size) {
		makeup->uncertain = true;
	} else if (type->kind == TYPE_FLOAT) {
		makeup->float_size =
			!makeup->floats || makeup->float_size == type->size ? type->size : 0;
		makeup->floats++;
		makeup->leaves++;
		if (offset < 16)
			makeup->word_float_bytes[offset / 8] += type->size;
	} else {
		makeup->leaves++;
		if (offset < 16)
			makeup->word_has_integer[offset / 8] = true;
	}
}

static struct makeup makeup_of(struct type *type)
{
	enum triviality triviality = type_triviality(type);
	struct makeup makeup = { .uncertain = triviality != TRIVIAL,
				 .needs_address = triviality == NOT_TRIVIAL };
	add_makeup(&makeup, type, 0, 0);
	makeup.uncertain |= makeup.has_empty_class && (makeup.floats || !makeup.leaves);
	/* A gap beside floats may be a bitfield without a name, which DWARF leaves out. */
	for (uint64_t at = 0; type->size <= 16 && at < type->size; at += 8)
		makeup.uncertain |= !makeup.word_has_integer[at / 8] &&
				    makeup.word_float_bytes[at / 8] < MIN(type->size - at, 8);
	return makeup;
}

/* How many float registers it wants; 0 if it does not travel as floats. */
static size_t float_registers(const struct convention *convention, const struct type *type,
			      const struct makeup *makeup)
{
	if (type->kind == TYPE_FLOAT)
		return 1;
	if (makeup->floats != makeup->leaves || !makeup->float_size ||
	    (makeup->has_union_or_array && convention->floats_in_structs_only))
		return 0;
	/* Those of a union lie over one another. */
	size_t count = MIN(makeup->floats, type->size / makeup->float_size);
	return count <= convention->most_floats_in_struct ? count : 0;
}

static size_t words_in(const struct arch *arch, uint64_t size)
{
	return (size + arch->word_size - 1) / arch->word_size;
}

static const struct term *take_stack(struct passing *passing, uint64_t size)
{
	const struct arch *arch = passing->arch;
	uint64_t offset = arch->convention.first_stack_argument + passing->stack;
	passing->stack += words_in(arch, size) * arch->word_size;
	if (arch->big_endian && size < arch->word_size)
		offset += arch->word_size - size;
	return term_offset(passing->arena, term_register(passing->arena, arch->sp),
			   (int64_t)offset);
}

/* Takes a register if one is left, else a slot of the stack. */
static struct piece take_word(struct passing *passing, uint64_t size)
{
	const struct convention *convention = &passing->arch->convention;
	if (passing->integers == convention->argument_count)
		return (struct piece){ PIECE_MEMORY, 8 * size, take_stack(passing, size) };
	return (struct piece){ PIECE_VALUE, 8 * size,
			       term_register(passing->arena,
					     convention->arguments[passing->integers++]) };
}

static const struct location *in_words(struct passing *passing, uint64_t size)
{
	struct location *location = ARENA_NEW(passing->arena, struct location);
	for (uint64_t left = size, step; left; left -= step) {
		bool in_register = passing->integers < passing->arch->convention.argument_count;
		step = in_register ? MIN(left, passing->arch->word_size) : left;
		vec_push_in(passing->arena, location, take_word(passing, step));
	}
	return location;
}

static const struct location *on_stack(struct passing *passing, uint64_t size)
{
	return location_in_memory(passing->arena, take_stack(passing, size));
}

static const struct location *by_reference(struct passing *passing)
{
	unsigned word = passing->arch->word_size;
	return location_in_memory(
		passing->arena,
		location_read(passing->arena, passing->arch, in_words(passing, word), 0, 8 * word));
}

static const struct location *by_eightbyte(struct passing *passing, uint64_t size,
					   const struct makeup *makeup)
{
	const struct convention *convention = &passing->arch->convention;
	size_t integers = (size_t)makeup->word_has_integer[0] + makeup->word_has_integer[1];
	size_t floats = words_in(passing->arch, size) - integers;
	if (size > 16 || passing->integers + integers > convention->argument_count ||
	    passing->floats + floats > convention->float_argument_count)
		return on_stack(passing, size);
	passing->floats += floats;
	struct location *location = ARENA_NEW(passing->arena, struct location);
	for (uint64_t at = 0; at < size; at += 8)
		vec_push_in(passing->arena, location,
			    makeup->word_has_integer[at / 8]
				    ? take_word(passing, MIN(size - at, 8))
				    : (struct piece){
					      PIECE_VALUE, 64,
					      term_unknown(passing->arena, IN_FLOAT_REGISTER) });
	return location;
}

static const struct location *as_floats(struct passing *passing, uint64_t size, size_t count)
{
	const struct convention *convention = &passing->arch->convention;
	bool fits = passing->floats + count <= convention->float_argument_count;
	passing->floats = fits ? passing->floats + count : convention->float_argument_count;
	if (convention->structs == STRUCTS_WORD_BY_WORD)
		in_words(passing, size);
	else if (!fits)
		return on_stack(passing, size);
	return location_unknown(passing->arena, IN_FLOAT_REGISTER);
}

static const struct location *pass(struct passing *passing, struct type *type)
{
	const struct convention *convention = &passing->arch->convention;
	struct makeup makeup = makeup_of(type);
	size_t floats = float_registers(convention, type, &makeup);
	uint64_t size = type->size;
	if (makeup.needs_address)
		return by_reference(passing);
	if (makeup.uncertain || !size)
		return NULL;
	if (floats)
		return as_floats(passing, size, floats);
	switch (type_is_aggregate(type) ? convention->structs : STRUCTS_WORD_BY_WORD) {
	case STRUCTS_ON_STACK:
		return on_stack(passing, size);
	case STRUCTS_BY_EIGHTBYTE:
		return by_eightbyte(passing, size, &makeup);
	case STRUCTS_UP_TO_TWO_WORDS:
		if (size > 16)
			return by_reference(passing);
		if (passing->integers + words_in(passing->arch, size) > convention->argument_count)
			passing->integers = convention->argument_count;
		return in_words(passing, size);
	case STRUCTS_LIKE_INTEGERS:
		return size <= 8 && !(size & (size - 1)) ? in_words(passing, size)
							 : by_reference(passing);
	default:
		return in_words(passing, size);
	}
}

enum result_way { RESULT_UNCERTAIN, RESULT_IN_REGISTERS, RESULT_IN_FLOATS, RESULT_IN_MEMORY };

/* Rust gives each of two fields a register where C would pack them into one, and its way with
 * other small structs changes from release to release. */
static bool is_unlike_c(struct type *type, const struct makeup *makeup)
{
	return type->tag && type->language == LANGUAGE_RUST &&
	       (makeup->leaves == 2 ? type->size <= sizeof(uint64_t)
				    : makeup->leaves > 2 && type->size <= 16 &&
					      (makeup->floats || type->size > 8));
}

static enum result_way result_way(const struct convention *convention, struct type *type,
				  const struct makeup *makeup)
{
	if (makeup->needs_address)
		return RESULT_IN_MEMORY;
	if (type->is_passed_oddly || is_unlike_c(type, makeup))
		return RESULT_UNCERTAIN;
	if (type->kind == TYPE_FLOAT)
		return type->size <= 8 ? RESULT_IN_FLOATS : RESULT_UNCERTAIN;
	if (type->kind == TYPE_OPAQUE && type->size)
		return RESULT_UNCERTAIN;
	if (type->kind == TYPE_INTEGER && type->size == 16 &&
	    convention->largest_struct_result == 16)
		return RESULT_IN_REGISTERS;
	if (!type_is_aggregate(type))
		return type->size <= 8 ? RESULT_IN_REGISTERS : RESULT_UNCERTAIN;
	if (convention->largest_struct_result && float_registers(convention, type, makeup))
		return makeup->uncertain ? RESULT_UNCERTAIN : RESULT_IN_FLOATS;
	if (type->size > convention->largest_struct_result)
		return RESULT_IN_MEMORY;
	return makeup->uncertain ? RESULT_UNCERTAIN : RESULT_IN_REGISTERS;
}

const struct location *prototype_argument(struct arena *arena, const struct arch *arch,
					  const struct prototype *prototype, size_t index)
{
	struct passing passing = { arena, arch };
	if (!arch->convention.result_address) {
		struct makeup makeup = makeup_of(prototype->result);
		enum result_way way = result_way(&arch->convention, prototype->result, &makeup);
		if (way == RESULT_UNCERTAIN)
			return NULL;
		if (way == RESULT_IN_MEMORY)
			take_word(&passing, arch->word_size);
	}
	for (size_t i = 0;; i++) {
		const struct location *location = pass(&passing, prototype->parameters.at[i].type);
		if (!location || i == index)
			return location;
	}
}

/* The caller says where the result is to go. Only the x86 conventions hand that address back. */
static const struct location *result_in_memory(struct arena *arena, const struct arch *arch,
					       const struct prototype *prototype, bool sees_entry)
{
	const struct convention *convention = &arch->convention;
	const struct term *returned = term_register(arena, convention->results[0]);
	bool is_x86 = convention->structs == STRUCTS_BY_EIGHTBYTE ||
		      convention->structs == STRUCTS_ON_STACK;
	if (is_x86 && (!prototype->may_keep_result_address || !sees_entry))
		return location_in_memory(arena, returned);
	if (!sees_entry || !convention->argument_count)
		return location_unknown(arena,
					"returned through an address that is not handed back");
	const struct term *passed =
		term_at_entry(arena, term_register(arena, convention->result_address
								  ?: convention->arguments[0]));
	/* tracefs can follow only a pointer that is in a register at the exit. */
	return location_in_memory(
		arena,
		is_x86 ? term_choice(arena, term_operation(arena, OP_EQUAL, returned, passed),
				     returned, passed)
		       : passed);
}

const struct location *prototype_result(struct arena *arena, const struct arch *arch,
					const struct prototype *prototype, bool sees_entry)
{
	if (prototype->result_location)
		return prototype->result_location;
	struct type *result = prototype->result;
	const struct convention *convention = &arch->convention;
	struct makeup makeup = makeup_of(result);
	bool by_content = convention->structs == STRUCTS_BY_EIGHTBYTE;
	switch (result_way(convention, result, &makeup)) {
	case RESULT_UNCERTAIN:
		return location_unknown(arena, RETURNED_IN_DOUBT);
	case RESULT_IN_FLOATS:
		return location_unknown(arena, IN_FLOAT_REGISTER);
	case RESULT_IN_MEMORY:
		return result_in_memory(arena, arch, prototype, sees_entry);
	default:
		break;
	}
	struct location *location = ARENA_NEW(arena, struct location);
	for (size_t at = 0, taken = 0; at < result->size; at += arch->word_size) {
		bool is_float = by_content && result->kind != TYPE_INTEGER &&
				!makeup.word_has_integer[at / 8];
		vec_push_in(arena, location,
			    (struct piece){
				    PIECE_VALUE, 8 * MIN(result->size - at, arch->word_size),
				    is_float
					    ? term_unknown(arena, IN_FLOAT_REGISTER)
					    : term_register(arena, convention->results[taken++]) });
	}
	return location;
}
