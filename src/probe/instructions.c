#include "probe/instructions.h"

#include <inttypes.h>
#ifdef HAVE_ZYDIS
#include <Zydis/Zydis.h>
#endif

#define MAX_SKIPPED 32

struct instruction {
	size_t size; /* 0 if it cannot be decoded */
	const char *mnemonic;
	bool defeats_user_probe;
	bool changes_registers; /* general ones, or the flow of control */
	bool changes_memory;
	uint64_t target; /* of a direct jump; or 0 */
};

#ifdef HAVE_ZYDIS

static bool has_prefix_that_kernel_refuses(const ZydisDecodedInstruction *decoded)
{
	static const uint8_t refused[] = { 0x26, 0x2e, 0x36, 0x3e,
					   0xf0 }; /* es, cs, ss, ds, lock */
	for (size_t i = 0; i < decoded->raw.prefix_count; i++) {
		if (memchr(refused, decoded->raw.prefixes[i].value, sizeof refused))
			return true;
	}
	return false;
}

static struct instruction disassemble(const struct arch *arch, struct bytes code, uint64_t address)
{
	bool wide = arch->word_size == 8;
	ZydisDecoder decoder;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (!code.size ||
	    ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.at, code.size, &decoded, operands)))
		return (struct instruction){ 0 };
	struct instruction instruction = { decoded.length,
					   ZydisMnemonicGetString(decoded.mnemonic) };
	/* The kernel takes a vector instruction's opcode for the old one-byte opcode of that value.
	 */
	instruction.defeats_user_probe = decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
					 has_prefix_that_kernel_refuses(&decoded) ||
					 decoded.mnemonic == ZYDIS_MNEMONIC_HLT;
	for (const ZydisDecodedOperand *operand = operands;
	     operand < operands + decoded.operand_count; operand++) {
		ZyanU64 target;
		if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative &&
		    decoded.mnemonic != ZYDIS_MNEMONIC_CALL &&
		    ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded, operand, address, &target)))
			instruction.target = target;
		if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		ZydisRegisterClass class = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
						   ? ZydisRegisterGetClass(operand->reg.value)
						   : ZYDIS_REGCLASS_INVALID;
		instruction.changes_memory |= operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
		instruction.changes_registers |=
			class == ZYDIS_REGCLASS_IP ||
			(class >= ZYDIS_REGCLASS_GPR8 && class <= ZYDIS_REGCLASS_GPR64);
	}
	instruction.changes_registers |= decoded.mnemonic == ZYDIS_MNEMONIC_HLT;
	return instruction;
}

#else

static struct instruction disassemble(const struct arch *arch UNUSED, struct bytes code UNUSED,
				      uint64_t address UNUSED)
{
	return (struct instruction){ 0 };
}

#endif

static struct instruction decode(struct probe_binary *probed, uint64_t address)
{
	const struct arch *arch = probed->arch;
	struct bytes code = binary_bytes_at(probed->bin, address);
	if (arch->instruction_size)
		return (struct instruction){ arch->instruction_size(code) };
	if (arch->instruction_alignment > 1)
		return (struct instruction){ arch->instruction_alignment };
	return disassemble(arch, code, address);
}

/* Without a symbol, call frame information may still know where an instruction starts. */
static bool known_start_before(struct probe_binary *probed, const struct symbol *symbol,
			       uint64_t address, uint64_t *out)
{
	if (symbol) {
		*out = symbol->address;
		return true;
	}
	*out = frame_start_at(probed->bin, address);
	return *out != 0;
}

static const char *spell(struct arena *arena, const struct symbol *symbol, uint64_t address)
{
	return symbol ? arena_printf(arena, "%s+%" PRIu64, symbol->name, address - symbol->address)
		      : arena_printf(arena, "0x%" PRIx64, address);
}

struct error *instruction_check_start(struct probe_binary *probed, const struct symbol *symbol,
				      uint64_t address)
{
	const struct arch *arch = probed->arch;
	AUTO(arena) scratch = { 0 };
	const char *name = spell(&scratch, symbol, address);
	bool is_kernel = probed->kind != PROBED_USER; /* which checks for itself */
	uint64_t at = address - address % arch->instruction_alignment;
	bool sizes_vary = arch->instruction_alignment == 1 || arch->instruction_size;
	if (!probed->bin || (sizes_vary && !known_start_before(probed, symbol, address, &at)))
		return is_kernel
			       ? NULL
			       : error_new(
					 ERR_INVALID,
					 "cannot tell whether an instruction starts at %s: no function is known there",
					 name);
	while (at < address) {
		size_t size = decode(probed, at).size;
		if (!size)
			return is_kernel
				       ? NULL
				       : error_new(
						 ERR_UNSUPPORTED,
						 "cannot tell whether an instruction starts at %s: this sonde cannot decode the one at %s",
						 name, spell(&scratch, symbol, at));
		if (at + size > address)
			return error_new(
				ERR_INVALID,
				"%s is inside an instruction, which a probe would corrupt: the nearest start at %s and %s",
				name, spell(&scratch, symbol, at),
				spell(&scratch, symbol, at + size));
		at += size;
	}
	return NULL;
}

static const struct numbers *jump_targets(struct probe_binary *probed, const struct symbol *symbol)
{
	struct numbers *targets = &probed->jump_targets;
	if (probed->decoded == symbol)
		return targets;
	probed->decoded = symbol;
	targets->count = 0;
	/* A damaged symbol may claim more than the file holds. */
	uint64_t size = MIN(symbol->size, binary_bytes_at(probed->bin, symbol->address).size);
	for (uint64_t at = 0; at < size;) {
		struct instruction instruction = decode(probed, symbol->address + at);
		if (instruction.target)
			vec_push(targets, instruction.target);
		at += MAX(instruction.size, 1);
	}
	numbers_sort(targets);
	return targets;
}

static bool is_jumped_into(struct probe_binary *probed, const struct symbol *symbol, uint64_t after,
			   uint64_t last)
{
	const struct numbers *targets = jump_targets(probed, symbol);
	size_t next = PARTITION_POINT(i, targets->count, targets->at[i] <= after);
	return next < targets->count && targets->at[next] <= last;
}

struct error *instruction_make_probeable(struct probe_binary *probed, const struct symbol *symbol,
					 uint64_t *address, bool *passed_store)
{
	const struct instruction first = decode(probed, *address);
	struct instruction next = first;
	uint64_t at = *address;
	for (int i = 0; i < MAX_SKIPPED && next.defeats_user_probe && !next.changes_registers;
	     i++) {
		*passed_store |= next.changes_memory;
		at += next.size;
		next = decode(probed, at);
	}
	if (!first.defeats_user_probe)
		return NULL;
	AUTO(arena) scratch = { 0 };
	const char *name = spell(&scratch, symbol, *address);
	if (next.defeats_user_probe || (symbol && is_jumped_into(probed, symbol, *address, at)))
		return error_hint(
			error_new(ERR_UNSUPPORTED,
				  "the kernel cannot probe the instruction at %s (%s)", name,
				  first.mnemonic),
			"it takes no vector instruction, and none with a lock or segment prefix; try another line");
	*address = at;
	return NULL;
}
