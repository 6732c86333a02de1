/* backend/bpf/emitter.h: turns terms, reads and actions into BPF instructions.
 *
 * The code for a number leaves it in R0, or jumps to the label `unknown`. It does so where
 * value/evaluate.h finds the number unknown, and also for what the kernel cannot work out:
 * TERM_CALLER, arithmetic on floats, and texts from a call's entry. It may change any register
 * but WORKSPACE. */
#pragma once

#include "backend/bpf/counting.h"
#include "backend/bpf/workspace.h"
#include "ebpf/current_task.h"
#include "ebpf/loader.h"
#include "plan/plan.h"

#define NOT_RESIDENT BAD_POINTER ", or in a page that a kernel probe cannot bring in"
#define NOT_WORKED_OUT "at an address that changed meanwhile, or that the kernel could not work out"

/* A number that may be unknown. */
struct variable_cells {
	struct cell number, is_known;
};

struct remembered {
	const struct term *term;
	struct variable_cells cells;
};

DEFINE_VEC(remembered_list, struct remembered)

struct open_walk {
	const struct walk *walk;
	struct variable_cells state[WALK_STATES];
	size_t hidden_loads; /* the first so many of those remembered do not hold within it */
	const struct open_walk *outer;
};

/* What is in use at one point of the code. To set it back frees all that was taken since. */
struct emitter_scope {
	size_t slots, remembered;
	uint32_t texts_end;
	const struct open_walk *walk;
};

/* Set the first four, and zero the rest. It serves one program. */
struct emitter {
	const struct kernel_facts *kernel;
	bool in_kernel; /* its probes are, so it cannot sleep */
	uint32_t values_limit; /* no chunk starts past this offset in the workspace */
	uint32_t texts_start;

	struct text constants;
	uint32_t texts_end; /* the furthest so far */
	struct error *error; /* the first */

	const bool *held_calls; /* from holding_choose; may be set too */
	struct counting *counting; /* must be set too */
	bool at_watchpoint; /* it cannot sleep there either; may be set too */

	/* Of the function that is being written. */
	struct code *code;
	const struct action *action;
	const struct counted_action *counted; /* or NULL */
	bool knows_duration;
	struct emitter_scope scope;
	struct remembered_list remembered;
	unsigned loop_count;
	struct label later_loops; /* where a resumed function looks for its loop */
};

void emitter_drop(struct emitter *emitter);
/* A word of the workspace, for as long as the scope lasts. */
struct cell emitter_take_slot(struct emitter *emitter);
/* The offset of these bytes in MAP_CONSTANTS. */
uint32_t emitter_add_constant(struct emitter *emitter, const void *bytes, size_t size);
/* Known once all actions have been written. */
uint32_t emitter_workspace_size(const struct emitter *emitter);

/* Starts a function that is called with the workspace. */
void emit_function_start(struct code *code);
/* The same for one that has keys or values of maps in the workspace. Before Linux 6.2 a function's
 * argument cannot point at those, so this looks the workspace up anew. */
void emit_map_function_start(struct code *code);
void emit_call(struct code *code, unsigned function);
/* Says why the term is unknown, should the code that follows find it so. It changes no register. */
void emit_reason(const struct emitter *emitter, const char *reason);
/* Fills a struct sent_hit, but for its time, ip and flags. */
void emit_hit_header(struct emitter *emitter);
/* Sends the R9 bytes that R8 points at. R0 is 0 if they found room. */
void emit_ring_output(struct code *code, uint32_t ring_size);
/* Turns an offset in the workspace into a pointer, at which LONGEST_ACCESS bytes may be used. */
void emit_workspace_pointer(const struct emitter *emitter, enum bpf_register reg,
			    struct label *outside);
/* Reads R2 bytes at the address R3 to R1. `flags` are COPY_*. */
void emit_read(const struct emitter *emitter, unsigned flags, struct label *failed);
/* The COPY_* flags that say where a term's or a read's memory is. */
unsigned emitter_memory_flags(const struct emitter *emitter, bool in_user_memory);

