/* value/codec.h: values and hits as bytes, with their types, the same on every machine. Recordings
 * keep hits in this form, so it may only grow: see docs/file-format.md. */
#pragma once

#include "base/cursor.h"
#include "value/hit.h"

/* Equal values give equal bytes. Once `out` has `limit` bytes, texts and lists are cut. */
void value_encode(const struct value *value, size_t limit, struct text *out);
/* Borrows the cursor's bytes. Damage shows in the cursor. */
struct value value_decode(struct cursor *c, struct arena *arena);

/* All that is shown of it. */
void hit_encode(const struct hit *hit, size_t limit, struct text *out);
/* Borrows `bytes`. False if they are damaged. */
MUST_USE bool hit_decode(struct bytes bytes, struct arena *arena, struct hit *out);
