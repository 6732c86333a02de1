#include "probe/functions.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/words.h"
#include "binary/nameless.h"
#include "debuginfo/skim.h"
#include "probe/code.h"
#include "probe/folded.h"
#include "probe/function_name.h"
#include "probe/names.h"

#define MAX_PADDING 64

struct match {
	struct function function;
	enum fit fit;
	bool by_symbol;
};

DEFINE_VEC(matches, struct match)

struct finder {
	struct probe_binary *probed;
	struct arena *arena;
	struct function_name wanted;
	struct matches matches;
	enum fit best;
	bool is_defined; /* DWARF has a function of this very name, even if it has no code */
	bool is_unresolved_ifunc;
	const char *split_off; /* a symbol that shows that the function's start was inlined */
};

static void finder_drop(struct finder *finder)
{
	matches_drop(&finder->matches);
}

static void add_match(struct finder *finder, struct match match)
{
	finder->best = MAX(finder->best, match.fit);
	vec_push(&finder->matches, match);
}

static bool is_padding(const struct function *function, uint64_t address)
{
	const struct symbol *symbol = function->symbol;
	uint64_t entry = function->instance.entry;
	return symbol && !function->instance.is_inlined && symbol->address <= address &&
	       address < entry && entry - symbol->address < MIN(symbol->size, MAX_PADDING);
}

uint64_t function_described_address(const struct function *function, uint64_t address)
{
	return function->is_described && is_padding(function, address) ? function->instance.entry
								       : address;
}

static bool describe(struct probe_binary *probed, struct function *function)
{
	const struct symbol *symbol = function->symbol;
	if (instance_holding(&probed->program, function->address, &function->instance))
		return true;
	struct function padded = *function;
	if (!symbol || !symbol->size ||
	    !instance_holding(&probed->program,
			      symbol->address + MIN(symbol->size, MAX_PADDING) - 1,
			      &padded.instance) ||
	    !is_padding(&padded, function->address))
		return false;
	*function = padded;
	return true;
}

struct function function_holding(struct probe_binary *probed, uint64_t address)
{
	struct function function = { .address = address,
				     .symbol = symbols_at(probe_binary_symbols(probed), address) };
	function.is_described = probe_binary_has_dwarf(probed) && describe(probed, &function);
	return function;
}

static void add_implementations(struct finder *finder, const struct symbol *resolver,
				struct match match)
{
	struct probe_binary *probed = finder->probed;
	AUTO(numbers) choices = { 0 };
	code_ifunc_choices(probed, resolver->address, resolver->size, &choices);
	size_t before = finder->matches.count;
	vec_each (address, &choices) {
		match.function.address = *address;
		match.function.symbol = symbols_at(probe_binary_symbols(probed), *address);
		match.function.is_implementation = true;
		add_match(finder, match);
	}
	finder->is_unresolved_ifunc |= finder->matches.count == before;
}

/* A deleting destructor calls the plain one. The kernel pads each function with a prefix. */
static bool is_no_entry(const struct finder *finder, const char *symbol)
{
	size_t stem = symbol_stem_size(symbol), tail = strlen("D0Ev");
	if (starts_with(symbol, "_Z") && stem > tail && starts_with(symbol + stem - tail, "D0Ev"))
		return strcmp(symbol, finder->wanted.text) != 0;
	return finder->wanted.is_glob &&
	       (starts_with(symbol, "__pfx_") || starts_with(symbol, "__cfi_"));
}

static void match_symbols(struct finder *finder)
{
	const struct symbols *symbols = probe_binary_symbols(finder->probed);
	vec_each (symbol, symbols) {
		symbols_prefetch_ahead(symbols, symbol);
		enum fit fit = symbol->kind == SYMBOL_DATA
				       ? FIT_NONE
				       : function_name_fits_symbol(&finder->wanted, symbol->name);
		if (!fit || is_no_entry(finder, symbol->name) ||
		    (symbol->kind == SYMBOL_PLT && fit != FIT_ONE_SYMBOL))
			continue;
		const char *name = finder->wanted.is_glob
					   ? symbol_source_name(finder->arena, symbol->name)
					   : finder->wanted.text;
		struct match match = { { name, symbol->address, symbol }, fit, true };
		if (symbol->kind == SYMBOL_IFUNC)
			add_implementations(finder, symbol, match);
		else if (fit == FIT_ONE_SYMBOL || !symbol_is_fragment(symbol->name))
			add_match(finder, match);
		else if (strstr(symbol->name, ".part") && !finder->wanted.is_glob)
			finder->split_off = symbol->name;
	}
}

