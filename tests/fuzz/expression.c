/* DWARF expressions: the input is the location of a variable, and the frame base as well. */
#include "debuginfo/expression.h"
#include "debuginfo/libdw.h"
#include "sections.h"

enum { UNIT = 1, BASE_TYPE, FUNCTION, VARIABLE };

// clang-format off
static const uint8_t abbrevs[] = {
	UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes, 0, 0,
	BASE_TYPE, DW_TAG_base_type, DW_CHILDREN_no,
		DW_AT_encoding, DW_FORM_data1, DW_AT_byte_size, DW_FORM_data1, 0, 0,
	FUNCTION, DW_TAG_subprogram, DW_CHILDREN_no, DW_AT_frame_base, DW_FORM_block4, 0, 0,
	VARIABLE, DW_TAG_variable, DW_CHILDREN_no, DW_AT_location, DW_FORM_block4, 0, 0,
	0,
};
static const uint8_t types[] = {
	UNIT, BASE_TYPE, DW_ATE_signed, 4, BASE_TYPE, DW_ATE_unsigned, 8, BASE_TYPE, DW_ATE_float, 8,
};
// clang-format on

static size_t add_entry(struct text *info, char code, struct bytes expression)
{
	size_t offset = info->count;
	text_add_char(info, code);
	text_add_bytes(info, &(uint32_t){ (uint32_t)expression.size }, sizeof(uint32_t));
	text_add_bytes(info, expression.at, expression.size);
	return offset;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct __attribute__((packed)) {
		uint32_t length;
		uint16_t version;
		uint32_t abbrevs;
		uint8_t address_size;
	} header = { 0, 3, 0, 8 };
	struct bytes rest = { data, size };
	AUTO(text) entries = { 0 };
	text_add_bytes(&entries, &header, sizeof header);
	text_add_bytes(&entries, types, sizeof types);
	size_t variable_at = add_entry(&entries, VARIABLE, next_section(&rest));
	size_t function_at = add_entry(&entries, FUNCTION, rest);
	text_add_char(&entries, '\0');
	header.length = (uint32_t)(entries.count - sizeof header.length);
	memcpy(entries.at, &header, sizeof header);
	const struct named_section sections[] = {
		{ ".debug_abbrev", { abbrevs, sizeof abbrevs } },
		{ ".debug_info", { (const uint8_t *)entries.at, entries.count } },
	};
	AUTO(binary) *bin = binary_of_sections(sections, COUNT(sections));
	AUTO(debuginfo) *info = NULL;
	struct die function, variable;
	if (!bin || !error_tolerate(debuginfo_open(bin, &info)) ||
	    !die_at_offset(debuginfo_dwarf(info), function_at, &function) ||
	    !die_at_offset(debuginfo_dwarf(info), variable_at, &variable))
		abort();
	AUTO(arena) arena = { 0 };
	struct expression_site site = { &arena, info, &function, 0x1000, size % 2 };
	const struct location *location = locate_variable(&site, &variable, 8, false).location;
	location_missing_reason(location);
	for (unsigned bits = 1; bits <= 64; bits += 21) {
		location_read(&arena, binary_arch(bin), location, size % 16, bits);
		location_address(&arena, location, size % 16, bits);
	}
	return 0;
}
