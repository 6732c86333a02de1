/* perfdata/stored_records.h: a file's records in time order but not yet decoded, so that several
 * threads can decode them. These take what reader_open gave, in place of its `next`. */
#pragma once

#include "perfdata/source.h"

/* False for a pipe, and where the meaning of a sample depends on other samples. */
bool stored_records_stand_alone(struct source *source);
/* Empty at the end, when `next` tells how the file ended. The bytes last until the next call or,
 * with `*is_lasting`, as long as the source. */
struct bytes stored_records_next(struct source *source, bool *is_lasting);
/* NULL for a damaged one, which is counted. It lasts until the next call. */
const struct record *stored_records_decode(struct source *source, struct bytes stored);
