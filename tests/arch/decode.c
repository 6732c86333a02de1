#include <inttypes.h>
#include <unistd.h>

#include "objdump.h"
#include "unwind/rules.h"

/* How much of each end of a library's code is compared. Assembler gathers at the ends. */
#define SAMPLE_SIZE 100000

struct comparison {
	const struct arch *arch;
	regex_t returns, calls, writes_nothing;
};

#define CHECK(condition, listed)                                                   \
	do {                                                                       \
		if (!(condition))                                                  \
			fail_msg("%" PRIx64 " %s: " #condition, (listed)->address, \
				 (listed)->text);                                  \
	} while (0)

/* By DWARF number; -1 for what is no general register of x86-64. */
static int register_number(const char *operand)
{
	static const char *const names[] = {
		" rax eax ax al ah ", " rdx edx dx dl dh ", " rcx ecx cx cl ch ",
		" rbx ebx bx bl bh ", " rsi esi si sil ",   " rdi edi di dil ",
		" rbp ebp bp bpl ",   " rsp esp sp spl ",
	};
	char word[16];
	if (operand[0] != '%' || strpbrk(operand, ":({") || strlen(operand) > 8)
		return -1;
	snprintf(word, sizeof word, " %s ", operand + 1);
	for (size_t i = 0; i < COUNT(names); i++) {
		if (strstr(names[i], word))
			return (int)i;
	}
	return operand[1] == 'r' ? (int)strtol(operand + 2, NULL, 10) : -1;
}

/* In this syntax the last operand is the one that is written. */
static void check_x86_effects(const struct comparison *with, const struct listed *listed,
			      const struct effects *effects)
{
	AUTO(arena) arena = { 0 };
	const char *text = string_trim(&arena, listed->text, strcspn(listed->text, "#"));
	const char *last = strrchr(text, ' ');
	if (!last || pattern_matches(&with->writes_nothing, text))
		return;
	bool is_memory = ends_with(last, ")") && !strstr(last, "%st(");
	int reg = is_memory ? -1 : register_number((strrchr(last, ',') ?: last) + 1);
	CHECK(!is_memory || effects->stores, listed);
	CHECK(reg < 0 || effects->writes >> reg & 1 ||
		      (reg == with->arch->sp && effects->sp_change),
	      listed);
	bool goes_through_pointer = strchr(text, '(') && !strstr(text, "(%rsp)") &&
				    !strstr(text, "(%rip)") && !starts_with(text, "lea");
	CHECK(!goes_through_pointer || effects->may_fault, listed);
}

/* objdump shows a branch's target as "ADDRESS <NAME>", and other addresses in comments. */
static uint64_t listed_target(const char *text)
{
	const char *end = strstr(text, " <");
	bool is_branch = strchr("bjx", text[0]) || strstr(text, "call ") || strstr(text, "jmp ") ||
			 starts_with(text, "loop") || starts_with(text, "cb") ||
			 starts_with(text, "tb") ||
			 (text[0] == 'c' && memchr(text, 'j', strcspn(text, "\t ")));
	if (!end || !is_branch || strstr(text, " # "))
		return 0;
	while (!strchr(" \t,", end[-1]))
		end--;
	return strtoull(end, NULL, 16);
}

static void check_instruction(const struct comparison *with, struct bytes code,
			      const struct listed *listed)
{
	struct instruction got;
	with->arch->decode(code, listed->address, &got);
	CHECK(got.size == listed->size, listed);
	CHECK((got.flow == FLOW_RETURN) == pattern_matches(&with->returns, listed->text), listed);
	CHECK((got.flow == FLOW_CALL) == pattern_matches(&with->calls, listed->text), listed);
	uint64_t target = listed_target(listed->text);
	CHECK(got.target.kind == TARGET_ADDRESS ? got.target.number == target || got.is_padding
						: !target,
	      listed);
	if (with->arch == arch_by_name("x86_64"))
		check_x86_effects(with, listed, &got.effects);
}

/* Not data, nor the wait that objdump joins to an x87 instruction. */
static bool is_comparable(const struct listed *listed, struct bytes code)
{
	return !strstr(listed->text, "(bad)") && listed->text[0] != '.' && code.at[0] != 0x9b &&
	       !starts_with(listed->text, "rex");
}

