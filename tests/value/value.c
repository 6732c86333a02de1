#include "unit.h"

#include <math.h>

#include "value/value.h"

#define BYTES(literal) .text = { (const uint8_t *)(literal), sizeof(literal) - 1 }

TEST(values_read_as_in_the_source_and_as_json)
{
	static struct value items[] = {
		{ VALUE_SIGNED, "x", .number = 3 },
		{ VALUE_UNAVAILABLE, "y", BYTES("optimised out") },
	};
	static const struct {
		struct value value;
		const char *text, *json;
	} rows[] = {
		{ { VALUE_SIGNED, .number = UINT64_C(1) << 63 },
		  "-9223372036854775808",
		  "-9223372036854775808" },
		{ { VALUE_UNSIGNED, .number = UINT64_MAX },
		  "18446744073709551615",
		  "18446744073709551615" },
		{ { VALUE_HEX, .number = 0x7f10 }, "0x7f10", "\"0x7f10\"" },
		{ { VALUE_BOOL, .number = 1 }, "true", "true" },
		{ { VALUE_CHAR, .number = '\'' }, "'\\''", "\"'\"" },
		{ { VALUE_CHAR, .number = 0 }, "'\\0'", "\"\\u0000\"" },
		{ { VALUE_CHAR, .number = UINT64_MAX }, "'\\xff'", "\"\\\\xff\"" },
		{ { VALUE_FLOAT, .number = 4, .real = 0.1f }, "0.1", "0.1" },
		{ { VALUE_FLOAT, .number = 8, .real = 0.1 + 0.2 },
		  "0.30000000000000004",
		  "0.30000000000000004" },
		{ { VALUE_FLOAT, .number = 8, .real = -INFINITY }, "-inf", "\"-inf\"" },
		{ { VALUE_FLOAT, .number = 8, .real = NAN }, "nan", "\"nan\"" },
		{ { VALUE_ENUM, BYTES("GREEN") }, "GREEN", "\"GREEN\"" },
		{ { VALUE_ENUM, .number = 7 }, "7", "7" },
		{ { VALUE_TEXT, BYTES("a\033[2J\0\"") },
		  "\"a\\x1b[2J\\x00\\\"\"",
		  "\"a\\u001b[2J\\u0000\\\"\"" },
		{ { VALUE_TEXT, BYTES("cut"), .is_cut = true }, "\"cut\"...", "\"cut\"" },
		{ { VALUE_LIST, .items = items, .count = 1, .is_cut = true }, "[3, ...]", "[3]" },
		{ { VALUE_RECORD, .is_cut = true }, "{...}", "{}" },
		{ { VALUE_RECORD, .items = items, .count = 2 },
		  "{x = 3, y = <optimised out>}",
		  "{\"x\":3,\"y\":null}" },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		AUTO(text) text = { 0 };
		AUTO(text) json = { 0 };
		value_add_text(&text, &rows[i].value);
		value_add_json(&json, &rows[i].value);
		assert_string_equal(text_string(&text), rows[i].text);
		assert_string_equal(text_string(&json), rows[i].json);
	}
}

RUN_TESTS(cmocka_unit_test(values_read_as_in_the_source_and_as_json))
