#include "debuginfo/statements.h"

#include "base/words.h"
#include "binary/split.h"
#include "debuginfo/libdw.h"

struct range {
	uint64_t start, end;
	size_t copy;
};

DEFINE_VEC(ranges, struct range)

/* An instance, with what deciding who owns a row needs. */
struct copy {
	struct instance instance;
	size_t parent, end; /* the copies inlined into it follow it, up to `end` */
	size_t first_range, range_count;
	unsigned line; /* of its declaration; 0 unless that is in the wanted file */
	bool is_closure;
	bool marks_statements; /* LTO leaves some clones without marks */
};

DEFINE_VEC(copies, struct copy)

struct candidate {
	unsigned line, column;
	size_t copy, order;
	uint64_t address;
	bool is_stand_in; /* not from a row: serves only where there is none */
	bool repeats; /* the statement before it has the same position, as those of a macro do */
};

DEFINE_VEC(candidates, struct candidate)

/* A run of rows. Several have one start where the linker folded functions into one. */
struct sequence {
	uint64_t start;
	unsigned line; /* of its first row; 0 unless that is in the wanted file */
};

DEFINE_VEC(sequences, struct sequence)

struct search_state {
	struct program *program;
	const struct line_range *wanted;
	struct copies copies;
	struct ranges ranges, holders;
	struct line_rows rows;
	struct candidates candidates;
	struct sequences sequences;
	bool lacks_functions; /* the unit's .dwo file is missing */
	struct scopes undescribed;
};

static void search_state_drop(struct search_state *state)
{
	copies_drop(&state->copies);
	ranges_drop(&state->ranges);
	ranges_drop(&state->holders);
	line_rows_drop(&state->rows);
	candidates_drop(&state->candidates);
	sequences_drop(&state->sequences);
	scopes_drop(&state->undescribed);
}

static const char *table_names_file(const struct line_table *table, size_t index, const char *file)
{
	const char *name = line_table_file_name(table, index);
	if (!name || strcmp(name, path_base(file)) != 0)
		return NULL;
	const char *path = line_table_file(table, index);
	return file_matches(file, path) ? path : NULL;
}

const char *units_with_file(struct program *program, const char *file, struct unit_roots *out)
{
	const char *whole_name = NULL;
	Dwarf *dwarf = debuginfo_dwarf(program->info);
	size_t header_size;
	for (Dwarf_Off offset = 0, next;
	     dwarf_nextcu(dwarf, offset, &next, &header_size, NULL, NULL, NULL) == 0;
	     offset = next) {
		struct unit unit;
		if (!die_at_offset(dwarf, offset + header_size, &unit.skeleton) ||
		    !die_has_code(&unit.skeleton))
			continue;
		const struct line_table *table = line_table_of(program->lines, &unit.skeleton);
		const char *path = NULL;
		for (size_t i = 0; table && !path && i < line_table_file_count(table); i++)
			path = table_names_file(table, i, file);
		if (path && debuginfo_unit_by_offset(program->info, offset, &unit)) {
			vec_push(out, unit.root);
			whole_name = whole_name ? whole_name : path;
		}
	}
	return whole_name;
}

static unsigned line_if_wanted(const struct search_state *state, struct position position)
{
	return position.file && file_matches(state->wanted->file, position.file) ? position.line
										 : 0;
}

static void add_candidate(struct search_state *state, struct candidate candidate)
{
	candidate.order = state->candidates.count;
	if (candidate.line && candidate.line >= state->wanted->first &&
	    candidate.line <= state->wanted->last)
		vec_push(&state->candidates, candidate);
}

