/* Reading .dwo files, and taking a .dwp package apart into those that it was made of. */
#include "base/words.h"
#include "binary/split_internal.h"

const struct dwo_section dwo_sections[DWO_SECTION_COUNT] = {
	{ ".debug_info.dwo", offsetof(struct dwo, info), .gnu_column = 1, .column = 1 },
	{ ".debug_types.dwo", offsetof(struct dwo, types), .gnu_column = 2 },
	{ ".debug_abbrev.dwo", offsetof(struct dwo, abbrev), .gnu_column = 3, .column = 3 },
	{ ".debug_line.dwo", offsetof(struct dwo, line), .gnu_column = 4, .column = 4 },
	{ ".debug_loc.dwo", offsetof(struct dwo, loc), .gnu_column = 5 },
	{ ".debug_loclists.dwo", offsetof(struct dwo, loclists), .column = 5 },
	{ ".debug_rnglists.dwo", offsetof(struct dwo, rnglists), .column = 8 },
	{ ".debug_str_offsets.dwo", offsetof(struct dwo, str_offsets), .gnu_column = 6,
	  .column = 6 },
	{ ".debug_str.dwo", offsetof(struct dwo, str) },
};

/* gcc gives each type unit a section of its own, under one name. */
static struct bytes joined_sections(struct binary *file, const char *name)
{
	AUTO(text) joined = { 0 };
	struct bytes first = { 0 };
	vec_each (section, &file->sections) {
		struct bytes content;
		if (!section_is_named(section, name))
			continue;
		if (!error_tolerate(inflation_finish(file, section, &content)) ||
		    joined.count > unpacked_size_limit(file->image.size))
			return (struct bytes){ 0 };
		if (!first.size) {
			first = content;
			continue;
		}
		if (!joined.count)
			text_add_bytes(&joined, first.at, first.size);
		text_add_bytes(&joined, content.at, content.size);
	}
	if (!joined.count)
		return first;
	return (struct bytes){ (const uint8_t *)ARENA_COPY(&file->arena, joined.at, joined.count),
			       joined.count };
}

struct dwo dwo_of_file(struct binary *file)
{
	struct dwo dwo;
	for (size_t i = 0; i < DWO_SECTION_COUNT; i++)
		*dwo_part(&dwo, &dwo_sections[i]) = joined_sections(file, dwo_sections[i].name);
	/* libdw trusts the last string of a table to end. */
	if (dwo.str.size && dwo.str.at[dwo.str.size - 1])
		dwo.str = (struct bytes){ 0 };
	return dwo;
}

/* .debug_cu_index or .debug_tu_index: a row for each unit, and a column for each section. */
struct unit_index {
	bool is_gnu;
	uint32_t column_count, row_count;
	struct cursor ids, rows_of_ids, columns, offsets, sizes;
};

static bool read_unit_index(struct binary *file, const char *name, struct unit_index *out)
{
	struct cursor c = binary_cursor(file, joined_sections(file, name)), standard = c;
	out->is_gnu = cursor_u32(&c) == 2;
	out->column_count = cursor_u32(&c);
	out->row_count = cursor_u32(&c);
	uint64_t slots = cursor_u32(&c);
	if ((!out->is_gnu && cursor_u16(&standard) != 5) || out->column_count > DWO_SECTION_COUNT)
		return false;
	uint64_t row_size = sizeof(uint32_t) * out->column_count;
	out->ids = cursor_part(&c, slots * sizeof(uint64_t));
	out->rows_of_ids = cursor_part(&c, slots * sizeof(uint32_t));
	out->columns = cursor_part(&c, row_size);
	out->offsets = cursor_part(&c, row_size * out->row_count);
	out->sizes = cursor_part(&c, row_size * out->row_count);
	return !c.failed;
}

