#include "capture/watch.h"

#include "base/log.h"
#include "base/words.h"
#include "probe/fetch_lvalue.h"
#include "probe/hazards.h"

struct planner {
	struct arena *arena;
	const struct watch_options *options;
	struct watch *watch;
	struct lookup lookup;
	struct arguments operands;
	bool is_paired;
	struct site entry_site, hit_site; /* of the one being planned */
	struct watch_site *site;
	struct unplanned unplanned;
};

static void planner_drop(struct planner *planner)
{
	lookup_drop(&planner->lookup);
}

const struct spec *watch_spec(struct probe_binary *probed, struct arena *arena,
			      const struct spec *spec, const struct watch_options *options)
{
	if (spec->point != POINT_ENTRY || options->pairing == PAIR_IF_NEEDED)
		return spec;
	if (options->pairing == PAIR_IF_HARMLESS) {
		AUTO(sites) sites = { 0 };
		bool is_harmless = error_tolerate(
			sites_find(probed, arena, spec,
				   &(struct site_options){ .only_to_list = true }, &sites));
		vec_each (site, &sites)
			is_harmless &= !site_is_inlined(site) && hazards_allow_return(probed, site);
		if (!is_harmless && sites.count)
			log_notice(
				"%s is only counted: it is inlined, or a return probe could harm it; --duration 0 times it",
				spec->name);
		if (!is_harmless)
			return spec;
	}
	struct spec at_return = *spec;
	at_return.point = POINT_RETURN;
	return ARENA_COPY(arena, &at_return, 1);
}

static bool is_result(const struct argument *argument)
{
	return strstr(argument->path, RETVAL);
}

/* A call's values are those at its entry. At a return, only parameters are. */
static bool is_taken_at_entry(struct planner *planner, const struct argument *argument)
{
	if (!planner->hit_site.is_return || is_result(argument))
		return false;
	if (!planner->watch->was_return)
		return true;
	if (argument->kind == ARGUMENT_RAW)
		return strstr(argument->path, "$arg");
	struct lvalue local;
	planner->lookup.site = &planner->entry_site;
	return error_tolerate(lookup_local(&planner->lookup, argument->variable, &local)) &&
	       !location_is_static(local.location);
}

static const struct node *plan_frame(struct planner *planner, struct capture *capture)
{
	struct probe_binary *probed = planner->lookup.probed;
	const struct arch *arch = probed->arch;
	const struct site *site = capture_site(capture);
	/* A return has taken its address off the stack. */
	int64_t above = site->is_return && arch->link == ARCH_NO_REG ? 0 : arch->entry_cfa_offset;
	const struct term *frame =
		site->has_scope && !site->is_return
			? scope_frame(&probed->program, planner->arena, &site->scope)
			: term_offset(planner->arena, term_register(planner->arena, arch->sp),
				      above);
	return capture_term(capture, frame, false);
}

static const struct node *plan_return_address(struct planner *planner, struct capture *entry)
{
	const struct arch *arch = planner->lookup.probed->arch;
	struct arena *arena = planner->arena;
	if (arch->link != ARCH_NO_REG)
		return capture_term(entry, term_register(arena, arch->link), false);
	return capture_term(entry,
			    term_load(arena, term_register(arena, arch->sp), 8u * arch->word_size),
			    false);
}

static struct capture *capture_of(struct planner *planner, bool at_entry)
{
	struct watch_site *site = planner->site;
	planner->lookup.site = at_entry ? &planner->entry_site : &planner->hit_site;
	if (at_entry && !site->entry) {
		site->entry = capture_new(&planner->lookup, NULL);
		site->entry_frame = plan_frame(planner, site->entry);
		site->frame = plan_frame(planner, site->capture);
		const struct scope *scope = &planner->entry_site.scope;
		if (planner->options->with_stacks && planner->lookup.probed->kind == PROBED_USER &&
		    scope->address == planner->hit_site.scope.address)
			site->return_address = plan_return_address(planner, site->entry);
	}
	return at_entry ? site->entry : site->capture;
}

/* `*lvalue` has no type if it is special. */
static struct error *take(struct planner *planner, const struct wanted *wanted,
			  struct lvalue *lvalue, struct taken *out)
{
	const struct argument *argument = &wanted->argument;
	out->at_entry = is_taken_at_entry(planner, argument);
	struct shaping shaping = { &planner->lookup, capture_of(planner, out->at_entry),
				   planner->options->depth, &planner->unplanned };
	*lvalue = (struct lvalue){ 0 };
	TRY(wanted->is_implied ? lookup_local(&planner->lookup, argument->variable, lvalue)
			       : lookup_argument(&planner->lookup, argument, lvalue));
	return error_wrap(shape_of_argument(&shaping, *lvalue, argument->cast, &out->shape),
			  "cannot show '%s'", argument->text);
}

