/* From a name to the variable that it means at a site. */
#include "base/log.h"
#include "base/words.h"
#include "debuginfo/go_results.h"
#include "probe/linked_names.h"
#include "probe/markers.h"
#include "probe/names.h"

#define OUT_OF_SCOPE "not in scope here"
#define GONE_AT_RETURN "gone once the function has returned"

void lookup_drop(struct lookup *lookup)
{
	table_each (entry, &lookup->globals)
		skimmed_list_drop(&entry->value);
	skimmed_by_name_drop(&lookup->globals);
}

/* At a return, a parameter is what it was at entry. */
static const struct location *as_at_entry(struct arena *arena, const struct location *location)
{
	struct location *earlier = ARENA_NEW(arena, struct location);
	vec_each (piece, location) {
		struct piece copy = *piece;
		if (copy.kind == PIECE_MEMORY || copy.kind == PIECE_POINTER)
			copy = (struct piece){ PIECE_VALUE, copy.bits,
					       term_unknown(arena, GONE_AT_RETURN) };
		else if (copy.term && copy.term->kind != TERM_CONSTANT)
			copy.term = term_at_entry(arena, copy.term);
		vec_push_in(arena, earlier, copy);
	}
	return earlier;
}

static struct named_lvalue local_of(const struct lookup *lookup, struct variable *variable)
{
	struct program *program = &lookup->probed->program;
	const struct scope *scope = &lookup->site->scope;
	struct lvalue lvalue = { type_of_entry(&program->types, &variable->die),
				 scope_locate(program, lookup->arena, scope, variable) };
	/* The kernel's own definitions cannot check bounds. */
	if (!lookup->trusts_convention && !lookup->site->is_return)
		lvalue.surroundings =
			ARENA_COPY(lookup->arena,
				   (&(struct surroundings){ program, scope, variable->name }), 1);
	return (struct named_lvalue){ variable->name, lvalue, variable->is_parameter };
}

static void name_as_in_model(const struct lookup *lookup, struct variables *variables)
{
	struct die model = lookup->site->model;
	if (!model.addr)
		return;
	struct parameters named =
		prototype_of_function(&lookup->probed->program, lookup->arena, &model).parameters;
	size_t count = PARTITION_POINT(i, variables->count, variables->at[i].is_parameter);
	for (size_t i = 0; count == named.count && i < count; i++)
		variables->at[i].name = named.at[i].name ?: variables->at[i].name;
}

/* An inner variable hides an outer one only where it has a location: newer DWARF puts a bare
 * declaration beside the real entry. `only` may be NULL. */
static void add_described(const struct lookup *lookup, const char *only, struct named_lvalues *out)
{
	AUTO(variables) variables = { 0 };
	scope_variables(&lookup->site->scope, false, &variables);
	name_as_in_model(lookup, &variables);
	uint64_t chosen_line = 0, hidden_line = 0;
	vec_each (variable, &variables) {
		/* Free Pascal's $highA would be taken for one of sonde's own names. */
		if (!variable->name || *variable->name == '$' ||
		    (only && strcmp(variable->name, only) != 0) ||
		    scope_precedes(&lookup->site->scope, variable) ||
		    die_has_own(&variable->die, DW_AT_declaration))
			continue;
		struct named_lvalue local = local_of(lookup, variable), *earlier = NULL;
		vec_each (other, out)
			earlier = strcmp(other->name, local.name) == 0 ? other : earlier;
		hidden_line = die_number(&variable->die, DW_AT_decl_line, 0);
		if (earlier && location_missing_reason(local.lvalue.location) &&
		    !location_missing_reason(earlier->lvalue.location))
			continue;
		chosen_line = hidden_line;
		if (earlier)
			*earlier = local;
		else
			vec_push(out, local);
	}
	if (only && hidden_line && hidden_line != chosen_line)
		log_warning(
			"the '%s' of line %u is optimised out at %s, so this is the one of line %u",
			only, (unsigned)hidden_line, site_spelling(lookup->arena, lookup->site),
			(unsigned)chosen_line);
}

