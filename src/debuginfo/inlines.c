#include "debuginfo/inlines.h"

#include "base/table.h"
#include "base/vec.h"
#include "binary/symbols.h"
#include "debuginfo/debuginfo.h"
#include "debuginfo/die.h"
#include "debuginfo/libdw.h"
#include "debuginfo/lines.h"

/* A run of code that belongs to a function or to an inlined call. */
struct span {
	uint64_t start, end;
	struct die die;
};

DEFINE_VEC(spans, struct span)

/* The spans directly within a unit, a function or an inlined call, sorted by address. */
struct level {
	const struct span *at;
	size_t count;
	bool searched_deeply;
};

/* Both go by where an entry lies in memory, which is unique across files. */
DEFINE_NUMBER_TABLE(levels, struct level)
DEFINE_NUMBER_TABLE(names_by_entry, const char *)
DEFINE_STRING_TABLE(full_paths, bool)

struct inlines {
	struct debuginfo *info;
	bool demangled;
	struct arena arena;
	struct levels levels;
	struct names_by_entry names;
	struct full_paths paths;
	struct spans found;
	struct line_tables *tables; /* NULL until a checksum is asked for */
};

struct error *inlines_open(struct binary *bin, bool demangled, struct inlines **out)
{
	struct debuginfo *info;
	TRY(debuginfo_open(bin, &info));
	*out = NEW(struct inlines);
	**out = (struct inlines){ .info = info, .demangled = demangled };
	return NULL;
}

void inlines_free(struct inlines *inlines)
{
	if (!inlines)
		return;
	line_tables_free(inlines->tables);
	spans_drop(&inlines->found);
	full_paths_drop(&inlines->paths);
	names_by_entry_drop(&inlines->names);
	levels_drop(&inlines->levels);
	arena_drop(&inlines->arena);
	debuginfo_free(inlines->info);
	free(inlines);
}

static void add_spans(struct spans *spans, const struct die *die)
{
	die_each_range (range, die) {
		if (range_is_live(range.start, range.end))
			vec_push(spans, (struct span){ range.start, range.end, *die });
	}
}

/* Nearly all functions stand in the unit or its namespaces. Only `deeply` are those found that
 * are defined within a type or another function, which takes reading the whole unit. */
static void find_functions(struct spans *spans, const struct die *parent, bool deeply,
			   unsigned depth)
{
	die_each_child (child, parent) {
		unsigned tag = die_tag(&child);
		if (tag == DW_TAG_subprogram)
			add_spans(spans, &child);
		if (depth < DIE_MAX_DEPTH && (deeply || tag == DW_TAG_namespace))
			find_functions(spans, &child, deeply, depth + 1);
	}
}

static void find_inlined_calls(struct spans *spans, const struct die *parent, unsigned depth)
{
	die_each_child (child, parent) {
		unsigned tag = die_tag(&child);
		if (tag == DW_TAG_inlined_subroutine)
			add_spans(spans, &child);
		else if (depth < DIE_MAX_DEPTH &&
			 (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			  tag == DW_TAG_catch_block))
			find_inlined_calls(spans, &child, depth + 1);
	}
}

static int compare_spans(const struct span *a, const struct span *b)
{
	return COMPARE(a->start, b->start);
}

DEFINE_SORT(sort_spans, struct span, compare_spans)

static void keep_found(struct inlines *inlines, struct level *level)
{
	struct spans *found = &inlines->found;
	sort_spans(found->at, found->count);
	level->at = ARENA_COPY(&inlines->arena, found->at, found->count);
	level->count = found->count;
	found->count = 0;
}

static bool level_find(const struct level *level, uint64_t address, struct die *out)
{
	size_t after = PARTITION_POINT(i, level->count, level->at[i].start <= address);
	if (!after || address >= level->at[after - 1].end)
		return false;
	*out = level->at[after - 1].die;
	return true;
}

static bool function_at(struct inlines *inlines, const struct die *unit, uint64_t address,
			struct die *out)
{
	bool added;
	struct level *level =
		&levels_insert(&inlines->levels, (uintptr_t)unit->addr, &added)->value;
	if (added) {
		find_functions(&inlines->found, unit, false, 0);
		keep_found(inlines, level);
	}
	if (!level->searched_deeply && !level_find(level, address, out)) {
		level->searched_deeply = true;
		find_functions(&inlines->found, unit, true, 0);
		keep_found(inlines, level);
	}
	return level_find(level, address, out);
}

