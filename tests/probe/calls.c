/* Exits, loops, entries and slides, against objdump and against code whose offsets are known. */
#include "probe/calls.h"

#include <inttypes.h>

#include "objdump.h"
#include "probe/slide.h"

enum { X86_64, I686, ARM64, PPC64LE, S390X };
enum { RAX, RDX, RCX, RBX, RSI, RDI };

struct built {
	struct arena arena;
	const struct toolchain *tools;
	const char *folder;
	struct probe_binaries binaries;
	struct strings files;
	struct probe_binary *probed;
};

static void built_drop(struct built *built)
{
	probe_binaries_drop(&built->binaries);
	if (built->folder)
		assert_true(shell_succeeds(arena_printf(&built->arena, "rm -r %s", built->folder)));
	arena_drop(&built->arena);
}

static struct probe_binary *open_built(struct built *built, const char *name)
{
	struct probe_binary *probed;
	assert_ok(probe_binaries_get(&built->binaries,
				     arena_printf(&built->arena, "%s/%s", built->folder, name),
				     NULL, &probed));
	return probed;
}

static void need_command(const char *prefix, const char *name)
{
	char command[64];
	snprintf(command, sizeof command, "%s%s", prefix, name);
	if (!has_command(command))
		skip();
}

/* The commands run in an empty folder, with the sources in $P and the triple in $T, and make ./app.
 */
static void build(int toolchain, const char *commands, struct built *out)
{
	out->tools = &toolchains[toolchain];
	need_command(out->tools->triple, "-gcc");
	out->folder = mkdtemp(arena_strdup(&out->arena, "/tmp/sonde-calls.XXXXXX"));
	assert_true(shell_succeeds(arena_printf(
		&out->arena,
		"P=$PWD/tests/programs T=%s; cd %s && ln -s $($T-gcc -print-file-name=libc.so.6) libc && %s",
		out->tools->triple, out->folder, commands)));
	out->probed = open_built(out, "app");
	vec_push_in(&out->arena, &out->files, out->probed->options.path);
	vec_push_in(&out->arena, &out->files, open_built(out, "libc")->options.path);
}

static void build_assembler(int toolchain, struct built *out)
{
	build(toolchain, "$T-gcc -shared -nostdlib $P/exits.S -o app", out);
}

/* The only one. */
static struct site site_named(struct built *built, const char *text)
{
	struct spec spec;
	AUTO(sites) sites = { 0 };
	struct site_options options = { .most = 9, .once_a_call = true, .by_exits = true };
	assert_ok(spec_parse(&built->arena, text, &spec));
	assert_ok(sites_find(built->probed, &built->arena, &spec, &options, &sites));
	if (sites.count != 1)
		fail_msg("%s has %zu sites", text, sites.count);
	return sites.at[0];
}

static struct call_points exits_of(struct built *built, struct probe_binary *probed,
				   struct site site)
{
	AUTO(call_points) points = { 0 };
	assert_ok(call_exits_find(&built->binaries, &built->files, probed, &built->arena, &site,
				  &points));
	return (struct call_points){ ARENA_COPY(&built->arena, points.at, points.count),
				     points.count };
}

static const char *joined(struct arena *arena, struct strings *words)
{
	const char *text = "";
	strings_sort_unique(words);
	vec_each (word, words)
		text = arena_printf(arena, "%s%s%s", text, *text ? " " : "", *word);
	return text;
}

/* "KIND:FUNCTION+OFFSET" for each, sorted, without the function's name if that is `own`. */
static const char *spell(struct built *built, struct call_points points, const char *own,
			 bool with_offsets)
{
	static const char *const kinds[] = { "return",	    "tail", "blind",
					     "tail-return", "loop", "loop-end" };
	struct arena *arena = &built->arena;
	AUTO(strings) words = { 0 };
	vec_each (point, &points) {
		const char *name = point->probed == built->probed ? point->symbol->name : "library";
		const char *word = strcmp(name, own) == 0
					   ? kinds[point->kind]
					   : arena_printf(arena, "%s:%s", kinds[point->kind], name);
		vec_push(&words, with_offsets
					 ? arena_printf(arena, "%s+%" PRIu64, word,
							point->address - point->symbol->address)
					 : word);
	}
	return joined(arena, &words);
}