static void compare_library(const struct toolchain *tools, const char *path)
{
	AUTO(arena) arena = { 0 };
	AUTO(binary) *bin = NULL;
	struct section text;
	assert_ok(binary_open(path, &(struct search){ .offline = true }, &bin));
	assert_true(binary_section_named(bin, ".text", &text));
	AUTO(rules) *rules = rules_new(bin, false);
	struct comparison with = { binary_arch(bin) };
	compile_pattern(tools->returns, &with.returns);
	compile_pattern(tools->calls, &with.calls);
	compile_pattern(
		"^(cmp[bwlq]? |test|bt[wlq]? |push|prefetch|.*nop|xchg +%ax,%ax|i?mul[bwlq]? +[^,]*(\\(.*\\))?$|"
		"vldmxcsr)",
		&with.writes_nothing);
	uint64_t size = MIN(text.size, SAMPLE_SIZE), compared = 0;
	const uint64_t starts[] = { text.address, (text.address + text.size - size) / 64 * 64 };
	for (size_t i = 0; i < COUNT(starts); i++) {
		struct listing listing = objdump(&arena, tools,
						 arena_printf(&arena,
							      "--start-address=%" PRIu64
							      " --stop-address=%" PRIu64 " %s",
							      starts[i], starts[i] + size, path));
		/* The first few may start within an instruction, and the last may be cut. */
		for (size_t at = 16; at + 16 < listing.count; at++) {
			struct bytes code = binary_bytes_at(bin, listing.at[at].address);
			struct cfi_extent function; /* data lies between them */
			if (is_comparable(&listing.at[at], code) &&
			    rules_extent_at(rules, listing.at[at].address, &function)) {
				check_instruction(&with, code, &listing.at[at]);
				compared += listing.at[at].size;
			}
		}
	}
	assert_true(compared > size);
	regfree(&with.returns);
	regfree(&with.calls);
	regfree(&with.writes_nothing);
}

static void compare_libraries(const struct toolchain *tools, const char *const *names)
{
	AUTO(arena) arena = { 0 };
	bool has_compared = false;
	for (; *names && has_command(arena_printf(&arena, "%s-objdump", tools->triple)); names++) {
		const char *path = arena_printf(&arena, "/usr/lib/%s/%s", tools->triple, *names);
		if (access(path, R_OK) != 0)
			path = arena_printf(&arena, "/usr/%s/lib/%s", tools->triple, *names);
		if (access(path, R_OK) == 0) {
			compare_library(tools, path);
			has_compared = true;
		}
	}
	arena_drop(&arena);
	if (!has_compared)
		skip();
}

TEST(x86_64_decodes_as_objdump_does)
{
	compare_libraries(&toolchains[0], (const char *[]){ "libc.so.6", "libstdc++.so.6",
							    "libcrypto.so.3", NULL });
}

#define COMPARE_LIBC(name, index)                                                             \
	TEST(name##_decodes_as_objdump_does)                                                  \
	{                                                                                     \
		compare_libraries(&toolchains[index], (const char *[]){ "libc.so.6", NULL }); \
	}

COMPARE_LIBC(i686, 1)
COMPARE_LIBC(arm64, 2)
COMPARE_LIBC(ppc64le, 3)
COMPARE_LIBC(s390x, 4)

TEST(any_bytes_decode_within_their_bounds)
{
	uint64_t seed = 1;
	const struct arch *arch;
	for (size_t index = 0; (arch = arch_by_index(index)); index++) {
		for (int i = 0; i < 20000; i++) {
			const uint64_t words[] = { seeded_random(&seed), seeded_random(&seed) };
			size_t size = 1 + seeded_random(&seed) % sizeof words;
			AUTO_FREE uint8_t *code = memcpy(NEW_ARRAY(uint8_t, size), words, size);
			struct instruction whole, cut;
			arch->decode((struct bytes){ code, size }, 4096, &whole);
			assert_in_range(whole.size, 0, size);
			arch->decode((struct bytes){ code, MAX(whole.size, 1) - 1U }, 4096, &cut);
			assert_int_equal(cut.size, 0);
		}
	}
}

RUN_TESTS(cmocka_unit_test(x86_64_decodes_as_objdump_does),
	  cmocka_unit_test(i686_decodes_as_objdump_does),
	  cmocka_unit_test(arm64_decodes_as_objdump_does),
	  cmocka_unit_test(ppc64le_decodes_as_objdump_does),
	  cmocka_unit_test(s390x_decodes_as_objdump_does),
	  cmocka_unit_test(any_bytes_decode_within_their_bounds))
