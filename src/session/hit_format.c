#include "session/hit_format.h"

#include <inttypes.h>

#include "value/codec.h"
#include "value/event_fields.h"

#define COMMON_SIZE 8 /* the common_* fields */
#define LOCATION_SIZE 4 /* of a __data_loc field */
/* Of all the text, and of the typed hit: a record has at most 64 KiB, with its stack. */
#define MAX_TEXT_SIZE 32768
#define MAX_TYPED_SIZE 16384

/* The texts that follow the values, with what is printed before each. */
static const struct {
	const char *name, *lead;
} extras[] = {
	{ "__result", " -> " },
	{ "__end", " until " },
	{ "__duration_ns", " duration_ns=" },
};

enum extra { EXTRA_RESULT, EXTRA_END, EXTRA_DURATION };

static bool has_extra(const struct probe_plan *probe, enum extra extra)
{
	bool is_span = probe->role == ROLE_SPAN_START;
	return extra == EXTRA_RESULT ? probe->is_timed
				     : is_span || (extra == EXTRA_DURATION && probe->is_timed);
}

static size_t header_size(const struct probe_plan *probe)
{
	return COMMON_SIZE + sizeof(uint64_t) * (probe->is_return ? 2 : 1);
}

static void add_field(struct text *format, size_t *offset, const char *type, const char *name,
		      size_t size, bool is_signed)
{
	text_printf(format, "\tfield:%s %s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n", type, name,
		    *offset, size, is_signed);
	*offset += size;
}

const char *hit_format(struct arena *arena, const struct probe_plan *probe, uint64_t id)
{
	AUTO(text) format = { 0 };
	AUTO(text) pattern = { 0 };
	AUTO(strings) texts = { 0 };
	vec_each (name, &probe->value_names) {
		vec_push(&texts, *name);
		text_printf(&pattern, " %s=%%s", *name);
	}
	for (enum extra extra = 0; extra < COUNT(extras); extra++) {
		if (!has_extra(probe, extra))
			continue;
		vec_push(&texts, extras[extra].name);
		text_printf(&pattern, "%s%%s", extras[extra].lead);
	}
	size_t offset = 0;
	text_printf(&format, "name: %s\nID: %" PRIu64 "\nformat:\n", probe->name, id);
	add_field(&format, &offset, "unsigned short", "common_type", sizeof(uint16_t), false);
	add_field(&format, &offset, "unsigned char", "common_flags", sizeof(uint8_t), false);
	add_field(&format, &offset, "unsigned char", "common_preempt_count", sizeof(uint8_t),
		  false);
	add_field(&format, &offset, "int", "common_pid", sizeof(int32_t), true);
	text_add_char(&format, '\n');
	add_field(&format, &offset, "unsigned long",
		  probe->is_return ? "__probe_func" : "__probe_ip", sizeof(uint64_t), false);
	if (probe->is_return)
		add_field(&format, &offset, "unsigned long", "__probe_ret_ip", sizeof(uint64_t),
			  false);
	vec_each (name, &texts)
		add_field(&format, &offset, "__data_loc char[]", *name, LOCATION_SIZE, true);
	add_field(&format, &offset, "__data_loc u8[]", TYPED_HIT_FIELD, LOCATION_SIZE, false);
	text_printf(&format, "\nprint fmt: \"%s%s\", %s",
		    probe->is_return ? "(%lx <- %lx)" : "(%lx)", text_string(&pattern),
		    probe->is_return ? "REC->__probe_func, REC->__probe_ret_ip"
				     : "REC->__probe_ip");
	vec_each (name, &texts)
		text_printf(&format, ", __get_str(%s)", *name);
	text_add_char(&format, '\n');
	return arena_strdup(arena, text_string(&format));
}

/* Fills the dynamic fields in their order. */
struct field_writer {
	struct text *raw;
	size_t location, start;
};

static void end_field(struct field_writer *writer)
{
	uint32_t location = (uint32_t)((writer->raw->count - writer->start) << 16 | writer->start);
	memcpy(writer->raw->at + writer->location, &location, sizeof location);
	writer->location += LOCATION_SIZE;
	writer->start = writer->raw->count;
}

static void end_text(struct field_writer *writer)
{
	if (writer->raw->count > MAX_TEXT_SIZE) {
		writer->raw->count = MAX(writer->start, MAX_TEXT_SIZE);
		text_add(writer->raw, "...");
	}
	text_add_char(writer->raw, '\0');
	end_field(writer);
}

static void add_extra(const struct hit *hit, enum extra extra, struct text *out)
{
	if (extra == EXTRA_DURATION) {
		text_add_decimal(out, hit->duration_ns, 0, ' ');
	} else if (extra == EXTRA_RESULT) {
		hit->result ? value_add_text(out, hit->result) : text_add(out, "void");
	} else {
		text_add_name(out, hit->end->event);
		for (size_t i = 0; i < hit->end->argument_count; i++) {
			text_printf(out, " %s=", hit->end->arguments[i].name);
			value_add_text(out, &hit->end->arguments[i]);
		}
	}
}

void hit_format_write(const struct probe_plan *probe, const struct record *sample, struct text *raw)
{
	const struct hit *hit = sample->sample.hit;
	const struct {
		uint16_t type, flags;
		uint32_t tid;
		uint64_t address, return_address;
	} header = { (uint16_t)sample->event->attr.config, 0, sample->tid, hit->address,
		     sample->sample.ip };
	size_t fields = hit->argument_count + 1;
	for (enum extra extra = 0; extra < COUNT(extras); extra++)
		fields += has_extra(probe, extra);
	raw->count = 0;
	text_add_bytes(raw, &header, header_size(probe));
	vec_grow_to(raw, raw->count + fields * LOCATION_SIZE);
	struct field_writer writer = { raw, header_size(probe), raw->count };
	for (size_t i = 0; i < hit->argument_count; i++) {
		value_add_text(raw, &hit->arguments[i]);
		end_text(&writer);
	}
	for (enum extra extra = 0; extra < COUNT(extras); extra++) {
		if (!has_extra(probe, extra))
			continue;
		add_extra(hit, extra, raw);
		end_text(&writer);
	}
	hit_encode(hit, raw->count + MAX_TYPED_SIZE, raw);
	end_field(&writer);
	/* With its 32-bit size, it fills whole words. */
	vec_grow_to(raw,
		    ROUND_UP(raw->count + sizeof(uint32_t), sizeof(uint64_t)) - sizeof(uint32_t));
}
