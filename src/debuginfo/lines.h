/* debuginfo/lines.h: line tables, decoded here because libdw sorts away the order of rows that
 * share an address, and decodes a whole table to give the name of one file. */
#pragma once

#include "base/vec.h"
#include "debuginfo/debuginfo.h"

struct line_row {
	uint64_t address;
	uint32_t file, line;
	uint16_t column;
	bool is_statement : 1;
	bool ends_prologue : 1;
	bool ends_sequence : 1;
};

DEFINE_VEC(line_rows, struct line_row)

/* The tables of one binary, each read on first use. */
struct line_tables;
struct line_table;

struct line_tables *line_tables_new(void);
void line_tables_free(struct line_tables *tables); /* accepts NULL */

/* The table of the unit that `die` is in; NULL if it has none. */
const struct line_table *line_table_of(struct line_tables *tables, const struct die *die);
size_t line_table_file_count(const struct line_table *table);
/* With its folder, and the unit's if that is relative; NULL if there is no such file. */
const char *line_table_file(const struct line_table *table, uint64_t index);
/* The same, without any folder. */
const char *line_table_file_name(const struct line_table *table, uint64_t index);
/* The MD5 of the file with that path, when it was compiled; NULL if the table lacks it. */
const uint8_t *line_table_checksum(const struct line_table *table, const char *path);
/* Replaces the content of `out`, in the table's own order, without code that was discarded. */
void line_table_rows(const struct line_table *table, struct line_rows *out);
/* Those of the unit that `die` is in, if any. They last until a call for another unit. */
const struct line_rows *line_rows_of(struct line_tables *tables, const struct die *die);

/* The row that says where the instruction at `address` comes from; or NULL. */
const struct line_row *line_rows_at(const struct line_rows *rows, uint64_t address);
/* A mark takes no room: the row of a real instruction follows at the same address. */
bool line_row_is_mark(const struct line_row *row);
/* Whether each statement has a row of its own wherever a copy of it starts, as from gcc -O. */
bool line_rows_mark_statements(const struct line_rows *rows);
/* These two ask of line_rows_of's rows, and cost nothing for further entries of one unit. */
bool unit_marks_statements(struct line_tables *tables, const struct die *die);
/* NULL if no row begins at that very address. The rest of its sequence follows it. */
const struct line_row *first_row_at(struct line_tables *tables, const struct die *die,
				    uint64_t address);

struct position {
	const char *file; /* NULL if unknown */
	unsigned line, column;
};

struct position position_of_declaration(struct line_tables *tables, const struct die *die);
struct position position_of_call(struct line_tables *tables, const struct die *inlined);
/* Whether `wanted`, as a user gives it, is `path` or its end from some slash on. */
bool file_matches(const char *wanted, const char *path);
bool same_file(const char *a, const char *b); /* accepts NULL */
