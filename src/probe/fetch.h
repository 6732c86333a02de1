/* probe/fetch.h: values as the kernel's fetch arguments, where those can say them exactly. */
#pragma once

#include "probe/sites.h"

#define ONLY_AS_CALLED "known only by what the function was called with"
#define ONLY_COMPUTED "computed from other values, which the kernel cannot do"

/* Where a value is fetched. Results live in the arena. */
struct fetcher {
	struct probe_binary *probed;
	struct arena *arena;
	const struct site *site;
};

/* An expression, or why there can be none. */
struct fetch {
	const char *text; /* or NULL */
	const char *reason; /* completes "the value is ..." */
	const char *field_type; /* that the event's field gets; all sites must agree on it */
	bool is_beyond_trace; /* not even a raw fetch would give it */
	bool is_thread_local; /* so that the kernel finds no address for it */
};

static inline struct fetch fetch_refusal(const char *reason)
{
	return (struct fetch){ .reason = reason };
}

/* Of a register, a constant, or a word that a chain of pointers leads to. Without a type. */
struct fetch fetch_word(const struct fetcher *fetcher, const struct term *term);
/* Of what lies at `address`. Without a type. */
struct fetch fetch_memory(const struct fetcher *fetcher, const struct term *address,
			  bool in_user_memory);
/* Adds ":TYPE", and checks the kernel's limits. */
struct fetch fetch_typed(const struct fetcher *fetcher, struct fetch fetch, const char *type);
