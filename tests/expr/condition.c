#include "unit.h"

#include <math.h>

#include "probe/condition.h"

#define BYTES(literal) .text = { (const uint8_t *)(literal), sizeof(literal) - 1 }
#define MAX_OPERANDS 8

static const struct variable {
	const char *name;
	struct value value;
	struct condition_field field;
} variables[] = {
	{ "n", { VALUE_SIGNED, .number = (uint64_t)-5 }, { VALUE_SIGNED, "n", true, 4 } },
	{ "byte", { VALUE_UNSIGNED, .number = 200 }, { VALUE_UNSIGNED, "byte", false, 1 } },
	{ "big", { VALUE_UNSIGNED, .number = UINT64_MAX }, { VALUE_UNSIGNED, "big", false, 8 } },
	{ "a->b.c[2]", { VALUE_SIGNED, .number = 6 }, { VALUE_SIGNED } },
	{ "c", { VALUE_CHAR, .number = UINT64_MAX }, { VALUE_CHAR, "c", true, 1 } },
	{ "f", { VALUE_FLOAT, .number = 4, .real = 0.1f }, { VALUE_FLOAT, "f", false, 4 } },
	{ "nan", { VALUE_FLOAT, .number = 8, .real = NAN }, { VALUE_FLOAT } },
	{ "name", { VALUE_TEXT, BYTES("beta") }, { VALUE_TEXT, "name" } },
	{ "cut", { VALUE_TEXT, BYTES("beta"), .is_cut = true }, { VALUE_TEXT } },
	{ "null", { VALUE_HEX }, { VALUE_TEXT } },
	{ "state", { VALUE_ENUM, .number = 2, BYTES("DEAD") }, { VALUE_ENUM, "state", false, 4 } },
	{ "ns::DEAD",
	  { VALUE_ENUM, .number = 2, BYTES("DEAD") },
	  { VALUE_ENUM, .is_constant = true, .constant = 2 } },
	{ "gone", { VALUE_UNAVAILABLE }, { VALUE_UNAVAILABLE } },
	{ "*p", { VALUE_RECORD }, { VALUE_RECORD } },
	{ "%di", { VALUE_HEX, .number = 16 }, { VALUE_HEX, "di", false, 8 } },
};

struct bound {
	struct condition condition;
	struct value values[MAX_OPERANDS];
	struct condition_field fields[MAX_OPERANDS];
};

static struct bound bind(struct arena *arena, const char *text)
{
	struct bound bound = { 0 };
	assert_ok(condition_parse(arena, text, &bound.condition));
	assert_in_range(bound.condition.operands.count, 0, MAX_OPERANDS);
	for (size_t i = 0; i < bound.condition.operands.count; i++) {
		size_t v = 0;
		while (strcmp(variables[v].name, bound.condition.operands.at[i]) != 0)
			assert_true(++v < COUNT(variables));
		bound.values[i] = variables[v].value;
		bound.fields[i] = variables[v].field;
	}
	return bound;
}

static void expect_verdict(enum verdict wanted, const char *const *texts, size_t count)
{
	AUTO(arena) arena = { 0 };
	for (size_t i = 0; i < count; i++) {
		struct bound bound = bind(&arena, texts[i]);
		assert_ok(condition_check(&bound.condition, bound.fields));
		if (condition_evaluate(&bound.condition, bound.values) != wanted)
			fail_msg("%s", texts[i]);
	}
}

TEST(conditions_that_hold)
{
	static const char *const texts[] = {
		"n == -5",
		"n<big",
		"big > 0xfffffffffffffffe",
		"byte == 0310",
		"a->b.c[2]>=6UL",
		"n < -4.5",
		"f == 0.1",
		"f < 1e3",
		"nan != nan",
		"c == '\\xff'",
		"c == -1",
		"byte & 8 == 8",
		"n & (1 | 4) == 1",
		"!(byte & 1)",
		"name == \"b\\145t\\x61\"",
		"name == 'beta'",
		"name ~ \"b*[a-c]\"",
		"name < \"betas\"",
		"name",
		"name != NULL",
		"!null",
		"null != \"beta\"",
		"cut != \"beta\"",
		"cut > \"bet\"",
		"cut ~ \"*et*\"",
		"state == ns::DEAD",
		"state == \"DEAD\"",
		"gone || true",
		"true || false && false",
		"%di == 16\r\n",
		"(n < 0) == true",
	};
	expect_verdict(VERDICT_TRUE, texts, COUNT(texts));
}

