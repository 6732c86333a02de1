/* backend/tracefs/fetches.h: what the kernel fetches at one breakpoint.
 * Memory is only ever fetched as arrays of numbers. A fetched string can be a page long, which is
 * more than a record holds, and old kernels then write past their buffer. */
#pragma once

#include "plan/plan.h"
#include "probe/fetch.h"
#include "value/snapshot.h"

/* What one probe may fetch. Before Linux 5.16 a record has 2,048 bytes; a definition has at most
 * 128 arguments and 4,094 characters. Each leaves room for what events.c adds. */
#define MAX_PART_BYTES 1920
#define MAX_PART_SLOTS 120
#define MAX_PART_CHARACTERS 3700 /* the file's path included */
#define MAX_PARTS 6

#define MAX_STRETCH_SIZE 512
#define WORD_SIZE 8

#define NEEDS_BPF "needs BPF (sleepable uprobe programs, Linux 6.0)"

enum slot_role {
	SLOT_VALUE,
	SLOT_WITNESS,
	SLOT_KEY, /* only for the kernel's filter, which knows it by `name` */
};

/* One fetch argument. */
struct slot {
	enum slot_role role;
	const char *expression, *type;
	uint32_t size, count; /* in bytes; in elements */
	const char *name; /* of its field, once it is in an event */
	uint32_t offset; /* in the raw data, once the kernel has laid that out */
};

DEFINE_VEC(slots, struct slot *)

/* One probe in the kernel. A breakpoint has several if one record is too small for it. */
struct part {
	struct fetches *fetches;
	size_t index;
	struct slots slots;
	size_t bytes, characters;
};

/* Tells whether a kernel probe can read a word. It follows that word as a pointer, and keeps one
 * bit of the result. A failure at the first of these steps leaves the field as it was, and events.h
 * has just filled that with PRIMER_BYTE. Whatever comes of the second, the field is 0 or 1. */
struct witness {
	const struct slot *slot;
	int64_t offset; /* of its word, in the stretch */
};

DEFINE_VEC(witnesses, struct witness)

/* Bytes of memory that are fetched together. The kernel does not say whether it could read them.
 * At a user probe it gives zeros if not, and faults.h tells those from true ones. At a kernel probe
 * it gives zeros or an earlier record's bytes, so there the stretch has a witness at each end. */
struct stretch {
	const struct term *address;
	uint32_t size;
	bool in_user_memory, is_text;
	const char *reason; /* why it is not fetched; or NULL */
	bool is_sure; /* to be readable */
	uint32_t grain; /* where memory ends, the kernel gives whole units of so many bytes */
	size_t part;
	struct slots slots; /* in the order of memory */
	struct witnesses witnesses;
};

DEFINE_VEC(stretches, struct stretch *)

/* Where the value of one input comes from. */
struct origin {
	enum { FROM_SLOT, FROM_SAMPLE, FROM_SAMPLED_REGISTER, FROM_PLAN } kind;
	union {
		struct {
			const struct slot *slot; /* in the first part */
			int64_t excess; /* over the input's value */
		};
		enum context context;
		unsigned perf_bit;
		struct outcome outcome;
	};
};

DEFINE_VEC(origins, struct origin)
DEFINE_VEC(parts, struct part *)

struct fetches {
	const struct breakpoint *breakpoint;
	struct terms inputs;
	struct origins origins; /* one for each input */
	const struct slot *comm; /* in the first part; or NULL */
	struct stretches stretches; /* each after those that its address needs */
	struct parts parts; /* one, or as many as joining.h needs */
	const char *why_missing;
	const char *filter; /* for the kernel; or NULL */
	uint64_t sampled_registers; /* a mask for PERF_SAMPLE_REGS_INTR */
	bool with_stack, needs_faults;
};

/* `max_bytes` is the plan's. */
struct fetches *fetches_plan(struct arena *arena, const struct breakpoint *breakpoint,
			     uint32_t max_bytes);
