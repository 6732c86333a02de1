#include "debuginfo/scope.h"

#include "base/words.h"
#include "debuginfo/go_results.h"
#include "debuginfo/rust_results.h"
#include "debuginfo/triviality.h"

#define NOT_YET_STORED "not in its place until the prologue has run"
#define NOT_YET_SET "not set until the function's body runs"
#define STORED_LATER "not yet in its place in the frame"

static void add_variable(const struct die *die, const struct die *block, struct variables *out)
{
	struct variable variable = { die_name(die), *die, *block, out->count,
				     die_tag(die) == DW_TAG_formal_parameter };
	/* Unnamed parameters are kept, since they shift the others. */
	if (variable.name || variable.is_parameter)
		vec_push(out, variable);
}

static bool is_instance(const struct die *die, const struct die *abstract)
{
	return die_origin(die).addr == abstract->addr;
}

/* The child of the concrete `block` that is an instance of `abstract`; else `abstract` itself. */
static struct die concrete_of(const struct die *block, const struct die *abstract)
{
	die_each_child (child, block) {
		if (is_instance(&child, abstract))
			return child;
		if (die_tag(&child) != DW_TAG_GNU_formal_parameter_pack)
			continue;
		die_each_child (packed, &child) {
			if (is_instance(&packed, abstract))
				return packed;
		}
	}
	return *abstract;
}

/* A concrete function may list its parameters in any order, and leave some out. */
static void add_parameters(const struct die *function, const struct die *abstract, bool in_pack,
			   struct variables *out)
{
	die_each_child (child, abstract) {
		if (die_tag(&child) == DW_TAG_formal_parameter) {
			struct die concrete = concrete_of(function, &child);
			add_variable(&concrete, function, out);
		} else if (die_tag(&child) == DW_TAG_GNU_formal_parameter_pack && !in_pack) {
			add_parameters(function, &child, true, out);
		}
	}
}

static bool block_holds(const struct die *block, const struct scope *scope)
{
	return !die_has_code(block) || die_covers(block, scope->address);
}

static void add_locals(const struct scope *scope, const struct die *block, bool whole_function,
		       unsigned depth, struct variables *out)
{
	struct die abstract = die_origin(block);
	if (abstract.addr != block->addr) {
		/* Statics, constants and what was optimised out stand only in the abstract block.
		 */
		die_each_child (child, &abstract) {
			if (die_tag(&child) == DW_TAG_variable &&
			    concrete_of(block, &child).addr == child.addr)
				add_variable(&child, block, out);
		}
	}
	die_each_child (child, block) {
		if (die_tag(&child) == DW_TAG_variable)
			add_variable(&child, block, out);
	}
	die_each_child (child, block) {
		if (die_tag(&child) == DW_TAG_lexical_block && depth < DIE_MAX_DEPTH &&
		    (whole_function || block_holds(&child, scope)))
			add_locals(scope, &child, whole_function, depth + 1, out);
	}
}

enum language scope_language(const struct scope *scope)
{
	return die_language(&scope->function.die);
}

void scope_variables(const struct scope *scope, bool whole_function, struct variables *out)
{
	struct die function = scope->function.die, abstract = die_origin(&function);
	add_parameters(&function, &abstract, false, out);
	add_locals(scope, &function, whole_function, 0, out);
}

static const char *producer_of(const struct die *die)
{
	struct die root;
	const char *producer = die_unit(die, &root) ? die_string(&root, DW_AT_producer) : NULL;
	return producer ?: "";
}

static bool has_local_symbol(struct program *program, const struct die *function)
{
	struct instance instance;
	const struct symbol *symbol =
		instance_of(program, function, NULL, &instance)
			? symbols_at(binary_symbols(program->bin), instance.entry)
			: NULL;
	return !symbol || symbol->binding == SYMBOL_LOCAL;
}

struct prototype prototype_of_function(struct program *program, struct arena *arena,
				       const struct die *function)
{
	AUTO(variables) variables = { 0 };
	struct die abstract = die_origin(function);
	add_parameters(function, &abstract, false, &variables);
	struct prototype prototype = { .result = type_of_entry(&program->types, function) };
	vec_each (variable, &variables)
		vec_push_in(arena, &prototype.parameters,
			    (struct parameter){ variable->name,
						type_of_entry(&program->types, &variable->die) });
	if (die_language(function) == LANGUAGE_GO)
		go_result_find(program, arena, function, &prototype);
	if (die_language(function) == LANGUAGE_RUST)
		prototype.result_location = rust_result(arena, binary_arch(program->bin),
							prototype.result, producer_of(function));
	prototype.may_keep_result_address = die_tag(function) == DW_TAG_subprogram &&
					    strstr(producer_of(function), "clang") &&
					    has_local_symbol(program, function);
	return prototype;
}

