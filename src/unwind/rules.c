#include "unwind/rules.h"

#include <elf.h>

#include "base/table.h"
#include "base/words.h"
#include "binary/go_table.h"
#include "binary/symbols.h"
#include "unwind/stack_depth.h"

/* How far past a file's entry point its start-up code is taken to reach. */
#define START_CODE_SIZE 128
#define LONGEST_CALL 7

DEFINE_NUMBER_TABLE(rules_by_address, const struct rule *)

struct rules {
	struct binary *bin;
	const struct arch *arch;
	bool is_vdso;
	struct arena arena;
	struct rules_by_address by_address;
	struct cfi eh_frame, debug_frame;
	bool debug_frame_sought;
	struct go_table go;
};

static struct cfi empty_cfi(const struct arch *arch)
{
	return (struct cfi){
		.swap = arch->big_endian != HOST_IS_BIG_ENDIAN,
		.word_size = arch->word_size,
	};
}

/* By way of the program headers, which outlast any stripping. */
static struct cfi_section find_eh_frame_header(struct binary *bin)
{
	struct segment segment;
	if (!binary_segment(bin, PT_GNU_EH_FRAME, &segment))
		return (struct cfi_section){ 0 };
	return (struct cfi_section){ binary_bytes_at(bin, segment.address), segment.address };
}

struct rules *rules_new(struct binary *bin, bool is_vdso)
{
	struct rules *rules = NEW(struct rules);
	*rules = (struct rules){ .bin = bin, .arch = binary_arch(bin), .is_vdso = is_vdso };
	rules->go = go_table_of(bin);
	rules->debug_frame = empty_cfi(rules->arch);

	struct cfi *cfi = &rules->eh_frame;
	*cfi = empty_cfi(rules->arch);
	cfi->is_eh_frame = true;
	cfi->header = find_eh_frame_header(bin);
	uint64_t address = cfi_frames_address(cfi);
	struct section section;
	if (address)
		cfi->frames = (struct cfi_section){ binary_bytes_at(bin, address), address };
	else if (binary_section_named(bin, ".eh_frame", &section))
		cfi->frames = (struct cfi_section){ binary_section_bytes(bin, ".eh_frame"),
						    section.address };
	return rules;
}

void rules_free(struct rules *rules)
{
	if (!rules)
		return;
	cfi_drop(&rules->eh_frame);
	cfi_drop(&rules->debug_frame);
	rules_by_address_drop(&rules->by_address);
	arena_drop(&rules->arena);
	free(rules);
}

static struct cfi *debug_frame(struct rules *rules)
{
	if (!rules->debug_frame_sought) {
		rules->debug_frame_sought = true;
		struct bytes bytes = binary_section_bytes(rules->bin, ".debug_frame");
		struct binary *debug_file = bytes.size ? NULL : binary_debug_file(rules->bin);
		if (debug_file)
			bytes = binary_section_bytes(debug_file, ".debug_frame");
		rules->debug_frame.frames.bytes = bytes;
	}
	return &rules->debug_frame;
}

static bool find_row(struct rules *rules, uint64_t address, struct cfi_row *out)
{
	return cfi_row_at(&rules->eh_frame, address, out) ||
	       cfi_row_at(debug_frame(rules), address, out);
}

bool rules_extent_at(struct rules *rules, uint64_t address, struct cfi_extent *out)
{
	return cfi_extent_at(&rules->eh_frame, address, out) ||
	       cfi_extent_at(debug_frame(rules), address, out);
}

/* The signal-return code that `address` is in, or just before, as a return address less one is. */
static const struct signal_return *find_signal_return(struct rules *rules, uint64_t address)
{
	for (size_t i = 0; i < rules->arch->signal_return_count; i++) {
		const struct signal_return *layout = &rules->arch->signal_returns[i];
		for (size_t back = 0; back <= layout->code_size + 1U; back++) {
			uint64_t start = address + 1 - back;
			struct bytes code = binary_bytes_at(rules->bin, start);
			if (start % rules->arch->instruction_alignment == 0 &&
			    code.size >= layout->code_size &&
			    memcmp(code.at, layout->code, layout->code_size) == 0)
				return layout;
		}
	}
	return NULL;
}

/* Start-up code often has no CFI to say that it is the root: ld.so's has none on x86-64. */
static bool is_start_code(struct rules *rules, uint64_t address, const struct symbol *function)
{
	uint64_t entry = binary_entry_point(rules->bin);
	struct cfi_row row;
	if (!entry)
		return false;
	if (function)
		return function->address == entry;
	return address - entry < START_CODE_SIZE && !find_row(rules, entry, &row);
}

