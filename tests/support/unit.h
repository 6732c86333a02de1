/* What every unit test includes: cmocka, and the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/table.h"

#define TEST(name) static void name(void **state UNUSED)

#define RUN_TESTS(...)                                                \
	int main(void)                                                \
	{                                                             \
		const struct CMUnitTest tests[] = { __VA_ARGS__ };    \
		return cmocka_run_group_tests(tests, NULL, NULL) > 0; \
	}

#define assert_ok(call)                                    \
	do {                                               \
		struct error *unexpected_ = (call);        \
		if (unexpected_)                           \
			fail_msg("%s", unexpected_->text); \
	} while (0)

/* The next number of a repeatable sequence. */
static inline uint64_t seeded_random(uint64_t *seed)
{
	return hash_number(++*seed);
}
