/* Conditions are true, false or unknown; or they are refused before any hit. */
#include "scene.h"
#include "unit.h"

static void expect_verdict(const char *wanted, const char *const *texts, size_t count)
{
	AUTO(scene) scene = { 0 };
	scene_start(&scene);
	for (size_t i = 0; i < count; i++) {
		struct outcome truth = { 0 };
		assert_ok(scene_test(&scene, texts[i], &truth));
		const char *verdict = truth.reason ? "unknown" : truth.number ? "true" : "false";
		if (strcmp(verdict, wanted) != 0)
			fail_msg("%s is %s", texts[i], verdict);
	}
}

TEST(conditions_that_hold)
{
	static const char *const texts[] = {
		"n == -5",
		"n<big",
		"big > 0xfffffffffffffffe",
		"byte == 0310",
		"w.p->c[2]>=6UL",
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
		"n < u",
		"cut < \"betas\"",
		"level == LOW && LOW == level",
		"state ~ \"D*\"",
		"p->name == name",
		"name[1..3] == \"et\"",
		"p + 1 == context",
		"!wild || wild->id || true",
	};
	expect_verdict("true", texts, COUNT(texts));
}

TEST(conditions_that_fail)
{
	static const char *const texts[] = {
		"n == 4294967291", "nan <= 1",	       "nan > 1",	 "name == \"bet\"",
		"name ~ \"bet\"",  "cut == \"beta\"",  "cut == \"be\"",	 "cut == \"gamma ray\"",
		"cut ~ \"g*\"",	   "cut == \"betas\"", "cut ~ \"beta\"", "null == \"beta\"",
		"null ~ \"*\"",	   "gone && false",    "false && gone",
	};
	expect_verdict("false", texts, COUNT(texts));
}

TEST(what_is_not_known_stays_unknown)
{
	static const char *const texts[] = {
		"gone",		 "!gone",	 "gone != 1",	  "gone & 1",	"gone && true",
		"false || gone", "cut ~ \"*a\"", "cut ~ \"*z*\"", "cut == cut", "wild->id",
		"n / zero",	 "len(cut)",	 "jobs[u].id",
	};
	expect_verdict("unknown", texts, COUNT(texts));
}

TEST(nonsense_is_refused)
{
	static const struct {
		const char *text, *says;
	} rows[] = {
		{ "name == 3", "compares text with a number" },
		{ "\"a\" == n", "compares text with a number" },
		{ "%di == \"a\"", "compares text with a number" },
		{ "n ~ \"1*\"", "is not text" },
		{ "f & 1", "is not an integer" },
		{ "!*p", "is a struct" },
		{ "p->c > 1", "is an array" },
		{ "big == -1", "with a negative number" },
		{ "state == \"DEAF\"", "names no case" },
		{ "n / 0", "divides by zero" },
		{ "jobs[3].id", "has 3 elements" },
		{ "p + p", "makes no sense" },
		{ "context->id", "has no members" },
		{ "&p->flag", "has no address" },
		{ "name[3..1]", "ends before it starts" },
		{ "name[1..]", "needs an end" },
		{ "len(n)", "has no length" },
		{ "len(chain(p, id))", "points to the next" },
		{ "(struct job)n", "cannot become" },
		{ "(Job)*p", "is a type" },
	};
	AUTO(scene) scene = { 0 };
	scene_start(&scene);
	for (size_t i = 0; i < COUNT(rows); i++) {
		AUTO(error) *err = scene_test(&scene, rows[i].text, &(struct outcome){ 0 });
		if (!err || !strstr(err->text, rows[i].says))
			fail_msg("%s: %s", rows[i].text, err ? err->text : "accepted");
	}
}

RUN_TESTS(cmocka_unit_test(conditions_that_hold), cmocka_unit_test(conditions_that_fail),
	  cmocka_unit_test(what_is_not_known_stays_unknown), cmocka_unit_test(nonsense_is_refused))
