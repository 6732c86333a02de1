/* Which general registers and memory the common x86 instructions change. */
#include <string.h>

#include "arch/x86_encoding.h"

/* What each opcode writes. Small letters are for operands of one byte.
 *   E  its ModRM operand      G  its register operand     X  both
 *   O  the register in the opcode     A  ax     D  dx     N  nothing
 *   P  it pushes     Q  it pops     L  as G, but it only names memory     H  it is a hint
 *   R  a vector register      S  a vector register, or memory
 *   *  the ModRM byte says    ?  anything */
static const char base_writes[] = "eEgGAA??eEgGAA??" /* 00 */
				  "eEgGAA??eEgGAA??" /* 10 */
				  "eEgGAA??eEgGAA??" /* 20 */
				  "eEgGAA??NNNNNN??" /* 30 */
				  "OOOOOOOOOOOOOOOO" /* 40 */
				  "PPPPPPPPQQQQQQQQ" /* 50 */
				  "???G????PGPG????" /* 60 */
				  "????????????????" /* 70 */
				  "**?*NNxXeEgG?L??" /* 80 */
				  "*???????AD??????" /* 90 */
				  "????????NN??????" /* a0 */
				  "ooooooooOOOOOOOO" /* b0 */
				  "eE????**????????" /* c0 */
				  "eEeE????????????" /* d0 */
				  "????????????????" /* e0 */
				  "??????**??????**"; /* f0 */

static const char writes_0f[] = "?????????????H??" /* 00 */
				"RSRSRRRSH?????*H" /* 10 */
				"????????RS??????" /* 20 */
				"????????????????" /* 30 */
				"GGGGGGGGGGGGGGGG" /* 40 */
				"G???RRRR????????" /* 50 */
				"RRRRRRRRRRRRRRRR" /* 60 */
				"RRRRRRR???????*S" /* 70 */
				"????????????????" /* 80 */
				"eeeeeeeeeeeeeeee" /* 90 */
				"????EE?????EEE?G" /* a0 */
				"???E??GGG?EEGGGG" /* b0 */
				"xX??RGR?OOOOOOOO" /* c0 */
				"?RRRRRSGRRRRRRRR" /* d0 */
				"RRRRRR??RRRRRRRR" /* e0 */
				"?RRRRRR?RRRRRRR?"; /* f0 */

/* The vector instructions that write a general register, and those that can store. Some of these
 * opcodes do so only under one prefix. */
static const struct {
	const char *to_register, *to_memory;
} vector_opcodes[] = {
	[X86_MAP_0F] = { "\x2c\x2d\x50\x78\x79\x7e\x93\xc5\xd7",
			 "\x11\x13\x17\x29\x2b\x7e\x7f\x91\xae\xd6\xe7\xf7" },
	[X86_MAP_0F38] = { "\xe0\xe1\xe2\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xea\xeb\xec\xed\xee\xef"
			   "\xf2\xf3\xf5\xf6\xf7",
			   "\x10\x11\x12\x13\x14\x15\x20\x21\x22\x23\x24\x25\x2e\x2f\x30\x31\x32"
			   "\x33\x34\x35\x49\x4b\x63\x8a\x8b\x8e\xa0\xa1\xa2\xa3" },
	[X86_MAP_0F3A] = { "\x14\x15\x16\x17\x61\x63\xf0", "\x14\x15\x16\x17\x19\x1b\x1d\x39\x3b" },
	[X86_MAP_HALF_FLOATS] = { "\x2c\x2d\x78\x79\x7e", "\x11\x7e" },
};

enum { GROUP_ADD = 0, GROUP_SUB = 5, GROUP_CMP = 7 };
#define VECTOR_SIZE 16

uint8_t x86_dwarf_number(const struct x86_encoding *encoding, uint8_t reg)
{
	static const uint8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	return encoding->is_64_bit && reg < COUNT(numbers) ? numbers[reg] : reg;
}

static uint64_t bit_of(const struct x86_encoding *encoding, uint8_t reg, bool is_byte)
{
	bool is_high_byte = is_byte && !encoding->rex; /* if it is one of ah to bh */
	return UINT64_C(1) << x86_dwarf_number(encoding, is_high_byte ? reg & 3 : reg);
}

static bool is_among(const char *opcodes, uint8_t opcode)
{
	return opcode && strchr(opcodes, opcode);
}

static struct effects vector_effects(const struct x86_encoding *encoding)
{
	struct effects effects = UNKNOWN_EFFECTS;
	uint8_t map = encoding->map, opcode = encoding->opcode;
	if (map >= COUNT(vector_opcodes) || !vector_opcodes[map].to_register)
		return effects;
	bool is_movq = map == X86_MAP_0F && opcode == 0x7e && encoding->prefixes & X86_REP;
	effects.stores = !is_movq && is_among(vector_opcodes[map].to_memory, opcode) &&
			 (encoding->has_memory || opcode == 0xf7);
	if (is_movq || effects.stores || !is_among(vector_opcodes[map].to_register, opcode))
		effects.writes = 0;
	return effects;
}

