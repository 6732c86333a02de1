/* perfdata/recording.h: what is known of a recording apart from its records.
 * Everything is in the host's byte order and lives as long as the recording. */
#pragma once

#include <linux/perf_event.h>

#include "arch/arch.h"
#include "base/error.h"
#include "base/table.h"
#include "base/text.h"
#include "base/vec.h"
#include "binary/build_id.h"
#include "perfdata/interpreted.h"

/* One thing that was counted or sampled: one -e. */
struct event {
	size_t index; /* in the recording */
	struct perf_event_attr attr;
	const char *name;
	struct numbers ids; /* of its instances, by CPU and thread */
	const struct tracepoint *tracepoint; /* NULL unless it is one, and its format is known */
	const struct event *leader; /* itself outside a group */
	const char *group_name; /* of a leader; or NULL */
	bool is_captured; /* of a live one: a BPF program copies its stacks */
};

/* Newer perf's --off-cpu has a BPF program write each wait as a sample's raw data. */
static inline bool event_has_raw_waits(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
	       event->attr.sample_type & PERF_SAMPLE_RAW && strcmp(event->name, "offcpu-time") == 0;
}

/* Whether its samples have call chains, once they have been read. */
static inline bool event_has_chains(const struct event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_CALLCHAIN || event_has_raw_waits(event);
}

static inline bool event_has_stacks(const struct event *event)
{
	return event_has_chains(event) || event->attr.sample_type & PERF_SAMPLE_STACK_USER;
}

struct file_id {
	const char *path; /* [kernel.kallsyms] for the kernel */
	struct build_id id;
	bool in_kernel;
};

DEFINE_VEC(events, struct event *)
DEFINE_VEC(file_ids, struct file_id)
DEFINE_NUMBER_TABLE(events_by_id, struct event *)

DEFINE_STRING_TABLE(file_id_indexes, size_t)

/* The time of day at one reading of the samples' clock. */
struct clock_reference {
	uint32_t clock; /* CLOCK_* */
	uint64_t clock_ns, wall_ns;
};

/* How a recording that was read from a file or a pipe is stored. */
struct storage {
	bool is_pipe;
	uint64_t data_offset, data_size;
	int64_t modified; /* in seconds since 1970 */
	uint64_t feature_bits; /* the first 64 */
	struct bytes features[64]; /* by bit, as stored; only the small ones are kept */
	uint64_t tool_record_counts[32]; /* so far, of the types from 64 up, which no sink sees */
};

struct recording {
	struct arena arena;
	struct events events;
	struct events_by_id events_by_id;
	const struct event *adopter; /* takes the samples whose id no event has; or NULL */
	struct file_ids file_ids;
	struct file_id_indexes file_id_indexes; /* by path */
	struct interpreted_lines *interpreted; /* or NULL */
	struct text generated_names; /* as stored; see process/generated_code.h */
	const struct arch *arch; /* NULL if sonde does not know it */
	bool swap; /* raw data and stack copies are not in the host's byte order */
	/* NULL or zero where the recording does not say. */
	const char *hostname, *os_release, *machine, *version;
	struct strings command_line;
	uint32_t cpus_online, cpus_available;
	const char *cpu_description, *cpu_id;
	uint64_t total_memory_kb;
	uint64_t first_sample_time, last_sample_time;
	struct clock_reference clock_reference;
	const char *printk_formats; /* tracefs's file: the strings that tracepoints point at */
	uint8_t long_size; /* in tracepoints' data */
	struct storage storage;
};

/* An empty recording that describes this machine. */
struct recording *recording_new_here(void);
/* A copy that shares only `interpreted`, for a stage that changes attributes, names or formats. */
struct recording *recording_copy(const struct recording *recording);
void recording_free(struct recording *recording); /* accepts NULL */
DEFINE_DROP(recording)

struct event *recording_add_event(struct recording *recording, const char *name,
				  const struct perf_event_attr *attr);
void recording_add_id(struct recording *recording, struct event *event, uint64_t id);
/* Copies `file`. It replaces an earlier one with the same path. */
void recording_add_file_id(struct recording *recording, const struct file_id *file);
/* NULL if the recording has none for `path`. Valid until the next one is added. */
const struct build_id *recording_file_id(const struct recording *recording, const char *path);
/* The number of events in the group that `leader` leads, itself included. */
size_t recording_group_size(const struct recording *recording, const struct event *leader);