/* The addresses of a function's return instructions, and of its cold part's. */
static const char *listed_returns(struct built *built, const struct listing *listing,
				  const char *name)
{
	AUTO(strings) words = { 0 };
	regex_t returns;
	compile_pattern(built->tools->returns, &returns);
	vec_each (listed, listing) {
		const char *rest = listed->function;
		if (skip_prefix(&rest, name) && (!*rest || strcmp(rest, ".cold") == 0) &&
		    pattern_matches(&returns, listed->text))
			vec_push(&words, arena_printf(&built->arena, "%" PRIx64, listed->address));
	}
	regfree(&returns);
	return joined(&built->arena, &words);
}

static const char *addresses(struct built *built, struct call_points points,
			     enum call_point_kind kind)
{
	AUTO(strings) words = { 0 };
	vec_each (point, &points) {
		if (point->kind == kind)
			vec_push(&words, arena_printf(&built->arena, "%" PRIx64, point->address));
	}
	return joined(&built->arena, &words);
}

/* With debug info, and stripped of all but its call frame information. */
static void check_returns(struct built *built, const char *const *names)
{
	assert_true(shell_succeeds(arena_printf(&built->arena, "cd %s && %s-strip app -o stripped",
						built->folder, built->tools->triple)));
	struct probe_binary *stripped = open_built(built, "stripped");
	struct listing listing = objdump(&built->arena, built->tools, built->probed->name);
	for (; *names; names++) {
		struct site site = site_named(built, *names);
		const char *expected = listed_returns(built, &listing, *names);
		assert_string_not_equal(expected, "");
		assert_string_equal(
			addresses(built, exits_of(built, built->probed, site), CALL_RETURN),
			expected);
		assert_string_equal(
			addresses(built, exits_of(built, stripped, site_at(stripped, site.address)),
				  CALL_RETURN),
			expected);
	}
}

static void check_kinds(struct built *built, const char *name, const char *expected)
{
	assert_string_equal(
		spell(built, exits_of(built, built->probed, site_named(built, name)), name, false),
		expected);
}

static void check_compiled(int toolchain, const char *compiler)
{
	char command[256];
	snprintf(command, sizeof command,
		 "%s -O2 -g -fno-builtin -fasynchronous-unwind-tables $P/exits.c -o app", compiler);
	AUTO(built) built = { 0 };
	build(toolchain, command, &built);
	check_returns(&built, (const char *[]){ "leaf", "with_cold_part", "with_switch", NULL });
	check_kinds(&built, "never_returns", "");
	check_kinds(&built, "to_leaf_in_two", "tail tail-return:leaf");
	/* These two must restore a register after a call that may leave the file. */
	if (toolchain == I686 || toolchain == PPC64LE)
		return;
	check_kinds(&built, "to_pointer", "blind");
	check_kinds(&built, "to_library", "tail tail-return:library");
	/* The resolvers of the others call functions, and so may return anything. */
	check_kinds(&built, "to_ifunc", toolchain == X86_64 ? "tail tail-return:library" : "blind");
}

TEST(exits_on_x86_64)
{
	check_compiled(X86_64, "$T-gcc -fcf-protection");
	check_compiled(X86_64, "$T-gcc -fno-plt -fno-pie -no-pie");
}

TEST(exits_on_i686)
{
	check_compiled(I686, "$T-gcc");
}

TEST(exits_on_arm64)
{
	check_compiled(ARM64, "$T-gcc -mbranch-protection=standard");
}

