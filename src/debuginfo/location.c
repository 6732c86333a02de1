#include "debuginfo/location.h"

#include "base/cursor.h"

const struct location *location_of_piece(struct arena *arena, struct piece piece)
{
	struct location *location = ARENA_NEW(arena, struct location);
	vec_push_in(arena, location, piece);
	return location;
}

const struct location *location_of_value(struct arena *arena, const struct term *value,
					 uint64_t bits)
{
	return location_of_piece(arena, (struct piece){ PIECE_VALUE, bits, value });
}

const struct location *location_in_memory(struct arena *arena, const struct term *address)
{
	if (address->kind == TERM_UNKNOWN)
		return location_of_value(arena, address, PIECE_ENDLESS);
	return location_of_piece(arena, (struct piece){ PIECE_MEMORY, PIECE_ENDLESS, address });
}

const struct location *location_unknown(struct arena *arena, const char *reason)
{
	return location_in_memory(arena, term_unknown(arena, reason));
}

const char *location_missing_reason(const struct location *location)
{
	vec_each (piece, location) {
		if (!piece->term || piece->term->kind != TERM_UNKNOWN)
			return NULL;
	}
	return location->count ? location->at[0].term->reason : OPTIMISED_OUT;
}

static bool is_static_address(const struct term *address)
{
	int64_t offset;
	const struct term *base = term_base(address, &offset);
	return base->kind == TERM_ADDRESS ||
	       (base->kind == TERM_CONTEXT && base->number == CONTEXT_TLS_BLOCK);
}

bool location_is_static(const struct location *location)
{
	return location->count == 1 && location->at[0].kind == PIECE_MEMORY &&
	       is_static_address(location->at[0].term);
}

const struct location *location_rewrite(struct term_rewriter *rewriter,
					const struct location *location)
{
	struct location *copy = ARENA_NEW(rewriter->arena, struct location);
	vec_each (piece, location) {
		struct piece changed = *piece;
		if (piece->term)
			changed.term = term_rewrite(rewriter, piece->term);
		if (piece->pointee)
			changed.pointee = location_rewrite(rewriter, piece->pointee);
		if (changed.kind == PIECE_MEMORY && changed.term->kind == TERM_UNKNOWN)
			changed.kind = PIECE_VALUE;
		vec_push_in(rewriter->arena, copy, changed);
	}
	return copy;
}

const struct piece *location_piece(const struct location *location, uint64_t *offset)
{
	vec_each (piece, location) {
		if (*offset < piece->bits)
			return piece;
		*offset -= piece->bits;
	}
	return NULL;
}

const struct term *location_address(struct arena *arena, const struct location *location,
				    uint64_t offset, uint64_t bits)
{
	const struct piece *piece = location_piece(location, &offset);
	if (!piece || piece->kind != PIECE_MEMORY || offset % 8 || bits > piece->bits - offset)
		return NULL;
	return term_offset(arena, piece->term, (int64_t)(offset / 8));
}

/* Takes bits out of a number of `width` bits that stands for that much memory. */
static const struct term *take_bits(struct arena *arena, const struct arch *arch,
				    const struct term *number, uint64_t width, uint64_t offset,
				    unsigned bits)
{
	uint64_t shift = arch->big_endian ? width - offset - bits : offset;
	if (number->kind == TERM_UNKNOWN)
		return number;
	if (shift + bits > 64)
		return term_unknown(arena, "wider than a register");
	return term_bits(arena, number, (unsigned)shift, bits);
}

static const struct term *read_memory(struct arena *arena, const struct arch *arch,
				      const struct term *address, uint64_t offset, unsigned bits)
{
	/* The narrowest load that has them all: an aligned one if need be, lest it reach too far.
	 */
	for (unsigned width = 8; width <= 64; width *= 2) {
		const uint64_t starts[] = { offset / width * width, offset / 8 * 8 };
		for (size_t i = 0; i < COUNT(starts); i++) {
			if (offset + bits > starts[i] + width)
				continue;
			const struct term *at =
				term_offset(arena, address, (int64_t)(starts[i] / 8));
			return take_bits(arena, arch, term_load(arena, at, width), width,
					 offset - starts[i], bits);
		}
	}
	return term_unknown(arena, "spread over nine bytes");
}

static const struct term *read_constant(struct arena *arena, const struct arch *arch,
					struct bytes bytes, uint64_t offset, unsigned bits)
{
	if (offset + bits > 8 * bytes.size)
		return term_unknown(arena, OPTIMISED_OUT);
	uint64_t number = 0;
	for (unsigned i = 0; i < bits; i++) {
		uint64_t at = offset + i;
		uint64_t bit = bytes.at[at / 8] >> (arch->big_endian ? 7 - at % 8 : at % 8) & 1;
		number |= bit << (arch->big_endian ? bits - 1 - i : i);
	}
	return term_constant(arena, number);
}

static const struct term *read_piece(struct arena *arena, const struct arch *arch,
				     const struct piece *piece, uint64_t offset, unsigned bits)
{
	switch (piece->kind) {
	case PIECE_VALUE:
		return take_bits(arena, arch, piece->term, piece->bits, offset, bits);
	case PIECE_MEMORY:
		return read_memory(arena, arch, piece->term, offset, bits);
	case PIECE_BYTES:
		return read_constant(arena, arch, piece->bytes, offset, bits);
	default:
		return term_unknown(arena, OPTIMISED_OUT ", though what it points to is not");
	}
}

const struct term *location_read(struct arena *arena, const struct arch *arch,
				 const struct location *location, uint64_t offset, unsigned bits)
{
	uint64_t within = offset;
	const struct piece *piece = location_piece(location, &within);
	if (!piece || !bits || bits > 64)
		return term_unknown(arena, OPTIMISED_OUT);
	unsigned here = (unsigned)MIN(bits, piece->bits - within);
	const struct term *first = read_piece(arena, arch, piece, within, here);
	if (here == bits)
		return first;
	const struct term *rest = location_read(arena, arch, location, offset + here, bits - here);
	const struct term *high = arch->big_endian ? first : rest;
	const struct term *low = arch->big_endian ? rest : first;
	const struct term *shift = term_constant(arena, arch->big_endian ? bits - here : here);
	return term_operation(arena, OP_OR, term_operation(arena, OP_SHIFT_LEFT, high, shift), low);
}
