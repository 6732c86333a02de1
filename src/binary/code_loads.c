/* Loads overlap at will. Each is filed under its size, rounded up to a power of two, and its start
 * in units of that size. So those that cover an address are in two buckets of each size. */
#include "binary/code_loads.h"

#include "base/vec.h"

#define SMALLEST_CLASS 6
/* How many loads of one bucket a look-up passes, at most. */
#define MOST_STEPS 100000

static uint64_t bucket_of(unsigned size_class, uint64_t unit)
{
	return unit << SMALLEST_CLASS | size_class;
}

static int compare_lines(const struct code_line *a, const struct code_line *b)
{
	return COMPARE(a->offset, b->offset);
}

DEFINE_SORT(sort_lines, struct code_line, compare_lines)

void code_loads_add(struct code_loads *loads, struct code_load load)
{
	if (!load.size || load.size > UINT32_MAX || load.start + load.size < load.start ||
	    !*load.name)
		return;
	load.name = arena_strdup(&loads->arena, load.name);
	if (load.lines.count) {
		load.lines.at = ARENA_COPY(&loads->arena, load.lines.at, load.lines.count);
		sort_lines(load.lines.at, load.lines.count);
	} else {
		load.lines.at = NULL;
	}
	vec_each (line, &load.lines) {
		bool added;
		struct code_file_names_entry *entry =
			code_file_names_insert(&loads->files, line->file, &added);
		if (added)
			entry->key = arena_strdup(&loads->arena, line->file);
		line->file = entry->key;
	}
	unsigned size_class = SMALLEST_CLASS;
	while (UINT64_C(1) << size_class < load.size)
		size_class++;
	loads->size_classes |= UINT64_C(1) << size_class;
	struct code_load_buckets_entry *bucket = code_load_buckets_insert(
		&loads->buckets, bucket_of(size_class, load.start >> size_class), NULL);
	load.number = loads->all.count;
	load.earlier = bucket->value;
	vec_push(&loads->all, ARENA_COPY(&loads->arena, &load, 1));
	bucket->value = *vec_last(&loads->all);
}

void code_loads_drop(struct code_loads *loads)
{
	code_load_list_drop(&loads->all);
	code_load_buckets_drop(&loads->buckets);
	code_file_names_drop(&loads->files);
	arena_drop(&loads->arena);
	*loads = (struct code_loads){ 0 };
}

static void search_bucket(const struct code_load *load, uint64_t address, uint64_t time,
			  struct code_match *match)
{
	for (size_t steps = 0; load && steps < MOST_STEPS; load = load->earlier, steps++) {
		if (address - load->start >= load->size)
			continue;
		if (load->time > time) {
			match->has_later = true;
			continue;
		}
		match->has_rival |= match->load && strcmp(match->load->name, load->name) != 0;
		if (!match->load || load->number > match->load->number)
			match->load = load;
		else if (match->has_rival)
			return;
	}
}

struct code_match code_loads_at(const struct code_loads *loads, uint64_t address, uint64_t time)
{
	struct code_match match = { 0 };
	for (uint64_t classes = loads->size_classes; classes; classes &= classes - 1) {
		unsigned size_class = (unsigned)__builtin_ctzll(classes);
		for (uint64_t back = 0; back < 2; back++) {
			const struct code_load *const *latest = code_load_buckets_find(
				&loads->buckets,
				bucket_of(size_class, (address >> size_class) - back));
			if (latest)
				search_bucket(*latest, address, time, &match);
		}
	}
	return match;
}

const struct code_line *code_load_line_at(const struct code_load *load, uint64_t address)
{
	const struct code_line *lines = load->lines.at;
	size_t after =
		PARTITION_POINT(i, load->lines.count, lines[i].offset <= address - load->start);
	return after && lines[after - 1].line && *lines[after - 1].file ? &lines[after - 1] : NULL;
}

void code_load_put(const struct code_load *load, struct text *out)
{
	text_add_uleb(out, load->size);
	text_add_uleb(out, load->start);
	text_add_uleb(out, load->time);
	text_add_bytes(out, load->name, strlen(load->name) + 1);
	text_add_uleb(out, load->lines.count);
	vec_each (line, &load->lines) {
		bool has_file = line == load->lines.at || line[-1].file != line->file;
		text_add_uleb(out, line->offset);
		text_add_uleb(out, (uint64_t)line->line << 1 | has_file);
		if (has_file)
			text_add_bytes(out, line->file, strlen(line->file) + 1);
	}
}

bool code_load_take(struct cursor *c, struct code_loads *loads)
{
	struct code_load load = { .size = cursor_uleb(c) };
	if (!load.size)
		return false;
	load.start = cursor_uleb(c);
	load.time = cursor_uleb(c);
	load.name = cursor_string(c);
	AUTO(code_lines) lines = { 0 };
	const char *file = "";
	for (uint64_t count = cursor_uleb(c); count && !c->failed; count--) {
		uint64_t offset = cursor_uleb(c), line = cursor_uleb(c);
		if (line & 1)
			file = cursor_string(c);
		vec_push(&lines,
			 (struct code_line){ (uint32_t)offset, (uint32_t)(line >> 1), file });
	}
	load.lines = lines;
	if (!c->failed)
		code_loads_add(loads, load);
	return !c->failed;
}
