#include "probe/sites.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/words.h"
#include "probe/code.h"
#include "probe/folded.h"
#include "probe/go_code.h"
#include "probe/hazards.h"
#include "probe/instructions.h"

struct site site_of_function(const struct function *function)
{
	return (struct site){ function->name,
			      function->address,
			      function->symbol,
			      function->is_described,
			      { function->instance,
				function_described_address(function, function->address),
				.at_entry = true },
			      .model = function->model };
}

struct site site_of_scope(struct probe_binary *probed, const char *name, const struct scope *scope)
{
	return (struct site){ name, scope->address,
			      symbols_at(probe_binary_symbols(probed), scope->address),
			      scope->function.die.addr != NULL, *scope };
}

struct site site_at(struct probe_binary *probed, uint64_t address)
{
	struct function holder = function_holding(probed, address);
	struct site site = site_of_function(&holder);
	const struct symbol *symbol = holder.symbol;
	site.scope.at_entry = holder.is_described ? site.scope.address == holder.instance.entry
						  : symbol && address == symbol->address;
	return site;
}

const char *site_spelling(struct arena *arena, const struct site *site)
{
	if (!site->symbol)
		return arena_printf(arena, "0x%" PRIx64, site->address);
	return arena_printf(arena, "%s+%" PRIu64,
			    demangle(arena, site->symbol->name, DEMANGLE_NAME),
			    site->address - site->symbol->address);
}

static struct error *refuse_inlined(const struct probe_binary *probed, const struct spec *spec)
{
	if (spec->point == POINT_ENTRY)
		return error_new(ERR_NO_SITE, "%s exists only inlined, and --no-inlines was given",
				 spec->name);
	return probe_binary_hint_listing(
		probed,
		error_new(ERR_INVALID, "%s exists only inlined, so it has no %s", spec->name,
			  spec->point == POINT_RETURN ? "return to probe" : "start to count from"),
		"probe one of its lines", "-L", spec->name);
}

static struct error *add_offset_site(struct probe_binary *probed, const struct function *function,
				     uint64_t offset, struct sites *out)
{
	const struct symbol *symbol = function->symbol;
	if (symbol && symbol->size && function->address + offset >= symbol->address + symbol->size)
		return error_new(ERR_INVALID,
				 "offset %" PRIu64 " is past the end of %s, which has %" PRIu64
				 " bytes",
				 offset, symbol->name, symbol->size);
	struct code_part part;
	if (!symbol && probed->kind == PROBED_USER && !function->is_described &&
	    code_part_at(probed, function->address, &part) &&
	    offset >= part.end - function->address)
		return error_new(ERR_INVALID,
				 "offset %" PRIu64 " is past the end of %s, which has %" PRIu64
				 " bytes",
				 offset, function->name, part.end - part.start);
	struct site site = site_of_function(function);
	site.address += offset;
	site.scope.address = function_described_address(function, site.address);
	site.scope.at_entry = !offset;
	TRY(instruction_check_start(probed, symbol, site.address));
	vec_push(out, site);
	return NULL;
}

/* Unlike a static or a C++ function, these are known by their name to be one and the same. */
static bool is_one_of_a_kind(struct function *function)
{
	const struct die *die = &function->instance.die;
	if (function->is_implementation || !function->is_described)
		return function->is_implementation;
	const char *symbol = die_linkage_name(die) ?: "";
	return die_flag(die, DW_AT_external) && !starts_with(symbol, "_Z") &&
	       !starts_with(symbol, "_R") && !die_has(die, DW_AT_object_pointer);
}

/* A header's inline version of a function, and each implementation of an IFUNC, names the
 * parameters in its own way, or in assembler not at all. */
static struct die model_for(struct functions *functions, struct function *function)
{
	if ((!function->is_implementation && !function_is_inlined(function)) ||
	    !is_one_of_a_kind(function))
		return (struct die){ 0 };
	vec_each (other, functions) {
		if (other->is_described && !other->instance.is_inlined && is_one_of_a_kind(other))
			return other->instance.die;
	}
	return (struct die){ 0 };
}

static struct error *function_sites_find(struct probe_binary *probed, struct arena *arena,
					 const struct spec *spec,
					 const struct site_options *options, struct sites *out)
{
	AUTO(functions) functions = { 0 };
	TRY(functions_find(probed, arena, spec->name, spec->file, &functions));
	bool wants_inlined = spec->point == POINT_ENTRY && !options->no_inlines;
	if (wants_inlined)
		functions_add_duplicated_entries(probed, &functions);
	size_t inlined = 0;
	vec_each (function, &functions) {
		if (function->instance.is_remainder ||
		    (options->once_a_call && function_resumes_coroutine(function)))
			continue;
		if (spec->point == POINT_RETURN && probed->kind == PROBED_USER &&
		    !function->symbol && !function->is_described &&
		    code_has_frame_at(probed, function->address))
			return error_new(ERR_INVALID,
					 "no call begins at %s, so it has no return to probe",
					 spec->name);
		inlined += function_is_inlined(function);
		if (function_is_inlined(function) && !wants_inlined)
			continue;
		if (spec->point == POINT_OFFSET)
			TRY(add_offset_site(probed, function, spec->number, out));
		else
			vec_push(out, site_of_function(function));
		vec_last(out)->is_return = spec->point == POINT_RETURN;
		if (!is_glob(spec->name) && !function->model.addr)
			vec_last(out)->model = model_for(&functions, function);
	}
	if (!out->count && !inlined)
		return probe_binary_hint_listing(
			probed,
			error_new(ERR_NO_SITE, "only the later part of %s is left as code",
				  spec->name),
			"probe one of its lines", "-L", spec->name);
	if (!out->count)
		return refuse_inlined(probed, spec);
	if (inlined && spec->point == POINT_RETURN && !options->only_to_list)
		log_warning("%s is also inlined in %zu place%s, whose returns cannot be seen",
			    spec->name, inlined, inlined > 1 ? "s" : "");
	return NULL;
}

