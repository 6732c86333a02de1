#include "plan/display.h"

#include "base/words.h"

#define NOT_IN_THIS_COPY "not known to this copy of the function"

/* One for each value, and the last for the condition. */
static size_t attempt_count(const struct display_maker *maker)
{
	return maker->names.count + maker->question->asked.count + 1;
}

void display_maker_drop(struct display_maker *maker)
{
	for (size_t i = 0; maker->attempts && i < attempt_count(maker); i++)
		error_free(maker->attempts[i].failure);
	free(maker->attempts);
}

/* $retval is shown as retval, and $arg2 as arg2. */
static const char *dollar_name(const struct argument *argument)
{
	const struct expr *path = argument_path(argument), *root = path;
	while (root->kind == EXPR_TARGET || root->kind == EXPR_CAST)
		root = root->a;
	if (root->kind != EXPR_NAME || root->name[0] != '$' || starts_with(root->name, "$stack"))
		return NULL;
	bool is_numbered = argument_fetch_type(argument)->text &&
			   (root != path || strcmp(root->name, "$comm") == 0) &&
			   !starts_with(root->name, "$arg");
	return is_numbered ? NULL : root->name + 1;
}

struct strings display_names(struct arena *arena, const struct probe_event *event)
{
	size_t count = event->wanted.count;
	struct strings names = { ARENA_ARRAY(arena, const char *, count), count };
	AUTO(strings) taken = { 0 };
	vec_each (wanted, &event->wanted) {
		if (wanted->name)
			vec_push(&taken, names.at[wanted - event->wanted.at] = wanted->name);
	}
	for (size_t i = 0; i < count; i++) {
		const char *name = names.at[i] ? NULL : dollar_name(&event->wanted.at[i].argument);
		if (name && !strings_contain(&taken, name))
			vec_push(&taken, names.at[i] = name);
	}
	for (size_t i = 0; i < count; i++) {
		const char *name = arena_printf(arena, "arg%zu", i + 1);
		for (int number = 1; !names.at[i] && strings_contain(&taken, name); number++)
			name = arena_printf(arena, "arg%zu_%d", i + 1, number);
		if (!names.at[i])
			vec_push(&taken, names.at[i] = name);
	}
	return names;
}

/* False if it failed. */
static bool note_attempt(struct binding_attempt *attempt, const struct binder *binder,
			 struct error *err)
{
	attempt->has_succeeded |= !err;
	if (!err)
		return true;
	const struct expr *culprit = binder->culprit;
	if (binder->missing_type && !attempt->failure)
		err = type_hint_near_names(binder->context.types, binder->missing_type, err);
	if (culprit && (culprit->kind == EXPR_DOT || culprit->kind == EXPR_ARROW))
		err = error_point_at(err, culprit->line,
				     MAX(culprit->a->end, culprit->end - strlen(culprit->name)));
	else if (culprit)
		err = error_point_at(err, culprit->line,
				     strstr(culprit->start, binder->missing_type ?: "")
					     ?: culprit->start);
	error_free(attempt->failure ? err : NULL);
	attempt->failure = attempt->failure ?: err;
	return false;
}

static bool is_in_own_frame(const struct lookup *lookup, const struct read *read)
{
	int64_t offset;
	const struct term *base =
		read->kind == READ_MEMORY ? term_base(read->address, &offset) : NULL;
	const struct arch *arch = lookup->probed->arch;
	return base && base->kind == TERM_REGISTER &&
	       (base->number == arch->sp ||
		(base->number == arch->fp && lookup->entry->address != lookup->site->address));
}

static bool reads_through_pointer(const struct lookup *lookup, const struct shape *shape)
{
	AUTO(arena) scratch = { 0 };
	struct needs needs = { 0 };
	needs_add_shape(&needs, &scratch, shape);
	vec_each (read, &needs.reads) {
		if (!is_in_own_frame(lookup, *read))
			return true;
	}
	return false;
}

static struct shown_value bind_shown(struct display_maker *maker, struct lookup *lookup,
				     size_t index)
{
	const struct wanted *wanted = &maker->event->wanted.at[index];
	struct binder binder = lookup_binder(lookup);
	struct operand operand;
	struct shown_value shown = { shape_unavailable(lookup->arena, NOT_IN_THIS_COPY) };
	if (note_attempt(&maker->attempts[index], &binder,
			 wanted_bind(lookup, &binder, wanted, wanted->argument.expr, &operand))) {
		shown = (struct shown_value){ shape_of(&binder.context, operand.lvalue),
					      operand.moment == MOMENT_ENTRY };
		shown.is_marked = shown.at_entry && !lookup->all_at_entry &&
				  reads_through_pointer(lookup, shown.shape);
	}
	if (maker->is_unseen)
		shown = (struct shown_value){ shape_unavailable(lookup->arena, "not taken") };
	shown.shape->value.name = maker->names.at[index];
	return shown;
}

