#include "unit.h"

#include "perfdata/tracepoint.h"

/* One field, `v`, at offset 16 of big-endian data. */
struct row {
	const char *name;
	const char *declaration;
	unsigned size;
	const char *print, *arguments;
	const char content[20];
	const char *expected;
};

static const char *name_everything(struct kernel_namer *namer UNUSED, uint64_t address,
				   uint64_t *offset)
{
	*offset = address % 0x100;
	return "vfs_read";
}

static void check(const struct row *row, bool is_probe)
{
	AUTO(recording) *recording = recording_new_here();
	recording->swap = !HOST_IS_BIG_ENDIAN;
	AUTO_FREE char *format = memory_printf(
		"name: test\nID: 7\nformat:\n"
		"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
		"\tfield:unsigned long %s;\toffset:8;\tsize:8;\tsigned:0;\n"
		"\tfield:%s;\toffset:16;\tsize:%u;\tsigned:%d;\n\nprint fmt: \"%s\", %s\n",
		is_probe ? "__probe_ip" : "ip", row->declaration, row->size,
		row->declaration[0] == 's', row->print, row->arguments);
	const struct tracepoint *tracepoint;
	assert_ok(tracepoint_parse(recording, "group", format, &tracepoint));
	uint8_t data[16 + sizeof row->content] = { [1] = 7, [15] = 0x10 };
	memcpy(data + 16, row->content, sizeof row->content);
	struct bytes raw = { data, sizeof data };

	struct kernel_namer namer = { name_everything };
	AUTO(tracepoint_printer) *printer = tracepoint_printer_new(recording);
	tracepoint_printer_set_namer(printer, &namer);
	AUTO(text) line = { 0 };
	/* A format's trial must not depend on meeting the worst data first. */
	static const uint8_t zeros[sizeof data];
	tracepoint_print(printer, tracepoint, (struct bytes){ zeros, sizeof zeros }, &line);
	line.count = 0;
	tracepoint_print(printer, tracepoint, raw, &line);
	if (strcmp(text_string(&line), row->expected) != 0)
		fail_msg("%s: got %s", row->name, line.at);
	line.count = 0;
	tracepoint_print_field(printer, tracepoint, tracepoint_field(tracepoint, "v"), raw, &line);
	if (is_probe && !strstr(row->expected, text_string(&line)))
		fail_msg("%s, as a field: got %s", row->name, line.at);
}

#define STRING "__data_loc char[] v", 4
#define QUOTED "\\\"%s\\\""

TEST(probes_print_their_true_values)
{
	static const struct row rows[] = {
		{ "s8", "s8 v", 1, "%d", "REC->v", "\xfb", "-5" },
		{ "s16", "s16 v", 2, "%d", "REC->v", "\x80\x00", "-32768" },
		{ "s64", "s64 v", 8, "%Ld", "REC->v", "\x80", "-9223372036854775808" },
		{ "u8", "u8 v", 1, "%u", "REC->v", "\xfb", "251" },
		{ "x32", "u32 v", 4, "0x%x", "REC->v", "\xff\0\0\x01", "0xff000001" },
		{ "char", "u8 v", 1, "'%c'", "REC->v", "q", "'q'" },
		{ "control char", "u8 v", 1, "'%c'", "REC->v", "\x1b", "'\\x1b'" },
		{ "symbol", "u64 v", 8, "%pS", "REC->v", "\0\0\0\0\0\0\x01\x20", "vfs_read+0x20" },
		{ "array", "s16 v[]", 4, "{%d,%d}", "REC->v[0], REC->v[1]", "\xff\xff\0\x02",
		  "{-1,2}" },
		{ "string", STRING, QUOTED, "__get_str(v)",
		  "\0\x04\0\x14"
		  "a\"\n",
		  "\"a\\\"\\n\"" },
		{ "empty string", STRING, QUOTED, "__get_str(v)", "\0\x01\0\x14", "\"\"" },
		{ "failed read", STRING, QUOTED, "__get_str(v)", "\0\0\0\x14", "(fault)" },
		{ "string outside the data", STRING, QUOTED, "__get_str(v)", "\0\x09\xff\0",
		  "(fault)" },
		{ "rendered text", STRING, "v=%s", "__get_str(v)",
		  "\0\x04\0\x14"
		  "\"a\"",
		  "v=\"a\"" },
		{ "rendered text stays text", STRING, "v=%s", "__get_str(v)", "\0\x03\0\x14\x1b[",
		  "v=\\x1b[" },
		{ "strings", "__data_loc char[][2] v", 8, "{" QUOTED "," QUOTED "}",
		  "__get_str(v[0]), __get_str(v[1])", "\0\x02\0\x18\0\0\0\0a", "{\"a\",(fault)}" },
		{ "return", "u64 v", 8, "(%lx <- %lx)", "REC->__probe_ip, REC->v",
		  "\0\0\0\0\0\0\0\x22", "(10 <- 22)" },
	};
	for (size_t i = 0; i < COUNT(rows); i++)
		check(&rows[i], true);
}

TEST(static_formats_run_unless_they_or_their_data_are_unsafe)
{
	static const struct row rows[] = {
		{ "flags", "u8 v", 1, "%s", "__print_flags(REC->v, \"|\", {1, \"A\"}, {4, \"C\"})",
		  "\x05", "A|C" },
		{ "choice", "u8 v", 1, "%s", "REC->v ? \"yes\" : \"no\"", "\x01", "yes" },
		{ "function", "u8 v", 1, "%pS", "REC->ip", "", "vfs_read+0x10" },
		{ "text stays text", "char v[4]", 4, "%s", "REC->v", "a\x1b[", "a\\x1b[" },
		{ "division", "u8 v", 1, "%d", "REC->ip / REC->v", "\x02", "8" },
		{ "division by zero", "u8 v", 1, "%d", "REC->ip / REC->v", "",
		  "[FAILED TO PARSE] ip=0x10 v=0" },
		{ "divisor cast to zero", "u16 v", 2, "%d", "REC->ip / (u8)REC->v", "\x01",
		  "[FAILED TO PARSE] ip=0x10 v=256" },
		{ "divisor of odd size", "u32 v", 3, "%d", "REC->ip / REC->v", "\0\0\x01",
		  "[FAILED TO PARSE] ip=0x10 v=ARRAY[00, 00, 01]" },
		{ "wild width", "u8 v", 1, "%99999d", "REC->v", "\x01",
		  "[FAILED TO PARSE] ip=0x10 v=1" },
		{ "length", "u32 v", 4, "%s", "__print_hex(REC->ip, REC->v)", "\0\0\0\x02",
		  "00 00" },
		{ "wild length", "u32 v", 4, "%s", "__print_hex(REC->ip, REC->v)", "\x7f",
		  "[FAILED TO PARSE] ip=0x10 v=2130706432" },
		{ "broken format", "u8 v", 1, "%s", "__print_flags(REC->v, {", "\x03",
		  "[FAILED TO PARSE] ip=0x10 v=3" },
	};
	for (size_t i = 0; i < COUNT(rows); i++)
		check(&rows[i], false);
}

RUN_TESTS(cmocka_unit_test(probes_print_their_true_values),
	  cmocka_unit_test(static_formats_run_unless_they_or_their_data_are_unsafe))