/* A value that some copies of a function lack is an error only if all do. */
struct verdicts {
	struct error **failures;
	bool *successes;
	size_t count;
};

static void verdicts_drop(struct verdicts *verdicts)
{
	for (size_t i = 0; i < verdicts->count; i++)
		error_free(verdicts->failures[i]);
}

static void settle(struct planner *planner, struct verdicts *verdicts, size_t index,
		   struct error *err, struct taken *taken)
{
	verdicts->successes[index] |= !err;
	if (!err)
		return;
	taken->shape = shape_unavailable(planner->arena, "not known to this copy of the function");
	if (verdicts->failures[index])
		error_free(err);
	else
		verdicts->failures[index] = err;
}

static bool names_case(const char *name, const char *own)
{
	size_t extra = strlen(name) - strlen(own);
	return ends_with(name, own) &&
	       (!extra || (extra >= 2 && starts_with(name + extra - 2, "::")));
}

static bool find_case(struct type *type, const char *name, struct value *out)
{
	vec_each (enumerator, &type_complete(type)->enumerators) {
		if (!names_case(name, enumerator->name))
			continue;
		unsigned bits = 8 * (unsigned)MIN(MAX(type->size, 1), 8);
		out->number = type->is_signed ? (uint64_t)sign_extend(enumerator->value, bits)
					      : low_bits(enumerator->value, bits);
		out->text = string_bytes(enumerator->name);
		return true;
	}
	vec_each (variant, &type->variants) {
		if (!names_case(name, variant->member.name))
			continue;
		out->number = (uint64_t)(variant - type->variants.at);
		out->text = string_bytes(variant->member.name);
		return true;
	}
	return false;
}

static bool find_enumerator(struct planner *planner, const struct lvalue *lvalues, const char *name,
			    struct taken *out)
{
	for (size_t i = 0; i < planner->operands.count; i++) {
		struct type *type = lvalues[i].type;
		if (type && type->kind == TYPE_REFERENCE)
			type = type->target;
		struct value value = { VALUE_ENUM };
		if (type && find_case(type, name, &value)) {
			out->shape = shape_fixed(planner->arena, value);
			return true;
		}
	}
	return false;
}

/* The kernel gets a field of its own for an operand that it can fetch exactly. */
static void offer_to_kernel(struct planner *planner, size_t index, struct lvalue lvalue)
{
	struct watch_site *site = planner->site;
	const struct shape *shape = site->operands[index].shape;
	struct condition_field *field = &site->fields[index];
	*field = (struct condition_field){ shape->value.kind, .is_signed = shape->is_signed,
					   .is_constant = shape->kind == SHAPE_FIXED &&
							  shape->value.kind == VALUE_ENUM,
					   .constant = (int64_t)shape->value.number };
	bool is_text = shape->kind == SHAPE_STRING && !shape->capacity;
	if (planner->is_paired || site->operands[index].at_entry ||
	    (!is_text && (shape->kind != SHAPE_NUMBER || shape->value.kind == VALUE_FLOAT)))
		return;
	const char *cast = planner->operands.at[index].cast;
	planner->lookup.site = &planner->hit_site;
	struct fetch fetch =
		fetch_lvalue(&planner->lookup, lvalue, cast || !is_text ? cast : "string");
	if (!fetch.text || (!is_text && !strchr("sux", fetch.field_type[0])) ||
	    starts_with(fetch.field_type, "sym"))
		return;
	field->is_signed = !is_text && fetch.field_type[0] == 's';
	field->size = is_text ? 0 : (uint8_t)(strtoul(fetch.field_type + 1, NULL, 10) / 8);
	site->filter_slots[index] = capture_for_filter(site->capture, fetch.text, fetch.field_type);
}

