/* syscall/pairing.h: joins each system call's entry, its strings and its return into one
 * item. A call is shown when it returns, and before that only if it blocks for long. */
#pragma once

#include "syscall/events.h"
#include "text/trace_sink.h"

struct syscall_pairing;

/* Borrows its arguments. `sees_all_threads` says that no thread of a watched process goes unseen.
 */
struct syscall_pairing *syscall_pairing_new(struct syscall_events *events, struct machine *machine,
					    struct trace_sink *sink, bool sees_all_threads);
void syscall_pairing_free(struct syscall_pairing *pairing); /* accepts NULL */
DEFINE_DROP(syscall_pairing)

/* Give it every record. True if it was a sample of one of its events. */
bool syscall_pairing_take(struct syscall_pairing *pairing, const struct record *record);
/* Ends the calls under way, without results: when records were lost, and at the end. */
void syscall_pairing_flush(struct syscall_pairing *pairing);
