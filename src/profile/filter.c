#include "profile/filter.h"

#include <ctype.h>

#include "base/file.h"
#include "base/words.h"
#include "perfdata/wall_sample.h"

#define FILE_PREFIX "file://"
#define WHOLE UINT64_C(1000000) /* 100%, in the unit of time_shares */
#define PERCENT_DECIMALS 4
#define SECOND_DECIMALS 9

struct error *filter_add_names(struct arena *arena, const char *list, struct strings *out)
{
	AUTO(strings) items = { 0 };
	string_split(arena, list, ",", &items);
	vec_each (item, &items) {
		if (!starts_with(*item, FILE_PREFIX)) {
			vec_push(out, *item);
			continue;
		}
		AUTO(text) lines = { 0 };
		TRY(file_read(*item + strlen(FILE_PREFIX), &lines));
		string_split(arena, text_string(&lines), "\n", out);
	}
	return NULL;
}

struct error *filter_add_comms(struct filter *filter, const char *list)
{
	return filter_add_names(&filter->arena, list, &filter->comms);
}

/* Cuts a copy of `text` at `separator`. `*second` is NULL if there is none. */
static const char *cut(struct arena *arena, const char *text, char separator, const char **second)
{
	const char *at = strchrnul(text, separator);
	*second = *at ? string_trim(arena, at + 1, strlen(at + 1)) : NULL;
	return string_trim(arena, text, (size_t)(at - text));
}

static struct error *add_numbers(struct arena *arena, const char *list, const char *what,
				 struct intervals *out)
{
	AUTO(strings) items = { 0 };
	string_split(arena, list, ", ", &items);
	bool valid = items.count > 0;
	vec_each (item, &items) {
		const char *last, *first = cut(arena, *item, '-', &last);
		struct interval span = { 0 };
		valid &= string_to_unsigned(first, &span.first) &&
			 string_to_unsigned(last ? last : first, &span.last) &&
			 span.first <= span.last;
		vec_push(out, span);
	}
	return valid ? NULL
		     : error_new(ERR_USAGE, "'%s' is not a list of %s, such as 1,4-6", list, what);
}

struct error *filter_add_pids(struct filter *filter, const char *list)
{
	return add_numbers(&filter->arena, list, "process ids", &filter->pids);
}

struct error *filter_add_tids(struct filter *filter, const char *list)
{
	return add_numbers(&filter->arena, list, "thread ids", &filter->tids);
}

struct error *filter_add_cpus(struct filter *filter, const char *list)
{
	return add_numbers(&filter->arena, list, "CPUs", &filter->cpus);
}

/* "1.5" followed by `unit`, times 10 to the power of `decimals`. */
static bool parse_fixed(const char *text, unsigned decimals, const char *unit, uint64_t *out)
{
	bool valid =
		isdigit((unsigned char)*text) || (*text == '.' && isdigit((unsigned char)text[1]));
	*out = 0;
	for (bool in_fraction = false;;) {
		if (*text == '.' && !in_fraction) {
			in_fraction = true;
			text++;
		}
		bool is_digit = isdigit((unsigned char)*text);
		in_fraction |= !is_digit;
		if (in_fraction && !decimals--)
			return valid && strcmp(text, unit) == 0;
		unsigned digit = is_digit ? (unsigned)(*text++ - '0') : 0;
		valid &= !__builtin_mul_overflow(*out, 10, out) &&
			 !__builtin_add_overflow(*out, digit, out);
	}
}

static bool parse_times(struct arena *arena, const char *text, struct interval *out)
{
	const char *stop, *start = cut(arena, text, ',', &stop);
	*out = (struct interval){ 0 };
	if ((*start && !parse_fixed(start, SECOND_DECIMALS, "", &out->first)) ||
	    (stop && *stop && !parse_fixed(stop, SECOND_DECIMALS, "", &out->last)))
		return false;
	out->last = out->last ? out->last : UINT64_MAX;
	return out->first <= out->last;
}

static bool parse_share(struct arena *arena, const char *text, struct interval *out)
{
	const char *second, *first = cut(arena, text, '-', &second);
	if (second)
		return parse_fixed(first, PERCENT_DECIMALS, "%", &out->first) &&
		       parse_fixed(second, PERCENT_DECIMALS, "%", &out->last) &&
		       out->first <= out->last && out->last <= WHOLE;
	uint64_t size, slice = 1;
	first = cut(arena, text, '/', &second);
	if (!parse_fixed(first, PERCENT_DECIMALS, "%", &size) ||
	    (second && !string_to_unsigned(second, &slice)) || !size || !slice ||
	    slice > WHOLE / size)
		return false;
	*out = (struct interval){ size * (slice - 1), size * slice };
	return true;
}

