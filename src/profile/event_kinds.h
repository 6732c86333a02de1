/* profile/event_kinds.h: what the views need to know of an event. */
#pragma once

#include "base/words.h"
#include "kernel/request.h"
#include "perfdata/wall_sample.h"

/* The periods of these two kinds are nanoseconds. */
static inline bool event_counts_processor_time(const struct event *event)
{
	return event_is_clock(&event->attr);
}

static inline bool event_counts_waiting_time(const struct event *event)
{
	return starts_with(event->name, "offcpu-time") || event_is_wall_clock(event) ||
	       event_is_waker(event);
}

static inline bool event_counts_time(const struct event *event)
{
	return event_counts_processor_time(event) || event_counts_waiting_time(event);
}

/* `pattern` is a glob, and may leave out the event's modifiers and terms. */
static inline bool event_matches(const struct event *event, const char *pattern)
{
	if (starts_with(event->name, pattern))
		return strchr(":/", event->name[strlen(pattern)]);
	return glob_matches(pattern, event->name);
}
