/* perfdata/writer.h: writes perf.data so that it can be read whenever the writing stops. */
#pragma once

#include "perfdata/record.h"

struct writer_options {
	const char *path; /* "-" is pipe mode on standard output */
	int compression_level; /* 0: none */
};

struct writer;

/* Moves an existing file to PATH.old. Borrows `recording`, whose events must be complete. */
MUST_USE struct error *writer_open(const struct recording *recording,
				   const struct writer_options *options, struct writer **out);
/* A record that has `bytes` is copied. Any other is encoded from its fields, as the attribute
 * of the recording's event with that index asks. Records must come in time order. */
MUST_USE struct error *writer_add(struct writer *writer, const struct record *record);
/* Whole records, one after another, from record_store. */
MUST_USE struct error *writer_add_encoded(struct writer *writer, struct bytes records);
/* Hands everything so far to the kernel, and ends a round. */
MUST_USE struct error *writer_flush(struct writer *writer);
uint64_t writer_size(const struct writer *writer); /* in bytes, so far */
uint64_t writer_samples(const struct writer *writer);
/* Writes the features, with the recording's file ids as they now stand. */
MUST_USE struct error *writer_finish(struct writer *writer);
void writer_free(struct writer *writer); /* accepts NULL */
DEFINE_DROP(writer)
