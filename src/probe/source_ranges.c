#include "probe/source_ranges.h"

#include <inttypes.h>

static void add_copy(struct arena *arena, struct source_range *range, const struct die *die)
{
	struct die root;
	bool is_known = !die_unit(die, &root);
	for (size_t i = range->units.count; i-- && !is_known;)
		is_known = range->units.at[i].cu == root.cu;
	if (!is_known)
		vec_push_in(arena, &range->units, root);
	uintptr_t origin = (uintptr_t)die_origin(die).addr;
	if (!numbers_contain(&range->origins, origin))
		vec_push_in(arena, &range->origins, origin);
}

bool source_range_of_scope(struct probe_binary *probed, struct arena *arena,
			   const struct scope *scope, struct source_range *out)
{
	struct die die = scope->function.die;
	struct position position = position_of_declaration(probed->program.lines, &die);
	*out = (struct source_range){ die_name(&die), position.file, position.line };
	add_copy(arena, out, &die);
	return position.file && out->function;
}

static void add_function(struct probe_binary *probed, struct arena *arena,
			 struct function *function, struct source_ranges *out)
{
	struct position position =
		position_of_declaration(probed->program.lines, &function->instance.die);
	if (!position.file)
		return;
	vec_each (range, out) {
		if (range->origin == position.line && same_file(range->file, position.file)) {
			add_copy(arena, range, &function->instance.die);
			return;
		}
	}
	vec_push_in(arena, out,
		    (struct source_range){ function->name, position.file, position.line });
	add_copy(arena, vec_last(out), &function->instance.die);
}

static bool add_file(struct probe_binary *probed, struct arena *arena, const char *name,
		     struct source_ranges *out)
{
	AUTO(unit_roots) units = { 0 };
	const char *path = units_with_file(&probed->program, name, &units);
	if (path)
		vec_push_in(
			arena, out,
			(struct source_range){ .file = path,
					       .given_file = name,
					       .units = { ARENA_COPY(arena, units.at, units.count),
							  units.count, units.count } });
	return path;
}

/* main.c may be a file, and main.run a Go function. */
static bool looks_like_file(const char *name)
{
	const char *dot = strrchr(name, '.');
	return dot && !strstr(name, "::") && !strpbrk(name, "(<") &&
	       symbol_stem_size(name) == strlen(name);
}

/* The source file that the spec may name in place of a function; or NULL. */
static const char *whole_file_of(const struct spec *spec)
{
	if (!*spec->name)
		return spec->file;
	bool may_be_file = !spec->file && (looks_like_file(spec->name) || strchr(spec->name, '/'));
	return may_be_file ? spec->name : NULL;
}

struct error *source_ranges_find(struct probe_binary *probed, struct arena *arena,
				 const struct spec *spec, struct source_ranges *out)
{
	TRY(probe_binary_need_dwarf(probed));
	const char *file = whole_file_of(spec);
	if (file && add_file(probed, arena, file, out))
		return NULL;
	AUTO(functions) functions = { 0 };
	AUTO(error) *err =
		*spec->name ? functions_find(probed, arena, spec->name, spec->file, &functions)
			    : NULL;
	if (file && !functions.count)
		return error_new(ERR_NO_SITE, "%s has no code from a source file named %s",
				 probed->name, file);
	/* A file may be named like a function or a symbol: "shop (1).c", "a@b.c". */
	if (err && !spec->file && strchr(spec->name, '.') &&
	    add_file(probed, arena, spec->name, out))
		return NULL;
	TRY(TAKE(err));
	vec_each (function, &functions) {
		if (function->is_described)
			add_function(probed, arena, function, out);
	}
	if (out->count)
		return NULL;
	bool is_assembler = is_written_in_assembler(&probed->program, functions.at[0].address);
	return error_hint(error_new(ERR_NOT_FOUND, "%s %s, so it has no lines", spec->name,
				    is_assembler ? "is written in assembler" : "has no debug info"),
			  "probe it by its name, or as %s+OFFSET", spec->name);
}

static int compare_lines(const struct scope *a, const struct scope *b)
{
	return COMPARE(a->line, b->line);
}

DEFINE_SORT(sort_by_line, struct scope, compare_lines)

void source_range_statements(struct probe_binary *probed, const struct source_range *range,
			     uint64_t first, uint64_t last, struct scopes *out)
{
	struct line_range lines = { range->given_file ?: range->file,
				    (unsigned)MIN(first, UINT32_MAX),
				    (unsigned)MIN(last, UINT32_MAX) };
	size_t before = out->count, kept = before;
	vec_each (unit, &range->units)
		statements_find(&probed->program, unit, &lines, out);
	for (size_t i = before; i < out->count; i++) {
		const struct die *die = &out->at[i].function.die;
		if (!range->function ||
		    (die->addr &&
		     numbers_contain(&range->origins, (uintptr_t)die_origin(die).addr)))
			out->at[kept++] = out->at[i];
	}
	out->count = kept;
	if (kept > before)
		sort_by_line(out->at + before, kept - before);
}

void text_add_line_ranges(struct text *text, const struct numbers *lines, unsigned origin)
{
	for (size_t first = 0, last; first < lines->count; first = last + 1) {
		for (last = first;
		     last + 1 < lines->count && lines->at[last + 1] <= lines->at[last] + 1;)
			last++;
		text_printf(text, "%s%" PRIu64, first ? ", " : "", lines->at[first] - origin);
		if (lines->at[last] > lines->at[first])
			text_printf(text, "-%" PRIu64, lines->at[last] - origin);
	}
}