static uint64_t holder_entry(struct program *program, const struct scope *scope)
{
	struct instance holder = scope->function;
	struct die die = holder.holder;
	if (holder.is_inlined && !instance_of(program, &die, NULL, &holder))
		return 0;
	return holder.entry;
}

struct expression_site scope_site(struct program *program, struct arena *arena,
				  const struct scope *scope)
{
	return (struct expression_site){ arena, program->info, &scope->function.holder,
					 scope->address,
					 scope->address == holder_entry(program, scope) };
}

const struct term *scope_frame(struct program *program, struct arena *arena,
			       const struct scope *scope)
{
	struct expression_site site = scope_site(program, arena, scope);
	return locate_frame(&site);
}

/* LLVM marks it. gcc starts the body with the function's second statement. */
static uint64_t prologue_end(struct program *program, const struct scope *scope)
{
	struct die holder = scope->function.holder;
	uint64_t entry = holder_entry(program, scope), second = 0, second_alike = 0;
	const struct line_row *first = NULL;
	for (const struct line_row *row = first_row_at(program->lines, &holder, entry); row;
	     row++) {
		if (row->ends_sequence || !die_covers(&holder, row->address))
			break;
		if (row->ends_prologue)
			return row->address;
		/* A stack protector or variable arguments give the prologue a second row. */
		if (first && !second && row->is_statement &&
		    (row->line != first->line || row->column != first->column))
			second = row->address;
		if (first && !second_alike && row->is_statement)
			second_alike = row->address;
		first = first ? first : row;
	}
	/* All of a function that a macro made has one position. */
	return second ?: second_alike ?: entry;
}

static bool follows_convention(struct program *program, const struct scope *scope)
{
	enum language language = scope_language(scope);
	const struct symbol *symbol =
		symbols_at(binary_symbols(program->bin), scope->function.entry);
	bool is_clone = symbol && symbol->name[symbol_stem_size(symbol->name)] == '.';
	/* Fortran and Ada pass by reference what their debug info describes as values. */
	return language != LANGUAGE_RUST && language != LANGUAGE_GO &&
	       language != LANGUAGE_FORTRAN && language != LANGUAGE_ADA && !is_clone &&
	       die_number(&scope->function.die, DW_AT_calling_convention, DW_CC_normal) ==
		       DW_CC_normal;
}

/* The caller then sets aside room for the parameters that came in registers. */
static bool may_store_above_frame(const struct arch *arch)
{
	return arch->convention.first_stack_argument != arch->entry_cfa_offset;
}

/* Whether a place, as seen from a function's entry, is one that the function itself may fill. */
static bool is_in_own_frame(const struct arch *arch, const struct location *location)
{
	if (location->count != 1 || location->at[0].kind != PIECE_MEMORY)
		return false;
	int64_t offset;
	const struct term *base = term_base(location->at[0].term, &offset);
	if (base->kind != TERM_REGISTER || base->number != arch->sp)
		return base->kind == TERM_REGISTER && base->number == arch->fp;
	return may_store_above_frame(arch) || offset < arch->entry_cfa_offset;
}

/* Of such a function, only what has its address taken has a fixed slot. */
static bool is_optimised_by_llvm(const struct scope *scope)
{
	struct die holder = scope->function.holder;
	return (die_flag(&holder, DW_AT_call_all_calls) ||
		die_flag(&holder, DW_AT_GNU_all_call_sites)) &&
	       strstr(producer_of(&holder), "clang");
}

static bool is_optimised(struct program *program, const struct scope *scope)
{
	struct die holder = scope->function.holder;
	const char *switches = producer_of(&holder);
	return (strstr(switches, " -O") && !strstr(switches, " -O0")) ||
	       is_optimised_by_llvm(scope) || unit_marks_statements(program->lines, &holder);
}

/* LLVM takes constant and unused parameters away without a sign, which moves the later ones. */
static bool earlier_ones_are_passed(struct program *program, const struct expression_site *site,
				    const struct scope *scope, const struct prototype *prototype,
				    size_t position)
{
	const struct arch *arch = binary_arch(program->bin);
	AUTO(variables) variables = { 0 };
	scope_variables(scope, false, &variables);
	for (size_t i = 0; i < position; i++) {
		uint64_t size = prototype->parameters.at[i].type->size;
		struct variable_location described =
			locate_variable(site, &variables.at[i].die, size, true);
		const struct location *passed = prototype_argument(site->arena, arch, prototype, i);
		if (!described.is_fixed_slot && !location_missing_reason(passed) &&
		    !term_equal(location_read(site->arena, arch, described.location, 0, 8),
				location_read(site->arena, arch, passed, 0, 8)))
			return false;
	}
	return true;
}