/* A condition or a question may use the names that the values are shown under. */
static struct binder binder_with_aliases(const struct display_maker *maker, struct lookup *lookup)
{
	struct binder binder = lookup_binder(lookup);
	for (size_t i = 0; i < maker->names.count; i++)
		vec_push_in(lookup->arena, &binder.aliases,
			    (struct alias){ maker->names.at[i],
					    maker->event->wanted.at[i].argument.expr });
	return binder;
}

static struct error *shape_asked(struct binder *binder, const struct asked *asked,
				 struct shown_value *out)
{
	struct operand operand;
	TRY(bind_value(binder, asked->expr, &operand));
	struct shape *shape = shape_of(&binder->context, operand.lvalue);
	if (asked->purpose == FOR_MEASURE && shape->kind != SHAPE_FIXED &&
	    (shape->kind != SHAPE_NUMBER || shape->value.kind == VALUE_FLOAT))
		return error_hint(error_new(ERR_INVALID, "'%s' is not an integer",
					    expr_spelling(binder->context.arena, asked->expr)),
				  "measure len(TEXT), or a float as (long)(1000 * VALUE)");
	*out = (struct shown_value){ shape, operand.moment == MOMENT_ENTRY };
	return NULL;
}

static struct shown_value bind_asked(struct display_maker *maker, struct lookup *lookup,
				     size_t index)
{
	const struct asked *asked = &maker->question->asked.at[index];
	struct shown_value shown = { shape_unavailable(lookup->arena, NOT_IN_THIS_COPY) };
	if (asked->is_late || (maker->only_span_keys && asked->purpose != FOR_SPAN))
		return shown;
	struct binder binder = binder_with_aliases(maker, lookup);
	struct error *err =
		error_wrap(shape_asked(&binder, asked, &shown), "%s at %s",
			   purpose_flag(asked->purpose), maker->event->spec->point_text);
	note_attempt(&maker->attempts[maker->names.count + index], &binder, err);
	return shown;
}

static const struct term *bind_filter(struct display_maker *maker, struct lookup *lookup)
{
	struct binder binder = binder_with_aliases(maker, lookup);
	const struct term *condition = NULL;
	struct error *err =
		error_wrap(bind_condition(&binder, maker->condition, &condition), "--filter");
	return note_attempt(&maker->attempts[attempt_count(maker) - 1], &binder, err)
		       ? condition
		       : term_unknown(lookup->arena, NOT_IN_THIS_COPY);
}

static void locate_in_source(const struct probe_event *event, struct arena *arena,
			     const struct site *at, struct display *out)
{
	struct line_tables *lines = event->probed->program.lines;
	if (!at->provider && event->spec->point != POINT_ADDRESS)
		out->function = at->name;
	else if (at->symbol)
		out->function = demangle(arena, at->symbol->name, DEMANGLE_NAME);
	if (!at->has_scope)
		return;
	struct position declared = position_of_declaration(lines, &at->scope.function.die);
	out->file = declared.file;
	out->line = at->scope.line ?: declared.line;
	/* Go before 1.20 does not say where a function is declared. */
	if (at->scope.line || (at->scope.at_entry && declared.line))
		return;
	const struct die *holder = &at->scope.function.holder;
	const struct line_row *row = line_rows_at(line_rows_of(lines, holder), at->address);
	out->file = row ? line_table_file(line_table_of(lines, holder), row->file) : NULL;
	out->line = row ? row->line : 0;
}

const struct display *display_make(struct display_maker *maker, struct lookup *lookup)
{
	struct display *display = ARENA_NEW(lookup->arena, struct display);
	size_t named = maker->names.count;
	maker->attempts =
		maker->attempts ?: NEW_ARRAY(struct binding_attempt, attempt_count(maker));
	display->count = named + maker->question->asked.count;
	display->values = ARENA_ARRAY(lookup->arena, struct shown_value, display->count);
	for (size_t i = 0; i < display->count; i++)
		display->values[i] = i < named ? bind_shown(maker, lookup, i)
					       : bind_asked(maker, lookup, i - named);
	if (maker->condition)
		display->condition = bind_filter(maker, lookup);
	const struct value_context context = lookup_context(lookup);
	struct lvalue result;
	if (maker->with_result && !maker->is_unseen &&
	    error_tolerate(lookup_variable(lookup, RETVAL, &result)))
		display->result = shape_of(&context, result);
	display->address = lookup->site->address;
	locate_in_source(maker->event, lookup->arena, lookup->site, display);
	return display;
}

struct error *display_maker_finish(struct display_maker *maker)
{
	for (size_t i = 0; maker->attempts && i < attempt_count(maker); i++) {
		if (!maker->attempts[i].has_succeeded && maker->attempts[i].failure)
			return TAKE(maker->attempts[i].failure);
	}
	return NULL;
}

void display_add_needs(const struct display *display, bool at_entry, struct arena *arena,
		       struct needs *needs)
{
	if (!at_entry)
		needs_add_term(needs, arena, display->condition);
	if (!at_entry && display->result)
		needs_add_shape(needs, arena, display->result);
	for (size_t i = 0; i < display->count; i++) {
		if (display->values[i].at_entry == at_entry)
			needs_add_shape(needs, arena, display->values[i].shape);
	}
}
