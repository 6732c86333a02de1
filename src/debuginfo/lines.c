#include "debuginfo/lines.h"

#include "base/table.h"
#include "base/words.h"
#include "debuginfo/die.h"
#include "debuginfo/raw.h"

#define CHECKSUM_SIZE 16

struct line_file {
	const char *name;
	uint64_t folder;
	const char *path; /* joined on first use */
	const uint8_t *checksum;
};

DEFINE_VEC(line_files, struct line_file)

struct line_table {
	struct arena *arena;
	const char *unit_folder;
	struct line_files folders, files;
	struct cursor program;
	struct bytes operand_counts;
	uint8_t instruction_size, line_range, first_special;
	int8_t line_base;
	bool starts_as_statement;
};

DEFINE_NUMBER_TABLE(tables_by_unit, struct line_table *)
DEFINE_NUMBER_TABLE(sections_by_file, struct raw_sections *)
DEFINE_NUMBER_TABLE(rows_by_address, const struct line_row *)

struct line_tables {
	struct arena arena;
	struct tables_by_unit tables;
	struct sections_by_file sections;
	const struct line_table *decoded;
	struct line_rows rows; /* of that one */
	bool marks_statements;
	struct rows_by_address first_rows; /* empty until it is needed */
};

struct line_tables *line_tables_new(void)
{
	return NEW(struct line_tables);
}

void line_tables_free(struct line_tables *tables)
{
	if (!tables)
		return;
	arena_drop(&tables->arena);
	tables_by_unit_drop(&tables->tables);
	sections_by_file_drop(&tables->sections);
	line_rows_drop(&tables->rows);
	rows_by_address_drop(&tables->first_rows);
	free(tables);
}

static void read_described_list(struct arena *arena, const struct raw_unit *unit, struct cursor *c,
				struct line_files *out)
{
	uint8_t field_count = cursor_u8(c);
	struct cursor fields = *c;
	for (unsigned i = 0; i < 2u * field_count; i++)
		cursor_uleb(c);
	uint64_t count = cursor_uleb(c);
	for (c->failed |= count > c->left; count-- && !c->failed;) {
		struct line_file file = { 0 };
		struct cursor field = fields;
		for (unsigned i = 0; i < field_count; i++) {
			uint64_t content = cursor_uleb(&field), form = cursor_uleb(&field);
			if (content == DW_LNCT_path)
				file.name = raw_read_string(unit, form, c);
			else if (content == DW_LNCT_directory_index)
				file.folder = raw_read_number(unit, form, c);
			else if (content == DW_LNCT_MD5 && form == DW_FORM_data16)
				file.checksum = cursor_take(c, 1, CHECKSUM_SIZE);
			else
				raw_read_number(unit, form, c);
		}
		vec_push_in(arena, out, file);
	}
}

/* Before DWARF 5 both lists count from 1, and folder 0 is the unit's. */
static void read_plain_lists(struct line_table *table, struct cursor *c)
{
	vec_push_in(table->arena, &table->folders, (struct line_file){ table->unit_folder });
	for (const char *name; *(name = cursor_string(c));)
		vec_push_in(table->arena, &table->folders, (struct line_file){ name });
	vec_push_in(table->arena, &table->files, (struct line_file){ 0 });
	for (const char *name; *(name = cursor_string(c));) {
		vec_push_in(table->arena, &table->files,
			    (struct line_file){ name, cursor_uleb(c) });
		cursor_uleb(c); /* time */
		cursor_uleb(c); /* size */
	}
}

static bool read_header(const struct raw_sections *sections, uint64_t offset,
			struct line_table *table)
{
	struct cursor section = cursor_from(sections->line, offset, sections->swap);
	size_t offset_size;
	table->program = cursor_dwarf_unit(&section, &offset_size);
	struct raw_unit unit = { sections, cursor_u16(&table->program), (uint8_t)offset_size };
	if (unit.version >= 5)
		cursor_take(&table->program, 2, 1); /* sizes of addresses and segments */
	struct cursor c =
		cursor_part(&table->program, cursor_unsigned(&table->program, offset_size));
	table->instruction_size = cursor_u8(&c);
	if (unit.version >= 4)
		cursor_u8(&c); /* operations an instruction */
	table->starts_as_statement = cursor_u8(&c);
	table->line_base = (int8_t)cursor_u8(&c);
	table->line_range = cursor_u8(&c);
	table->first_special = cursor_u8(&c);
	table->operand_counts = cursor_bytes(&c, (uint64_t)table->first_special - 1);
	if (unit.version >= 5) {
		read_described_list(table->arena, &unit, &c, &table->folders);
		read_described_list(table->arena, &unit, &c, &table->files);
	} else {
		read_plain_lists(table, &c);
	}
	return !c.failed && table->line_range;
}