static bool site_prototype(const struct lookup *lookup, struct prototype *out)
{
	const struct site *site = lookup->site;
	struct die die = site->has_scope ? site->scope.function.die : site->model;
	bool is_described = site->has_scope || (die.addr && site->scope.at_entry);
	if (is_described)
		*out = prototype_of_function(&lookup->probed->program, lookup->arena, &die);
	return is_described ||
	       (site->scope.at_entry && site->symbol && !probe_binary_has_dwarf(lookup->probed) &&
		probe_binary_prototype(lookup->probed, site->symbol->name, out));
}

static void add_parameters(const struct lookup *lookup, const struct prototype *prototype,
			   struct named_lvalues *out)
{
	for (size_t i = 0; i < prototype->parameters.count; i++) {
		const char *name = prototype->parameters.at[i].name;
		if (!name)
			continue;
		struct lvalue lvalue = { prototype->parameters.at[i].type,
					 prototype_argument(lookup->arena, lookup->probed->arch,
							    prototype, i) };
		if (!lvalue.location)
			lvalue.location = location_unknown(
				lookup->arena, "passed in a way that its type does not settle");
		vec_push(out, (struct named_lvalue){ name, lvalue, .is_parameter = true });
	}
}

static struct error *add_locals(const struct lookup *lookup, const char *only,
				struct named_lvalues *out)
{
	const struct site *site = lookup->site;
	struct prototype prototype;
	if (site->marker_arguments)
		marker_arguments(lookup, only, out);
	if (site->has_scope) {
		add_described(lookup, only, out);
	} else if (site_prototype(lookup, &prototype)) {
		add_parameters(lookup, &prototype, out);
	} else if (!site->marker_arguments) {
		return probe_binary_need_dwarf(lookup->probed);
	}
	vec_each (local, out) {
		if (site->is_return && local->is_parameter)
			local->lvalue.location = as_at_entry(lookup->arena, local->lvalue.location);
		else if (site->is_return && !location_is_static(local->lvalue.location))
			local->lvalue.location = location_unknown(lookup->arena, GONE_AT_RETURN);
	}
	return NULL;
}

struct error *lookup_locals(const struct lookup *lookup, struct named_lvalues *out)
{
	return add_locals(lookup, NULL, out);
}

static struct error *lookup_result(const struct lookup *lookup, struct lvalue *out)
{
	const struct site *site = lookup->site;
	const struct arch *arch = lookup->probed->arch;
	struct prototype prototype;
	if (!site->is_return)
		return error_hint(
			error_new(ERR_INVALID, RETVAL " exists only at a function's return"),
			"write %s%%return", site->name);
	if (!site_prototype(lookup, &prototype))
		prototype = (struct prototype){ .result = type_new_word(
							&lookup->probed->program.types) };
	if (prototype.result->kind == TYPE_OPAQUE && !prototype.result->size)
		return error_new(ERR_NOT_FOUND, "%s returns no value", site->name);
	const char *doubt =
		lookup->trusts_convention ? NULL : site_result_doubt(lookup->probed, site);
	*out = (struct lvalue){ prototype.result,
				doubt ? location_unknown(lookup->arena, doubt)
				      : prototype_result(lookup->arena, arch, &prototype,
							 lookup->entry) };
	return NULL;
}

bool lookup_named_result(const struct lookup *lookup, const char *name, struct lvalue *out)
{
	const struct value_context context = lookup_context(lookup);
	struct prototype prototype;
	struct member member;
	if (!lookup->site->is_return || !site_is_go(lookup->probed, lookup->site) ||
	    !site_prototype(lookup, &prototype))
		return false;
	bool is_one_of_several = string_equal(prototype.result->tag, GO_RESULTS_TAG) &&
				 type_find_member(prototype.result, name, &member);
	if ((!is_one_of_several && !string_equal(prototype.result_name, name)) ||
	    !error_tolerate(lookup_result(lookup, out)))
		return false;
	if (is_one_of_several)
		*out = lvalue_member(&context, *out, &member);
	return true;
}

