/* perfdata/history.h: the latest records of a stream, in memory, as a file would hold them.
 * An excerpt shares the history's memory, so taking one costs next to nothing. */
#pragma once

#include "perfdata/preamble.h"
#include "perfdata/writer.h"

/* A stretch of records within one block of memory. */
struct record_run {
	struct history_block *block;
	size_t start, end;
};

DEFINE_VEC(record_runs, struct record_run)

/* Set the first three, and zero the rest. */
struct history {
	const struct recording *recording;
	struct preamble *preamble; /* borrowed: it is given each record that is forgotten */
	uint64_t most_bytes;

	struct record_runs stretches; /* oldest first */
	uint64_t size;
	uint64_t forgotten_time; /* of the latest record that was forgotten */
	uint64_t crowded_out_time; /* the same, of those that went for lack of room; or 0 */
	struct numbers scratch;
};

/* `record` is one that is encoded already. */
void history_add(struct history *history, struct bytes record);
void history_forget_before(struct history *history, uint64_t time);
void history_drop(struct history *history);

/* A zeroed one is empty. Any thread may write it, but only the history's may drop it. */
struct excerpt {
	struct text preamble;
	struct record_runs stretches;
};

void history_excerpt(struct history *history, struct excerpt *out);
MUST_USE struct error *excerpt_write(const struct excerpt *excerpt, struct writer *writer);
void excerpt_drop(struct excerpt *excerpt);
