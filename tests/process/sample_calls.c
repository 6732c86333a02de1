#include "process/sample_calls.h"

#include <dwarf.h>

#include "unit.h"

/* Every function has a frame, and its return address in the link register. */
static const struct rule *leaf_with_frame(struct code_map *map UNUSED, uint64_t address UNUSED)
{
	static const struct rule rule = { .cfa.offset = 48,
					  .return_address.kind = SAVE_IN_REGISTER };
	return &rule;
}

TEST(stale_entries_of_ppc64_chains_are_dropped)
{
	const uint64_t kernel = PERF_CONTEXT_KERNEL, user = PERF_CONTEXT_USER;
	const struct {
		const char *name;
		uint64_t chain[5], frames[3];
	} rows[] = {
		{ "an address", { user, 1, 2, 99, 3 }, { 1, 2, 3 } },
		{ "one that looks like a mark", { user, 1, 2, UINT64_MAX, 3 }, { 1, 2, 3 } },
		{ "the kernel's link register", { kernel, 1, 0, 2, 3 }, { 1, 2, 3 } },
		{ "the kernel's slot", { kernel, 1, 2, 0, 3 }, { 1, 2, 3 } },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct record sample = { .event = &(struct event){ 0 },
					 .sample.chain = { rows[i].chain, COUNT(rows[i].chain) } };
		AUTO(sample_calls) found = { 0 };
		sample_calls_find(&found, arch_by_name("ppc64le"), &sample,
				  &(struct code_map){ leaf_with_frame }, 10);
		bool same = found.calls.count == COUNT(rows[i].frames);
		for (size_t k = 0; same && k < found.calls.count; k++)
			same = found.calls.at[k].address == rows[i].frames[k];
		if (!same)
			fail_msg("%s", rows[i].name);
	}
}

/* The function at 0x100 has one vector on its stack, and then its return address. */
static const struct rule *frame_with_vector(struct code_map *map UNUSED, uint64_t address)
{
	static const uint8_t cfa[] = { DW_OP_breg31, 8,		DW_OP_bregx, 46, 0,
				       DW_OP_lit8,   DW_OP_mul, DW_OP_plus };
	static const struct rule rule = { .cfa.expression = { cfa, sizeof cfa },
					  .return_address = { .kind = SAVE_AT_OFFSET,
							      .number = -8 } };
	return address == 0x100 ? &rule : rule_of_kind(RULE_ROOT);
}

TEST(a_frame_with_vectors_is_left_by_their_sampled_length)
{
	const struct arch *arch = arch_by_name("arm64");
	static const uint8_t stack[40] = { [17] = 2, [33] = 4 };
	static const struct {
		uint64_t length, caller;
	} rows[] = { { 2, 0x200 }, { 4, 0x400 }, { 0, 0 } };
	for (size_t i = 0; i < COUNT(rows); i++) {
		const uint64_t values[] = { 0x8000, 0x100, rows[i].length };
		struct record sample = {
			.misc = PERF_RECORD_MISC_USER,
			.event = &(struct event){ .attr.sample_type = PERF_SAMPLE_STACK_USER },
			.sample.user_regs = { .abi = PERF_SAMPLE_REGS_ABI_64,
					      .mask = UINT64_C(3) << 31 |
						      arch_vector_length_mask(arch),
					      .values = values },
			.sample.user_stack = { stack, sizeof stack },
		};
		AUTO(sample_calls) found = { 0 };
		sample_calls_find(&found, arch, &sample, &(struct code_map){ frame_with_vector },
				  10);
		assert_int_equal(found.calls.count > 1 ? found.calls.at[1].address : 0,
				 rows[i].caller);
		assert_int_equal(found.end == END_ROOT, rows[i].caller != 0);
	}
}

RUN_TESTS(cmocka_unit_test(stale_entries_of_ppc64_chains_are_dropped),
	  cmocka_unit_test(a_frame_with_vectors_is_left_by_their_sampled_length))