static bool find_named(const struct named_lvalues *lvalues, const char *name, struct lvalue *out)
{
	vec_each (lvalue, lvalues) {
		if (strcmp(lvalue->name, name) == 0) {
			*out = lvalue->lvalue;
			return true;
		}
	}
	return false;
}

struct error *lookup_local(const struct lookup *lookup, const char *name, struct lvalue *out)
{
	AUTO(named_lvalues) locals = { 0 };
	TRY(add_locals(lookup, name, &locals));
	return find_named(&locals, name, out)
		       ? NULL
		       : error_new(ERR_NOT_FOUND, "%s has no '%s'", lookup->site->name, name);
}

static bool find_in_this(const struct lookup *lookup, const char *name, struct lvalue *out)
{
	const struct value_context context = lookup_context(lookup);
	struct lvalue this;
	struct member member;
	if (!error_tolerate(lookup_local(lookup, "this", &this)) ||
	    this.type->kind != TYPE_POINTER || !type_find_member(this.type->target, name, &member))
		return false;
	*out = lvalue_member(&context, lvalue_target(&context, this), &member);
	return true;
}

static const struct skimmed_list *globals_named(struct lookup *lookup, const char *name)
{
	bool added;
	struct skimmed_list *found = &skimmed_by_name_insert(&lookup->globals, name, &added)->value;
	if (!added)
		return found;
	struct name wanted = name_parse(lookup->arena, name);
	const char *base = vec_last(&wanted.parts)->base;
	skim(lookup->probed->program.info, &(struct skim_query){ SKIM_VARIABLES, { &base, 1 } },
	     lookup->arena, found);
	/* One of that very name goes before one in some namespace. */
	enum name_match best = NAME_ENDS_ALIKE;
	size_t kept = 0;
	vec_each (entry, found) {
		struct name candidate = name_parse(lookup->arena, entry->name);
		enum name_match match = name_match(&wanted, &candidate, false);
		kept = match > best ? 0 : kept;
		best = MAX(best, match);
		if (match == best)
			found->at[kept++] = *entry;
	}
	found->count = kept;
	return found;
}

static bool find_global(struct lookup *lookup, const char *name, struct lvalue *out)
{
	struct global global;
	if (!probe_binary_has_dwarf(lookup->probed) ||
	    !global_choose(&lookup->probed->program, lookup->arena,
			   lookup->site->has_scope ? &lookup->site->scope : NULL,
			   globals_named(lookup, name), &global))
		return false;
	if (global.foreign_symbol && lookup_linked(lookup, global.foreign_symbol, global.type, out))
		return true;
	*out = (struct lvalue){
		global.type,
		global.is_ambiguous
			? location_unknown(
				  lookup->arena,
				  "the name of several variables, none of them in this file")
			: global.location
	};
	return true;
}

/* A watchpoint is in no function, so it may name the static variables of any. */
static bool find_static_local(const struct lookup *lookup, const char *name, struct lvalue *out)
{
	struct program *program = &lookup->probed->program;
	AUTO(skimmed_list) found = { 0 };
	if (lookup->site->watched && probe_binary_has_dwarf(lookup->probed))
		skim(program->info, &(struct skim_query){ SKIM_LOCALS, { &name, 1 } },
		     lookup->arena, &found);
	const struct term *chosen = NULL;
	vec_each (entry, &found) {
		struct global local;
		if (!global_choose(program, lookup->arena, NULL, &(struct skimmed_list){ entry, 1 },
				   &local))
			continue;
		const struct term *address = location_address(lookup->arena, local.location, 0, 8);
		if (!address || address->kind != TERM_ADDRESS)
			continue;
		if (!chosen)
			*out = (struct lvalue){ local.type, local.location };
		else if (!term_equal(chosen, address))
			out->location = location_unknown(
				lookup->arena, "the name of static variables in several functions");
		chosen = address;
	}
	return chosen;
}