TEST(exits_on_ppc64le)
{
	check_compiled(PPC64LE, "$T-gcc");
}

TEST(exits_on_s390x)
{
	check_compiled(S390X, "$T-gcc");
}

TEST(exits_where_clang_describes_no_epilogue)
{
	need_command("", "clang");
	check_compiled(ARM64, "clang --target=$T");
	check_compiled(S390X, "clang --target=$T");
}

TEST(thunks_count_as_what_they_stand_for)
{
	for (int is_inline = 0; is_inline < 2; is_inline++) {
		AUTO(built) built = { 0 };
		const char *how = is_inline ? "thunk-inline" : "thunk";
		build(X86_64,
		      arena_printf(
			      &built.arena,
			      "$T-gcc -O2 -fcf-protection=none -mfunction-return=%s -mindirect-branch=%s $P/exits.c -o app",
			      how, how),
		      &built);
		check_kinds(&built, "leaf", "return");
		check_kinds(&built, "to_pointer", "blind");
	}
}

static void check_cpp(const char *compiler)
{
	need_command("", compiler);
	AUTO(built) built = { 0 };
	build(X86_64,
	      arena_printf(&built.arena, "%s -std=c++20 -O2 -g $P/exits.cpp -o app", compiler),
	      &built);
	check_returns(&built, (const char *[]){ "catches", NULL });
	assert_string_equal(site_named(&built, "count_from").symbol->name, "_Z10count_fromi");
	assert_string_equal(site_named(&built, "count_inline").symbol->name, "main");
}

TEST(handlers_are_searched_and_a_coroutine_is_its_ramp)
{
	check_cpp("x86_64-linux-gnu-g++");
	check_cpp("clang++");
}

TEST(a_result_that_clang_dropped_is_in_doubt)
{
	need_command("", "clang");
	AUTO(built) built = { 0 };
	build(X86_64, "clang --target=$T -O2 -g $P/exits.c -o app", &built);
	struct site site = site_named(&built, "unused_result%return");
	assert_non_null(site_result_doubt(built.probed, &site));
}

TEST(a_result_that_no_caller_uses_is_in_doubt)
{
	AUTO(built) built = { 0 };
	build(X86_64, "$T-gcc -O2 -g $P/exits.c -o app", &built);
	struct site clone = site_named(&built, "unused_result%return"),
		    plain = site_named(&built, "leaf%return");
	assert_non_null(site_result_doubt(built.probed, &clone));
	assert_non_null(site_arguments_doubt(built.probed, &clone));
	assert_null(site_result_doubt(built.probed, &plain));
	assert_null(site_arguments_doubt(built.probed, &plain));
}

struct row {
	const char *function, *expected; /* its points, or the end of its error */
};

static void check_rows(struct built *built, const struct row *rows)
{
	for (; rows->function; rows++) {
		struct site site = site_named(built, rows->function);
		AUTO(call_points) points = { 0 };
		AUTO(error) *err = call_exits_find(&built->binaries, &built->files, built->probed,
						   &built->arena, &site, &points);
		call_loops_find(built->probed, &built->arena, &site, &points);
		const char *got = err ? strstr(err->text, ": ") + 2
				      : spell(built, points, rows->function, true);
		assert_string_equal(got, rows->expected);
		assert_true(!err || strstr(err->hint, "--return-probes kernel"));
	}
}

TEST(x86_assembler_is_decoded_or_refused)
{
	AUTO(built) built = { 0 };
	build_assembler(X86_64, &built);
	check_rows(
		&built,
		(const struct row[]){
			{ "over_data", "return+5" },
			{ "table_in_text", "what is at table_in_text+16 may not be code" },
			{ "computed_jump", "return+13 return+14" },
			{ "into_an_instruction",
			  "what is at into_an_instruction+3 may not be code" },
			{ "past_a_lock", "return+5" },
			{ "runs_on",
			  "return:conditional_tail+2 tail-return:over_data+5 tail:conditional_tail+0" },
			{ "ping", "return+2 tail+0 tail-return:pong+2 tail:pong+0" },
			{ "switch_in_frame", "blind+4" },
			{ "loops", "loop+6 loop-end+11 return+11" },
			{ 0 },
		});
}

