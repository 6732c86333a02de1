#include "probe/hazards.h"

#include "base/log.h"
#include "base/words.h"
#include "probe/blacklist.h"
#include "probe/instructions.h"

#define MAX_WARNINGS 10

static enum language language_of(struct site *site)
{
	return site->has_scope ? scope_language(&site->scope) : LANGUAGE_OTHER;
}

/* C code in a Go program runs on the system's stack, and its symbols have no package. */
static bool is_go(struct probe_binary *probed, struct site *site)
{
	struct section section;
	if (site->has_scope)
		return language_of(site) == LANGUAGE_GO;
	return binary_section_named(probed->bin, ".go.buildinfo", &section) &&
	       (!site->symbol || strchr(site->symbol->name, '.'));
}

static bool may_be_unwound(struct site *site)
{
	switch (language_of(site)) {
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
	if (is_go(probed, site))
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

/* gcc drops the result from a clone whose callers all ignore it. */
static void warn_of_dropped_result(const struct spec *spec, const struct site *site)
{
	bool is_clone = site->symbol && (strstr(site->symbol->name, ".isra") ||
					 strstr(site->symbol->name, ".constprop"));
	vec_each (argument, &spec->arguments) {
		if (is_clone && starts_with(argument->path, RETVAL)) {
			log_warning("%s is a clone: if its callers ignore its result, " RETVAL
				    " means nothing",
				    site->symbol->name);
			return;
		}
	}
}

struct error *hazards_check(struct probe_binary *probed, struct site *site)
{
	const struct symbol *symbol = site->symbol;
	/* Local calls skip what comes before the local entry. */
	if (symbol && site->address < symbol->address + symbol->local_entry && site->scope.at_entry)
		site->address = symbol->address + symbol->local_entry;
	if (probed->kind != PROBED_USER)
		return symbol ? blacklist_check(probed, symbol, site->address)
			      : error_new(ERR_NOT_FOUND, "%s is out of .text, skip it.",
					  site->name);
	if (site->is_return)
		TRY(check_user_return(probed, site));
	bool passed_store = false;
	TRY(instruction_make_probeable(probed, symbol, &site->address, &passed_store));
	if (passed_store)
		log_warning(
			"the kernel cannot probe the first instruction of %s: the probe comes after it, and sees what it stored",
			site->name);
	return NULL;
}

struct error *hazards_avoid(struct probe_binary *probed, struct arena *arena,
			    const struct spec *spec, struct sites *sites)
{
	AUTO(error) *first = NULL;
	AUTO(strings) reasons = { 0 };
	size_t kept = 0;
	bool unwinds = false;
	vec_each (site, sites) {
		AUTO(error) *err = hazards_check(probed, site);
		if (!err) {
			unwinds |= site->is_return && probed->kind == PROBED_USER &&
				   may_be_unwound(site);
			warn_of_dropped_result(spec, site);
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