static void describe_symbols(struct finder *finder)
{
	AUTO(functions) described = { 0 };
	vec_each (match, &finder->matches) {
		struct function *function = &match->function;
		function->is_described =
			match->fit == finder->best && describe(finder->probed, function);
		function->instance.is_remainder &= match->fit != FIT_ONE_SYMBOL;
		vec_push(&described, *function);
	}
	folded_describe(finder->probed, &described);
	for (size_t i = 0; i < described.count; i++)
		finder->matches.at[i].function = described.at[i];
}

static bool copy_of_entry(struct finder *finder, const struct skimmed *entry, const struct die *die,
			  struct function *out)
{
	struct die holder = { 0 };
	bool is_inlined = die_tag(die) == DW_TAG_inlined_subroutine;
	if (!entry->is_concrete || die_language(die) == LANGUAGE_ASSEMBLER ||
	    (is_inlined && !skimmed_holder(entry, &holder)) ||
	    !instance_of(&finder->probed->program, die, &holder, &out->instance))
		return false;
	out->is_described = true;
	out->address = out->instance.entry;
	out->symbol = symbols_at(probe_binary_symbols(finder->probed), out->address);
	struct instance at_symbol;
	if (out->symbol && is_padding(out, out->symbol->address) &&
	    !instance_holding(&finder->probed->program, out->symbol->address, &at_symbol))
		out->address = out->symbol->address;
	return is_inlined || !out->symbol || !is_no_entry(finder, out->symbol->name);
}

/* A header's checking wrapper, such as that of memcpy, goes on to call the function itself. */
static bool is_wrapper(const struct die *die)
{
	return die_flag(die, DW_AT_artificial) && die_flag(die, DW_AT_external) &&
	       !die_linkage_name(die) && !die_has(die, DW_AT_object_pointer);
}

static void match_entries(struct finder *finder, const char *base)
{
	AUTO(skimmed_list) found = { 0 };
	struct skim_query query = { SKIM_FUNCTIONS, { &base, 1 }, finder->wanted.is_glob };
	skim(finder->probed->program.info, &query, finder->arena, &found);
	vec_each (entry, &found) {
		struct die die;
		if (entry->is_declaration || (finder->is_defined && !entry->is_concrete) ||
		    !skimmed_die(entry, &die) || is_wrapper(&die))
			continue;
		struct match match = { .fit = function_name_fits_entry(&finder->wanted, entry->name,
								       die_linkage_name(&die)) };
		finder->is_defined |= match.fit != FIT_NONE;
		match.function.name = finder->wanted.is_glob ? entry->name : finder->wanted.text;
		if (match.fit && copy_of_entry(finder, entry, &die, &match.function))
			add_match(finder, match);
	}
}

/* Whether the symbol's function goes by another name in DWARF, as inet_pton does by __inet_pton.
 * Two functions that were folded into one look alike, but both of those are defined. */
static const char *other_name(const struct finder *finder, struct match *match)
{
	if (!match->by_symbol || !match->function.is_described ||
	    (finder->is_defined && !finder->wanted.is_glob))
		return NULL;
	const char *name = die_name(&match->function.instance.die);
	return name && !(finder->wanted.is_glob && glob_matches(finder->wanted.base, name)) ? name
											    : NULL;
}

DEFINE_STRING_TABLE(matches_by_name, size_t)

