#include "arch/arch.h"

#include <string.h>

#include "unit.h"

static bool same_name(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

TEST(no_register_name_or_number_repeats)
{
	const struct arch *arch;
	for (size_t index = 0; (arch = arch_by_index(index)); index++) {
		assert_true(arch->reg_count <= ARCH_MAX_REGS);
		uint64_t bits = UINT64_C(1) << arch->pc_perf_bit;
		for (size_t i = 0; i < arch->reg_count; i++) {
			const struct reg *reg = arch_reg(arch, i);
			if (!reg)
				continue;
			if (bits >> reg->perf_bit & 1)
				fail_msg("%s: the sample bit of %s", arch->name, reg->name);
			bits |= UINT64_C(1) << reg->perf_bit;
			assert_non_null(arch_perf_reg_name(arch, reg->perf_bit));
			for (const struct reg *other = arch->regs; other < reg; other++) {
				if (same_name(reg->name, other->name) ||
				    same_name(reg->fetch_name, other->fetch_name))
					fail_msg("%s: the name of %s", arch->name, reg->name);
			}
		}
		for (unsigned bit = 0; bit < arch->perf_reg_count; bit++) {
			for (unsigned other = 0; other < bit; other++)
				assert_string_not_equal(arch->perf_reg_names[bit],
							arch->perf_reg_names[other]);
		}
	}
}

static void check_register_list(const struct arch *arch, const uint8_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct reg *reg = arch_reg(arch, numbers[i]);
		if (!reg || !reg->fetch_name || memchr(numbers, numbers[i], i))
			fail_msg("%s: register %d", arch->name, numbers[i]);
	}
}

TEST(conventions_use_distinct_registers_that_a_probe_can_read)
{
	const struct arch *arch;
	for (size_t index = 0; (arch = arch_by_index(index)); index++) {
		const struct convention *convention = &arch->convention;
		check_register_list(arch, convention->arguments, convention->argument_count);
		check_register_list(arch, convention->results, convention->result_count);
		check_register_list(arch, &arch->fp, 1);
		check_register_list(arch, (const uint8_t[]){ arch->sp, arch->link },
				    arch->link == ARCH_NO_REG ? 1 : 2);
	}
}

TEST(each_name_and_machine_number_leads_to_its_own_table)
{
	const struct arch *arch;
	for (size_t index = 0; (arch = arch_by_index(index)); index++) {
		assert_ptr_equal(arch_by_name(arch->name), arch);
		assert_ptr_equal(arch_by_name(arch->other_name ?: arch->name), arch);
		assert_ptr_equal(arch_by_elf_machine(arch->elf_machine, arch->word_size), arch);
	}
	assert_null(arch_by_name("vax"));
	assert_non_null(arch_host());
}

TEST(x86_frame_records_are_found_wherever_a_function_makes_them)
{
	static const uint8_t link[] = { 0x55, 0x48, 0x89, 0xe5 }; /* push %rbp; mov %rsp,%rbp */
	static const struct {
		size_t link_at, stop_at;
		enum frame_state state;
	} rows[] = {
		{ 8, 4, FRAME_ABSENT },	  { 8, 9, FRAME_PUSHED },     { 8, 12, FRAME_LINKED },
		{ 100, 60, FRAME_NEVER }, { 100, 101, FRAME_PUSHED }, { 100, 110, FRAME_LINKED },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		uint8_t code[128];
		memset(code, 0x90, sizeof code);
		memcpy(code + rows[i].link_at, link, sizeof link);
		struct bytes rest = { code + rows[i].stop_at, sizeof code - rows[i].stop_at };
		if (arch_by_name("x86_64")->frame_state((struct bytes){ code, sizeof code },
							rest) != rows[i].state)
			fail_msg("row %zu", i);
	}
}

TEST(arm64_code_without_a_frame_record_returns_by_the_link_register)
{
	const uint32_t push = 0xa9be7bfd, link = 0x910003fd, call = 0x94000000, room = 0xd10083ff,
		       sign = 0xd503233f, branch = 0xb4000000, store = 0xb9000001, ret = 0xd65f03c0;
	const struct {
		const char *name;
		uint32_t code[4];
		size_t stop_at;
		enum frame_state state;
	} rows[] = {
		{ "a leaf", { branch, store, store, ret }, 2, FRAME_ABSENT },
		{ "a leaf with locals", { branch, room, store, ret }, 2, FRAME_PUSHED },
		{ "before the push", { sign, push, link, call }, 1, FRAME_ABSENT },
		{ "before the link", { sign, push, link, call }, 2, FRAME_PUSHED },
		{ "after the link", { sign, push, link, call }, 3, FRAME_LINKED },
		{ "where a jump may have led", { branch, store, push, link }, 1, FRAME_LINKED },
		{ "at the return", { push, link, call, ret }, 3, FRAME_ABSENT },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		uint32_t words[COUNT(rows->code)];
		for (size_t k = 0; k < COUNT(words); k++)
			words[k] = htole32(rows[i].code[k]);
		struct bytes code = { (const uint8_t *)words, sizeof words };
		struct bytes rest = { code.at + 4 * rows[i].stop_at,
				      code.size - 4 * rows[i].stop_at };
		if (arch_by_name("aarch64")->frame_state(code, rest) != rows[i].state)
			fail_msg("%s", rows[i].name);
	}
}

RUN_TESTS(cmocka_unit_test(arm64_code_without_a_frame_record_returns_by_the_link_register),
	  cmocka_unit_test(x86_frame_records_are_found_wherever_a_function_makes_them),
	  cmocka_unit_test(no_register_name_or_number_repeats),
	  cmocka_unit_test(conventions_use_distinct_registers_that_a_probe_can_read),
	  cmocka_unit_test(each_name_and_machine_number_leads_to_its_own_table))
