/* perfdata/format.h: the numbers and layout of perf.data that the kernel's header does not give.
 *
 * A file:  header | ids | attributes | spare features | records | feature table | features
 * A pipe:  short header | records, the first of which hold the attributes and features */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "base/text.h"

#define FORMAT_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" on a little-endian machine */
#define FORMAT_OLD_MAGIC "PERFFILE"
/* Starts sonde's copy of the features, in the gap that perf ignores: "SONDEFT1". */
#define FORMAT_SPARE_MAGIC UINT64_C(0x31544645444e4f53)

/* Starts the interpreted frames of a sample, after its last field: "SIF1". */
#define FORMAT_INTERPRETED_MAGIC UINT32_C(0x31464953)

#define PIPE_HEADER_SIZE 16
#define OLD_FILE_HEADER_SIZE 72 /* without feature bits */
#define FILE_HEADER_SIZE 104
#define RECORD_HEADER_SIZE 8
#define RECORD_MAX_SIZE UINT16_MAX
#define NAME_ALIGNMENT 64
#define BUILD_ID_HAS_SIZE (1 << 15) /* in the `misc` of a build id's entry */

struct file_section {
	uint64_t offset, size;
};

/* Records that the recorder makes, not the kernel. */
enum tool_record {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
};

#define FIRST_TOOL_RECORD RECORD_ATTR
#define EVENT_UPDATE_NAME 2
#define COMPRESSION_ZSTD 1

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEM,
	FEATURE_CMDLINE,
	FEATURE_EVENT_DESC,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUP_DESC,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHE,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEM_TOPOLOGY,
	FEATURE_CLOCKID,
	FEATURE_DIR_FORMAT,
	FEATURE_BPF_PROG_INFO,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	FEATURE_END, /* in a pipe, marks the last */
};

/* sonde's own, far from those that perf may add. */
#define FEATURE_GENERATED_NAMES 63

#define FEATURE_BIT(feature) (UINT64_C(1) << (feature))

/* The header that starts `bytes`; its size is 0 if they are too few. */
__attribute__((always_inline)) static inline struct perf_event_header
stored_header(struct bytes bytes, bool swap)
{
	struct perf_event_header header;
	if (!swap && bytes.size >= sizeof header) {
		memcpy(&header, bytes.at, sizeof header);
		return header;
	}
	struct cursor c = cursor_over(bytes, swap);
	header.type = cursor_u32(&c);
	header.misc = cursor_u16(&c);
	header.size = cursor_u16(&c);
	return header;
}

/* Files are written in the host's byte order. */
static inline void put_u16(struct text *out, uint16_t value)
{
	text_add_bytes(out, &value, sizeof value);
}

static inline void put_u32(struct text *out, uint32_t value)
{
	text_add_bytes(out, &value, sizeof value);
}

static inline void put_u64(struct text *out, uint64_t value)
{
	text_add_bytes(out, &value, sizeof value);
}

/* The string and at least one zero, up to a multiple of `alignment` bytes. */
static inline void put_padded(struct text *out, const char *string, size_t alignment)
{
	size_t size = strlen(string);
	text_add_bytes(out, string, size);
	text_add_repeated(out, '\0', alignment - size % alignment);
}

/* Starts a record. Give the result to record_end. */
static inline size_t record_begin(struct text *out, uint32_t type, uint16_t misc)
{
	put_u32(out, type);
	put_u16(out, misc);
	put_u16(out, 0);
	return out->count - RECORD_HEADER_SIZE;
}

/* Fills in the record's size; if it is too large, takes the record back and returns false. */
static inline bool record_end(struct text *out, size_t start)
{
	if (out->count - start > RECORD_MAX_SIZE) {
		out->count = start;
		return false;
	}
	uint16_t size = (uint16_t)(out->count - start);
	memcpy(out->at + start + RECORD_HEADER_SIZE - sizeof size, &size, sizeof size);
	return true;
}
