#include "process/sample_calls.h"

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

RUN_TESTS(cmocka_unit_test(stale_entries_of_ppc64_chains_are_dropped))
