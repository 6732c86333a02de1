/* syscall/copier.h: has the kernel copy what the arguments of system calls point at, with BPF.
 *
 * The programs run just before the kernel writes its sample of raw_syscalls. They hang on perf
 * events of their own, which are never started, and copy nothing of a thread that the session does
 * not watch. */
#pragma once

#include "kernel/request.h"
#include "syscall/events.h"
#include "syscall/layouts.h"

struct syscall_copier;

/* `entry` and `exit` are the session's requests for raw_syscalls, which `events` knows by those
 * indexes. It adds the request whose samples are the copies. On failure it adds nothing. */
MUST_USE struct error *syscall_copier_open(struct syscall_events *events,
					   struct event_requests *requests, size_t entry,
					   size_t exit, struct syscall_copier **out);
void syscall_copier_free(struct syscall_copier *copier); /* accepts NULL */
DEFINE_DROP(syscall_copier)

/* A kernel that preempts itself may stop another process in the middle of using a BPF map. Until
 * that goes on, its CPU runs no program at a tracepoint, and drops the samples with it. This counts
 * those, of all processes, since Linux 6.7. */
uint64_t syscall_copier_misses(const struct syscall_copier *copier);
