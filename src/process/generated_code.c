#include "process/generated_code.h"

#include <elf.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "process/hotspot.h"
#include "process/places.h"
#include "process/runtimes.h"

#define REST_NS (10 * NS_PER_MS) /* between two readings of a running process's files */
#define SAMPLED_UNIT_BITS 8
#define PYTHON_STUB_PREFIX "py::"

/* As a recording keeps them. */
enum { LACKS_TIMES = 1, LACKS_FRAME_POINTERS = 2 };

DEFINE_NUMBER_TABLE(sampled_units, bool)

struct generated_code {
	bool was_met, has_ended, has_warned;
	bool lacks_times; /* those of `dump` cannot be set against the samples' */
	bool lacks_frame_pointers;
	const struct runtime *runtime; /* or NULL */
	struct hotspot *hotspot; /* of a live JVM; else NULL */
	struct code_loads dump, map;
	struct jit_progress dump_progress, map_progress;

	/* Live. */
	uint64_t next_read_ns;
	uint64_t since; /* when an earlier process with this id ended; or 0 */
	struct sampled_units sampled;

	/* Of a recording. */
	const char *dump_path;
	bool kept_sought, dump_sought, map_sought;
	struct code_loads map_file; /* as it is now, which may be later than `map` */
};

static struct generated_code *code_of(struct image *image)
{
	return image->jit.code = image->jit.code ?: NEW(struct generated_code);
}

void generated_code_free(struct generated_code *code)
{
	if (!code)
		return;
	hotspot_free(code->hotspot);
	code_loads_drop(&code->dump);
	code_loads_drop(&code->map);
	code_loads_drop(&code->map_file);
	sampled_units_drop(&code->sampled);
	free(code);
}

void generated_code_map_dump(struct images *images, struct image *image, const char *path)
{
	if (images->options.live)
		sample_clock_compare(&images->clock);
	else
		code_of(image)->dump_path = arena_strdup(&images->arena, path);
}

static struct hotspot *open_hotspot(struct images *images, uint32_t pid,
				    const struct process *process, struct image *jvm)
{
	const struct mapping *mapping = space_find_image(&process->space, jvm);
	struct binary *bin = image_binary(images, jvm);
	/* The mapping starts at a page, which may be before the segment. */
	uint64_t middle = (mapping->end - mapping->start) / 2, address;
	if (!image_file_address(images, jvm, mapping->offset + middle, &address))
		return hotspot_open(pid, NULL, 0);
	return hotspot_open(pid, bin, mapping->start + middle - address);
}

void generated_code_meet(struct images *images, struct image *image, const struct process *process)
{
	struct generated_code *code = code_of(image);
	if (code->was_met)
		return;
	code->was_met = true;
	struct image *file;
	code->runtime = runtime_of(process, &file);
	if (!images->options.live || !code->runtime || !code->runtime->is_hotspot)
		return;
	code->hotspot = open_hotspot(images, image->jit.pid, process, file);
	code->lacks_frame_pointers = !hotspot_keeps_frame_pointers(code->hotspot);
}

/* A runtime that was not asked for its names has no file. */
static void complain_once(struct generated_code *code, struct error *err)
{
	if (!err || err->kind == ERR_NOT_FOUND || code->has_warned) {
		error_tolerate(err);
		return;
	}
	code->has_warned = true;
	error_warn(err);
}

static struct error *read_live_dump(struct images *images, struct image *image)
{
	struct generated_code *code = image->jit.code;
	int64_t lead;
	AUTO_FD fd = jit_files_open_dump(images->jit_files, image->jit.pid, &lead);
	if (fd < 0)
		return NULL;
	sample_clock_compare(&images->clock);
	size_t known = code->dump.all.count;
	struct error *err = jit_dump_read(fd, &code->dump_progress, &code->dump);
	code->lacks_times |= code->dump_progress.counts_cycles;
	for (size_t i = known; i < code->dump.all.count; i++) {
		uint64_t *time = &code->dump.all.at[i]->time;
		code->lacks_times |=
			!sample_clock_convert(&images->clock, *time - (uint64_t)lead, time);
	}
	return error_wrap(err, "the jitdump file of process %" PRIu32, image->jit.pid);
}

