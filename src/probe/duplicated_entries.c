/* gcc marks each entry to an inlined function with a row at the position of the function's name. */
#include "probe/functions.h"

DEFINE_NUMBER_TABLE(unit_copies, struct numbers)

struct unit_scan {
	struct program *program;
	struct functions *functions;
	struct numbers copies; /* indexes of those of one function in one unit */
	const struct line_rows *rows;
};

static uint64_t distance_to_code(const struct die *die, uint64_t address)
{
	uint64_t least = UINT64_MAX;
	die_each_range (range, die) {
		if (address >= range.start && address < range.end)
			return 0;
		least = MIN(least, address < range.start ? range.start - address
							 : address - range.end + 1);
	}
	return least;
}

static void add_entry(const struct unit_scan *scan, uint64_t address)
{
	struct function *nearest = NULL;
	uint64_t least = UINT64_MAX;
	vec_each (index, &scan->copies) {
		if (scan->functions->at[*index].address == address)
			return;
	}
	vec_each (index, &scan->copies) {
		struct function *copy = &scan->functions->at[*index];
		uint64_t distance =
			copy->instance.is_inlined && die_covers(&copy->instance.holder, address)
				? distance_to_code(&copy->instance.die, address)
				: UINT64_MAX;
		if (distance < least) {
			nearest = copy;
			least = distance;
		}
	}
	if (!nearest || nearest->instance.is_remainder)
		return;
	struct function entry = *nearest;
	entry.address = address;
	entry.symbol = symbols_at(binary_symbols(scan->program->bin), address);
	vec_push(scan->functions, entry);
}

static void scan_rows(const struct unit_scan *scan, const struct line_table *table,
		      struct position name)
{
	AUTO(numbers) marks = { 0 };
	bool follows_mark = false;
	vec_each (row, scan->rows) {
		if (!row->is_statement || row->ends_sequence)
			continue;
		bool is_mark = row->line == name.line && row->column == name.column &&
			       same_file(line_table_file(table, row->file), name.file);
		if (is_mark && follows_mark)
			return; /* a macro made the function, and all of it has this position */
		if (is_mark)
			vec_push(&marks, row->address);
		follows_mark = is_mark;
	}
	numbers_sort_unique(&marks);
	vec_each (address, &marks)
		add_entry(scan, *address);
}

void functions_add_duplicated_entries(struct probe_binary *probed, struct functions *functions)
{
	AUTO(arena) scratch = { 0 };
	AUTO(unit_copies) groups = { 0 };
	for (size_t i = 0; i < functions->count; i++) {
		const struct die *die = &functions->at[i].instance.die;
		if (!functions->at[i].is_described)
			continue;
		/* Instances of one template share their position. */
		uint64_t key = hash_pair((uintptr_t)die->cu, die_number(die, DW_AT_decl_line, 0));
		struct numbers *copies = &unit_copies_insert(&groups, key, NULL)->value;
		vec_push_in(&scratch, copies, i);
	}
	AUTO(line_rows) rows = { 0 };
	table_each (group, &groups) {
		struct function *inlined = NULL;
		vec_each (index, &group->value) {
			if (functions->at[*index].instance.is_inlined)
				inlined = &functions->at[*index];
		}
		const struct die *die = inlined ? &inlined->instance.die : NULL;
		const struct line_table *table =
			die ? line_table_of(probed->program.lines, die) : NULL;
		if (!table)
			continue;
		struct position name = position_of_declaration(probed->program.lines, die);
		if (!name.column || strchr(die_name(die) ?: "<", '<'))
			continue;
		line_table_rows(table, &rows);
		if (line_rows_mark_statements(&rows))
			scan_rows(&(struct unit_scan){ &probed->program, functions, group->value,
						       &rows },
				  table, name);
	}
}
