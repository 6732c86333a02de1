/* Unwinds a made-up stack by damaged CFI. The input is one byte of choices, the size of a header
 * in two bytes, that .eh_frame_hdr, and then an .eh_frame or a .debug_frame. */
#include "unwind/unwind.h"

#include "unwind/expression.h"

#define STACK_ADDRESS 0x10000
#define STACK_WORDS 64

struct code {
	struct code_map map;
	const struct arch *arch;
	struct cfi cfi;
	struct arena arena;
};

static const struct rule *rule_at(struct code_map *map, uint64_t address)
{
	struct code *code = CONTAINER_OF(map, struct code, map);
	struct cfi_row row;
	if (cfi_row_at(&code->cfi, address, &row))
		return rule_from_row(&code->arena, code->arch, &row);
	return address % 8 ? rule_of_kind((enum rule_kind)(RULE_ROOT + address % 6)) : NULL;
}

static bool may_return_to(struct code_map *map UNUSED, uint64_t address)
{
	return address % 5;
}

static uint64_t probed_return(struct code_map *map UNUSED, uint64_t cfa)
{
	return cfa % 3;
}

/* Addresses in the described code alternate with pointers up the stack. */
static void make_stack(struct code *code, uint64_t *words)
{
	cfi_row_at(&code->cfi, 0, &(struct cfi_row){ 0 });
	const struct cfi_entries *entries = &code->cfi.entries;
	for (size_t i = 0; i < STACK_WORDS; i++) {
		uint64_t start =
			entries->count ? entries->at[i / 2 % entries->count].start : 0x1000;
		words[i] = i % 2 ? start + i : STACK_ADDRESS + (i + 2) * 8;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over((struct bytes){ data, size }, HOST_IS_BIG_ENDIAN);
	uint8_t choices = cursor_u8(&input);
	struct code code = { { rule_at, may_return_to, probed_return },
			     arch_by_index(choices & 7) };
	if (!code.arch)
		return 0;
	code.cfi.is_eh_frame = choices & 8;
	code.cfi.word_size = code.arch->word_size;
	code.cfi.swap = code.arch->big_endian != HOST_IS_BIG_ENDIAN;
	code.cfi.header.bytes = cursor_bytes(&input, cursor_u16(&input));
	code.cfi.frames = (struct cfi_section){ cursor_bytes(&input, input.left),
						cfi_frames_address(&code.cfi) };

	uint64_t words[STACK_WORDS], value;
	make_stack(&code, words);
	struct sampled_state state = {
		.arch = code.arch,
		.stack = { (const uint8_t *)words, sizeof words },
		.stack_address = STACK_ADDRESS,
	};
	for (size_t i = 0; i < ARCH_MAX_REGS; i++) {
		state.regs.values[i] = i == code.arch->link ? words[1] : STACK_ADDRESS;
		state.regs.known[i] = true;
	}
	cfi_evaluate(code.cfi.header.bytes, &state, NULL, &value);
	AUTO(calls) calls = { 0 };
	for (size_t i = 1; i < STACK_WORDS; i += 6) {
		state.regs.pc = words[i];
		struct kernel_chain chain = { words, STACK_WORDS };
		unwind(&state, chain, &code.map, 32, &calls);
		unwind_kernel_chain(code.arch, chain, words[i], &code.map, &calls);
	}
	cfi_drop(&code.cfi);
	arena_drop(&code.arena);
	return 0;
}
