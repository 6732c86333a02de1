#include "debuginfo/abbrevs.h"

#include "debuginfo/die.h"

/* Producers number them from 1, without gaps. */
#define MAX_ABBREV_CODE (1 << 20)

struct attribute {
	uint64_t name, form;
};

/* False at the end of an abbreviation. */
static inline bool next_attribute(struct cursor *c, struct attribute *out)
{
	if (c->left >= 2 && (c->at[0] | c->at[1]) < 0x80) { /* nearly all have a byte each */
		const uint8_t *pair = cursor_take(c, 2, 1);
		*out = (struct attribute){ pair[0], pair[1] };
	} else {
		out->name = cursor_uleb(c);
		out->form = cursor_uleb(c);
	}
	if (out->form == DW_FORM_implicit_const)
		cursor_uleb(c);
	return out->name || out->form;
}

static bool is_link(uint64_t name)
{
	return name == DW_AT_abstract_origin || name == DW_AT_specification;
}

static void note_wanted(struct attribute attribute, struct unit_traits *traits)
{
	uint64_t form = attribute.form;
	if (attribute.name == DW_AT_name) {
		traits->names_inline |= form == DW_FORM_string;
		traits->names_elsewhere |= form != DW_FORM_string && form != DW_FORM_strp;
	} else if (is_link(attribute.name)) {
		traits->links_across_units |=
			form == DW_FORM_ref_addr || form == DW_FORM_GNU_ref_alt;
	}
}

struct unit_traits abbrevs_survey(const struct raw_unit *unit, uint64_t offset,
				  bool (*is_wanted)(uint64_t tag))
{
	struct unit_traits traits = { 0 };
	struct cursor c = cursor_from(unit->sections->abbrev, offset, false);
	while (cursor_uleb(&c)) {
		bool wanted = is_wanted(cursor_uleb(&c));
		cursor_u8(&c);
		for (struct attribute attribute; next_attribute(&c, &attribute);) {
			if (wanted)
				note_wanted(attribute, &traits);
			traits.is_skeleton |= attribute.name == DW_AT_dwo_name ||
					      attribute.name == DW_AT_GNU_dwo_name;
		}
	}
	return traits;
}

static enum step_action classify(struct abbrev *abbrev, uint64_t name)
{
	if (is_link(name))
		return abbrev->is_wanted ? STEP_LINK : STEP_SKIP;
	switch (name) {
	case DW_AT_name:
		return abbrev->is_wanted || abbrev->is_scope ? STEP_NAME : STEP_SKIP;
	case DW_AT_str_offsets_base:
		return STEP_STRING_BASE;
	case DW_AT_low_pc:
	case DW_AT_ranges:
	case DW_AT_entry_pc:
	case DW_AT_location:
	case DW_AT_const_value:
		abbrev->is_concrete = true;
		return STEP_SKIP;
	case DW_AT_declaration:
		abbrev->is_declaration = true;
		return STEP_SKIP;
	default:
		return STEP_SKIP;
	}
}

static void compile_attributes(const struct raw_unit *unit, struct cursor *c,
			       struct abbrevs *abbrevs, struct abbrev *abbrev)
{
	for (struct attribute attribute; next_attribute(c, &attribute);) {
		enum step_action action = classify(abbrev, attribute.name);
		size_t size = raw_form_size(unit, attribute.form);
		if (action == STEP_SKIP && size != FORM_SIZE_VARIES) {
			abbrev->skip_after += (uint32_t)size;
			continue;
		}
		vec_push(&abbrevs->steps,
			 (struct step){ abbrev->skip_after, (uint16_t)attribute.form, action });
		abbrev->step_count++;
		abbrev->skip_after = 0;
	}
}

bool abbrevs_compile(const struct raw_unit *unit, uint64_t offset, bool (*is_wanted)(uint64_t tag),
		     struct abbrevs *out)
{
	out->by_code.count = out->steps.count = 0;
	struct cursor c = cursor_from(unit->sections->abbrev, offset, false);
	for (uint64_t code; (code = cursor_uleb(&c));) {
		if (code > MIN(MAX_ABBREV_CODE, unit->sections->abbrev.size))
			return false;
		uint64_t tag = cursor_uleb(&c);
		struct abbrev abbrev = {
			.first_step = (uint32_t)out->steps.count,
			.tag = (uint16_t)tag,
			.has_children = cursor_u8(&c) != DW_CHILDREN_no,
			.is_wanted = is_wanted(tag),
			.is_scope = tag_qualifies_names(tag),
		};
		compile_attributes(unit, &c, out, &abbrev);
		vec_grow_to(&out->by_code, code + 1);
		out->by_code.at[code] = abbrev;
	}
	return !c.failed;
}

void abbrevs_drop(struct abbrevs *abbrevs)
{
	abbrev_list_drop(&abbrevs->by_code);
	steps_drop(&abbrevs->steps);
}
