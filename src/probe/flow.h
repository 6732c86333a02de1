/* probe/flow.h: the jumps and returns of one function, cold parts included.
 * Its code is followed from its start, so data among the instructions is passed over. Only where
 * a switch's table or an exception can lead elsewhere is the rest decoded too, and then checked. */
#pragma once

#include "probe/code.h"

enum transfer_kind {
	TRANSFER_RETURN,
	TRANSFER_WITHIN, /* a jump to `target`, in the function */
	TRANSFER_SWITCH, /* a jump to some address in the function */
	/* The rest may leave it. */
	TRANSFER_AWAY, /* a jump to `target`, in another function or a PLT stub */
	TRANSFER_BY_SLOT, /* a jump to the address that is stored at `target` */
	TRANSFER_UNKNOWN, /* a jump that may stay in the function, or leave it */
};

struct transfer {
	enum transfer_kind kind;
	bool is_conditional;
	bool takes_probe;
	uint64_t address, target;
};

DEFINE_VEC(transfers, struct transfer)

struct flow {
	uint64_t start; /* of the part that holds the entry */
	struct transfers transfers; /* in no order */
	struct numbers targets; /* of the direct jumps, sorted */
	uint64_t writes; /* the registers that it, or what it calls or jumps to, may change */
	bool has_hidden_code; /* that no direct jump leads to */
	bool is_described; /* it was found with the help of debug info */
	/* Where code could not be told from data, or decoded; or 0. The rest may then be wrong. */
	uint64_t doubt;
};

/* Of the function that is entered at `entry`; NULL if no function is known there. `described` is
 * its entry in the debug info, or NULL. The flow lives as long as the binary. */
const struct flow *flow_find(struct probe_binary *probed, uint64_t entry,
			     const struct die *described);
/* Whether a direct jump leads past `after`, and no further than `last`. */
bool flow_jumps_between(const struct flow *flow, uint64_t after, uint64_t last);