/* The unit's own part of each section. Rows count from 1. */
static bool read_row(struct unit_index index, uint32_t row, struct dwo *whole, struct dwo *out)
{
	*out = (struct dwo){ .str = whole->str };
	cursor_take(&index.offsets, row - 1, sizeof(uint32_t) * index.column_count);
	cursor_take(&index.sizes, row - 1, sizeof(uint32_t) * index.column_count);
	bool failed = row > index.row_count;
	while (index.columns.left && !failed) {
		uint32_t column = cursor_u32(&index.columns);
		uint32_t offset = cursor_u32(&index.offsets), size = cursor_u32(&index.sizes);
		for (size_t i = 0; size && column && i < DWO_SECTION_COUNT; i++) {
			const struct dwo_section *section = &dwo_sections[i];
			if (column != (index.is_gnu ? section->gnu_column : section->column))
				continue;
			struct cursor c = cursor_from(*dwo_part(whole, section), offset, false);
			*dwo_part(out, section) = cursor_bytes(&c, size);
			failed |= c.failed;
		}
	}
	return !failed && out->abbrev.size;
}

static struct bytes spanning(struct bytes a, struct bytes b)
{
	if (!a.size || !b.size)
		return a.size ? a : b;
	const uint8_t *start = MIN(a.at, b.at), *end = MAX(a.at + a.size, b.at + b.size);
	return (struct bytes){ start, (size_t)(end - start) };
}

/* The units of one .dwo file share its abbreviations and strings, and lie side by side. */
static struct packed_dwo *add_unit(struct package *package, const struct dwo *whole,
				   struct dwo *unit)
{
	uint64_t place = (uint64_t)(unit->abbrev.at - whole->abbrev.at) << 32;
	if (unit->str_offsets.size)
		place |= (uint64_t)(unit->str_offsets.at - whole->str_offsets.at);
	struct packed_dwo **packed = &packed_dwos_insert(&package->by_place, place, NULL)->value;
	if (!*packed)
		*packed = ARENA_NEW(&package->file->arena, struct packed_dwo);
	struct dwo *dwo = &(*packed)->dwo;
	for (size_t i = 0; i < DWO_SECTION_COUNT; i++) {
		struct bytes *part = dwo_part(dwo, &dwo_sections[i]);
		*part = spanning(*part, *dwo_part(unit, &dwo_sections[i]));
	}
	(*packed)->unit_bytes += unit->info.size + unit->types.size;
	(*packed)->is_damaged = (*packed)->unit_bytes != dwo->info.size + dwo->types.size;
	return *packed;
}

static void add_units(struct package *package, struct dwo *whole, const char *index_name,
		      struct packed_dwos *out)
{
	struct unit_index index;
	if (!read_unit_index(package->file, index_name, &index))
		return;
	while (index.ids.left) {
		uint64_t id = cursor_u64(&index.ids);
		uint32_t row = cursor_u32(&index.rows_of_ids);
		struct dwo unit;
		if (row && read_row(index, row, whole, &unit))
			packed_dwos_insert(out, id, NULL)->value = add_unit(package, whole, &unit);
	}
}

/* Files that overlap could make the work on a small package grow with its square. */
static void refuse_overlaps(struct package *package, struct dwo *whole)
{
	for (size_t i = 0; i < DWO_SECTION_COUNT; i++) {
		const struct dwo_section *section = &dwo_sections[i];
		uint64_t left = unpacked_size_limit(dwo_part(whole, section)->size);
		table_each (packed, &package->by_place) {
			uint64_t size = dwo_part(&packed->value->dwo, section)->size;
			packed->value->is_damaged |= size > left;
			if (section->column || section->gnu_column)
				left -= MIN(size, left);
		}
	}
}

static struct packed_dwo *find(struct package *package, struct packed_dwos *table, uint64_t key)
{
	if (!package->is_indexed) {
		package->is_indexed = true;
		struct dwo whole = dwo_of_file(package->file);
		add_units(package, &whole, ".debug_cu_index", &package->by_unit_id);
		add_units(package, &whole, ".debug_tu_index", &package->by_signature);
		refuse_overlaps(package, &whole);
	}
	struct packed_dwo **found = packed_dwos_find(table, key);
	return found && !(*found)->is_damaged ? *found : NULL;
}

struct packed_dwo *package_find_unit(struct package *package, uint64_t id)
{
	return find(package, &package->by_unit_id, id);
}

struct packed_dwo *package_find_type(struct package *package, uint64_t signature)
{
	return find(package, &package->by_signature, signature);
}

void package_drop(struct package *package)
{
	table_each (packed, &package->by_place)
		dwarf_end(packed->value->types);
	packed_dwos_drop(&package->by_place);
	packed_dwos_drop(&package->by_unit_id);
	packed_dwos_drop(&package->by_signature);
	binary_free(package->file);
}
