#include "kernel/existing.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/log.h"
#include "base/maps.h"
#include "base/words.h"
#include "binary/kernel_files.h"
#include "kernel/moved_text.h"
#include "kernel/system_files.h"

#define NO_ID UINT32_MAX

DEFINE_VEC(maps_lines, struct maps_line)
DEFINE_STRING_TABLE(module_paths, const char *)

void existing_drop(struct existing *existing)
{
	arena_drop(&existing->arena);
	free(existing->records.at);
	*existing = (struct existing){ 0 };
}

static struct record *add_record(struct existing *existing, uint32_t type, uint16_t misc,
				 uint32_t pid, uint32_t tid)
{
	vec_push(&existing->records,
		 (struct record){ .type = type, .misc = misc, .pid = pid, .tid = tid });
	return vec_last(&existing->records);
}

static void add_kernel_mapping(struct existing *existing, struct record_mmap mapping)
{
	bool identified = mapping.build_id.size > 0;
	mapping.pid = NO_ID;
	mapping.prot = PROT_READ | PROT_EXEC;
	add_record(existing, identified ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP,
		   PERF_RECORD_MISC_KERNEL | (identified ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0),
		   NO_ID, 0)
		->mmap = mapping;
}

/* Readers relocate the kernel by one symbol, named after "[kernel.kallsyms]". It comes early in
 * kallsyms, which takes the kernel a tenth of a second to print whole. */
static const char *find_text_start(FILE *file, uint64_t *address)
{
	const char *found = NULL;
	for (char line[1024]; fgets(line, sizeof line, file);) {
		uint64_t here = strtoull(line, NULL, 16);
		bool is_text = ends_with(line, " _text\n");
		if (found && here != *address)
			break;
		if (is_text || ends_with(line, " _stext\n")) {
			*address = here;
			found = is_text ? "_text" : "_stext";
			if (is_text || !here)
				break;
		}
	}
	return found;
}

/* From the line "START-LAST : Kernel code"; 0 if it is missing or hidden. */
static uint64_t kernel_code_size(struct arena *scratch)
{
	char *rest = system_text(scratch, "/proc/iomem");
	for (char *line; rest && (line = next_line(&rest));) {
		if (!ends_with(line, ": Kernel code"))
			continue;
		uint64_t start = next_number(&line, 16), last = next_number(&line, 16);
		return last > start ? last - start + 1 : 0;
	}
	return 0;
}

/* Each line of modules.dep starts with "PATH:". */
static void read_module_paths(struct arena *scratch, struct module_paths *out)
{
	struct utsname system;
	uname(&system);
	const char *folder = arena_printf(scratch, "/lib/modules/%s", system.release);
	char *rest = system_text(scratch, "%s/modules.dep", folder);
	for (char *line; rest && (line = next_line(&rest));) {
		const char *path = strsep(&line, ":"), *name = module_name(scratch, path);
		module_paths_insert(out, name, NULL)->value =
			path[0] == '/' ? path : arena_printf(scratch, "%s/%s", folder, path);
	}
}

/* A module's mapping starts at its .text. On s390x, tables that the kernel made come before that.
 */
static uint64_t module_text_start(struct arena *scratch, const char *name, uint64_t base)
{
	const char *text = system_text(scratch, "/sys/module/%s/sections/.text", name);
	return MAX(base, text ? strtoull(text, NULL, 16) : 0);
}

/* Each line reads "NAME SIZE USERS DEPENDANTS STATE ADDRESS". */
static void add_modules(struct existing *existing, struct arena *scratch)
{
	char *rest = system_text(scratch, "/proc/modules");
	if (!rest || !*rest)
		return;
	AUTO(module_paths) paths = { 0 };
	read_module_paths(scratch, &paths);
	for (char *line; (line = next_line(&rest));) {
		const char *name = strsep(&line, " "), *address = line ? strstr(line, " 0x") : NULL;
		uint64_t start = address ? strtoull(address, NULL, 16) : 0;
		if (!start)
			continue;
		const char *const *path = module_paths_find(&paths, name);
		add_kernel_mapping(
			existing,
			(struct record_mmap){
				.start = module_text_start(scratch, name, start),
				.size = next_number(&line, 10),
				.build_id = running_kernel_build_id(name),
				.path = path ? arena_strdup(&existing->arena, *path)
					     : arena_printf(&existing->arena, "[%s]", name) });
	}
}

static int compare_starts(const struct record *a, const struct record *b)
{
	return COMPARE(a->mmap.start, b->mmap.start);
}

DEFINE_SORT(sort_by_start, struct record, compare_starts)

/* A module's size counts its data too, which lies elsewhere, and the kernel's may be unknown:
 * each mapping ends where the next one starts, at the latest. */
