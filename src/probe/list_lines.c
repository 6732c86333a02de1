#include "base/file.h"
#include "probe/instructions.h"
#include "probe/listings.h"
#include "probe/source_ranges.h"

#define LINES_AFTER_END 2

static bool takes_probe(struct probe_binary *probed, const struct scope *scope)
{
	uint64_t address = scope->address;
	bool passed_store = false;
	return probed->kind != PROBED_USER ||
	       error_tolerate(instruction_make_probeable(
		       probed, symbols_at(probe_binary_symbols(probed), address), &address,
		       &passed_store));
}

/* Tabs stay, but nothing else that a terminal would obey. */
static void add_source_line(struct text *out, char *line)
{
	for (const char *part; (part = strsep(&line, "\t"));) {
		text_add_name(out, part);
		text_add_char(out, line ? '\t' : '\n');
	}
}

static struct error *list_range(struct probe_binary *probed, const struct spec *spec,
				const struct source_range *range, struct text *out)
{
	AUTO(scopes) scopes = { 0 };
	uint64_t first = range->origin + spec->number, last = range->origin + spec->last_line;
	source_range_statements(probed, range, range->origin, UINT32_MAX, &scopes);
	if (range->function)
		last = MIN(last, (scopes.count ? vec_last(&scopes)->line : range->origin) +
					 LINES_AFTER_END);
	AUTO(text) source = { 0 };
	TRY(probe_binary_read_source(probed, range->file, &source));

	text_add_char(out, '<');
	if (range->function) {
		text_add_name(out, range->function);
		text_add_char(out, '@');
	}
	text_add_name(out, range->file);
	text_printf(out, ":%u>\n", (unsigned)(range->function ? spec->number : MAX(first, 1)));
	size_t next = 0, before = out->count;
	char *rest = text_string(&source), *line;
	for (unsigned number = 1; number <= last && (line = next_line(&rest)); number++) {
		bool has_code = false;
		for (; next < scopes.count && scopes.at[next].line <= number; next++)
			has_code = has_code ||
				   (number >= first && takes_probe(probed, &scopes.at[next]));
		if (number < first)
			continue;
		if (has_code)
			text_printf(out, "%7u  ", number - range->origin);
		else
			text_add_repeated(out, ' ', 9);
		add_source_line(out, line);
	}
	if (out->count > before)
		return NULL;
	return error_new(ERR_NOT_FOUND, "Specified source line is not found: %s ends before it.",
			 range->function ?: range->file);
}

struct error *list_lines(struct probe_binary *probed, const struct spec *spec, struct text *out)
{
	AUTO(arena) scratch = { 0 };
	struct source_ranges ranges = { 0 };
	TRY(source_ranges_find(probed, &scratch, spec, &ranges));
	vec_each (range, &ranges)
		TRY(list_range(probed, spec, range, out));
	return NULL;
}
