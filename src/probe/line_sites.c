/* The sites of FUNC:LINE, FILE:LINE and FUNC;PATTERN. */
#include <ctype.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "probe/function_name.h"
#include "probe/source_ranges.h"

static void add_sites(struct probe_binary *probed, struct arena *arena,
		      const struct source_range *range, const struct scopes *scopes,
		      struct sites *out)
{
	vec_each (scope, scopes) {
		const struct die *die = &scope->function.die;
		struct site site = site_of_scope(probed, range->function, scope);
		const char *symbol = site.symbol && !site.has_scope
					     ? symbol_source_name(arena, site.symbol->name)
					     : NULL;
		site.name = site.name ?: (site.has_scope ? die_name(die) : symbol) ?: range->file;
		vec_push(out, site);
	}
}

static char *without_spaces(char *text)
{
	char *to = text;
	for (const char *from = text; *from; from++) {
		if (!isspace((unsigned char)*from))
			*to++ = *from;
	}
	*to = '\0';
	return text;
}

/* Keeps the statements on lines that match, all white space aside. */
static struct error *keep_matching(struct probe_binary *probed, const struct source_range *range,
				   const char *pattern, struct scopes *scopes)
{
	AUTO(text) source = { 0 };
	TRY(probe_binary_read_source(probed, range->file, &source));
	AUTO_FREE char *wanted = without_spaces(memory_strdup(pattern));
	char *rest = text_string(&source), *line = NULL;
	unsigned number = 0;
	size_t kept = 0;
	vec_each (scope, scopes) {
		for (; number < scope->line; number++)
			line = next_line(&rest);
		if (line &&
		    (glob_matches(wanted, without_spaces(line)) || strcmp(wanted, line) == 0))
			scopes->at[kept++] = *scope;
	}
	scopes->count = kept;
	return NULL;
}

static struct error *explain_empty_line(struct probe_binary *probed, const struct spec *spec,
					const struct source_range *range)
{
	struct error *err = error_new(
		ERR_NO_SITE, "Probe point '%s' not found: no code begins on %s.", spec->point_text,
		spec->point == POINT_PATTERN ? "a line that matches" : "that line");
	if (spec->point == POINT_PATTERN)
		return error_hint(err,
				  "a pattern must match the whole line: put * before and after it");
	AUTO(scopes) all = { 0 };
	source_range_statements(probed, range, range->origin, UINT32_MAX, &all);
	size_t after = PARTITION_POINT(i, all.count, all.at[i].line < range->origin + spec->number);
	if (after && after < all.count)
		err = error_hint(err, "the nearest lines with code are %u and %u",
				 all.at[after - 1].line - range->origin,
				 all.at[after].line - range->origin);
	else if (all.count)
		err = error_hint(err, "the %s line with code is %u", after ? "last" : "first",
				 all.at[after ? after - 1 : 0].line - range->origin);
	if (range->function && after == all.count && spec->number >= range->origin)
		err = error_hint(
			err,
			"a function's lines count from its own, which is 0; for the file's, write %s:%" PRIu64,
			path_base(range->file), spec->number);
	return probe_binary_hint_listing(probed, err, "list them with", "-L",
					 range->function ?: range->given_file);
}

struct error *line_sites_find(struct probe_binary *probed, struct arena *arena,
			      const struct spec *spec, struct sites *out)
{
	struct source_ranges ranges = { 0 };
	TRY(source_ranges_find(probed, arena, spec, &ranges));
	vec_each (range, &ranges) {
		AUTO(scopes) scopes = { 0 };
		uint64_t line = range->origin + spec->number;
		source_range_statements(probed, range, line, spec->pattern ? UINT32_MAX : line,
					&scopes);
		if (spec->pattern)
			TRY(keep_matching(probed, range, spec->pattern, &scopes));
		add_sites(probed, arena, range, &scopes, out);
	}
	return out->count || !ranges.count ? NULL : explain_empty_line(probed, spec, ranges.at);
}
