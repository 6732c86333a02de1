/* The values of expressions, against the compiler's and against what is known by construction. */
#include "scene.h"
#include "unit.h"

#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wsign-compare"

static struct value value_of(struct scene *scene, const char *text)
{
	struct value whole = { 0 }, planned = { 0 };
	assert_ok(error_wrap(scene_show(scene, text, &whole, &planned), "%s", text));
	if (strcmp(scene_text(scene, &whole), scene_text(scene, &planned)) != 0)
		fail_msg("the reads for %s give %s", text, scene_text(scene, &planned));
	return whole;
}

#define AS_COMPILED(expression)                        \
	{                                              \
#expression, (long double)(expression) \
	}

/* NOLINTBEGIN(bugprone-integer-division): it is among what is tested */
TEST(arithmetic_is_the_compilers)
{
	const struct {
		const char *text;
		long double number;
	} rows[] = {
		AS_COMPILED(w.n + w.u),
		AS_COMPILED(w.n / 2 + w.n % 3),
		AS_COMPILED(w.n / w.u),
		AS_COMPILED(w.n * w.wide),
		AS_COMPILED(w.big / 3 - w.c),
		AS_COMPILED(w.n >> 1),
		AS_COMPILED((unsigned)w.n >> 1L),
		AS_COMPILED(w.byte << 4),
		AS_COMPILED(~w.byte),
		AS_COMPILED(-w.u),
		AS_COMPILED(w.u - 0x80000000),
		AS_COMPILED(w.u - 2147483648),
		AS_COMPILED(w.u + -2147483648),
		AS_COMPILED(w.p->flag - 6),
		AS_COMPILED(w.p->delta * w.p->c[3]),
		AS_COMPILED((w.n ? w.p->flag : w.p->next->flag) - 6),
		AS_COMPILED(w.zero ? w.u : w.n),
		AS_COMPILED((short)w.big + (unsigned char)w.n),
		AS_COMPILED((_Bool)w.byte + !w.zero),
		AS_COMPILED(BUSY - DEAD),
		AS_COMPILED(w.f * 3),
		AS_COMPILED(w.f * 0.1f),
		AS_COMPILED(w.f * 0.1),
		AS_COMPILED(w.f * w.wide),
		AS_COMPILED((float)3 * w.wide),
		AS_COMPILED(-w.d / 2),
		AS_COMPILED((int)w.d),
		AS_COMPILED((double)w.big),
		AS_COMPILED(&w.jobs[2] - w.p),
		AS_COMPILED(w.p - w.p->next),
		AS_COMPILED((1 + w.p)->id + w.p->next[-1].id),
		AS_COMPILED(((struct job *)w.context)->next->id),
		AS_COMPILED(*(w.p->c + w.u / 2)),
		AS_COMPILED(sizeof(struct job) + sizeof(w.jobs) + sizeof(w.c + w.c)),
		AS_COMPILED(sizeof(struct job *) + sizeof(*w.name)),
	};
	AUTO(scene) scene = { 0 };
	scene_start(&scene);
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct value value = value_of(&scene, rows[i].text);
		long double number = value.kind == VALUE_FLOAT ? value.real
				     : value.kind == VALUE_SIGNED
					     ? (long double)(int64_t)value.number
					     : (long double)value.number;
		if (value.kind == VALUE_UNAVAILABLE || number != rows[i].number)
			fail_msg("%s is %s, not %Lg", rows[i].text, scene_text(&scene, &value),
				 rows[i].number);
	}
}
/* NOLINTEND(bugprone-integer-division) */