static void plan_operands(struct planner *planner, struct verdicts *verdicts)
{
	struct watch_site *site = planner->site;
	size_t count = planner->operands.count, first = planner->watch->names.count;
	struct lvalue *lvalues = ARENA_ARRAY(planner->arena, struct lvalue, count);
	struct error **errors = ARENA_ARRAY(planner->arena, struct error *, count);
	site->operands = ARENA_ARRAY(planner->arena, struct taken, count);
	site->filter_slots = ARENA_ARRAY(planner->arena, struct slot *, count);
	site->fields = ARENA_ARRAY(planner->arena, struct condition_field, count);
	for (size_t i = 0; i < count; i++)
		errors[i] = take(planner, &(struct wanted){ planner->operands.at[i] }, &lvalues[i],
				 &site->operands[i]);
	for (size_t i = 0; i < count; i++) {
		if (errors[i] && find_enumerator(planner, lvalues, planner->operands.at[i].text,
						 &site->operands[i]))
			error_free(TAKE(errors[i]));
		settle(planner, verdicts, first + i, errors[i], &site->operands[i]);
		offer_to_kernel(planner, i, lvalues[i]);
	}
}

/* Sites in one function share what is noted at its entry. */
static struct memo *memo_for(struct planner *planner)
{
	const struct site *site = &planner->hit_site;
	struct die holder = site->scope.function.holder;
	struct probe_binary *probed = planner->lookup.probed;
	struct function function = { site->name, .is_described = true };
	if (!site->has_scope || site->is_return ||
	    !instance_of(&probed->program, &holder, NULL, &function.instance))
		return NULL;
	vec_each (memo, &planner->watch->memos) {
		if (capture_site((*memo)->capture)->scope.address == function.instance.entry)
			return *memo;
	}
	function.address = function.instance.entry;
	function.symbol = symbols_at(probe_binary_symbols(probed), function.address);
	struct site entry = site_of_function(&function);
	if (!error_tolerate(hazards_check(probed, &entry)))
		return NULL;
	struct memo *memo = ARENA_NEW(planner->arena, struct memo);
	memo->capture = capture_new(&(struct lookup){ probed, planner->arena, &entry }, NULL);
	return memo;
}

static void locate_in_source(struct planner *planner)
{
	struct watch_site *site = planner->site;
	struct site *at = &planner->hit_site;
	struct line_tables *lines = planner->lookup.probed->program.lines;
	if (!at->provider && planner->watch->event.spec->point != POINT_ADDRESS)
		site->function = at->name;
	else if (at->symbol)
		site->function = demangle(planner->arena, at->symbol->name, DEMANGLE_NAME);
	if (!at->has_scope)
		return;
	struct position declared = position_of_declaration(lines, &at->scope.function.die);
	site->file = declared.file;
	site->line = at->scope.line ?: declared.line;
	if (at->scope.line || at->scope.at_entry)
		return;
	const struct die *holder = &at->scope.function.holder;
	const struct line_row *row = line_rows_at(line_rows_of(lines, holder), at->address);
	site->file = row ? line_table_file(line_table_of(lines, holder), row->file) : NULL;
	site->line = row ? row->line : 0;
}

static void plan_result(struct planner *planner)
{
	struct argument result = { ARGUMENT_VARIABLE, RETVAL, .path = RETVAL, .variable = RETVAL };
	struct lvalue lvalue;
	struct taken taken = { 0 };
	error_tolerate(take(planner, &(struct wanted){ result }, &lvalue, &taken));
	planner->site->result = taken.shape;
}

static void plan_site(struct planner *planner, const struct site *found, struct verdicts *verdicts)
{
	struct watch *watch = planner->watch;
	struct probe_binary *probed = planner->lookup.probed;
	struct watch_site *site = planner->site = ARENA_NEW(planner->arena, struct watch_site);
	site->watch = watch;
	planner->entry_site = planner->hit_site = *found;
	planner->entry_site.is_return = false;
	if (found->is_return && found->has_scope && watch->names.count + planner->operands.count) {
		scope_reach_parameters(&probed->program, planner->arena,
				       &planner->entry_site.scope);
		if (planner->entry_site.scope.address != found->scope.address)
			planner->entry_site.address = planner->entry_site.scope.address;
	}
	struct memo *memo = memo_for(planner);
	bool is_new_memo = memo && !memo->terms.count;
	planner->lookup.site = &planner->hit_site;
	site->capture = capture_new(&planner->lookup, memo ? &memo->terms : NULL);
	if (planner->is_paired)
		capture_of(planner, true);

	plan_operands(planner, verdicts);
	if (watch->is_call)
		plan_result(planner);
	site->arguments = ARENA_ARRAY(planner->arena, struct taken, watch->names.count);
	for (size_t i = 0; i < watch->names.count; i++) {
		struct lvalue lvalue;
		settle(planner, verdicts, i,
		       take(planner, &watch->event.wanted.at[i], &lvalue, &site->arguments[i]),
		       &site->arguments[i]);
		site->arguments[i].shape->value.name = watch->names.at[i];
	}
	shape_plan_fields(&planner->unplanned, planner->options->depth);
	if (capture_needs_entry(site->capture)) {
		site->memo = memo;
		site->frame = plan_frame(planner, site->capture);
		if (is_new_memo)
			vec_push_in(planner->arena, &watch->memos, memo);
	}
	locate_in_source(planner);
	vec_push_in(planner->arena, &watch->sites, site);
}

