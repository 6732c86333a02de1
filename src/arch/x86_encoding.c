#include "arch/x86_encoding.h"

#include "arch/code.h"

#define LONGEST_INSTRUCTION 15

/* What follows each opcode:
 *   .  nothing               x  it is no opcode
 *   m  a ModRM operand       B  that, and a byte       Z  that, and a z
 *   b  a byte                w  two bytes              e  three bytes
 *   z  four bytes, or two    v  eight, four or two     j  a branch's displacement
 *   a  an address            f  a far pointer
 *   t  as B for test, and else as m                    T  the same, with Z */
static const char base_operands[] = "mmmmbz..mmmmbz.x" /* 00 */
				    "mmmmbz..mmmmbz.." /* 10 */
				    "mmmmbzx.mmmmbzx." /* 20 */
				    "mmmmbzx.mmmmbzx." /* 30 */
				    "................" /* 40 */
				    "................" /* 50 */
				    "..mmxxxxzZbB...." /* 60 */
				    "bbbbbbbbbbbbbbbb" /* 70 */
				    "BZBBmmmmmmmmmmmm" /* 80 */
				    "..........f....." /* 90 */
				    "aaaa....bz......" /* a0 */
				    "bbbbbbbbvvvvvvvv" /* b0 */
				    "BBw.mmBZe.w..b.." /* c0 */
				    "mmmmbbx.mmmmmmmm" /* d0 */
				    "bbbbbbbbjjfb...." /* e0 */
				    "x.xx..tT......mm"; /* f0 */

static const char operands_0f[] = "mmmmx.....x.xm.B" /* 00 */
				  "mmmmmmmmmmmmmmmm" /* 10 */
				  "mmmmxxxxmmmmmmmm" /* 20 */
				  "......x.xxxxxxxx" /* 30 */
				  "mmmmmmmmmmmmmmmm" /* 40 */
				  "mmmmmmmmmmmmmmmm" /* 50 */
				  "mmmmmmmmmmmmmmmm" /* 60 */
				  "BBBBmmm.mmmmmmmm" /* 70 */
				  "jjjjjjjjjjjjjjjj" /* 80 */
				  "mmmmmmmmmmmmmmmm" /* 90 */
				  "...mBmmm...mBmmm" /* a0 */
				  "mmmmmmmmmmBmmmmm" /* b0 */
				  "mmBmBBBm........" /* c0 */
				  "mmmmmmmmmmmmmmmm" /* d0 */
				  "mmmmmmmmmmmmmmmm" /* e0 */
				  "mmmmmmmmmmmmmmmm"; /* f0 */

static const char only_in_32_bits[] = "\x06\x07\x0e\x16\x17\x1e\x1f\x27\x2f\x37\x3f\x60\x61\x82"
				      "\x9a\xce\xd4\xd5\xea";

static const uint8_t prefix_of[256] = {
	[0x26] = X86_FLAT_SEGMENT,
	[0x2e] = X86_FLAT_SEGMENT,
	[0x36] = X86_FLAT_SEGMENT,
	[0x3e] = X86_FLAT_SEGMENT,
	[0x64] = X86_THREAD_SEGMENT,
	[0x65] = X86_THREAD_SEGMENT,
	[0x66] = X86_OPERAND_SIZE,
	[0x67] = X86_ADDRESS_SIZE,
	[0xf0] = X86_LOCK,
	[0xf2] = X86_REPNE,
	[0xf3] = X86_REP,
};

enum { ESCAPE = 0x0f, EVEX = 0x62, XOP = 0x8f, VEX_LONG = 0xc4, VEX_SHORT = 0xc5 };
enum { MAP_XOP_8 = 8, MAP_XOP_9, MAP_XOP_10 };

static int64_t read_signed(struct cursor *c, unsigned size)
{
	return size ? sign_extend(cursor_unsigned(c, size), 8 * size) : 0;
}

/* Returns the byte after them. REX counts only as the last. */
static uint8_t read_prefixes(struct cursor *c, struct x86_encoding *out)
{
	for (;;) {
		uint8_t byte = cursor_u8(c);
		bool is_rex = out->is_64_bit && byte >> 4 == 4;
		if (!is_rex && !prefix_of[byte])
			return byte;
		out->prefixes |= prefix_of[byte];
		out->rex = is_rex ? byte : 0;
	}
}

/* These took over forms of older opcodes that had no meaning. */
static bool starts_vector(const struct x86_encoding *encoding, uint8_t first, uint8_t second)
{
	if (first == XOP)
		return (second & 0x1f) >= MAP_XOP_8;
	return (first == EVEX || first == VEX_LONG || first == VEX_SHORT) &&
	       (encoding->is_64_bit || second >= 0xc0);
}

static void read_vector_prefix(struct cursor *c, uint8_t first, struct x86_encoding *out)
{
	static const uint8_t implied[] = { 0, X86_OPERAND_SIZE, X86_REP, X86_REPNE };
	uint8_t second = cursor_u8(c);
	c->failed |=
		out->rex || out->prefixes & (X86_OPERAND_SIZE | X86_REP | X86_REPNE | X86_LOCK);
	out->is_vector = true;
	out->map = first == VEX_SHORT ? X86_MAP_0F : second & (first == EVEX ? 7 : 0x1f);
	c->failed |= (first == XOP) != (out->map >= MAP_XOP_8);
	out->prefixes |= implied[(first == VEX_SHORT ? second : cursor_u8(c)) & 3];
	if (first == EVEX)
		cursor_u8(c);
}