struct inputs {
	uint64_t registers[32], named;
};

/* A load gives the address that it reads, inverted. */
static uint64_t evaluate(const struct term *term, const struct inputs *inputs)
{
	uint64_t result = 0;
	switch (term->kind) {
	case TERM_CONSTANT:
	case TERM_ADDRESS:
		return term->number;
	case TERM_REGISTER:
		return inputs->registers[term->number];
	case TERM_NAMED:
		return inputs->named;
	case TERM_LOAD:
		return ~evaluate(term->a, inputs);
	case TERM_BITS:
		return evaluate(term->a, inputs) >> term->number &
		       ((UINT64_C(1) << term->width) - 1);
	default:
		assert_int_equal(term->kind, TERM_OPERATION);
		assert_true(term_apply(term->op, evaluate(term->a, inputs),
				       evaluate(term->b, inputs), &result));
		return result;
	}
}

TEST(a_call_has_one_frame_from_its_entry_to_its_caller)
{
	AUTO(built) built = { 0 };
	build_assembler(X86_64, &built);
	struct site site = site_named(&built, "over_data"), caller = site_named(&built, "calls");
	struct inputs inside = { .registers[7] = 1000 }, after = { .registers[7] = 1008 };
	struct call_frame entry = call_frame_at(built.probed, &built.arena, &site);
	assert_int_equal(evaluate(entry.frame, &inside), 1008);
	assert_int_equal(evaluate(entry.return_address, &inside), ~UINT64_C(1000));
	assert_int_equal(evaluate(exits_of(&built, built.probed, site).at[0].frame.frame, &inside),
			 1008);
	site = site_named(&built, "switch_in_frame+1");
	assert_int_equal(evaluate(call_frame_at(built.probed, &built.arena, &site).frame, &inside),
			 1016);

	struct call_point resume;
	assert_ok(call_resume_point(built.probed, &built.arena, caller.address + 2, &resume));
	assert_int_equal(resume.address, caller.address + 2);
	assert_int_equal(evaluate(resume.frame.frame, &after), 1008);
	for (uint64_t offset = 3; offset <= 7; offset++)
		assert_false(error_tolerate(call_resume_point(built.probed, &built.arena,
							      caller.address + offset, &resume)));
}

TEST(arm64_returns_that_check_a_signature_are_probed_before)
{
	AUTO(built) built = { 0 };
	build_assembler(ARM64, &built);
	check_rows(&built, (const struct row[]){
				   { "signed_return", "return+8" },
				   { "signed_leaf", "the one at signed_leaf+4 cannot be probed" },
				   { "with_veneer", "return+4" },
				   { 0 },
			   });
	struct call_points points =
		exits_of(&built, built.probed, site_named(&built, "signed_return"));
	assert_int_equal(
		evaluate(points.at[0].frame.frame, &(struct inputs){ .registers[31] = 1000 }),
		1032);
}

struct guard_row {
	const char *function;
	struct inputs inputs;
	bool is_taken;
};

static void check_guards(int toolchain, const struct guard_row *rows)
{
	AUTO(built) built = { 0 };
	build_assembler(toolchain, &built);
	for (const struct guard_row *row = rows; row->function; row++) {
		struct call_points points =
			exits_of(&built, built.probed, site_named(&built, row->function));
		assert_int_equal(points.count, 2);
		assert_null(points.at[1].guard);
		if ((evaluate(points.at[0].guard, &row->inputs) != 0) != row->is_taken)
			fail_msg("row %td", row - rows);
	}
}

