#include "capture/shape.h"

#include "base/words.h"

#define MAX_TEXT_SIZE 256
#define MAX_LISTED_TEXT_SIZE 64 /* or one list of strings would leave no room for anything else */
#define MAX_SCALAR_ELEMENTS 64
#define MAX_COUNTED_ELEMENTS 32 /* fetched at each hit, whatever the length turns out to be */
#define MAX_OTHER_ELEMENTS 8

static struct shape *shape_of(struct shaping *shaping, struct lvalue lvalue, unsigned level);

static struct shape *make(struct shaping *shaping, struct shape shape)
{
	shaping->made++;
	return ARENA_COPY(shaping->lookup->arena, &shape, 1);
}

struct shape *shape_fixed(struct arena *arena, struct value value)
{
	return ARENA_COPY(arena, (&(struct shape){ SHAPE_FIXED, value }), 1);
}

struct shape *shape_unavailable(struct arena *arena, const char *reason)
{
	return shape_fixed(arena,
			   (struct value){ VALUE_UNAVAILABLE, .text = string_bytes(reason) });
}

static const struct term *number_of(const struct lookup *lookup, struct lvalue lvalue)
{
	const struct term *number = lvalue_number(lookup, lvalue);
	if (!lvalue.in_user_memory || number->kind != TERM_LOAD)
		return number;
	struct term load = *number;
	load.in_user_memory = true;
	return ARENA_COPY(lookup->arena, &load, 1);
}

static struct shape *number_shape(struct shaping *shaping, enum value_kind kind,
				  const struct term *number, unsigned bits, bool is_signed)
{
	return make(shaping,
		    (struct shape){ SHAPE_NUMBER,
				    { kind },
				    .bits = bits,
				    .is_signed = is_signed,
				    .number = capture_term(shaping->capture, number, false) });
}

static enum value_kind integer_kind(bool is_signed)
{
	return is_signed ? VALUE_SIGNED : VALUE_UNSIGNED;
}

static enum value_kind kind_of(const struct type *type)
{
	switch (type->kind) {
	case TYPE_BOOL:
		return VALUE_BOOL;
	case TYPE_FLOAT:
		return VALUE_FLOAT;
	case TYPE_ENUM:
		return VALUE_ENUM;
	case TYPE_INTEGER:
		if (type->is_guess)
			return VALUE_HEX;
		return type->is_character ? VALUE_CHAR : integer_kind(type->is_signed);
	default:
		return VALUE_HEX;
	}
}

static struct shape *scalar_shape(struct shaping *shaping, struct lvalue lvalue)
{
	struct type *type = type_complete(lvalue.type);
	if (!type->size ||
	    (type->kind == TYPE_FLOAT && type->size != sizeof(float) &&
	     type->size != sizeof(double)) ||
	    type->kind == TYPE_OPAQUE)
		return shape_unavailable(shaping->lookup->arena,
					 arena_printf(shaping->lookup->arena,
						      "of type %s, which sonde cannot show",
						      type->name));
	unsigned bits = (unsigned)MIN(lvalue.bits ?: 8 * type->size, 64);
	bool is_small_number = lvalue.bits && type->is_character;
	enum value_kind kind = is_small_number ? integer_kind(type->is_signed) : kind_of(type);
	struct shape *shape = number_shape(shaping, kind, number_of(shaping->lookup, lvalue), bits,
					   type->is_signed);
	shape->type = type;
	return shape;
}

static struct shape *string_shape(struct shaping *shaping, const struct term *address,
				  bool in_user_memory, uint64_t capacity, bool is_pointer)
{
	return make(shaping, (struct shape){ SHAPE_STRING,
					     { VALUE_TEXT },
					     .capacity = capacity,
					     .is_pointer = is_pointer,
					     .string = capture_string(shaping->capture, address,
								      in_user_memory) });
}

