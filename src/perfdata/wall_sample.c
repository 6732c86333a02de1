#include "perfdata/wall_sample.h"

#include "perfdata/format.h"

static bool has_name(const struct event *event, const char *name)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == PERF_COUNT_SW_DUMMY && strcmp(event->name, name) == 0;
}

bool event_is_wall_clock(const struct event *event)
{
	return has_name(event, WALL_EVENT);
}

bool event_is_waker(const struct event *event)
{
	return has_name(event, WAKER_EVENT);
}

bool recording_has_wall_clock(const struct recording *recording)
{
	vec_each (event, &recording->events) {
		if (event_is_wall_clock(*event))
			return true;
	}
	return false;
}

void wall_sample_encode(const struct wall_sample *wall, struct text *out)
{
	put_u64(out, wall->end);
	put_u32(out, wall->waker.tid);
	text_add_char(out, (char)wall->state);
	text_add_char(out, (char)wall->waker.kind);
	put_padded(out, wall->syscall, 1);
	put_padded(out, wall->waker.comm, 1);
}

bool wall_sample_decode(const struct recording *recording, const struct record *sample,
			struct wall_sample *out)
{
	if (!event_is_wall_clock(sample->event))
		return false;
	struct cursor c = cursor_over(sample->sample.raw, recording->swap);
	out->end = cursor_u64(&c);
	out->waker.tid = cursor_u32(&c);
	out->state = cursor_u8(&c);
	out->waker.kind = cursor_u8(&c);
	out->syscall = cursor_string(&c);
	out->waker.comm = cursor_string(&c);
	if (c.failed || out->state >= TIMED_STATES || out->waker.kind >= WAKER_KINDS)
		*out = (struct wall_sample){ .end = sample->time, .syscall = "", .waker.comm = "" };
	return true;
}

void waker_add_text(const struct waker *waker, struct text *out)
{
	static const char *const names[WAKER_KINDS] = {
		[WAKER_UNKNOWN] = "unknown", [WAKER_NOT_YET] = "not yet",
		[WAKER_TIMER] = "timer",     [WAKER_NETWORK] = "network",
		[WAKER_DISK] = "disk",	     [WAKER_INTERRUPT] = "interrupt",
	};
	text_add_name(out, names[waker->kind] ?: waker->comm);
	if (waker->tid)
		text_printf(out, " %u", waker->tid);
}
