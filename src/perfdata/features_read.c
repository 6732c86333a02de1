#include "perfdata/attr.h"
#include "perfdata/features.h"
#include "perfdata/tracing_data.h"

#define MAX_KEPT_SIZE ((size_t)64 << 10)

const char *feature_string(struct arena *arena, struct cursor *c)
{
	struct bytes stored = cursor_bytes(c, cursor_u32(c));
	return stored.at ? arena_strndup(arena, (const char *)stored.at, stored.size) : "";
}

static void read_file_ids(struct recording *recording, struct cursor *c)
{
	while (c->left && !c->failed) {
		struct perf_event_header header =
			stored_header((struct bytes){ c->at, c->left }, c->swap);
		struct cursor entry = cursor_part(c, header.size);
		cursor_take(&entry, RECORD_HEADER_SIZE + sizeof(uint32_t), 1); /* and the pid */
		struct bytes id = cursor_bytes(&entry, BUILD_ID_MAX_SIZE);
		uint8_t size = cursor_u8(&entry);
		cursor_take(&entry, 3, 1);
		const char *path = cursor_string(&entry);
		c->failed |= entry.failed;
		if (header.misc & BUILD_ID_HAS_SIZE)
			id.size = MIN(id.size, size);
		unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
		bool in_guest = mode == PERF_RECORD_MISC_GUEST_KERNEL ||
				mode == PERF_RECORD_MISC_GUEST_USER;
		if (!c->failed && !in_guest)
			recording_add_file_id(recording,
					      &(struct file_id){ path, build_id_from(id),
								 mode == PERF_RECORD_MISC_KERNEL });
	}
}

static void read_command_line(struct recording *recording, struct cursor *c)
{
	recording->command_line.count = 0;
	for (uint32_t count = cursor_u32(c); count && !c->failed; count--)
		vec_push(&recording->command_line, feature_string(&recording->arena, c));
}

static void read_event_names(struct recording *recording, struct cursor *c)
{
	uint32_t count = cursor_u32(c), attr_size = cursor_u32(c);
	for (size_t i = 0; i < count && !c->failed; i++) {
		cursor_take(c, attr_size, 1);
		uint32_t id_count = cursor_u32(c);
		const char *name = feature_string(&recording->arena, c);
		struct cursor ids = cursor_part(c, (uint64_t)id_count * sizeof(uint64_t));
		struct event **event =
			events_by_id_find(&recording->events_by_id, cursor_u64(&ids));
		if (!event && count == recording->events.count)
			event = &recording->events.at[i];
		if (event && *name)
			(*event)->name = name;
	}
}

/* Groups come in order, and their members follow their leaders. */
static void read_groups(struct recording *recording, struct cursor *c)
{
	size_t ungrouped = 0;
	for (uint32_t count = cursor_u32(c); count && !c->failed; count--) {
		const char *name = feature_string(&recording->arena, c);
		size_t first = cursor_u32(c), members = cursor_u32(c);
		c->failed |=
			!members || first < ungrouped || first + members > recording->events.count;
		if (c->failed)
			return;
		struct event *leader = recording->events.at[first];
		leader->group_name = strcmp(name, "{anon_group}") == 0 ? NULL : name;
		for (ungrouped = first; ungrouped < first + members; ungrouped++)
			recording->events.at[ungrouped]->leader = leader;
	}
}

static void read_clock_reference(struct clock_reference *reference, struct cursor *c)
{
	cursor_u32(c); /* version */
	reference->clock = cursor_u32(c);
	reference->wall_ns = cursor_u64(c);
	reference->clock_ns = cursor_u64(c);
}

static const char **string_of(struct recording *recording, uint64_t feature)
{
	const char **const strings[] = {
		[FEATURE_HOSTNAME] = &recording->hostname,
		[FEATURE_OSRELEASE] = &recording->os_release,
		[FEATURE_VERSION] = &recording->version,
		[FEATURE_ARCH] = &recording->machine,
		[FEATURE_CPUDESC] = &recording->cpu_description,
		[FEATURE_CPUID] = &recording->cpu_id,
	};
	return feature < COUNT(strings) ? strings[feature] : NULL;
}

