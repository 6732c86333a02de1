/* profile/ranking.h: the rows of a report: a profile's tallies summed by key, largest first.
 * A ranking borrows its profile, and is void once that changes. */
#pragma once

#include "profile/columns.h"

/* Events that are shown side by side. The first decides the order, and gives the call graphs. */
struct event_group {
	const struct event *const *at;
	size_t count;
};

/* Which frames count. Zeroed: all of them. */
struct row_filter {
	struct strings dsos, symbols; /* borrowed */
	const char *symbol_part;
	const struct object *object;
	bool hide_unresolved, hide_kernel, hide_user;
	bool one_thread;
	uint32_t tid;
};

struct ranking_options {
	const struct columns *columns;
	struct row_filter filter;
	bool children; /* a sample counts for every frame of its stack, once a row */
	bool with_visits; /* for call graphs */
	bool from_callers; /* call graphs start at the root */
	bool by_columns; /* rows are in the order of their columns, left to right, not of shares */
	bool by_self; /* rows are in the order of their own shares, before all else */
	bool relative; /* shares are of the samples that pass the filter, not of all */
};

struct figures {
	struct weight self, children;
	uint64_t in_kernel; /* the part of `self.period` */
};

uint64_t figure_of(const struct figures *figures, enum column_kind kind);

/* A tally that counts for a row, and where in its stack the row is. */
struct visit {
	uint32_t tally;
	uint16_t innermost, outermost : 15; /* they differ in recursion */
	bool is_self : 1; /* the sample's own address is in the row */
};

DEFINE_VEC(visits, struct visit)

struct row {
	const char **cells; /* by column; NULL for a figure, or a key of other events */
	struct figures *figures; /* by member of the group */
	const struct tally *tally; /* the first that counted, with the row's frame in it */
	const struct profile_frame *frame;
	struct visits visits;
	size_t depth; /* of its longest call chain */
	size_t last_tally; /* that counted, plus one */
	const struct ranking *ranking;
};

DEFINE_VEC(rows, struct row)

struct ranking {
	const struct profile *profile;
	struct event_group group;
	struct ranking_options options;
	struct rows rows;
	struct weight *totals; /* by member: what shares are of */
	struct arena arena;
	struct interner cells;
};

/* `group` is copied; what `options` points at is borrowed. */
struct ranking *ranking_new(const struct profile *profile, struct event_group group,
			    const struct ranking_options *options);
void ranking_free(struct ranking *ranking); /* accepts NULL */
DEFINE_DROP(ranking)

/* The share that the row is ranked by, in percent. */
double row_share(const struct row *row);
/* False for a field that none of the ranking's events has. */
bool ranking_has_column(const struct ranking *ranking, const struct column *column);

enum grouping { GROUP_AS_RECORDED, GROUP_NONE, GROUP_ALL };

DEFINE_VEC(event_groups, struct event_group)

/* Appends the groups that have samples, in the recording's order. Members live in `arena`. */
void event_groups_find(struct arena *arena, const struct profile *profile, enum grouping grouping,
		       struct event_groups *out);