struct error *filter_add_times(struct filter *filter, const char *text)
{
	struct arena *arena = &filter->arena;
	bool in_shares = strchr(text, '%');
	/* One comma is one span, whatever spaces stand around it. */
	bool is_single = strchr(text, ',') == strrchr(text, ',');
	AUTO(strings) items = { 0 };
	string_split(arena, text, in_shares ? "," : is_single ? "" : " ", &items);
	vec_each (item, &items) {
		struct interval span;
		if (!(in_shares ? parse_share : parse_times)(arena, *item, &span))
			return error_hint(
				error_new(ERR_INVALID, "Invalid time string '%s'", text),
				"give START,STOP in seconds, or a share such as 10%%/2 or 0%%-25%%");
		vec_push(in_shares ? &filter->time_shares : &filter->times, span);
	}
	return NULL;
}

static uint64_t time_at_share(const struct recording *recording, uint64_t share)
{
	__uint128_t length = recording->last_sample_time - recording->first_sample_time;
	return recording->first_sample_time + (uint64_t)((length * share + WHOLE / 2) / WHOLE);
}

static bool any_event_samples(const struct recording *recording, uint64_t field)
{
	vec_each (event, &recording->events) {
		if ((*event)->attr.sample_type & field)
			return true;
	}
	return false;
}

struct error *filter_add_states(struct filter *filter, const char *list)
{
	AUTO(strings) names = { 0 };
	string_split(&filter->arena, list, ",", &names);
	if (!names.count)
		return error_new(ERR_USAGE, "the list of states is empty");
	vec_each (name, &names) {
		enum run_state state = THREAD_UNKNOWN;
		while (state < TIMED_STATES && strcmp(*name, run_state_name(state)) != 0)
			state++;
		if (state == TIMED_STATES)
			return error_hint(
				error_new(ERR_USAGE, "unknown state '%s'", *name),
				"the states are running, runnable, sleeping and uninterruptible");
		filter->states |= 1u << state;
	}
	return NULL;
}

struct error *filter_prepare(struct filter *filter, const struct recording *recording)
{
	filter->recording = recording;
	if (filter->states && !recording_has_wall_clock(recording))
		return error_new(ERR_USAGE, "--state needs samples that were taken with --wall");
	if (filter->cpus.count && !any_event_samples(recording, PERF_SAMPLE_CPU))
		return error_hint(
			error_new(ERR_FAILED,
				  "File does not contain CPU events. Remove -C option to proceed."),
			"record with --sample-cpu or -a to keep each sample's CPU");
	if (filter->time_shares.count && !recording->last_sample_time)
		return error_hint(
			error_new(ERR_INVALID,
				  "the recording does not say when its samples start and end"),
			"give --time in seconds, as START,STOP");
	vec_each (share, &filter->time_shares) {
		/* A sample on the edge between two slices belongs to the later one. */
		uint64_t end = time_at_share(recording, share->last) - (share->last < WHOLE);
		vec_push(&filter->times,
			 (struct interval){ time_at_share(recording, share->first), end });
	}
	filter->time_shares.count = 0;
	return NULL;
}

static bool is_allowed(const struct intervals *spans, uint64_t value)
{
	vec_each (span, spans) {
		if (value >= span->first && value <= span->last)
			return true;
	}
	return !spans->count;
}

static bool decode_wall(const struct filter *filter, const struct record *record,
			struct wall_sample *out)
{
	return (filter->states || filter->times.count) && record->type == PERF_RECORD_SAMPLE &&
	       wall_sample_decode(filter->recording, record, out);
}

uint64_t filter_clip_period(const struct filter *filter, const struct record *sample)
{
	uint64_t period = sample->sample.period, within = 0;
	struct wall_sample wall;
	if (!filter->times.count || !decode_wall(filter, sample, &wall))
		return period;
	vec_each (span, &filter->times) {
		uint64_t start = MAX(span->first, wall.end - MIN(wall.end, period));
		within += MAX(MIN(span->last, wall.end), start) - start;
	}
	return MIN(within, period);
}

static bool is_in_time_and_state(const struct filter *filter, const struct record *record)
{
	struct wall_sample wall;
	if (!decode_wall(filter, record, &wall))
		return !filter->states &&
		       (!record->time || is_allowed(&filter->times, record->time));
	return (!filter->states || filter->states >> wall.state & 1) &&
	       (filter_clip_period(filter, record) || is_allowed(&filter->times, wall.end));
}

bool filter_is_empty(const struct filter *filter)
{
	return !(filter->comms.count | filter->pids.count | filter->tids.count |
		 filter->cpus.count | filter->times.count | filter->states);
}

bool filter_accepts(const struct filter *filter, const struct record *record, const char *comm)
{
	if (filter_is_empty(filter))
		return true;
	return is_allowed(&filter->pids, record->pid) && is_allowed(&filter->tids, record->tid) &&
	       is_allowed(&filter->cpus, record->cpu) && is_in_time_and_state(filter, record) &&
	       (!filter->comms.count || strings_contain(&filter->comms, comm));
}

void filter_drop(struct filter *filter)
{
	strings_drop(&filter->comms);
	intervals_drop(&filter->pids);
	intervals_drop(&filter->tids);
	intervals_drop(&filter->cpus);
	intervals_drop(&filter->times);
	intervals_drop(&filter->time_shares);
	arena_drop(&filter->arena);
}