TEST(conditions_that_fail)
{
	static const char *const texts[] = {
		"n == 4294967291", "nan <= 1",	      "nan > 1",	  "name == \"bet\"",
		"name ~ \"bet\"",  "cut == \"beta\"", "cut == \"be\"",	  "cut == \"gamma ray\"",
		"cut ~ \"g*\"",	   "cut ~ \"beta\"",  "null == \"beta\"", "null ~ \"*\"",
		"gone && false",   "false && gone",
	};
	expect_verdict(VERDICT_FALSE, texts, COUNT(texts));
}

TEST(what_is_not_known_stays_unknown)
{
	static const char *const texts[] = {
		"gone",		"!gone",	 "gone != 1",	     "gone & 1",
		"gone && true", "false || gone", "cut == \"betas\"", "cut < \"betas\"",
		"cut ~ \"*a\"", "cut ~ \"*z*\"", "cut == cut",
	};
	expect_verdict(VERDICT_UNKNOWN, texts, COUNT(texts));
}

TEST(operands_are_listed_once)
{
	static const char *const wanted[] = { "$retval->x", "**p", "+8(+0(%di)):string", "$comm",
					      "-8(%bp):s32" };
	AUTO(arena) arena = { 0 };
	struct condition condition;
	assert_ok(condition_parse(
		&arena, "$retval->x>**p&&+8(+0(%di)):string==$comm||**p<-8(%bp):s32", &condition));
	assert_int_equal(condition.operands.count, COUNT(wanted));
	for (size_t i = 0; i < COUNT(wanted); i++)
		assert_string_equal(condition.operands.at[i], wanted[i]);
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
	};
	AUTO(arena) arena = { 0 };
	struct condition condition;
	for (size_t i = 0; i < COUNT(rows); i++) {
		AUTO(error) *err = condition_parse(&arena, rows[i].text, &condition);
		if (!err || !strstr(err->text, rows[i].says))
			fail_msg("%s: %s", rows[i].text, err ? err->text : "accepted");
	}
	AUTO(text) deep = { 0 };
	text_add_repeated(&deep, '(', 100000);
	AUTO(error) *err = condition_parse(&arena, text_string(&deep), &condition);
	assert_true(err && err->kind == ERR_LIMIT);
}

TEST(nonsense_is_refused)
{
	static const char *const texts[] = { "name == 3",  "\"a\" == n", "%di == \"a\"",
					     "n ~ \"1*\"", "f & 1",	 "!*p",
					     "big == -1" };
	AUTO(arena) arena = { 0 };
	for (size_t i = 0; i < COUNT(texts); i++) {
		struct bound bound = bind(&arena, texts[i]);
		AUTO(error) *err = condition_check(&bound.condition, bound.fields);
		if (!err || !strstr(err->text, "in the condition"))
			fail_msg("%s", texts[i]);
	}
}

TEST(the_kernel_gets_only_what_it_tests_alike)
{
	static const struct {
		const char *text, *filter;
	} rows[] = {
		{ "n > -3 && name == \"beta\"", "(n > -3 && name == \"beta\")" },
		{ "3 < n", "n > 3" },
		{ "!(n < 3 && byte)", "(n >= 3 || byte == 0)" },
		{ "state == ns::DEAD", "state == 2" },
		{ "big == 0xffffffffffffffff", "big == 18446744073709551615" },
		{ "byte & (1 | 2) == 0", "!(byte & 3)" },
		{ "byte & 3 == 1", "byte & 3" },
		{ "name ~ \"be?a\"", "name ~ \"be*\"" },
		{ "n == 1 && f > 1", "n == 1" },
		{ "!(n == 1 || gone)", "n != 1" },
		{ "n == 1 || f > 1" },
		{ "!(n == 1 && gone)" },
		{ "byte & 3 != 1" },
		{ "byte < 256" },
		{ "n < byte" },
		{ "c == '\\xff'" },
		{ "name != \"beta\"" },
		{ "name == \"a\\\"b\"" },
		{ "name == \"a\\0b\"" },
		{ "name ~ \"!a*\"" },
		{ "name ~ \"1*\"" },
	};
	AUTO(arena) arena = { 0 };
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct bound bound = bind(&arena, rows[i].text);
		const char *filter = condition_for_kernel(&arena, &bound.condition, bound.fields);
		if (strcmp(filter ? filter : "", rows[i].filter ? rows[i].filter : "") != 0)
			fail_msg("%s: %s", rows[i].text, filter ? filter : "no filter");
	}
}

RUN_TESTS(cmocka_unit_test(conditions_that_hold), cmocka_unit_test(conditions_that_fail),
	  cmocka_unit_test(what_is_not_known_stays_unknown),
	  cmocka_unit_test(operands_are_listed_once),
	  cmocka_unit_test(syntax_errors_point_at_their_column),
	  cmocka_unit_test(nonsense_is_refused),
	  cmocka_unit_test(the_kernel_gets_only_what_it_tests_alike))
