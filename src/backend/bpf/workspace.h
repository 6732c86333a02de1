/* backend/bpf/workspace.h: the memory that the emitted programs work in, and what they send.
 *
 * A program may sleep or be preempted, so it takes a workspace from a pool for each hit. All its
 * variables are there, where the verifier does not follow them: every path that reaches an
 * instruction then looks the same to it, and it goes through the code about once. */
#pragma once

#include "ebpf/assembler.h"
#include "value/snapshot.h"

enum map_number {
	/* Those that carry hits. A kernel probe can fire while a user probe's program holds the
	 * lock of a map, so each of the two kinds has a set of its own. */
	MAP_RING,
	MAP_LOSSES, /* one struct losses */
	MAP_CALLS, /* struct call_id to struct call_state */
	MAP_HELD, /* struct call_id to HELD_SIZE bytes that start with a record: see holding.h */
	/* That of the session. */
	MAP_PER_CPU, /* a word for each CPU, whose address tells where the CPU's variables are */
	/* Those of one program. */
	MAP_SITES, /* the kernel's name for a breakpoint to its struct site_entry */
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

/* The map has only as many of `kept` as the plan needs. */
struct call_state {
	uint32_t flags; /* 0: there is no such call */
	uint32_t known; /* a bit for each of `kept` */
	uint64_t kept[MOST_KEPT];
};

enum {
	CALL_IS_OPEN = 1,
	CALL_MAY_LOOP = 2,
	CALL_IS_HANDED_OVER = 4,
	CALL_IS_UNWANTED = 8,
	CALL_IS_LOST = 16,
	CALL_REENTERS = 32, /* it was last handed over to its own function's entry */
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

enum { HIT_IN_KERNEL = 1, HIT_IS_FULL = 2, HIT_TOOK_TOO_LONG = 4 };

struct sent_input {
	uint64_t number, is_known;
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
	uint64_t next_action; /* its offset among the constants */
	struct action_entry action;
	uint64_t resume; /* the loop at which the action's function goes on; 0 at its start */
	uint64_t steps; /* of all its loops */
	uint64_t end; /* of the record, as an offset in the workspace */
	uint64_t result; /* of a routine, and the argument of some */
	struct copy copy;
	struct matching matching;
	struct call_id key;
	struct call_state call;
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
	FIRST_ACTION_FUNCTION,
};
