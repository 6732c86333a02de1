#include "perfdata/recording.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "perfdata/tracepoint.h"

struct recording *recording_new_here(void)
{
	struct recording *recording = NEW(struct recording);
	struct utsname system = { 0 };
	uname(&system);
	recording->interpreted = interpreted_lines_new();
	recording->arch = arch_host();
	recording->hostname = arena_strdup(&recording->arena, system.nodename);
	recording->os_release = arena_strdup(&recording->arena, system.release);
	recording->machine = arena_strdup(&recording->arena, system.machine);
	recording->version = "sonde " SONDE_VERSION;
	recording->cpus_online = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
	recording->cpus_available = (uint32_t)sysconf(_SC_NPROCESSORS_CONF);
	recording->total_memory_kb =
		(uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 1024;
	recording->long_size = sizeof(long);
	return recording;
}

static void copy_events(const struct recording *from, struct recording *to)
{
	vec_each (old, &from->events) {
		struct event *event = recording_add_event(to, (*old)->name, &(*old)->attr);
		event->group_name = arena_strdup(&to->arena, (*old)->group_name);
		vec_each (id, &(*old)->ids)
			recording_add_id(to, event, *id);
		const struct tracepoint *tracepoint = (*old)->tracepoint;
		if (tracepoint)
			error_tolerate(tracepoint_parse(to, tracepoint->group, tracepoint->format,
							&event->tracepoint));
	}
	vec_each (old, &from->events)
		to->events.at[(*old)->index]->leader = to->events.at[(*old)->leader->index];
}

struct recording *recording_copy(const struct recording *recording)
{
	struct recording *copy = NEW(struct recording);
	struct arena *arena = &copy->arena;
	copy->interpreted = interpreted_lines_share(recording->interpreted);
	text_add_bytes(&copy->generated_names, recording->generated_names.at,
		       recording->generated_names.count);
	copy->arch = recording->arch;
	copy->swap = recording->swap;
	copy->hostname = arena_strdup(arena, recording->hostname);
	copy->os_release = arena_strdup(arena, recording->os_release);
	copy->machine = arena_strdup(arena, recording->machine);
	copy->version = arena_strdup(arena, recording->version);
	copy->cpus_online = recording->cpus_online;
	copy->cpus_available = recording->cpus_available;
	copy->cpu_description = arena_strdup(arena, recording->cpu_description);
	copy->cpu_id = arena_strdup(arena, recording->cpu_id);
	copy->total_memory_kb = recording->total_memory_kb;
	copy->first_sample_time = recording->first_sample_time;
	copy->last_sample_time = recording->last_sample_time;
	copy->clock_reference = recording->clock_reference;
	copy->printk_formats = arena_strdup(arena, recording->printk_formats);
	copy->long_size = recording->long_size;
	vec_each (word, &recording->command_line)
		vec_push(&copy->command_line, arena_strdup(arena, *word));
	vec_each (file, &recording->file_ids)
		recording_add_file_id(copy, file);
	copy_events(recording, copy);
	return copy;
}

void recording_free(struct recording *recording)
{
	if (!recording)
		return;
	vec_each (event, &recording->events)
		numbers_drop(&(*event)->ids);
	events_drop(&recording->events);
	events_by_id_drop(&recording->events_by_id);
	file_ids_drop(&recording->file_ids);
	file_id_indexes_drop(&recording->file_id_indexes);
	interpreted_lines_free(recording->interpreted);
	text_drop(&recording->generated_names);
	strings_drop(&recording->command_line);
	arena_drop(&recording->arena);
	free(recording);
}

struct event *recording_add_event(struct recording *recording, const char *name,
				  const struct perf_event_attr *attr)
{
	struct event *event = ARENA_NEW(&recording->arena, struct event);
	event->index = recording->events.count;
	event->attr = *attr;
	event->name = arena_strdup(&recording->arena, name);
	event->leader = event;
	vec_push(&recording->events, event);
	return event;
}

void recording_add_id(struct recording *recording, struct event *event, uint64_t id)
{
	vec_push(&event->ids, id);
	events_by_id_insert(&recording->events_by_id, id, NULL)->value = event;
}

void recording_add_file_id(struct recording *recording, const struct file_id *file)
{
	struct file_id copy = *file;
	bool added;
	struct file_id_indexes_entry *entry =
		file_id_indexes_insert(&recording->file_id_indexes, file->path, &added);
	if (added) {
		entry->key = arena_strdup(&recording->arena, file->path);
		entry->value = recording->file_ids.count;
		vec_grow_to(&recording->file_ids, entry->value + 1);
	}
	copy.path = entry->key;
	recording->file_ids.at[entry->value] = copy;
}

const struct build_id *recording_file_id(const struct recording *recording, const char *path)
{
	const size_t *index = file_id_indexes_find(&recording->file_id_indexes, path);
	return index ? &recording->file_ids.at[*index].id : NULL;
}

size_t recording_group_size(const struct recording *recording, const struct event *leader)
{
	size_t end = leader->index + 1;
	while (end < recording->events.count && recording->events.at[end]->leader == leader)
		end++;
	return end - leader->index;
}