static void keep(struct recording *recording, uint64_t feature, struct bytes data)
{
	struct storage *storage = &recording->storage;
	if (feature >= COUNT(storage->features) || feature == FEATURE_END)
		return;
	storage->feature_bits |= FEATURE_BIT(feature);
	if (data.size && data.size <= MAX_KEPT_SIZE && !storage->features[feature].size)
		storage->features[feature] =
			(struct bytes){ arena_copy(&recording->arena, data.at, data.size, 1),
					data.size };
}

struct error *feature_read(struct recording *recording, uint64_t feature, struct bytes data)
{
	keep(recording, feature, data);
	if (!data.size)
		return NULL;
	struct cursor c = cursor_over(data, recording->swap);
	switch (feature) {
	case FEATURE_TRACING_DATA:
		return tracing_data_read(recording, data);
	case FEATURE_BUILD_ID:
		read_file_ids(recording, &c);
		break;
	case FEATURE_GENERATED_NAMES:
		text_add_bytes(&recording->generated_names, data.at, data.size);
		break;
	case FEATURE_NRCPUS:
		recording->cpus_available = cursor_u32(&c);
		recording->cpus_online = cursor_u32(&c);
		break;
	case FEATURE_TOTAL_MEM:
		recording->total_memory_kb = cursor_u64(&c);
		break;
	case FEATURE_CMDLINE:
		read_command_line(recording, &c);
		break;
	case FEATURE_EVENT_DESC:
		read_event_names(recording, &c);
		break;
	case FEATURE_GROUP_DESC:
		read_groups(recording, &c);
		break;
	case FEATURE_SAMPLE_TIME:
		recording->first_sample_time = cursor_u64(&c);
		recording->last_sample_time = cursor_u64(&c);
		break;
	case FEATURE_CLOCK_DATA:
		read_clock_reference(&recording->clock_reference, &c);
		break;
	default:
		if (string_of(recording, feature))
			*string_of(recording, feature) = feature_string(&recording->arena, &c);
	}
	if (!c.failed)
		return NULL;
	struct error *err = error_new(ERR_INVALID, "the recording's %s section is damaged",
				      feature_name((enum feature)feature));
	/* No result depends on the others, and some recorders have their own idea of them. */
	if (feature == FEATURE_BUILD_ID || feature == FEATURE_EVENT_DESC || feature == FEATURE_ARCH)
		return err;
	error_tolerate(err);
	return NULL;
}

const char *feature_name(enum feature feature)
{
#define NAME(feature) [FEATURE_##feature] = #feature
	static const char *const names[FEATURE_END] = {
		NAME(TRACING_DATA),  NAME(BUILD_ID),	  NAME(HOSTNAME),
		NAME(OSRELEASE),     NAME(VERSION),	  NAME(ARCH),
		NAME(NRCPUS),	     NAME(CPUDESC),	  NAME(CPUID),
		NAME(TOTAL_MEM),     NAME(CMDLINE),	  NAME(EVENT_DESC),
		NAME(CPU_TOPOLOGY),  NAME(NUMA_TOPOLOGY), NAME(BRANCH_STACK),
		NAME(PMU_MAPPINGS),  NAME(GROUP_DESC),	  NAME(AUXTRACE),
		NAME(STAT),	     NAME(CACHE),	  NAME(SAMPLE_TIME),
		NAME(MEM_TOPOLOGY),  NAME(CLOCKID),	  NAME(DIR_FORMAT),
		NAME(BPF_PROG_INFO), NAME(BPF_BTF),	  NAME(COMPRESSED),
		NAME(CPU_PMU_CAPS),  NAME(CLOCK_DATA),	  NAME(HYBRID_TOPOLOGY),
		NAME(PMU_CAPS),
	};
	return names[feature];
}