TEST(values_beyond_c_and_those_that_are_unavailable)
{
	static const struct {
		const char *text, *shown;
	} rows[] = {
		{ "name", "\"beta\"" },
		{ "cut", "\"beta\"..." },
		{ "cut + 3", "\"amax\"" },
		{ "name[2..6]", "\"ta\\x00b\"" },
		{ "name[1..1]", "\"\"" },
		{ "p->c[1..]", "[4, 6, -8]" },
		{ "p->c[..u - 5]", "[2, 4]" },
		{ "p->c[0..u]", "<out of range>" },
		{ "p->c[n]", "<out of range>" },
		{ "name[0..n]", "<a slice that ends before it starts>" },
		{ "n < 0 ? \"no\" : name", "\"no\"" },
		{ "(zero ? jobs[0] : jobs[2]).id", "3" },
		{ "zero ? state : IDLE", "IDLE" },
		{ "zero ? level : state", "2" },
		{ "zero ? level : (enum state)1", "1" },
		{ "(enum state)(n + 6)", "BUSY" },
		{ "len(name) + len(jobs)", "7" },
		{ "len(chain(p, next))", "3" },
		{ "len(chain(ring, next))", "2" },
		{ "len(chain(jobs[2].next, next))", "0" },
		{ "container_of(&p->next->c, struct job, c)->id", "2" },
		{ "n:x8", "0xfb" },
		{ "n:u", "4294967291" },
		{ "byte:s8", "-56" },
		{ "byte:b2@6/8", "3" },
		{ "p->c:u16[2]", "[2, 4]" },
		{ "p->c:b2@1/16[3]", "[1, 2, 3]" },
		{ "+0(&big):x[1]", "[0xffffffffffffffff]" },
		{ "+0(p):s32", "1" },
		{ "jobs[2].next->id", "<behind a null pointer>" },
		{ "wild->next->id", "<behind a bad pointer>" },
		{ "u % zero", "<computed by a division by zero>" },
		{ "(int)nan", "<a float that no integer can hold>" },
		{ "gone + 1", "<optimised out>" },
		{ "zero ? gone : 1", "0x1" },
	};
	AUTO(scene) scene = { 0 };
	scene_start(&scene);
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct value value = value_of(&scene, rows[i].text);
		if (strcmp(scene_text(&scene, &value), rows[i].shown) != 0)
			fail_msg("%s is %s", rows[i].text, scene_text(&scene, &value));
	}
}

/* Each # in a form is a further expression. */
static void add_random(uint64_t *seed, int depth, struct text *out)
{
	static const char *const leaves[] = { "n",     "u",    "zero", "1",	  "2",
					      "p",     "name", "jobs", "ring",	  "wild",
					      "state", "f",    "gone", "p->flag", "p->c" };
	static const char *const forms[] = {
		"(#)->next",	 "(#)->name", "(#)->id",	"(#)->c",   "(#)[#]",
		"(#)[#..#]",	 "*(#)",      "&(#)[#]",	"(# + #)",  "(# - #)",
		"(# & 3)",	 "(# < #)",   "(# == #)",	"(# && #)", "(# || #)",
		"(# ? # : #)",	 "len(#)",    "chain(#, next)", "(long)#",  "(char *)#",
		"(# ~ \"b*a\")",
	};
	uint64_t random = seeded_random(seed);
	const char *at = depth && random % 4 ? forms[random / 4 % COUNT(forms)]
					     : leaves[random / 4 % COUNT(leaves)];
	for (; *at; at++) {
		if (*at == '#')
			add_random(seed, depth - 1, out);
		else
			text_add_char(out, *at);
	}
}

TEST(the_reads_that_are_planned_give_what_all_of_memory_would)
{
	size_t accepted = 0;
	for (uint64_t round = 0; round < 5000; round++) {
		AUTO(scene) scene = { 0 };
		AUTO(text) text = { 0 };
		struct value whole, planned;
		scene_start(&scene);
		add_random(&(uint64_t){ round << 20 }, 2 + (int)(round % 2), &text);
		if (!error_tolerate(scene_show(&scene, text_string(&text), &whole, &planned)))
			continue;
		accepted++;
		if (strcmp(scene_text(&scene, &whole), scene_text(&scene, &planned)) != 0)
			fail_msg("%s is %s, but its reads give %s", text_string(&text),
				 scene_text(&scene, &whole), scene_text(&scene, &planned));
	}
	assert_true(accepted > 1500);
}

RUN_TESTS(cmocka_unit_test(arithmetic_is_the_compilers),
	  cmocka_unit_test(values_beyond_c_and_those_that_are_unavailable),
	  cmocka_unit_test(the_reads_that_are_planned_give_what_all_of_memory_would))
