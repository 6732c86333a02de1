/* profile/columns.h: the keys that a report is sorted by, and the figures that it shows. */
#pragma once

#include "profile/profile.h"

enum column_kind {
	/* Figures. */
	COLUMN_CHILDREN,
	COLUMN_SELF,
	COLUMN_SYSTEM,
	COLUMN_USER,
	COLUMN_SAMPLES,
	COLUMN_PERIOD,
	/* Keys that hold for a whole sample. */
	COLUMN_COMM,
	COLUMN_PID,
	COLUMN_CPU,
	COLUMN_TIME,
	COLUMN_STATE,
	COLUMN_SYSCALL,
	COLUMN_TRACE,
	COLUMN_FIELD,
	/* Keys that differ from frame to frame. */
	COLUMN_DSO,
	COLUMN_SYMBOL,
	COLUMN_SYMBOL_OFFSET,
	COLUMN_SOURCE_LINE,
	COLUMN_SOURCE_FILE,
};

struct column {
	enum column_kind kind;
	const char *title;
	/* Of COLUMN_TRACE and COLUMN_FIELD, which exist once for each event that has them. */
	const struct event *event;
	size_t field; /* among the counted fields */
};

DEFINE_VEC(column_list, struct column)

/* Zeroed, it is empty. It borrows from the recording that it was parsed for. */
struct columns {
	struct column_list list;
	struct counted_fields fields;
};

void columns_drop(struct columns *columns);

/* Appends the columns in a list such as "comm,sym,my_probe.size", except those already there. */
MUST_USE struct error *columns_parse(struct columns *columns, const struct recording *recording,
				     const char *names);
/* Any kind but COLUMN_TRACE and COLUMN_FIELD. */
struct column column_of_kind(enum column_kind kind);
const char *column_name(enum column_kind kind); /* as -s takes it; any but COLUMN_FIELD */
bool columns_have(const struct columns *columns, enum column_kind kind);
/* Asks the profile to keep apart what these columns show. */
void columns_configure(const struct columns *columns, uint64_t time_step,
		       struct profile_options *options);

static inline bool column_is_key(const struct column *column)
{
	return column->kind >= COLUMN_COMM;
}

static inline bool column_varies_by_frame(const struct column *column)
{
	return column->kind >= COLUMN_DSO;
}

bool column_frame_in_kernel(const struct profile *profile, const struct tally *tally,
			    const struct profile_frame *frame);
/* A key's printable text for one frame of a tally. */
void column_add_text(const struct column *column, const struct profile *profile,
		     const struct tally *tally, const struct profile_frame *frame,
		     struct text *out);