static bool inlined_call_at(struct inlines *inlines, const struct die *scope, uint64_t address,
			    struct die *out)
{
	bool added;
	struct level *level =
		&levels_insert(&inlines->levels, (uintptr_t)scope->addr, &added)->value;
	if (added) {
		find_inlined_calls(&inlines->found, scope, 0);
		keep_found(inlines, level);
	}
	return level_find(level, address, out);
}

static const char *function_name(struct inlines *inlines, const struct die *die)
{
	struct die origin = die_origin(die);
	bool added;
	const char **name =
		&names_by_entry_insert(&inlines->names, (uintptr_t)origin.addr, &added)->value;
	if (!added)
		return *name;
	*name = die_linkage_name(&origin);
	if (!*name)
		*name = die_string(&origin, DW_AT_name);
	else if (inlines->demangled)
		*name = demangle(&inlines->arena, *name, DEMANGLE_SIGNATURE);
	return *name;
}

static const char *full_path(struct inlines *inlines, struct unit *unit, const char *file)
{
	if (!file || file[0] == '/')
		return file;
	const char *folder = die_string(&unit->skeleton, DW_AT_comp_dir);
	/* libdw has joined it already to the files that lie in it. */
	if (!folder || strncmp(file, folder, strlen(folder)) == 0)
		return file;
	AUTO_FREE char *path = memory_printf("%s/%s", folder, file);
	bool added;
	struct full_paths_entry *entry = full_paths_insert(&inlines->paths, path, &added);
	if (added)
		entry->key = arena_strdup(&inlines->arena, path);
	return entry->key;
}

/* The innermost frame is at the address's line; each other is where it calls the one before. */
static void add_lines(struct inlines *inlines, struct unit *unit, uint64_t address,
		      const struct die *scopes, size_t count, struct source_frame *frames)
{
	Dwarf_Line *line = dwarf_getsrc_die(LIBDW(&unit->skeleton), address);
	int number;
	if (line && dwarf_lineno(line, &number) == 0) {
		frames[0].file = full_path(inlines, unit, dwarf_linesrc(line, NULL, NULL));
		frames[0].line = (unsigned)number;
	}
	for (size_t i = 1; i < count; i++) {
		const struct die *call = &scopes[count - i];
		frames[i].file = full_path(inlines, unit, die_file(call, DW_AT_call_file));
		frames[i].line = (unsigned)die_number(call, DW_AT_call_line, 0);
	}
}

struct source_frames inlines_at(struct inlines *inlines, uint64_t address, const char *holder,
				bool with_lines)
{
	struct die scopes[DIE_MAX_DEPTH]; /* outermost first */
	struct unit unit;
	bool in_unit = debuginfo_unit_at(inlines->info, address, &unit);
	size_t depth = in_unit && function_at(inlines, &unit.root, address, &scopes[0]);
	while (depth && depth < COUNT(scopes) &&
	       inlined_call_at(inlines, &scopes[depth - 1], address, &scopes[depth]))
		depth++;

	size_t count = MAX(depth, 1);
	struct source_frame *frames = ARENA_ARRAY(&inlines->arena, struct source_frame, count);
	frames[count - 1].function = holder;
	for (size_t i = holder != NULL; i < depth; i++)
		frames[count - 1 - i].function = function_name(inlines, &scopes[i]);
	if (in_unit && with_lines)
		add_lines(inlines, &unit, address, scopes, count, frames);
	return (struct source_frames){ frames, count };
}

const uint8_t *inlines_checksum(struct inlines *inlines, uint64_t address, const char *file)
{
	struct unit unit;
	if (!debuginfo_unit_at(inlines->info, address, &unit))
		return NULL;
	if (!inlines->tables)
		inlines->tables = line_tables_new();
	const struct line_table *table = line_table_of(inlines->tables, &unit.skeleton);
	return table ? line_table_checksum(table, file) : NULL;
}