static void match_aliases(struct finder *finder)
{
	AUTO(matches_by_name) aliases = { 0 };
	AUTO(strings) names = { 0 };
	for (size_t i = 0; i < finder->matches.count; i++) {
		const char *name = other_name(finder, &finder->matches.at[i]);
		if (name && !matches_by_name_find(&aliases, name)) {
			matches_by_name_insert(&aliases, name, NULL)->value = i;
			vec_push(&names, name);
		}
	}
	AUTO(skimmed_list) found = { 0 };
	if (names.count)
		skim(finder->probed->program.info, &(struct skim_query){ SKIM_FUNCTIONS, names },
		     finder->arena, &found);
	vec_each (entry, &found) {
		struct die die;
		const char *name =
			entry->is_concrete && skimmed_die(entry, &die) ? die_name(&die) : NULL;
		const size_t *index = name ? matches_by_name_find(&aliases, name) : NULL;
		if (!index)
			continue;
		struct match match = finder->matches.at[*index];
		const struct die *known = &match.function.instance.die;
		const char *linkage = die_linkage_name(&die),
			   *known_linkage = die_linkage_name(known);
		match.by_symbol = false;
		if (same_function(&finder->probed->program, &die, known) &&
		    (!linkage || !known_linkage || strcmp(linkage, known_linkage) == 0) &&
		    copy_of_entry(finder, entry, &die, &match.function))
			add_match(finder, match);
	}
}

static void match_name(struct finder *finder, const char *name, bool as_glob)
{
	finder->wanted = function_name_parse(finder->arena, name, as_glob);
	match_symbols(finder);
	if (!finder->best && finder->wanted.in_mangled && *finder->wanted.parsed.parameters) {
		/* What seemed the name began with a result type. */
		finder->wanted.in_mangled = NULL;
		match_symbols(finder);
	}
}

static void run_finder(struct finder *finder, const char *name, bool as_glob)
{
	bool has_dwarf = probe_binary_has_dwarf(finder->probed);
	match_name(finder, name, as_glob);
	if (!has_dwarf)
		return;
	describe_symbols(finder);
	if (finder->best == FIT_ONE_SYMBOL)
		return;
	if (*finder->wanted.base)
		match_entries(finder, finder->wanted.base);
	match_aliases(finder);
}

/* Where copies share an address, one that is out of line and described says the most. */
static int compare_places(const struct function *a, const struct function *b)
{
	int order = COMPARE(a->address, b->address);
	if (!order && !a->address)
		order = strcmp(a->name, b->name);
	order = order ?: COMPARE(a->instance.is_remainder, b->instance.is_remainder);
	order = order ?: COMPARE(b->is_described, a->is_described);
	return order ?: COMPARE(a->instance.is_inlined, b->instance.is_inlined);
}

static int compare_names(const struct function *a, const struct function *b)
{
	return strcmp(a->name, b->name);
}

DEFINE_SORT(sort_by_place, struct function, compare_places)
DEFINE_SORT(sort_by_name, struct function, compare_names)

/* Under a glob, a function and another that is inlined at its entry are two. */
static bool is_repeat(const struct function *kept, const struct function *next)
{
	bool same_name = strcmp(kept->name, next->name) == 0;
	return kept->address == next->address &&
	       (same_name || (kept->address && !function_is_inlined(next)));
}

static void settle(struct functions *functions)
{
	sort_by_place(functions->at, functions->count);
	size_t kept = 0;
	vec_each (function, functions) {
		bool repeats = false;
		for (size_t i = kept;
		     i-- && functions->at[i].address == function->address && !repeats;)
			repeats = is_repeat(&functions->at[i], function);
		if (!repeats)
			functions->at[kept++] = *function;
	}
	functions->count = kept;
	sort_by_name(functions->at, functions->count);
}

static bool is_from_file(struct probe_binary *probed, struct function *function, const char *file)
{
	if (!function->is_described)
		return false;
	const char *path =
		position_of_declaration(probed->program.lines, &function->instance.die).file;
	return path && file_matches(file, path);
}

