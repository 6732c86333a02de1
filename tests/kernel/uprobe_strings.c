#include "kernel/uprobe_strings.h"

#include "unit.h"

TEST(only_releases_with_the_fix_are_trusted)
{
	static const struct {
		const char *release;
		bool is_fixed;
	} rows[] = {
		{ "5.10.223", false },	     { "5.15.0-122-generic", false },
		{ "6.1.117", false },	     { "6.1.118", true },
		{ "6.1.0-25-amd64", false }, { "6.6.9", false },
		{ "6.6.59-lts", true },	     { "6.8.0-45-generic", false },
		{ "6.10.14", false },	     { "6.11.5", false },
		{ "6.11.10", true },	     { "6.12.0", true },
		{ "7.0.0", true },	     { "10.1.0", true },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		if (release_bounds_user_strings(rows[i].release) != rows[i].is_fixed)
			fail_msg("%s", rows[i].release);
	}
}

TEST(only_a_programs_own_strings_are_unbounded)
{
	static const struct {
		enum probe_kind kind;
		const char *arguments;
		bool is_unbounded;
	} rows[] = {
		{ PROBE_USER, " n=%si:s32 s=+0(%di):string", true },
		{ PROBE_USER, " argv=+0(%si):ustring[4]", true },
		{ PROBE_USER, " string=%di:x64 c=$comm:string t=\\\"a\":string", false },
		{ PROBE_KERNEL, " s=+0(%di):string", false },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct definition site = { rows[i].kind, .arguments = rows[i].arguments };
		if (fetches_user_string(&site) != rows[i].is_unbounded)
			fail_msg("%s", rows[i].arguments);
	}
}

RUN_TESTS(cmocka_unit_test(only_releases_with_the_fix_are_trusted),
	  cmocka_unit_test(only_a_programs_own_strings_are_unbounded))
