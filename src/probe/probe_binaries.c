#include "probe/probe_binaries.h"

#include "base/words.h"
#include "binary/cache.h"
#include "binary/nameless.h"
#include "probe/function_name.h"
#include "probe/source_ranges.h"

void probe_binaries_drop(struct probe_binaries *binaries)
{
	vec_each (probed, &binaries->opened)
		probe_binary_free(*probed);
	probe_binary_list_drop(&binaries->opened);
	arena_drop(&binaries->arena);
}

struct error *probe_binaries_get(struct probe_binaries *binaries, const char *path,
				 const char *module, struct probe_binary **out)
{
	vec_each (probed, &binaries->opened) {
		*out = *probed;
		if (string_equal((*probed)->options.path, path) &&
		    string_equal((*probed)->options.module, module))
			return NULL;
	}
	*out = NULL;
	struct probe_binary_options options = binaries->options;
	options.path = path;
	options.module = module;
	TRY(probe_binary_open(&options, out));
	vec_push(&binaries->opened, *out);
	return NULL;
}

/* A function without a symbol has the name of its file, whose path the build-id cache knows from
 * when it was recorded. NULL unless just one file of that name is still as it was then. */
static struct probe_binary *recorded_home(struct probe_binaries *binaries, const struct spec *spec)
{
	struct nameless nameless;
	AUTO(cache_entries) entries = { 0 };
	if (!nameless_parse(&binaries->arena, spec->name, &nameless) ||
	    !error_tolerate(cache_list(&binaries->arena, &entries)))
		return NULL;
	struct probe_binary *home = NULL, *probed;
	vec_each (entry, &entries) {
		if (strcmp(path_base(entry->path), nameless.file) != 0 ||
		    !error_tolerate(probe_binaries_get(binaries, entry->path, NULL, &probed)) ||
		    !build_id_equal(&entry->id, binary_build_id(probed->bin)))
			continue;
		if (home)
			return NULL;
		home = probed;
	}
	return home;
}

struct error *probe_binaries_find_events(struct probe_binaries *binaries,
					 struct probe_binary *probed, struct arena *arena,
					 const struct spec *spec,
					 const struct site_options *options,
					 struct probe_events *out)
{
	if (probed->kind == PROBED_KERNEL)
		probed = recorded_home(binaries, spec) ?: probed;
	AUTO(error) *err = probe_events_find(probed, arena, spec, options, out);
	bool is_missing = err && err->kind == ERR_NO_SITE && probed->kind == PROBED_KERNEL &&
			  probed->is_running;
	const char *module = is_missing ? probe_binary_module_with(probed, spec->name) : NULL;
	if (!module)
		return TAKE(err);
	TRY(probe_binaries_get(binaries, NULL, module, &probed));
	return probe_events_find(probed, arena, spec, options, out);
}

static bool has_symbol(struct probe_binary *probed, const struct spec *spec)
{
	AUTO(arena) scratch = { 0 };
	struct function_name name = function_name_parse(
		&scratch, spec->name, is_glob(spec->name) && !strpbrk(spec->name, "(<"));
	const struct symbols *symbols = probe_binary_symbols(probed);
	vec_each (symbol, symbols) {
		if (symbol->kind != SYMBOL_DATA && symbol->kind != SYMBOL_PLT &&
		    function_name_fits_symbol(&name, symbol->name))
			return true;
	}
	return false;
}

/* NULL if it has it. */
static struct error *look_for_place(struct probe_binary *probed, const struct spec *spec)
{
	AUTO(arena) scratch = { 0 };
	AUTO(sites) sites = { 0 };
	AUTO(functions) functions = { 0 };
	struct source_ranges ranges = { 0 };
	switch (spec->point) {
	case POINT_ADDRESS:
		return NULL;
	case POINT_MARKER:
		return marker_sites_find(probed, &scratch, spec, &sites);
	case POINT_LINE:
	case POINT_PATTERN:
		return source_ranges_find(probed, &scratch, spec, &ranges);
	default:
		return functions_find(probed, &scratch, spec->name, spec->file, &functions);
	}
}

/* Of the reasons why none has it, one with a near name helps the most. */
static bool has_place(struct probe_binary *probed, const struct spec *spec, struct error **best)
{
	AUTO(error) *err = look_for_place(probed, spec);
	AUTO(arena) scratch = { 0 };
	if (!err || (err->kind != ERR_NO_SITE &&
		     nameless_parse(&scratch, spec->name, &(struct nameless){ 0 })))
		return true;
	if (!*best || (strstr(err->hint ?: "", "did you mean") &&
		       !strstr((*best)->hint ?: "", "did you mean"))) {
		error_free(*best);
		*best = TAKE(err);
	}
	return false;
}

static struct error *search_for_data(struct probe_binaries *binaries, const struct strings *files,
				     const struct spec *spec, struct probe_binary **out)
{
	AUTO(error) *first = NULL;
	vec_each (file, files) {
		AUTO(arena) scratch = { 0 };
		AUTO(sites) sites = { 0 };
		if (!error_tolerate(probe_binaries_get(binaries, *file, NULL, out)))
			continue;
		AUTO(error) *err = data_site_find(*out, &scratch, spec, false, &sites);
		if (!err || err->kind != ERR_NO_SITE)
			return TAKE(err);
		first = first ?: TAKE(err);
	}
	return first ? error_hint(TAKE(first), "sonde looked in its libraries too")
		     : error_new(ERR_NO_SITE, "no file of the target has %s", spec->point_text);
}

struct error *probe_binaries_search(struct probe_binaries *binaries, const struct strings *files,
				    const struct spec *spec, struct probe_binary **out)
{
	if (spec->point == POINT_DATA)
		return search_for_data(binaries, files, spec, out);
	AUTO(error) *best = NULL;
	bool goes_by_symbol = *spec->name && !spec->file && spec->point != POINT_MARKER;
	/* Debug info is slow to load, so in libraries symbols are tried first. */
	vec_each (file, files) {
		struct error *err = probe_binaries_get(binaries, *file, NULL, out);
		if (err && err->kind == ERR_FAILED) /* the fault is not the file's */
			return err;
		if (!error_tolerate(err))
			continue;
		bool is_program = file == files->at;
		if ((goes_by_symbol && has_symbol(*out, spec)) ||
		    (is_program && has_place(*out, spec, &best)))
			return NULL;
	}
	for (size_t i = 1; i < files->count; i++) {
		if (error_tolerate(probe_binaries_get(binaries, files->at[i], NULL, out)) &&
		    has_place(*out, spec, &best))
			return NULL;
	}
	*out = recorded_home(binaries, spec);
	if (*out)
		return NULL;
	TRY(probe_binaries_get(binaries, NULL, NULL, out));
	if (spec->point != POINT_MARKER && has_place(*out, spec, &best))
		return NULL;
	const char *module = probe_binary_module_with(*out, spec->name);
	if (module)
		return probe_binaries_get(binaries, NULL, module, out);
	if (!best)
		return error_new(ERR_USAGE, "name the file that has the marker with -x");
	if (files->count)
		best = error_hint(
			best,
			"sonde looked in %s, its libraries and the kernel; name a file that is loaded later with -x",
			files->at[0]);
	return TAKE(best);
}