/* Each piece of the location is read a word at a time, and its end byte by byte. */
struct shape *shape_of_bytes(struct shaping *shaping, struct lvalue first, uint64_t capacity,
			     const struct term *length)
{
	const struct lookup *lookup = shaping->lookup;
	uint64_t size = MIN(capacity ?: UINT64_MAX,
			    shaping->open_lists ? MAX_LISTED_TEXT_SIZE : MAX_TEXT_SIZE);
	struct shape *shape = make(
		shaping,
		(struct shape){ SHAPE_BYTES,
				{ VALUE_TEXT },
				.capacity = capacity,
				.buffer = arena_alloc(lookup->arena, size, 1),
				.length = length ? capture_term(shaping->capture, length, false)
						 : NULL });
	for (uint64_t at = 0, step; at < size; at += step) {
		uint64_t within = first.offset + 8 * at;
		const struct piece *piece = location_piece(first.location, &within);
		bool is_constant = piece && piece->kind == PIECE_BYTES;
		bool has_word =
			piece && !is_constant && size - at >= 8 && piece->bits - within >= 64;
		step = has_word ? 8 : 1;
		const struct term *term =
			location_read(lookup->arena, lookup->probed->arch, first.location,
				      first.offset + 8 * at, 8 * (unsigned)step);
		struct shape part = { SHAPE_NUMBER, .bits = 8 * (unsigned)step,
				      .number = capture_term(shaping->capture, term,
							     length != NULL) };
		vec_push_in(lookup->arena, &shape->parts, ARENA_COPY(lookup->arena, &part, 1));
	}
	return shape;
}

/* Of an array of characters, or of what a pointer to them points at. */
static struct shape *text_shape(struct shaping *shaping, struct lvalue lvalue, bool in_user_memory)
{
	const struct lookup *lookup = shaping->lookup;
	const struct type *type = lvalue.type;
	if (type->kind == TYPE_ARRAY) {
		const struct term *address = lvalue_address(lookup, lvalue);
		bool is_open = type->count <= 1;
		if (address && (is_open || type->count > MAX_TEXT_SIZE || in_user_memory))
			return string_shape(shaping, address, in_user_memory,
					    is_open ? 0 : type->count, false);
		return shape_of_bytes(shaping, lvalue, type->count, NULL);
	}
	uint64_t within = lvalue.offset;
	const struct piece *piece = location_piece(lvalue.location, &within);
	if (piece && piece->kind == PIECE_POINTER && type->target)
		return shape_of_bytes(shaping, lvalue_element(lookup, lvalue, 0), 0, NULL);
	return string_shape(shaping, lvalue_number(lookup, lvalue), in_user_memory, 0, true);
}

static struct shape *finish_parts(struct shaping *shaping, struct shape *shape)
{
	shape->value.items = ARENA_ARRAY(shaping->lookup->arena, struct value, shape->parts.count);
	return shape;
}

static bool is_compound(const struct type *type)
{
	return type_is_aggregate(type) || type->kind == TYPE_ARRAY ||
	       (type->target && type->target->is_character);
}

static struct shape *list_shape(struct shaping *shaping, struct lvalue sequence, uint64_t capacity,
				const struct term *length, unsigned level)
{
	struct shape *shape = make(
		shaping,
		(struct shape){ SHAPE_PARTS,
				{ VALUE_LIST },
				.capacity = capacity,
				.length = length ? capture_term(shaping->capture, length, false)
						 : NULL });
	uint64_t most = length ? MAX_COUNTED_ELEMENTS : MIN(capacity, MAX_SCALAR_ELEMENTS);
	if (is_compound(sequence.type->target))
		most = MIN(most, MAX_OTHER_ELEMENTS);
	shaping->open_lists++;
	for (uint64_t i = 0; i < most && level < shaping->depth && shaping->made < MAX_SHAPES;
	     i++) {
		struct lvalue element = lvalue_element(shaping->lookup, sequence, (int64_t)i);
		vec_push_in(shaping->lookup->arena, &shape->parts,
			    shape_of(shaping, element, level + 1));
	}
	shaping->open_lists--;
	shape->value.is_cut = !length && (!capacity || shape->parts.count < capacity);
	return finish_parts(shaping, shape);
}

struct shape *shape_of_counted(struct shaping *shaping, struct lvalue pointer,
			       const struct term *length, bool is_text, unsigned level)
{
	return is_text ? shape_of_bytes(shaping, lvalue_element(shaping->lookup, pointer, 0), 0,
					length)
		       : list_shape(shaping, pointer, 0, length, level);
}

