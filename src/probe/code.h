/* probe/code.h: a binary's machine code: its instructions, the extents of its functions, and the
 * state of the frame at each address. All is read on demand, and lives as long as the binary. */
#pragma once

#include "binary/go_table.h"
#include "probe/probe_binary.h"
#include "unwind/rule.h"

/* One run of a function's code: all of it, or its hot or its cold part. */
struct code_part {
	uint64_t start, end;
	const struct symbol *symbol; /* or NULL */
	bool has_handlers; /* an exception may land in it */
	uint64_t maybe_cold; /* where its cold part starts, if it has one; or 0 */
};

struct instruction code_decode(struct probe_binary *probed, uint64_t address);
/* By its symbol or its call frame information. False if it has neither. */
bool code_part_at(struct probe_binary *probed, uint64_t address, struct code_part *out);
const struct rule *code_rule_at(struct probe_binary *probed, uint64_t address); /* never NULL */
/* Whether call frame information shows that a function has begun its frame by then. */
bool code_has_frame_at(struct probe_binary *probed, uint64_t address);
/* Whether a symbol names the part as one that the compiler moved out of a function's way. */
bool code_part_is_named_cold(const struct code_part *part);
/* Its `count` is 0 if there is none that can be read. */
const struct go_table *code_go_table(struct probe_binary *probed);
/* Appends the functions that an IFUNC's resolver may return: those whose addresses it mentions. */
void code_ifunc_choices(struct probe_binary *probed, uint64_t resolver, uint64_t size,
			struct numbers *out);
/* "name+16", or the address, for messages. */
const char *code_spelling(struct probe_binary *probed, struct arena *arena, uint64_t address);

/* Where probe/flow.h keeps what it has found from `entry` on; NULL at first. */
const struct flow **code_flow_slot(struct probe_binary *probed, uint64_t entry);
void code_free(struct code *code); /* accepts NULL */
