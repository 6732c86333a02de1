/* session/record_output.h: where finished records go: into the open file, or into a history in
 * memory. Either way a switch gives one more complete file, which can be read alone. */
#pragma once

#include "perfdata/writer.h"
#include "process/machine.h"

struct output_options {
	struct writer_options file;
	bool no_build_ids, no_cache;
	bool switches; /* record_output_switch may be called */
	bool stamps_last; /* the last file too gets a timestamp, as the others do */
	uint64_t most_files; /* 0: no limit */
	/* Keep the latest records in memory, within these bounds. `keep_ns` may be 0 for none. */
	bool overwrites;
	uint64_t keep_ns, keep_bytes;
};

struct record_output;

/* Borrows all three. `machine` knows the files that samples fell in. */
MUST_USE struct error *record_output_open(const struct output_options *options,
					  struct recording *recording, struct machine *machine,
					  struct record_output **out);
void record_output_free(struct record_output *output); /* accepts NULL */
DEFINE_DROP(record_output)

MUST_USE struct error *record_output_add(struct record_output *output, const struct record *record);
/* When the source has run dry. */
MUST_USE struct error *record_output_flush(struct record_output *output);
/* No later file will be asked for as of an earlier time, so what is too old for this one may go. */
void record_output_reach(struct record_output *output, uint64_t time);
/* In bytes, of the open file; with a history, of what has come since the last switch. */
uint64_t record_output_size(const struct record_output *output);

/* A history is written by another thread, while records keep coming. Until that is done, and for
 * a pause that keeps a storm of switches from flooding the disk, another one should wait. */
bool record_output_is_busy(struct record_output *output);
MUST_USE struct error *record_output_switch(struct record_output *output);
/* Completes the last file. */
MUST_USE struct error *record_output_finish(struct record_output *output);
void record_output_summarize(const struct record_output *output); /* perf's closing line */