static void cut_overlaps(struct record *records, size_t count)
{
	struct record_mmap *kernel = &records[0].mmap;
	sort_by_start(records + 1, count - 1);
	for (size_t i = 1; i < count; i++) {
		struct record_mmap *module = &records[i].mmap;
		if (module->start > kernel->start)
			kernel->size = MIN(kernel->size, module->start - kernel->start);
		else
			module->size = MIN(module->size, kernel->start - module->start);
		if (i + 1 < count)
			module->size = MIN(module->size, records[i + 1].mmap.start - module->start);
	}
}

void existing_add_kernel(struct existing *existing)
{
	AUTO(arena) scratch = { 0 };
	uint64_t start = 0, size = kernel_code_size(&scratch);
	const char *symbol = NULL;
	FILE *kallsyms = fopen("/proc/kallsyms", "re");
	if (kallsyms) {
		symbol = find_text_start(kallsyms, &start);
		fclose(kallsyms);
	}
	if (!kallsyms)
		log_warning(
			"cannot read /proc/kallsyms, so the kernel's functions may have no names: %s",
			strerror(errno));
	else if (!start)
		log_warning(
			"kernel.kptr_restrict hides the kernel's addresses, so its functions may have no names");
	size_t first = existing->records.count;
	add_kernel_mapping(
		existing,
		(struct record_mmap){ .start = start,
				      .size = size && start ? size : UINT64_MAX - start,
				      .offset = start,
				      .build_id = running_kernel_build_id(NULL),
				      .path = arena_printf(&existing->arena, "[kernel.kallsyms]%s",
							   symbol ? symbol : "_text") });
	add_modules(existing, &scratch);
	cut_overlaps(existing->records.at + first, existing->records.count - first);
}

void existing_add_name(struct existing *existing, uint32_t pid, uint32_t tid, const char *name)
{
	add_record(existing, PERF_RECORD_COMM, 0, pid, tid)->comm =
		(struct record_comm){ pid, tid, arena_strdup(&existing->arena, name) };
}

static void restore_moved_text(uint32_t pid, struct maps_lines *lines)
{
	vec_each (line, lines) {
		if (!(line->prot & PROT_EXEC))
			continue;
		bool is_restored = line > lines->at && moved_text_restore(pid, line - 1, line);
		if (!is_restored && line < vec_last(lines))
			moved_text_restore(pid, line + 1, line);
	}
}

static void add_mappings(struct existing *existing, uint32_t pid, bool with_data)
{
	AUTO(text) maps = { 0 };
	error_tolerate(process_maps(pid, &maps));
	char *rest = text_string(&maps);
	AUTO(maps_lines) lines = { 0 };
	for (struct maps_line line; maps_next(&rest, &line);)
		vec_push(&lines, line);
	restore_moved_text(pid, &lines);
	vec_each (each, &lines) {
		struct maps_line line = *each;
		bool is_code = line.prot & PROT_EXEC;
		if (!is_code && !with_data)
			continue;
		bool is_anonymous = !*line.path || starts_with(line.path, "[anon:");
		struct record_mmap mapping = {
			.pid = pid,
			.tid = pid,
			.start = line.start,
			.size = line.end - line.start,
			.offset = line.offset,
			.major = line.major,
			.minor = line.minor,
			.inode = line.inode,
			.prot = line.prot,
			.flags = line.flags,
			.path = is_anonymous ? "//anon" : arena_strdup(&existing->arena, line.path),
		};
		struct stat file;
		if (existing->tells_versions && line.inode && stat(line.path, &file) == 0)
			mapping.inode_generation = hash_pair((uint64_t)file.st_mtim.tv_sec,
							     (uint64_t)file.st_mtim.tv_nsec);
		add_record(existing, PERF_RECORD_MMAP2,
			   PERF_RECORD_MISC_USER | (is_code ? 0 : PERF_RECORD_MISC_MMAP_DATA), pid,
			   pid)
			->mmap = mapping;
	}
}

static void add_thread(struct existing *existing, uint32_t pid, uint32_t tid)
{
	AUTO(arena) scratch = { 0 };
	const char *name = system_text(&scratch, "/proc/%u/task/%u/comm", pid, tid);
	if (!name)
		return;
	uint32_t parent = tid == pid ? (uint32_t)thread_status_number(pid, "PPid") : pid;
	/* The flag says that the child does not start with its parent's mappings. */
	add_record(existing, PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, pid, tid)->task =
		(struct record_task){ pid, parent, tid, parent };
	existing_add_name(existing, pid, tid, name);
}

void existing_add_process(struct existing *existing, uint32_t pid, bool with_data)
{
	AUTO_FREE char *folder = memory_printf("/proc/%u/task", pid);
	AUTO(numbers) tids = { 0 };
	folder_numbers(folder, &tids);
	add_thread(existing, pid, pid);
	add_mappings(existing, pid, with_data);
	vec_each (tid, &tids) {
		if (*tid != pid)
			add_thread(existing, pid, (uint32_t)*tid);
	}
}
