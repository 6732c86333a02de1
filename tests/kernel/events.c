#include <linux/hw_breakpoint.h>

#include "kernel/request.h"
#include "unit.h"

struct parsed {
	struct arena arena;
	struct tracefs *tracefs;
	struct event_requests requests;
};

static void parsed_drop(struct parsed *parsed)
{
	event_requests_drop(&parsed->requests);
	tracefs_free(parsed->tracefs);
	arena_drop(&parsed->arena);
}

static struct error *parse(const char *text, struct parsed *out)
{
	return event_requests_parse(&out->arena, text, &out->tracefs, &out->requests);
}

TEST(names_give_type_and_config)
{
	static const struct {
		const char *text, *name;
		uint32_t type;
		uint64_t config;
	} rows[] = {
		{ " cs \r\n", "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
		{ "branch-misses", "branch-misses", PERF_TYPE_HARDWARE,
		  PERF_COUNT_HW_BRANCH_MISSES },
		{ "branch-load-misses", "branch-load-misses", PERF_TYPE_HW_CACHE, 0x10005 },
		{ "LLC-stores:u", "LLC-stores:u", PERF_TYPE_HW_CACHE, 0x102 },
		{ "r1a8", "r1a8", PERF_TYPE_RAW, 0x1a8 },
		{ "software/config=2,name='a,b'/", "a,b", PERF_TYPE_SOFTWARE, 2 },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		AUTO(parsed) parsed = { 0 };
		assert_ok(parse(rows[i].text, &parsed));
		const struct event_request *request = parsed.requests.at;
		if (parsed.requests.count != 1 || strcmp(request->name, rows[i].name) != 0 ||
		    !event_is(&request->attr, rows[i].type, rows[i].config))
			fail_msg("%s", rows[i].text);
	}
}

TEST(terms_and_modifiers_stay_with_their_event)
{
	AUTO(parsed) parsed = { 0 };
	assert_ok(
		parse("{cs/period=7,max-stack=3/k, faults/freq=9/}:uD, mem:0x40/2:w:pp", &parsed));
	assert_int_equal(parsed.requests.count, 3);
	const struct event_request *leader = parsed.requests.at, *member = leader + 1;
	const struct perf_event_attr *breakpoint = &parsed.requests.at[2].attr;
	assert_true(!leader->in_group && member->in_group && !parsed.requests.at[2].in_group);
	assert_true(!leader->attr.freq && leader->attr.sample_period == 7);
	assert_true(member->attr.freq && member->attr.sample_freq == 9);
	assert_true(leader->stack.max_stack == 3 && member->stack.max_stack == 0);
	assert_true(!leader->attr.exclude_kernel && !leader->attr.exclude_user);
	assert_true(member->attr.exclude_kernel && !member->attr.exclude_user);
	assert_true(leader->attr.pinned && !member->attr.pinned);
	assert_true(breakpoint->bp_addr == 0x40 && breakpoint->bp_len == 2);
	assert_true(breakpoint->bp_type == HW_BREAKPOINT_W && breakpoint->precise_ip == 2);
}

TEST(errors_point_at_their_column)
{
	static const struct {
		const char *text, *expected;
	} rows[] = {
		{ "", "column 1: expected an event" },
		{ "cs,", "column 4: expected an event" },
		{ "cs,fautls", "column 4: unknown event 'fautls'" },
		{ "cs:ux", "column 5: expected a modifier" },
		{ "cs:pppp", "column 4: the greatest precision" },
		{ "{cs", "column 4: expected ',' or '}'" },
		{ "{{cs}}", "column 2: expected an event" },
		{ "cs}", "column 3: expected ',' or the end" },
		{ "cs/period=1", "column 12: expected ',' or the closing '/'" },
		{ "cs/period=0/", "column 4: period takes a number" },
		{ "cs/bogus/", "column 4: unknown term 'bogus'" },
		{ "cs/name='x/", "expected a closing quote" },
		{ "mem:zz", "column 5: expected an address" },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		AUTO(parsed) parsed = { 0 };
		AUTO(error) *err = parse(rows[i].text, &parsed);
		if (!err || !strstr(err->text, rows[i].expected))
			fail_msg("%s: %s", rows[i].text, err ? err->text : "accepted");
	}
}

RUN_TESTS(cmocka_unit_test(names_give_type_and_config),
	  cmocka_unit_test(terms_and_modifiers_stay_with_their_event),
	  cmocka_unit_test(errors_point_at_their_column))
