/* Values as text and as JSON. */
#include "value/value.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

static void add_signed(struct text *out, uint64_t number)
{
	bool negative = (int64_t)number < 0;
	if (negative)
		text_add_char(out, '-');
	text_add_decimal(out, negative ? -number : number, 0, ' ');
}

static void add_hex(struct text *out, const struct value *value)
{
	text_add(out, "0x");
	text_add_hex(out, value->number, 0, ' ');
}

/* With no more digits than it takes to read back as the same number. */
static void add_real(struct text *out, const struct value *value)
{
	bool single = value->number == sizeof(float);
	char digits[40];
	for (int precision = single ? FLT_DIG : DBL_DIG; precision <= DBL_DECIMAL_DIG;
	     precision++) {
		snprintf(digits, sizeof digits, "%.*g", precision, value->real);
		if (single ? strtof(digits, NULL) == (float)value->real
			   : strtod(digits, NULL) == value->real)
			break;
	}
	text_add(out, digits);
}

static void add_character(struct text *out, char c)
{
	text_add_char(out, '\'');
	if (c == '\'' || c == '\\')
		text_add_char(out, '\\');
	if (c)
		text_add_printable(out, &c, 1);
	else
		text_add(out, "\\0");
	text_add_char(out, '\'');
}

static void add_items_as_text(struct text *out, const struct value *value, const char *brackets)
{
	bool is_record = value->kind == VALUE_RECORD;
	text_add_char(out, brackets[0]);
	for (size_t i = 0; i < value->count; i++) {
		if (i)
			text_add(out, ", ");
		const struct value *item = &value->items[i];
		if (value->form == FORM_MAP && is_record) {
			text_add_quoted(out, item->name, strlen(item->name));
			text_add(out, ": ");
		} else if (value->form == FORM_MAP && item->count == 2) {
			value_add_text(out, item->items);
			text_add(out, ": ");
			item = &item->items[1];
		} else if (is_record && item->name) {
			text_add_name(out, item->name);
			text_add(out, " = ");
		}
		value_add_text(out, item);
	}
	if (value->is_cut)
		text_add(out, value->count ? ", ..." : "...");
	text_add_char(out, brackets[1]);
}

static void add_enum(struct text *out, const struct value *value)
{
	if (value->text.size)
		text_add_printable(out, (const char *)value->text.at, value->text.size);
	else
		add_signed(out, value->number);
	if (!value->count)
		return;
	const struct value *fields = value->items;
	if (fields->kind == VALUE_RECORD)
		add_items_as_text(out, fields, "{}");
	else
		add_items_as_text(out, fields->kind == VALUE_LIST ? fields : value, "()");
}

static void add_meaning(struct text *out, const struct value *value)
{
	if (!value->text.size)
		return;
	text_add(out, " <");
	text_add_printable(out, (const char *)value->text.at, value->text.size);
	text_add_char(out, '>');
}

void value_add_text(struct text *out, const struct value *value)
{
	const char *text = (const char *)value->text.at;
	switch (value->kind) {
	case VALUE_UNAVAILABLE:
		text_add_char(out, '<');
		text_add_printable(out, text, value->text.size);
		text_add_char(out, '>');
		break;
	case VALUE_SIGNED:
		add_signed(out, value->number);
		add_meaning(out, value);
		break;
	case VALUE_UNSIGNED:
		text_add_decimal(out, value->number, 0, ' ');
		break;
	case VALUE_HEX:
		add_hex(out, value);
		add_meaning(out, value);
		break;
	case VALUE_BOOL:
		text_add(out, value->number ? "true" : "false");
		break;
	case VALUE_CHAR:
		add_character(out, (char)value->number);
		break;
	case VALUE_FLOAT:
		add_real(out, value);
		break;
	case VALUE_DIGITS:
		text_add_printable(out, text, value->text.size);
		break;
	case VALUE_ENUM:
		add_enum(out, value);
		break;
	case VALUE_TEXT:
		text_add_quoted(out, text, value->text.size);
		if (value->is_cut)
			text_add(out, "...");
		break;
	case VALUE_LIST:
		add_items_as_text(out, value,
				  value->form == FORM_MAP     ? "{}"
				  : value->form == FORM_TUPLE ? "()"
							      : "[]");
		break;
	case VALUE_RECORD:
		add_items_as_text(out, value, "{}");
		break;
	}
}

static size_t count_named(const struct value *members, size_t count, const char *name)
{
	size_t named = 0;
	for (const struct value *member = members; member < members + count; member++)
		named += member->name && *member->name == *name && strcmp(member->name, name) == 0;
	return named;
}

const char *value_key(const struct value *members, size_t count, size_t index, struct text *scratch)
{
	const char *name = members[index].name;
	if (name && !count_named(members + index + 1, count - index - 1, name))
		return name;
	if (name)
		text_printf(scratch, "%s#%zu", name, count_named(members, index + 1, name));
	else
		text_printf(scratch, "%zu", index);
	return text_string(scratch);
}

void value_add_json_key(struct text *out, const struct value *members, size_t count, size_t index)
{
	AUTO(text) scratch = { 0 };
	const char *key = value_key(members, count, index, &scratch);
	text_add_json(out, key, strlen(key));
	text_add_char(out, ':');
}

static void add_items_as_json(struct text *out, const struct value *value)
{
	bool is_record = value->kind != VALUE_LIST;
	text_add_char(out, is_record ? '{' : '[');
	for (size_t i = 0; i < value->count; i++) {
		if (i)
			text_add_char(out, ',');
		if (is_record)
			value_add_json_key(out, value->items, value->count, i);
		value_add_json(out, &value->items[i]);
	}
	text_add_char(out, is_record ? '}' : ']');
}

void value_add_json(struct text *out, const struct value *value)
{
	enum value_kind kind = value->kind;
	if (kind == VALUE_UNAVAILABLE) {
		text_add(out, "null");
	} else if (kind == VALUE_LIST || kind == VALUE_RECORD || value->count) {
		add_items_as_json(out, value);
	} else if (kind == VALUE_TEXT || (kind == VALUE_ENUM && value->text.size)) {
		text_add_json(out, (const char *)value->text.at, value->text.size);
	} else if (kind == VALUE_CHAR) {
		text_add_json(out, &(char){ (char)value->number }, 1);
	} else if (kind == VALUE_SIGNED) {
		add_signed(out, value->number);
	} else if (kind == VALUE_HEX || (kind == VALUE_FLOAT && !isfinite(value->real))) {
		/* Many readers round large numbers, and JSON has none for infinity. */
		text_add_char(out, '"');
		(kind == VALUE_HEX ? add_hex : add_real)(out, value);
		text_add_char(out, '"');
	} else {
		value_add_text(out, value);
	}
}