static struct error *read_live_map(struct images *images, struct image *image)
{
	struct generated_code *code = image->jit.code;
	AUTO_FD fd = -1;
	TRY(jit_files_open_map(images->jit_files, image->jit.pid, images->options.force, &fd));
	return jit_map_read(fd, code->since, code->has_ended, &code->map_progress, &code->map);
}

static void read_live(struct images *images, struct image *image)
{
	struct generated_code *code = image->jit.code;
	complain_once(code, read_live_dump(images, image));
	complain_once(code, read_live_map(images, image));
	code->next_read_ns = clock_now_ns() + REST_NS;
}

static bool has_names(const struct generated_code *code)
{
	return code->dump.all.count || code->map.all.count || code->map_file.all.count;
}

static void note_if_nameless(struct images *images, const struct image *image)
{
	const struct generated_code *code = image->jit.code;
	if (code->runtime && !has_names(code) && !images->nameless.runtime) {
		images->nameless.runtime = code->runtime;
		images->nameless.pid = image->jit.pid;
	}
}

void generated_code_end(struct images *images, uint32_t pid, uint64_t time)
{
	struct image *image = images_jit_of(images, pid);
	struct generated_code *code = image ? image->jit.code : NULL;
	if (code && image->was_sampled) {
		bool had_ended = code->has_ended;
		code->has_ended = true;
		if (!had_ended && (images->keeps_generated_names || !has_names(code)))
			read_live(images, image);
		note_if_nameless(images, image);
	}
	jit_files_forget(images->jit_files, pid);
	if (!code)
		return;
	hotspot_free(TAKE(code->hotspot));
	code->was_met = false;
	code->since = time;
	if (!images->keeps_generated_names || !code->sampled.count)
		generated_code_free(TAKE(image->jit.code));
}

static void take_kept(struct images *images, struct image *image)
{
	struct generated_code *code = code_of(image);
	if (code->kept_sought)
		return;
	code->kept_sought = true;
	struct cursor c = cursor_over(text_bytes(&images->recording->generated_names),
				      images->recording->swap);
	while (c.left && !c.failed) {
		uint32_t pid = cursor_u32(&c), flags = cursor_u32(&c);
		struct cursor lists = cursor_part(&c, cursor_u64(&c));
		if (pid != image->jit.pid)
			continue;
		code->lacks_times = flags & LACKS_TIMES;
		code->lacks_frame_pointers = flags & LACKS_FRAME_POINTERS;
		while (code_load_take(&lists, &code->dump))
			continue;
		while (code_load_take(&lists, &code->map))
			continue;
		c.failed |= lists.failed;
		break;
	}
	if (c.failed)
		complain_once(code,
			      error_new(ERR_INVALID,
					"the recording's names of generated code are damaged"));
}

static struct error *open_recorded(const struct images *images, const char *path, int *out)
{
	AUTO_FREE char *whole = memory_printf("%s%s", images->options.search.symfs ?: "", path);
	struct stat file;
	return jit_file_open(
		whole, images->options.force && lstat(whole, &file) == 0 ? file.st_uid : 0, out);
}

static struct error *read_recorded_dump(const struct images *images, struct generated_code *code)
{
	AUTO_FD fd = -1;
	TRY(open_recorded(images, code->dump_path, &fd));
	struct error *err = jit_dump_read(fd, &code->dump_progress, &code->dump);
	const struct perf_event_attr *attr = &images->recording->events.at[0]->attr;
	code->lacks_times = code->dump_progress.counts_cycles || !attr->use_clockid ||
			    attr->clockid != CLOCK_MONOTONIC;
	return error_wrap(err, "%s", code->dump_path);
}

