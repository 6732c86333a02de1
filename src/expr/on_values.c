#include "expr/on_values.h"

#include "base/words.h"
#include "expr/bind.h"
#include "value/content.h"
#include "value/shape.h"

struct value_resolver {
	struct resolver resolver;
	struct value_context context;
	const struct values *values;
};

static struct error *find_named(const struct value *values, size_t count, const char *name,
				struct value *out)
{
	AUTO(strings) names = { 0 };
	for (size_t i = 0; i < count; i++) {
		if (string_equal(values[i].name, name)) {
			*out = values[i];
			return NULL;
		}
	}
	for (size_t i = 0; i < count; i++)
		vec_push(&names, values[i].name ?: "");
	AUTO(text) list = { 0 };
	text_add_joined(&list, &names, ", ");
	return error_hint(error_new(ERR_NOT_FOUND, "not among its values: '%s'", name),
			  "it has: %s", text_string(&list));
}

static bool is_path(const struct expr *expr)
{
	if (expr->kind == EXPR_DOT || expr->kind == EXPR_ARROW ||
	    (expr->kind == EXPR_INDEX && expr->b->kind == EXPR_NUMBER))
		return is_path(expr->a);
	return expr->kind == EXPR_NAME;
}

/* A path keeps the value as it is, with its names of flags and its members. */
static struct error *follow_path(const struct expr *expr, const struct values *values,
				 struct value *out)
{
	if (expr->kind == EXPR_NAME)
		return find_named(values->at, values->count, expr->name, out);
	struct value whole;
	TRY(follow_path(expr->a, values, &whole));
	*out = whole;
	if (whole.kind == VALUE_UNAVAILABLE)
		return NULL;
	if (expr->kind != EXPR_INDEX)
		return find_named(whole.items, whole.count, expr->name, out);
	*out = expr->b->number < whole.count
		       ? whole.items[expr->b->number]
		       : (struct value){ VALUE_UNAVAILABLE, .text = string_bytes("out of range") };
	return NULL;
}

/* Values have no types to find members in. So each path into a record or a list is followed first,
 * and gets a name among the values. */
static struct error *name_paths(struct arena *arena, const struct expr **expr,
				struct values *values)
{
	if (!*expr || (*expr)->kind == EXPR_NAME)
		return NULL;
	struct expr *copy = ARENA_NEW(arena, struct expr);
	*copy = **expr;
	*expr = copy;
	struct value value = { VALUE_TEXT };
	if (is_path(copy))
		TRY(follow_path(copy->a, values, &value));
	if (value.kind != VALUE_RECORD && value.kind != VALUE_LIST &&
	    value.kind != VALUE_UNAVAILABLE) {
		TRY(name_paths(arena, &copy->a, values));
		TRY(name_paths(arena, &copy->b, values));
		return name_paths(arena, &copy->c, values);
	}
	TRY(follow_path(copy, values, &value));
	value.name = arena_strndup(arena, copy->start, (size_t)(copy->end - copy->start));
	vec_push_in(arena, values, value);
	*copy = (struct expr){ EXPR_NAME, copy->line, copy->start, copy->end, .name = value.name };
	return NULL;
}

static struct lvalue lvalue_of_value(const struct value_context *context, const struct value *value)
{
	struct arena *arena = context->arena;
	bool is_signed = value->kind == VALUE_SIGNED || value->kind == VALUE_ENUM ||
			 value->kind == VALUE_CHAR;
	struct type *type = type_new_integer(context->types, sizeof value->number, is_signed);
	uint64_t number = value->number;
	type->is_guess = value->kind == VALUE_HEX;
	if (value->kind == VALUE_TEXT && !value->is_cut)
		return lvalue_of_content(
			context,
			(struct content){ CONTENT_TEXT, .text = term_literal(arena, value->text) });
	if (value->kind == VALUE_UNAVAILABLE)
		return lvalue_unknown(context, type, term_literal(arena, value->text)->name);
	if (value->kind == VALUE_FLOAT) {
		type->kind = TYPE_FLOAT;
		memcpy(&number, &value->real, sizeof number);
	} else if (!value_is_integer(value)) {
		return lvalue_unknown(context, type, "neither a number nor a whole text");
	}
	return lvalue_of_number(context, type, term_constant(arena, number));
}

static struct error *resolve_variable(struct resolver *resolver, const char *name,
				      UNUSED bool at_return, struct operand *out)
{
	const struct value_resolver *own = CONTAINER_OF(resolver, struct value_resolver, resolver);
	struct value value;
	TRY(find_named(own->values->at, own->values->count, name, &value));
	*out = (struct operand){ lvalue_of_value(&own->context, &value), MOMENT_HIT };
	return NULL;
}

static struct error *resolve_type(struct resolver *resolver, const char *name, struct type **out)
{
	return type_named(CONTAINER_OF(resolver, struct value_resolver, resolver)->context.types,
			  NULL, name, out);
}

static struct error *resolve_enumerator(UNUSED struct resolver *resolver, const char *name,
					UNUSED struct enum_constant *out)
{
	return error_new(ERR_NOT_FOUND, "there is no '%s'", name);
}

struct error *expr_on_values(struct arena *arena, const struct expr *expr,
			     const struct values *values, struct value *out)
{
	if (is_path(expr))
		return follow_path(expr, values, out);
	struct values all = { 0 };
	vec_each (value, values)
		vec_push_in(arena, &all, *value);
	TRY(name_paths(arena, &expr, &all));
	AUTO(types) types = { sizeof(uint64_t) };
	struct value_resolver own = { { resolve_variable, resolve_type, resolve_enumerator },
				      { arena, arch_host(), &types },
				      &all };
	struct operand operand;
	TRY(bind_value(&(struct binder){ own.context, &own.resolver }, expr, &operand));
	struct snapshot empty = { &(struct terms){ 0 },
				  .why_missing = "in memory that was not read" };
	*out = shape_read(&(struct evaluation){ &empty, .scratch = arena },
			  shape_of(&own.context, operand.lvalue));
	return NULL;
}