/* numbers.c */
void emit_number(struct emitter *emitter, const struct term *term, struct label *unknown);
/* Goes on whether or not it is known. */
void emit_variable(struct emitter *emitter, const struct term *term, struct variable_cells to);
struct variable_cells emitter_take_variable(struct emitter *emitter);
/* The address of a load, a string or a span; unknown behind a null pointer. */
void emit_address(struct emitter *emitter, const struct term *term, struct label *unknown);
/* Does the loads that `term` is sure to need, so that the rest of the scope can share them. */
void emit_shared_loads(struct emitter *emitter, const struct term *term);

/* operations.c: R0 becomes R0 under `op` with R1. */
void emit_operation(struct emitter *emitter, enum term_op op, struct label *unknown);
bool can_emit_operation(enum term_op op);

/* inputs.c */
const char *why_input_is_unknown(const struct term *input);
void emit_input(struct emitter *emitter, const struct term *term, struct label *unknown);
void emit_file_address(struct emitter *emitter, uint64_t address, struct label *unknown);
/* These change no register above R5. */
void emit_kernel_word(struct emitter *emitter, int32_t offset); /* at R0; 0 if unreadable */
void emit_task_word(struct emitter *emitter, const char *path); /* as for kernel_offset */
void emit_per_cpu_offset(struct emitter *emitter, struct label *unknown);
void emit_thread_pointer(struct emitter *emitter, const struct arch *arch, struct label *unknown);
void emit_thread_id(struct emitter *emitter, enum context which);

/* texts.c */
struct text_cells {
	uint32_t offset, capacity; /* in the workspace; a byte more may be written */
	struct cell size, is_cut;
};

uint32_t text_capacity(const struct term *term, uint32_t most);
/* Puts the text where the result says, for as long as the scope lasts. Text in memory is cut
 * after `most` bytes, if its term does not cut it sooner. */
struct text_cells emit_text(struct emitter *emitter, const struct term *term, uint32_t most,
			    struct label *unknown);
/* For TERM_LENGTH, TERM_ORDER and TERM_MATCH. */
void emit_text_test(struct emitter *emitter, const struct term *term, struct label *unknown);

/* reads.c */
void emit_count(struct emitter *emitter, const struct walk *walk, struct label *unknown);
/* Starts the record, and fills it. */
void emit_needs(struct emitter *emitter, const struct needs *needs);
/* The most that this adds to a struct sent_hit, or else `limit`. */
uint32_t needs_size(const struct needs *needs, uint32_t limit);

/* keys.c, for counted actions */
uint32_t count_record_size(const struct counted_action *counted); /* at most */
uint32_t entry_notes_size(const struct counted_action *counted);
void emit_entry_notes(struct emitter *emitter, struct label *too_long);
/* Takes the call's duration, which emit_duration then gives. */
void emit_end_of_noted_call(struct emitter *emitter, struct label *is_other);
void emit_duration(struct emitter *emitter);
void emit_probe_count(struct emitter *emitter, enum probe_count which); /* adds one */
/* Tests the condition, and counts the hit. It ends at one of the labels. */
void emit_counted_hit(struct emitter *emitter, struct label *skip, struct label *lost);

/* tallying.c: writes its two of enum function_number, once all actions have been written. */
void emit_tallying(struct emitter *emitter, uint32_t ring_size, struct code *functions);

/* actions.c */
bool emitter_holds(const struct emitter *emitter, const struct call_plan *call);
void emit_drop_held(struct code *code); /* R0 is 0 if a record was held under `key` */
/* A whole function, which returns an enum verdict. */
void emit_action(struct emitter *emitter, const struct action *action, struct code *out);

/* routines.c: writes those of enum function_number, once all actions have been written. */
void emit_routines(struct emitter *emitter, uint32_t call_state_size, uint32_t ring_size,
		   struct code *functions);