static struct error *read_recorded_map(const struct images *images, struct image *image)
{
	AUTO_FD fd = -1;
	TRY(open_recorded(images, image->identity.path, &fd));
	return jit_map_read(fd, 0, true, &(struct jit_progress){ 0 }, &image->jit.code->map_file);
}

static struct generated_name look_up(const struct generated_code *code, uint64_t address,
				     uint64_t time)
{
	struct code_match dumped =
		code_loads_at(&code->dump, address, code->lacks_times ? UINT64_MAX : time);
	if (code->lacks_times && dumped.has_rival)
		return (struct generated_name){ NULL, true }; /* there is no telling which it was */
	/* A runtime may hold back much of its jitdump file, but writes its map by the line. */
	struct code_match mapped = code_loads_at(&code->map, address, time);
	bool is_overtaken = dumped.load && mapped.load && !dumped.has_later &&
			    strcmp(dumped.load->name, mapped.load->name) != 0 &&
			    (*vec_last(&code->dump.all))->time < time && mapped.has_rival;
	bool may_change = dumped.has_later || mapped.has_later ||
			  (dumped.load && mapped.has_rival && !is_overtaken);
	return (struct generated_name){ is_overtaken || (!dumped.load && !dumped.has_later)
						? mapped.load
						: dumped.load,
					!may_change };
}

static struct generated_name recorded_name(struct images *images, struct image *image,
					   uint64_t address, uint64_t time)
{
	struct generated_code *code = image->jit.code;
	take_kept(images, image);
	if (!code->dump_sought && code->dump_path && !code->dump.all.count &&
	    images->recording->events.count) {
		code->dump_sought = true;
		complain_once(code, read_recorded_dump(images, code));
	}
	struct generated_name name = look_up(code, address, time);
	if (name.load || !name.is_final || code_loads_at(&code->dump, address, UINT64_MAX).load)
		return name;
	if (!code->map_sought) {
		code->map_sought = true;
		complain_once(code, read_recorded_map(images, image));
	}
	name.load = code_loads_at(&code->map_file, address, UINT64_MAX).load;
	return name;
}

struct generated_name generated_code_name(struct images *images, struct image *image,
					  uint64_t address, uint64_t time)
{
	struct generated_code *code = code_of(image);
	time = time ?: UINT64_MAX;
	if (images->options.live) {
		if (clock_now_ns() >= code->next_read_ns)
			read_live(images, image);
		return (struct generated_name){ look_up(code, address, time).load };
	}
	struct generated_name name = recorded_name(images, image, address, time);
	if (!images->nameless.runtime) {
		note_if_nameless(images, image);
		if (images->nameless.runtime)
			runtime_hint(code->runtime, image->jit.pid);
	}
	return name;
}

/* Under -X perf, Python calls each function through a stub. On x86-64 the first releases' stub
 * keeps no frame pointer, but moves the stack pointer around the call. It is known by its size,
 * with or without endbr64. NULL for any other code. */
static const struct rule *python_stub_rule(struct images *images, struct image *image,
					   uint64_t address)
{
	enum { STUB_SIZE = 11, ENDBR_SIZE = 4, CALL_FROM_END = 7, RETURN_FROM_END = 1 };
	const struct arch *arch = images->recording->arch;
	struct generated_code *code = image->jit.code;
	const struct code_load_list *known = &code->map.all;
	if (!arch || arch->elf_machine != EM_X86_64 || code->runtime ||
	    (known->count && !starts_with(known->at[0]->name, PYTHON_STUB_PREFIX)))
		return NULL;
	if (known->count && !code_loads_at(&code->map, address, UINT64_MAX).load)
		code->next_read_ns = 0; /* a rule is kept, so it cannot wait for the next reading */
	const struct code_load *stub = generated_code_name(images, image, address, 0).load;
	if (!stub || !starts_with(stub->name, PYTHON_STUB_PREFIX) ||
	    (stub->size != STUB_SIZE && stub->size != STUB_SIZE + ENDBR_SIZE))
		return NULL;
	static const struct rule in_call = { RULE_CALL, .cfa = { .reg = 7, .offset = 16 },
					     .return_address = { SAVE_AT_OFFSET, .number = -8 } };
	uint64_t from_end = stub->start + stub->size - address;
	return from_end <= CALL_FROM_END && from_end > RETURN_FROM_END
		       ? &in_call
		       : rule_of_kind(RULE_AS_AT_ENTRY);
}