TEST(conditional_returns_on_ppc64le)
{
	check_guards(PPC64LE, (const struct guard_row[]){
				      { "if_equal", { .named = 2 }, true },
				      { "if_equal", { .named = 0xfffffffd }, false },
				      { "unless_less", { .named = 0x7fffffff }, true },
				      { "unless_less", { .named = 0x80000000 }, false },
				      { "if_counted_out", { .named = 1 }, true },
				      { "if_counted_out", { .named = 0 }, false },
				      { 0 },
			      });
}

#define CONDITION_CODE(code)                                                   \
	{                                                                      \
		.named = UINT64_C(0x0705000180000000) | (uint64_t)(code) << 44 \
	}

TEST(conditional_returns_on_s390x)
{
	check_guards(
		S390X,
		(const struct guard_row[]){
			{ "if_equal", CONDITION_CODE(0), true },
			{ "if_equal", CONDITION_CODE(3), false },
			{ "unless_less", CONDITION_CODE(1), false },
			{ "unless_less", CONDITION_CODE(2), true },
			{ "if_less_than_minus_one", { .registers[2] = 0xfffffffe }, true },
			{ "if_less_than_minus_one", { .registers[2] = 0xffffffff }, false },
			{ "if_less_than_minus_one", { .registers[2] = UINT64_C(1) << 63 }, false },
			{ "if_not_below", { .registers[2] = UINT64_MAX, .registers[3] = 1 }, true },
			{ "if_not_below", { .registers[2] = 1, .registers[3] = 1 }, true },
			{ "if_not_below", { .registers[2] = 1, .registers[3] = 2 }, false },
			{ 0 },
		});
}

TEST(a_probe_slides_only_where_that_changes_nothing)
{
	static const struct {
		const char *function;
		int offset; /* -1 if it stays */
		int sp_delta;
		uint64_t needed;
		bool reads_stack;
	} rows[] = {
		{ "to_a_push", 4, .needed = UINT16_MAX },
		{ "to_a_push+4", 0 },
		{ "spills", 18, -24, 1 << RDI, true },
		{ "spills", -1, .needed = 1 << RAX },
		{ "spills+4", -1 },
		{ "changes_rsi", 2, .needed = 1 << RDI },
		{ "changes_rsi", -1, .needed = 1 << RSI },
		{ "changes_dh", 2, .needed = 1 << RSI },
		{ "changes_dh", -1, .needed = 1 << RDX },
		{ "may_fault", -1 },
		{ "stores_above", -1 },
		{ "aligns", -1 },
		{ "releases", 4, 8 },
		{ "releases", -1, .reads_stack = true },
		{ "loops_between", -1 },
		{ "is_entered", -1 },
	};
	AUTO(built) built = { 0 };
	build_assembler(X86_64, &built);
	for (size_t i = 0; i < COUNT(rows); i++) {
		uint64_t address = site_named(&built, rows[i].function).address;
		struct slide slide;
		if (!slide_find(built.probed, &built.arena, address, rows[i].needed,
				rows[i].reads_stack, &slide))
			slide = (struct slide){ address - 1 };
		if ((int)(slide.address - address) != rows[i].offset ||
		    slide.sp_delta != rows[i].sp_delta)
			fail_msg("row %zu", i);
	}
}

static void build_go(struct built *out)
{
	need_command("", "go");
	build(X86_64, "GOARCH=amd64 go build -o app $P/exits.go", out);
}

