#include "unwind/cfi.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "unit.h"
#include "unwind/expression.h"
#include "unwind/rules.h"

#define BYTES(...)                                         \
	((struct bytes){ (const uint8_t[]){ __VA_ARGS__ }, \
			 sizeof((const uint8_t[]){ __VA_ARGS__ }) })

static bool libdw_agrees(Dwarf_Frame *frame, const struct rule *rule)
{
	Dwarf_Op *ops, room[3];
	size_t count;
	if (rule->kind == RULE_ROOT)
		return dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), room,
					    &ops, &count) == 0 &&
		       count == 0;
	if (dwarf_frame_cfa(frame, &ops, &count) != 0)
		return false;
	if (!rule->cfa.expression.size &&
	    (ops[0].number != rule->cfa.reg || (int64_t)ops[0].number2 != rule->cfa.offset))
		return false;
	for (size_t i = 0; i < rule->save_count; i++) {
		const struct save *save = &rule->saves[i];
		if (save->kind == SAVE_AT_OFFSET &&
		    (dwarf_frame_register(frame, save->reg, room, &ops, &count) != 0 ||
		     (count > 1 ? (int64_t)ops[1].number : 0) != save->number))
			return false;
	}
	return true;
}

TEST(rules_are_those_that_libdw_reads_from_libc)
{
	Dl_info libc;
	assert_true(dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &libc));
	AUTO(binary) *bin = NULL;
	assert_ok(binary_open(libc.dli_fname, &(struct search){ .offline = true }, &bin));
	AUTO(rules) *rules = rules_new(bin, false);
	Dwarf_CFI *oracle = dwarf_getcfi_elf(binary_elf(bin));
	struct section text;
	assert_true(binary_section_named(bin, ".text", &text));

	size_t compared = 0;
	for (uint64_t address = text.address; address < text.address + text.size; address += 37) {
		AUTO_FREE Dwarf_Frame *frame = NULL;
		if (dwarf_cfi_addrframe(oracle, address, &frame) != 0)
			continue;
		const struct rule *rule = rules_find(rules, address);
		if (rule_is_guess(rule) || !libdw_agrees(frame, rule))
			fail_msg("at %#llx", (unsigned long long)address);
		compared++;
	}
	dwarf_cfi_end(oracle);
	assert_true(compared > 10000);
}

/* A little-endian .debug_frame with one FDE for 0x100 to 0x1ff, whose CFA starts as r7 + 8. */
static bool row_of_program(struct bytes program, uint64_t address, struct cfi_row *out)
{
	uint8_t section[128] = {
		/* clang-format off */
		12, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 1, 0, 1, 0x78, 16, DW_CFA_def_cfa, 7, 8,
		(uint8_t)(12 + program.size), 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0,
		/* clang-format on */
	};
	memcpy(section + 32, program.at, program.size);
	AUTO(cfi) cfi = { .frames.bytes = { section, 32 + program.size },
			  .swap = HOST_IS_BIG_ENDIAN,
			  .word_size = 4 };
	return cfi_row_at(&cfi, address, out);
}

TEST(programs_give_their_row_or_are_refused)
{
	enum { ADVANCE = DW_CFA_advance_loc + 4, OFFSET = DW_CFA_def_cfa_offset, REFUSED = -1 };
	enum { KEEP = DW_CFA_remember_state, BACK = DW_CFA_restore_state };
	const struct {
		const char *name;
		struct bytes program;
		uint64_t address;
		int cfa_offset;
	} rows[] = {
		{ "before a change", BYTES(ADVANCE, OFFSET, 16), 0x103, 8 },
		{ "at a change", BYTES(ADVANCE, OFFSET, 16), 0x104, 16 },
		{ "past the end", BYTES(DW_CFA_nop), 0x200, REFUSED },
		{ "restored", BYTES(OFFSET, 32, KEEP, OFFSET, 8, ADVANCE, BACK), 0x104, 32 },
		{ "signed with the address", BYTES(0x2c, OFFSET, 16), 0x100, 16 },
		{ "signing state set", BYTES(0x2b, 2, 0x7f, OFFSET, 16), 0x100, 16 },
		{ "huge register", BYTES(DW_CFA_undefined, 0xff, 0xff, 0xff, 0x7f), 0x100, 8 },
		{ "huge offset", BYTES(OFFSET, 0xff, 0xff, 0xff, 0xff, 0x7f), 0x100, REFUSED },
		{ "nothing to restore", BYTES(BACK), 0x100, REFUSED },
		{ "too much to remember",
		  BYTES(KEEP, KEEP, KEEP, KEEP, KEEP, KEEP, KEEP, KEEP, KEEP), 0x100, REFUSED },
		{ "expression past the end", BYTES(DW_CFA_expression, 3, 9, 0), 0x100, REFUSED },
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct cfi_row row;
		bool found = row_of_program(rows[i].program, rows[i].address, &row);
		if ((found ? row.cfa.offset : REFUSED) != rows[i].cfa_offset)
			fail_msg("%s", rows[i].name);
	}
}