/* A fixed slot, as it is found at entry, if it lies where only the caller can have filled it. */
static const struct location *callers_slot(struct program *program, struct arena *arena,
					   const struct scope *scope, struct variable *variable)
{
	const struct arch *arch = binary_arch(program->bin);
	if (may_store_above_frame(arch))
		return NULL;
	struct scope body = *scope;
	body.address = prologue_end(program, scope);
	struct expression_site site = scope_site(program, arena, &body);
	const struct term *slot = location_address(
		arena, locate_variable(&site, &variable->die, 0, false).location, 0, 0);
	int64_t offset, frame;
	if (!slot ||
	    !term_equal(term_base(slot, &offset), term_base(locate_frame(&site), &frame)) ||
	    offset < frame)
		return NULL;
	return location_in_memory(arena,
				  term_offset(arena, term_register(arena, arch->sp),
					      (int64_t)((uint64_t)offset - (uint64_t)frame +
							arch->convention.first_stack_argument)));
}

/* NULL if the function need not follow the convention, or its types leave that in doubt. */
static const struct location *by_convention(struct program *program,
					    const struct expression_site *site,
					    const struct scope *scope, size_t position)
{
	if (!follows_convention(program, scope))
		return NULL;
	struct prototype prototype =
		prototype_of_function(program, site->arena, &scope->function.die);
	const struct location *passed =
		prototype_argument(site->arena, binary_arch(program->bin), &prototype, position);
	return passed && (!is_optimised_by_llvm(scope) ||
			  earlier_ones_are_passed(program, site, scope, &prototype, position))
		       ? passed
		       : NULL;
}

/* gcc does not tell of ms_abi or regparm. They show in where unoptimised code keeps a parameter:
 * in the caller's frame though a register was due, or in its own though all are on the stack. */
static bool belies_convention(const struct arch *arch, const struct location *passed,
			      bool in_callers_frame)
{
	return in_callers_frame ? passed->count && passed->at[0].kind == PIECE_VALUE
				: !arch->convention.argument_count;
}

/* Of a parameter that is on the stack. Rust passes a large struct by address, except under
 * extern "C". An address gets there only once the registers are used up, by up to two each. */
static bool is_passed_by_address(struct program *program, const struct scope *scope,
				 struct variable *variable)
{
	if (!variable->is_parameter || scope->function.is_inlined)
		return false;
	const struct arch *arch = binary_arch(program->bin);
	struct type *type = type_of_entry(&program->types, &variable->die);
	if (scope_language(scope) == LANGUAGE_RUST)
		return type->size > 2 * (uint64_t)arch->word_size &&
		       die_linkage_name(&scope->function.die) &&
		       2 * variable->position + 1 >= arch->convention.argument_count;
	return scope_language(scope) == LANGUAGE_CPP && type_triviality(type) == NOT_TRIVIAL;
}

static const struct location *behind(struct arena *arena, const struct arch *arch,
				     const struct location *pointer)
{
	return location_in_memory(arena,
				  location_read(arena, arch, pointer, 0, 8 * arch->word_size));
}

/* LLVM may begin a parameter's list of places only after the prologue. If it is then where the
 * convention puts it, it was there all along. Else NULL. */
static const struct location *left_where_passed(struct program *program, struct arena *arena,
						const struct scope *scope,
						struct variable *variable)
{
	if (!is_optimised_by_llvm(scope) || !follows_convention(program, scope))
		return NULL;
	const struct arch *arch = binary_arch(program->bin);
	struct prototype prototype = prototype_of_function(program, arena, &scope->function.die);
	const struct location *passed =
		prototype_argument(arena, arch, &prototype, variable->position);
	if (!passed || passed->count != 1 || passed->at[0].term->kind != TERM_REGISTER)
		return NULL;
	struct scope body = *scope;
	body.address = prologue_end(program, scope);
	struct expression_site site = scope_site(program, arena, &body);
	const struct location *later = locate_variable(&site, &variable->die, 1, false).location;
	return term_equal(location_read(arena, arch, later, 0, 8),
			  location_read(arena, arch, passed, 0, 8))
		       ? passed
		       : NULL;
}

