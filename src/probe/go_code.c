#include "probe/go_code.h"

#include "base/words.h"

#define MAX_CHECK_INSTRUCTIONS 12
#define MAX_SPILL_INSTRUCTIONS 48 /* each argument's register is saved before the call */

static bool leads_to_morestack(struct probe_binary *probed, uint64_t address)
{
	for (int i = 0; i < MAX_SPILL_INSTRUCTIONS; i++) {
		struct instruction instruction = code_decode(probed, address);
		if (instruction.flow != FLOW_NEXT) {
			const struct symbol *callee =
				symbols_at(probe_binary_symbols(probed), instruction.target.number);
			return instruction.flow == FLOW_CALL && callee &&
			       starts_with(callee->name, "runtime.morestack");
		}
		address += instruction.size;
	}
	return false;
}

/* The call of the runtime ends the function, but on POWER it follows the check, which jumps over
 * it. A very large frame takes two tests. */
uint64_t go_stack_check_end(struct probe_binary *probed, uint64_t address)
{
	struct code_part part;
	if (!code_part_at(probed, address, &part))
		return 0;
	uint64_t at = part.start, end = 0;
	for (int i = 0; i < MAX_CHECK_INSTRUCTIONS; i++) {
		struct instruction instruction = code_decode(probed, at);
		at += instruction.size;
		if (instruction.flow == FLOW_NEXT)
			continue;
		if (!instruction.is_conditional || instruction.target.kind != TARGET_ADDRESS)
			break;
		if (!leads_to_morestack(probed, instruction.target.number))
			return leads_to_morestack(probed, at) ? instruction.target.number : end;
		end = at;
	}
	return end;
}
