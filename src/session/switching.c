#include "session/switching.h"

#include "base/clock.h"

/* An idle source has given all records but those of this last moment. */
#define DELIVERY_NS (100 * NS_PER_MS)
/* One stall ends for many threads at once, and should make one file. */
#define BURST_NS (50 * NS_PER_MS)
#define RECORDS_BETWEEN_CHECKS 256

static void ask(struct switching *switching, uint64_t time, uint64_t due_time)
{
	if (!switching->due_time)
		switching->asked_time = time;
	switching->due_time = switching->due_time ? MIN(switching->due_time, due_time) : due_time;
}

void switching_note_trigger(struct switching *switching, uint64_t time)
{
	ask(switching, time, time + BURST_NS);
}

static void take_signal(struct switching *switching)
{
	if (!switching->options->on_signal || !interrupts_take_request(switching->interrupts))
		return;
	uint64_t now = clock_read_ns(switching->clock);
	ask(switching, now, now);
}

static void take_turn(struct switching *switching, uint64_t time)
{
	uint64_t interval = switching->options->every_ns, *next = &switching->next_turn_time;
	if (!*next)
		*next = clock_read_ns(switching->clock) + interval;
	if (!interval || time < *next)
		return;
	ask(switching, *next, *next);
	*next += ((time - *next) / interval + 1) * interval;
}

static void reach(struct switching *switching, uint64_t time)
{
	record_output_reach(switching->output,
			    switching->due_time ? MIN(time, switching->asked_time) : time);
}

static struct error *make_switch(struct switching *switching)
{
	switching->due_time = 0;
	return record_output_switch(switching->output);
}

struct error *switching_advance(struct switching *switching, const struct record *record)
{
	bool is_idle = record->type == RECORD_IDLE;
	uint64_t time = is_idle ? clock_read_ns(switching->clock) - DELIVERY_NS : record->time;
	uint64_t most = switching->options->every_bytes;
	if (is_idle || ++switching->record_count % RECORDS_BETWEEN_CHECKS == 0) {
		take_signal(switching);
		record_output_is_busy(switching->output); /* which frees a finished snapshot */
	}
	take_turn(switching, time);
	if (most && time && record_output_size(switching->output) >= most)
		ask(switching, time, time);
	reach(switching, time);
	bool is_due = switching->due_time && time >= switching->due_time;
	return is_due && !record_output_is_busy(switching->output) ? make_switch(switching) : NULL;
}

struct error *switching_finish(struct switching *switching, uint64_t end_time)
{
	take_signal(switching);
	reach(switching, end_time);
	if (switching->due_time)
		TRY(make_switch(switching));
	reach(switching, end_time);
	return NULL;
}
