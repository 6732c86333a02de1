#include "plan/question.h"

#include "base/words.h"

const char *purpose_flag(enum purpose purpose)
{
	static const char *const flags[] = {
		[FOR_GROUP] = "--by", [FOR_MEASURE] = "--measure", [FOR_SPAN] = "--key"
	};
	return flags[purpose];
}

const struct asked *question_find(const struct question *question, enum purpose purpose)
{
	vec_each (asked, &question->asked) {
		if (asked->purpose == purpose)
			return asked;
	}
	return NULL;
}

static bool has_key_named(const struct question *question, const char *name)
{
	vec_each (asked, &question->asked) {
		if (asked->purpose == FOR_GROUP && strcmp(asked->name, name) == 0)
			return true;
	}
	return false;
}

/* As values are named; what has no name of its own goes by its spelling. */
static const char *default_name(struct arena *arena, const struct expr *expr)
{
	const struct expr *path = argument_path(&(struct argument){ .expr = expr });
	if (path->kind == EXPR_NAME)
		return path->name + (path->name[0] == '$');
	return argument_default_name(arena, &(struct argument){ .expr = expr })
		       ?: expr_spelling(arena, expr);
}

struct error *question_add(struct question *question, struct arena *arena, enum purpose purpose,
			   const char *text)
{
	if (purpose == FOR_MEASURE && question_find(question, purpose))
		return error_new(ERR_USAGE,
				 "a probe takes one --measure: give the probe again for another");
	text += strspn(text, " \t");
	size_t size = identifier_size(text);
	bool is_named = size && text[size] == '=' && text[size + 1] != '=';
	struct asked asked = { purpose };
	TRY(error_wrap(expr_parse(arena, is_named ? text + size + 1 : text, &asked.expr), "%s",
		       purpose_flag(purpose)));
	const char *plain = asked.name =
		is_named ? arena_strndup(arena, text, size) : default_name(arena, asked.expr);
	for (int number = 1; purpose == FOR_GROUP && has_key_named(question, asked.name); number++)
		asked.name = arena_printf(arena, "%s_%d", plain, number);
	vec_push_in(arena, &question->asked, asked);
	question->is_grouped |= purpose != FOR_SPAN;
	return NULL;
}
