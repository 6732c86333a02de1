/* From a probe that the kernel has back to the function and the line that it is on. */
#include <inttypes.h>

#include "base/words.h"
#include "probe/function_name.h"
#include "probe/listings.h"

static bool address_of(struct probe_binary *probed, struct arena *arena,
		       const struct definition *probe, uint64_t *out)
{
	const char *place = arena_strndup(arena, probe->place, strcspn(probe->place, "("));
	uint64_t number = 0;
	if (probe->kind == PROBE_USER)
		return string_to_unsigned(place, &number) &&
		       binary_offset_to_address(probed->bin, number, out);
	char *offset = arena_strdup(arena, strchr(place, ':') ? strchr(place, ':') + 1 : place);
	const char *name = strsep(&offset, "+");
	const struct symbol *base = probe_binary_text_start(probed);
	if (!base || strcmp(base->name, name) != 0)
		base = probe_binary_symbol_named(probed, name);
	if (!base || !base->address || (offset && !string_to_unsigned(offset, &number)))
		return false;
	*out = base->address + number;
	return true;
}

/* The statements of all files that begin at the site's address. */
static void statements_at(struct probe_binary *probed, const struct site *site, struct scopes *out)
{
	struct program *program = &probed->program;
	struct die holder = site->scope.function.die, unit;
	const struct line_table *table = line_table_of(program->lines, &holder);
	if (!table || !die_unit(&holder, &unit))
		return;
	AUTO(line_rows) rows = { 0 };
	AUTO(strings) files = { 0 };
	line_table_rows(table, &rows);
	vec_push(&files, position_of_declaration(program->lines, &holder).file ?: "");
	vec_each (row, &rows) {
		if (row->address == site->address && line_table_file(table, row->file))
			vec_push(&files, line_table_file(table, row->file));
	}
	strings_sort_unique(&files);
	vec_each (file, &files)
		statements_find(program, &unit, &(struct line_range){ *file, 1, UINT32_MAX }, out);
}

/* Of those that begin at one address, the event's name may tell which was meant. */
static unsigned merit(struct scope *scope, const struct definition *probe)
{
	const char *name = die_name(&scope->function.die);
	bool is_named = name && strstr(probe->event, name + strspn(name, "_"));
	bool is_first = scope->line == die_number(&scope->function.die, DW_AT_decl_line, 0);
	return (is_named ? 2u : 0) + is_first;
}

static const char *function_name_at(struct arena *arena, const struct site *site)
{
	struct die die = site->scope.function.die;
	if (site->symbol && !site_is_inlined(site))
		return site->has_scope && (site->scope.line || site->scope.at_entry)
			       ? symbol_source_name(arena, site->symbol->name)
			       : demangle(arena, site->symbol->name, DEMANGLE_NAME);
	const char *linkage_name = site->has_scope ? die_linkage_name(&die) : NULL;
	if (linkage_name && linkage_name[0] == '_' && strchr("ZR", linkage_name[1]))
		return symbol_source_name(arena, linkage_name);
	const char *name = site->has_scope ? die_name(&die) : NULL;
	return name ?: arena_printf(arena, "0x%" PRIx64, site->address);
}

void describe_site(struct probe_binary *probed, const struct site *site, struct text *out)
{
	AUTO(arena) scratch = { 0 };
	struct die die = site->scope.function.die;
	struct position declared = site->has_scope
					   ? position_of_declaration(probed->program.lines, &die)
					   : (struct position){ 0 };
	text_add_name(out, function_name_at(&scratch, site));
	if (site->is_return)
		text_add(out, "%return");
	else if (site->scope.line > declared.line)
		text_printf(out, ":%u", site->scope.line - declared.line);
	else if (!site->scope.line && !site->scope.at_entry && site->symbol)
		text_printf(out, "+%" PRIu64, site->address - site->symbol->address);
	if (declared.file) {
		text_add_char(out, '@');
		text_add_name(out, declared.file);
	}
}

void describe_place(struct probe_binary *probed, const struct definition *probe, struct text *out)
{
	AUTO(arena) scratch = { 0 };
	uint64_t address;
	if (!probed || !address_of(probed, &scratch, probe, &address)) {
		text_add_name(out, probe->place);
		text_add(out, probe->is_return ? "%return" : "");
		return;
	}
	struct site site = site_at(probed, address);
	if (site.symbol && address == site.symbol->address + site.symbol->local_entry)
		site = site_at(probed, site.symbol->address);
	site.is_return = probe->is_return;
	AUTO(scopes) scopes = { 0 };
	if (site.has_scope && !probe->is_return)
		statements_at(probed, &site, &scopes);
	struct scope *best = NULL;
	vec_each (scope, &scopes) {
		if (scope->address == site.address && scope->function.die.addr &&
		    (!best || merit(scope, probe) > merit(best, probe)))
			best = scope;
	}
	if (best)
		site.scope = *best;
	describe_site(probed, &site, out);
}
