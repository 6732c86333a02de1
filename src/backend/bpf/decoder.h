/* backend/bpf/decoder.h: turns what the programs sent into samples, and those into snapshots. */
#pragma once

#include "backend/bpf/counting.h"
#include "backend/bpf/tallies.h"
#include "ebpf/kernel_types.h"
#include "perfdata/record.h"
#include "plan/plan.h"
#include "value/snapshot.h"

#define PERF_REGISTER_BITS 64

/* A zeroed one can be dropped. */
struct decoder {
	const struct event *plain_event, *stack_event;
	struct actions actions; /* by the ids in records */
	const struct counting *counting;
	struct tally_maps *tallies; /* NULL if nothing is counted */
	int32_t register_offsets[PERF_REGISTER_BITS]; /* in pt_regs; negative if not there */
	int32_t segment_offset; /* of x86's cs; else negative */

	/* Of the latest record. */
	struct action *action;
	struct numbers chain;
	uint64_t registers[PERF_REGISTER_BITS];
	struct outcomes values;
	struct chunks chunks;
	struct snapshot snapshot;
};

/* Hits with a stack come as samples of `stack_event`, and the others as those of `plain_event`. */
void decoder_init(struct decoder *decoder, struct kernel_types *types,
		  const struct event *plain_event, const struct event *stack_event);
void decoder_drop(struct decoder *decoder);

/* A sample, whose raw data is for decoder_hit; or a record of a loss. */
void decoder_record(struct decoder *decoder, struct bytes bytes, struct record *out);
struct raw_hit decoder_hit(struct decoder *decoder, struct bytes raw);
