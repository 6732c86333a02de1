#include <inttypes.h>

#include "base/words.h"
#include "probe/fetch_lvalue.h"
#include "probe/listings.h"

static void add_spans(const struct site *site, const struct numbers *bounds, struct text *out)
{
	uint64_t base = site->symbol ? site->symbol->address : 0;
	text_add(out, "\t@<");
	text_add_name(out, site->symbol ? site->symbol->name : "");
	text_add(out, "+[");
	for (size_t i = 0; i + 1 < bounds->count; i += 2)
		text_printf(out, "%s%" PRId64 "-%" PRId64, i ? "," : "",
			    (int64_t)(bounds->at[i] - base), (int64_t)(bounds->at[i + 1] - base));
	text_add(out, "]>");
}

/* Where the innermost variable of that name has a location, counted from the function's start. */
static void add_ranges(const struct site *site, const char *name, struct text *out)
{
	AUTO(variables) variables = { 0 };
	struct variable *found = NULL;
	if (site->has_scope)
		scope_variables(&site->scope, false, &variables);
	vec_each (variable, &variables)
		found = string_equal(variable->name, name) ? variable : found;
	AUTO(numbers) bounds = { 0 };
	if (found && !variable_ranges(&found->die, &bounds)) {
		die_each_range (range, &found->block) {
			vec_push(&bounds, range.start);
			vec_push(&bounds, range.end);
		}
	}
	if (bounds.count)
		add_spans(site, &bounds, out);
}

static void add_variable(const struct lookup *lookup, const struct variable_listing *options,
			 const struct named_lvalue *variable, bool is_global, struct strings *lines)
{
	bool is_here = fetch_reaches(lookup, variable->lvalue);
	if ((!is_here && (is_global || !options->with_ranges)) ||
	    !name_filter_accepts(options->filter, variable->name))
		return;
	AUTO(text) line = { 0 };
	if (options->with_ranges && is_global)
		text_add(&line, "[EXT]\t");
	else if (options->with_ranges)
		text_add(&line, is_here ? "[VAL]\t" : "[INV]\t");
	text_add_name(&line, variable->lvalue.type->name);
	text_add_char(&line, '\t');
	text_add_name(&line, variable->name);
	if (options->with_ranges && !is_global)
		add_ranges(lookup->site, variable->name, &line);
	vec_push(lines, arena_strdup(lookup->arena, text_string(&line)));
}

static struct error *list_site(const struct lookup *lookup, const struct variable_listing *options,
			       struct text *out)
{
	const struct site *site = lookup->site;
	struct program *program = &lookup->probed->program;
	AUTO(named_lvalues) locals = { 0 };
	AUTO(globals) globals = { 0 };
	AUTO(strings) lines = { 0 };
	TRY(lookup_locals(lookup, &locals));
	vec_each (local, &locals)
		add_variable(lookup, options, local, false, &lines);
	if (options->with_globals && site->has_scope)
		globals_in_unit(program, lookup->arena, &site->scope, &globals);
	vec_each (global, &globals)
		add_variable(
			lookup, options,
			&(struct named_lvalue){ global->name, { global->type, global->location } },
			true, &lines);
	strings_sort_unique(&lines);

	text_add(out, "\t@<");
	text_add_name(out, site_spelling(lookup->arena, site));
	text_add(out, ">\n");
	vec_each (line, &lines)
		text_printf(out, "\t\t%s\n", *line);
	if (lines.count)
		return NULL;
	const char *why = "No matched variables";
	if (!site->has_scope && !site->provider && probe_binary_has_dwarf(lookup->probed))
		why = is_written_in_assembler(program, site->address)
			      ? "It is written in assembler, and has no variables"
			      : "The debug info does not describe it: it is assembler, was built without -g, or has its variables in a .dwo file that is missing";
	text_printf(out, "\t\t(%s)\n", why);
	return NULL;
}

struct error *list_variables(struct probe_binary *probed, const struct spec *spec,
			     const struct variable_listing *options, struct text *out)
{
	AUTO(arena) scratch = { 0 };
	AUTO(sites) sites = { 0 };
	AUTO(lookup) lookup = { probed, &scratch };
	if (spec->arguments.count)
		return error_new(ERR_INVALID, "-V takes a probe point, and no arguments");
	TRY(sites_find(probed, &scratch, spec, &options->sites, &sites));
	AUTO(text) listing = { 0 };
	vec_each (site, &sites) {
		lookup.site = site;
		TRY(list_site(&lookup, options, &listing));
	}
	text_add(out, "Available variables at ");
	text_add_name(out, spec->point_text);
	text_printf(out, "\n%s", text_string(&listing));
	return NULL;
}
