/* syscall/pointers.h: what the arguments of system calls point at: when it is there, how much of
 * it, and in which layout. The BPF programs that copy it and the code that reads their copies both
 * go by this one table. */
#pragma once

#include "syscall/layouts.h"

#define ERESTART_RESTARTBLOCK 516 /* the result of a sleep that a signal cut short */

enum pointer_moment {
	ON_ENTRY,
	ON_ENTRY_ONLY, /* the kernel may write over it */
	ON_SUCCESS,
	ON_POSITIVE_RESULT,
	ON_INTERRUPTION, /* with ERESTART_RESTARTBLOCK */
};

struct item_count {
	enum {
		COUNT_SINGLE, /* one item, and not a list */
		COUNT_PAIR,
		COUNT_ARGUMENT,
		COUNT_RESULT, /* but no more than the argument */
		/* The int that the argument points at, but no more than it was at the entry. */
		COUNT_POINTED_AT,
	} source;
	uint8_t argument;
};

/* That these bits of an argument have this value. A zeroed one always holds. */
struct argument_test {
	uint8_t argument;
	uint32_t mask, value;
};

/* Of several rules for one argument, the last that applies counts. At a return, the data of
 * iovecs and messages is no more than was received. */
struct pointer_rule {
	const char *calls; /* with spaces between */
	uint8_t argument;
	enum pointer_moment moment;
	const struct layout *layout;
	struct item_count count;
	struct argument_test only_if;
	bool is_only_64_bit; /* a 32-bit program has the argument elsewhere */
};

DEFINE_VEC(pointer_rules, const struct pointer_rule *)

static inline bool pointer_rule_is_of_entry(const struct pointer_rule *rule)
{
	return rule->moment <= ON_ENTRY_ONLY;
}

/* Appends those of a call that the limits leave. */
void pointer_rules_find(const char *call, bool is_32_bit, struct copy_limits limits,
			struct pointer_rules *out);
bool syscall_takes_path(const char *call);