static struct line_table *read_table(struct line_tables *tables, Dwarf_CU *unit)
{
	/* For a split unit, libdw gives the attribute of the skeleton, whose file has the table. */
	struct die root;
	Dwarf_Attribute found;
	Dwarf_Word offset;
	if (!die_of_unit(unit, &root) ||
	    dwarf_formudata(dwarf_attr_integrate(LIBDW(&root), DW_AT_stmt_list, &found), &offset) !=
		    0)
		return NULL;
	Dwarf *dwarf = dwarf_cu_getdwarf(found.cu);
	struct raw_sections **sections =
		&sections_by_file_insert(&tables->sections, (uintptr_t)dwarf, NULL)->value;
	if (!*sections) {
		*sections = ARENA_NEW(&tables->arena, struct raw_sections);
		**sections = raw_sections_of(dwarf);
	}
	struct line_table *table = ARENA_NEW(&tables->arena, struct line_table);
	table->arena = &tables->arena;
	table->unit_folder = die_string(&root, DW_AT_comp_dir);
	return read_header(*sections, offset, table) ? table : NULL;
}

static const struct line_table *table_of_unit(struct line_tables *tables, Dwarf_CU *unit)
{
	bool added;
	struct tables_by_unit_entry *entry =
		tables_by_unit_insert(&tables->tables, (uintptr_t)unit, &added);
	if (added)
		entry->value = read_table(tables, unit);
	return entry->value;
}

const struct line_table *line_table_of(struct line_tables *tables, const struct die *die)
{
	return table_of_unit(tables, die->cu);
}

size_t line_table_file_count(const struct line_table *table)
{
	return table->files.count;
}

const char *line_table_file_name(const struct line_table *table, uint64_t index)
{
	const char *name = index < table->files.count ? table->files.at[index].name : NULL;
	return name ? path_base(name) : NULL;
}

static const char *join(struct arena *arena, const char *folder, const char *name)
{
	return name[0] == '/' || !folder || !*folder ? name
						     : arena_printf(arena, "%s/%s", folder, name);
}

const char *line_table_file(const struct line_table *table, uint64_t index)
{
	if (!line_table_file_name(table, index))
		return NULL;
	struct line_file *file = &table->files.at[index];
	if (file->path)
		return file->path;
	const char *folder =
		file->folder < table->folders.count ? table->folders.at[file->folder].name : NULL;
	file->path = join(table->arena, folder, file->name);
	if (file->folder)
		file->path = join(table->arena, table->unit_folder, file->path);
	return file->path;
}

const uint8_t *line_table_checksum(const struct line_table *table, const char *path)
{
	static const uint8_t none[CHECKSUM_SIZE];
	for (size_t i = 0; i < table->files.count; i++) {
		const uint8_t *checksum = table->files.at[i].checksum;
		if (checksum && memcmp(checksum, none, sizeof none) != 0 &&
		    string_equal(line_table_file(table, i), path))
			return checksum;
	}
	return NULL;
}

/* Runs an opcode below the special ones. True if it makes a row. */
static bool run_standard(const struct line_table *table, uint8_t opcode, struct cursor *c,
			 struct line_row *row)
{
	switch (opcode) {
	case 0: {
		struct cursor extended = cursor_part(c, cursor_uleb(c));
		uint8_t kind = cursor_u8(&extended);
		if (kind == DW_LNE_set_address)
			row->address = cursor_unsigned(&extended, extended.left);
		row->ends_sequence = kind == DW_LNE_end_sequence;
		return row->ends_sequence;
	}
	case DW_LNS_copy:
		return true;
	case DW_LNS_advance_pc:
		row->address += cursor_uleb(c) * table->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)cursor_sleb(c);
		break;
	case DW_LNS_set_file:
		row->file = (uint32_t)cursor_uleb(c);
		break;
	case DW_LNS_set_column:
		row->column = (uint16_t)cursor_uleb(c);
		break;
	case DW_LNS_negate_stmt:
		row->is_statement = !row->is_statement;
		break;
	case DW_LNS_const_add_pc:
		row->address += (255u - table->first_special) / table->line_range *
				(uint64_t)table->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor_u16(c);
		break;
	case DW_LNS_set_prologue_end:
		row->ends_prologue = true;
		break;
	default:
		for (unsigned i = 0; i < table->operand_counts.at[opcode - 1]; i++)
			cursor_uleb(c);
	}
	return false;
}

