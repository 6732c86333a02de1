#include "text/header.h"

#include <inttypes.h>

#include "base/clock.h"
#include "perfdata/attr.h"
#include "perfdata/features.h"

#define RULE "# ========\n"

static void print_string(const char *label, const char *value, struct text *out)
{
	text_printf(out, "# %s : ", label);
	text_add_name(out, value ? value : "");
	text_add_char(out, '\n');
}

void header_print_date(uint64_t seconds, struct text *out)
{
	struct tm parts = { 0 };
	char date[64];
	localtime_r(&(time_t){ (time_t)seconds }, &parts);
	text_add_bytes(out, date, strftime(date, sizeof date, "%F %T", &parts));
}

static void print_command_line(const struct recording *recording, struct text *out)
{
	text_add(out, "# cmdline : ");
	vec_each (word, &recording->command_line) {
		text_add_name(out, *word);
		text_add_char(out, ' ');
	}
	text_add_char(out, '\n');
}

static void print_events(const struct recording *recording, struct text *out)
{
	vec_each (each, &recording->events) {
		const struct event *event = *each;
		text_add(out, "# event : name = ");
		text_add_name(out, event->name);
		text_add(out, ", ");
		vec_each (id, &event->ids)
			text_printf(out, "%s %" PRIu64, id == event->ids.at ? ", id = {" : ",",
				    *id);
		text_add(out, event->ids.count ? " }, " : ", ");
		attr_describe(event, " = ", out);
		text_add_char(out, '\n');
	}
}

void header_print_group(const struct recording *recording, const struct event *leader,
			struct text *out)
{
	text_add_name(out, leader->group_name ? leader->group_name : "");
	size_t members = recording_group_size(recording, leader);
	for (size_t i = 0; i < members; i++) {
		text_add_char(out, i ? ',' : '{');
		text_add_name(out, recording->events.at[leader->index + i]->name);
	}
	text_add_char(out, '}');
}

static void print_groups(const struct recording *recording, struct text *out)
{
	vec_each (event, &recording->events) {
		if (recording_group_size(recording, *event) < 2)
			continue;
		text_add(out, "# group: ");
		header_print_group(recording, *event, out);
		text_add_char(out, '\n');
	}
}

static void print_pmus(struct cursor c, struct text *out)
{
	AUTO(arena) scratch = { 0 };
	const char *separator = "# pmu mappings: ";
	for (uint32_t count = cursor_u32(&c); count && !c.failed; count--, separator = ", ") {
		uint32_t type = cursor_u32(&c);
		text_add(out, separator);
		text_add_name(out, feature_string(&scratch, &c));
		text_printf(out, " = %" PRIu32, type);
	}
	text_add(out, *separator == '#' ? "# pmu mappings: not available\n" : "\n");
}

/* `pmu` is NULL if the name follows the capabilities. */
static void print_capabilities(struct cursor *c, const char *pmu, struct text *out)
{
	AUTO(arena) scratch = { 0 };
	AUTO(text) list = { 0 };
	for (uint32_t count = cursor_u32(c); count && !c->failed; count--) {
		text_add(&list, list.count ? ", " : "");
		text_add_name(&list, feature_string(&scratch, c));
		text_add_char(&list, '=');
		text_add_name(&list, feature_string(&scratch, c));
	}
	text_add(out, "# ");
	text_add_name(out, pmu ? pmu : feature_string(&scratch, c));
	text_printf(out, " pmu capabilities: %s\n",
		    list.count ? text_string(&list) : "not available");
}

static void print_sample_times(const struct recording *recording, struct text *out)
{
	uint64_t first = recording->first_sample_time, last = recording->last_sample_time;
	text_printf(out, "# time of first sample : %" PRIu64 ".%06" PRIu64 "\n", first / NS_PER_S,
		    first % NS_PER_S / NS_PER_US);
	text_printf(out, "# time of last sample : %" PRIu64 ".%06" PRIu64 "\n", last / NS_PER_S,
		    last % NS_PER_S / NS_PER_US);
	text_printf(out, "# sample duration : %10.3f ms\n", (double)(last - first) / NS_PER_MS);
}

static void print_clock_reference(const struct clock_reference *reference, struct text *out)
{
	static const char *const clocks[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_MONOTONIC] = "monotonic",
		[CLOCK_MONOTONIC_RAW] = "monotonic_raw",
		[CLOCK_BOOTTIME] = "boottime",
		[CLOCK_TAI] = "tai",
	};
	const char *clock = reference->clock < COUNT(clocks) ? clocks[reference->clock] : NULL;
	clock = clock ? clock : "(not found)";
	uint64_t seconds = reference->wall_ns / NS_PER_S;
	uint64_t micros = reference->wall_ns % NS_PER_S / NS_PER_US;
	text_printf(out, "# clockid: %s (%" PRIu32 ")\n# reference time: ", clock,
		    reference->clock);
	header_print_date(seconds, out);
	text_printf(out,
		    ".%06" PRIu64 " = %" PRIu64 ".%06" PRIu64 " (TOD) = %" PRIu64 ".%09" PRIu64
		    " (%s)\n",
		    micros, seconds, micros, reference->clock_ns / NS_PER_S,
		    reference->clock_ns % NS_PER_S, clock);
}

