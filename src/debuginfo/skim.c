#include "debuginfo/skim.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/table.h"
#include "base/text.h"
#include "base/threads.h"
#include "base/words.h"
#include "debuginfo/abbrevs.h"
#include "debuginfo/die.h"
#include "debuginfo/needles.h"

#define MAX_WORKERS 8
#define BYTES_PER_WORKER ((size_t)1 << 20)
#define MAX_LINKS 8 /* in a row, from an instance to the entry with the name */
#define IN_SUPPLEMENT (UINT64_C(1) << 63) /* marks offsets in the dwz file */
#define IN_TYPES (UINT64_C(1) << 62) /* and those in .debug_types */

struct entry {
	uint64_t offset, parent, holder, link;
	const char *name; /* NULL until it is known to be wanted */
	bool is_concrete, is_declaration;
};

DEFINE_VEC(entries, struct entry)
DEFINE_NUMBER_TABLE(names_by_offset, const char *)

/* One file's units, which the workers take in turn. */
struct job {
	const struct skim_query *query;
	struct raw_sections sections;
	struct needles needles;
	uint64_t mark; /* IN_SUPPLEMENT, IN_TYPES or 0 */
	struct numbers units;
	atomic_size_t next_unit;
};

/* What is known of one table of abbreviations. Thousands of units may share it. */
struct known_table {
	struct unit_traits traits;
	bool was_compiled;
	struct abbrevs *kept; /* from its second use on; empty if it is damaged */
};

DEFINE_NUMBER_TABLE(known_tables, struct known_table)

struct worker {
	struct job *job;
	pthread_t thread;
	bool started;
	struct arena names;
	struct abbrevs abbrevs; /* of the unit at hand, unless they are kept */
	struct known_tables tables;
	struct entries entries;
	struct numbers skeletons;
};

/* What surrounds the entries at one depth. */
struct level {
	const char *scope; /* the parent's name, if it qualifies others */
	uint64_t parent, holder;
};

static bool is_function(uint64_t tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
}

static bool is_variable(uint64_t tag)
{
	return tag == DW_TAG_variable || tag == DW_TAG_member; /* a static member, before DWARF 5 */
}

