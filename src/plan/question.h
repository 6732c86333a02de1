/* plan/question.h: what is asked of a probe's hits, or of other events, besides showing each. */
#pragma once

#include "probe/spec.h"

struct asked {
	enum purpose {
		FOR_GROUP, /* --by */
		FOR_MEASURE, /* --measure */
		FOR_SPAN, /* --key */
	} purpose;
	const char *name;
	const struct expr *expr;
	bool is_late; /* it is not taken at a site, but computed from the values of the whole hit */
};

DEFINE_VEC(asked_list, struct asked)

/* A zeroed one asks nothing. What it holds is in an arena. */
struct question {
	struct asked_list asked;
	bool is_grouped; /* its hits are counted, and not shown */
	bool takes_snapshots; /* --snapshot-on */
	bool has_own_duration; /* its calls are timed, and those shorter than this left out: */
	uint64_t least_duration_ns;
	bool has_spans; /* --until */
	bool is_across_processes; /* they begin or end in the kernel, whose keys all processes share
				   */
	struct strings end_names; /* of the values at the ends of its spans */
	struct strings within; /* functions that a hit must be called from */
};

const char *purpose_flag(enum purpose purpose);
/* `text` is [NAME=]EXPRESSION. */
MUST_USE struct error *question_add(struct question *question, struct arena *arena,
				    enum purpose purpose, const char *text);
/* The first for that purpose; or NULL. */
const struct asked *question_find(const struct question *question, enum purpose purpose);