TEST(go_is_entered_after_the_check_of_its_stack)
{
	AUTO(built) built = { 0 };
	build_go(&built);
	static const char *const names[] = { "main.small", "main.large", "main.huge",
					     "main.defers" };
	for (size_t i = 0; i < COUNT(names); i++) {
		struct site site =
			site_named(&built, arena_printf(&built.arena, "%s%%return", names[i]));
		struct listing listing = objdump(&built.arena, built.tools,
						 arena_printf(&built.arena, "--disassemble=%s %s",
							      names[i], built.probed->name));
		const struct listed *listed = listing.at;
		while (!starts_with(listed->text, "jbe"))
			listed++;
		assert_int_equal(site.address, listed[1].address);
		assert_string_equal(
			addresses(&built, exits_of(&built, built.probed, site), CALL_RETURN),
			listed_returns(&built, &listing, names[i]));
		check_kinds(&built, names[i], "return");
		struct call_points loops = { 0 };
		call_loops_find(built.probed, &built.arena, &site, &loops);
		assert_int_equal(loops.count, 0);
		struct inputs inputs = { .registers[7] = 1000, .registers[14] = 64 };
		struct call_frame frame = call_frame_at(built.probed, &built.arena, &site);
		assert_int_equal(evaluate(frame.owner, &inputs), 64);
		assert_int_equal(evaluate(frame.frame, &inputs), ~UINT64_C(72) - 1008);
	}
}

TEST(a_go_result_takes_a_register_for_each_field)
{
	static const struct {
		const char *function;
		unsigned offset, bits;
		int reg; /* -1 for the stack, above the return address */
	} rows[] = {
		{ "main.number", 0, 64, RAX },	{ "main.defers", 0, 64, RAX },
		{ "main.text", 0, 64, RAX },	{ "main.text", 64, 64, RBX },
		{ "main.fields", 0, 8, RAX },	{ "main.fields", 64, 64, RBX },
		{ "main.array", 0, 64, -1 },	{ "main.array", 64, 64, -1 },
		{ "main.several", 0, 64, RAX }, { "main.several", 64, 8, RBX },
	};
	AUTO(built) built = { 0 };
	build_go(&built);
	struct arena *arena = &built.arena;
	const struct arch *arch = built.probed->arch;
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct site site = site_named(&built, rows[i].function);
		struct prototype prototype = prototype_of_function(&built.probed->program, arena,
								   &site.scope.function.die);
		const struct term *value =
			location_read(arena, arch, prototype_result(arena, arch, &prototype, false),
				      rows[i].offset, rows[i].bits);
		const struct term *slot =
			term_offset(arena, term_register(arena, arch->sp), 8 + rows[i].offset / 8);
		const struct term *expected =
			rows[i].reg < 0
				? term_load(arena, slot, rows[i].bits)
				: term_bits(arena, term_register(arena, (uint64_t)rows[i].reg), 0,
					    rows[i].bits);
		if (!term_equal(value, expected))
			fail_msg("row %zu", i);
	}
}

RUN_TESTS(cmocka_unit_test(exits_on_x86_64), cmocka_unit_test(exits_on_i686),
	  cmocka_unit_test(exits_on_arm64), cmocka_unit_test(exits_on_ppc64le),
	  cmocka_unit_test(exits_on_s390x),
	  cmocka_unit_test(exits_where_clang_describes_no_epilogue),
	  cmocka_unit_test(thunks_count_as_what_they_stand_for),
	  cmocka_unit_test(handlers_are_searched_and_a_coroutine_is_its_ramp),
	  cmocka_unit_test(a_result_that_clang_dropped_is_in_doubt),
	  cmocka_unit_test(a_result_that_no_caller_uses_is_in_doubt),
	  cmocka_unit_test(x86_assembler_is_decoded_or_refused),
	  cmocka_unit_test(a_call_has_one_frame_from_its_entry_to_its_caller),
	  cmocka_unit_test(arm64_returns_that_check_a_signature_are_probed_before),
	  cmocka_unit_test(conditional_returns_on_ppc64le),
	  cmocka_unit_test(conditional_returns_on_s390x),
	  cmocka_unit_test(a_probe_slides_only_where_that_changes_nothing),
	  cmocka_unit_test(go_is_entered_after_the_check_of_its_stack),
	  cmocka_unit_test(a_go_result_takes_a_register_for_each_field))
