/* With -gsimple-template-names, clang calls vector<int> just "vector". This spells the arguments
 * from the entry's children, as clang would have. */
#include <inttypes.h>

#include "base/text.h"
#include "base/words.h"
#include "debuginfo/type_sources.h"

#define MAX_NAME_SIZE 4096 /* a name can be exponentially longer than its entries */

static void add_type(struct text *out, const struct die *holder, unsigned depth)
{
	struct die type, target;
	if (!die_reference(holder, DW_AT_type, &type)) {
		text_add(out, "void");
		return;
	}
	die_reference(&type, DW_AT_signature, &type);
	unsigned tag = depth < DIE_MAX_DEPTH && out->count < MAX_NAME_SIZE ? die_tag(&type) : 0;
	bool is_of_pointer = die_reference(&type, DW_AT_type, &target) &&
			     die_tag(&target) == DW_TAG_pointer_type;
	if (tag == DW_TAG_typedef || tag == DW_TAG_const_type) {
		text_add(out, tag == DW_TAG_const_type && !is_of_pointer ? "const " : "");
		add_type(out, &type, depth + 1);
		text_add(out, tag == DW_TAG_const_type && is_of_pointer ? "const" : "");
	} else if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
		   tag == DW_TAG_rvalue_reference_type) {
		add_type(out, &type, depth + 1);
		text_add(out, is_of_pointer ? "" : " ");
		text_add(out, tag == DW_TAG_pointer_type     ? "*"
			      : tag == DW_TAG_reference_type ? "&"
							     : "&&");
	} else if (tag && die_name(&type)) {
		die_add_qualified_name(out, &type, depth + 1);
	} else {
		text_add(out, UNKNOWN_ARGUMENT);
	}
}

static void add_value(struct text *out, const struct die *parameter)
{
	static const struct {
		const char *type, *suffix;
	} integers[] = { { "int", "" },		{ "unsigned int", "U" },
			 { "long", "L" },	{ "unsigned long", "UL" },
			 { "long long", "LL" }, { "unsigned long long", "ULL" } };
	AUTO(text) type = { 0 };
	if (!die_has_own(parameter, DW_AT_const_value)) {
		text_add(out, UNKNOWN_ARGUMENT);
		return;
	}
	struct die named;
	if (die_reference(parameter, DW_AT_type, &named))
		text_add(&type, die_name(&named) ?: "");
	uint64_t value = die_number(parameter, DW_AT_const_value, 0);
	const char *suffix = NULL;
	for (size_t i = 0; i < COUNT(integers); i++)
		suffix = strcmp(text_string(&type), integers[i].type) == 0 ? integers[i].suffix
									   : suffix;
	if (strcmp(text_string(&type), "bool") == 0)
		text_add(out, value ? "true" : "false");
	else if (suffix)
		text_printf(out, *suffix == 'U' ? "%" PRIu64 "%s" : "%" PRId64 "%s", value, suffix);
	else
		text_printf(out, "(%s)%" PRId64, text_string(&type), (int64_t)value);
}

/* False if it has no parameters, not even an empty pack. `start` is where the first goes. */
static bool add_arguments(struct text *out, const struct die *parent, size_t start, unsigned depth)
{
	bool is_template = false;
	die_each_child (child, parent) {
		unsigned tag = die_tag(&child);
		if (tag == DW_TAG_GNU_template_parameter_pack && depth < DIE_MAX_DEPTH) {
			add_arguments(out, &child, start, depth + 1);
			is_template = true;
		}
		if (tag != DW_TAG_template_type_parameter &&
		    tag != DW_TAG_template_value_parameter &&
		    tag != DW_TAG_GNU_template_template_param)
			continue;
		is_template = true;
		text_add(out, out->count > start ? ", " : "");
		if (tag == DW_TAG_template_type_parameter)
			add_type(out, &child, depth);
		else if (tag == DW_TAG_template_value_parameter)
			add_value(out, &child);
		else
			text_add(out,
				 die_string(&child, DW_AT_GNU_template_name) ?: UNKNOWN_ARGUMENT);
	}
	return is_template;
}

void die_add_full_name(struct text *out, const struct die *die, unsigned depth)
{
	const char *name = die_name(die);
	unsigned tag = die_tag(die);
	text_add(out, name);
	if (tag == DW_TAG_namespace || !tag_qualifies_names(tag) || strchr(name, '<') ||
	    die_language(die) != LANGUAGE_CPP)
		return;
	text_add_char(out, '<');
	if (add_arguments(out, die, out->count, depth))
		text_add(out, *vec_last(out) == '>' ? " >" : ">");
	else
		out->count--;
}