static char writes_in_group(const struct x86_encoding *encoding)
{
	char operand = encoding->opcode & 1 ? 'E' : 'e';
	uint8_t group = encoding->group;
	switch (encoding->opcode) {
	case 0x1e: /* endbr */
		return group == 7 ? 'H' : '?';
	case 0x7e: /* movq to a vector register, or from one */
		return encoding->prefixes & X86_REP ? 'R' : 'E';
	case 0x90: /* nop, or an exchange with r8 */
		return encoding->rex & X86_REX_B ? '?' : 'N';
	case 0xc6:
	case 0xc7: /* mov */
		return group == 0 ? operand : '?';
	case 0xf6:
	case 0xf7: /* test; not, neg */
		return group < 2 ? 'N' : group < 4 ? operand : '?';
	case 0xfe:
	case 0xff: /* inc, dec */
		return group < 2 ? operand : '?';
	default:
		return group == GROUP_CMP ? 'N' : operand;
	}
}

/* The file's own data and the thread's control block are always there to be read. */
static void add_access(const struct x86_encoding *encoding, uint8_t size, struct effects *effects)
{
	if (!encoding->has_memory)
		return;
	bool is_threads = encoding->prefixes & X86_THREAD_SEGMENT;
	bool is_plain = !encoding->has_index && !(encoding->prefixes & X86_ADDRESS_SIZE);
	if (is_plain && !is_threads && encoding->base == X86_SP) {
		effects->stack.offset = (int32_t)encoding->displacement;
		effects->stack.size = size;
	} else {
		effects->may_fault = !is_plain || effects->stores ||
				     encoding->base != (is_threads ? X86_NO_BASE : X86_IP);
	}
}

/* add or sub of a constant, at the stack pointer's full width. */
static void find_sp_change(const struct x86_encoding *encoding, struct effects *effects)
{
	bool is_whole = encoding->is_64_bit ? encoding->rex & X86_REX_W : !encoding->prefixes;
	if (encoding->map != X86_MAP_BASE || (encoding->opcode | 2) != 0x83 || !is_whole ||
	    encoding->has_memory || encoding->rm != X86_SP || encoding->immediate == INT32_MIN ||
	    (encoding->group != GROUP_ADD && encoding->group != GROUP_SUB))
		return;
	effects->writes = 0;
	effects->sp_change = (int32_t)(encoding->group == GROUP_ADD ? encoding->immediate
								    : -encoding->immediate);
}

static uint8_t register_in_opcode(const struct x86_encoding *encoding)
{
	return (uint8_t)((encoding->opcode & 7) | (encoding->rex & X86_REX_B ? 8 : 0));
}

static struct effects push_or_pop(const struct x86_encoding *encoding, bool is_push)
{
	uint8_t word = encoding->is_64_bit ? 8 : 4;
	if (encoding->prefixes)
		return UNKNOWN_EFFECTS;
	if (is_push)
		return (struct effects){ .sp_change = -word,
					 .stores = true,
					 .stack = { -word, word } };
	return (struct effects){ .writes = bit_of(encoding, register_in_opcode(encoding), false),
				 .sp_change = word,
				 .stack = { 0, word } };
}

/* Most SSE instructions fault on memory that is not aligned; movups and its kin do not. */
static struct effects sse_effects(const struct x86_encoding *encoding, bool may_store)
{
	struct effects effects = { .stores = may_store && encoding->has_memory };
	add_access(encoding, VECTOR_SIZE, &effects);
	effects.may_fault |= encoding->has_memory && (encoding->opcode | 1) != 0x11;
	return effects;
}

static struct effects operand_effects(const struct x86_encoding *encoding, char writes)
{
	bool is_byte = writes >= 'a';
	struct effects effects = { 0 };
	if (strchr("gGxXL", writes))
		effects.writes = bit_of(encoding, encoding->reg, is_byte);
	if (strchr("eExX", writes)) {
		effects.stores = encoding->has_memory;
		effects.writes |= effects.stores ? 0 : bit_of(encoding, encoding->rm, is_byte);
	}
	if (writes != 'L')
		add_access(encoding, is_byte ? 1 : encoding->rex & X86_REX_W ? 8 : 4, &effects);
	/* A bit's number in a register may reach far past the operand. */
	bool reaches_far =
		encoding->map == X86_MAP_0F && is_among("\xab\xb3\xbb", encoding->opcode);
	effects.may_fault |= reaches_far || encoding->prefixes & X86_LOCK;
	find_sp_change(encoding, &effects);
	return effects;
}

struct effects x86_effects(const struct x86_encoding *encoding)
{
	if (encoding->is_vector)
		return vector_effects(encoding);
	if (encoding->map > X86_MAP_0F)
		return UNKNOWN_EFFECTS;
	char writes = (encoding->map == X86_MAP_BASE ? base_writes : writes_0f)[encoding->opcode];
	if (writes == '*')
		writes = writes_in_group(encoding);
	switch (writes) {
	case '?':
		return UNKNOWN_EFFECTS;
	case 'H':
		return (struct effects){ 0 };
	case 'A':
	case 'D':
		return (struct effects){ bit_of(encoding, writes == 'A' ? X86_AX : X86_DX, false) };
	case 'o':
	case 'O':
		return (struct effects){ bit_of(encoding, register_in_opcode(encoding),
						writes == 'o') };
	case 'P':
	case 'Q':
		return push_or_pop(encoding, writes == 'P');
	case 'R':
	case 'S':
		return sse_effects(encoding, writes == 'S');
	default:
		return operand_effects(encoding, writes);
	}
}