/* Linkers' stubs only jump on. */
static bool is_stub(struct rules *rules, uint64_t address)
{
	struct section section;
	return binary_section_at(rules->bin, address, &section) &&
	       (starts_with(section.name, ".plt") || strcmp(section.name, ".iplt") == 0);
}

static enum rule_kind guess_from_code(struct rules *rules, uint64_t address)
{
	const struct symbol *function = symbols_at(binary_symbols(rules->bin), address);
	if (function && function->kind == SYMBOL_LABEL)
		function = NULL;
	if (is_start_code(rules, address, function))
		return RULE_ROOT;
	if (is_stub(rules, address) ||
	    (function && address - function->address <= function->local_entry))
		return RULE_AS_AT_ENTRY;
	if (!rules->arch->frame_state)
		return RULE_FRAME_POINTER;

	struct bytes prologue = { 0 };
	if (function) {
		prologue = binary_bytes_at(rules->bin, function->address);
		prologue.size = MIN(prologue.size, function->size);
	}
	switch (rules->arch->frame_state(prologue, binary_bytes_at(rules->bin, address))) {
	case FRAME_PUSHED:
		return RULE_RECORD_ON_TOP;
	case FRAME_LINKED:
		return RULE_FRAME_POINTER;
	case FRAME_ABSENT:
		return RULE_AS_AT_ENTRY;
	default:
		return RULE_UNKNOWN;
	}
}

/* Go's CFI, if it was kept at all, marks neither roots nor the functions that switch stacks. */
static const struct rule *go_rule(struct rules *rules, const struct go_function *function,
				  uint64_t address)
{
	int32_t frame_size;
	if (function->is_root)
		return rule_of_kind(RULE_ROOT);
	if (!go_frame_size(&rules->go, function, address, &frame_size))
		return rule_of_kind(RULE_UNKNOWN);
	const struct rule *rule = rule_from_go_frame(&rules->arena, rules->arch, frame_size);
	if (function->switches_stacks)
		return rule_of_kind(rule->keeps_record ? RULE_FRAME_POINTER : RULE_UNKNOWN);
	return rule;
}

/* It may start with a landing pad of four bytes. */
static bool is_fiber_end(struct rules *rules, uint64_t address)
{
	struct bytes wanted = rules->arch->fiber_end, code = binary_bytes_at(rules->bin, address);
	struct cfi_extent extent;
	return wanted.size && code.size &&
	       memmem(code.at, MIN(code.size, wanted.size + 4), wanted.at, wanted.size) &&
	       rules_extent_at(rules, address, &extent) && extent.start == address;
}

static const struct rule *make_rule(struct rules *rules, uint64_t address)
{
	struct go_function function;
	if (go_function_at(&rules->go, address, &function))
		return go_rule(rules, &function, address);
	static const struct rule fiber_root = { RULE_ROOT, .is_uncalled = true };
	if (is_fiber_end(rules, address))
		return &fiber_root;
	struct cfi_row row;
	bool described = find_row(rules, address, &row);
	if (!described || (rules->is_vdso && !row.signal_frame)) {
		const struct signal_return *layout = find_signal_return(rules, address);
		if (layout)
			return rule_from_signal_return(&rules->arena, rules->arch, layout);
	}
	return described ? rule_from_row(&rules->arena, rules->arch, &row)
			 : rule_of_kind(guess_from_code(rules, address));
}

const struct rule *rules_find(struct rules *rules, uint64_t address)
{
	struct rules_by_address_entry *entry =
		rules_by_address_insert(&rules->by_address, address, NULL);
	if (!entry->value)
		entry->value = make_rule(rules, address);
	return entry->value;
}

bool rules_stack_depth(struct rules *rules, uint64_t address, bool is_exact, uint64_t *out)
{
	struct cfi_extent extent;
	if (!rules_extent_at(rules, address - !is_exact, &extent))
		return false;
	/* A function's cold part has an extent of its own, and is entered with a frame. */
	const struct rule *first = rules_find(rules, extent.start);
	if (first->kind != RULE_CALL || first->cfa.expression.size ||
	    first->cfa.reg != rules->arch->sp || first->cfa.offset != rules->arch->entry_cfa_offset)
		return false;
	struct function_code code = { binary_bytes_at(rules->bin, extent.start), extent.start };
	code.bytes.size = MIN(code.bytes.size, extent.size);
	return stack_depth_at(rules->arch, &code, address, out);
}

bool rules_may_return_to(struct rules *rules, uint64_t address)
{
	struct bytes code = binary_bytes_at(rules->bin, address - LONGEST_CALL);
	if (!rules->arch->ends_in_call || code.size < LONGEST_CALL)
		return true;
	return rules->arch->ends_in_call((struct bytes){ code.at, LONGEST_CALL }) ||
	       rules_find(rules, address - 1)->kind == RULE_SIGNAL;
}
