/* Where a spec's place ends and its values begin, and what they are called. */
#include "probe/spec.h"
#include "unit.h"

TEST(a_spec_is_split_into_its_place_and_its_values)
{
	static const struct {
		const char *text, *parts;
	} rows[] = {
		{ "g:e=f%return  $retval:s32\tn=p->a", "f%return|$retval:s32|n=p->a" },
		{ "f@a.c;x=(y* *p", "f@a.c;x=(y*|*p" },
		{ "f +8(%sp):u8 x=-4(%bp) \\\"a(b)\" @v+8",
		  "f|+8(%sp):u8|x=-4(%bp)|\\\"a(b)\"|@v+8" },
		{ "f a (b - c) len(d) *(int *)e", "f|a|(b - c)|len(d)|*(int *)e" },
		{ "f strlen(p->name)", "f|strlen(p->name)" },
		{ "f v w(-1) w(2,n)", "f|v|w(-1)|w(2,n)" },
		{ "f (n)", "f|(n)" },
		{ "f (int)n (struct job *)(p)", "f|(int)n|(struct job *)(p)" },
		{ "f p (struct job *) p", "f|p|(struct job *) p" },
		{ "f a[n - 1] b[0..len(c)]", "f|a[n - 1]|b[0..len(c)]" },
		{ "f a a*(b+1) a&(b|1)", "f|a|a*(b+1)|a&(b|1)" },
		{ "f a<(b+1) x=a==b", "f|a<(b+1)|x=a==b" },
		{ "f(int) &n", "f(int)|&n" },
		{ "f(int) const && n", "f(int) const &&|n" },
		{ "f(int) &%return n", "f(int) &%return|n" },
		{ "f (int) n", "f (int)|n" },
		{ "f ()", "f ()" },
		{ "f (A, std::string const&):2 n", "f (A, std::string const&):2|n" },
		{ "unsigned int twice<int>(int) const n", "unsigned int twice<int>(int) const|n" },
		{ "char* ns::f<a<b> >(int) *p", "char* ns::f<a<b> >(int)|*p" },
		{ "void (anonymous namespace)::f<1>() n", "void (anonymous namespace)::f<1>()|n" },
		{ "A::operator new[](unsigned long) n", "A::operator new[](unsigned long)|n" },
		{ "A::operator char const*() const n", "A::operator char const*() const|n" },
		{ "bool operator==<int>(A, A) n", "bool operator==<int>(A, A)|n" },
		{ "A::operator void (A::*)()() const n", "A::operator void (A::*)()() const|n" },
		{ "void (*f<int>(int))(char) n", "void (*f<int>(int))(char)|n" },
		{ "f(int) [clone .cold] n", "f(int) [clone .cold]|n" },
		{ "main.(*T).Run t", "main.(*T).Run|t" },
	};
	AUTO(arena) arena = { 0 };
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct spec spec;
		assert_ok(spec_parse(&arena, rows[i].text, &spec));
		const char *parts = spec.point_text;
		vec_each (argument, &spec.arguments)
			parts = arena_printf(&arena, "%s|%s", parts, argument->text);
		assert_string_equal(parts, rows[i].parts);
	}
}

TEST(a_value_is_named_after_its_last_member_or_its_variable)
{
	static const struct {
		const char *text, *name;
	} rows[] = {
		{ "f *p", "p" },
		{ "f p:string", "p_string" },
		{ "f p->a[2]:u8", "a" },
		{ "f ((struct job *)p)->name", "name" },
		{ "f data[0..n]@return", "data" },
		{ "f (len(s))", "len" },
		{ "f a+b", "" },
		{ "f %di", "" },
	};
	AUTO(arena) arena = { 0 };
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct spec spec;
		assert_ok(spec_parse(&arena, rows[i].text, &spec));
		assert_string_equal(argument_default_name(&arena, spec.arguments.at) ?: "",
				    rows[i].name);
	}
}

TEST(mistakes_are_named)
{
	static const struct {
		const char *text, *says;
	} rows[] = {
		{ "f a - b", "put the whole of it in parentheses" },
		{ "f a == b", "put the whole of it in parentheses" },
		{ "f a && b", "put the whole of it in parentheses" },
		{ "f n=getpid()", "never calls" },
		{ "f a, b", "not commas" },
		{ "f p ->a", "leave it out" },
		{ "f %return", "no space" },
		{ "f 1x=a", "C's rules" },
		{ "f n=$vars", "takes no name" },
		{ "f:1%return", "only one of" },
		{ "f (a + )", "column 8" },
	};
	AUTO(arena) arena = { 0 };
	for (size_t i = 0; i < COUNT(rows); i++) {
		AUTO(error) *err = spec_parse(&arena, rows[i].text, &(struct spec){ 0 });
		if (!err || !strstr(err->text, rows[i].says))
			fail_msg("%s: %s", rows[i].text, err ? err->text : "accepted");
	}
}

RUN_TESTS(cmocka_unit_test(a_spec_is_split_into_its_place_and_its_values),
	  cmocka_unit_test(a_value_is_named_after_its_last_member_or_its_variable),
	  cmocka_unit_test(mistakes_are_named))
