/* perfdata/wall_sample.h: what a sample of `record --wall` says besides its stack and its time.
 * docs/file-format.md has the layout. */
#pragma once

#include "perfdata/record.h"
#include "perfdata/run_state.h"

#define WALL_EVENT "wall-clock"
/* Its sample has the stack of the thread that ended the wait in the next sample of WALL_EVENT. */
#define WAKER_EVENT "wall-waker"

/* What ended a wait. Recordings hold these numbers. */
enum waker_kind {
	WAKER_UNKNOWN,
	WAKER_NOT_YET, /* the wait goes on in the thread's next sample, if there is one */
	WAKER_THREAD,
	WAKER_TIMER,
	WAKER_NETWORK,
	WAKER_DISK,
	WAKER_INTERRUPT, /* of any other kind */
	WAKER_KINDS,
};

struct waker {
	enum waker_kind kind;
	uint32_t tid; /* of WAKER_THREAD; 0 if it is not known in sonde's pid namespace */
	const char *comm; /* of WAKER_THREAD; else "" */
};

struct wall_sample {
	uint64_t end; /* of the time that it stands for; the record itself may be later */
	enum run_state state; /* below TIMED_STATES */
	const char *syscall; /* "" if none, or not known */
	struct waker waker;
};

bool event_is_wall_clock(const struct event *event);
bool event_is_waker(const struct event *event);
bool recording_has_wall_clock(const struct recording *recording);

/* Appends the sample's raw data. */
void wall_sample_encode(const struct wall_sample *wall, struct text *out);
/* False for a sample of another event. If its data is damaged, all is unknown. The strings last
 * as long as the record, and are as the file has them. */
bool wall_sample_decode(const struct recording *recording, const struct record *sample,
			struct wall_sample *out);

/* Appends printable text such as "timer" or "nginx 4711". */
void waker_add_text(const struct waker *waker, struct text *out);
