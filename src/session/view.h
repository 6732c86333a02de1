/* session/view.h: which samples are taken in, and how they are shown: the options that report,
 * top, export, diff and script share. */
#pragma once

#include "expr/expr.h"
#include "profile/filter.h"
#include "tui/browser.h"

struct view {
	struct arena arena;
	struct reader_options reader;
	struct machine_options machine;
	struct profile_options profile;
	/* As in perf, samples outside the window do not exist, while those of other threads still
	 * count towards the whole that shares are of. */
	struct filter window, threads;
	struct strings events; /* patterns; samples of any other do not exist */
	const char *sort, *fields, *time; /* as given; or NULL */
	const struct expr *weight; /* of each sample, in place of its period; or NULL */
	uint64_t time_step;
	enum inlining usual_inlining;
	struct browser_options display;
	bool children, as_text;
	bool with_wakers; /* their samples pass all filters, which are for the waits */
};

struct view view_defaults(bool as_perf);
void view_drop(struct view *view);
bool view_uses_terminal(const struct view *view);

/* Parses the sort keys for `recording`, and makes the profile and the view fit them. */
MUST_USE struct error *view_choose_columns(struct view *view, const struct recording *recording,
					   struct columns *out);

/* Applies the filters. True if the sample passed them. */
bool view_add_sample(const struct view *view, struct profile *profile, const struct record *sample);
/* Before stacks are read from a recording: starts what is slow, unless few of them are wanted. */
void view_prepare_stacks(const struct view *view, struct machine *machine);
