#include "probe/hazards.h"

#include "base/log.h"
#include "base/words.h"
#include "probe/blacklist.h"
#include "probe/instructions.h"

#define MAX_WARNINGS 10

static bool may_be_unwound(struct site *site)
{
	switch (site->has_scope ? scope_language(&site->scope) : LANGUAGE_OTHER) {
	case LANGUAGE_CPP:
	case LANGUAGE_RUST:
		return true;
	default:
		return site->symbol && (starts_with(site->symbol->name, "_Z") ||
					starts_with(site->symbol->name, "_R"));
	}
}

static bool returns_twice(const struct site *site)
{
	static const char *const names[] = { "setjmp", "sigsetjmp", "getcontext", "swapcontext",
					     "vfork" };
	for (size_t i = 0; site->symbol && i < COUNT(names); i++) {
		if (strcmp(site->symbol->name + strspn(site->symbol->name, "_"), names[i]) == 0)
			return true;
	}
	return false;
}

static struct error *check_user_return(struct probe_binary *probed, struct site *site)
{
	if (site_is_go(probed, site))
		return probe_binary_hint_listing(
			probed,
			error_new(
				ERR_UNSUPPORTED,
				"%s is Go code: its stack moves, so a return probe would crash the program",
				site->name),
			"probe the lines of its return statements", "-L", site->name);
	if (returns_twice(site))
		return error_new(ERR_UNSUPPORTED,
				 "%s returns twice, so a return probe would crash the program",
				 site->name);
	return NULL;
}

bool hazards_allow_return(struct probe_binary *probed, struct site *site)
{
	return probed->kind != PROBED_USER ||
	       (error_tolerate(check_user_return(probed, site)) && !may_be_unwound(site));
}

static void warn_of_dropped_result(struct probe_binary *probed, const struct spec *spec,
				   const struct site *site)
{
	vec_each (argument, &spec->arguments) {
		if (expr_contains(argument->expr, EXPR_NAME, RETVAL) &&
		    site_result_doubt(probed, site)) {
			log_warning("%s is a clone: if its callers ignore its result, " RETVAL
				    " means nothing",
				    site->symbol ? site->symbol->name : site->name);
			return;
		}
	}
}

static struct error *check_site(struct probe_binary *probed, struct site *site, bool by_exits)
{
	const struct symbol *symbol = site->symbol;
	/* Local calls skip what comes before the local entry. */
	if (symbol && site->address < symbol->address + symbol->local_entry && site->scope.at_entry)
		site->address = symbol->address + symbol->local_entry;
	if (probed->kind != PROBED_USER)
		return symbol ? blacklist_check(probed, symbol, site->address)
			      : error_new(ERR_NOT_FOUND, "%s is out of .text, skip it.",
					  site->name);
	if (site->is_return && !by_exits)
		TRY(check_user_return(probed, site));
	bool passed_store = false;
	TRY(instruction_make_probeable(probed, symbol, &site->address, &passed_store));
	if (passed_store)
		log_warning(
			"the kernel cannot probe the first instruction of %s: the probe comes after it, and sees what it stored",
			site->name);
	return NULL;
}

struct error *hazards_check(struct probe_binary *probed, struct site *site)
{
	return check_site(probed, site, false);
}

struct error *hazards_avoid(struct probe_binary *probed, struct arena *arena,
			    const struct spec *spec, const struct site_options *options,
			    struct sites *sites)
{
	AUTO(error) *first = NULL;
	AUTO(strings) reasons = { 0 };
	size_t kept = 0;
	bool is_kernels_way =
		spec->point == POINT_RETURN && probed->kind == PROBED_USER && !options->by_exits;
	bool unwinds = false;
	vec_each (site, sites) {
		AUTO(error) *err = check_site(probed, site, options->by_exits);
		if (!err) {
			unwinds |= is_kernels_way && may_be_unwound(site);
			if (!options->by_exits)
				warn_of_dropped_result(probed, spec, site);
			sites->at[kept++] = *site;
			continue;
		}
		if (!site_is_inlined(site))
			vec_push(&reasons, arena_strdup(arena, err->text));
		else if (!blacklist_is_gone(probed, site->address))
			vec_push(&reasons, arena_printf(arena, "%s, where it is inlined: %s",
							site->name, err->text));
		if (!first)
			first = TAKE(err);
	}
	sites->count = kept;
	if (!kept)
		return TAKE(first);
	strings_sort_unique(&reasons);
	for (size_t i = 0; i < MIN(reasons.count, MAX_WARNINGS); i++)
		log_warning("%s", reasons.at[i]);
	if (reasons.count > MAX_WARNINGS)
		log_warning("%zu more places are left out", reasons.count - MAX_WARNINGS);
	if (unwinds)
		log_warning(
			"an exception or a panic that passes through %s cannot get past the return probe, and will end the program",
			spec->name);
	return NULL;
}