/* The members of base classes and of anonymous parts count as the struct's own. */
static void add_members(struct shaping *shaping, struct lvalue lvalue, unsigned level,
			unsigned nesting, struct shape *record)
{
	vec_each (member, &type_complete(lvalue.type)->members) {
		if (++shaping->made > MAX_SHAPES || nesting > MAX_DEPTH) {
			record->value.is_cut = true;
			return;
		}
		struct lvalue part = lvalue_member(shaping->lookup, lvalue, member);
		if (!member->name && type_is_aggregate(member->type)) {
			add_members(shaping, part, level, nesting + 1, record);
		} else if (member->name && !starts_with(member->name, "_vptr")) {
			struct shape *shape = shape_of(shaping, part, level + 1);
			shape->value.name = member->name;
			vec_push_in(shaping->lookup->arena, &record->parts, shape);
		}
	}
}

struct shape *shape_of_members(struct shaping *shaping, struct lvalue lvalue, unsigned level)
{
	struct shape *shape = make(
		shaping,
		(struct shape){ SHAPE_PARTS, { VALUE_RECORD, .is_cut = level >= shaping->depth } });
	if (!shape->value.is_cut)
		add_members(shaping, lvalue, level, 0, shape);
	return finish_parts(shaping, shape);
}

static struct shape *record_shape(struct shaping *shaping, struct lvalue lvalue, unsigned level)
{
	struct arena *arena = shaping->lookup->arena;
	struct shape *shape = shape_of_library_type(shaping, lvalue, level);
	const struct type *type = type_complete(lvalue.type);
	if (shape)
		return shape;
	if (type->is_declaration)
		return shape_unavailable(
			arena,
			arena_printf(arena, "of type %s, which the debug info does not define",
				     type->tag ?: type->name));
	/* Ada's records have variants beside their members, and are not Rust's enums. */
	return type->variants.count && !type->members.count
		       ? shape_of_variants(shaping, lvalue, level)
		       : shape_of_members(shaping, lvalue, level);
}

static struct shape *shape_of(struct shaping *shaping, struct lvalue lvalue, unsigned level)
{
	const char *missing = location_missing_reason(lvalue.location);
	const struct type *type = lvalue.type;
	if (missing)
		return shape_unavailable(shaping->lookup->arena, missing);
	if (type->kind == TYPE_REFERENCE && level < shaping->depth &&
	    type->target->kind != TYPE_OPAQUE)
		return shape_of(shaping, lvalue_element(shaping->lookup, lvalue, 0),
				level + (level || type->target->kind == TYPE_REFERENCE));
	if (type->kind != TYPE_REFERENCE && type->target && type->target->is_character)
		return text_shape(shaping, lvalue, lvalue.in_user_memory);
	if (type->kind == TYPE_ARRAY)
		return list_shape(shaping, lvalue, type->count, NULL, level);
	return type_is_aggregate(type) ? record_shape(shaping, lvalue, level)
				       : scalar_shape(shaping, lvalue);
}

static struct shape *integer_shape(struct shaping *shaping, struct lvalue lvalue,
				   const struct cast *cast)
{
	const struct lookup *lookup = shaping->lookup;
	bool is_signed = lvalue.type->is_signed;
	if (type_is_aggregate(lvalue.type) || lvalue.type->kind == TYPE_ARRAY ||
	    lvalue.type->size > sizeof(uint64_t))
		lvalue.type = type_new_integer(
			lvalue.type->owner,
			MIN(cast->width ? cast->width / 8 : 8, lvalue.type->size ?: 8), false);
	unsigned own = lvalue.bits ?: 8 * (unsigned)lvalue.type->size;
	unsigned bits = cast->width ? MIN(cast->width, own) : own;
	const struct term *number = number_of(lookup, lvalue);
	if (!own || cast->field_shift + cast->field_width > bits)
		return shape_unavailable(lookup->arena, "too narrow for that type");
	if (cast->kind == CAST_BITFIELD)
		return number_shape(
			shaping, VALUE_UNSIGNED,
			term_bits(lookup->arena, number, cast->field_shift, cast->field_width),
			cast->field_width, false);
	is_signed = cast->letter == 's' && cast->kind == CAST_INTEGER &&
		    (is_signed || (cast->width <= own && !lvalue.bits));
	enum value_kind kind = integer_kind(is_signed);
	if (cast->kind == CAST_CHAR)
		kind = VALUE_CHAR;
	else if (cast->kind == CAST_OTHER || cast->letter == 'x')
		kind = VALUE_HEX;
	return number_shape(shaping, kind, term_bits(lookup->arena, number, 0, bits), bits,
			    is_signed);
}

