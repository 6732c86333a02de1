/* The trees that texts become. */
#include "base/text.h"
#include "expr/expr.h"
#include "unit.h"

/* A leaf as it was written, and any other part as {PARTS}, with its type and member if any. */
static const char *outline(struct arena *arena, const struct expr *expr)
{
	if (!expr)
		return "";
	if (!expr->a && !expr->b)
		return expr->name ?: expr_spelling(arena, expr);
	bool has_type = expr->kind == EXPR_CAST || expr->kind == EXPR_CONTAINER_OF;
	const char *parts[] = {
		has_type ? arena_printf(arena, "%s%.*s", expr->type.name, (int)expr->type.stars,
					"***")
			 : "",
		outline(arena, expr->a),
		outline(arena, expr->b),
		outline(arena, expr->c),
		expr->name ?: "",
	};
	const char *all = "";
	for (size_t i = 0; i < COUNT(parts); i++)
		all = arena_printf(arena, "%s%s%s", all, *all && *parts[i] ? " " : "", parts[i]);
	return arena_printf(arena, "{%s}", all);
}

TEST(operators_group_as_in_c_but_bits_before_comparisons)
{
	static const struct {
		const char *text, *outline;
	} rows[] = {
		{ "a - b - c * d", "{{a b} {c d}}" },
		{ "a & 4 == 4 || b", "{{{a 4} 4} b}" },
		{ "a | b ^ c & d << 1 + 2", "{a {b {c {d {1 2}}}}}" },
		{ "a ? b : c ? d : e", "{a b {c d e}}" },
		{ "a?s:u", "{a s u}" },
		{ "*a->b[1]", "{{{a b} 1}}" },
		{ "a[1..2]", "{a 1 2}" },
		{ "a.0.1", "{{a __0} __1}" },
		{ "a-1", "{a 1}" },
		{ "a%b", "{a b}" },
		{ "(a)-b", "{a b}" },
		{ "(size_t)-b", "{size_t {b}}" },
		{ "(const unsigned long **)a->b", "{unsigned long** {a b}}" },
		{ "(std::map<int, char *>::iterator *)a", "{std::map<int, char *>::iterator* a}" },
		{ "(a<b)+(c>d)*2", "{{a b} {{c d} 2}}" },
		{ "(a<b&&c>d)*2", "{{{a b} {c d}} 2}" },
		{ "container_of(a, struct job, b.c)", "{struct job a b.c}" },
		{ "$retval->x>**p&&+8(+0(%di)):string==$comm||**p<-8(%bp):s32",
		  "{{{{$retval x} {{p}}} {{{{%di}}} $comm}} {{{p}} {{%bp}}}}" },
	};
	AUTO(arena) arena = { 0 };
	for (size_t i = 0; i < COUNT(rows); i++) {
		const struct expr *expr = NULL;
		assert_ok(expr_parse(&arena, rows[i].text, &expr));
		if (strcmp(outline(&arena, expr), rows[i].outline) != 0)
			fail_msg("%s is %s", rows[i].text, outline(&arena, expr));
	}
}

TEST(syntax_errors_point_at_their_column)
{
	static const struct {
		const char *text, *says;
	} rows[] = {
		{ "", "column 1: a variable" },
		{ "n = 1", "column 3: '=='" },
		{ "n == 09", "column 6: this is not a number" },
		{ "n == 4k", "column 6: this is not a number" },
		{ "n == 18446744073709551616", "column 6: this number does not fit" },
		{ "(n", "column 3: ')'" },
		{ "n 1", "column 3: a comparison" },
		{ "1 < n < 3", "column 7: comparisons do not chain" },
		{ "s == \"a", "column 6: this quote" },
		{ "s == \"\\q\"", "column 7: there is no such escape" },
		{ "s ~ t", "column 5: a pattern" },
		{ "1 == a->", "column 9: a member" },
		{ "$vars", "column 1: this stands for several" },
		{ "a ? b", "column 6: ':'" },
		{ "a[1", "column 4: ']'" },
		{ "f()", "column 1: sonde never calls" },
		{ "chain(a)", "column 8: ','" },
		{ "a:u7", "column 3: there is no such type" },
		{ "a@exit", "column 3: only" },
	};
	AUTO(arena) arena = { 0 };
	const struct expr *expr;
	for (size_t i = 0; i < COUNT(rows); i++) {
		AUTO(error) *err = expr_parse(&arena, rows[i].text, &expr);
		if (!err || !strstr(err->text, rows[i].says))
			fail_msg("%s: %s", rows[i].text, err ? err->text : "accepted");
	}
	AUTO(text) deep = { 0 };
	text_add_repeated(&deep, '(', 100000);
	AUTO(error) *err = expr_parse(&arena, text_string(&deep), &expr);
	assert_true(err && err->kind == ERR_LIMIT);
}

RUN_TESTS(cmocka_unit_test(operators_group_as_in_c_but_bits_before_comparisons),
	  cmocka_unit_test(syntax_errors_point_at_their_column))
