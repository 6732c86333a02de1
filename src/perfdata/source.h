/* perfdata/source.h: records in time order, from a file, a pipe or the kernel.
 * A stage that changes records is a source too: it wraps another, which it then owns. */
#pragma once

#include "perfdata/record.h"

/* Hears of mappings and forks as soon as they are made: on another thread, ahead of their records'
 * turn. Its owner embeds this. */
struct mapping_listener {
	void (*notice)(struct mapping_listener *listener, const struct record *record);
};

struct source {
	struct recording *recording; /* describes the records that this source gives */
	/* `*out` is NULL at the end. A live source waits for records, and gives a record of type
	 * RECORD_IDLE when it has run dry, and about ten times a second while nothing happens. */
	MUST_USE struct error *(*next)(struct source *source, const struct record **out);
	void (*release)(struct source *source);
};

/* Never stored: a sink's moment to flush or redraw. */
#define RECORD_IDLE UINT32_MAX

static inline void source_free(struct source *source)
{
	if (source)
		source->release(source);
}
DEFINE_DROP(source)

struct reader_options {
	/* A file, a directory, or "-". NULL is a piped-in recording, or perf.data. */
	const char *path;
	bool force; /* read a file that belongs to neither the user nor root */
	bool no_progress; /* the results go to the terminal as they come */
};

/* A file that is cut short gives its whole records, and a warning. The recording's events are
 * complete on return. A pipe that has run dry gives RECORD_IDLE before it waits. */
MUST_USE struct error *reader_open(const struct reader_options *options, struct source **out);
