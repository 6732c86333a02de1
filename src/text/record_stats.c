#include "text/record_stats.h"

#include <inttypes.h>

#include "perfdata/format.h"

/* clang-format off */
static const char *const type_names[COUNTED_RECORD_TYPES] = {
	[PERF_RECORD_MMAP] = "MMAP", "LOST", "COMM", "EXIT", "THROTTLE", "UNTHROTTLE", "FORK", "READ",
	"SAMPLE", "MMAP2", "AUX", "ITRACE_START", "LOST_SAMPLES", "SWITCH", "SWITCH_CPU_WIDE",
	"NAMESPACES", "KSYMBOL", "BPF_EVENT", "CGROUP", "TEXT_POKE", "AUX_OUTPUT_HW_ID",
	"CALLCHAIN_DEFERRED",
	[FIRST_TOOL_RECORD] = "ATTR", "EVENT_TYPE", "TRACING_DATA", "BUILD_ID", "FINISHED_ROUND",
	"ID_INDEX", "AUXTRACE_INFO", "AUXTRACE", "AUXTRACE_ERROR", "THREAD_MAP", "CPU_MAP",
	"STAT_CONFIG", "STAT", "STAT_ROUND", "EVENT_UPDATE", "TIME_CONV", "FEATURE", "COMPRESSED",
	"FINISHED_INIT", "COMPRESSED2",
};
/* clang-format on */

static void add_count(const char *type, uint64_t count, uint64_t total, struct text *out)
{
	if (!count)
		return;
	text_printf(out, "%20s events: %10" PRIu64, type, count);
	if (total)
		text_printf(out, "  (%4.1f%%)", 100.0 * (double)count / (double)total);
	text_add_char(out, '\n');
}

void record_counts_print(const struct record_counts *record_counts,
			 const struct recording *recording, struct text *out)
{
	uint64_t counts[COUNTED_RECORD_TYPES], total = record_counts->of_other_types;
	for (size_t type = 0; type < COUNTED_RECORD_TYPES; type++) {
		counts[type] =
			type < FIRST_TOOL_RECORD
				? record_counts->by_type[type]
				: recording->storage.tool_record_counts[type - FIRST_TOOL_RECORD];
		total += counts[type];
	}
	text_add(out, "\nAggregated stats:\n");
	add_count("TOTAL", total, 0, out);
	for (size_t type = 0; type < COUNTED_RECORD_TYPES; type++)
		add_count(type_names[type] ? type_names[type] : "UNKNOWN", counts[type], total,
			  out);
	for (size_t i = 0; i < record_counts->by_event.count; i++) {
		const struct event_record_counts *event = &record_counts->by_event.at[i];
		if (!event->samples && !event->lost)
			continue;
		text_add_name(out, recording->events.at[i]->name);
		text_add(out, " stats:\n");
		add_count("SAMPLE", event->samples, 0, out);
		add_count("LOST_SAMPLES", event->lost, 0, out);
	}
}
