/* syscall/pairing.h: joins each system call's entry, what it points at and its return into one
 * item. A call is shown when it returns, and before that only if it blocks for long. */
#pragma once

#include "process/trace_item.h"
#include "syscall/events.h"

struct syscall_pairing;

struct pairing_options {
	bool sees_all_threads; /* no thread of a watched process goes unseen */
	bool with_blocked_calls; /* give an item of PART_ENTRY for a call that blocks for long */
	bool is_brief; /* leave out the lesser members of large structs */
};

/* Borrows all but `options`. */
struct syscall_pairing *syscall_pairing_new(struct syscall_events *events, struct machine *machine,
					    struct thread_states *threads,
					    struct item_listener *listener,
					    struct pairing_options options);
void syscall_pairing_free(struct syscall_pairing *pairing); /* accepts NULL */
DEFINE_DROP(syscall_pairing)

/* Give it every record. True if it was a sample of one of its events. */
bool syscall_pairing_take(struct syscall_pairing *pairing, const struct record *record);
/* When the first call began; 0 before that. */
uint64_t syscall_pairing_start_time(const struct syscall_pairing *pairing);
/* Ends the calls under way, without results. */
void syscall_pairing_flush(struct syscall_pairing *pairing);
/* The same, when records were lost. */
void syscall_pairing_note_loss(struct syscall_pairing *pairing);
