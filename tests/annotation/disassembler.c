#include "annotation/disassembler.h"

#include "unit.h"

#define CODE(bytes)                                         \
	{                                                   \
		(const uint8_t *)(bytes), sizeof(bytes) - 1 \
	}

/* What `may_be_unknown` is newer than Capstone 4, which takes some of it for something else. */
static const struct {
	const char *arch;
	struct bytes code;
	const char *wanted; /* a part of the text */
	bool may_be_unknown;
} rows[] = {
	{ "x86_64", CODE("\x48\x89\xe5"), "movq    %rsp, %rbp" },
	{ "x86_64", CODE("\xf3\x0f\x1e\xfa"), "endbr64" },
	{ "x86_64", CODE("\x66\x0f\x1f\x44\x00\x00"), "nopw" },
	{ "x86_64", CODE("\x0f\xae\xf0"), "mfence" },
	{ "x86_64", CODE("\x66\x0f\xc7\xf0"), "rdrandw" },
	{ "x86_64", CODE("\xf3\x0f\xc7\xf8"), "rdpid", true },
	{ "x86_64", CODE("\xf3\x48\x0f\xae\xe8"), "incssp", true },
	{ "x86_64", CODE("\x66\x0f\xae\xf0"), "tpause", true },
	{ "x86_64", CODE("\xf3\x0f\xae\x20"), "ptwrite", true },
	{ "x86_64", CODE("\x0f\x1c\x00"), "cldemote", true },
	{ "x86_64", CODE("\x62\xe1\xf5\x20\xef\x4c\x17\xfe"), "(%rdi, %rdx)", true },
	{ "aarch64", CODE("\x00\x04\x00\x91"), "add     x0, x0, #1" },
	{ "aarch64", CODE("\x41\x7c\xa0\x88"), "cas", true },
	{ "ppc64le", CODE("\x01\x00\x63\x38"), "addi    r3, r3, 1" },
	{ "ppc64le", CODE("\xfc\xff\x00\x42"), "bdnz" },
	{ "ppc64le", CODE("\x31\x00\x9f\x42"), "bcl", true },
	{ "s390x", CODE("\xb9\x04\x00\x23"), "lgr     %r2, %r3" },
};

TEST(an_instruction_is_shown_rightly_or_not_at_all)
{
	for (size_t i = 0; i < COUNT(rows); i++) {
		AUTO(disassembler) *disassembler = NULL;
		AUTO(text) text = { 0 };
		assert_ok(disassembler_open(arch_by_name(rows[i].arch), false, &disassembler));
		bool is_known = disassemble(disassembler, rows[i].code, 0x1000, &text);
		if (is_known ? !strstr(text_string(&text), rows[i].wanted)
			     : !rows[i].may_be_unknown)
			fail_msg("'%s' is shown as '%s'", rows[i].wanted, text_string(&text));
	}
}

TEST(a_reading_of_another_length_is_refused)
{
	AUTO(disassembler) *disassembler = NULL;
	AUTO(text) text = { 0 };
	assert_ok(disassembler_open(arch_by_name("x86_64"), false, &disassembler));
	assert_false(disassemble(disassembler, (struct bytes)CODE("\x90\x90"), 0, &text));
	assert_int_equal(text.count, 0);
}

RUN_TESTS(cmocka_unit_test(an_instruction_is_shown_rightly_or_not_at_all),
	  cmocka_unit_test(a_reading_of_another_length_is_refused))