struct generated_rule generated_code_rule(struct images *images, struct image *image,
					  uint64_t address)
{
	struct generated_code *code = code_of(image);
	if (code->hotspot)
		return (struct generated_rule){ hotspot_rule(code->hotspot, address) };
	if (!images->options.live)
		take_kept(images, image);
	enum rule_kind kind = code->lacks_frame_pointers ? RULE_UNKNOWN : RULE_FRAME_POINTER;
	return (struct generated_rule){ python_stub_rule(images, image, address)
						?: rule_of_kind(kind),
					true };
}

void generated_code_note_sample(struct images *images, struct image *image, uint64_t address)
{
	struct generated_code *code = code_of(image);
	code->has_ended = false;
	if (!images->keeps_generated_names)
		return;
	sampled_units_insert(&code->sampled, address >> SAMPLED_UNIT_BITS, NULL);
	if (images->clock.pairs.count)
		sample_clock_compare(&images->clock);
}

static void put_sampled(const struct code_loads *loads, const struct numbers *units,
			struct text *out)
{
	vec_each (each, &loads->all) {
		const struct code_load *load = *each;
		size_t next = PARTITION_POINT(i, units->count,
					      units->at[i] < load->start >> SAMPLED_UNIT_BITS);
		/* The last one tells up to when the file is complete. */
		if (each == vec_last(&loads->all) ||
		    (next < units->count &&
		     units->at[next] <= (load->start + load->size) >> SAMPLED_UNIT_BITS))
			code_load_put(load, out);
	}
	text_add_char(out, '\0');
}

static void put_process(struct generated_code *code, uint32_t pid, struct text *out)
{
	AUTO(numbers) units = { 0 };
	table_each (entry, &code->sampled)
		vec_push(&units, entry->key);
	numbers_sort(&units);
	AUTO(text) lists = { 0 };
	put_sampled(&code->dump, &units, &lists);
	put_sampled(&code->map, &units, &lists);
	const uint32_t head[] = { pid,
				  (code->lacks_times ? LACKS_TIMES : 0) |
					  (code->lacks_frame_pointers ? LACKS_FRAME_POINTERS : 0) };
	text_add_bytes(out, head, sizeof head);
	text_add_bytes(out, &(uint64_t){ lists.count }, sizeof(uint64_t));
	text_add_bytes(out, lists.at, lists.count);
}

void generated_code_keep(struct images *images, struct recording *recording)
{
	struct text *kept = &recording->generated_names;
	kept->count = 0;
	vec_each (each, &images->jits) {
		struct image *image = *each;
		struct generated_code *code = image->jit.code;
		if (!code || !code->sampled.count)
			continue;
		if (!code->has_ended)
			read_live(images, image);
		if (has_names(code) || code->lacks_frame_pointers)
			put_process(code, image->jit.pid, kept);
	}
}

struct generated_files generated_code_files(struct image *image)
{
	const struct generated_code *code = code_of(image);
	return (struct generated_files){ code->dump_sought ? code->dump_path : NULL,
					 code->map_sought,
					 code->dump.all.count || code->map.all.count };
}

void generated_code_hint(struct images *images)
{
	vec_each (each, &images->jits) {
		const struct generated_code *code = (*each)->jit.code;
		if (!code || !code->runtime || code->has_ended || has_names(code))
			continue;
		read_live(images, *each);
		note_if_nameless(images, *each);
	}
	if (images->nameless.runtime)
		runtime_hint(images->nameless.runtime, images->nameless.pid);
}