/* At entry, a place that DWARF names may be one that the prologue has yet to fill. */
static const struct location *parameter_at_entry(struct program *program,
						 const struct expression_site *site,
						 const struct scope *scope,
						 struct variable *variable,
						 struct variable_location described)
{
	const struct arch *arch = binary_arch(program->bin);
	struct arena *arena = site->arena;
	if (string_equal(location_missing_reason(described.location), OPTIMISED_OUT))
		return left_where_passed(program, arena, scope, variable) ?: described.location;
	if ((!is_in_own_frame(arch, described.location) && !described.is_fixed_slot &&
	     !described.is_fixed_register) ||
	    scope_language(scope) == LANGUAGE_GO)
		return described.location;
	const struct location *passed = by_convention(program, site, scope, variable->position);
	/* Unoptimised code moves a `register` parameter to any register, that of another too. */
	if (described.is_fixed_register && !described.is_fixed_slot)
		return passed && !is_optimised(program, scope) ? passed : described.location;
	if (!described.is_fixed_slot)
		return passed ?: described.location;
	const struct location *slot = callers_slot(program, arena, scope, variable);
	if (passed && belies_convention(arch, passed, slot) && !is_optimised(program, scope))
		return location_unknown(arena, NOT_YET_STORED);
	if (slot && is_passed_by_address(program, scope, variable))
		return behind(arena, arch, slot);
	if (slot || passed)
		return slot ?: passed;
	return location_unknown(arena,
				is_optimised(program, scope) ? STORED_LATER : NOT_YET_STORED);
}

/* Where the address of a parameter is passed on the stack, LLVM names that slot as the parameter's
 * own place. */
static bool is_slot_of_address(struct program *program, const struct expression_site *site,
			       const struct scope *scope, struct variable *variable,
			       const struct location *described)
{
	const struct term *slot = location_address(site->arena, described, 0, 0);
	int64_t offset, frame;
	return slot &&
	       term_equal(term_base(slot, &offset), term_base(locate_frame(site), &frame)) &&
	       offset >= frame && is_passed_by_address(program, scope, variable);
}

const struct location *scope_locate(struct program *program, struct arena *arena,
				    const struct scope *scope, struct variable *variable)
{
	if (scope->at_entry && scope_language(scope) == LANGUAGE_GO && is_go_result(&variable->die))
		return location_unknown(arena, NOT_YET_SET);
	struct expression_site site = scope_site(program, arena, scope);
	uint64_t size = type_of_entry(&program->types, &variable->die)->size;
	struct variable_location described = locate_variable(
		&site, &variable->die, size, scope->at_entry && variable->is_parameter);
	if (is_slot_of_address(program, &site, scope, variable, described.location))
		described.location = behind(arena, binary_arch(program->bin), described.location);
	if (site.at_holder_entry && variable->is_parameter && !scope->function.is_inlined)
		return parameter_at_entry(program, &site, scope, variable, described);
	if (!described.is_fixed_slot)
		return described.location;
	if (scope->at_entry && !variable->is_parameter)
		return location_unknown(arena, NOT_YET_SET);
	/* An optimiser may put off filling the slot of an inlined function's parameter. */
	if (scope->at_entry && scope->function.is_inlined && is_optimised(program, scope))
		return location_unknown(arena, STORED_LATER);
	bool in_prologue = site.at_holder_entry || (scope->address > holder_entry(program, scope) &&
						    scope->address < prologue_end(program, scope));
	return in_prologue ? location_unknown(arena, NOT_YET_STORED) : described.location;
}

bool scope_precedes(const struct scope *scope, struct variable *variable)
{
	return scope->line && !variable->is_parameter &&
	       die_number(&variable->die, DW_AT_decl_line, 0) > scope->line &&
	       die_number(&variable->die, DW_AT_decl_file, 0) ==
		       die_number(&scope->function.die, DW_AT_decl_file, 0);
}

/* Unoptimised, LLVM describes what is passed by hidden reference only from the body on. */
static bool is_in_memory_later(struct program *program, struct arena *arena,
			       const struct scope *scope, struct variable *variable)
{
	struct scope body = *scope;
	body.address = prologue_end(program, scope);
	body.at_entry = false;
	const struct location *later = scope_locate(program, arena, &body, variable);
	return later->count == 1 && later->at[0].kind == PIECE_MEMORY &&
	       !location_missing_reason(later);
}

void scope_reach_parameters(struct program *program, struct arena *arena, struct scope *scope)
{
	/* An optimiser mixes the prologue with the body, and fills slots when it likes. */
	if (!scope->at_entry || scope->function.is_inlined || is_optimised(program, scope))
		return;
	AUTO(variables) variables = { 0 };
	scope_variables(scope, false, &variables);
	vec_each (variable, &variables) {
		const char *reason = variable->is_parameter
					     ? location_missing_reason(scope_locate(
						       program, arena, scope, variable))
					     : NULL;
		if (reason && (strcmp(reason, NOT_YET_STORED) == 0 ||
			       is_in_memory_later(program, arena, scope, variable))) {
			scope->address = prologue_end(program, scope);
			return;
		}
	}
}