/* `own` is the element that the variable's type has, or NULL. */
static uint64_t element_size(const struct lookup *lookup, const struct type *own,
			     const struct cast *cast)
{
	if (cast->width)
		return cast->width / 8;
	if (own && own->size && cast->kind == CAST_INTEGER)
		return MIN(own->size, 8);
	return lookup->probed->arch->word_size;
}

static struct shape *cast_shape(struct shaping *shaping, struct lvalue lvalue, struct cast cast)
{
	const struct lookup *lookup = shaping->lookup;
	if (!cast.count && cast.kind == CAST_STRING)
		return text_shape(shaping, lvalue, cast.letter == 'u' || lvalue.in_user_memory);
	if (!cast.count)
		return integer_shape(shaping, lvalue, &cast);
	uint64_t size = element_size(lookup, lvalue.type->target, &cast);
	struct type *element =
		type_new_integer(&lookup->probed->program.types, size, cast.letter == 's');
	if (holds_address(lookup, lvalue.type))
		lvalue = (struct lvalue){ .location = location_in_memory(
						  lookup->arena, lvalue_number(lookup, lvalue)),
					  .in_user_memory = lvalue.in_user_memory };
	else if (lvalue.type->size && lvalue.type->count != 1)
		cast.count = (unsigned)MIN(cast.count, lvalue.type->size / size);
	lvalue.type = type_new_array(element->owner, element, cast.count);
	struct shape *list = make(shaping, (struct shape){ SHAPE_PARTS, { VALUE_LIST } });
	cast.count = 0;
	for (unsigned i = 0; i < lvalue.type->count; i++) {
		struct lvalue part = lvalue_element(lookup, lvalue, i);
		part.in_user_memory = lvalue.in_user_memory;
		vec_push_in(lookup->arena, &list->parts, cast_shape(shaping, part, cast));
	}
	return finish_parts(shaping, list);
}

/* Of $comm, or of \"text". */
static struct shape *special_shape(struct shaping *shaping, const char *special)
{
	if (special[0] == '$')
		return make(shaping, (struct shape){ SHAPE_STRING,
						     { VALUE_TEXT },
						     .string = capture_comm(shaping->capture) });
	struct bytes text = string_bytes(special + strlen("\\\""));
	text.size -= strlen("\"");
	return shape_fixed(shaping->lookup->arena, (struct value){ VALUE_TEXT, .text = text });
}

struct error *shape_of_argument(struct shaping *shaping, struct lvalue lvalue,
				const char *cast_text, struct shape **out)
{
	const struct lookup *lookup = shaping->lookup;
	struct cast cast;
	cast_parse(cast_text, &cast);
	shaping->made = 0;
	if (lvalue.special) {
		*out = special_shape(shaping, lvalue.special);
		return NULL;
	}
	if (cast.kind != CAST_NONE && lvalue.type->kind == TYPE_REFERENCE)
		lvalue = lvalue_element(lookup, lvalue, 0);
	bool is_library_text =
		cast.kind == CAST_STRING && !cast.count && type_is_aggregate(lvalue.type);
	if (cast.kind == CAST_NONE || is_library_text || location_missing_reason(lvalue.location))
		*out = shape_of(shaping, lvalue, 0);
	else if (cast.kind != CAST_STRING || holds_address(lookup, lvalue.type) ||
		 lvalue.type->kind == TYPE_ARRAY)
		*out = cast_shape(shaping, lvalue, cast);
	else
		*out = NULL;
	if (!*out || (is_library_text &&
		      ((*out)->value.kind == VALUE_RECORD || (*out)->kind == SHAPE_VARIANT)))
		return error_new(ERR_INVALID, "it is of type %s, not a string", lvalue.type->name);
	return NULL;
}
