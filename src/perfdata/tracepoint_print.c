#include "base/cursor.h"
#include "base/log.h"
#include "base/words.h"
#include "perfdata/probe_format.h"
#include "perfdata/static_format.h"

/* A crash may have cost a second. After this many, the library is not tried again. */
#define MAX_CRASHED_TRIALS 3

/* How one tracepoint prints: by its pieces, by the library, or else field by field. */
struct printing {
	struct probe_pieces pieces;
	struct static_format *library;
	bool library_tried;
};

DEFINE_NUMBER_TABLE(printings, struct printing) /* by the tracepoint's address */

struct tracepoint_printer {
	const struct recording *recording;
	struct kernel_namer *namer;
	struct arena arena;
	struct printings printings;
	unsigned crashed_trials;
};

struct tracepoint_printer *tracepoint_printer_new(const struct recording *recording)
{
	struct tracepoint_printer *printer = NEW(struct tracepoint_printer);
	printer->recording = recording;
	return printer;
}

void tracepoint_printer_set_namer(struct tracepoint_printer *printer, struct kernel_namer *namer)
{
	printer->namer = namer;
}

void tracepoint_printer_free(struct tracepoint_printer *printer)
{
	if (!printer)
		return;
	table_each (entry, &printer->printings)
		static_format_free(entry->value.library);
	printings_drop(&printer->printings);
	arena_drop(&printer->arena);
	free(printer);
}

static struct printing *printing_of(struct tracepoint_printer *printer,
				    const struct tracepoint *tracepoint)
{
	bool added;
	struct printing *printing =
		&printings_insert(&printer->printings, (uintptr_t)tracepoint, &added)->value;
	if (added && tracepoint->is_probe)
		printing->pieces = probe_format_parse(&printer->arena, tracepoint);
	return printing;
}

static void print_string(struct bytes string, bool quoted, struct text *out)
{
	const char *at = (const char *)string.at;
	if (!string.size) /* even the empty string has its terminator */
		text_add(out, "(fault)");
	else if (quoted)
		text_add_quoted(out, at, strnlen(at, string.size));
	else
		text_add_printable(out, at, strnlen(at, string.size));
}

static void print_symbol(struct kernel_namer *namer, uint64_t address, struct text *out)
{
	uint64_t offset = 0;
	const char *name = namer ? namer->name(namer, address, &offset) : NULL;
	if (name) {
		text_add_name(out, name);
		text_add_char(out, '+');
	}
	text_add(out, "0x");
	text_add_hex(out, name ? offset : address, 0, ' ');
}

static void print_value(const struct tracepoint_printer *printer,
			const struct tracepoint *tracepoint, const struct tracepoint_field *field,
			enum value_style style, struct bytes raw, struct text *out)
{
	struct bytes content = tracepoint_bytes(tracepoint, field, raw);
	if (style == STYLE_STRING || style == STYLE_BARE_STRING) {
		print_string(content, style == STYLE_STRING, out);
		return;
	}
	struct cursor c = cursor_over(content, tracepoint->swap);
	uint64_t value = cursor_unsigned(&c, content.size);
	if (c.failed) {
		text_add(out, "(damaged)");
		return;
	}
	int64_t signed_value = sign_extend(value, (unsigned)content.size * 8);
	switch (style) {
	case STYLE_SYMBOL:
		print_symbol(printer->namer, value, out);
		break;
	case STYLE_CHAR:
		text_add_char(out, '\'');
		text_add_printable(out, &(char){ (char)value }, 1);
		text_add_char(out, '\'');
		break;
	case STYLE_HEX:
	case STYLE_BARE_HEX:
		text_add(out, style == STYLE_HEX ? "0x" : "");
		text_add_hex(out, value, 0, ' ');
		break;
	default:
		if (style == STYLE_SIGNED && signed_value < 0) {
			text_add_char(out, '-');
			value = -(uint64_t)signed_value;
		}
		text_add_decimal(out, value, 0, ' ');
	}
}

static void print_bytes(struct bytes bytes, struct text *out)
{
	text_add(out, "ARRAY[");
	for (size_t i = 0; i < bytes.size; i++) {
		text_add(out, i ? ", " : "");
		text_add_hex(out, bytes.at[i], 2, '0');
	}
	text_add_char(out, ']');
}

/* The format's own style for the field if it has one, or else what its type suggests. */
static enum value_style style_of(const struct printing *printing,
				 const struct tracepoint_field *field)
{
	vec_each (piece, &printing->pieces) {
		if (piece->field == field)
			return piece->style;
	}
	if (field->is_string)
		return STYLE_BARE_STRING;
	if (strchr(field->type, '*') || (strstr(field->type, "long") && !field->is_signed))
		return STYLE_HEX;
	return field->is_signed ? STYLE_SIGNED : STYLE_UNSIGNED;
}

void tracepoint_print_field(struct tracepoint_printer *printer, const struct tracepoint *tracepoint,
			    const struct tracepoint_field *field, struct bytes raw,
			    struct text *out)
{
	enum value_style style = style_of(printing_of(printer, tracepoint), field);
	bool is_text = style == STYLE_STRING || style == STYLE_BARE_STRING;
	bool is_array = field->element_count && (field->is_dynamic || !is_text);
	uint32_t size = is_array ? field->size / field->element_count : field->size;
	if (!is_text && (field->is_dynamic || !is_number_size(size))) {
		print_bytes(tracepoint_bytes(tracepoint, field, raw), out);
	} else if (is_array) {
		for (uint32_t i = 0; i < field->element_count; i++) {
			struct tracepoint_field element = field_element(field, i);
			text_add_char(out, i ? ',' : '{');
			print_value(printer, tracepoint, &element, style, raw, out);
		}
		text_add_char(out, '}');
	} else {
		print_value(printer, tracepoint, field, style, raw, out);
	}
}

static void print_each_field(struct tracepoint_printer *printer,
			     const struct tracepoint *tracepoint, struct bytes raw,
			     struct text *out)
{
	text_add(out, "[FAILED TO PARSE]");
	for (size_t i = 0; i < tracepoint->field_count; i++) {
		const struct tracepoint_field *field = &tracepoint->fields[i];
		if (starts_with(field->name, "common_") || field->offset + field->size > raw.size)
			continue;
		text_printf(out, " %s=", field->name);
		tracepoint_print_field(printer, tracepoint, field, raw, out);
	}
}

static void try_library(struct tracepoint_printer *printer, const struct tracepoint *tracepoint,
			struct bytes example, struct printing *printing)
{
	printing->library_tried = true;
	if (printer->crashed_trials >= MAX_CRASHED_TRIALS)
		return;
	enum format_trial trial = static_format_try(printer->recording, tracepoint, example,
						    printer->namer, &printing->library);
	printer->crashed_trials += trial == TRIAL_CRASHED;
	if (trial != TRIAL_PASSED)
		log_debug("the print format of %s:%s cannot be used", tracepoint->group,
			  tracepoint->name);
}

void tracepoint_print(struct tracepoint_printer *printer, const struct tracepoint *tracepoint,
		      struct bytes raw, struct text *out)
{
	struct printing *printing = printing_of(printer, tracepoint);
	vec_each (piece, &printing->pieces) {
		text_add_bytes(out, piece->lead, piece->lead_size);
		if (piece->field)
			print_value(printer, tracepoint, &piece->element, piece->style, raw, out);
	}
	if (printing->pieces.count)
		return;
	if (!printing->library_tried)
		try_library(printer, tracepoint, raw, printing);
	if (!printing->library || !static_format_print(printing->library, raw, out))
		print_each_field(printer, tracepoint, raw, out);
}
