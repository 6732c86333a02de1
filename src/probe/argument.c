/* The syntax of one argument, [NAME=]EXPRESSION, and the name that it has by default. */
#include "base/words.h"
#include "probe/spec.h"

static struct error *parse_name(struct arena *arena, const char *line, const char **at,
				struct argument *out)
{
	const char *start = *at, *equals = start + strcspn(start, "=\"'([ \t\r\n");
	if (*equals != '=' || equals[1] == '=' || (equals > start && strchr("!<>", equals[-1])))
		return NULL;
	size_t good = 0;
	while (good < identifier_size(start) && isascii(start[good]) && start[good] != '$')
		good++;
	if (!good || start + good != equals)
		return syntax_error(line, start + good,
				    "an argument's name must follow C's rules for names");
	if (good > MAX_ARGUMENT_NAME)
		return syntax_error(line, start + MAX_ARGUMENT_NAME,
				    "an argument's name has at most 32 characters");
	out->name = arena_strndup(arena, start, good);
	*at = equals + 1;
	return NULL;
}

struct error *argument_parse(struct arena *arena, const char *line, const char **at,
			     struct argument *out)
{
	const char *start = *at;
	*out = (struct argument){ 0 };
	TRY(parse_name(arena, line, at, out));
	const char *value = *at, *word = arena_strndup(arena, value, identifier_size(value));
	if (strcmp(word, "$params") == 0 || strcmp(word, "$vars") == 0) {
		out->kind = word[1] == 'p' ? ARGUMENT_PARAMS : ARGUMENT_VARS;
		*at += strlen(word);
		skip_prefix(at, "@user"); /* which says nothing of a variable itself */
		if (out->name || (**at && !isspace((unsigned char)**at)))
			return syntax_error(
				line, value,
				"this stands for several values, so it takes no name or type");
	} else {
		TRY(expr_parse_word(arena, line, at, &out->expr));
	}
	out->text = arena_strndup(arena, start, (size_t)(*at - start));
	return NULL;
}

const struct expr *argument_path(const struct argument *argument)
{
	const struct expr *expr = argument->expr;
	while (expr->kind == EXPR_FETCH_TYPE || expr->kind == EXPR_USER ||
	       expr->kind == EXPR_AT_RETURN)
		expr = expr->a;
	return expr;
}

const struct fetch_type *argument_fetch_type(const struct argument *argument)
{
	static const struct fetch_type none;
	for (const struct expr *expr = argument->expr; expr != argument_path(argument);
	     expr = expr->a) {
		if (expr->kind == EXPR_FETCH_TYPE)
			return &expr->fetch_type;
	}
	return &none;
}

const char *argument_default_name(struct arena *arena, const struct argument *argument)
{
	const struct expr *path = argument_path(argument), *expr = path;
	const char *type = argument_fetch_type(argument)->text;
	while (expr->kind >= EXPR_INDEX && expr->kind <= EXPR_AT_RETURN &&
	       expr->kind != EXPR_MEMORY && expr->kind != EXPR_USER_MEMORY)
		expr = expr->a;
	if (expr->kind >= EXPR_SIZEOF && expr->kind <= EXPR_CONTAINER_OF)
		return arena_strndup(arena, expr->start + strspn(expr->start, "( "),
				     strcspn(expr->start + strspn(expr->start, "( "), "("));
	if (expr->kind == EXPR_DOT || expr->kind == EXPR_ARROW)
		return expr->name;
	if (expr->kind != EXPR_NAME || strchr("$%@", *expr->name))
		return NULL;
	return type && expr == path ? arena_printf(arena, "%s_%s", expr->name, type) : expr->name;
}
