#include "debuginfo/program.h"

#include "base/table.h"
#include "base/words.h"
#include "debuginfo/libdw.h"

struct function_range {
	uint64_t start, end;
	struct die die;
};

DEFINE_VEC(function_ranges, struct function_range)
DEFINE_NUMBER_TABLE(ranges_by_unit, struct function_ranges)

struct error *program_load(struct binary *bin, struct program *out)
{
	out->bin = bin;
	out->types.word_size = binary_arch(bin)->word_size;
	TRY(debuginfo_open(bin, &out->info));
	out->lines = line_tables_new();
	out->ranges = NEW(struct ranges_by_unit);
	out->types.info = out->info;
	return NULL;
}

void program_drop(struct program *program)
{
	types_drop(&program->types);
	if (program->ranges) {
		table_each (unit, program->ranges)
			function_ranges_drop(&unit->value);
		ranges_by_unit_drop(program->ranges);
		free(program->ranges);
	}
	line_tables_free(program->lines);
	debuginfo_free(program->info);
}

/* Whether `at` starts with ".WORD", as a whole part of a name. */
static bool at_suffix(const char *at, const char *word)
{
	return at[0] == '.' && starts_with(at + 1, word) && strchr(".@", at[1 + strlen(word)]);
}

size_t symbol_stem_size(const char *name)
{
	static const char *const words[] = { "constprop", "isra",	 "part",    "cold",
					     "lto_priv",  "localalias",	 "llvm",    "__uniq",
					     "clone",	  "specialized", "argprom", "argelim",
					     "__part" };
	const char *at = name;
	for (; *(at += strcspn(at, ".@")) == '.'; at++) {
		for (size_t i = 0; i < COUNT(words); i++) {
			if (at_suffix(at, words[i]))
				return (size_t)(at - name);
		}
	}
	return (size_t)(at - name);
}

bool symbol_has_suffix(const char *name, const char *word)
{
	for (const char *at = name; (at = strchr(at, '.')); at++) {
		if (at_suffix(at, word))
			return true;
	}
	return false;
}

bool symbol_is_cold(const char *name)
{
	return symbol_has_suffix(name, "cold") || symbol_has_suffix(name, "__part");
}

bool symbol_is_fragment(const char *name)
{
	return symbol_has_suffix(name, "part") || symbol_is_cold(name);
}

/* Compilers list the range that holds the entry first. BOLT leaves a low_pc of 0 beside ranges. */
static bool start_of(const struct die *die, uint64_t *out)
{
	Dwarf_Addr base, end;
	return (dwarf_lowpc(LIBDW(die), out) == 0 && (*out || !die_has_own(die, DW_AT_ranges))) ||
	       dwarf_ranges(LIBDW(die), 0, &base, out, &end) > 0;
}

static bool entry_of(const struct die *die, const struct die *holder, uint64_t *out)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset = 0;
	if (dwarf_formaddr(dwarf_attr(LIBDW(die), DW_AT_entry_pc, &attribute), out) == 0) {
		/* BOLT leaves it pointing at where the code was. */
		if (!range_is_live(*out, *out + 1) || die_covers(holder, *out))
			return range_is_live(*out, *out + 1);
	} else {
		dwarf_formudata(dwarf_attr(LIBDW(die), DW_AT_entry_pc, &attribute), &offset);
	}
	if (!start_of(die, out) || !range_is_live(*out, *out + 1))
		return false;
	*out += offset;
	return true;
}

/* gcc calls the remainder of a split function from the position of the function's own name. */
static bool is_called_from_its_declaration(const struct die *inlined)
{
	uint64_t line = die_number(inlined, DW_AT_call_line, 0);
	return line && line == die_number(inlined, DW_AT_decl_line, 0) &&
	       die_number(inlined, DW_AT_call_column, 0) ==
		       die_number(inlined, DW_AT_decl_column, 0) &&
	       die_number(inlined, DW_AT_decl_column, 0) != 0;
}

/* A macro that defines two functions gives both one position, so the nesting must agree too. */
static bool lies_in_own_copy(const struct die *parent, const struct die *inlined,
			     const char *parent_name, unsigned depth)
{
	struct die inner;
	if (!die_child_toward(parent, inlined, &inner) || depth > DIE_MAX_DEPTH)
		return false;
	if (inner.addr == inlined->addr) {
		const char *name = die_name(inlined);
		return name && parent_name && strcmp(name, parent_name) == 0;
	}
	if (die_tag(&inner) == DW_TAG_inlined_subroutine)
		parent_name = die_name(&inner);
	return lies_in_own_copy(&inner, inlined, parent_name, depth + 1);
}