TEST(a_frame_reaches_past_its_return_address)
{
	static const struct {
		const char *name, *arch;
		int32_t return_offset, cfa_offset;
	} rows[] = {
		{ "arm64's lazy binding", "aarch64", 8, 224 },
		{ "any other arm64 frame", "aarch64", -8, 208 },
		{ "ppc64 saves it in the caller's frame", "ppc64le", 16, 208 },
	};
	AUTO(arena) arena = { 0 };
	for (size_t i = 0; i < COUNT(rows); i++) {
		const struct arch *arch = arch_by_name(rows[i].arch);
		struct cfi_row row = { .cfa = { .reg = arch->sp, .offset = 208 },
				       .return_column = arch->link };
		row.saves[arch->link] =
			(struct save){ SAVE_AT_OFFSET, .number = rows[i].return_offset };
		const struct rule *rule = rule_from_row(&arena, arch, &row);
		if (rule->cfa.offset != rows[i].cfa_offset ||
		    rule->cfa.offset + rule->return_address.number != 208 + rows[i].return_offset)
			fail_msg("%s", rows[i].name);
	}
}

TEST(expressions_give_their_value_or_fail)
{
	const uint64_t fails = 0xdead;
	const struct {
		const char *name;
		struct bytes code;
		uint64_t value;
	} rows[] = {
		{ "a PLT stub after its push",
		  BYTES(DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11,
			DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus),
		  0x1010 },
		{ "memory", BYTES(DW_OP_breg7, 0, DW_OP_deref), 0x0807060504030201 },
		{ "negative offset", BYTES(DW_OP_breg7, 0x78), 0xff8 },
		{ "signed constant", BYTES(DW_OP_const2s, 0xfe, 0xff), (uint64_t)-2 },
		{ "rotation", BYTES(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot), 2 },
		{ "branch", BYTES(DW_OP_lit4, DW_OP_lit1, DW_OP_bra, 1, 0, DW_OP_lit5), 4 },
		{ "memory past the copy", BYTES(DW_OP_breg7, 1, DW_OP_deref), fails },
		{ "unknown register", BYTES(DW_OP_breg3, 0), fails },
		{ "missing operand", BYTES(DW_OP_lit1, DW_OP_plus), fails },
		{ "endless loop", BYTES(DW_OP_skip, 0xfd, 0xff), fails },
		{ "endless pushes", BYTES(DW_OP_lit1, DW_OP_skip, 0xfc, 0xff), fails },
		{ "branch out", BYTES(DW_OP_lit1, DW_OP_skip, 0x00, 0x80), fails },
	};
	const struct sampled_state snapshot = {
		.arch = arch_by_name("x86_64"),
		.regs = { .pc = 0x403b, .values[7] = 0x1000, .known[7] = true },
		.stack = BYTES(1, 2, 3, 4, 5, 6, 7, 8),
		.stack_address = 0x1000,
	};
	for (size_t i = 0; i < COUNT(rows); i++) {
		uint64_t value;
		if ((cfi_evaluate(rows[i].code, &snapshot, NULL, &value) ? value : fails) !=
		    rows[i].value)
			fail_msg("%s", rows[i].name);
	}
}

RUN_TESTS(cmocka_unit_test(rules_are_those_that_libdw_reads_from_libc),
	  cmocka_unit_test(programs_give_their_row_or_are_refused),
	  cmocka_unit_test(a_frame_reaches_past_its_return_address),
	  cmocka_unit_test(expressions_give_their_value_or_fail))
