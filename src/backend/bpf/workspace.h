/* backend/bpf/workspace.h: the memory that the emitted programs work in, and what they send.
 *
 * A program may sleep or be preempted, so it takes a workspace from a pool for each hit. All its
 * variables are there, where the verifier does not follow them: every path that reaches an
 * instruction then looks the same to it, and it goes through the code about once. */
#pragma once

#include "base/table.h"
#include "ebpf/capture.h"
#include "value/snapshot.h"

enum map_number {
	/* Those that carry hits. A kernel probe can fire while a user probe's program holds the
	 * lock of a map, so each of the two kinds has a set of its own. */
	MAP_RING,
	MAP_LOSSES, /* one struct losses */
	MAP_CALLS, /* struct call_id to struct call_state */
	MAP_HELD, /* struct call_id to HELD_SIZE bytes that start with a record: see holding.h */
	/* Those of the session. */
	MAP_PER_CPU, /* a word for each CPU, whose address tells where the CPU's variables are */
	MAP_TALLY_STATE, /* one struct tally_state */
	MAP_EVEN_TALLIES, /* by generation: struct digest to struct kernel_tally */
	MAP_ODD_TALLIES,
	MAP_CAPTURE, /* the first of a struct capture_guide */
	/* Those of one program. */
	MAP_SITES = MAP_CAPTURE +
		    CAPTURE_MAPS, /* the kernel's name for a breakpoint to its struct site_entry */
	MAP_CONSTANTS, /* one value: action entries, literals and globs */
	MAP_WORKSPACES,
	MAP_COUNT,
};

#define HIT_MAP_COUNT MAP_PER_CPU
enum { USER_HITS, KERNEL_HITS, HIT_KINDS };

struct losses {
	uint64_t hits;
	uint64_t unseen; /* of those, the ones for lack of a workspace: MAP_CALLS missed them too */
};

struct site_entry {
	uint64_t link_address; /* a user probe's, in its file */
	uint64_t actions; /* the offset of the first among the constants */
};

/* What differs between the actions that share a function. */
struct action_entry {
	uint32_t function;
	uint32_t id; /* for the record */
	uint32_t call; /* the index of its call_plan */
	uint32_t flags;
	uint64_t probe; /* its index */
};

enum {
	ACTION_IS_LAST = 1, /* of its breakpoint */
	ACTION_IS_SHOWN = 2, /* so its loss counts */
	ACTION_HAS_STACK = 4,
	ACTION_CARRIES_CALL = 8, /* the rest of the call is of no use without its record */
	ACTION_MAY_BE_HELD = 16,
};

/* What an action's function returns. */
enum verdict { VERDICT_SKIP, VERDICT_SEND, VERDICT_LOST, VERDICT_CALL_AGAIN };

struct call_id {
	uint64_t owner, frame;
	uint32_t process, call;
};

#define NO_CALL (-1) /* as the `call` of a key that is not known */
#define MOST_KEPT 32
#define HELD_SIZE 512

struct sent_input {
	uint64_t number, is_known;
};

/* A call whose entry has a longer part of its key is sent, and not counted in the kernel. */
#define ENTRY_PARTS_ROOM 320

/* What the end of a counted call needs of its entry. */
struct entry_notes {
	uint64_t time;
	uint64_t return_address; /* or 0 */
	struct sent_input measure;
	uint64_t parts_size;
	uint64_t parts[ENTRY_PARTS_ROOM / 8];
};

/* The map has only as much as the plan needs. Notes follow the last number that their call keeps.
 */
struct call_state {
	uint32_t flags; /* 0: there is no such call */
	uint32_t known; /* a bit for each of `kept` */
	uint64_t kept[MOST_KEPT + sizeof(struct entry_notes) / 8];
};

enum {
	CALL_IS_OPEN = 1,
	CALL_MAY_LOOP = 2,
	CALL_IS_HANDED_OVER = 4,
	CALL_IS_UNWANTED = 8,
	CALL_IS_LOST = 16,
	CALL_REENTERS = 32, /* it was last handed over to its own function's entry */
	CALL_IS_COUNTED = 64, /* it has notes, and its entry was not sent */
};

/* A record in the ring is this, and then:
 *	a struct sent_input for each of the action's inputs;
 *	COMM_SIZE bytes, if it needs the thread's name;
 *	chunks, each a struct sent_chunk and its bytes;
 *	the parts of the stack, in the order of their sizes here.
 * Each part is padded to eight bytes. */
struct sent_hit {
	uint32_t type; /* FEED_RECORD */
	uint32_t action;
	uint64_t time, ip, bias;
	uint32_t pid, tid;
	uint16_t cpu, flags;
	uint32_t values_size; /* all up to the stack, this header included */
	uint16_t kernel_chain_size, regs_size, stack_size, user_chain_size;
};

enum {
	HIT_IN_KERNEL = 1,
	HIT_IS_FULL = 2,
	HIT_TOOK_TOO_LONG = 4,
	HIT_IS_COUNTED = 8,
	HIT_IS_CAPTURED = 16
};

/* With HIT_IS_CAPTURED, the stack is this and a capture (see ebpf/capture.h). A capture of several
 * pieces comes before its hit instead, each piece as a record that starts with this. */
struct sent_piece {
	uint32_t type, action; /* as in a struct sent_hit */
	uint64_t tid;
};

#define PIECE_ACTION (UINT32_MAX - 1)

enum measure_sign { UNMEASURED, NOT_NEGATIVE, NEGATIVE };

/* With HIT_IS_COUNTED, this follows the struct sent_hit instead. Then comes a struct sent_part for
 * each part of the key, a text's with its padded bytes. */