static void add_copy(struct search_state *state, struct instance *instance, size_t parent)
{
	struct line_tables *lines = state->program->lines;
	const char *name = die_name(&instance->die);
	size_t index = state->copies.count;
	struct copy copy = {
		.instance = *instance,
		.parent = instance->is_inlined ? parent : index,
		.first_range = state->ranges.count,
		.line = line_if_wanted(state, position_of_declaration(lines, &instance->die)),
		.is_closure = name && (starts_with(name, "operator()") || name[0] == '{'),
	};
	die_each_range (range, &instance->die) {
		vec_push(&state->ranges, (struct range){ range.start, range.end, index });
		if (!instance->is_inlined && range_is_live(range.start, range.end))
			vec_push(&state->holders, *vec_last(&state->ranges));
		copy.range_count++;
	}
	vec_push(&state->copies, copy);
	if (instance->is_remainder)
		return;
	/* A function's first line stands for its entry, and a call's line for the callee's. */
	add_candidate(state, (struct candidate){ copy.line, 0, index, .address = instance->entry,
						 .is_stand_in = instance->is_inlined });
	if (instance->is_inlined)
		add_candidate(
			state,
			(struct candidate){
				line_if_wanted(state, position_of_call(lines, &instance->die)), 0,
				parent, .address = instance->entry, .is_stand_in = true });
}

static void collect_copies(struct search_state *state, const struct die *die, size_t parent,
			   unsigned depth)
{
	die_each_child (child, die) {
		unsigned tag = die_tag(&child);
		struct instance instance;
		size_t index = state->copies.count;
		const struct die *holder =
			parent < index ? &state->copies.at[parent].instance.holder : NULL;
		bool is_copy = (tag == DW_TAG_subprogram ||
				(tag == DW_TAG_inlined_subroutine && holder)) &&
			       instance_of(state->program, &child, holder, &instance);
		if (is_copy)
			add_copy(state, &instance, parent);
		if (depth < DIE_MAX_DEPTH && die_has_children(&child))
			collect_copies(state, &child, is_copy ? index : parent, depth + 1);
		if (is_copy)
			state->copies.at[index].end = state->copies.count;
	}
}

/* 0 at the entry, 1 inside, and more the further outside: a mark can lie outside all ranges. */
static uint64_t distance_to(const struct search_state *state, const struct copy *copy,
			    uint64_t address)
{
	uint64_t least = copy->instance.entry == address ? 0 : UINT64_MAX;
	for (size_t i = 0; i < copy->range_count; i++) {
		const struct range *range = &state->ranges.at[copy->first_range + i];
		least = MIN(least, address < range->start  ? range->start - address + 2
				   : address >= range->end ? address - range->end + 2
							   : 1);
	}
	return least;
}

/* A closure's lines lie amid those of its function, which goes on after them. */
static bool closure_has(const struct search_state *state, const struct copy *copy,
			const struct line_row *row)
{
	const struct line_row *last = row;
	while (!last->ends_sequence && last[1].address == row->address && !last[1].ends_sequence)
		last++;
	return distance_to(state, copy, row->address) <= 1 &&
	       (last->file != row->file || last->line >= row->line);
}

/* Of the functions in the holder, a line belongs to the one that is declared last before it. */
static size_t owner_of(const struct search_state *state, size_t holder, const struct line_row *row)
{
	const struct copy *copies = state->copies.at;
	size_t best = SIZE_MAX, innermost = holder;
	uint64_t best_distance = 0;
	for (size_t i = holder; i < copies[holder].end; i++) {
		const struct copy *copy = &copies[i];
		if (copy->instance.holder.addr != copies[holder].instance.die.addr)
			continue;
		bool declared_before = copy->line && copy->line <= row->line;
		if (best != SIZE_MAX && (!declared_before || copy->line < copies[best].line))
			continue;
		uint64_t distance = distance_to(state, copy, row->address);
		innermost = distance <= 1 ? i : innermost;
		if (!declared_before ||
		    (copy->is_closure && i != holder && !closure_has(state, copy, row)))
			continue;
		if (best == SIZE_MAX || copy->line > copies[best].line ||
		    MAX(distance, 1) <= MAX(best_distance, 1)) {
			best = i;
			best_distance = distance;
		}
	}
	return best == SIZE_MAX ? innermost : best;
}

static int compare_ranges(const struct range *a, const struct range *b)
{
	return COMPARE(a->start, b->start);
}

DEFINE_SORT(sort_ranges, struct range, compare_ranges)

static const struct range *holder_range_at(const struct search_state *state, uint64_t address)
{
	const struct ranges *holders = &state->holders;
	size_t after = PARTITION_POINT(i, holders->count, holders->at[i].start <= address);
	return after && address < holders->at[after - 1].end ? &holders->at[after - 1] : NULL;
}

