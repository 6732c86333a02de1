/* capture/capture.h: what the kernel fetches at one site, so that sonde can finish terms itself.
 * The kernel does not flag a failed read of a number, so each pointer is tested with a read of a
 * string, which does say. Plan with the first half; then take hits with the second. */
#pragma once

#include "perfdata/tracepoint.h"
#include "probe/lvalues.h"

/* In the order in which the kernel is to store them: strings share what room is left. */
enum slot_role { SLOT_FIXED, SLOT_TEST, SLOT_TEXT, SLOT_SENTINEL };

/* One fetch argument. */
struct slot {
	enum slot_role role;
	const char *expression, *type;
	size_t size; /* of its fixed part */
	const char *name; /* of the event's field, once it has one */
	const struct tracepoint_field *field; /* once the event is open */
};

DEFINE_VEC(slots, struct slot *)

struct capture;
struct node;
struct string_node;

/* Borrows the binary and the arena, and copies the site. What is wanted from the function's entry
 * is appended to `at_entry`, for another capture to take there; if that is NULL it is unavailable.
 */
struct capture *capture_new(const struct lookup *lookup, struct terms *at_entry);
const struct site *capture_site(const struct capture *capture);
/* Text is known to have been read by not being zero, which spares its pointer the test. */
const struct node *capture_term(struct capture *capture, const struct term *term, bool is_text);
/* Up to its NUL. */
const struct string_node *capture_string(struct capture *capture, const struct term *address,
					 bool in_user_memory);
const struct string_node *capture_comm(struct capture *capture);
/* A field that is only for the kernel's filter. NULL if there is no room. */
struct slot *capture_for_filter(struct capture *capture, const char *typed_expression,
				const char *type);
bool capture_needs_entry(const struct capture *capture);
/* Ends the planning. */
const struct slots *capture_finish(struct capture *capture);

#define ENTRY_NOT_SEEN "known only from the function's entry, which was not seen"

/* A number, or why there is none. */
struct reading {
	uint64_t number;
	const char *reason;
};

struct string_reading {
	struct bytes text;
	uint64_t address;
	bool is_cut;
	const char *reason;
};

/* Borrows `raw`, and `at_entry`, which has a reading for each of those terms, or is NULL. */
void capture_take(struct capture *capture, const struct tracepoint *tracepoint, struct bytes raw,
		  const struct reading *at_entry);
struct reading capture_read(const struct capture *capture, const struct node *node);
struct string_reading capture_read_string(const struct capture *capture,
					  const struct string_node *string);
