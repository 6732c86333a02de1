#include "probe/branches.h"

#include "base/cursor.h"

#define MAX_TEXT_SIZE (16 << 20)

enum {
	X86_CALL = 0xe8,
	X86_JUMP = 0xe9,
	X86_NEAR_JUMP = 0xeb,
	X86_ESCAPE = 0x0f, /* a conditional jump, if 0x8N follows */
	X86_INDIRECT = 0xff, /* through a slot, if one of the next two follows */
	X86_CALL_SLOT = 0x15,
	X86_JUMP_SLOT = 0x25,
};

struct branch_search branch_search_in(struct probe_binary *probed)
{
	struct section section = { 0 };
	binary_section_named(probed->bin, ".text", &section);
	struct bytes text = binary_bytes_at(probed->bin, section.address);
	text.size = section.size <= MAX_TEXT_SIZE ? MIN(text.size, section.size) : 0;
	return (struct branch_search){ probed, text, section.address };
}

/* A decoder would take a hundred times as long. */
static bool next_on_x86(struct branch_search *search, struct far_branch *out)
{
	for (size_t offset = search->offset; offset + 2 <= search->text.size; offset++) {
		const uint8_t *at = search->text.at + offset;
		if (at[0] == X86_NEAR_JUMP && search->with_near_jumps) {
			uint64_t end = search->address + offset + 2;
			*out = (struct far_branch){ end + (uint64_t)(int8_t)at[1], end };
			search->offset = offset + 1;
			return true;
		}
		bool is_short = at[0] == X86_CALL || at[0] == X86_JUMP;
		if (!is_short && !(at[0] == X86_ESCAPE && at[1] >> 4 == 8) &&
		    !(at[0] == X86_INDIRECT && (at[1] == X86_CALL_SLOT || at[1] == X86_JUMP_SLOT)))
			continue;
		size_t opcode_size = is_short ? 1 : 2;
		if (offset + opcode_size + sizeof(int32_t) > search->text.size)
			continue;
		struct cursor c = cursor_over((struct bytes){ at + opcode_size, sizeof(int32_t) },
					      HOST_IS_BIG_ENDIAN);
		uint64_t end = search->address + offset + opcode_size + sizeof(int32_t);
		*out = (struct far_branch){ end + (uint64_t)(int32_t)cursor_u32(&c), end,
					    at[0] == X86_CALL || (at[0] == X86_INDIRECT &&
								  at[1] == X86_CALL_SLOT) };
		search->offset = offset + 1;
		return true;
	}
	return false;
}

bool branch_search_next(struct branch_search *search, struct far_branch *out)
{
	const struct arch *arch = search->probed->arch;
	if (arch->instruction_alignment == 1)
		return next_on_x86(search, out);
	while (search->offset < search->text.size) {
		uint64_t address = search->address + search->offset;
		struct instruction instruction = { 0 };
		arch->decode((struct bytes){ search->text.at + search->offset,
					     search->text.size - search->offset },
			     address, &instruction);
		search->offset += arch->instruction_alignment;
		*out = (struct far_branch){ instruction.target.number, address + instruction.size,
					    instruction.flow == FLOW_CALL };
		if (instruction.size && instruction.target.kind == TARGET_ADDRESS)
			return true;
	}
	return false;
}

bool branches_lead_between(struct probe_binary *probed, uint64_t after, uint64_t last)
{
	struct branch_search search = branch_search_in(probed);
	if (!probed->branch_targets) {
		probed->branch_targets =
			ARENA_ARRAY(&probed->arena, uint8_t, search.text.size / 8 + 1);
		for (struct far_branch branch; branch_search_next(&search, &branch);) {
			uint64_t offset = branch.target - search.address;
			if (offset < search.text.size)
				probed->branch_targets[offset / 8] |= (uint8_t)(1U << offset % 8);
		}
	}
	for (uint64_t offset = after + 1 - search.address; after++ < last; offset++) {
		if (offset < search.text.size &&
		    probed->branch_targets[offset / 8] >> offset % 8 & 1)
			return true;
	}
	return false;
}
