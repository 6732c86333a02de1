#include "expr/expr.h"

#include "base/text.h"
#include "base/words.h"

bool expr_contains(const struct expr *expr, enum expr_kind kind, const char *name)
{
	return expr && ((expr->kind == kind && (!name || string_equal(expr->name, name))) ||
			expr_contains(expr->a, kind, name) || expr_contains(expr->b, kind, name) ||
			expr_contains(expr->c, kind, name));
}

const char *expr_spelling(struct arena *arena, const struct expr *expr)
{
	return arena_strndup(arena, expr->start, (size_t)(expr->end - expr->start));
}

static int column_of(const char *line, const char *at)
{
	int column = 1;
	for (; line < at; line++)
		column += (*line & 0xc0) != 0x80;
	return column;
}

struct error *error_point_at(struct error *err, const char *line, const char *at)
{
	AUTO(text) shown = { 0 };
	text_printf(&shown, "%s\n  ", err->text);
	for (const char *c = line; *c; c++)
		text_add_char(&shown, isspace((unsigned char)*c) ? ' ' : *c);
	free(err->text);
	err->text = memory_printf("%s\n  %*s", text_string(&shown), column_of(line, at), "^");
	return err;
}

struct error *syntax_error(const char *line, const char *at, const char *format, ...)
{
	va_list list;
	va_start(list, format);
	AUTO_FREE char *what = memory_vprintf(format, list);
	va_end(list);
	return error_point_at(error_new(ERR_INVALID, "Semantic error at column %d: %s",
					column_of(line, at), what),
			      line, at);
}