static bool find_in_other_block(const struct lookup *lookup, const char *name,
				struct near_names *near, struct lvalue *out)
{
	AUTO(variables) variables = { 0 };
	if (lookup->site->has_scope)
		scope_variables(&lookup->site->scope, true, &variables);
	vec_each (variable, &variables) {
		if (string_equal(variable->name, name)) {
			*out = (struct lvalue){ type_of_entry(&lookup->probed->program.types,
							      &variable->die),
						location_unknown(lookup->arena, OUT_OF_SCOPE) };
			return true;
		}
		if (variable->name)
			near_names_offer(near, variable->name);
	}
	return false;
}

static bool lacks_dollar(const char *name)
{
	static const char *const words[] = { "retval", "comm", "params", "vars",
					     "pid",    "tid",  "cpu",	 "caller" };
	for (size_t i = 0; i < COUNT(words); i++) {
		if (strcmp(name, words[i]) == 0)
			return true;
	}
	uint64_t number;
	return skip_prefix(&name, "arg") && string_to_unsigned(name, &number) && number;
}

static struct error *explain_missing(const struct lookup *lookup, const char *name,
				     struct near_names *near)
{
	struct probe_binary *probed = lookup->probed;
	const struct site *site = lookup->site;
	if (site->watched)
		return error_new(ERR_NOT_FOUND,
				 "%s has no global '%s', and a watchpoint sees no local variables",
				 probed->name, name);
	struct error *err = error_new(ERR_NOT_FOUND, "Failed to find '%s' in this function.", name);
	AUTO(named_lvalues) locals = { 0 };
	AUTO(strings) names = { 0 };
	error_tolerate(lookup_locals(lookup, &locals));
	vec_each (local, &locals) {
		near_names_offer(near, local->name);
		vec_push(&names, local->name);
	}
	AUTO(globals) globals = { 0 };
	if (site->has_scope)
		globals_in_unit(&probed->program, lookup->arena, &site->scope, &globals);
	vec_each (global, &globals)
		near_names_offer(near, global->name);
	err = near_names_hint(near, name_hint_look_alike(name, err));
	if (lacks_dollar(name) && !site->marker_arguments)
		err = error_hint(err, "did you mean $%s, in single quotes for the shell?", name);
	AUTO(text) list = { 0 };
	text_add_joined(&list, &names, ", ");
	if (names.count)
		err = error_hint(err, "%s has here: %s", site->name, text_string(&list));
	AUTO(error) *why = site->marker_arguments ? NULL : probe_binary_need_dwarf(probed);
	if (why)
		return error_hint(err, "BTF has only parameters; for other variables, %s",
				  why->hint ?: why->text);
	if (site->has_scope || site->marker_arguments)
		return err;
	return error_hint(
		err, "%s %s, so it has no variables; registers work, and so does (char *)$arg1",
		site_spelling(lookup->arena, site),
		is_written_in_assembler(&probed->program, site->address) ? "is written in assembler"
									 : "has no debug info");
}

struct error *lookup_variable(struct lookup *lookup, const char *name, struct lvalue *out)
{
	if (strcmp(name, RETVAL) == 0)
		return lookup_result(lookup, out);
	AUTO(named_lvalues) locals = { 0 };
	TRY(add_locals(lookup, name, &locals));
	struct near_names near = { .wanted = name };
	if (find_named(&locals, name, out) || find_in_this(lookup, name, out) ||
	    find_global(lookup, name, out) || find_static_local(lookup, name, out) ||
	    find_in_other_block(lookup, name, &near, out))
		return NULL;
	return explain_missing(lookup, name, &near);
}
