/* kernel/overlap.h: leaves out the doubles among the records of a thread that has an event twice.
 *
 * A thread that is born while events are being opened inherits all of them, some or none, and the
 * kernel does not tell which. So it gets its own too. Of the descriptors of one event on one CPU,
 * the first that reports on a thread is then the only one that is heard about it. */
#pragma once

#include "base/table.h"
#include "perfdata/record.h"

DEFINE_NUMBER_TABLE(numbers_by_number, uint64_t)
DEFINE_NUMBER_TABLE(ids_by_thread, struct numbers)

/* A zeroed one finds no doubles. */
struct overlap {
	struct numbers_by_number slots; /* by id */
	struct ids_by_thread heard; /* by slot; 0 where none was yet */
};

void overlap_drop(struct overlap *overlap);

/* Descriptors that stand in for each other have the same `slot`, a small number. */
void overlap_add(struct overlap *overlap, uint64_t id, size_t slot);
/* Give it every record of the kernel's, in order. */
bool overlap_is_double(struct overlap *overlap, const struct record *record);
