/* probe/branches.h: a quick search of a file's text for the calls and jumps that can come from far
 * away. Where instructions vary in size, bytes that only look like one are found too. */
#pragma once

#include "probe/code.h"

struct far_branch {
	uint64_t target; /* or the slot that it goes through */
	uint64_t end; /* of the instruction */
	bool is_call;
};

struct branch_search {
	struct probe_binary *probed;
	struct bytes text; /* empty if it is too large for a quick search */
	uint64_t address;
	size_t offset;
	bool with_near_jumps; /* those of two bytes, which many other bytes look like */
};

struct branch_search branch_search_in(struct probe_binary *probed);
bool branch_search_next(struct branch_search *search, struct far_branch *out);

/* Whether any may lead past `after`, and no further than `last`. The text is searched once. */
bool branches_lead_between(struct probe_binary *probed, uint64_t after, uint64_t last);
