/* perfdata/record.h: one record, decoded. Its pointers last until the source's next record. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"
#include "perfdata/recording.h"

/* A call chain as the kernel writes it: addresses, innermost first, after PERF_CONTEXT_* marks.
 * The first address after a mark is a program counter; the others are return addresses.
 * sonde's own chains add two uses that perf passes over: a second PERF_CONTEXT_USER precedes a
 * program counter that a signal interrupted, and one at the very end says that the stack is cut.
 * CONTEXT_INTERPRETED and a number of the recording's interpreted lines follow a user address, for
 * each interpreted frame that it runs, innermost first. A file keeps these apart, after the fields.
 */
#define CONTEXT_INTERPRETED ((uint64_t)-3000)

struct chain {
	const uint64_t *at;
	size_t count;
};

struct sample_regs {
	uint64_t abi; /* PERF_SAMPLE_REGS_ABI_NONE if there are none */
	uint64_t mask;
	const uint64_t *values; /* one for each bit of the mask, lowest first */
};

/* False if it was not sampled. */
static inline bool sample_register(const struct sample_regs *regs, unsigned bit, uint64_t *out)
{
	if (regs->abi == PERF_SAMPLE_REGS_ABI_NONE || !(regs->mask >> bit & 1))
		return false;
	*out = regs->values[__builtin_popcountll(low_bits(regs->mask, bit))];
	return true;
}

/* A field that the event does not sample is zero, but `period` is then the attribute's. */
struct sample {
	uint64_t ip, addr, period, weight, data_src;
	struct chain chain;
	struct bytes raw; /* in the recording's byte order */
	const struct hit *hit; /* of a --probe: its values, with their types; else NULL */
	struct sample_regs user_regs;
	struct bytes user_stack; /* the valid part, from the stack pointer up; as `raw` */
	struct bytes capture; /* of a live one, in place of that: see ebpf/capture.h */
	struct thread_memory *memory; /* what else is known of its memory; or NULL */
	/* Seldom sampled. */
	struct sample_regs interrupt_regs;
	struct bytes counts; /* PERF_SAMPLE_READ, as stored */
	struct bytes branches; /* PERF_SAMPLE_BRANCH_STACK, as stored, from its count on */
	uint64_t stream_id, transaction, physical_address, cgroup, data_page_size, code_page_size;
};

struct record_mmap { /* MMAP and MMAP2 */
	uint32_t pid, tid;
	uint64_t start, size, offset;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	struct build_id build_id;
	uint32_t prot, flags;
	const char *path;
};

struct record_comm {
	uint32_t pid, tid;
	const char *name;
};

struct record_task { /* FORK and EXIT */
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

struct record_lost { /* LOST and LOST_SAMPLES */
	uint64_t id, count;
};

struct record_switch { /* SWITCH_CPU_WIDE; SWITCH has only `misc` */
	uint32_t other_pid, other_tid;
};

struct record_ksymbol {
	uint64_t address;
	uint32_t size;
	uint16_t type, flags;
	const char *name;
};

/* The user part of a call chain that a newer kernel sends after its sample. */
struct record_deferred {
	uint64_t cookie;
	struct chain chain;
};

#define RECORD_CALLCHAIN_DEFERRED 22
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

struct record {
	uint32_t type; /* PERF_RECORD_* */
	uint16_t misc;
	const struct event *event; /* never NULL in a sample */
	/* Of the sample, or from the record's trailer. Where absent: pid, tid, cpu -1; others 0. */
	uint32_t pid, tid, cpu;
	uint64_t time, id;
	struct bytes bytes; /* as stored, header included; empty if the record was made up */
	union {
		struct sample sample;
		struct record_mmap mmap;
		struct record_comm comm;
		struct record_task task;
		struct record_lost lost;
		struct record_switch context_switch;
		struct record_ksymbol ksymbol;
		struct record_deferred deferred;
	};
};

/* Decodes one of the kernel's records, of any type. `scratch` takes arrays that need swapping
 * or aligning, and is reused by the next call. A sample whose id belongs to no event is an
 * error of kind ERR_NOT_FOUND. */
MUST_USE struct error *record_decode(const struct recording *recording, struct bytes bytes,
				     struct numbers *scratch, struct record *out);
/* Only its time, for ordering, at a fraction of the cost; 0 if it has none. */
uint64_t record_time(const struct recording *recording, struct bytes bytes);
/* Where every sample has its time; 0 if the events differ in that. */
size_t sample_time_offset(const struct recording *recording);
/* Appends the record, in the host's byte order, as `event`'s attribute lays it out. It may be a
 * sample, MMAP, MMAP2, COMM, FORK, EXIT, LOST, LOST_SAMPLES, SWITCH, SWITCH_CPU_WIDE or KSYMBOL. */
MUST_USE struct error *record_encode(const struct event *event, const struct record *record,
				     struct text *out);
/* The same for a record of `recording`, or its `bytes` if it has them. */
MUST_USE struct error *record_store(const struct recording *recording, const struct record *record,
				    struct text *out);

/* One counter's reading in a sample's `counts`. */
struct sample_count {
	uint64_t id, value;
};

/* False past the last. */
bool sample_count_at(const struct recording *recording, const struct record *sample, size_t index,
		     struct sample_count *out);