static void find_marked_copies(struct search_state *state)
{
	vec_each (row, &state->rows) {
		const struct range *range =
			line_row_is_mark(row) ? holder_range_at(state, row->address) : NULL;
		for (size_t i = range ? range->copy : 0;
		     range && i < state->copies.at[range->copy].end &&
		     !state->copies.at[i].marks_statements;
		     i++)
			state->copies.at[i].marks_statements = true;
	}
}

static int compare_sequences(const struct sequence *a, const struct sequence *b)
{
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->line, b->line);
}

DEFINE_SORT(sort_sequences, struct sequence, compare_sequences)

static struct sequence sequence_from(const struct line_row *first, const struct numbers *files)
{
	return (struct sequence){ first->address,
				  numbers_contain(files, first->file) ? first->line : 0 };
}

static void collect_sequences(struct search_state *state, const struct numbers *files)
{
	vec_each (row, &state->rows) {
		if (row == state->rows.at || row[-1].ends_sequence)
			vec_push(&state->sequences, sequence_from(row, files));
	}
	sort_sequences(state->sequences.at, state->sequences.count);
}

/* Of the functions that share `range`, the one that is declared between this sequence's first line
 * and that of the one before it. NULL if the linker left it no addresses. */
static const struct range *holder_of_sequence(const struct search_state *state,
					      const struct range *range, struct sequence sequence)
{
	const struct sequence *all = state->sequences.at;
	size_t count = state->sequences.count;
	size_t first = PARTITION_POINT(i, count, all[i].start < sequence.start);
	if (!sequence.line || first + 1 >= count || all[first + 1].start != sequence.start)
		return range;
	size_t own = PARTITION_POINT(i, count, compare_sequences(&all[i], &sequence) < 0);
	unsigned before = own > first ? all[own - 1].line : 0;
	for (size_t i = (size_t)(range - state->holders.at) + 1;
	     i-- && state->holders.at[i].start == range->start;) {
		unsigned line = state->copies.at[state->holders.at[i].copy].line;
		if (line > before && line <= sequence.line)
			return &state->holders.at[i];
	}
	return NULL;
}

static int compare_scopes(const struct scope *a, const struct scope *b)
{
	return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->address, b->address);
}

DEFINE_SORT(sort_scopes, struct scope, compare_scopes)

static void choose_undescribed(struct search_state *state, struct scopes *out)
{
	sort_scopes(state->undescribed.at, state->undescribed.count);
	const struct symbol *previous = NULL;
	vec_each (scope, &state->undescribed) {
		const struct symbol *symbol =
			symbols_at(binary_symbols(state->program->bin), scope->address);
		if (scope == state->undescribed.at || scope[-1].line != scope->line ||
		    symbol != previous)
			vec_push(out, *scope);
		previous = symbol;
	}
}

static void add_rows(struct search_state *state, const struct numbers *files)
{
	const struct line_row *previous = NULL; /* the last statement of the wanted file */
	struct sequence sequence = { 0 };
	vec_each (row, &state->rows) {
		if (row == state->rows.at || row[-1].ends_sequence)
			sequence = sequence_from(row, files);
		if (row->ends_sequence || !row->is_statement || !numbers_contain(files, row->file))
			continue;
		bool repeats =
			previous && previous->line == row->line && previous->column == row->column;
		previous = row;
		if (row->line < state->wanted->first || row->line > state->wanted->last)
			continue;
		const struct range *range = holder_range_at(state, row->address);
		if (!range && !state->lacks_functions)
			continue;
		range = range ? holder_of_sequence(state, range, sequence) : NULL;
		if (!range) {
			vec_push(&state->undescribed,
				 (struct scope){ .address = row->address, .line = row->line });
			continue;
		}
		size_t owner = owner_of(state, range->copy, row);
		const struct copy *copy = &state->copies.at[owner];
		/* gcc opens a .cold part with a row that marks no statement. */
		bool opens_part = row->address == range->start &&
				  row->address != state->copies.at[range->copy].instance.entry &&
				  (row == state->rows.at || row[-1].ends_sequence ||
				   row[-1].address != row->address) &&
				  row[1].address == row->address && row[1].is_statement;
		if (!opens_part && !(copy->instance.is_remainder && row->line == copy->line))
			add_candidate(state, (struct candidate){ row->line, row->column, owner,
								 .address = row->address,
								 .repeats = repeats });
	}
}