static void finish_memo(struct planner *planner, struct memo *memo)
{
	memo->frame = plan_frame(planner, memo->capture);
	memo->nodes = ARENA_ARRAY(planner->arena, const struct node *, memo->terms.count);
	for (size_t i = 0; i < memo->terms.count; i++)
		memo->nodes[i] = capture_term(memo->capture, memo->terms.at[i], false);
}

static void name_arguments(struct arena *arena, struct watch *watch)
{
	vec_each (wanted, &watch->event.wanted) {
		const char *path = wanted->argument.path, *name = wanted->name;
		if (!name && !wanted->argument.cast &&
		    (strcmp(path + strspn(path, "*"), RETVAL) == 0 || strcmp(path, "$comm") == 0))
			name = strchr(path, '$') + 1;
		else if (!name && strcmp(path, RETVAL) == 0)
			name = &RETVAL[1];
		if (!name || strings_contain(&watch->names, name))
			name = arena_printf(arena, "arg%zu", watch->names.count + 1);
		vec_push_in(arena, &watch->names, name);
	}
}

/* A condition may use the names that the arguments are shown under. */
static struct error *parse_operands(struct planner *planner)
{
	struct watch *watch = planner->watch;
	TRY(condition_parse(planner->arena, planner->options->condition, &watch->condition));
	vec_each (text, &watch->condition.operands) {
		struct argument operand;
		TRY(argument_parse(planner->arena, *text, *text, strlen(*text), &operand));
		for (size_t i = 0; i < watch->names.count; i++) {
			if (strcmp(watch->names.at[i], *text) == 0)
				operand = watch->event.wanted.at[i].argument;
		}
		if (operand.kind == ARGUMENT_PARAMS || operand.kind == ARGUMENT_VARS)
			return error_new(
				ERR_INVALID,
				"%s stands for several values, so a condition cannot use it",
				*text);
		vec_push_in(planner->arena, &planner->operands, operand);
	}
	return NULL;
}

struct error *watch_plan(struct arena *arena, const struct probe_event *event,
			 const struct spec *given, const struct watch_options *options,
			 struct watch *out)
{
	bool is_return = event->spec->point == POINT_RETURN;
	*out = (struct watch){ .event = *event,
			       .has_condition = options->condition,
			       .was_return = given->point == POINT_RETURN,
			       .is_call = is_return && options->pairing != PAIR_IF_NEEDED };
	if (is_return && !out->was_return)
		out->event.name = arena_strndup(arena, event->name,
						strlen(event->name) - strlen(RETURN_SUFFIX));
	if (!is_return && options->pairing == PAIR_ALWAYS)
		log_notice(
			"%s is not a function's entry, so it has no duration: all its hits are shown",
			given->point_text);
	name_arguments(arena, out);
	AUTO(planner) planner = { arena,
				  options,
				  out,
				  { event->probed, arena },
				  .is_paired =
					  out->is_call || (is_return && options->with_stacks) };
	if (options->condition)
		TRY(error_wrap(parse_operands(&planner), "--filter"));

	size_t count = out->names.count + planner.operands.count;
	AUTO(verdicts) verdicts = { ARENA_ARRAY(arena, struct error *, count),
				    ARENA_ARRAY(arena, bool, count), count };
	vec_each (site, &event->sites)
		plan_site(&planner, site, &verdicts);
	for (size_t i = 0; i < count; i++) {
		if (!verdicts.successes[i])
			return TAKE(verdicts.failures[i]);
	}
	vec_each (site, &out->sites) {
		if (out->has_condition)
			TRY(error_wrap(condition_check(&out->condition, (*site)->fields),
				       "--filter"));
	}
	vec_each (memo, &out->memos)
		finish_memo(&planner, *memo);
	return NULL;
}