struct sent_count {
	struct digest digest; /* of `key` and the parts */
	uint64_t has_tally; /* in which later hits with that digest are counted */
	uint64_t duration;
	struct sent_input measure;
	struct {
		uint64_t generation;
		uint32_t action, sign;
		uint64_t bucket;
		uint64_t program; /* 0 unless the key names code */
	} key;
};

struct sent_part {
	uint64_t number; /* of a text, its size; of what is unknown, the index of the reason */
	uint64_t state;
};

enum { PART_IS_UNKNOWN, PART_IS_WHOLE, PART_IS_CUT };

/* It holds measures without their sign, which is in its key. */
struct kernel_tally {
	uint64_t is_announced;
	uint64_t count, sum_low, sum_high, least, most;
};

#define USER_COUNTS 64 /* CPUs take one each, or share them */

enum probe_count { COUNT_BEGUN, COUNT_ENDED, COUNT_UNDECIDED, PROBE_COUNTS };

struct tally_state {
	uint64_t generation;
	struct tally_users {
		_Alignas(64) uint64_t of_parity[2]; /* the programs that are in such a generation */
	} users[USER_COUNTS];
	uint64_t of_probes[][PROBE_COUNTS];
};

#define COMM_SIZE 16

struct sent_chunk {
	uint64_t address;
	uint32_t size;
	uint32_t failure; /* 0; or the COPY_* flags of a read that failed, and no bytes follow */
};

/* The arguments of the routines that move or compare bytes, which advance them. */
struct copy {
	uint64_t from; /* an address; for a comparison, an offset in the workspace */
	uint64_t to; /* an offset in the workspace */
	uint64_t left;
	uint64_t flags;
};

enum {
	COPY_TO_NUL = 1,
	COPY_IS_TEXT = 2, /* what follows a bad page is of no use */
	COPY_FROM_USER = 4,
	COPY_ONLY_RESIDENT = 8, /* no page is brought in for it */
	/* Set on the way. */
	COPY_HAS_BEGUN = 16,
	COPY_FOUND_NUL = 32,
};

/* One character of a glob, or one of its stars. */
struct glob_token {
	uint8_t matches[32]; /* a bit for each byte */
	uint64_t kind;
};

enum { TOKEN_BYTE, TOKEN_STAR, TOKEN_LAST_STAR, TOKEN_END };

struct matching {
	uint64_t text, token; /* offsets in the workspace, and among the constants */
	uint64_t star_text, after_star; /* where to try again; 0 before the first star */
};

#define MATCH_UNDECIDED 2

#define REGS_ROOM 512
#define SLOT_COUNT 512

struct workspace {
	uint64_t is_taken;
	uint64_t index; /* in MAP_WORKSPACES */
	uint64_t next_action; /* its offset among the constants */
	struct action_entry action;
	uint64_t resume; /* the loop at which the action's function goes on; 0 at its start */
	uint64_t steps; /* of all its loops */
	uint64_t end; /* of the record, as an offset in the workspace */
	uint64_t result; /* of a routine, and the argument of some */
	uint64_t reason; /* why the latest term would be unknown, if its action is counted */
	uint64_t measured, hash[4], users; /* of ROUTINE_COUNT */
	struct copy copy;
	struct matching matching;
	struct call_id key;
	struct call_state call;
	struct capture_state capture;
	uint8_t regs[REGS_ROOM];
	uint64_t slots[SLOT_COUNT];
	struct sent_hit hit;
	/* The rest of the record follows, and then the texts that a filter looks at. */
};

/* No single access at a computed offset is longer, and a workspace ends in this much to spare. */
#define LONGEST_ACCESS (SMALLEST_PAGE + 64)

#define WORKSPACE R6 /* points at it, in every function */
#define WS(member) CELL(WORKSPACE, struct workspace, member)
#define WS_OFFSET(member) ((int32_t)offsetof(struct workspace, member))
#define COUNT_CELL(member)                                                                         \
	((struct cell){ WORKSPACE, sizeof(struct workspace) + offsetof(struct sent_count, member), \
			sizeof(((struct sent_count *)NULL)->member) })

/* The functions of a program, by number. Those of the actions follow. */
enum function_number {
	FUNCTION_MAIN,
	STEP_CLAIM,
	STEP_ACTION,
	/* Copies by `copy`, as far as it can. */
	ROUTINE_FETCH,
	STEP_FETCH,
	/* The same, but to the record's end, as chunks. */
	ROUTINE_RECORD,
	STEP_RECORD,
	/* `result` is -1, 0 or 1, as the bytes at `copy.from` are to those at `copy.to`. */
	ROUTINE_COMPARE,
	STEP_COMPARE,
	/* `result` is whether the glob of `matching` matches its text, or MATCH_UNDECIDED. */
	ROUTINE_MATCH,
	STEP_MATCH,
	/* Turns `result` from an unsigned number into the bits of the nearest double. */
	ROUTINE_TO_REAL,
	/* These move `call` from and to the map, under `key`. */
	ROUTINE_FIND_CALL,
	ROUTINE_KEEP_CALL,
	ROUTINE_END_CALL,
	/* Sends the record that is held under `key`, if any. If that fails, `call` is marked as
	   lost. */
	ROUTINE_SEND_HELD,
	/* Takes the record as a struct sent_count. `result` is whether the hit is lost. */
	ROUTINE_COUNT,
	STEP_HASH,
	STEP_SEND_PIECE,
	FUNCTION_CAPTURE, /* the first of ebpf/capture.h */
	FIRST_ACTION_FUNCTION = FUNCTION_CAPTURE + CAPTURE_FUNCTIONS,
};