static void read_opcode(struct cursor *c, struct x86_encoding *out)
{
	out->opcode = read_prefixes(c, out);
	uint8_t next = c->left ? c->at[0] : 0;
	if (starts_vector(out, out->opcode, next)) {
		read_vector_prefix(c, out->opcode, out);
	} else if (out->opcode == ESCAPE) {
		out->map = next == 0x38 ? X86_MAP_0F38 : next == 0x3a ? X86_MAP_0F3A : X86_MAP_0F;
		cursor_take(c, out->map != X86_MAP_0F, 1);
	} else {
		return;
	}
	out->opcode = cursor_u8(c);
}

static char operands_of(const struct x86_encoding *encoding)
{
	uint8_t opcode = encoding->opcode;
	switch (encoding->map) {
	case X86_MAP_BASE:
		if (encoding->is_vector ||
		    (encoding->is_64_bit && opcode && strchr(only_in_32_bits, opcode)))
			return 'x';
		return base_operands[opcode];
	case X86_MAP_0F:
		if (encoding->is_vector && opcode != 0x77 && !strchr("mB", operands_0f[opcode]))
			return 'x';
		return operands_0f[opcode];
	case X86_MAP_0F38:
	case X86_MAP_HALF_FLOATS:
	case X86_MAP_HALF_FLOATS + 1:
	case MAP_XOP_9:
		return 'm';
	case X86_MAP_0F3A:
	case MAP_XOP_8:
		return 'B';
	case MAP_XOP_10:
		return 'Z';
	default:
		return 'x';
	}
}

static uint8_t extended(const struct x86_encoding *encoding, unsigned field, uint8_t rex_bit)
{
	return (uint8_t)((field & 7) | (encoding->rex & rex_bit ? 8 : 0));
}

static void read_modrm(struct cursor *c, struct x86_encoding *out)
{
	uint8_t modrm = cursor_u8(c), mode = modrm >> 6, base = modrm & 7;
	out->group = modrm >> 3 & 7;
	out->reg = extended(out, out->group, X86_REX_R);
	out->rm = extended(out, modrm, X86_REX_B);
	out->has_memory = mode != 3;
	if (!out->has_memory)
		return;
	if (!out->is_64_bit && out->prefixes & X86_ADDRESS_SIZE) { /* as on the 8086 */
		out->has_index = true;
		out->displacement = read_signed(c, !mode && base == 6 ? 2 : mode);
		return;
	}
	bool has_sib = base == X86_SP;
	if (has_sib) {
		uint8_t sib = cursor_u8(c);
		out->has_index = extended(out, sib >> 3, X86_REX_X) != X86_SP;
		base = sib & 7;
	}
	if (!mode && base == X86_BP)
		out->base = out->is_64_bit && !has_sib ? X86_IP : X86_NO_BASE;
	else
		out->base = extended(out, base, X86_REX_B);
	out->displacement = read_signed(c, mode == 2 || out->base >= X86_NO_BASE ? 4 : mode);
}

static unsigned immediate_size(const struct x86_encoding *encoding, char operands)
{
	bool is_wide = encoding->rex & X86_REX_W, is_test = encoding->group < 2;
	unsigned z = encoding->prefixes & X86_OPERAND_SIZE && !is_wide ? 2 : 4;
	switch (operands) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'z':
	case 'Z':
	case 'j':
		return z;
	case 'v':
		return is_wide ? 8 : z;
	case 'a':
		return (encoding->is_64_bit ? 8U : 4U) /
		       (encoding->prefixes & X86_ADDRESS_SIZE ? 2 : 1);
	case 'f':
		return z + 2;
	case 't':
		return is_test;
	case 'T':
		return is_test ? z : 0;
	default: /* AMD's extrq and insertq have two bytes */
		return encoding->map == X86_MAP_0F && encoding->opcode == 0x78 &&
				       !encoding->is_vector &&
				       encoding->prefixes & (X86_OPERAND_SIZE | X86_REPNE)
			       ? 2
			       : 0;
	}
}

bool x86_split(struct bytes code, bool is_64_bit, struct x86_encoding *out)
{
	code.size = MIN(code.size, LONGEST_INSTRUCTION);
	struct cursor c = little_endian_code(code);
	*out = (struct x86_encoding){ .is_64_bit = is_64_bit };
	read_opcode(&c, out);
	char operands = operands_of(out);
	if (operands == 'm' || operands == 'B' || operands == 'Z' || operands == 't' ||
	    operands == 'T')
		read_modrm(&c, out);
	unsigned size = immediate_size(out, operands);
	if (size & (size - 1))
		cursor_take(&c, size, 1);
	else
		out->immediate = read_signed(&c, size);
	out->size = (uint8_t)(code.size - c.left);
	/* Intel's and AMD's processors disagree on the length of such a branch. */
	bool is_disputed = operands == 'j' && is_64_bit && size == 2;
	return !c.failed && operands != 'x' && !is_disputed;
}