static int compare_candidates(const struct candidate *a, const struct candidate *b)
{
	return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->copy, b->copy);
}

DEFINE_SORT(sort_candidates, struct candidate, compare_candidates)

static bool starts_earlier(const struct search_state *state, const struct candidate *a,
			   const struct candidate *b)
{
	bool is_marked = state->copies.at[a->copy].marks_statements;
	if (is_marked && a->is_stand_in != b->is_stand_in)
		return b->is_stand_in;
	if (is_marked && a->column != b->column)
		return a->column < b->column;
	/* From the entry on, so that a .cold part at a lower address comes last. */
	uint64_t entry = state->copies.at[state->copies.at[a->copy].parent].instance.entry;
	return a->address - entry < b->address - entry;
}

static void add_scope(const struct search_state *state, const struct candidate *candidate,
		      struct scopes *out)
{
	const struct copy *copy = &state->copies.at[candidate->copy];
	bool at_entry = candidate->address == copy->instance.entry && !copy->instance.is_remainder;
	vec_push(out, (struct scope){ copy->instance, candidate->address, candidate->line,
				      candidate->line == copy->line ||
					      (at_entry && !copy->marks_statements) });
}

/* From the candidates of one line in one copy. */
static void choose(const struct search_state *state, const struct candidate *from,
		   const struct candidate *to, unsigned line_column, struct scopes *out)
{
	const struct candidate *first = from;
	for (const struct candidate *c = from; c < to; c++)
		first = starts_earlier(state, c, first) ? c : first;
	if (!state->copies.at[first->copy].marks_statements || first->is_stand_in) {
		add_scope(state, first, out);
		return;
	}
	if (state->copies.at[first->copy].instance.is_remainder && first->column > line_column)
		return; /* the line began before the function was split */
	bool is_macro = false;
	for (const struct candidate *c = from; c < to; c++)
		is_macro |= c->column == first->column && c->repeats;
	/* Other marks of the same statement are copies that unrolling and threading made. */
	for (const struct candidate *c = from; c < to; c++) {
		if (c == first || (!is_macro && !c->is_stand_in && c->column == first->column &&
				   c->address != first->address))
			add_scope(state, c, out);
	}
}

static void choose_all(struct search_state *state, struct scopes *out)
{
	sort_candidates(state->candidates.at, state->candidates.count);
	const struct candidate *all = state->candidates.at;
	size_t count = state->candidates.count;
	unsigned line_column = 0;
	for (size_t from = 0, to; from < count; from = to) {
		if (!from || all[from - 1].line != all[from].line) {
			line_column = UINT16_MAX;
			for (size_t i = from; i < count && all[i].line == all[from].line; i++)
				line_column = all[i].is_stand_in ? line_column
								 : MIN(line_column, all[i].column);
		}
		for (to = from; to < count && !compare_candidates(&all[from], &all[to]);)
			to++;
		choose(state, all + from, all + to, line_column, out);
	}
}

void statements_find(struct program *program, const struct die *unit,
		     const struct line_range *range, struct scopes *out)
{
	const struct line_table *table = line_table_of(program->lines, unit);
	if (!table)
		return;
	AUTO(numbers) files = { 0 };
	for (size_t i = 0; i < line_table_file_count(table); i++) {
		if (table_names_file(table, i, range->file))
			vec_push(&files, i);
	}
	AUTO(search_state) state = { program, range };
	line_table_rows(table, &state.rows);
	/* Most units that name a header have no code from it, and are spared the walk. */
	bool has_code = false;
	vec_each (row, &state.rows)
		has_code |= numbers_contain(&files, row->file);
	if (!has_code)
		return;
	collect_copies(&state, unit, SIZE_MAX, 0);
	sort_ranges(state.holders.at, state.holders.count);
	if (line_rows_mark_statements(&state.rows))
		find_marked_copies(&state);
	state.lacks_functions = skeleton_file_name(unit->cu);
	collect_sequences(&state, &files);
	add_rows(&state, &files);
	choose_all(&state, out);
	choose_undescribed(&state, out);
}
