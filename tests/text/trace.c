#include "unit.h"

#include "text/trace_json.h"
#include "text/trace_summary.h"
#include "text/trace_text.h"

#define BYTES(literal) .text = { (const uint8_t *)(literal), sizeof(literal) - 1 }

static struct value ports[] = { { VALUE_UNSIGNED, .number = 80 },
				{ VALUE_UNAVAILABLE, BYTES("bad pointer") } };
static struct value members[] = {
	{ VALUE_TEXT, "name", .is_cut = true, BYTES("be") },
	{ VALUE_LIST, "ports", .items = ports, .count = COUNT(ports) },
};
static struct value arguments[] = {
	{ VALUE_RECORD, "req", .items = members, .count = COUNT(members) },
	{ VALUE_UNAVAILABLE, "hint", BYTES("optimised out") },
};

static const struct hit call = {
	.event = "lookup",
	.function = "ns::lookup",
	.file = "/src/table.c",
	.line = 41,
	.arguments = arguments,
	.argument_count = COUNT(arguments),
	.is_call = true,
	.duration_ns = 12345,
	.result = &(struct value){ VALUE_SIGNED, .number = (uint64_t)-4 },
};
static const struct trace_item item = { ITEM_PROBE, &call, 7001500000, 811, 812, 1, "server" };

TEST(a_call_is_one_line_of_text)
{
	AUTO(text) text = { 0 };
	trace_add_text(&(struct trace_style){ .origin = 7000000000 }, &item, &text);
	assert_string_equal(
		text_string(&text),
		"     1.500 server/812 lookup (table.c:41) req={name = \"be\"..., "
		"ports = [80, <bad pointer>]} hint=<optimised out> -> -4 in 12.34 us\n");
}

TEST(json_has_the_reasons_and_cuts_under_keys_of_their_own)
{
	AUTO(text) text = { 0 };
	trace_add_json(&item, NULL, NULL, &text);
	assert_string_equal(
		text_string(&text),
		"{\"time\":7.001500000,\"pid\":811,\"tid\":812,\"comm\":\"server\",\"cpu\":1,"
		"\"kind\":\"probe\",\"event\":\"lookup\",\"function\":\"ns::lookup\","
		"\"file\":\"/src/table.c\",\"line\":41,"
		"\"args\":{\"req\":{\"name\":\"be\",\"ports\":[80,null]},\"hint\":null},\"result\":-4,"
		"\"unavailable\":{\"req.ports[1]\":\"bad pointer\",\"hint\":\"optimised out\"},"
		"\"cut\":[\"req.name\"],\"duration_ns\":12345}\n");
}

TEST(json_never_repeats_a_key)
{
	struct value twins[] = { { VALUE_UNAVAILABLE, "x", BYTES("gone") },
				 { VALUE_UNAVAILABLE, "x", BYTES("lost") } };
	struct value values[] = {
		{ VALUE_UNSIGNED, "s", .number = 1 },
		{ VALUE_RECORD, "s", .items = twins, .count = COUNT(twins) },
		{ VALUE_UNAVAILABLE, "s.x", BYTES("lost") },
	};
	struct hit hit = { .event = "f", .arguments = values, .argument_count = COUNT(values) };
	AUTO(text) text = { 0 };
	trace_add_json(&(struct trace_item){ ITEM_EVENT, &hit }, NULL, NULL, &text);
	assert_string_equal(strstr(text_string(&text), "\"args\""),
			    "\"args\":{\"s#1\":1,\"s\":{\"x#1\":null,\"x\":null},\"s.x\":null},"
			    "\"unavailable\":{\"s.x#1\":\"gone\",\"s.x\":\"lost\"}}\n");
}

TEST(a_summary_has_a_histogram_for_each_timed_probe)
{
	static const uint64_t durations[] = { 256, 511, 300, 300, 1024 };
	struct trace_summary *summary = trace_summary_new();
	trace_summary_add_probe(summary, 1, "unused", 0);
	for (size_t i = 0; i < COUNT(durations); i++) {
		struct hit hit = { .event = "lookup",
				   .is_call = true,
				   .duration_ns = durations[i] };
		trace_summary_add(summary, &(struct trace_item){ ITEM_PROBE, &hit });
	}
	AUTO(text) text = { 0 };
	trace_summary_text(summary, false, &text);
	trace_summary_free(summary);
	assert_string_equal(
		text_string(&text),
		"\n Summary of events:\n\n"
		" lookup: 5 calls, total 2.39 us, min 256 ns, avg 478 ns, max 1.02 us\n\n"
		"      256 ns ..    512 ns          4 ########################################\n"
		"      512 ns ..   1.02 us          0\n"
		"     1.02 us ..   2.04 us          1 ##########\n\n"
		" unused: 0 hits\n\n");
}

RUN_TESTS(cmocka_unit_test(a_call_is_one_line_of_text),
	  cmocka_unit_test(json_has_the_reasons_and_cuts_under_keys_of_their_own),
	  cmocka_unit_test(json_never_repeats_a_key),
	  cmocka_unit_test(a_summary_has_a_histogram_for_each_timed_probe))
