#include "text/trace_summary.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "syscall/errors.h"
#include "text/group_text.h"
#include "text/json.h"
#include "text/trace_text.h"

/* Of one probe, one event, or one system call in one thread. */
struct tally {
	enum item_kind kind;
	size_t index;
	const char *name;
	const struct thread_tally *thread; /* of a system call */
	uint64_t count, errors, unfinished;
	struct numbers by_errno;
	struct histogram times; /* of the calls that were timed */
	double squares;
};

struct thread_tally {
	uint32_t pid, tid;
	const char *comm;
	uint64_t events; /* as perf counts them: an entry and a return are two */
};

DEFINE_NUMBER_TABLE(tallies_by_key, struct tally *)
DEFINE_NUMBER_TABLE(thread_tallies, struct thread_tally *)
DEFINE_VEC(tallies, struct tally)

struct trace_summary {
	struct arena arena;
	struct tallies_by_key tallies;
	struct thread_tallies threads;
	uint64_t events;
};

struct trace_summary *trace_summary_new(void)
{
	return NEW(struct trace_summary);
}

void trace_summary_free(struct trace_summary *summary)
{
	if (!summary)
		return;
	table_each (entry, &summary->tallies) {
		numbers_drop(&entry->value->by_errno);
		histogram_drop(&entry->value->times);
	}
	tallies_by_key_drop(&summary->tallies);
	thread_tallies_drop(&summary->threads);
	arena_drop(&summary->arena);
	free(summary);
}

static struct tally *tally_of(struct trace_summary *summary, enum item_kind kind, size_t index,
			      const char *name, const struct thread_tally *thread)
{
	uint64_t key = (uint64_t)(thread ? thread->tid : 0) << 32 | index << 2 | kind;
	struct tally **tally = &tallies_by_key_insert(&summary->tallies, key, NULL)->value;
	if (!*tally) {
		*tally = ARENA_NEW(&summary->arena, struct tally);
		**tally =
			(struct tally){ kind, index, arena_strdup(&summary->arena, name), thread };
	}
	return *tally;
}

void trace_summary_add_probe(struct trace_summary *summary, size_t probe_index, const char *event,
			     uint64_t unfinished)
{
	struct tally *tally = tally_of(summary, ITEM_PROBE, probe_index, event, NULL);
	tally->count += unfinished;
	tally->unfinished += unfinished;
}

static const struct thread_tally *count_for_thread(struct trace_summary *summary,
						   const struct trace_item *item)
{
	struct thread_tally **thread =
		&thread_tallies_insert(&summary->threads, item->tid, NULL)->value;
	if (!*thread)
		*thread = ARENA_NEW(&summary->arena, struct thread_tally);
	uint64_t events = item->part == PART_WHOLE ? 2 : 1;
	summary->events += events;
	**thread = (struct thread_tally){ item->pid, item->tid, item->comm,
					  (*thread)->events + events };
	return *thread;
}

static void count_at(struct numbers *counts, size_t index)
{
	vec_grow_to(counts, index + 1);
	counts->at[index]++;
}

void trace_summary_add(struct trace_summary *summary, const struct trace_item *item)
{
	const struct hit *hit = item->hit;
	const struct thread_tally *thread =
		item->kind == ITEM_SYSCALL ? count_for_thread(summary, item) : NULL;
	if ((thread && !hit->result) || (hit->is_call && hit->is_inherited))
		return;
	struct tally *tally = tally_of(summary, item->kind, hit->probe_index, hit->event, thread);
	tally->count++;
	if (item->error) {
		tally->errors++;
		count_at(&tally->by_errno, (size_t)item->error);
	}
	if (!hit->is_call)
		return;
	uint64_t ns = hit->duration_ns;
	histogram_add(&tally->times, ns);
	tally->squares += (double)ns * (double)ns;
}

/* Threads from the quietest up, each with its costliest call first; then probes and events. */
static int compare_tallies(const struct tally *a, const struct tally *b)
{
	if (!a->thread != !b->thread)
		return a->thread ? -1 : 1;
	if (a->thread != b->thread)
		return a->thread->events != b->thread->events
			       ? COMPARE(a->thread->events, b->thread->events)
			       : COMPARE(a->thread->tid, b->thread->tid);
	if (a->thread && a->times.sum != b->times.sum)
		return COMPARE(b->times.sum, a->times.sum);
	return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->index, b->index);
}

DEFINE_SORT(sort_tallies, struct tally, compare_tallies)

/* The copies share their vectors with the summary. */
static struct tallies sorted_tallies(struct trace_summary *summary)
{
	struct tallies tallies = { 0 };
	table_each (entry, &summary->tallies)
		vec_push(&tallies, *entry->value);
	sort_tallies(tallies.at, tallies.count);
	return tallies;
}

static double in_ms(uint64_t ns)
{
	return (double)ns / (double)NS_PER_MS;
}

static uint64_t mean_of(const struct tally *tally)
{
	return tally->times.count ? (uint64_t)tally->times.sum / tally->times.count : 0;
}

/* What perf heads "stddev": the standard error of the mean, as a percentage of it. */
static double relative_error(const struct tally *tally)
{
	if (tally->times.count < 2 || !tally->times.sum)
		return 0;
	double count = (double)tally->times.count, mean = (double)tally->times.sum / count;
	double variance = fmax(0, (tally->squares - count * mean * mean) / (count - 1));
	return 100 * sqrt(variance / count) / mean;
}