static bool is_code(struct probe_binary *probed, uint64_t address)
{
	struct section section;
	if (!probed->bin)
		return symbols_at(probe_binary_symbols(probed), address);
	return binary_section_at(probed->bin, address, &section) && section.executable;
}

/* Besides the file's own address, people give a running kernel's, or an offset in the file. */
static uint64_t own_address(struct probe_binary *probed, uint64_t given)
{
	uint64_t address = given;
	if (probed->kind == PROBED_USER && !is_code(probed, given))
		binary_offset_to_address(probed->bin, given, &address);
	else if (probed->kind == PROBED_KERNEL)
		address -= probe_binary_kernel_slide(probed);
	return is_code(probed, address) ? address : given;
}

static struct error *address_site_find(struct probe_binary *probed, struct arena *arena,
				       uint64_t given, struct sites *out)
{
	uint64_t address = own_address(probed, given);
	if (!is_code(probed, address))
		return error_new(ERR_NOT_FOUND, "0x%" PRIx64 " is out of .text, skip it.", given);
	struct site site = site_at(probed, address);
	site.name = arena_printf(arena, "abs_%" PRIx64, given);
	TRY(instruction_check_start(probed, site.symbol, address));
	vec_push(out, site);
	return NULL;
}

static int compare_addresses(const struct site *a, const struct site *b)
{
	return a->address ? COMPARE(a->address, b->address) : strcmp(a->name, b->name);
}

static int compare_sites(const struct site *a, const struct site *b)
{
	return strcmp(a->name, b->name) ?: COMPARE(a->address, b->address);
}

DEFINE_SORT(sort_by_address, struct site, compare_addresses)
DEFINE_SORT(sort_by_name, struct site, compare_sites)

/* The kernel takes an address once for each event. */
static void drop_equal_neighbours(struct sites *sites,
				  int (*compare)(const struct site *, const struct site *))
{
	size_t kept = 0;
	vec_each (site, sites) {
		if (!kept || compare(&sites->at[kept - 1], site))
			sites->at[kept++] = *site;
	}
	sites->count = kept;
}

static void drop_repeats(struct sites *sites)
{
	sort_by_name(sites->at, sites->count);
	drop_equal_neighbours(sites, compare_sites);
}

void sites_drop_shared_addresses(struct sites *sites)
{
	sort_by_address(sites->at, sites->count);
	drop_equal_neighbours(sites, compare_addresses);
}

/* The scope stays where it is: the check changes no argument. */
static void pass_go_stack_checks(struct probe_binary *probed, struct sites *sites)
{
	vec_each (site, sites) {
		if (site_is_go(probed, site)) {
			uint64_t check_end = go_stack_check_end(probed, site->address);
			site->address = MAX(site->address, check_end);
		}
	}
}

struct error *sites_find(struct probe_binary *probed, struct arena *arena, const struct spec *spec,
			 const struct site_options *options, struct sites *out)
{
	if (spec->point == POINT_DATA)
		return data_site_find(probed, arena, spec, options->watches_reads, out);
	if (spec->point == POINT_MARKER)
		TRY(marker_sites_find(probed, arena, spec, out));
	else if (spec->point == POINT_ADDRESS)
		TRY(address_site_find(probed, arena, spec->number, out));
	else if (spec->point == POINT_LINE || spec->point == POINT_PATTERN)
		TRY(line_sites_find(probed, arena, spec, out));
	else
		TRY(function_sites_find(probed, arena, spec, options, out));
	drop_repeats(out);
	vec_each (site, out) {
		if (site->has_scope && !site->is_return &&
		    (spec->arguments.count || options->reads_values || options->only_to_list) &&
		    spec->point != POINT_OFFSET && spec->point != POINT_ADDRESS &&
		    !site->provider) {
			uint64_t entry = site->scope.address;
			scope_reach_parameters(&probed->program, arena, &site->scope);
			if (site->scope.address != entry)
				site->address = site->scope.address;
		}
	}
	if (options->once_a_call && (spec->point == POINT_ENTRY || spec->point == POINT_RETURN))
		pass_go_stack_checks(probed, out);
	if (options->only_to_list)
		return NULL;
	TRY(hazards_avoid(probed, arena, spec, options, out));
	drop_repeats(out);
	if (out->count <= options->most) {
		if (spec->point != POINT_MARKER && spec->point != POINT_ADDRESS)
			folded_warn(probed, out);
		return NULL;
	}
	return error_hint(
		error_new(ERR_LIMIT, "Too many( > %zu) probe point found: %s has %zu.",
			  options->most, spec->point_text, out->count),
		"allow them with --max-probes %zu, or leave out inlined copies with --no-inlines",
		out->count);
}
