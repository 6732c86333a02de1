#include "probe/code.h"

#include <inttypes.h>

#include "unwind/rules.h"

#define MAX_RESOLVER_SIZE 4096

DEFINE_NUMBER_TABLE(flows, const struct flow *)

struct code {
	struct rules *rules;
	struct go_table go;
	struct flows flows;
};

static struct code *code_of(struct probe_binary *probed)
{
	if (!probed->code) {
		probed->code = NEW(struct code);
		probed->code->rules = rules_new(probed->bin, false);
		probed->code->go = go_table_of(probed->bin);
	}
	return probed->code;
}

void code_free(struct code *code)
{
	if (!code)
		return;
	rules_free(code->rules);
	flows_drop(&code->flows);
	free(code);
}

struct instruction code_decode(struct probe_binary *probed, uint64_t address)
{
	struct instruction instruction = { 0 };
	if (address % probed->arch->instruction_alignment == 0)
		probed->arch->decode(binary_bytes_at(probed->bin, address), address, &instruction);
	return instruction;
}

bool code_part_at(struct probe_binary *probed, uint64_t address, struct code_part *out)
{
	const struct symbol *symbol = symbols_at(probe_binary_symbols(probed), address);
	struct cfi_extent extent = { 0 };
	bool is_described = rules_extent_at(code_of(probed)->rules, address, &extent);
	if (symbol &&
	    (symbol->kind == SYMBOL_DATA || (is_described && symbol->kind == SYMBOL_LABEL)))
		symbol = NULL;
	if (!symbol && !is_described)
		return false;
	uint64_t start = symbol ? symbol->address : extent.start, size = symbol ? symbol->size : 0;
	/* A symbol's size may be a guess. */
	if (start == extent.start)
		size = MAX(size, extent.size);
	/* A damaged file may claim more than it holds. */
	size = MIN(size, binary_bytes_at(probed->bin, start).size);
	*out = (struct code_part){ start, start + size, symbol, extent.has_handlers,
				   extent.next_start };
	return address - start < size;
}

const struct rule *code_rule_at(struct probe_binary *probed, uint64_t address)
{
	return rules_find(code_of(probed)->rules, address);
}

bool code_has_frame_at(struct probe_binary *probed, uint64_t address)
{
	const struct rule *rule = code_rule_at(probed, address);
	return rule->kind == RULE_CALL &&
	       (rule->cfa.expression.size || rule->cfa.reg != probed->arch->sp ||
		rule->cfa.offset != probed->arch->entry_cfa_offset);
}

bool code_part_is_named_cold(const struct code_part *part)
{
	return part->symbol && symbol_is_cold(part->symbol->name);
}

const struct go_table *code_go_table(struct probe_binary *probed)
{
	return &code_of(probed)->go;
}

void code_ifunc_choices(struct probe_binary *probed, uint64_t resolver, uint64_t size,
			struct numbers *out)
{
	struct bytes code = binary_bytes_at(probed->bin, resolver);
	code.size = MIN(code.size, MIN(size, MAX_RESOLVER_SIZE));
	AUTO(numbers) mentioned = { 0 };
	if (probed->arch->mentioned_addresses)
		probed->arch->mentioned_addresses(
			&(struct function_code){ code, resolver, binary_is_fixed(probed->bin) },
			&mentioned);
	vec_each (address, &mentioned) {
		struct section section;
		const struct symbol *symbol = symbols_at(probe_binary_symbols(probed), *address);
		if ((!symbol || (symbol->address == *address && symbol->kind != SYMBOL_IFUNC)) &&
		    binary_section_at(probed->bin, *address, &section) && section.executable)
			vec_push(out, *address);
	}
}

const char *code_spelling(struct probe_binary *probed, struct arena *arena, uint64_t address)
{
	const struct symbol *symbol = symbols_at(probe_binary_symbols(probed), address);
	return symbol ? arena_printf(arena, "%s+%" PRIu64, symbol->name, address - symbol->address)
		      : arena_printf(arena, "0x%" PRIx64, address);
}

const struct flow **code_flow_slot(struct probe_binary *probed, uint64_t entry)
{
	return &flows_insert(&code_of(probed)->flows, entry, NULL)->value;
}