static void add_thread_heading(const struct trace_summary *summary,
			       const struct thread_tally *thread, struct text *out)
{
	text_add_char(out, ' ');
	text_add_name(out, thread->comm);
	text_printf(out, " (%" PRIu32 "), %" PRIu64 " events, %.1f%%\n\n", thread->tid,
		    thread->events, 100 * (double)thread->events / (double)summary->events);
	text_add(
		out,
		"   syscall            calls  errors  total       min       avg       max       stddev\n"
		"                                     (msec)    (msec)    (msec)    (msec)        (%)\n"
		"   --------------- --------  ------ -------- --------- --------- ---------     ------\n");
}

static void add_syscall_row(const struct tally *tally, bool with_errnos, struct text *out)
{
	text_printf(out, "   %-15s %8" PRIu64 " %6" PRIu64 " %9.3f %9.3f %9.3f %9.3f %9.2f%%\n",
		    tally->name, tally->count, tally->errors, in_ms((uint64_t)tally->times.sum),
		    in_ms((uint64_t)tally->times.least), in_ms(mean_of(tally)),
		    in_ms((uint64_t)tally->times.most), relative_error(tally));
	for (size_t i = 0; with_errnos && i < tally->by_errno.count; i++) {
		if (tally->by_errno.at[i])
			text_printf(out, "\t\t\t\t%s: %" PRIu64 "\n", errno_name((int)i),
				    tally->by_errno.at[i]);
	}
}

static void add_probe_section(const struct tally *tally, struct text *out)
{
	text_add_char(out, ' ');
	text_add_name(out, tally->name);
	text_printf(out, ": %" PRIu64 " %s%s", tally->count,
		    tally->times.count || tally->unfinished ? "call" : "hit",
		    tally->count == 1 ? "" : "s");
	if (tally->unfinished)
		text_printf(out, " (%" PRIu64 " not seen to return)", tally->unfinished);
	const struct {
		const char *label;
		uint64_t ns;
	} times[] = { { ", total ", (uint64_t)tally->times.sum },
		      { ", min ", (uint64_t)tally->times.least },
		      { ", avg ", mean_of(tally) },
		      { ", max ", (uint64_t)tally->times.most } };
	for (size_t i = 0; tally->times.count && i < COUNT(times); i++) {
		text_add(out, times[i].label);
		trace_add_duration(out, times[i].ns);
	}
	text_add(out, "\n\n");
	if (tally->times.count) {
		histogram_add_text(&tally->times, true, out);
		text_add_char(out, '\n');
	}
}

void trace_summary_text(struct trace_summary *summary, bool with_errnos, struct text *out)
{
	AUTO(tallies) tallies = sorted_tallies(summary);
	text_add(out, "\n Summary of events:\n\n");
	vec_each (tally, &tallies) {
		if (!tally->thread) {
			add_probe_section(tally, out);
			continue;
		}
		if (tally == tallies.at || tally[-1].thread != tally->thread)
			add_thread_heading(summary, tally->thread, out);
		add_syscall_row(tally, with_errnos, out);
		if (tally == vec_last(&tallies) || tally[1].thread != tally->thread)
			text_add(out, "\n\n");
	}
}

static void add_thread_and_errors(const struct tally *tally, struct text *out)
{
	text_printf(out, ",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",", tally->thread->pid,
		    tally->thread->tid);
	json_add_member(out, "comm", tally->thread->comm);
	text_add(out, ",\"errors\":{");
	const char *separator = "";
	uint64_t nameless = 0;
	for (size_t i = 0; i < tally->by_errno.count; i++) {
		if (!errno_has_name((int)i))
			nameless += tally->by_errno.at[i];
		if (!tally->by_errno.at[i] || !errno_has_name((int)i))
			continue;
		text_printf(out, "%s\"%s\":%" PRIu64, separator, errno_name((int)i),
			    tally->by_errno.at[i]);
		separator = ",";
	}
	if (nameless)
		text_printf(out, "%s\"" NAMELESS_ERRNO "\":%" PRIu64, separator, nameless);
	text_add_char(out, '}');
}

static void add_times(const struct tally *tally, struct text *out)
{
	text_printf(out, ",\"total_ns\":%" PRIu64 ",\"min_ns\":%" PRIu64 ",\"max_ns\":%" PRIu64 ",",
		    (uint64_t)tally->times.sum, (uint64_t)tally->times.least,
		    (uint64_t)tally->times.most);
	histogram_add_json(&tally->times, "_ns", out);
}

void trace_summary_json(struct trace_summary *summary, struct text *out)
{
	AUTO(tallies) tallies = sorted_tallies(summary);
	vec_each (tally, &tallies) {
		text_add(out, "{\"kind\":\"summary\",");
		json_add_member(out, "event", tally->name);
		text_printf(out, ",\"count\":%" PRIu64, tally->count);
		if (tally->unfinished)
			text_printf(out, ",\"unfinished\":%" PRIu64, tally->unfinished);
		if (tally->thread)
			add_thread_and_errors(tally, out);
		if (tally->times.count)
			add_times(tally, out);
		text_add(out, "}\n");
	}
}
