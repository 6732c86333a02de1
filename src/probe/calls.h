/* probe/calls.h: the instructions of a user program at which a call of a function can end, and how
 * that call is told from others there. Probes on these replace the kernel's return probe, which
 * rewrites the program's stack.
 * Every point starts an instruction that uprobes accept. Two points may share an address. Terms
 * are made of registers, loads and arithmetic. A TERM_NAMED is a register as tracefs spells it
 * ("%ccr"), or "%pswm" for s390x's PSW mask. */
#pragma once

#include "probe/probe_binaries.h"

/* How a call is known at one instruction. */
struct call_frame {
	const struct term *owner; /* constant 0; in Go the goroutine (its g register) */
	const struct term *frame; /* the CFA; in Go its depth below the stack's top */
	const struct term *return_address; /* without a signature; may be unknown */
};

enum call_point_kind {
	CALL_RETURN, /* a return instruction of the function, cold parts included */
	CALL_TAIL_JUMP, /* a jump, maybe conditional, out of the function to a known target */
	CALL_BLIND_JUMP, /* a jump that may leave it, or a tail target, for code that is not known
			  */
	CALL_TAIL_RETURN, /* a return of a function that it tail-calls, maybe in another file */
	CALL_LOOP, /* a jump that may go back to the entry site */
	CALL_LOOP_END, /* the instruction after such a conditional jump: it was not taken */
	CALL_RESUME, /* a return address: where a call's caller goes on */
};

struct call_point {
	enum call_point_kind kind;
	struct probe_binary *probed;
	uint64_t address;
	const struct symbol *symbol; /* that it lies in; or NULL */
	struct call_frame frame;
	bool reenters; /* a tail target jumps back to the function, which begins a further call */
	const struct term *guard; /* NULL, or nonzero when a conditional return is taken */
};

DEFINE_VEC(call_points, struct call_point)

/* At any site, also past a prologue or in a stripped function. */
struct call_frame call_frame_at(struct probe_binary *probed, struct arena *arena,
				const struct site *site);

/* Appends the returns and jumps by which a call that passed `entry` can end; none if it cannot.
 * `files` are the target's loaded files in search order, in which jumps through the PLT are
 * followed. It may be empty, and its strings must outlive `binaries`. A jump that takes no probe is
 * left out. Fails if the function cannot be decoded with certainty. */
MUST_USE struct error *call_exits_find(struct probe_binaries *binaries, const struct strings *files,
				       struct probe_binary *probed, struct arena *arena,
				       const struct site *entry, struct call_points *out);
/* Appends the jumps by which one call can pass `entry` again. An inlined copy has none. */
void call_loops_find(struct probe_binary *probed, struct arena *arena, const struct site *entry,
		     struct call_points *out);
/* `return_address` is the file's own. The point's frame is that of the call that has just ended. */
MUST_USE struct error *call_resume_point(struct probe_binary *probed, struct arena *arena,
					 uint64_t return_address, struct call_point *out);
/* Appends those points after the direct calls that `caller` makes of the function, if they are few.
 */
void call_resume_points_find(struct probe_binary *caller, struct probe_binary *probed,
			     struct arena *arena, const struct site *entry,
			     struct call_points *out);