static bool is_aggregate(uint64_t tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool is_named_type(uint64_t tag)
{
	return is_aggregate(tag) || tag == DW_TAG_enumeration_type || tag == DW_TAG_typedef ||
	       tag == DW_TAG_base_type;
}

static bool is_enumerator(uint64_t tag)
{
	return tag == DW_TAG_enumerator;
}

static bool (*const tag_tests[])(uint64_t) = {
	[SKIM_FUNCTIONS] = is_function,	    [SKIM_VARIABLES] = is_variable,
	[SKIM_AGGREGATES] = is_aggregate,   [SKIM_TYPES] = is_named_type,
	[SKIM_ENUMERATORS] = is_enumerator, [SKIM_LOCALS] = is_variable,
};

bool skim_kind_has(enum skim_kind kind, uint64_t tag)
{
	return tag_tests[kind](tag);
}

static bool has_stem_of(const struct strings *sorted, const char *name)
{
	size_t size = strcspn(name, "<");
	size_t first = PARTITION_POINT(i, sorted->count, strncmp(sorted->at[i], name, size) < 0);
	return first < sorted->count && strncmp(sorted->at[first], name, size) == 0 &&
	       !sorted->at[first][size];
}

static bool name_is_wanted(const struct skim_query *query, const char *name)
{
	if (query->is_sorted)
		return has_stem_of(&query->names, name);
	vec_each (wanted, &query->names) {
		if (query->globs) {
			if (glob_matches(*wanted, name))
				return true;
			continue;
		}
		size_t same = 0;
		while ((*wanted)[same] && (*wanted)[same] == name[same])
			same++;
		if (!(*wanted)[same] && (!name[same] || name[same] == '<'))
			return true;
	}
	return false;
}

static const char *qualify(struct arena *arena, const struct level *levels, size_t depth,
			   const char *name)
{
	AUTO(text) whole = { 0 };
	for (size_t i = 1; i <= depth; i++) {
		if (levels[i].scope)
			text_printf(&whole, "%s::", levels[i].scope);
	}
	text_add(&whole, name);
	return arena_strdup(arena, text_string(&whole));
}

/* Passes names along links, among the entries from `first` on. */
static void follow_links(struct entries *entries, size_t first)
{
	AUTO(names_by_offset) named = { 0 };
	for (size_t i = first; i < entries->count; i++) {
		if (entries->at[i].name)
			names_by_offset_insert(&named, entries->at[i].offset, NULL)->value =
				entries->at[i].name;
	}
	for (size_t round = 0, before = 0; round < MAX_LINKS && named.count > before; round++) {
		before = named.count;
		for (size_t i = first; i < entries->count; i++) {
			struct entry *entry = &entries->at[i];
			const char **name =
				entry->name ? NULL : names_by_offset_find(&named, entry->link);
			if (!name)
				continue;
			entry->name = *name;
			names_by_offset_insert(&named, entry->offset, NULL)->value = entry->name;
		}
	}
}

static void keep_named(struct entries *entries, size_t first)
{
	follow_links(entries, first);
	size_t kept = first;
	for (size_t i = first; i < entries->count; i++) {
		if (entries->at[i].name)
			entries->at[kept++] = entries->at[i];
	}
	entries->count = kept;
}

static uint64_t link_target(const struct job *job, uint64_t unit_offset, uint64_t form,
			    uint64_t value)
{
	if (form == DW_FORM_GNU_ref_alt)
		return value | IN_SUPPLEMENT;
	return (form == DW_FORM_ref_addr ? value : unit_offset + value) | job->mark;
}

static void walk_entries(struct worker *worker, const struct abbrevs *abbrevs,
			 struct raw_unit *unit, uint64_t unit_offset, struct cursor c)
{
	const struct job *job = worker->job;
	struct level levels[DIE_MAX_DEPTH + 1] = { 0 };
	for (size_t depth = 0; c.left && !c.failed;) {
		uint64_t offset = (uint64_t)(c.at - job->sections.info.at), code = cursor_uleb(&c);
		if (!code) {
			depth -= depth > 0;
			continue;
		}
		if (code >= abbrevs->by_code.count || !abbrevs->by_code.at[code].tag)
			return;
		const struct abbrev *abbrev = &abbrevs->by_code.at[code];
		const char *name = NULL;
		uint64_t link = 0;
		for (size_t i = 0; i < abbrev->step_count; i++) {
			const struct step *step = &abbrevs->steps.at[abbrev->first_step + i];
			cursor_take(&c, step->skip_before, 1);
			struct cursor value = c; /* lets `c` stay in registers */
			if (step->action == STEP_NAME) {
				name = raw_read_string(unit, step->form, &value);
			} else {
				uint64_t number = raw_read_number(unit, step->form, &value);
				if (step->action == STEP_LINK)
					link = link_target(job, unit_offset, step->form, number);
				else if (step->action == STEP_STRING_BASE)
					unit->str_offsets_base = number;
			}
			c = value;
		}
		cursor_take(&c, abbrev->skip_after, 1);

		const struct level *level = &levels[MIN(depth, DIE_MAX_DEPTH)];
		if (abbrev->is_wanted &&
		    job->query->kind != (level->holder ? SKIM_VARIABLES : SKIM_LOCALS)) {
			bool named = name && name_is_wanted(job->query, name);
			if (named || link)
				vec_push(&worker->entries,
					 (struct entry){
						 offset | job->mark, level->parent, level->holder,
						 link,
						 named ? qualify(&worker->names, levels,
								 MIN(depth, DIE_MAX_DEPTH), name)
						       : NULL,
						 abbrev->is_concrete, abbrev->is_declaration });
		}
		if (abbrev->has_children && ++depth <= DIE_MAX_DEPTH)
			levels[depth] = (struct level){
				.scope = abbrev->is_scope ? name : NULL,
				.parent = offset,
				.holder = abbrev->tag == DW_TAG_subprogram ? offset : level->holder,
			};
	}
}

/* Leaves `c` at the first entry. */
static uint64_t read_unit_header(struct cursor *c, bool is_in_types, struct raw_unit *unit)
{
	unit->version = cursor_u16(c);
	if (unit->version < 5) {
		uint64_t abbrev_offset = cursor_unsigned(c, unit->offset_size);
		unit->address_size = cursor_u8(c);
		cursor_take(c, is_in_types, 8u + unit->offset_size);
		return abbrev_offset;
	}
	uint8_t type = cursor_u8(c);
	unit->address_size = cursor_u8(c);
	uint64_t abbrev_offset = cursor_unsigned(c, unit->offset_size);
	if (type == DW_UT_skeleton || type == DW_UT_split_compile)
		cursor_u64(c);
	else if (type == DW_UT_type || type == DW_UT_split_type)
		cursor_take(c, 8u + unit->offset_size, 1);
	unit->str_offsets_base = 2u * unit->offset_size; /* past the header, unless the unit says */
	return abbrev_offset;
}

static struct known_table *survey_table(struct worker *worker, const struct raw_unit *unit,
					uint64_t offset)
{
	/* The sizes of forms go into the steps. */
	uint64_t key = offset << 16 | (uint64_t)unit->address_size << 8 | unit->offset_size |
		       (unit->version == 2);
	bool is_new;
	struct known_table *table = &known_tables_insert(&worker->tables, key, &is_new)->value;
	if (is_new)
		table->traits = abbrevs_survey(unit, offset, tag_tests[worker->job->query->kind]);
	return table;
}

static const struct abbrevs *compile_table(struct worker *worker, const struct raw_unit *unit,
					   uint64_t offset, struct known_table *table)
{
	if (table->kept)
		return table->kept;
	if (table->was_compiled)
		table->kept = ARENA_NEW(&worker->names, struct abbrevs);
	table->was_compiled = true;
	struct abbrevs *abbrevs = table->kept ?: &worker->abbrevs;
	if (!abbrevs_compile(unit, offset, tag_tests[worker->job->query->kind], abbrevs))
		abbrevs->by_code.count = 0;
	return abbrevs;
}

static void skim_unit(struct worker *worker, uint64_t offset)
{
	const struct job *job = worker->job;
	struct cursor section = cursor_from(job->sections.info, offset, job->sections.swap);
	size_t offset_size;
	struct cursor c = cursor_dwarf_unit(&section, &offset_size);
	struct raw_unit unit = { .sections = &job->sections, .offset_size = (uint8_t)offset_size };
	uint64_t abbrev_offset = read_unit_header(&c, job->mark & IN_TYPES, &unit);
	if (c.failed)
		return;
	struct known_table *table = survey_table(worker, &unit, abbrev_offset);
	struct unit_traits traits = table->traits;
	if (traits.is_skeleton && !job->mark)
		vec_push(&worker->skeletons, offset);
	bool self_contained = !traits.links_across_units;
	if (self_contained && !traits.names_elsewhere &&
	    !needles_may_be_in(&job->needles, (struct bytes){ c.at, c.left }, traits.names_inline))
		return;
	size_t first = worker->entries.count;
	walk_entries(worker, compile_table(worker, &unit, abbrev_offset, table), &unit, offset, c);
	if (self_contained)
		keep_named(&worker->entries, first);
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct job *job = worker->job;
	for (size_t i; (i = atomic_fetch_add(&job->next_unit, 1)) < job->units.count;)
		skim_unit(worker, job->units.at[i]);
	return NULL;
}

static void skim_section(struct job job, struct arena *arena, struct entries *entries,
			 struct numbers *skeletons)
{
	for (struct cursor c = cursor_over(job.sections.info, job.sections.swap);
	     c.left && !c.failed;) {
		size_t offset_size;
		vec_push(&job.units, job.sections.info.size - c.left);
		cursor_dwarf_unit(&c, &offset_size);
	}

	struct worker workers[MAX_WORKERS] = { 0 };
	size_t count = MIN(job.sections.info.size / BYTES_PER_WORKER + 1, MAX_WORKERS);
	count = count > 1 ? MIN(count, usable_cpus()) : count;
	for (size_t i = 0; i < count; i++) {
		workers[i].job = &job;
		workers[i].started = i && thread_start(&workers[i].thread, work, &workers[i]);
	}
	work(&workers[0]);
	for (struct worker *worker = workers; worker < workers + count; worker++) {
		if (worker->started)
			pthread_join(worker->thread, NULL);
		vec_each (entry, &worker->entries) {
			entry->name = arena_strdup(arena, entry->name);
			vec_push(entries, *entry);
		}
		vec_each (offset, &worker->skeletons)
			vec_push(skeletons, *offset);
		table_each (table, &worker->tables) {
			if (table->value.kept)
				abbrevs_drop(table->value.kept);
		}
		known_tables_drop(&worker->tables);
		arena_drop(&worker->names);
		abbrevs_drop(&worker->abbrevs);
		entries_drop(&worker->entries);
		numbers_drop(&worker->skeletons);
	}
	numbers_drop(&job.units);
}

static void skim_file(struct job job, struct arena *arena, struct entries *entries,
		      struct numbers *skeletons)
{
	skim_section(job, arena, entries, skeletons);
	enum skim_kind kind = job.query->kind;
	if (kind != SKIM_AGGREGATES && kind != SKIM_TYPES && kind != SKIM_ENUMERATORS)
		return;
	job.sections.info = job.sections.types;
	job.mark |= IN_TYPES;
	skim_section(job, arena, entries, skeletons);
}

static int compare_entries(const struct entry *a, const struct entry *b)
{
	return COMPARE(a->offset, b->offset);
}

DEFINE_SORT(sort_entries, struct entry, compare_entries)

static struct job job_for(Dwarf *dwarf, uint64_t mark, const struct skim_query *query)
{
	struct job job = { .query = query, .sections = raw_sections_of(dwarf), .mark = mark };
	if (!query->globs)
		job.needles = needles_for(&job.sections, &query->names);
	return job;
}

static void add_found(Dwarf *dwarf, const struct entry *entry, struct skimmed_list *out)
{
	vec_push(out, (struct skimmed){ entry->offset & IN_SUPPLEMENT ? dwarf_getalt(dwarf) : dwarf,
					entry->offset & ~(IN_SUPPLEMENT | IN_TYPES), entry->parent,
					entry->holder, entry->name, entry->is_concrete,
					entry->is_declaration, (entry->offset & IN_TYPES) != 0 });
}

/* Only a unit in which something is found is opened. Needles cannot find its indexed strings. */
static void skim_split(struct debuginfo *info, uint64_t skeleton, const struct skim_query *query,
		       struct arena *arena, struct skimmed_list *out)
{
	struct job job = { .query = query };
	AUTO(entries) entries = { 0 };
	AUTO(numbers) nested = { 0 };
	if (raw_sections_of_split(info, skeleton, &job.sections))
		skim_file(job, arena, &entries, &nested);
	keep_named(&entries, 0);
	struct unit unit;
	if (!entries.count || !debuginfo_unit_by_offset(info, skeleton, &unit) ||
	    unit.root.cu == unit.skeleton.cu)
		return;
	sort_entries(entries.at, entries.count);
	vec_each (entry, &entries)
		add_found(dwarf_cu_getdwarf(unit.root.cu), entry, out);
}

/* A skeleton may repeat the inlined calls of its unit, without their variables. */
static bool is_repeated_in_split(struct debuginfo *info, const struct numbers *skeletons,
				 const struct entry *entry)
{
	size_t after = PARTITION_POINT(i, skeletons->count, skeletons->at[i] <= entry->offset);
	Dwarf_Off next;
	return after &&
	       dwarf_nextcu(debuginfo_dwarf(info), skeletons->at[after - 1], &next, NULL, NULL,
			    NULL, NULL) == 0 &&
	       entry->offset < next &&
	       raw_sections_of_split(info, skeletons->at[after - 1], &(struct raw_sections){ 0 });
}

void skim(struct debuginfo *info, const struct skim_query *query, struct arena *arena,
	  struct skimmed_list *out)
{
	AUTO(numbers) skeletons = { 0 };
	AUTO(entries) entries = { 0 };
	Dwarf *dwarf = debuginfo_dwarf(info), *supplement = dwarf_getalt(dwarf);
	if (supplement)
		skim_file(job_for(supplement, IN_SUPPLEMENT, query), arena, &entries, &skeletons);
	skim_file(job_for(dwarf, 0, query), arena, &entries, &skeletons);
	keep_named(&entries, 0);
	sort_entries(entries.at, entries.count);
	numbers_sort(&skeletons);
	vec_each (entry, &entries) {
		if (!is_repeated_in_split(info, &skeletons, entry))
			add_found(dwarf, entry, out);
	}
	vec_each (offset, &skeletons)
		skim_split(info, *offset, query, arena, out);
}

static bool entry_beside(const struct skimmed *found, uint64_t offset, struct die *out)
{
	if (!found->is_in_types)
		return die_at_offset(found->dwarf, offset, out);
	return die_from_libdw(dwarf_offdie_types(found->dwarf, offset, &(Dwarf_Die){ 0 }), out);
}

bool skimmed_die(const struct skimmed *found, struct die *out)
{
	return entry_beside(found, found->offset, out);
}

bool skimmed_parent(const struct skimmed *found, struct die *out)
{
	return entry_beside(found, found->parent, out);
}

bool skimmed_holder(const struct skimmed *found, struct die *out)
{
	return found->holder && entry_beside(found, found->holder, out);
}