void line_table_rows(const struct line_table *table, struct line_rows *out)
{
	const struct line_row first = { .file = 1,
					.line = 1,
					.is_statement = table->starts_as_statement };
	struct line_row row = first;
	size_t sequence = out->count = 0;
	for (struct cursor c = table->program; c.left && !c.failed;) {
		uint8_t opcode = cursor_u8(&c);
		if (opcode >= table->first_special) {
			unsigned step = opcode - table->first_special;
			row.address += step / table->line_range * (uint64_t)table->instruction_size;
			row.line += (uint32_t)(table->line_base + (int)(step % table->line_range));
		} else if (!run_standard(table, opcode, &c, &row)) {
			continue;
		}
		vec_push(out, row);
		row.ends_prologue = false;
		if (row.ends_sequence) {
			if (!range_is_live(out->at[sequence].address, row.address))
				out->count = sequence;
			sequence = out->count;
			row = first;
		}
	}
	out->count = sequence;
}

const struct line_rows *line_rows_of(struct line_tables *tables, const struct die *die)
{
	const struct line_table *table = line_table_of(tables, die);
	if (table == tables->decoded)
		return &tables->rows;
	tables->rows.count = 0;
	if (table)
		line_table_rows(table, &tables->rows);
	tables->decoded = table;
	tables->marks_statements = line_rows_mark_statements(&tables->rows);
	rows_by_address_drop(&tables->first_rows);
	tables->first_rows = (struct rows_by_address){ 0 };
	return &tables->rows;
}

bool unit_marks_statements(struct line_tables *tables, const struct die *die)
{
	line_rows_of(tables, die);
	return tables->marks_statements;
}

const struct line_row *first_row_at(struct line_tables *tables, const struct die *die,
				    uint64_t address)
{
	const struct line_rows *rows = line_rows_of(tables, die);
	for (size_t i = tables->first_rows.count ? 0 : rows->count; i--;) {
		const struct line_row *row = &rows->at[i];
		if (!row->ends_sequence)
			rows_by_address_insert(&tables->first_rows, row->address, NULL)->value =
				row;
	}
	const struct line_row **found = rows_by_address_find(&tables->first_rows, address);
	return found ? *found : NULL;
}

const struct line_row *line_rows_at(const struct line_rows *rows, uint64_t address)
{
	vec_each (row, rows) {
		if (!row->ends_sequence && row->address <= address && address < row[1].address)
			return row;
	}
	return NULL;
}

bool line_row_is_mark(const struct line_row *row)
{
	return !row->ends_sequence && row->is_statement && row[1].address == row->address &&
	       !row[1].is_statement;
}

bool line_rows_mark_statements(const struct line_rows *rows)
{
	vec_each (row, rows) {
		if (line_row_is_mark(row) && row[1].line == row->line)
			return true;
	}
	return false;
}

static struct position position_of(struct line_tables *tables, const struct die *die, unsigned file,
				   unsigned line, unsigned column)
{
	struct position position = { NULL, (unsigned)die_number(die, line, 0),
				     (unsigned)die_number(die, column, 0) };
	/* The number counts in the unit that holds the attribute, which need not be die's. */
	Dwarf_Attribute found;
	Dwarf_Word index;
	if (dwarf_formudata(dwarf_attr_integrate(LIBDW(die), file, &found), &index) != 0)
		return position;
	const struct line_table *table = table_of_unit(tables, found.cu);
	position.file = table ? line_table_file(table, index) : NULL;
	return position;
}

struct position position_of_declaration(struct line_tables *tables, const struct die *die)
{
	return position_of(tables, die, DW_AT_decl_file, DW_AT_decl_line, DW_AT_decl_column);
}

struct position position_of_call(struct line_tables *tables, const struct die *inlined)
{
	return position_of(tables, inlined, DW_AT_call_file, DW_AT_call_line, DW_AT_call_column);
}

/* The component before `*end`, with "." dropped and ".." applied; its size is 0 at the start. */
static struct bytes previous_component(const char *path, const char **end)
{
	for (unsigned ups = 0; *end > path;) {
		const char *slash = memrchr(path, '/', (size_t)(*end - path));
		const char *start = slash ? slash + 1 : path;
		size_t size = (size_t)(*end - start);
		*end = slash ? slash : path;
		if (size == 2 && starts_with(start, ".."))
			ups++;
		else if (size && !(size == 1 && *start == '.') && !ups--)
			return (struct bytes){ (const uint8_t *)start, size };
	}
	return (struct bytes){ 0 };
}

bool file_matches(const char *wanted, const char *path)
{
	const char *wanted_end = strchr(wanted, '\0'), *path_end = strchr(path, '\0');
	for (bool any = false;; any = true) {
		struct bytes a = previous_component(wanted, &wanted_end);
		struct bytes b = previous_component(path, &path_end);
		/* A full path may be given for a file that the debug info names relatively. */
		if (!a.size || (!b.size && path[0] != '/'))
			return any;
		if (a.size != b.size || memcmp(a.at, b.at, a.size) != 0)
			return false;
	}
}

bool same_file(const char *a, const char *b)
{
	return a && b && (a == b || file_matches(a, b));
}