static struct error *explain_miss(const struct finder *finder, const char *name, const char *file)
{
	struct probe_binary *probed = finder->probed;
	AUTO(arena) scratch = { 0 };
	if (finder->is_unresolved_ifunc)
		return probe_binary_hint_listing(
			probed,
			error_new(
				ERR_UNSUPPORTED,
				"%s is an IFUNC, and its resolver does not show which function it picks",
				name),
			"probe an implementation by its own name", "-F",
			arena_printf(&scratch, "*%s*", name));
	if (finder->best && file)
		TRY(probe_binary_need_dwarf(probed));
	struct error *err = error_new(ERR_NO_SITE, "Probe point '%s%s%s' not found.", name,
				      file ? "@" : "", file ? file : "");
	if (finder->best)
		return error_hint(err, "there is such a function, but not in that file");
	if (finder->is_defined)
		return error_hint(
			err,
			"the compiler left no code of it: it is never called, or it was merged into its callers");
	struct near_names near = { .wanted = finder->wanted.base };
	const struct symbols *symbols = probe_binary_symbols(probed);
	vec_each (symbol, symbols) {
		const char *offered = symbol->name;
		if (offered[0] == '_' && offered[1] == 'Z' && strstr(name, "::"))
			near.wanted = name;
		if (strpbrk(offered, ".@") || starts_with(offered, "_Z") ||
		    starts_with(offered, "_R"))
			offered = symbol_source_name(&scratch, offered);
		const char *colon = near.wanted == name ? NULL : strrchr(offered, ':');
		if (symbol->kind == SYMBOL_DATA && strcmp(offered, name) == 0)
			return error_hint(err, "it is a variable, not a function");
		if (symbol->kind == SYMBOL_PLT && strcmp(offered, name) == 0)
			return error_hint(
				err, "%s only calls it; name the library that defines it with -x",
				probed->name);
		if (symbol->kind != SYMBOL_DATA)
			near_names_offer(&near, colon ? colon + 1 : offered);
	}
	err = near_names_hint(&near, name_hint_look_alike(name, err));
	if (!probe_binary_has_dwarf(probed))
		return error_hint(
			err,
			"without debug info, inlined functions and those stripped of their symbols cannot be found");
	return near.count || probed->kind != PROBED_KERNEL
		       ? err
		       : error_hint(err,
				    "name a program or a library with -x, or a module with -m");
}

static struct error *find_nameless(struct probe_binary *probed, const char *name,
				   struct nameless wanted, struct functions *out)
{
	/* The address means nothing in another file. The path may be a link in /proc. */
	AUTO_FREE char *real = probed->kind == PROBED_USER ? realpath(probed->name, NULL) : NULL;
	if (probed->kind != PROBED_USER || (!string_equal(path_base(probed->name), wanted.file) &&
					    !string_equal(path_base(real ?: ""), wanted.file)))
		return error_hint(error_new(ERR_NO_SITE, "%s is not in %s", name, probed->name),
				  "give the path of %s with -x", wanted.file);
	struct code_part part;
	if (!code_part_at(probed, wanted.address, &part) || part.start != wanted.address)
		return error_hint(error_new(ERR_INVALID,
					    "no function starts at 0x%" PRIx64 " in %s",
					    wanted.address, probed->name),
				  "the name holds only for the build that was profiled");
	vec_push(out, function_holding(probed, wanted.address));
	vec_last(out)->name = name;
	return NULL;
}

struct error *functions_find(struct probe_binary *probed, struct arena *arena, const char *name,
			     const char *file, struct functions *out)
{
	struct nameless nameless;
	if (nameless_parse(arena, name, &nameless))
		return find_nameless(probed, name, nameless, out);
	AUTO(finder) finder = { probed, arena };
	if (file && !strchr(file, '/'))
		match_name(&finder, arena_printf(arena, "%s@%s", name, file), false);
	if (finder.best == FIT_ONE_SYMBOL) {
		name = finder.wanted.text;
		file = NULL;
	}
	finder.matches.count = finder.best = FIT_NONE;
	/* operator* and f(char*) look like globs. */
	if (!is_glob(name) || strpbrk(name, "(<") || strstr(name, "operator"))
		run_finder(&finder, name, false);
	if (!finder.best && is_glob(name))
		run_finder(&finder, name, true);
	bool takes_any = finder.wanted.is_glob;
	vec_each (match, &finder.matches) {
		if ((takes_any || match->fit == finder.best) &&
		    (!file || is_from_file(probed, &match->function, file)))
			vec_push(out, match->function);
	}
	if (!out->count)
		return explain_miss(&finder, name, file);
	if (finder.split_off && !probe_binary_has_dwarf(probed))
		log_warning(
			"%s is partly inlined, and without debug info those calls are missed; the rest of them runs in %s",
			name, finder.split_off);
	settle(out);
	return NULL;
}
