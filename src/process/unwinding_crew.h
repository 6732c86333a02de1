/* process/unwinding_crew.h: a row of live records that were read ahead, so that helper threads can
 * unwind their samples. Records leave it in the order in which they came.
 *
 * Only the main thread's machine is given records. A sample takes along the address spaces as they
 * were at its time, and its bytes stay where the live source has them. */
#pragma once

#include "process/unwinder.h"

struct unwinding_crew;

/* Borrows both. `own` is the main thread's, and `live` is what live_open gave. NULL if there is no
 * other CPU. */
struct unwinding_crew *unwinding_crew_new(struct unwinder *own, struct source *live);
void unwinding_crew_free(struct unwinding_crew *crew); /* accepts NULL */

bool unwinding_crew_has_room(struct unwinding_crew *crew);
/* Adds what has become of the record that the live source gave last, which must be one that
 * live_can_hold. The machine must have seen it. */
void unwinding_crew_add(struct unwinding_crew *crew, const struct record *record);
/* The next record of the batch at hand, until the next call; NULL after its last. */
struct record *unwinding_crew_next(struct unwinding_crew *crew);
/* Moves on to the next batch. False if the row is empty. */
bool unwinding_crew_advance(struct unwinding_crew *crew);
/* Adds the helpers' counts, while the row is empty. Accepts NULL. */
void unwinding_crew_count(const struct unwinding_crew *crew, struct stack_ends *ends);