/* The features that nothing but this file needs are read here, as they are stored. */
static void print_stored_feature(enum feature feature, struct cursor c, struct text *out)
{
	switch (feature) {
	case FEATURE_PMU_MAPPINGS:
		print_pmus(c, out);
		break;
	case FEATURE_CLOCKID:
		text_printf(out, "# clockid frequency: %" PRIu64 " MHz\n", cursor_u64(&c) * 1000);
		break;
	case FEATURE_DIR_FORMAT:
		text_printf(out, "# directory data version : %" PRIu64 "\n", cursor_u64(&c));
		break;
	case FEATURE_COMPRESSED:
		cursor_u32(&c); /* version */
		text_printf(out, "# compressed : %s",
			    cursor_u32(&c) == COMPRESSION_ZSTD ? "Zstd" : "Unknown");
		text_printf(out, ", level = %" PRIu32, cursor_u32(&c));
		text_printf(out, ", ratio = %" PRIu32 "\n", cursor_u32(&c));
		break;
	case FEATURE_CPU_PMU_CAPS:
		print_capabilities(&c, "cpu", out);
		break;
	case FEATURE_PMU_CAPS:
		for (uint32_t count = cursor_u32(&c); count && !c.failed; count--)
			print_capabilities(&c, NULL, out);
		break;
	case FEATURE_BRANCH_STACK:
		text_add(out, "# contains samples with branch stack\n");
		break;
	case FEATURE_AUXTRACE:
		text_add(out, "# contains AUX area data (e.g. instruction trace)\n");
		break;
	case FEATURE_STAT:
		text_add(out, "# contains stat data\n");
		break;
	default:
		break;
	}
}

static void print_feature(const struct recording *recording, enum feature feature, struct text *out)
{
	switch (feature) {
	case FEATURE_HOSTNAME:
		print_string("hostname", recording->hostname, out);
		break;
	case FEATURE_OSRELEASE:
		print_string("os release", recording->os_release, out);
		break;
	case FEATURE_VERSION:
		print_string("perf version", recording->version, out);
		break;
	case FEATURE_ARCH:
		print_string("arch", recording->machine, out);
		break;
	case FEATURE_NRCPUS:
		text_printf(out, "# nrcpus online : %" PRIu32 "\n# nrcpus avail : %" PRIu32 "\n",
			    recording->cpus_online, recording->cpus_available);
		break;
	case FEATURE_CPUDESC:
		print_string("cpudesc", recording->cpu_description, out);
		break;
	case FEATURE_CPUID:
		print_string("cpuid", recording->cpu_id, out);
		break;
	case FEATURE_TOTAL_MEM:
		text_printf(out, "# total memory : %" PRIu64 " kB\n", recording->total_memory_kb);
		break;
	case FEATURE_CMDLINE:
		print_command_line(recording, out);
		break;
	case FEATURE_EVENT_DESC:
		print_events(recording, out);
		break;
	case FEATURE_GROUP_DESC:
		print_groups(recording, out);
		break;
	case FEATURE_SAMPLE_TIME:
		print_sample_times(recording, out);
		break;
	case FEATURE_CLOCK_DATA:
		print_clock_reference(&recording->clock_reference, out);
		break;
	default:
		print_stored_feature(
			feature, cursor_over(recording->storage.features[feature], recording->swap),
			out);
	}
}

void header_print(const struct recording *recording, struct text *out)
{
	const struct storage *storage = &recording->storage;
	char captured[32] = "unknown\n";
	ctime_r(&(time_t){ storage->modified }, captured);
	text_printf(out, RULE "# captured on    : %s# header version : 1\n", captured);
	text_printf(out, "# data offset    : %" PRIu64 "\n", storage->data_offset);
	text_printf(out, "# data size      : %" PRIu64 "\n", storage->data_size);
	text_printf(out, "# feat offset    : %" PRIu64 "\n",
		    storage->data_offset + storage->data_size);
	if (storage->is_pipe)
		text_add(out, RULE "#\n");
	AUTO(text) missing = { 0 };
	for (enum feature feature = FEATURE_TRACING_DATA; feature < FEATURE_END; feature++) {
		if (storage->feature_bits & FEATURE_BIT(feature))
			print_feature(recording, feature, out);
		else
			text_printf(&missing, "%s ", feature_name(feature));
	}
	if (!storage->is_pipe)
		text_printf(out, "# missing features: %s\n" RULE "#\n", text_string(&missing));
}
