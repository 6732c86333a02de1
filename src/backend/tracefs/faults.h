/* backend/tracefs/faults.h: tells a user probe's failed read, which gives zeros, from true zeros.
 * A read fails through a page fault in kernel mode that is not resolved. Three software events
 * report such faults: each as it begins, and the minor and the major ones as they are resolved. */
#pragma once

#include "kernel/request.h"
#include "perfdata/record.h"

DEFINE_NUMBER_TABLE(pages_by_thread, struct numbers)

/* A zeroed one watches nothing. */
struct faults {
	size_t first_request, request_count;
	uint64_t page_size;
	uint64_t user_end; /* the kernel refuses addresses from here on without a fault */
	struct pages_by_thread unresolved; /* since each thread's latest hit */
};

/* Appends the events. */
void faults_watch(struct faults *faults, struct event_requests *requests);
/* Takes every record. True if it was a sample of those events. */
bool faults_note(struct faults *faults, const struct record *record);
/* Whether a read of that page failed for the thread's current hit. */
bool faults_failed_at(const struct faults *faults, uint32_t tid, uint64_t address);
/* Ends that hit. */
void faults_forget(struct faults *faults, uint32_t tid);
void faults_drop(struct faults *faults);