bool instance_of(struct program *program, const struct die *die, const struct die *holder,
		 struct instance *out)
{
	*out = (struct instance){ .die = *die,
				  .is_inlined = die_tag(die) == DW_TAG_inlined_subroutine };
	out->holder = out->is_inlined ? *holder : *die;
	struct section section;
	if (!entry_of(die, &out->holder, &out->entry) ||
	    !binary_section_at(program->bin, out->entry, &section) || !section.executable)
		return false;
	if (out->is_inlined) {
		out->is_remainder = is_called_from_its_declaration(die) &&
				    lies_in_own_copy(holder, die, die_name(holder), 0);
		return die_covers(holder, out->entry);
	}
	const struct symbol *symbol = symbols_at(binary_symbols(program->bin), out->entry);
	/* With a section for each block, clang lists the entry's range last. */
	die_each_range (range, die) {
		if (!symbol || !symbol_is_cold(symbol->name))
			break;
		const struct symbol *other = symbols_at(binary_symbols(program->bin), range.start);
		if (other && other->address == range.start && !symbol_is_cold(other->name)) {
			symbol = other;
			out->entry = range.start;
		}
	}
	out->is_remainder = symbol && symbol_is_fragment(symbol->name);
	return true;
}

static bool may_hold_functions(unsigned tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type;
}

static bool find_subprogram(const struct die *parent, uint64_t address, unsigned depths,
			    struct die *out)
{
	die_each_child (child, parent) {
		unsigned tag = die_tag(&child);
		if (tag == DW_TAG_subprogram && die_covers(&child, address)) {
			*out = child;
			return true;
		}
		if (depths && may_hold_functions(tag) &&
		    find_subprogram(&child, address, depths - 1, out))
			return true;
	}
	return false;
}

static int compare_ranges(const struct function_range *a, const struct function_range *b)
{
	return COMPARE(b->start, a->start);
}

DEFINE_SORT(sort_ranges, struct function_range, compare_ranges)

/* Those of the functions that stand right under the unit, the last address first. */
static const struct function_ranges *ranges_in(struct program *program, const struct die *unit)
{
	bool is_new;
	struct function_ranges *ranges =
		&ranges_by_unit_insert(program->ranges, (uintptr_t)unit->addr, &is_new)->value;
	if (!is_new)
		return ranges;
	die_each_child (child, unit) {
		if (die_tag(&child) != DW_TAG_subprogram)
			continue;
		die_each_range (range, &child) {
			if (range_is_live(range.start, range.end))
				vec_push(ranges,
					 (struct function_range){ range.start, range.end, child });
		}
	}
	sort_ranges(ranges->at, ranges->count);
	return ranges;
}

static bool find_in_ranges(const struct function_ranges *ranges, uint64_t address, struct die *out)
{
	size_t index = PARTITION_POINT(i, ranges->count, ranges->at[i].start > address);
	if (index == ranges->count || address >= ranges->at[index].end)
		return false;
	*out = ranges->at[index].die;
	return true;
}

bool instance_holding(struct program *program, uint64_t address, struct instance *out)
{
	struct unit unit;
	struct die die;
	/* Most stand right under their unit, and are found without a look inside the others. */
	return debuginfo_unit_at(program->info, address, &unit) &&
	       die_language(&unit.root) != LANGUAGE_ASSEMBLER &&
	       (find_in_ranges(ranges_in(program, &unit.root), address, &die) ||
		find_subprogram(&unit.root, address, DIE_MAX_DEPTH, &die)) &&
	       instance_of(program, &die, NULL, out);
}

bool is_written_in_assembler(struct program *program, uint64_t address)
{
	struct unit unit;
	return debuginfo_unit_at(program->info, address, &unit) &&
	       die_language(&unit.root) == LANGUAGE_ASSEMBLER;
}

bool same_function(struct program *program, const struct die *a, const struct die *b)
{
	if (die_origin(a).addr == die_origin(b).addr)
		return true;
	const char *a_name = die_name(a), *b_name = die_name(b);
	if (!a_name || !b_name || strncmp(a_name, b_name, strcspn(a_name, "<")) != 0 ||
	    strcspn(a_name, "<") != strcspn(b_name, "<") ||
	    die_number(a, DW_AT_decl_line, 0) != die_number(b, DW_AT_decl_line, 0))
		return false;
	return same_file(position_of_declaration(program->lines, a).file,
			 position_of_declaration(program->lines, b).file);
}
